"""Prune, contract, reroot and reorder all the trees of a forest at once.

Here a node is an index into the forest's node arrays, not an index within its tree.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest


class NodeTable(NamedTuple):
    """Nodes in any order, each with its parent's index in these same arrays."""

    parent: Int64Array
    taxon: Int32Array
    length: FloatArray
    support: FloatArray


class SubtreeExtents(NamedTuple):
    """For each node: the end index of its subtree, its leaf count, and its least taxon."""

    end: Int64Array
    leaves: Int64Array
    first_taxon: Int32Array


def get_tree_indices(forest: Forest) -> Int64Array:
    """Return the index of each node's tree."""
    return np.repeat(np.arange(len(forest)), np.diff(forest.start))


def get_global_parents(forest: Forest) -> Int64Array:
    """Return each node's parent, or `NO_PARENT`."""
    parent: Int64Array = np.repeat(forest.start[:-1], np.diff(forest.start))
    parent += forest.parent
    parent[forest.start[:-1]] = NO_PARENT
    return parent


def count_children(forest: Forest) -> Int32Array:
    """Return each node's number of children."""
    counts = np.zeros(len(forest.parent), np.int32)
    _count_children(forest.start, forest.parent, counts)
    return counts


def count_per_tree(forest: Forest, flags: BoolArray) -> Int64Array:
    """Return the number of flagged nodes in each tree."""
    totals: Int64Array = np.add.reduceat(flags, forest.start[:-1], dtype=np.int64)
    return totals


def compute_subtree_extents(forest: Forest) -> SubtreeExtents:
    """Return the extent of each node's subtree."""
    is_leaf = forest.taxon != INTERNAL_NODE
    first_taxon = np.where(is_leaf, forest.taxon, np.int32(len(forest.names)))
    extents = SubtreeExtents(np.arange(1, len(is_leaf) + 1), is_leaf.astype(np.int64), first_taxon)
    _accumulate_extents(get_global_parents(forest), *extents)
    return extents


def build_preorder_forest(names: tuple[str, ...], table: NodeTable, order: Int64Array) -> Forest:
    """Return the nodes of `table` as a forest, with roots and siblings ordered as in `order`.

    Nodes that are not reachable from a root are omitted.
    """
    count = len(order)
    preorder, new_index = np.empty(count, np.int64), np.empty(count, np.int64)
    reachable_count = _traverse_preorder(
        table.parent, order, np.full((count + 1, 2), NO_INDEX), preorder
    )
    preorder = preorder[:reachable_count]
    new_index[preorder] = np.arange(reachable_count)
    parent = table.parent[preorder]
    columns = table.taxon[preorder], table.length[preorder], table.support[preorder]
    return _build_forest(
        names, np.where(parent == NO_PARENT, NO_PARENT, new_index[parent]), *columns
    )


def prune_and_suppress(
    forest: Forest, dropped: BoolArray | None = None, contracted: BoolArray | None = None
) -> Forest:
    """Remove the `dropped` leaves, the `contracted` internal nodes, and all unifurcations.

    A removed node's length is added to its children's. A tree that loses all leaves is omitted.
    """
    if dropped is None and contracted is None and not (count_children(forest) == 1).any():
        return forest
    is_leaf = forest.taxon != INTERNAL_NODE
    kept = is_leaf.copy() if dropped is None else is_leaf & ~dropped
    contracted = np.zeros_like(kept) if contracted is None else contracted & ~is_leaf
    parent, length, support = (
        get_global_parents(forest),
        forest.length.copy(),
        forest.support.copy(),
    )
    _suppress_nodes(parent, contracted, np.zeros(len(kept), np.int32), kept, length, support)
    parent = np.where(parent == NO_PARENT, NO_PARENT, np.cumsum(kept)[parent] - 1)
    support[is_leaf] = math.nan
    return _build_forest(
        forest.names, parent[kept], forest.taxon[kept], length[kept], support[kept]
    )


def restrict_to_taxa(forest: Forest, taxa: BoolArray) -> Forest:
    """Return the trees induced on the flagged taxa, which become the only names."""
    forest = prune_and_suppress(forest, dropped=~taxa[forest.taxon])
    names = tuple(name for name, kept in zip(forest.names, taxa.tolist(), strict=True) if kept)
    new_taxon = np.append(np.cumsum(taxa) - 1, INTERNAL_NODE).astype(np.int32)
    return replace(forest, names=names, taxon=new_taxon[forest.taxon])


