"""Constructions for the operations on trees and transfers, and for the coupling."""

from collections.abc import Callable
from functools import partial
from itertools import product

from hgtref.conform.cases.constructions.registry import (
    DISTANCE_MATRIX,
    LINEAR,
    QUADRATIC,
    SPLITS,
    TWINS,
    Examples,
    register_builder,
)
from hgtref.conform.cases.interval_tree import HEIGHT_PER_LEAF, MIN_EDGE_LENGTH, Clade, IntervalTree
from hgtref.conform.json_values import Json

_DEAD_END_PERIOD = 3


def list_distances(
    tree: IntervalTree, measure: Callable[[Clade, int, int], int] | None = None
) -> Json:
    """Return the sorted distance rows of an ultrametric binary tree.

    `measure` takes the MRCA and the two leaf indices. It defaults to twice the MRCA's height.
    """
    return sorted(
        [
            *sorted((tree.labels[i], tree.labels[j])),
            measure(node, i, j) if measure else 2 * node.height,
        ]
        for node, children in tree.children.items()
        if children
        for i, j in product(*(range(child.start, child.stop) for child in children))
    )


def lengthen_last_leaf(tree: IntervalTree) -> IntervalTree:
    """Return `tree` with 1 added to the length of one terminal edge of its last cherry."""
    return tree.shift_heights({tree.children[tree.last_cherry][1]: -1})


@register_builder("is_species_phylogeny", LINEAR)
def _build_is_species_phylogeny(tree: IntervalTree) -> Examples:
    yield {"tree": tree.serialize()}, True
    yield {"tree": lengthen_last_leaf(tree).serialize()}, False
    yield {"tree": tree.contract_edges({tree.last_cherry}).serialize()}, False


@register_builder("leaf_distances", DISTANCE_MATRIX)
def _build_leaf_distances(tree: IntervalTree) -> Examples:
    yield {"tree": tree.serialize()}, list_distances(tree)


@register_builder("leafsomorphic", LINEAR)
def _build_leafsomorphic(tree: IntervalTree) -> Examples:
    last = len(tree.labels) - 1
    # These two indices are equal modulo every smaller power of two.
    aliased = tree.swap_leaves(last, last - 2 ** (last.bit_length() - 1))
    first = tree.serialize(lengths=False)
    for second, result in (
        (tree.reverse_children(), True),
        (tree, True),
        (tree.break_last_cherry(), False),
        (aliased, False),
    ):
        yield {"first": first, "second": second.serialize(lengths=False)}, result


def _build_transfers(tree: IntervalTree, *, is_pruned: bool) -> Examples:
    """Transfer into the left leaf of each cherry from the right leaf of the next, cyclically."""
    tree = tree.scale_heights(len(tree.cherries))  # Every age is then below every cherry.
    cherries = tree.cherries
    age_of = {cherry: age for age, cherry in enumerate(cherries, start=1)}
    recipient_of = dict(zip(cherries, [cherries[-1], *cherries[:-1]], strict=True))
    transfers = [
        {
            "time": tree.root.height - age_of[donor],
            "recipient": [tree.labels[recipient.start]],
            "donor": [tree.labels[donor.start + 1]],
        }
        for donor, recipient in recipient_of.items()
    ]
    moved = tree.relabel_leaves({d.start: tree.labels[r.start] for d, r in recipient_of.items()})
    history = moved.replace_nodes(
        lambda node: [node, node._replace(height=age_of[node])] if node in age_of else [node]
    )
    args = {"species": tree.serialize(), "transfers": transfers, "edge_rates": []}
    yield args, (history.remove_leaves(()) if is_pruned else history).serialize()


register_builder("raw_history", LINEAR)(partial(_build_transfers, is_pruned=False))
register_builder("apply_transfers", LINEAR)(partial(_build_transfers, is_pruned=True))


@register_builder("prune", LINEAR)
def _build_prune(tree: IntervalTree) -> Examples:
    dead_ends = set(range(1, len(tree.labels), _DEAD_END_PERIOD))
    history = tree.relabel_leaves(dict.fromkeys(dead_ends, "()"))
    yield {"history": history.serialize()}, tree.remove_leaves(dead_ends).serialize()
    unary = tree.replace_nodes(lambda node: [node._replace(height=node.height + 1), node])
    yield {"history": unary.serialize()}, tree.serialize()


