"""Mutants of the operations on diluted subtrees and their copies."""

from functools import lru_cache
from itertools import product

from hgtref.conform.reference.copies import compute_node_names
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.trees import RootedTree
from tests.conform.mistakes.registry import declare_mutations, register_mutants

DILUTION = declare_mutations("""
    e1-exact-subsets: Erratum E1. Every checkpoint must drop exactly one great-grandchild.
    no-dilution: Nothing may be dropped, so only whole copies count.
    two-dropped: A checkpoint may drop two great-grandchildren.
    two-levels: Checkpoints are two levels apart, not three.
""")
MATCHING = declare_mutations("""
    e1-same-leaves: Erratum E1. The tree must have exactly the pattern's leaves.
    e1-polytomy-resolved: Erratum E1. A polytomy is resolved to make a match.
    nested-copies: The copies of two sibling subtrees may be nested.
""")
declare_mutations("""
    any-leaves: Any set of leaves on both sides of the root counts as a diluted subtree.
    root-of-all-leaves: The root of a copy is the MRCA of all the pattern's leaves, moved or not.
    whole-pattern-witness: The witness is all the pattern's leaves, moved or not.
    e2-one-root: Erratum E2. An unrooted tree has at most one root for a pattern.
    e3-root-below: Erratum E3. A copy found below a node counts as a copy at that node.
    one-rooting: An unrooted tree is searched from one rooting only.
    e6-donors-harmless: Erratum E6. For contractions too, only a recipient closes an edge.
    donors-always-close: For distortions too, a donor closes an edge.
    self-transfer-closes: A transfer within one edge closes it.
    stem-counts: The edge above the node must be open too.
    e9-any-heights: Erratum E9. Proposition 1 is applied to nodes at any two heights.
    nested-nodes: Proposition 1 is applied to a node and its ancestor.
    reach-between-leaves: The reach is measured between the leaves, not between the two nodes.
    always-short: Distances beyond the reach must be accurate too.
    one-leaf-only: Only one leaf of each node's copies is looked at.
""")


def find_copies(mutation, pattern, tree):
    """Return a dictionary from the root of each copy to its leaves."""
    period = 2 if mutation == "two-levels" else 3
    allowed = {"no-dilution": [0], "two-dropped": [0, 1, 2], "e1-exact-subsets": [1]}.get(
        mutation, [0, 1]
    )
    whole = {}

    def is_disjoint(mrca, node_a, node_b):
        resolved = mutation == "e1-polytomy-resolved" and len(tree.children[mrca]) > 2
        return mrca not in (node_a, node_b) or resolved or mutation == "nested-copies"

    def list_placements(node, level):
        """List the placements of a node that is `level` edges below a checkpoint."""
        if isinstance(node, str) or level == period:
            return [(root, 0, leaves) for root, leaves in whole[node].items()]
        left, right = (list_placements(child, level + 1) for child in pattern.children[node])
        alone = [(root, 1, leaves) for root, _, leaves in left + right if level == period - 1]
        return alone + [
            (mrca, i + j, left_leaves | right_leaves)
            for (node_a, i, left_leaves), (node_b, j, right_leaves) in product(left, right)
            if i + j <= max(allowed)
            and is_disjoint(mrca := tree.mrca(node_a, node_b), node_a, node_b)
        ]

    for node in reversed(pattern.nodes):
        whole[node] = {node: {node}} if node in tree.leaves else {}
        for root, dropped, leaves in list_placements(node, 0) if isinstance(node, int) else ():
            if dropped in allowed:
                before = whole[node].get(root, set())
                whole[node][root] = (
                    before | leaves if mutation == "every-copy" else before or leaves
                )
    wrong_leaves = mutation == "e1-same-leaves" and pattern.leaves != tree.leaves
    return {} if wrong_leaves else whole[pattern.root]


@lru_cache(2**12)
def list_copy_leaves(pattern, tree):
    return sorted(set().union(*find_copies("every-copy", pattern, tree).values()))


def has_open_diluted_subtree(mutation, pattern, top, is_open):
    """Return True if some diluted subtree below a node has only open edges."""
    period = 2 if mutation == "two-levels" else 3
    allowed = {"no-dilution": 0, "two-dropped": 2}.get(mutation, 1)
    level = [top]
    for _ in range(period):
        if not all(node == top or is_open(node) for node in level):
            return False
        level = [child for node in level for child in pattern.children[node]]
    dropped_count = sum(
        not (is_open(node) and has_open_diluted_subtree(mutation, pattern, node, is_open))
        for node in level
    )
    return dropped_count <= allowed


