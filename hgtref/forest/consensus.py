"""Summarize one gene's tree sample as a majority consensus and a clade distribution."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.bipartitions import generate_leaf_hashes
from hgtref.forest.distribution import (
    MIN_LEAVES,
    CladeCounts,
    CladeDistribution,
    build_distribution,
)
from hgtref.forest.editing import (
    NodeTable,
    build_preorder_forest,
    compute_subtree_extents,
    prune_and_suppress,
    reroot_trees,
)

_MAJORITY = 0.5 + 1e-9  # above one half by more than the rounding error of summed weights
# Columns of a bipartition's integer row. The example is one node that has the bipartition, as
# `2 * node`, plus 1 if its subtree is the larger side.
_HASH, _SIZE, _EXAMPLE = range(3)
# Columns of a bipartition's weighted sums. A root length is that of one side of a rooted tree.
_WEIGHT, _LENGTH, _ROOT_WEIGHT, _ROOT_LENGTH = range(4)
_SUM_COLUMNS = _ROOT_LENGTH + 2
_SECOND_HASH_SHIFT = 29


class SampleSummary(NamedTuple):
    """What is kept of a tree sample."""

    consensus: Forest
    """The majority consensus, with frequencies as support and mean branch lengths."""
    distribution: CladeDistribution | None
    """Its leaves are those of `consensus`, in preorder. None if the sample has no binary tree."""
    tree_count: int


def summarize_sample(trees: Forest, weights: FloatArray) -> SampleSummary:
    """Return the consensus and clade distribution of trees with positive `weights`.

    The consensus is rooted if most of the trees have the same bifurcating root. A single tree, or
    the first of trees with fewer than four leaves, is returned unchanged.

    Raises
    ------
    InputError
        If a tree does not have each of `trees.names` exactly once.
    """
    leaf_count = len(trees.names)
    if len(trees) == 1 or leaf_count < MIN_LEAVES:
        return SampleSummary(trees.select([0]), None, len(trees))
    trees = prune_and_suppress(trees)
    invalid_tree, bipartitions, sums, tripartitions, tripartition_frequency = _count_clades(
        trees.start,
        trees.parent,
        trees.taxon,
        trees.length,
        weights / weights.sum(),
        generate_leaf_hashes(leaf_count),
    )
    if invalid_tree < len(trees):
        taxa = trees.taxon[trees.nodes(invalid_tree)]
        copy_counts = np.bincount(taxa[taxa != INTERNAL_NODE], minlength=leaf_count)
        taxon = int((copy_counts != 1).argmax())
        raise InputError(
            "the trees of a sample need the same leaves, each with its own name, but a tree has "
            f"{copy_counts[taxon]} leaves named {trees.names[taxon]}"
        )

    @cache
    def list_leaves(tree: int) -> tuple[Int32Array, Int64Array]:
        """Return a tree's leaves in preorder, and the number of leaves up to each node."""
        taxa = trees.taxon[trees.nodes(tree)]
        return taxa[taxa != INTERNAL_NODE], (taxa != INTERNAL_NODE).cumsum()

    def list_side(bipartition: int) -> Int32Array:
        node, is_larger = divmod(int(bipartitions[bipartition, _EXAMPLE]), 2)
        tree = int(trees.start.searchsorted(node, "right")) - 1
        leaves, ranks = list_leaves(tree)
        start = int(ranks[node - trees.start[tree]])
        size = int(bipartitions[bipartition, _SIZE])
        if is_larger:
            return np.concatenate((leaves[:start], leaves[start + leaf_count - size :]))
        return leaves[start : start + size]

    frequency = np.minimum(sums[:, _WEIGHT], 1)
    counts = CladeCounts(
        leaf_count, bipartitions[:, _SIZE], frequency, tripartitions, tripartition_frequency
    )
    mean_length = sums[:, _LENGTH] / sums[:, _WEIGHT]
    consensus, node_bipartition = build_consensus(trees.names, counts, mean_length, list_side)
    root = int(sums[:, _ROOT_WEIGHT].argmax())
    if sums[root, _ROOT_WEIGHT] > _MAJORITY:
        lengths = sums[root, _ROOT_LENGTH:] / sums[root, _ROOT_WEIGHT]
        consensus = _root_consensus(consensus, np.flatnonzero(node_bipartition == root), lengths)
    leaf_order = consensus.taxon[consensus.taxon != INTERNAL_NODE]
    return SampleSummary(consensus, build_distribution(counts, leaf_order, len(trees)), len(trees))


