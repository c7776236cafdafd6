"""Theorem 1 on arrays: cherry picking, with the reference's results.

`hgtref.paper.contractions.theorem1_cherry_picking` states the rules for votes, ties and missing
species. Two subtrees are partners if their median distance is 2, and siblings if no third subtree
that is missing from half of their voters contradicts that.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref._core.termination import TerminationReason
from hgtref._core.threads import ThreadPool
from hgtref.fast import votes
from hgtref.fast.diluted import SubtreeMatches
from hgtref.fast.reconstruction import Progress, Reconstruction, collect_joins
from hgtref.fast.votes import Ancestors, has_median_two, is_contradicted
from hgtref.forest import Forest
from hgtref.forest.mrca import GeneIndex

_BITS_PER_BYTE = 8
_MAX_CACHE_SIZE = 2**22
_CACHED_PAIR, _CACHED_POSITION = _CACHE_COLUMNS = range(2)
_NANOSECONDS_PER_LEAF = 10
_NANOSECONDS_PER_VOTE = 0.05


class _Pruning(NamedTuple):
    """The current subtrees, each stored at the index of its smallest taxon.

    Subtrees also have serial numbers, in the order of their creation.
    """

    ancestors: Ancestors
    present: BoolArray
    """Shape (taxa, genes): whether the gene has any of the subtree's species."""
    absence_counts: Int64Array
    """The number of genes that have none."""
    serials: Int64Array
    """The serial number of the subtree at each index, or `NO_INDEX`."""
    trees: Int32Array
    """The index of the subtree with each serial number, or `NO_INDEX`."""
    partners: NDArray[np.uint8]
    """A symmetric bit matrix."""
    partner_counts: Int64Array
    cache: Int64Array
    """A direct-mapped cache for `_are_siblings`. It has no rows if no gene lacks a species."""


def pick_cherries(
    genes: Forest,
    threads: int | None = None,
    progress: Progress | None = None,
    *,
    dilution_depth: int | None = None,
) -> Reconstruction:
    """Reconstruct the unrooted species tree by Theorem 1's algorithm.

    Parameters
    ----------
    genes : Forest
        Single-copy gene trees, read as unrooted topologies.
    threads : int, optional
        The number of threads. By default, one for each core.
    progress : callable, optional
        Called with the name of a stage and the fraction of it that is done.
    dilution_depth : int, optional
        The number of levels between checkpoints, from 1 to 10, as in
        `hgtref.paper.beyond.deeper_theorem1`. By default, the paper's rule is used.

    Raises
    ------
    InputError
        If `dilution_depth` is out of range.
    """
    with ThreadPool(threads) as pool:
        index = GeneIndex.build(genes, False, pool)
        matches = SubtreeMatches(index, pool, dilution_depth)
        pruning = _create_pruning(index, pool)
        expected_count = len(index.names) - 3
        pairs = _iter_joins(pruning, matches, index, pool)
        joins = collect_joins(pairs, expected_count, "Picking cherries", progress)
    reason = None
    if len(joins) < expected_count:
        has_siblings = _find_cherry(pruning, len(index.names) + len(joins))[0] != NO_INDEX
        reason = TerminationReason.AMBIGUOUS if has_siblings else TerminationReason.NO_CHERRY
    return Reconstruction(index.names, joins, rooted=False, stall=reason)