def reroot_trees(forest: Forest, nodes: Int64Array, *, on_branch: bool) -> Forest:
    """Root each tree at its entry of `nodes`, or halfway along the branch above it."""
    count = len(forest.parent)
    target = nodes[get_tree_indices(forest)]
    path = np.flatnonzero(
        (np.arange(count) <= target) & (compute_subtree_extents(forest).end > target)
    )
    table = NodeTable(
        get_global_parents(forest), forest.taxon, forest.length.copy(), forest.support.copy()
    )
    lower = path[table.parent[path] != NO_PARENT]
    upper = table.parent[lower]
    table.parent[upper] = lower
    table.length[upper], table.support[upper] = forest.length[lower], forest.support[lower]
    if on_branch:
        root_children = np.concatenate((nodes, upper[target[lower] == lower]))
        table.parent[root_children] = count + get_tree_indices(forest)[root_children]
        table.length[root_children] /= 2
        unknown = np.full(len(nodes), math.nan)
        table = NodeTable(
            np.append(table.parent, np.full(len(nodes), NO_PARENT)),
            np.append(table.taxon, np.full(len(nodes), INTERNAL_NODE, np.int32)),
            np.append(table.length, unknown),
            np.append(table.support, unknown),
        )
    else:
        table.parent[nodes] = NO_PARENT
        table.length[nodes] = table.support[nodes] = math.nan
    return prune_and_suppress(
        build_preorder_forest(forest.names, table, np.arange(len(table.parent)))
    )


def sort_children(forest: Forest, *keys: Int64Array | Int32Array) -> Forest:
    """Return the trees with siblings sorted by `keys`, of which the first is the primary key."""
    table = NodeTable(get_global_parents(forest), forest.taxon, forest.length, forest.support)
    return build_preorder_forest(
        forest.names, table, np.lexsort((*keys[::-1], get_tree_indices(forest)))
    )


def _build_forest(
    names: tuple[str, ...],
    parent: Int64Array,
    taxon: Int32Array,
    length: FloatArray,
    support: FloatArray,
) -> Forest:
    """Return nodes that are already in preorder as a forest."""
    start = np.append(np.flatnonzero(parent == NO_PARENT), len(parent))
    local = (parent - np.repeat(start[:-1], np.diff(start))).astype(np.int32)
    local[start[:-1]] = NO_PARENT
    return Forest(names, start, local, taxon, length, support)


@kernel
def _count_children(start: Int64Array, parent: Int32Array, counts: Int32Array) -> None:
    for tree in range(len(start) - 1):
        for node in range(start[tree] + 1, start[tree + 1]):
            counts[start[tree] + parent[node]] += 1


@kernel
def _accumulate_extents(
    parent: Int64Array, end: Int64Array, leaves: Int64Array, first_taxon: Int32Array
) -> None:
    for node in range(len(parent) - 1, -1, -1):
        parent_node = parent[node]
        if parent_node != NO_PARENT:
            leaves[parent_node] += leaves[node]
            if end[node] > end[parent_node]:
                end[parent_node] = end[node]
            if first_taxon[node] < first_taxon[parent_node]:
                first_taxon[parent_node] = first_taxon[node]


@kernel
def _traverse_preorder(
    parent: Int64Array, order: Int64Array, table: Int64Array, preorder: Int64Array
) -> int:
    """Fill `preorder` and return its length.

    A row of `table` is a node's first child and next sibling. The last row, at `NO_PARENT`, is a
    virtual parent of all roots.
    """
    for index in range(len(order) - 1, -1, -1):
        node = order[index]
        table[node, 1], table[parent[node], 0] = table[parent[node], 0], node
    count, node = 0, table[NO_PARENT, 0]
    while node != NO_INDEX:
        preorder[count] = node
        count += 1
        if table[node, 0] != NO_INDEX:
            node = table[node, 0]
        else:
            while node != NO_PARENT and table[node, 1] == NO_INDEX:
                node = parent[node]
            node = table[node, 1]
    return count


@kernel
def _suppress_nodes(
    parent: Int64Array,
    contracted: BoolArray,
    child_counts: Int32Array,
    kept: BoolArray,
    length: FloatArray,
    support: FloatArray,
) -> None:
    """Extend `kept` from leaves to branching ancestors, and link each node to a kept parent."""
    for node in range(len(parent) - 1, -1, -1):
        parent_node = parent[node]
        if child_counts[node] > 1 and (parent_node == NO_PARENT or not contracted[node]):
            kept[node] = True
        if parent_node != NO_PARENT:
            child_counts[parent_node] += 1 if kept[node] else child_counts[node]
    for node in range(len(parent)):
        parent_node = parent[node]
        if parent_node == NO_PARENT or kept[parent_node]:
            continue
        parent[node] = parent[parent_node]
        if parent[node] == NO_PARENT:
            length[node] = support[node] = math.nan
            continue
        if not math.isnan(length[parent_node]):
            length[node] += length[parent_node]
        if child_counts[parent_node] == 1 and (
            support[parent_node] > support[node] or math.isnan(support[node])
        ):
            support[node] = support[parent_node]  # two segments of one branch
