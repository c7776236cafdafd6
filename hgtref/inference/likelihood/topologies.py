"""The unrooted trees that one gene may have, as a graph of clades and their splits.

A clade is one side of a bipartition, and clade `c ^ 1` is the complement of clade `c`. The graph
holds the input tree, its tree sample if there is one, and every resolution of each *window*: a
polytomy, or an uncertain branch together with the nodes at its ends.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import (
    NO_INDEX,
    FloatArray,
    Index,
    Int32Array,
    Int64Array,
    RecordArray,
)
from hgtref._core.jit import inlined_kernel, kernel, nonallocating_kernel
from hgtref.forest import INTERNAL_NODE

CLADE_DTYPE = np.dtype(
    [
        ("hash", "i8"),
        ("size", "i4"),
        ("taxon", "i4"),
        ("polytomy", "i4"),
        ("is_input", "i4"),
        ("stem_length", "f8"),
        ("bayes_factor", "f8"),
    ],
    align=True,
)
"""`polytomy` is the node whose placeholder resolution made the clade, or `NO_INDEX`. `is_input`
tells whether the input tree has the clade."""
SPLIT_DTYPE = np.dtype(
    [("parent", "i4"), ("left", "i4"), ("right", "i4"), ("polytomy", "i4"), ("frequency", "f8")],
    align=True,
)
"""A clade and its two children. `frequency` is used only for a gene with a tree sample."""

MAX_WINDOW_DEGREE = 5
"""The most subtrees whose resolutions are enumerated. A larger polytomy is kept implicit."""
_HASH_MULTIPLIER = np.int64(-7046029254386353131)
_HASH_SHIFT = 29


class TreeSample(NamedTuple):
    """The arrays of a `CladeDistribution`. They are empty for a gene without a sample."""

    splits: Int32Array
    split_frequency: FloatArray
    complement: Int32Array


class _Builder(NamedTuple):
    clades: RecordArray
    splits: RecordArray
    clade_table: Int32Array
    split_table: Int32Array
    counts: Int64Array
    """The numbers of clades and of splits so far."""
    subset_clades: Int32Array


@kernel
def build_topology_graph(
    parent: Int32Array,
    taxon: Int32Array,
    length: FloatArray,
    uncertainty: FloatArray,
    sample: TreeSample,
    min_uncertainty: float,
) -> tuple[RecordArray, RecordArray]:
    """Return the clades and splits of one tree, whose root has at least three children.

    `uncertainty` is, for each branch, the probability that its resolution is a random one of three.
    """
    node_count, has_sample = len(parent), len(sample.splits) > 0
    # Row `node` of this CSR table lists the clades that point at the node.
    start = np.zeros(node_count + 2, np.int64)
    for node in range(1, node_count):
        start[parent[node] + 2] += 1
        start[node + 2] += 1
    for node in range(node_count):
        start[node + 2] += start[node + 1]
    incident = np.empty(start[-1], np.int32)
    for node in range(1, node_count):
        for side, owner in ((0, np.int64(parent[node])), (1, np.int64(node))):
            incident[start[owner + 1]] = 2 * (node - 1) + side
            start[owner + 1] += 1

    clade_capacity, split_capacity = 2 * node_count + len(sample.complement), len(sample.splits)
    window_degree = np.zeros(node_count, np.int64)
    for node in range(node_count):
        degree = start[node + 1] - start[node]
        if node and taxon[node] == INTERNAL_NODE and uncertainty[node] >= min_uncertainty:
            window_degree[node] = degree + start[parent[node] + 1] - start[parent[node]] - 2
        for size in (degree, window_degree[node]):
            if size <= MAX_WINDOW_DEGREE:
                clade_capacity += max(2**size - 2 * size - 2, 0)
                split_capacity += (3**size - 3 * 2**size + 3) // 2
        if degree > MAX_WINDOW_DEGREE:
            clade_capacity, split_capacity = (
                clade_capacity + 2 * degree,
                split_capacity + 3 * degree,
            )
    builder = _Builder(
        np.empty(clade_capacity, CLADE_DTYPE),
        np.empty(split_capacity, SPLIT_DTYPE),
        _allocate_table(clade_capacity),
        _allocate_table(split_capacity),
        np.zeros(2, np.int64),
        np.empty(2**MAX_WINDOW_DEGREE, np.int32),
    )
    leaf_clades = _add_branches(builder, parent, taxon, length, uncertainty)
    if has_sample:
        _add_sample(builder, sample, leaf_clades)
    for node in range(node_count):
        subtrees = incident[start[node] : start[node + 1]]
        if len(subtrees) > MAX_WINDOW_DEGREE and not has_sample:
            _add_placeholder_resolution(builder, subtrees.copy(), node)
        elif len(subtrees) == 3 or (len(subtrees) > 3 and not has_sample):
            _add_window(builder, subtrees, 0.0)
    window = np.empty(MAX_WINDOW_DEGREE, np.int32)
    for node in range(1, node_count):
        if 0 < window_degree[node] <= MAX_WINDOW_DEGREE:
            size = 0
            for end in (np.int64(node), np.int64(parent[node])):
                for clade in incident[start[end] : start[end + 1]]:
                    if clade // 2 != node - 1:
                        window[size], size = clade, size + 1
            _add_window(builder, window[:size], uncertainty[node] / 3)
    return builder.clades[: builder.counts[0]], builder.splits[: builder.counts[1]]


@kernel
def _allocate_table(capacity: int) -> Int32Array:
    size = 16
    while size < 2 * capacity:
        size *= 2
    return np.full(size, NO_INDEX, np.int32)


@kernel
def _add_branches(
    builder: _Builder,
    parent: Int32Array,
    taxon: Int32Array,
    length: FloatArray,
    uncertainty: FloatArray,
) -> Int32Array:
    """Add both clades of each branch, and return the clades of the leaves in preorder."""
    hashes, sizes = np.zeros(len(parent), np.int64), np.zeros(len(parent), np.int64)
    for node in range(len(parent) - 1, 0, -1):
        if taxon[node] != INTERNAL_NODE:
            hashes[node], sizes[node] = mix_bits(mix_bits(node)), 1
        hashes[parent[node]] += hashes[node]
        sizes[parent[node]] += sizes[node]
    leaf_clades, leaf_count = np.empty(sizes[0], np.int32), 0
    for node in range(1, len(parent)):
        clade = _append_bipartition(builder, hashes[node], sizes[node], hashes[0], sizes[0])
        builder.clades[clade]["taxon"] = taxon[node]
        for side in range(2):
            builder.clades[clade + side]["stem_length"] = length[node]
            builder.clades[clade + side]["is_input"] = True
            if taxon[node] == INTERNAL_NODE:
                builder.clades[clade + side]["bayes_factor"] = 3 / uncertainty[node] - 2
        if taxon[node] != INTERNAL_NODE:
            leaf_clades[leaf_count], leaf_count = clade, leaf_count + 1
    return leaf_clades


@kernel
def _add_sample(builder: _Builder, sample: TreeSample, leaf_clades: Int32Array) -> None:
    clade_of = np.empty(len(sample.complement), np.int32)
    for leaf in range(len(leaf_clades)):
        clade_of[leaf] = leaf_clades[leaf]
    for row in range(len(sample.splits)):
        left, right = clade_of[sample.splits[row, 1]], clade_of[sample.splits[row, 2]]
        clade = clade_of[sample.splits[row, 0]] = _find_union(builder, left, right)
        _add_split(builder, clade, left, right, sample.split_frequency[row], NO_INDEX)


@nonallocating_kernel
def _add_window(builder: _Builder, subtrees: Int32Array, frequency: float) -> None:
    """Add every resolution of the star on `subtrees`, which together hold each leaf once."""
    subset_clades = builder.subset_clades
    for index in range(len(subtrees)):
        subset_clades[1 << index] = subtrees[index]
    for subset in range(3, (1 << len(subtrees)) - 1):
        lowest = subset & -subset
        rest = subset ^ lowest
        if rest:
            clade = _find_union(builder, subset_clades[lowest], subset_clades[rest])
            subset_clades[subset], right = clade, rest
            while right:
                left_clade, right_clade = subset_clades[subset ^ right], subset_clades[right]
                _add_split(builder, clade, left_clade, right_clade, frequency, NO_INDEX)
                right = (right - 1) & rest


@nonallocating_kernel
def _add_placeholder_resolution(builder: _Builder, queue: Int32Array, node: Index) -> None:
    """Resolve a large polytomy as a balanced tree. Only the rooting uses that resolution."""
    degree = len(queue)
    for step in range(degree - 2):
        left, right = queue[2 * step % degree], queue[(2 * step + 1) % degree]
        clade = _find_union(builder, left, right)
        if step < degree - 3:
            builder.clades[clade]["polytomy"] = builder.clades[clade ^ 1]["polytomy"] = node
            queue[step] = clade
        _add_split(builder, clade, left, right, 0.0, node)
        _add_split(builder, left ^ 1, right, clade ^ 1, 0.0, node)
        _add_split(builder, right ^ 1, left, clade ^ 1, 0.0, node)


@inlined_kernel
def mix_bits(value: Index) -> int:
    """Return a hash of a 64-bit integer."""
    product = (np.int64(value) ^ (np.int64(value) >> _HASH_SHIFT)) * _HASH_MULTIPLIER
    return product ^ (product >> _HASH_SHIFT)  # type: ignore[return-value]


@inlined_kernel
def _find_clade_slot(builder: _Builder, clade_hash: int) -> int:
    table = builder.clade_table
    slot = mix_bits(clade_hash) & (len(table) - 1)
    while table[slot] != NO_INDEX and builder.clades[table[slot]]["hash"] != clade_hash:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@nonallocating_kernel
def _append_bipartition(
    builder: _Builder, clade_hash: int, size: int, total_hash: int, total_size: int
) -> int:
    first: int = builder.counts[0]
    builder.counts[0] += 2
    for side in range(2):
        clade = builder.clades[first + side]
        clade["hash"] = total_hash - clade_hash if side else clade_hash
        clade["size"] = total_size - size if side else size
        clade["taxon"], clade["polytomy"] = INTERNAL_NODE, NO_INDEX
        clade["is_input"], clade["stem_length"], clade["bayes_factor"] = False, 0, 1
        builder.clade_table[_find_clade_slot(builder, clade["hash"])] = first + side
    return first


@inlined_kernel
def _find_union(builder: _Builder, left: Index, right: Index) -> int:
    """Return the union of two disjoint clades, which is added if it is new."""
    clades = builder.clades
    clade_hash = clades[left]["hash"] + clades[right]["hash"]
    clade = builder.clade_table[_find_clade_slot(builder, clade_hash)]
    if clade != NO_INDEX:
        return np.int64(clade)  # type: ignore[return-value]
    size = clades[left]["size"] + clades[right]["size"]
    total_hash = clades[0]["hash"] + clades[1]["hash"]
    total_size = clades[0]["size"] + clades[1]["size"]
    return _append_bipartition(builder, clade_hash, size, total_hash, total_size)


@inlined_kernel
def _add_split(
    builder: _Builder, parent: Index, left: Index, right: Index, frequency: float, polytomy: Index
) -> None:
    table, splits = builder.split_table, builder.splits
    smaller, larger = min(left, right), max(left, right)
    slot = mix_bits((np.int64(smaller) << 32) + larger) & (len(table) - 1)
    while table[slot] != NO_INDEX:
        split = splits[table[slot]]
        if split["left"] == smaller and split["right"] == larger:
            split["frequency"] = max(split["frequency"], frequency)
            return
        slot = (slot + 1) & (len(table) - 1)
    table[slot] = builder.counts[1]
    builder.counts[1] += 1
    split = splits[table[slot]]
    split["parent"], split["left"], split["right"] = parent, smaller, larger
    split["frequency"], split["polytomy"] = frequency, polytomy