@register_mutants(*DILUTION, "any-leaves")
def is_diluted_subtree(mutation, pattern, leaves):
    if mutation == "any-leaves":
        return bool(leaves) and pattern.mrca(*leaves) == pattern.root
    kept = pattern.spanning(leaves, pattern.root).children
    if mutation == "e1-exact-subsets" and not find_copies(mutation, pattern, pattern):
        return False
    checkpoints = [
        node for node in kept if pattern.level[node] % (2 if mutation == "two-levels" else 3) == 0
    ]
    return bool(leaves) and all(
        has_open_diluted_subtree(mutation, pattern, top, kept.__contains__) for top in checkpoints
    )


@register_mutants(*DILUTION, *MATCHING)
def contains_diluted(mutation, pattern, tree):
    return bool(find_copies(mutation, pattern, tree))


@register_mutants(*DILUTION, *MATCHING, "root-of-all-leaves")
def diluted_root(mutation, pattern, tree):
    for root in find_copies(mutation, pattern, tree):
        everything = tree.mrca(*pattern.leaves & tree.leaves)
        return tree.cluster[everything if mutation == "root-of-all-leaves" else root]
    return None


@register_mutants(*DILUTION, *MATCHING, "whole-pattern-witness")
def find_diluted(mutation, pattern, tree):
    for leaves in find_copies(mutation, pattern, tree).values():
        return pattern.leaves if mutation == "whole-pattern-witness" else leaves
    return None


@lru_cache(2**10)
def root_at_named_node(name, tree):
    (node,) = (node for node, node_name in compute_node_names(tree).items() if node_name == name)
    return RootedTree.of(node) if isinstance(node, str) else tree.rooted_at(node)


@register_mutants(
    "no-dilution", "two-dropped", "e3-root-below", "one-rooting", "whole-pattern-witness"
)
def find_diluted_at(mutation, pattern, tree, node):
    rooted_tree = root_at_named_node(node, tree)
    if mutation == "one-rooting":
        candidates = find_copies(mutation, pattern, tree.rooted).items()
        names = compute_node_names(tree)
        return next((leaves for root, leaves in candidates if names.get(root) == node), None)
    for root, leaves in find_copies(mutation, pattern, rooted_tree).items():
        if root == rooted_tree.root or mutation == "e3-root-below":
            return pattern.leaves if mutation == "whole-pattern-witness" else leaves
    return None


@register_mutants("no-dilution", "two-dropped", "e2-one-root", "e3-root-below", "one-rooting")
def unrooted_diluted_roots(mutation, pattern, tree):
    names = sorted(compute_node_names(tree).values(), key=sorted)
    roots = [name for name in names if find_diluted_at(mutation, pattern, tree, name)]
    return roots[:1] if mutation == "e2-one-root" else roots


@register_mutants(
    *DILUTION[1:],
    "e6-donors-harmless",
    "donors-always-close",
    "self-transfer-closes",
    "stem-counts",
)
def is_conserved(mutation, species, transfers, node):
    moves = [e for e in transfers if e.recipient != e.donor or mutation == "self-transfer-closes"]
    recipients = {event.recipient for event in moves}
    both = recipients | {event.donor for event in moves}

    def survives_closure(closed):
        top = species.node_of[node]
        stem_is_open = node not in closed or mutation != "stem-counts"
        return stem_is_open and has_open_diluted_subtree(
            mutation, species, top, lambda edge: species.cluster[edge] not in closed
        )

    return {
        "distortions": survives_closure(both if mutation == "donors-always-close" else recipients),
        "contractions": survives_closure(recipients if mutation == "e6-donors-harmless" else both),
    }


@register_mutants(
    "e9-any-heights", "nested-nodes", "reach-between-leaves", "always-short", "one-leaf-only"
)
def deep_distance(mutation, species, first, second, gene, reach, epsilon, max_time):
    u, v = species.node_of[first], species.node_of[second]
    heights = [species.depth[min(species.leaves)] - species.depth[node] for node in (u, v)]
    is_disjoint = first.isdisjoint(second) or mutation == "nested-nodes"
    level = abs(heights[0] - heights[1]) <= max_time or mutation == "e9-any-heights"
    true_distance = sum(heights) + species.distance(u, v)
    limit = reach + (0 if mutation == "reach-between-leaves" else sum(heights))
    sides = [list_copy_leaves(subtree_below(species, node), gene) for node in (u, v)]
    if mutation == "one-leaf-only":
        sides = [leaves[:1] for leaves in sides]
    observed_distances = [gene.distance(*pair) for pair in product(*sides)]
    is_short = true_distance <= limit or mutation == "always-short"
    accurate = [
        abs(d - true_distance) <= epsilon if is_short else d > limit - epsilon
        for d in observed_distances
    ]
    return {
        "applies": is_disjoint and level,
        "accurate": bool(observed_distances) and all(accurate),
    }
