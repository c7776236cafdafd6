"""Checks of diluted subtrees, and of the searches for their copies."""

from collections.abc import Callable
from functools import cache
from itertools import combinations, combinations_with_replacement, islice

import networkx as nx

from hgtref import strategies
from hgtref.paper.contractions.prop4_unrooted_copies import find_copy_at, find_roots_by_brute_force
from hgtref.paper.contractions.root_sets import unrooted_copy_roots
from hgtref.paper.distortions import claim2_shared_paths as claim2
from hgtref.paper.distortions.def11_diluted_subtree import diluted_subtrees, is_diluted_subtree
from hgtref.paper.distortions.def12_diluted_containment import (
    contains_diluted,
    diluted_copies,
    is_diluted_copy,
)
from hgtref.paper.distortions.def13_three_ball import almost_three_balls, is_almost_three_ball
from hgtref.paper.distortions.lemma04_root_uniqueness import root_is_unique
from hgtref.paper.distortions.prop2_finding_copies import find_diluted_copy
from hgtref.paper.model.def05_real_subtree import iter_real_subtrees
from hgtref.paper.trees import Node, RootedTree, UnrootedTree, join, unroot
from hgtref.verify.check import (
    CheckConfig,
    Evidence,
    Outcome,
    check,
    drop_hypothesis,
    remove_key_idea,
)
from hgtref.verify.methods.brute_force import BruteForce, ClusterBruteForce
from hgtref.verify.methods.dilution_cases import iter_deep_pairs
from hgtref.verify.methods.enumeration import (
    check_all_cases,
    iter_tree_pairs,
    list_shapes,
    list_unrooted_shapes,
)
from hgtref.verify.methods.properties import Draw, for_all
from hgtref.verify.naive import ExactSearch, find_exact_copy

_SCOPE = (
    "every pair of trees on up to {} leaves in all, up to relabelling; genes with polytomies too"
)


def _check_all_shapes(max_leaves: int, holds: Callable[[RootedTree], bool]) -> Outcome:
    return check_all_cases(
        ((tree,) for tree in list_shapes(max_leaves)),
        holds,
        f"every shape up to {max_leaves} leaves",
    )


def _check_rooted_pairs(
    config: CheckConfig, holds: Callable[[RootedTree, RootedTree], bool], quick_size: int = 6
) -> Outcome:
    max_leaves = config.choose_size(quick_size, quick_size + 1)
    genes = list_shapes(max_leaves, polytomies=True)[config.part_index :: config.part_count]
    return check_all_cases(iter_tree_pairs(genes, max_leaves), holds, _SCOPE.format(max_leaves))


def _check_unrooted_pairs(
    config: CheckConfig, holds: Callable[[RootedTree, UnrootedTree], bool]
) -> Outcome:
    max_leaves = config.choose_size(6, 7)
    genes = list_unrooted_shapes(max_leaves, polytomies=True)[
        config.part_index :: config.part_count
    ]
    return check_all_cases(iter_tree_pairs(genes, max_leaves), holds, _SCOPE.format(max_leaves))


@check("def11", Evidence.EXHAUSTIVE)
def check_diluted_enumeration(config: CheckConfig) -> Outcome:
    """Check that `diluted_subtrees` lists exactly the real subtrees that meet the definition."""

    def holds(tree: RootedTree) -> bool:
        accepted = [part for part in iter_real_subtrees(tree) if is_diluted_subtree(part, tree)]
        return sorted(map(str, accepted)) == sorted(map(str, diluted_subtrees(tree)))

    return _check_all_shapes(config.choose_size(7, 10), holds)


@for_all("def11")
def check_drop_limit(draw: Draw) -> bool:
    """Check that a diluted subtree can lose a leaf only as the first loss of its checkpoint."""
    tree = draw(strategies.rooted_trees(2, 20))
    part = draw(strategies.diluted_subtrees(tree))

    def is_droppable(leaf: str) -> bool:
        if tree.level[leaf] % 3:
            return False
        checkpoint = tree.parent[tree.parent[tree.parent[leaf]]]
        tips = (n for n in tree.descendants(checkpoint) if tree.level[n] == tree.level[leaf])
        return all(tip in part.children for tip in tips)

    return is_diluted_subtree(part, tree) and all(
        is_diluted_subtree(tree.induced(tree.root, set(part.nodes) - {leaf}), tree)
        == is_droppable(leaf)
        for leaf in part.leaves
    )


