"""Constructions for the operations that reconstruct a species tree.

When more than half of the gene trees are one binary ultrametric tree, every median and every
plurality is that tree's, whatever the other gene trees are.
"""

import heapq
from collections.abc import Iterator, Sequence

from hgtref.conform.cases.constructions.model import list_distances
from hgtref.conform.cases.constructions.registry import (
    CHERRY_PICKING,
    CUBIC,
    DILUTION_DEPTH,
    DISTANCE_MATRIX,
    LINEAR,
    QUADRATIC,
    QUARTIC,
    Examples,
    register_builder,
    register_gene_builder,
)
from hgtref.conform.cases.interval_tree import Clade, IntervalTree
from hgtref.conform.json_values import Json

_CHERRY_DISTANCE = 2
_MAX_MEASURED_LEAVES = 129
"""The largest `median_tree` case with lengths: exact arithmetic makes the reference slow."""

type _GeneTrees = Sequence[IntervalTree]


def _serialize_genes(gene_trees: _GeneTrees, *, lengths: bool) -> Json:
    distinct = {id(tree): tree for tree in gene_trees}
    texts = {key: tree.serialize(lengths=lengths) for key, tree in distinct.items()}
    return {"genes": [texts[id(tree)] for tree in gene_trees]}


@register_gene_builder("median_distances", DISTANCE_MATRIX)
def _build_median_distances(tree: IntervalTree, gene_trees: _GeneTrees) -> Examples:
    yield _serialize_genes(gene_trees, lengths=True), list_distances(tree)


def _iter_truncations(tree: IntervalTree) -> Iterator[tuple[int, list[Clade]]]:
    """Yield a reach and the maximal clades within it: two deep ones, then many small ones."""
    children = tree.children[tree.root]
    lowest_cherry = min(cherry.height for cherry in tree.cherries)
    for height in max(child.height for child in children), lowest_cherry:
        roots = [node for node, up in tree.parent.items() if node.height <= height < up.height]
        yield 2 * height, roots


def _serialize_forest(tree: IntervalTree, roots: Sequence[Clade]) -> list[str]:
    return [
        tree.extract_subtree(root).serialize(lengths=False)
        if root.size > 1
        else f"{tree.labels[root.start]};"
        for root in roots
    ]


@register_builder("is_truncation", QUADRATIC)
def _build_is_truncation(tree: IntervalTree) -> Examples:
    for reach, roots in _iter_truncations(tree):
        forest = _serialize_forest(tree, roots)
        args = {"forest": forest, "species": tree.serialize(), "reach": reach, "epsilon": 0}
        yield args, True
        yield args | {"reach": reach - 1}, False
    reach, roots = next(_iter_truncations(tree))
    yield (
        args | {"forest": _serialize_forest(tree.break_last_cherry(), roots), "reach": reach},
        False,
    )


@register_builder("build_truncation", DISTANCE_MATRIX)
def _build_build_truncation(tree: IntervalTree) -> Examples:
    distances = list_distances(tree)
    for reach, roots in _iter_truncations(tree):
        yield {"distances": distances, "reach": reach, "epsilon": 0}, _serialize_forest(tree, roots)


@register_builder("truncation_clusters", DISTANCE_MATRIX)
def _build_truncation_clusters(tree: IntervalTree) -> Examples:
    reach, _ = next(_iter_truncations(tree))
    args = {"distances": list_distances(tree), "species": tree.serialize()}
    clusters = sorted(sorted(tree.get_cluster(node)) for node in tree.nodes[1:])
    yield args | {"reach": reach, "epsilon": 0}, clusters


@register_gene_builder("theorem2", QUADRATIC)
def _build_theorem2(tree: IntervalTree, gene_trees: _GeneTrees) -> Examples:
    steps = sorted(
        (node.height, sorted(tree.least_label[child] for child in children))
        for node, children in tree.children.items()
        if children
    )
    joins = [names for _, names in steps]
    result = {"tree": tree.serialize(lengths=False), "joins": joins, "stall": None}
    yield _serialize_genes(gene_trees, lengths=True), result


def _list_graph_distances(tree: IntervalTree) -> Json:
    level = {tree.root: 0}
    for node, parent in tree.parent.items():
        level[node] = level[parent] + 1
    leaf_level = [level[node] for node in tree.nodes if node.size == 1]
    return list_distances(
        tree,
        lambda mrca, i, j: leaf_level[i] + leaf_level[j] - 2 * level[mrca] - (mrca == tree.root),
    )


