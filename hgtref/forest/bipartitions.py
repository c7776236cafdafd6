"""Match the branches of trees by bipartition hash.

A clade's hash is the sum of fixed random 64-bit integers, one for each taxon, and a bipartition's
is the lesser of its two sides'. Among n bipartitions, a collision has probability about n²/2⁶⁴.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.editing import (
    compute_subtree_extents,
    count_children,
    count_per_tree,
    get_tree_indices,
)
from hgtref.forest.induced import induce_subtrees

HashArray = NDArray[np.uint64]


def generate_taxon_hashes(count: int) -> HashArray:
    """Return a hash for each of `count` taxa, and 0 at the index `INTERNAL_NODE`."""
    return np.append(np.random.PCG64(0).random_raw(count), np.uint64(0))


def generate_leaf_hashes(leaf_count: int) -> Int64Array:
    """Return a fixed random 63-bit hash for each leaf, for kernels that combine them by XOR."""
    return (generate_taxon_hashes(leaf_count)[:-1] >> 1).astype(np.int64)


def hash_bipartitions(
    leaf_hashes: HashArray, end: Int64Array, root: Int64Array | int = 0
) -> HashArray:
    """Return the hash of the branch above each node, or 0 if its bipartition is trivial.

    `leaf_hashes` is 0 at internal nodes and at leaves to omit, `end` is the end of each node's
    subtree, and `root` is each node's root if the arrays hold several trees.
    """
    sums, counts = np.zeros(len(end) + 1, np.uint64), np.zeros(len(end) + 1, np.int64)
    np.cumsum(leaf_hashes, out=sums[1:])
    np.cumsum(leaf_hashes != 0, out=counts[1:])
    sizes, clade_hashes = counts[end] - counts[:-1], sums[end] - sums[:-1]
    is_nontrivial = (sizes >= 2) & (sizes <= sizes[root] - 2)
    hashes: HashArray = np.minimum(clade_hashes, clade_hashes[root] - clade_hashes) * is_nontrivial
    return hashes


def list_internal_branches(tree: Forest) -> tuple[HashArray, Int64Array]:
    """Return the hashes of one tree's internal branches, and a node under each, in preorder."""
    hashes = _hash_branches(tree)
    nodes = np.sort(np.unique(hashes, return_index=True)[1][1:])
    return hashes[nodes], nodes


def copy_support(source: Forest, tree: Forest) -> Forest:
    """Return `tree` with the support that its bipartitions have in `source`, under any rooting."""
    hashes, nodes = list_internal_branches(source)
    support_by_hash = dict(zip(hashes.tolist(), source.support[nodes].tolist(), strict=True))
    support = [support_by_hash.get(key, np.nan) for key in _hash_branches(tree).tolist()]
    return replace(tree, support=np.array(support))


def match_branches(tree: Forest, reference: Forest) -> Int64Array:
    """Return, for each node of `tree`, the first node of `reference` with the same bipartition.

    The trees have the same leaves and any roots, and their roots match each other. A bipartition
    that `reference` lacks gives `NO_INDEX`.
    """
    hashes, reference_hashes = _hash_all_branches(tree), _hash_all_branches(reference)
    order = reference_hashes.argsort(kind="stable")
    nodes = order[reference_hashes[order].searchsorted(hashes).clip(max=len(order) - 1)]
    return np.where(reference_hashes[nodes] == hashes, nodes, NO_INDEX)


def list_smaller_sides(tree: Forest, nodes: Int64Array) -> list[tuple[str, ...]]:
    """Return the names on the smaller side of the branch above each of `nodes`."""
    end, leaf_counts, first_taxon = compute_subtree_extents(tree)
    names = np.array(tree.names, object)
    sides = []
    for node in nodes:
        taxa = tree.taxon[node : end[node]]
        if 2 * leaf_counts[node] - (first_taxon[node] == first_taxon[0]) >= leaf_counts[0]:
            taxa = np.concatenate((tree.taxon[:node], tree.taxon[end[node] :]))
        sides.append(tuple(names[np.sort(taxa[taxa != INTERNAL_NODE])]))
    return sides