@check("def12", Evidence.EXHAUSTIVE)
def check_copy_enumeration(config: CheckConfig) -> Outcome:
    """Check that the copies are the real subtrees that are leafsomorphic to a diluted subtree."""
    brute_force = BruteForce()

    def holds(pattern: RootedTree, gene: RootedTree) -> bool:
        listed, expected = (
            list(diluted_copies(pattern, gene)),
            brute_force.find_copies(pattern, gene),
        )
        return (
            {(copy.root, copy.leaves) for copy in listed} == expected
            and all(is_diluted_copy(copy, pattern, gene) for copy in listed)
            and contains_diluted(pattern, gene) == bool(expected)
        )

    return _check_rooted_pairs(config, holds, quick_size=5)


@check("def13", Evidence.EXHAUSTIVE)
def check_almost_balls(config: CheckConfig) -> Outcome:
    """Check that the almost 3-balls of the root are the top levels of the diluted subtrees."""

    def holds(tree: RootedTree) -> bool:
        parts = diluted_subtrees(tree)
        top_levels = {frozenset(n for n in part.nodes if part.level[n] <= 3) for part in parts}
        balls = almost_three_balls(tree, tree.root)
        return {frozenset(ball.nodes) for ball in balls} == top_levels and all(
            is_almost_three_ball(ball, tree, tree.root) for ball in balls
        )

    return _check_all_shapes(config.choose_size(9, 13), holds)


@check("claim2", Evidence.EXHAUSTIVE)
def check_shared_paths(config: CheckConfig) -> Outcome:
    """Check that any two diluted subtrees share two edge-disjoint paths from the root to leaves."""

    def holds(tree: RootedTree, first: RootedTree, second: RootedTree) -> bool:
        shared = combinations(first.leaves & second.leaves, 2)
        disjoint = any(first.mrca(u, v) == tree.root == second.mrca(u, v) for u, v in shared)
        return disjoint and claim2.conclusion_holds(tree, first, second)

    max_leaves = config.choose_size(9, 13)
    cases = (
        (tree, first, second)
        for tree in list_shapes(max_leaves)[1:]
        for first, second in combinations_with_replacement(diluted_subtrees(tree), 2)
    )
    return check_all_cases(cases, holds, f"every pair in every shape with 2 to {max_leaves} leaves")


@for_all("claim2")
def check_large_shared_paths(draw: Draw) -> bool:
    """Check that two diluted subtrees share two such paths in trees of up to 60 leaves."""
    tree = draw(strategies.rooted_trees(14, 60))
    parts = [draw(strategies.diluted_subtrees(tree)) for _ in range(2)]
    return claim2.hypothesis_holds(tree, *parts) and claim2.conclusion_holds(tree, *parts)


@check("lemma4", Evidence.EXHAUSTIVE, parts=4)
def check_root_uniqueness(config: CheckConfig) -> Outcome:
    """Check that all copies that brute force finds in a rooted gene have the same root."""
    brute_force = BruteForce()
    return _check_rooted_pairs(
        config, lambda pattern, gene: len(brute_force.find_roots(pattern, gene)) <= 1
    )


@check("lemma4", Evidence.EXHAUSTIVE, parts=2)
def check_unrooted_root_path(config: CheckConfig) -> Outcome:
    """Check that all roots of copies in an unrooted gene lie on one path (erratum E2)."""
    brute_force, path = BruteForce(), cache(nx.shortest_path)

    def holds(pattern: RootedTree, gene: UnrootedTree) -> bool:
        roots = brute_force.find_roots(pattern, gene)
        paths = (path(gene.graph, u, v) for u, v in combinations(roots, 2))
        return len(roots) < 2 or any(roots.issubset(nodes) for nodes in paths)

    return _check_unrooted_pairs(config, holds)


@for_all("lemma4", conditional=True)
def check_large_root_uniqueness(draw: Draw) -> bool | None:
    """Check that the copies of a pattern of up to 16 leaves have one root in a rooted gene."""
    pattern, gene = draw(strategies.pattern_gene_pairs(16))
    return root_is_unique(pattern, gene) if contains_diluted(pattern, gene) else None


@check("prop2", Evidence.EXHAUSTIVE, parts=8)
def check_rooted_search(config: CheckConfig) -> Outcome:
    """Check that the search returns one of the copies that brute force finds, if there is any."""
    brute_force = BruteForce()

    def holds(pattern: RootedTree, gene: RootedTree) -> bool:
        actual, copies = find_diluted_copy(pattern, gene), brute_force.find_copies(pattern, gene)
        return (actual.root, actual.leaves) in copies if actual else not copies

    return _check_rooted_pairs(config, holds)


@for_all("prop2", 100)
def check_large_rooted_search(draw: Draw) -> bool:
    """Check that the search agrees with brute force for patterns of up to 16 leaves."""
    pattern, gene = draw(strategies.pattern_gene_pairs(16))
    actual = find_diluted_copy(pattern, gene)
    return is_diluted_copy(actual, pattern, gene) if actual else not contains_diluted(pattern, gene)


