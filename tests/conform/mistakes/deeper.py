"""Mutants of the operations with deeper dilution."""

from functools import lru_cache, partial
from itertools import permutations, product

from hgtref.conform.reference.copies import compute_node_names
from hgtref.paper.contractions.root_sets import unrooted_copy_roots
from hgtref.paper.model.def05_real_subtree import subtree_below
from tests.conform.mistakes.copies import list_copy_leaves
from tests.conform.mistakes.reconstruction import theorem1, theorem2
from tests.conform.mistakes.registry import declare_mutations, register_mutants

MAJORITY = declare_mutations("""
    half-is-enough: Exactly half of the tip weight counts as a majority.
    unweighted-leaves: A leaf above the level of the tips has weight 1.
    pooled-majority: The majority is taken over both children of a checkpoint together.
    depth-plus-one: Checkpoints are one level further apart than `depth`.
    no-dilution: Nothing may be dropped, so only whole copies count.
""")
declare_mutations("""
    depth-ignored: The paper's rule is used at every `depth`.
    root-checkpoint: In an unrooted tree, the first checkpoint is the pattern's root.
    lightest-representative: The representative comes from a copy of the least weight.
""")


@lru_cache(2**12)
def find_copy(mutation, depth, pattern, tree):
    """Return the cluster of the root of the copies and the representative, or None."""
    depth += mutation == "depth-plus-one"
    total = 2 ** (depth - 1)
    copies = {}

    def join_agreements(lefts, rights):
        for (left, left_weight, u), (right, right_weight, v) in product(lefts, rights):
            if (root := tree.mrca(left, right)) not in (left, right):
                yield root, left_weight, right_weight, min(u, v)

    def list_agreements(node, level):
        if isinstance(node, str) or level == depth:
            weight = 1 if mutation == "unweighted-leaves" else 2 ** (depth - level)
            return {(root, weight, leaf) for root, leaf in copies[node]}
        left, right = (list_agreements(child, level + 1) for child in pattern.children[node])
        return left | right | {(r, a + b, leaf) for r, a, b, leaf in join_agreements(left, right)}

    def is_kept(*weights):
        return {
            "half-is-enough": 2 * min(weights) >= total,
            "pooled-majority": sum(weights) > total,
            "no-dilution": min(weights) == total,
        }.get(mutation, 2 * min(weights) > total)

    sign = 1 if mutation == "lightest-representative" else -1
    for node in reversed(pattern.nodes):
        copies[node] = [(node, node)] if node in tree.leaves else []
        if isinstance(node, int):
            joins = join_agreements(*(list_agreements(n, 1) for n in pattern.children[node]))
            ranked = sorted(
                (sign * (a + b), leaf, tree.nodes.index(root))
                for root, a, b, leaf in joins
                if is_kept(a, b)
            )
            copies[node] = [(tree.nodes[index], leaf) for _, leaf, index in ranked[:1]]
    return next(((tree.cluster[root], leaf) for root, leaf in copies[pattern.root]), None)


@register_mutants(*MAJORITY)
def is_deeper_diluted_subtree(mutation, pattern, leaves, depth):
    """A diluted subtree is one in which every checkpoint with a kept leaf has a copy."""
    period = depth + (mutation == "depth-plus-one")
    return bool(leaves) and all(
        find_copy(mutation, depth, subtree_below(pattern, node), pattern.restricted(leaves))
        for node in pattern.nodes
        if pattern.level[node] % period == 0 and pattern.cluster[node] & leaves
    )


@register_mutants(*MAJORITY)
def deeper_diluted_root(mutation, pattern, tree, depth):
    copy = find_copy(mutation, depth, pattern, tree)
    return copy and copy[0]


def find_roots(mutation, depth, pattern, tree):
    if mutation == "depth-ignored" or isinstance(pattern.root, str):
        return unrooted_copy_roots(pattern, tree)
    children = [subtree_below(pattern, child) for child in pattern.children[pattern.root]]

    def is_root(node):
        if mutation == "root-checkpoint":
            copy = find_copy(mutation, depth, pattern, tree.rooted_at(node))
            return copy and copy[0] == tree.leaves
        branches = [tree.rooted_at(other, away_from=node) for other in tree.neighbours[node]]
        return any(
            all(map(partial(find_copy, mutation, depth), children, pair, strict=True))
            for pair in permutations(branches, 2)
        )

    return [node for node in tree.neighbours if isinstance(node, int) and is_root(node)]


@register_mutants("half-is-enough", "no-dilution", "depth-ignored", "root-checkpoint")
def deeper_unrooted_roots(mutation, pattern, tree, depth):
    names = compute_node_names(tree)
    return [names[root] for root in find_roots(mutation, depth, pattern, tree)]


@register_mutants(
    "half-is-enough", "no-dilution", "depth-ignored", "lightest-representative", "upper-median"
)
def deeper_theorem2(mutation, genes, depth):
    def list_representatives(pattern, gene):
        if mutation == "depth-ignored":
            return list_copy_leaves(pattern, gene)
        return (find_copy(mutation, depth, pattern, gene) or ())[1:]

    return theorem2(mutation, genes, list_representatives)


@register_mutants("half-is-enough", "depth-ignored", "upper-median", "unconfirmed")
def deeper_theorem1(mutation, genes, depth):
    return theorem1(mutation, genes, partial(find_roots, mutation, depth))