@register_builder("splits", SPLITS)
def _build_splits(tree: IntervalTree) -> Examples:
    least_index = tree.labels.index(tree.least_label[tree.root])
    second_root_edge = tree.children[tree.root][1]  # It has the split of the first.
    splits = [
        [*tree.labels[: node.start], *tree.labels[node.stop :]]
        if node.start <= least_index < node.stop
        else tree.get_cluster(node)
        for node in tree.nodes
        if 1 < node.size < len(tree.labels) - 1 and node != second_root_edge
    ]
    yield {"tree": tree.serialize(lengths=False)}, sorted(map(sorted, splits))


def _partition_internal_edges(tree: IntervalTree) -> tuple[set[Clade], list[Clade]]:
    """Return the internal edges of length at most `HEIGHT_PER_LEAF`, and the longer ones.

    The edges at the root are in neither: unrooted, they are one long edge.
    """
    edges = [node for node, parent in tree.parent.items() if node.size > 1 and parent != tree.root]
    short = {node for node in edges if tree.parent[node].height - node.height <= HEIGHT_PER_LEAF}
    return short, [node for node in edges if node not in short]


@register_builder("contract", LINEAR)
def _build_contract(tree: IntervalTree) -> Examples:
    contracted = tree.contract_edges(_partition_internal_edges(tree)[0])
    args = {"gene": tree.serialize(), "epsilon": HEIGHT_PER_LEAF}
    yield args, contracted.serialize(lengths=False)


@register_builder("is_contraction", LINEAR)
def _build_is_contraction(tree: IntervalTree) -> Examples:
    short_edges, long_edges = _partition_internal_edges(tree)
    last_long_edge = max(long_edges, key=lambda node: tree.least_label[node])
    args = {"gene": tree.serialize(), "epsilon": HEIGHT_PER_LEAF}
    for observed, result in (
        (tree.contract_edges(short_edges).reverse_children(), True),
        (tree, True),
        (tree.contract_edges({last_long_edge}), False),
        (tree.break_last_cherry(), False),
    ):
        yield {"observed": observed.serialize(lengths=False), **args}, result


def _distort_tree(tree: IntervalTree) -> IntervalTree:
    """Return the result of `distort` with ε = `MIN_EDGE_LENGTH`: each internal node moves by 1."""
    shifts: dict[Clade, int] = {}
    for node in reversed(tree.nodes):
        if children := tree.children[node]:
            shifts[node] = -1 if any(shifts.get(child) == 1 for child in children) else 1
    return tree.shift_heights(shifts)


@register_builder("distort", LINEAR)
def _build_distort(tree: IntervalTree) -> Examples:
    yield {"gene": tree.serialize(), "epsilon": MIN_EDGE_LENGTH}, _distort_tree(tree).serialize()


@register_builder("is_distortion", QUADRATIC)
def _build_is_distortion(tree: IntervalTree) -> Examples:
    for observed, epsilon, result in (
        (_distort_tree(tree), MIN_EDGE_LENGTH, True),
        (tree.shift_heights({tree.last_cherry: 1}), 1, False),
        (tree.break_last_cherry(), 2 * tree.root.height, False),
    ):
        yield (
            {"observed": observed.serialize(), "gene": tree.serialize(), "epsilon": epsilon},
            result,
        )


def make_twin_trees(balanced: IntervalTree) -> tuple[int, IntervalTree, IntervalTree]:
    """Return the height h and the twins, from a balanced tree with 8^h leaves."""
    leaf_count = len(balanced.labels)
    height = leaf_count.bit_length() // 3
    labels = [f"t{number:0{len(str(leaf_count))}}" for number in range(1, leaf_count + 1)]
    first = IntervalTree(
        labels, [node._replace(height=node.size.bit_length() - 1) for node in balanced.nodes]
    )
    size = 2**height
    swapped = {
        index: labels[index ^ (2 * size)] for index in (*range(size), *range(2 * size, 3 * size))
    }
    return height, first, first.relabel_leaves(swapped)


@register_builder("twin_trees", TWINS)
def _build_twin_trees(tree: IntervalTree) -> Examples:
    height, first, second = make_twin_trees(tree)
    yield {"height": height}, {"first": first.serialize(), "second": second.serialize()}


@register_builder("couple", TWINS)
def _build_couple(tree: IntervalTree) -> Examples:
    """Without transfers, the gene trees are the twins and no lineage leaves its subtree."""
    height, first, second = make_twin_trees(tree)
    events = {"agree": False, "no_in_move": True, "cut": False, "escape": False}
    trees = {"first": first.serialize(), "second": second.serialize()}
    yield {"height": height, "transfers": []}, trees | events
