"""Theorem 1's votes: whether the median graph distance between two subtrees' roots is 2.

No distance is computed. Two nodes are within two edges exactly when their parents and grandparents
say so, and those comparisons run on many genes at a time.
"""

import numpy as np
from numpy.typing import NDArray

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref.fast.copies import find_unique_root
from hgtref.fast.padding import GENES_PER_CHUNK, pad_gene_count
from hgtref.forest.mrca import PARENT, GeneIndex

type Ancestors = NDArray[np.int16 | np.int32]
"""Shape (subtrees, 3, padded genes): a subtree's unique root, its parent and its grandparent.

Nodes are numbered within their gene. The root is `NO_INDEX` if the gene abstains.
"""

_ROOT, _PARENT, _GRANDPARENT = _GENERATIONS = range(3)
_NO_ANCESTOR = -2


def allocate_ancestors(index: GeneIndex) -> Ancestors:
    """Return a row for each taxon in which every gene abstains, in 16 bits if the nodes fit."""
    dtype = np.int16 if np.diff(index.start).max() <= np.iinfo(np.int16).max else np.int32
    shape = len(index.names), len(_GENERATIONS), pad_gene_count(index.gene_count)
    return np.full(shape, NO_INDEX, dtype)


@nonallocating_kernel
def record_leaves(
    first_gene: int,
    stop_gene: int,
    node_table: Int32Array,
    start: Int64Array,
    leaf_nodes: Int32Array,
    ancestors: Ancestors,
) -> None:
    """Fill `ancestors` for every taxon, in a range of genes."""
    for gene in range(first_gene, stop_gene):
        for taxon in range(len(leaf_nodes)):
            _record_root(node_table, start, leaf_nodes[taxon, gene], taxon, gene, ancestors)


@nonallocating_kernel
def record_copies(
    node_table: Int32Array, start: Int64Array, copies: Int64Array, tree: int, ancestors: Ancestors
) -> None:
    """Fill `ancestors[tree]` from the subtree's copies."""
    for gene in range(len(copies)):
        root = find_unique_root(node_table, copies, gene)
        _record_root(node_table, start, root, tree, gene, ancestors)


@inlined_kernel
def _record_root(
    node_table: Int32Array, start: Int64Array, node: int, tree: int, gene: int, ancestors: Ancestors
) -> None:
    """Fill `ancestors[tree, :, gene]` for the root `node`, which may be `NO_INDEX`."""
    ancestors[tree, _ROOT, gene] = NO_INDEX if node == NO_INDEX else node - start[gene]
    for generation in (_PARENT, _GRANDPARENT):
        node = NO_INDEX if node == NO_INDEX else node_table[node, PARENT]
        ancestors[tree, generation, gene] = _NO_ANCESTOR if node == NO_INDEX else node - start[gene]


@inlined_kernel
def _read_vote(ancestors: Ancestors, tree: int, other: int, gene: int) -> tuple[bool, bool, bool]:
    """Return whether a gene votes on a pair, votes at most 1, and votes at most 2."""
    a, b = ancestors[tree, _ROOT, gene], ancestors[other, _ROOT, gene]
    a_parent, b_parent = ancestors[tree, _PARENT, gene], ancestors[other, _PARENT, gene]
    a_grandparent = ancestors[tree, _GRANDPARENT, gene]
    b_grandparent = ancestors[other, _GRANDPARENT, gene]
    is_voter = (a != NO_INDEX) & (b != NO_INDEX)
    within_one = (a == b) | (a_parent == b) | (b_parent == a)
    within_two = within_one | (a_parent == b_parent) | (a_grandparent == b) | (b_grandparent == a)
    return is_voter, is_voter & within_one, is_voter & within_two


@inlined_kernel
def has_median_two(ancestors: Ancestors, gene_count: int, tree: int, other: int) -> bool:
    """Return True if the lower median of a pair's votes is 2."""
    voter_count = within_one_count = within_two_count = 0
    for start in range(0, gene_count, GENES_PER_CHUNK):
        stop = min(ancestors.shape[2], start + GENES_PER_CHUNK)
        voters = ones = twos = np.int16(0)
        for gene in range(np.uint64(start), np.uint64(stop)):
            is_voter, within_one, within_two = _read_vote(ancestors, tree, other, gene)
            voters = np.int16(voters + is_voter)
            ones, twos = np.int16(ones + within_one), np.int16(twos + within_two)
        voter_count += int(voters)
        within_one_count += int(ones)
        within_two_count += int(twos)
        if 2 * within_two_count + max(0, gene_count - stop) < voter_count:
            return False
    return 2 * within_one_count < voter_count <= 2 * within_two_count


@nonallocating_kernel
def is_contradicted(
    ancestors: Ancestors, tree: int, other: int, has_third: BoolArray
) -> tuple[bool, int]:
    """Return whether the voters that have a third subtree reject a pair, and the number of voters.

    They do if they are at most half of the pair's voters, and their median is not 2.
    """
    voter_count = subset_count = within_one_count = within_two_count = 0
    for gene in range(len(has_third)):
        is_voter, within_one, within_two = _read_vote(ancestors, tree, other, gene)
        voter_count += int(is_voter)
        subset_count += int(is_voter & has_third[gene])
        within_one_count += int(within_one & has_third[gene])
        within_two_count += int(within_two & has_third[gene])
    is_median_two = 2 * within_one_count < subset_count <= 2 * within_two_count
    return 0 < 2 * subset_count <= voter_count and not is_median_two, voter_count
