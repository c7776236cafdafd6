"""The search for the paper's diluted subtrees (Propositions 2 and 4), in O(1) space per gene.

A pattern is built by joins, and each join is matched from its two children. The state is the copies
of five variants of the pattern, so a join costs at most a few dozen MRCA queries for each gene.
"""

from dataclasses import dataclass

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref._core.threads import ThreadPool
from hgtref.fast.copies import Matches, join_copies, pack_pair, select_copy
from hgtref.forest.mrca import GeneIndex

type _Memo = tuple[int, int, int]
"""Two copies and their join."""

# The columns of the state, which has a row for each gene.
_CHILDREN = 0
"""The copy that keeps both children."""
_GRANDCHILDREN = 1
"""The copy that keeps every grandchild."""
_ALL_BUT_ONE = 2
"""A list of the copies that drop one grandchild."""
_GRANDCHILD_COUNT = 4
_DILUTED = _ALL_BUT_ONE + _GRANDCHILD_COUNT
"""Three lists: the diluted copies of the pattern, of its left child and of its right child."""

_ROOTED_CAPACITY, _UNROOTED_CAPACITY = 1, 8
"""The capacity of those lists. Unrooted, each dropped great-grandchild may give its own copy."""

_NANOSECONDS_PER_JOIN = 200


@dataclass(frozen=True)
class ThreeBallSearch:
    """Matches patterns in every gene tree of `index`, under Definition 11."""

    index: GeneIndex
    pool: ThreadPool

    def match_leaf(self, taxon: int, leaves: Int32Array) -> Matches:
        """Match the pattern that is one taxon, whose node in each gene is in `leaves`."""
        capacity = _ROOTED_CAPACITY if self.index.rooted else _UNROOTED_CAPACITY
        state = np.empty((len(leaves), _DILUTED + 3 * capacity), np.int64)
        _match_leaves(leaves, taxon, self.index.rooted, state)
        return Matches(leaves != NO_INDEX, state[:, _DILUTED : _DILUTED + capacity], (state,))

    def match_join(self, left: Matches, right: Matches) -> Matches:
        """Match the join of two patterns. A gene with no species of one matches just the other."""
        state = np.empty_like(left.state[0])
        arguments = left.present, *left.state, right.present, *right.state, state
        table = self.index.node_table, self.index.rooted
        self.pool.split(_match_joins, len(state), _NANOSECONDS_PER_JOIN, *table, *arguments)
        copies = state[:, _DILUTED : _DILUTED + left.copies.shape[1]]
        return Matches(left.present | right.present, copies, (state,))


@nonallocating_kernel
def _match_leaves(leaves: Int32Array, taxon: int, rooted: bool, state: Int64Array) -> None:
    """Make each leaf its own copy in every role."""
    left_child = _DILUTED + (_ROOTED_CAPACITY if rooted else _UNROOTED_CAPACITY)
    for gene in range(len(leaves)):
        for column in range(state.shape[1]):
            state[gene, column] = NO_INDEX
        if leaves[gene] != NO_INDEX:
            copy = pack_pair(leaves[gene], taxon if rooted else leaves[gene])
            state[gene, _CHILDREN] = state[gene, _GRANDCHILDREN] = state[gene, _ALL_BUT_ONE] = copy
            state[gene, _DILUTED] = state[gene, left_child] = copy


@nonallocating_kernel
def _match_joins(
    first_gene: int,
    stop_gene: int,
    node_table: Int32Array,
    rooted: bool,
    left_present: BoolArray,
    left: Int64Array,
    right_present: BoolArray,
    right: Int64Array,
    state: Int64Array,
) -> None:
    """Fill the rows of `state` from those of the two children."""
    for gene in range(np.uint64(first_gene), np.uint64(stop_gene)):
        if not (left_present[gene] and right_present[gene]):
            for column in range(state.shape[1]):
                state[gene, column] = (
                    left[gene, column] if left_present[gene] else right[gene, column]
                )
        elif rooted:  # Each branch is compiled with its own constant list capacity.
            _match_join(node_table, True, left[gene], right[gene], state[gene])
        else:
            _match_join(node_table, False, left[gene], right[gene], state[gene])


