"""The conditional clade distribution of one gene's tree sample."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.forest.bipartitions import generate_leaf_hashes

MIN_LEAVES = 4
"""Fewer leaves have only one unrooted topology."""
TRIPARTITIONS_PER_LEAF = 16
"""Rare splits are pruned once a distribution has about this many times the splits of one tree."""
_OTHER_COLUMNS = np.array([[1, 2], [0, 2], [0, 1]])


@dataclass(frozen=True, eq=False)
class CladeDistribution:
    """The clade and split frequencies of one gene's sample of unrooted trees.

    A directed clade is one side of a bipartition. Clades `0 … n - 1` are the `n` leaves. The set is
    closed: every other clade has at least one split, the complement and the children of a clade are
    in the set, and so every split belongs to a whole binary tree.

    The frequencies of a clade's splits sum to less than the clade's own if rare splits were pruned
    or if sampled trees have a polytomy there. Divide by that sum for conditional probabilities.
    """

    leaf_taxon: Int32Array
    """Each leaf's index into the forest's names. After species mapping, a taxon may repeat."""
    clade_size: Int32Array
    """Each directed clade's leaf count, in ascending order."""
    complement: Int32Array
    """Each directed clade's complement: the clade on the other side of its bipartition."""
    frequency: FloatArray
    """For each directed clade, the weighted fraction of trees that have its bipartition."""
    splits: Int32Array
    """Rows of (parent, left, right) clades, sorted by parent, with `left < right`."""
    split_frequency: FloatArray
    """For each row of `splits`, the weighted fraction of trees that have it."""
    tree_count: int
    """The number of trees in the sample, after burn-in."""


class CladeCounts(NamedTuple):
    """The bipartitions and tripartitions of a sample, before pruning.

    Bipartition `b` has the directed clades `2 * b`, its smaller side, and `2 * b + 1`. The first
    `leaf_count` bipartitions are the terminal branches.
    """

    leaf_count: int
    side_size: Int64Array
    """The leaf count of each bipartition's smaller side."""
    frequency: FloatArray
    """Each bipartition's frequency."""
    tripartitions: Int64Array
    """Rows of the three directed clades around a node of degree 3."""
    tripartition_frequency: FloatArray


def build_distribution(
    counts: CladeCounts, leaf_order: Int32Array | Int64Array, tree_count: int
) -> CladeDistribution | None:
    """Return the closed, pruned distribution, or None if the counts hold no binary tree.

    Leaf `i` of the result is leaf `leaf_order[i]` of `counts`, and has that index as its taxon.
    """
    leaf_count, tripartitions = counts.leaf_count, counts.tripartitions
    size = np.column_stack((counts.side_size, leaf_count - counts.side_size)).ravel()
    size = size.astype(np.min_scalar_type(leaf_count))  # NumPy sorts small integers by radix
    is_kept = _select_tripartitions(
        leaf_count,
        len(size),
        tripartitions,
        counts.tripartition_frequency,
        size[tripartitions.ravel() ^ 1].argsort(kind="stable"),
        (-counts.tripartition_frequency).argsort(kind="stable"),
        TRIPARTITIONS_PER_LEAF * leaf_count,
    )
    if not is_kept.any():
        return None
    tripartitions = tripartitions[is_kept]
    clades = np.unique(tripartitions.ravel() >> 1).repeat(2) * 2
    clades[1::2] += 1
    clades = clades[size[clades].argsort(kind="stable")]
    clades[:leaf_count] = 2 * leaf_order
    new_index = np.empty(len(size), np.int32)
    new_index[clades] = np.arange(len(clades))
    parent = new_index[tripartitions.ravel() ^ 1]
    children = np.sort(new_index[tripartitions[:, _OTHER_COLUMNS]].reshape(-1, 2))
    order = parent.argsort(kind="stable")
    return CladeDistribution(
        leaf_order.astype(np.int32),
        size[clades].astype(np.int32),
        new_index[clades ^ 1],
        counts.frequency[clades >> 1],
        np.column_stack((parent, children))[order],
        counts.tripartition_frequency[is_kept].repeat(3)[order],
        tree_count,
    )


