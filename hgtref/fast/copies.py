"""Copies of a pattern in a gene tree, each packed into one integer.

A copy records where a variant of the pattern can be rooted, as two 32-bit numbers:

- in a rooted gene tree, the root and the taxon of a representative leaf;
- in an unrooted one, the two ends of a path, in preorder. Each internal node of the path is a root.
  A leaf is the path from itself to itself.

Two copies make a copy of their join if they are disjoint. It is rooted at their MRCA, or on the
path that connects their two paths. A list of copies ends at its first `NO_INDEX`.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref.forest.mrca import LAST_DESCENDANT, LEVEL, PARENT, find_mrca

_LOW_BIT_COUNT = 32
_LOW_MASK = (1 << _LOW_BIT_COUNT) - 1


class Matches(NamedTuple):
    """The search state of one pattern in every gene tree."""

    present: BoolArray
    """Shape (genes,): whether the gene has any of the pattern's species."""
    copies: Int64Array
    """Shape (genes, capacity): the list of copies of the pattern's diluted subtrees."""
    state: tuple[Int64Array, ...]
    """The arrays that the dilution rule needs to match the pattern's parent."""


@inlined_kernel
def pack_pair(high: int, low: int) -> int:
    """Return two non-negative 32-bit numbers as one, which sorts by `high` and then by `low`."""
    return int(np.int64(high) << _LOW_BIT_COUNT | low)


@inlined_kernel
def unpack_pair(packed: int) -> tuple[int, int]:
    """Return the two arguments of `pack_pair`."""
    return packed >> _LOW_BIT_COUNT, packed & _LOW_MASK


@inlined_kernel
def join_copies(node_table: Int32Array, rooted: bool, left: int, right: int) -> int:
    """Return the copy that two copies make together, or `NO_INDEX`."""
    (a, b), (c, d) = unpack_pair(left), unpack_pair(right)
    if rooted:
        root = find_mrca(node_table, a, c)
        return NO_INDEX if root == min(a, c) else pack_pair(root, min(b, d))
    ab_exit, cd_exit = find_mrca(node_table, a, b), find_mrca(node_table, c, d)
    if ab_exit > cd_exit:
        a, b, c, d, ab_exit, cd_exit = c, d, a, b, cd_exit, ab_exit
    # The connecting path starts at the MRCA of each path, unless the later is below the earlier.
    if cd_exit <= node_table[ab_exit, LAST_DESCENDANT]:
        ab_exit = max(find_mrca(node_table, a, cd_exit), find_mrca(node_table, b, cd_exit))
    # It may start at a leaf, but not at either end of a longer path.
    if ((ab_exit == a) != (ab_exit == b)) or ((cd_exit == c) != (cd_exit == d)):
        return NO_INDEX
    earlier, later = min(ab_exit, cd_exit), max(ab_exit, cd_exit)
    if earlier == later or earlier == node_table[later, PARENT]:
        return NO_INDEX
    return pack_pair(earlier, later)


@inlined_kernel
def select_copy(node_table: Int32Array, rooted: bool, first: int, second: int) -> int:
    """Return the one that subsumes the other, of two joins of the same two patterns.

    Any two diluted copies of a pattern share a leaf (Claim 2). So rooted joins share their root,
    and among unrooted ones the longest path contains the others. Either may be `NO_INDEX`.
    """
    if first == NO_INDEX or second == NO_INDEX:
        return max(first, second)
    if rooted or first == second:
        return min(first, second)
    return first if _count_edges(node_table, first) >= _count_edges(node_table, second) else second


@nonallocating_kernel
def _count_edges(node_table: Int32Array, copy: int) -> int:
    """Return the length of an unrooted copy's path."""
    earlier, later = unpack_pair(copy)
    mrca_level = node_table[find_mrca(node_table, earlier, later), LEVEL]
    return int(node_table[earlier, LEVEL] + node_table[later, LEVEL] - 2 * mrca_level)


@inlined_kernel
def find_unique_root(node_table: Int32Array, copies: Int64Array, gene: int) -> int:
    """Return the root of an unrooted gene's copies, or `NO_INDEX` unless there is exactly one."""
    root = NO_INDEX
    for column in range(copies.shape[1]):
        if copies[gene, column] == NO_INDEX:
            break
        earlier, later = unpack_pair(copies[gene, column])
        middle = node_table[later, PARENT]
        if earlier == later:
            return earlier
        if node_table[middle, PARENT] != earlier and node_table[earlier, PARENT] != middle:
            return NO_INDEX
        if root != NO_INDEX and root != middle:
            return NO_INDEX
        root = middle
    return root


@nonallocating_kernel
def fill_representatives(leaf_nodes: Int32Array, copies: Int64Array, leaves: Int32Array) -> None:
    """Set `leaves[gene]` to the representative leaf of a rooted gene's copy, or `NO_INDEX`."""
    for gene in range(len(copies)):
        copy = copies[gene, 0]
        leaves[gene] = NO_INDEX if copy == NO_INDEX else leaf_nodes[unpack_pair(copy)[1], gene]


def list_roots(node_table: Int32Array, rooted: bool, copies: Int64Array) -> list[int]:
    """Return the sorted roots of one gene's list of copies."""
    roots = set()
    for copy in copies[copies != NO_INDEX].tolist():
        earlier, later = ends = divmod(copy, 1 << _LOW_BIT_COUNT)
        if rooted or earlier == later:
            roots.add(earlier)
            continue
        while earlier != later:
            earlier, later = sorted((earlier, int(node_table[later, PARENT])))
            roots |= {earlier, later}.difference(ends)
    return sorted(roots)
