"""An order of the taxa that depends on the gene trees alone, so that names decide no ties."""

from dataclasses import replace

import numpy as np

from hgtref._core.arrays import Int32Array, Int64Array
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import compute_subtree_extents, get_global_parents, get_tree_indices

_REFINEMENT_COUNT = 2
_MULTIPLIER, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(31)


def compute_taxon_ranks(trees: Forest) -> Int32Array:
    """Return each taxon's rank by a hash of its surroundings, and then by its first occurrence."""
    leaves, parent = np.flatnonzero(trees.taxon != INTERNAL_NODE), get_global_parents(trees)
    end, taxon = compute_subtree_extents(trees).end, trees.taxon[leaves]
    root, children = trees.start[get_tree_indices(trees)], np.flatnonzero(parent != NO_PARENT)
    hashes = np.ones(len(trees.names), np.uint64)
    for _ in range(_REFINEMENT_COUNT):
        sums = np.zeros(len(parent) + 1, np.uint64)
        sums[leaves + 1] = hashes[taxon]
        np.cumsum(sums, out=sums)
        clade = sums[end] - sums[:-1]
        # A branch is hashed by its two sides alike, and a leaf by the branches at its neighbour.
        branch = _mix_bits(clade) * _mix_bits(clade[root] - clade)
        around = np.where(parent == NO_PARENT, np.uint64(0), branch)
        np.add.at(around, parent[children], branch[children])
        np.add.at(hashes, taxon, _mix_bits(around[parent[leaves]]))
    first_occurrence = np.full(len(hashes), len(parent))
    np.minimum.at(first_occurrence, taxon, leaves)
    return np.lexsort((first_occurrence, hashes)).argsort().astype(np.int32)


def permute_taxa(trees: Forest, new_index: Int32Array | Int64Array) -> Forest:
    """Return the trees with taxon `i` renumbered as `new_index[i]`, under unchanged `names`."""
    return replace(trees, taxon=np.append(new_index, INTERNAL_NODE).astype(np.int32)[trees.taxon])


def _mix_bits(values: np.typing.NDArray[np.uint64]) -> np.typing.NDArray[np.uint64]:
    for _ in range(2):
        values = (values + _MULTIPLIER) * _MULTIPLIER
        values ^= values >> _SHIFT
    return values