def flag_shared_branches(forest: Forest, reference: Forest) -> BoolArray:
    """Flag the nodes of each tree whose internal branch is also in the same tree of `reference`.

    Corresponding trees have the same leaves, each once.
    """
    leaf_hashes = generate_leaf_hashes(len(forest.names))
    is_shared = np.zeros(len(forest.parent), np.bool_)
    reference_arrays = reference.start, reference.parent, reference.taxon
    _flag_shared(
        forest.start, forest.parent, forest.taxon, *reference_arrays, leaf_hashes, is_shared
    )
    return is_shared


def count_conserved_branches(tree: Forest, gene_trees: Forest) -> tuple[Int64Array, Int64Array]:
    """Count the internal branches that `tree` induces on each gene's taxa, and those it shares."""
    induced, _ = induce_subtrees(tree, gene_trees)
    is_branch = _hash_branches(induced) != 0
    roots = induced.start[:-1]
    is_branch[roots[count_children(induced)[roots] == 2] + 1] = False  # it repeats its sibling's
    is_conserved = is_branch & flag_shared_branches(induced, gene_trees)
    return count_per_tree(induced, is_branch), count_per_tree(induced, is_conserved)


def _hash_all_branches(tree: Forest) -> HashArray:
    """Return the hash of the bipartition above each node of one tree, trivial or not."""
    sums = np.zeros(len(tree.parent) + 1, np.uint64)
    np.cumsum(generate_taxon_hashes(len(tree.names))[tree.taxon], out=sums[1:])
    clade_hashes = sums[compute_subtree_extents(tree).end] - sums[:-1]
    hashes: HashArray = np.minimum(clade_hashes, clade_hashes[0] - clade_hashes)
    return hashes


def _hash_branches(forest: Forest) -> HashArray:
    leaf_hashes = generate_taxon_hashes(len(forest.names))[forest.taxon]
    root = forest.start[get_tree_indices(forest)]
    return hash_bipartitions(leaf_hashes, compute_subtree_extents(forest).end, root)


@kernel
def _flag_shared(
    start: Int64Array,
    parent: Int32Array,
    taxon: Int32Array,
    reference_start: Int64Array,
    reference_parent: Int32Array,
    reference_taxon: Int32Array,
    leaf_hashes: Int64Array,
    is_shared: BoolArray,
) -> None:
    """Enter each reference tree's bipartitions in a hash table, and look up the other tree's."""
    for tree in range(len(start) - 1):
        root, stop = reference_start[tree], reference_start[tree + 1]
        hashes = _hash_tree(reference_parent[root:stop], reference_taxon[root:stop], leaf_hashes)
        mask = 1
        while mask < 2 * len(hashes):
            mask = 2 * mask + 1
        table = np.zeros(mask + 1, np.int64)
        for key in hashes:
            slot = key & mask
            while key and table[slot] and table[slot] != key:
                slot = (slot + 1) & mask
            if key:
                table[slot] = key
        root, stop = start[tree], start[tree + 1]
        hashes = _hash_tree(parent[root:stop], taxon[root:stop], leaf_hashes)
        for node in range(len(hashes)):
            slot = hashes[node] & mask
            while hashes[node] and table[slot] and table[slot] != hashes[node]:
                slot = (slot + 1) & mask
            is_shared[root + node] = hashes[node] != 0 and table[slot] != 0


@kernel
def _hash_tree(parent: Int32Array, taxon: Int32Array, leaf_hashes: Int64Array) -> Int64Array:
    """Return the XOR hash of the bipartition above each node of one tree, or 0 if it is trivial."""
    hashes, sizes = np.zeros(len(parent), np.int64), np.zeros(len(parent), np.int64)
    for node in range(len(parent) - 1, 0, -1):
        if taxon[node] != INTERNAL_NODE:
            hashes[node], sizes[node] = leaf_hashes[taxon[node]], 1
        hashes[parent[node]] ^= hashes[node]
        sizes[parent[node]] += sizes[node]
    total_hash = hashes[0]
    for node in range(len(parent)):
        is_nontrivial = 2 <= sizes[node] <= sizes[0] - 2
        hashes[node] = min(hashes[node], hashes[node] ^ total_hash) if is_nontrivial else 0
    return hashes