@register_gene_builder("median_graph_distances", DISTANCE_MATRIX)
def _build_median_graph_distances(tree: IntervalTree, gene_trees: _GeneTrees) -> Examples:
    yield _serialize_genes(gene_trees, lengths=False), _list_graph_distances(tree)


@register_gene_builder("cherries", QUADRATIC)
def _build_cherries(tree: IntervalTree, gene_trees: _GeneTrees) -> Examples:
    pairs = [[u, v] for u, v, d in _list_graph_distances(tree) if d == _CHERRY_DISTANCE]
    yield _serialize_genes(gene_trees, lengths=False), pairs


@register_builder("is_pruning", LINEAR)
def _build_is_pruning(tree: IntervalTree) -> Examples:
    sides = tree.children[tree.root]
    leaves = [f"{label};" for label in sorted(tree.labels)]
    species_tree = tree.serialize(lengths=False)
    for forest, result in (
        (_serialize_forest(tree, sides), True),
        (_serialize_forest(tree.break_last_cherry(), sides), False),
        (leaves, True),
        ([*leaves, leaves[-1]], False),
    ):
        yield {"forest": forest, "species": species_tree}, result


@register_builder("is_edge_disjoint_pruning", LINEAR)
def _build_is_edge_disjoint_pruning(tree: IntervalTree) -> Examples:
    sides = _serialize_forest(tree, tree.children[tree.root])
    cherries = [f"({','.join(tree.get_cluster(cherry))});" for cherry in tree.cherries]
    last_cherry = cherries[tree.cherries.index(tree.last_cherry)]
    species_tree = tree.serialize(lengths=False)
    for forest, result in (
        (sides + [f"{label};" for label in tree.labels], True),
        ([*sides, last_cherry], False),
        (cherries, True),
        ([*cherries, last_cherry], False),
    ):
        yield {"forest": forest, "species": species_tree}, result


def _list_cherry_joins(tree: IntervalTree) -> list[list[str]]:
    """Return the joins of Theorem 1 on `tree`: always the least pair at a common neighbour."""
    neighbours = {node: {parent, *tree.children[node]} for node, parent in tree.parent.items()}
    left, right = tree.children[tree.root]
    neighbours[left] ^= {tree.root, right}
    neighbours[right] ^= {tree.root, left}
    names: dict[Clade, str] = {}
    queue: list[tuple[list[str], Clade]] = []

    def finish_subtree(node: Clade, name: str) -> None:
        names[node] = name
        (neighbour,) = (other for other in neighbours[node] if other not in names)
        if len(pair := sorted(names[n] for n in neighbours[neighbour] if n in names)) == 2:
            heapq.heappush(queue, (pair, neighbour))

    for node in tree.nodes:
        if node.size == 1:
            finish_subtree(node, tree.labels[node.start])
    joins = []
    for _ in range(len(tree.labels) - 3):
        pair, node = heapq.heappop(queue)
        joins.append(pair)
        finish_subtree(node, pair[0])
    return joins


@register_gene_builder("theorem1", CHERRY_PICKING)
def _build_theorem1(tree: IntervalTree, gene_trees: _GeneTrees) -> Examples:
    joins = _list_cherry_joins(tree)
    result = {"tree": tree.serialize(lengths=False), "joins": joins, "stall": None}
    yield _serialize_genes(gene_trees, lengths=False), result


@register_gene_builder("median_tree", CUBIC)
def _build_median_tree(tree: IntervalTree, gene_trees: _GeneTrees) -> Examples:
    yield _serialize_genes(gene_trees, lengths=False), tree.serialize(lengths=False)
    if len(tree.labels) <= _MAX_MEASURED_LEAVES:
        yield _serialize_genes(gene_trees, lengths=True), tree.serialize(lengths=False)


@register_gene_builder("quartet_tree", QUARTIC)
def _build_quartet_tree(tree: IntervalTree, gene_trees: _GeneTrees) -> Examples:
    yield _serialize_genes(gene_trees, lengths=False), tree.serialize(lengths=False)


@register_gene_builder("deeper_theorem2", QUADRATIC)
def _build_deeper_theorem2(tree: IntervalTree, gene_trees: _GeneTrees) -> Examples:
    for args, result in _build_theorem2(tree, gene_trees):
        yield args | {"depth": DILUTION_DEPTH}, result


@register_gene_builder("deeper_theorem1", CHERRY_PICKING)
def _build_deeper_theorem1(tree: IntervalTree, gene_trees: _GeneTrees) -> Examples:
    for args, result in _build_theorem1(tree, gene_trees):
        yield args | {"depth": DILUTION_DEPTH}, result