def merge_tripartitions(
    leaf_hashes: Int64Array, hashes: Int64Array, sizes: Int64Array, frequency: FloatArray
) -> tuple[CladeCounts, Int64Array]:
    """Sum the frequencies of equal tripartitions, given as rows of clade hashes and clade sizes.

    Also return the hash of each bipartition's smaller side. A clade's hash is the XOR of its
    `leaf_hashes`.
    """
    leaf_count, other_hashes = len(leaf_hashes), hashes ^ np.bitwise_xor.reduce(leaf_hashes)
    is_larger = 2 * sizes + (hashes > other_hashes) > leaf_count
    all_hashes = np.append(leaf_hashes, np.where(is_larger, other_hashes, hashes))
    all_sizes = np.append(np.ones_like(leaf_hashes), np.minimum(sizes, leaf_count - sizes))
    _, first, inverse = np.unique(all_hashes, return_index=True, return_inverse=True)
    order = first.argsort()
    clades = 2 * order.argsort()[inverse[leaf_count:]].reshape(-1, 3) + is_larger
    tripartitions, rows = np.unique(np.sort(clades), axis=0, return_inverse=True)
    merged = np.bincount(rows, frequency).astype(np.float64)
    side_frequency = np.bincount(tripartitions.ravel(), merged.repeat(3), 2 * len(order))
    bipartition_frequency = side_frequency.reshape(-1, 2).max(axis=1).astype(np.float64)
    bipartition_frequency[:leaf_count] = 1
    side_size = all_sizes[first[order]]
    counts = CladeCounts(leaf_count, side_size, bipartition_frequency, tripartitions, merged)
    return counts, all_hashes[first[order]]


def restrict_distribution(
    distribution: CladeDistribution, new_taxon: Int32Array
) -> CladeDistribution | None:
    """Return the marginal distribution with `new_taxon[t]` for taxon `t`, without negative ones.

    The result is None if fewer than four leaves remain.
    """
    leaf_taxon = new_taxon[distribution.leaf_taxon]
    kept = np.flatnonzero(leaf_taxon >= 0)
    if len(kept) == len(leaf_taxon):
        return replace(distribution, leaf_taxon=leaf_taxon)
    if len(kept) < MIN_LEAVES:
        return None
    hashes, sizes = np.zeros((2, len(distribution.clade_size)), np.int64)
    hashes[kept], sizes[kept] = generate_leaf_hashes(len(kept)), 1
    _accumulate_clades(distribution.splits, hashes, sizes)
    parent, left, right = distribution.splits.T
    rows = np.column_stack((distribution.complement[parent], left, right))
    # A node of the induced tree is the one node of the whole tree that has leaves on three sides.
    is_induced = (rows[:, 0] < left) & (sizes[rows] > 0).all(axis=1)
    rows, frequency = rows[is_induced], distribution.split_frequency[is_induced]
    counts, _ = merge_tripartitions(hashes[kept], hashes[rows], sizes[rows], frequency)
    marginal = build_distribution(counts, np.arange(len(kept)), distribution.tree_count)
    return marginal and replace(marginal, leaf_taxon=leaf_taxon[kept])


@kernel
def _accumulate_clades(splits: Int32Array, hashes: Int64Array, sizes: Int64Array) -> None:
    """Extend `hashes` and `sizes` from the leaves to all clades."""
    for row in range(len(splits)):
        parent, left, right = splits[row, 0], splits[row, 1], splits[row, 2]
        hashes[parent], sizes[parent] = hashes[left] ^ hashes[right], sizes[left] + sizes[right]


@kernel
def _select_tripartitions(
    leaf_count: int,
    clade_count: int,
    tripartitions: Int64Array,
    frequency: FloatArray,
    size_order: Int64Array,
    frequency_order: Int64Array,
    max_count: int,
) -> BoolArray:
    """Flag the most frequent tripartitions, each with those that complete it to a binary tree.

    `size_order` sorts the entries of `tripartitions` by the size of their complement, which is
    the clade that the row's other two entries split.
    """
    best_row = np.full(clade_count, NO_INDEX, np.int64)
    is_resolvable, is_resolved = np.zeros(clade_count, np.bool_), np.zeros(clade_count, np.bool_)
    for leaf in range(leaf_count):
        is_resolvable[2 * leaf] = is_resolved[2 * leaf] = True
    for entry in size_order:
        row, column = entry // 3, entry % 3
        parent = tripartitions[row, column] ^ 1
        if (
            is_resolvable[tripartitions[row, (column + 1) % 3]]
            and is_resolvable[tripartitions[row, (column + 2) % 3]]
            and (not is_resolvable[parent] or frequency[row] > frequency[best_row[parent]])
        ):
            is_resolvable[parent], best_row[parent] = True, row
    is_kept, kept_count = np.zeros(len(frequency), np.bool_), 0
    stack = np.empty(len(frequency), np.int64)
    for seed in frequency_order:
        if kept_count >= max_count:
            break
        depth = 0 if is_kept[seed] else 1
        for column in range(3):
            if not is_resolvable[tripartitions[seed, column]]:
                depth = 0
        if depth:
            stack[0], is_kept[seed] = seed, True
        while depth:
            depth -= 1
            row, kept_count = stack[depth], kept_count + 1
            for column in range(3):
                clade = tripartitions[row, column]
                is_resolved[clade ^ 1] = True
                if not is_resolved[clade] and not is_kept[best_row[clade]]:
                    stack[depth], is_kept[best_row[clade]] = best_row[clade], True
                    depth += 1
    return is_kept