@inlined_kernel
def _match_join(
    node_table: Int32Array, rooted: bool, left: Int64Array, right: Int64Array, row: Int64Array
) -> None:
    """Fill one gene's row from those of the two children."""
    capacity = _ROOTED_CAPACITY if rooted else _UNROOTED_CAPACITY
    for column in range(_DILUTED + capacity):
        row[column] = NO_INDEX
    for column in range(_DILUTED, _DILUTED + capacity):
        row[column + capacity], row[column + 2 * capacity] = left[column], right[column]
    if left[_CHILDREN] != NO_INDEX and right[_CHILDREN] != NO_INDEX:
        row[_GRANDCHILDREN] = join_copies(node_table, rooted, left[_CHILDREN], right[_CHILDREN])
    # Where a gene is conserved, most variants join those same two copies.
    memo = left[_CHILDREN], right[_CHILDREN], row[_GRANDCHILDREN]
    for column in range(_DILUTED, _DILUTED + capacity):
        if left[column] == NO_INDEX:
            break
        copy = _join_list(node_table, rooted, memo, left[column], right, _DILUTED)
        row[_CHILDREN] = select_copy(node_table, rooted, row[_CHILDREN], copy)
    _add_dropping_copies(node_table, rooted, (memo[1], memo[0], memo[2]), left, right, row)
    _add_dropping_copies(node_table, rooted, memo, right, left, row)


@inlined_kernel
def _add_dropping_copies(
    node_table: Int32Array,
    rooted: bool,
    memo: _Memo,
    side: Int64Array,
    sibling: Int64Array,
    row: Int64Array,
) -> None:
    """Add the copies that drop a grandchild or a great-grandchild under the child `side`."""
    capacity = _ROOTED_CAPACITY if rooted else _UNROOTED_CAPACITY
    for child in range(_DILUTED + capacity, _DILUTED + 3 * capacity, capacity):
        copy = _join_list(node_table, rooted, memo, sibling[_CHILDREN], side, child)
        _append_copy(row, _ALL_BUT_ONE, copy)
    for column in range(_ALL_BUT_ONE, _DILUTED):
        if side[column] == NO_INDEX:
            break
        copy = _join_pair(node_table, rooted, memo, sibling[_GRANDCHILDREN], side[column])
        if rooted:
            row[_DILUTED] = select_copy(node_table, rooted, row[_DILUTED], copy)
        else:
            _append_copy(row, _DILUTED, copy)


@inlined_kernel
def _join_pair(node_table: Int32Array, rooted: bool, memo: _Memo, first: int, second: int) -> int:
    """Return `join_copies`, or `NO_INDEX` if `first` is."""
    if first == NO_INDEX:
        return NO_INDEX
    if first == memo[0] and second == memo[1]:
        return memo[2]
    return join_copies(node_table, rooted, first, second)


@inlined_kernel
def _join_list(
    node_table: Int32Array,
    rooted: bool,
    memo: _Memo,
    copy: int,
    row: Int64Array,
    first_column: int,
) -> int:
    """Return the best join of `copy` with a member of the list that starts at `first_column`."""
    best = NO_INDEX
    capacity = _ROOTED_CAPACITY if rooted else _UNROOTED_CAPACITY
    for column in range(first_column, first_column + capacity):
        if row[column] == NO_INDEX:
            break
        joined = _join_pair(node_table, rooted, memo, copy, row[column])
        best = select_copy(node_table, rooted, best, joined)
    return best


@inlined_kernel
def _append_copy(row: Int64Array, column: int, copy: int) -> None:
    """Add `copy` to the list that starts at `column`, unless it is there or is `NO_INDEX`."""
    if copy != NO_INDEX:
        while row[column] != NO_INDEX and row[column] != copy:
            column += 1
        row[column] = copy