def _create_pruning(index: GeneIndex, pool: ThreadPool) -> _Pruning:
    """Return the pruning whose subtrees are the leaves."""
    taxon_count = len(index.names)
    present = index.leaf_nodes != NO_INDEX
    cache_size = 0 if present.all() else min(taxon_count**2, _MAX_CACHE_SIZE)
    pruning = _Pruning(
        ancestors=votes.allocate_ancestors(index),
        present=present,
        absence_counts=index.gene_count - present.sum(axis=1),
        serials=np.arange(taxon_count),
        trees=np.append(np.arange(taxon_count), np.full(taxon_count, NO_INDEX)).astype(np.int32),
        partners=np.zeros((taxon_count, -(-taxon_count // _BITS_PER_BYTE)), np.uint8),
        partner_counts=np.zeros(taxon_count, np.int64),
        cache=np.zeros((cache_size, len(_CACHE_COLUMNS)), np.int64),
    )
    arrays = index.node_table, index.start, index.leaf_nodes, pruning.ancestors
    pool.split(votes.record_leaves, index.gene_count, _NANOSECONDS_PER_LEAF * taxon_count, *arrays)

    def mark_earlier_partners(offset: int) -> None:
        for tree in range(offset, taxon_count, pool.count):
            _mark_partners(0, tree // _BITS_PER_BYTE + 1, pruning, tree, tree)

    pool.map(mark_earlier_partners, range(pool.count))
    for tree in range(taxon_count):
        _update_partners(pruning, tree, True)
    return pruning


def _iter_joins(
    pruning: _Pruning, matches: SubtreeMatches, index: GeneIndex, pool: ThreadPool
) -> Iterator[tuple[int, int]]:
    """Join and yield cherries, until three subtrees or no cherries remain."""
    taxon_count, byte_count = pruning.partners.shape
    cost = _NANOSECONDS_PER_VOTE * _BITS_PER_BYTE * index.gene_count
    for serial in range(taxon_count, 2 * taxon_count - 3):
        first, second = _find_cherry(pruning, serial)
        if second == NO_INDEX:
            return
        present, copies, _ = matches.join(first, second)
        votes.record_copies(index.node_table, index.start, copies, first, pruning.ancestors)
        pruning.present[first] = present
        pruning.absence_counts[first] = len(present) - np.count_nonzero(present)
        for tree in first, second:
            _update_partners(pruning, tree, False)
            pruning.trees[pruning.serials[tree]] = pruning.serials[tree] = NO_INDEX
        pruning.serials[first], pruning.trees[serial] = serial, first
        pool.split(_mark_partners, byte_count, cost, pruning, first, taxon_count)
        _update_partners(pruning, first, True)
        yield first, second


@nonallocating_kernel
def _mark_partners(
    first_byte: int, stop_byte: int, pruning: _Pruning, tree: int, stop: int
) -> None:
    """Set the bits of `tree`'s partners before index `stop`, in a range of bytes of its row."""
    ancestors, serials, gene_count = pruning.ancestors, pruning.serials, pruning.present.shape[1]
    for other in range(first_byte * _BITS_PER_BYTE, min(stop, stop_byte * _BITS_PER_BYTE)):
        is_candidate = other != tree and serials[other] != NO_INDEX
        if is_candidate and has_median_two(ancestors, gene_count, tree, other):
            pruning.partners[tree, other // _BITS_PER_BYTE] |= 1 << other % _BITS_PER_BYTE


@inlined_kernel
def _find_partner(partners: NDArray[np.uint8], tree: int, start: int) -> int:
    """Return `tree`'s first partner from index `start` on, or `NO_INDEX`."""
    for byte in range(start // _BITS_PER_BYTE, partners.shape[1]):
        if partners[tree, byte]:
            for other in range(max(start, byte * _BITS_PER_BYTE), (byte + 1) * _BITS_PER_BYTE):
                if partners[tree, byte] >> other % _BITS_PER_BYTE & 1:
                    return other
    return NO_INDEX


@nonallocating_kernel
def _update_partners(pruning: _Pruning, tree: int, is_added: bool) -> None:
    """Copy `tree`'s row of partners to its column or, unless `is_added`, clear both."""
    other = _find_partner(pruning.partners, tree, 0)
    while other != NO_INDEX:
        pruning.partners[other, tree // _BITS_PER_BYTE] ^= 1 << tree % _BITS_PER_BYTE
        if not is_added:
            pruning.partners[tree, other // _BITS_PER_BYTE] ^= 1 << other % _BITS_PER_BYTE
        for member in (tree, other):
            pruning.partner_counts[member] += 1 if is_added else -1
        other = _find_partner(pruning.partners, tree, other + 1)


@nonallocating_kernel
def _find_cherry(pruning: _Pruning, serial_count: int) -> tuple[int, int]:
    """Return the first two subtrees that are each other's only sibling.

    If there are none, return any subtree that has a sibling, or `NO_INDEX`, and then `NO_INDEX`.
    """
    ambiguous = NO_INDEX
    for tree in range(len(pruning.partner_counts)):
        if pruning.partner_counts[tree]:
            count, sibling = _count_siblings(pruning, serial_count, tree)
            if count == 1 and _count_siblings(pruning, serial_count, sibling)[0] == 1:
                return tree, sibling
            if count:
                ambiguous = tree
    return ambiguous, NO_INDEX


@nonallocating_kernel
def _count_siblings(pruning: _Pruning, serial_count: int, tree: int) -> tuple[int, int]:
    """Return the number of a subtree's siblings, counted up to 2, and one of them."""
    count, sibling = 0, NO_INDEX
    other = _find_partner(pruning.partners, tree, 0)
    while other != NO_INDEX:
        if _are_siblings(pruning, serial_count, min(tree, other), max(tree, other)):
            count, sibling = count + 1, other
            if count == 2:
                break
        other = _find_partner(pruning.partners, tree, other + 1)
    return count, sibling


@nonallocating_kernel
def _are_siblings(pruning: _Pruning, serial_count: int, first: int, second: int) -> bool:
    """Return True if no third subtree contradicts two partners.

    Third subtrees are tested in serial order. The cache holds the next serial number to test, or
    the complement of one that contradicts the pair, which stands until that subtree is joined.
    """
    if not len(pruning.cache):
        return True
    entry = pruning.cache[(first * len(pruning.serials) + second) % len(pruning.cache)]
    pair = pruning.serials[first] * len(pruning.trees) + pruning.serials[second]
    position = entry[_CACHED_POSITION] if entry[_CACHED_PAIR] == pair else 0
    if position < 0 and pruning.trees[~position] != NO_INDEX:
        return False
    entry[_CACHED_PAIR], voter_count = pair, 1
    for serial in range(max(position, ~position), serial_count):
        third = pruning.trees[serial]
        if third in (NO_INDEX, first, second) or 2 * pruning.absence_counts[third] < voter_count:
            continue
        has_third = pruning.present[third]
        is_rejected, voter_count = is_contradicted(pruning.ancestors, first, second, has_third)
        if is_rejected:
            entry[_CACHED_POSITION] = ~serial
            return False
    entry[_CACHED_POSITION] = serial_count
    return True