def build_consensus(
    names: tuple[str, ...],
    counts: CladeCounts,
    mean_length: FloatArray,
    list_side: Callable[[int], Int32Array | Int64Array],
) -> tuple[Forest, Int64Array]:
    """Return the unrooted majority consensus, and the bipartition of each node (-1 at the root).

    `list_side` returns the leaves on the smaller side of a bipartition. The smaller sides of
    compatible bipartitions are nested or disjoint, so they are the clades of one rooted tree.
    """
    leaf_count = counts.leaf_count
    majority = leaf_count + np.flatnonzero(counts.frequency[leaf_count:] > _MAJORITY)
    majority = majority[(-counts.side_size[majority]).argsort(kind="stable")]
    node_bipartition = np.concatenate((np.arange(leaf_count), majority, [-1]))
    root = len(node_bipartition) - 1
    parent = np.full(root + 1, root)
    parent[root] = NO_PARENT
    for node, bipartition in enumerate(majority.tolist(), leaf_count):
        leaves = list_side(bipartition)
        parent[node] = parent[leaves[0]]
        parent[leaves] = node
    taxon = np.where(np.arange(root + 1) < leaf_count, node_bipartition, INTERNAL_NODE)
    labels = node_bipartition.astype(np.float64)  # carried through the reordering
    table = NodeTable(parent, taxon.astype(np.int32), labels, labels)
    tree = build_preorder_forest(names, table, np.arange(root + 1))
    node_bipartition = tree.length.astype(np.int64)
    length = np.where(node_bipartition >= 0, mean_length[node_bipartition], np.nan)
    support = np.where(node_bipartition >= leaf_count, counts.frequency[node_bipartition], np.nan)
    return replace(tree, length=length, support=support), node_bipartition


def _root_consensus(tree: Forest, node: Int64Array, lengths: FloatArray) -> Forest:
    """Root `tree` on the branch of `node`, with `lengths` towards `node` and away from it."""
    first_taxon = compute_subtree_extents(tree).first_taxon[node[0]]
    rooted = reroot_trees(tree, node, on_branch=True)
    extents = compute_subtree_extents(rooted)
    children = [1, extents.end[1]]
    rooted.length[children] = lengths if extents.first_taxon[1] == first_taxon else lengths[::-1]
    return rooted