@check("prop4", Evidence.EXHAUSTIVE, parts=8)
def check_unrooted_search(config: CheckConfig) -> Outcome:
    """Check that the search at each node, and the search for all roots, agree with brute force."""
    brute_force = BruteForce()

    def holds(pattern: RootedTree, gene: UnrootedTree) -> bool:
        copies, roots = (
            brute_force.find_copies(pattern, gene),
            brute_force.find_roots(pattern, gene),
        )
        actual = {node: find_copy_at(pattern, gene, node) for node in gene.neighbours}
        return unrooted_copy_roots(pattern, gene) == roots and all(
            (node, copy.leaves) in copies if copy else node not in roots
            for node, copy in actual.items()
        )

    return _check_unrooted_pairs(config, holds)


@for_all("prop4", 30)
def check_large_unrooted_search(draw: Draw) -> bool:
    """Check that both searches agree with brute force for patterns of up to 12 leaves."""
    pattern, rooted = draw(strategies.pattern_gene_pairs(12))
    gene = unroot(rooted)
    actual = {node for node in gene.neighbours if find_copy_at(pattern, gene, node)}
    return actual == unrooted_copy_roots(pattern, gene) == find_roots_by_brute_force(pattern, gene)


_DEEP_SCOPE = "a full 3-ball and two nested ones, after a subtree move or two leaf moves"


@check(
    "lemma4",
    Evidence.EXHAUSTIVE,
    false_variants=[drop_hypothesis("The gene tree is unrooted (E2).", observe=unroot)],
)
def check_deep_root_uniqueness(
    config: CheckConfig,
    observe: Callable[[RootedTree], RootedTree | UnrootedTree] = lambda gene: gene,
) -> Outcome:
    """Check that the copies of a pattern with full 3-balls and two checkpoints have one root."""
    brute_force = ClusterBruteForce()

    def holds(pattern: RootedTree, gene: RootedTree | UnrootedTree) -> bool | None:
        roots = {root for root, _ in brute_force.find_copies(pattern, gene)}
        return len(roots) == 1 if roots else None

    pairs = iter_deep_pairs(stride=config.choose_size(4, 1))
    return check_all_cases(
        ((pattern, observe(gene)) for pattern, gene in pairs), holds, _DEEP_SCOPE
    )


@check(
    "prop2",
    Evidence.EXHAUSTIVE,
    false_variants=[remove_key_idea("Only exact copies are found.", find=find_exact_copy)],
)
def check_deep_rooted_search(
    config: CheckConfig,
    find: Callable[[RootedTree, RootedTree], RootedTree | None] = find_diluted_copy,
) -> Outcome:
    """Check that the search agrees with brute force on full 3-balls and two checkpoints."""
    brute_force = ClusterBruteForce()

    def holds(pattern: RootedTree, gene: RootedTree) -> bool:
        copy, expected = find(pattern, gene), brute_force.find_copies(pattern, gene)
        return (copy.root, copy.leaves) in expected if copy else not expected

    return check_all_cases(iter_deep_pairs(stride=config.choose_size(2, 1)), holds, _DEEP_SCOPE)


@check(
    "prop4",
    Evidence.EXHAUSTIVE,
    false_variants=[
        remove_key_idea(
            "Only exact copies are found.",
            find_roots=lambda pattern, gene: ExactSearch(gene).match_pattern(pattern).roots,
        )
    ],
)
def check_deep_unrooted_search(
    config: CheckConfig,
    find_roots: Callable[[RootedTree, UnrootedTree], frozenset[Node]] = unrooted_copy_roots,
) -> Outcome:
    """Check that both searches agree with brute force on full 3-balls and two checkpoints."""
    brute_force = ClusterBruteForce()

    def holds(pattern: RootedTree, gene: UnrootedTree) -> bool:
        expected = brute_force.find_copies(pattern, gene)
        roots = {root for root, _ in expected}
        nodes = (node for node in gene.neighbours if isinstance(node, int))
        copies = {node: find_copy_at(pattern, gene, node) for node in nodes}
        return find_roots(pattern, gene) == roots and all(
            (node, copy.leaves) in expected if copy else node not in roots
            for node, copy in copies.items()
        )

    step = config.choose_size(5, 1)
    pairs = islice(iter_deep_pairs(stride=config.choose_size(4, 1)), None, None, step)
    cases = ((pattern, unroot(join(gene, RootedTree.of("z")))) for pattern, gene in pairs)
    return check_all_cases(cases, holds, f"{_DEEP_SCOPE}, with an outgroup; one gene in {step}")