@kernel
def _count_clades(
    start: Int64Array,
    parent: Int32Array,
    taxon: Int32Array,
    length: FloatArray,
    weights: FloatArray,
    leaf_hashes: Int64Array,
) -> tuple[int, Int64Array, FloatArray, Int64Array, FloatArray]:
    """Sum the weights of each bipartition and tripartition, in two open-addressing hash tables.

    Return the first tree with another leaf set (or the tree count), the bipartitions' integer rows
    and sums, and the tripartitions with their weights.
    """
    leaf_count, tree_count = len(leaf_hashes), len(weights)
    capacity = leaf_count * (tree_count + 1)
    capacity, mask = min(capacity, len(parent) + leaf_count), 1
    while mask < 2 * capacity:
        mask = 2 * mask + 1
    bipartition_slots = np.zeros(mask + 1, np.int32)
    tripartition_slots = np.zeros(mask + 1, np.int32)
    bipartitions, sums = np.empty((capacity, 3), np.int64), np.empty((capacity, _SUM_COLUMNS))
    tripartitions, tripartition_weight = np.empty((capacity, 3), np.int64), np.empty(capacity)
    bipartition_count, tripartition_count, total_hash = leaf_count, 0, 0
    for leaf in range(leaf_count):
        total_hash ^= leaf_hashes[leaf]
        slot = leaf_hashes[leaf] & mask
        while bipartition_slots[slot]:
            slot = (slot + 1) & mask
        bipartition_slots[slot], sums[leaf] = leaf + 1, 0
        bipartitions[leaf, _HASH], bipartitions[leaf, _SIZE] = leaf_hashes[leaf], 1
    hashes, sizes = np.zeros(2 * leaf_count, np.int64), np.zeros(2 * leaf_count, np.int64)
    degree, neighbours = np.zeros(2 * leaf_count, np.int64), np.empty((2 * leaf_count, 3), np.int64)
    for tree in range(tree_count):
        root, node_count, weight = start[tree], start[tree + 1] - start[tree], weights[tree]
        if node_count >= 2 * leaf_count:
            return tree, bipartitions, sums, tripartitions, tripartition_weight
        for node in range(node_count):
            hashes[node] = sizes[node] = degree[node] = 0
        root_degree = 0
        for node in range(node_count - 1, 0, -1):
            if taxon[root + node] != INTERNAL_NODE:
                hashes[node], sizes[node] = leaf_hashes[taxon[root + node]], 1
            hashes[parent[root + node]] ^= hashes[node]
            sizes[parent[root + node]] += sizes[node]
            root_degree += parent[root + node] == 0
        if sizes[0] != leaf_count or hashes[0] != total_hash:
            return tree, bipartitions, sums, tripartitions, tripartition_weight
        for node in range(node_count - 1, -1, -1):
            if node:
                bipartition, side = int(taxon[root + node]), 0
                if bipartition == INTERNAL_NODE:
                    side_hash, size = hashes[node], sizes[node]
                    if 2 * size + (side_hash > side_hash ^ total_hash) > leaf_count:
                        side, side_hash, size = 1, side_hash ^ total_hash, leaf_count - size
                    slot = side_hash & mask
                    while (
                        bipartition_slots[slot]
                        and bipartitions[bipartition_slots[slot] - 1, _HASH] != side_hash
                    ):
                        slot = (slot + 1) & mask
                    if not bipartition_slots[slot]:
                        bipartitions[bipartition_count, _HASH] = side_hash
                        bipartitions[bipartition_count, _SIZE] = size
                        bipartitions[bipartition_count, _EXAMPLE] = 2 * (root + node) + side
                        sums[bipartition_count] = 0
                        bipartition_count += 1
                        bipartition_slots[slot] = bipartition_count
                    bipartition = int(bipartition_slots[slot]) - 1
                    neighbours[node, min(degree[node], 2)] = 2 * bipartition + 1 - side
                    degree[node] += 1
                parent_node = parent[root + node]
                neighbours[parent_node, min(degree[parent_node], 2)] = 2 * bipartition + side
                degree[parent_node] += 1
                sums[bipartition, _LENGTH] += weight * length[root + node]
                if parent_node or root_degree != 2:
                    sums[bipartition, _WEIGHT] += weight
                else:  # the two branches at a bifurcating root are one bipartition
                    sums[bipartition, _WEIGHT] += weight / 2
                    sums[bipartition, _ROOT_WEIGHT] += weight / 2
                    sums[bipartition, _ROOT_LENGTH + side] += weight * length[root + node]
            if degree[node] != 3:
                continue
            a, b, c = neighbours[node, 0], neighbours[node, 1], neighbours[node, 2]
            low, high = min(a, b, c), max(a, b, c)
            high_hash = bipartitions[high >> 1, _HASH] >> _SECOND_HASH_SHIFT
            slot = (bipartitions[low >> 1, _HASH] ^ high_hash) & mask
            while tripartition_slots[slot] and (
                tripartitions[tripartition_slots[slot] - 1, 0] != low
                or tripartitions[tripartition_slots[slot] - 1, 2] != high
            ):
                slot = (slot + 1) & mask
            if not tripartition_slots[slot]:
                row = tripartition_count
                tripartitions[row, 0], tripartitions[row, 2] = low, high
                tripartitions[row, 1], tripartition_weight[row] = a + b + c - low - high, 0
                tripartition_count += 1
                tripartition_slots[slot] = tripartition_count
            tripartition_weight[tripartition_slots[slot] - 1] += weight
    return (
        tree_count,
        bipartitions[:bipartition_count],
        sums[:bipartition_count],
        tripartitions[:tripartition_count],
        tripartition_weight[:tripartition_count],
    )
