"""Subtree prune and regraft (SPR) moves to each subtree's median position.

A subtree on a long branch is in place in few genes, and its most likely position is often chance.
The median position has the fewest false branches in expectation.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array, Int64Array, RecordArray
from hgtref._core.jit import kernel
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.regrafting import RegraftPlan
from hgtref.inference.search.placement import Placements


class Moves(NamedTuple):
    """A row for each subtree."""

    position: Int64Array
    """The row of the median position, or `NO_INDEX` if that is the present one."""
    benefit: FloatArray
    """The expected number of true branches that the move gains."""


def find_moves(placements: Placements, min_benefit: float, is_allowed: BoolArray | None) -> Moves:
    """Return each subtree's move, among the positions that `is_allowed` flags, if it is given."""
    plan, odds = placements.plan, placements.model_odds * (1 if is_allowed is None else is_allowed)
    probability = odds / np.bincount(placements.subtree, odds)[placements.subtree]
    gain = _compute_gains(plan.start, plan.positions, probability, sum_beyond(plan, probability))
    gain[probability == 0] = 0
    order = np.argsort(gain, kind="stable")
    order = order[gain[order] > min_benefit]
    moves = Moves(np.full(len(plan.start) - 1, NO_INDEX), np.zeros(len(plan.start) - 1))
    moves.position[placements.subtree[order]] = order  # the last assignment is the best
    moves.benefit[placements.subtree[order]] = gain[order]
    return moves


def sum_beyond(plan: RegraftPlan, values: FloatArray) -> FloatArray:
    """Return, for each position, the sum of `values` over it and those that are reached from it."""
    totals = values.astype(np.float64)
    _accumulate_towards_source(plan.start, plan.positions, totals)
    return totals


@kernel
def _accumulate_towards_source(
    start: Int32Array, positions: RecordArray, totals: FloatArray
) -> None:
    for subtree in range(len(start) - 1):
        for row in range(start[subtree + 1] - 1, start[subtree], -1):
            totals[start[subtree] + positions[row]["source"]] += totals[row]


@kernel
def _compute_gains(
    start: Int32Array, positions: RecordArray, probability: FloatArray, beyond: FloatArray
) -> FloatArray:
    """Return how much nearer each position is to the true one, in expected branches.

    Three branches meet at a node. A step from one to another gains a branch if the truth lies
    through the second, and loses one if it lies through the first.
    """
    gain, upwards = np.zeros(len(positions)), beyond.copy()
    for subtree in range(len(start) - 1):
        first = start[subtree]
        for row in range(first + 1, start[subtree + 1]):
            if not positions[row]["is_ancestor"]:
                upwards[first + positions[row]["source"]] -= beyond[row]
        for row in range(first + 1, start[subtree + 1]):
            source = previous = first + positions[row]["source"]
            if positions[row]["distance"] == 0:
                continue
            if positions[row]["is_ancestor"]:
                entered, through = beyond[row], upwards[row]
            elif positions[source]["is_ancestor"]:
                entered, through = beyond[source], beyond[row]
                previous = first + positions[source]["source"]
            else:
                entered, through = beyond[source] - probability[source], beyond[row]
            gain[row] = gain[previous] + through - (1 - entered)
    return gain


def apply_moves(
    tree: DatedTree, placements: Placements, moves: Moves
) -> tuple[DatedTree, BoolArray]:
    """Apply the moves whose paths share no node, the most beneficial first.

    Also return flags, by node identifier, of the nodes on the paths of all moves.
    """
    positions, start = placements.plan.positions, placements.plan.start
    position_nodes, sources = positions["node"], positions["source"]
    parent, age = tree.parent.astype(np.int64), tree.age.copy()
    is_locked, is_touched = np.zeros((2, len(age)), np.bool_)
    candidates = np.flatnonzero(moves.position != NO_INDEX)
    for subtree in candidates[np.argsort(-moves.benefit[candidates], kind="stable")].tolist():
        row, joint, sibling = moves.position[subtree], tree.parent[subtree], tree.sibling[subtree]
        target, step = position_nodes[row], row
        ends, path = [subtree, joint, sibling], [target, max(tree.parent[target], 0)]
        while sources[step] != NO_INDEX:
            step = start[subtree] + sources[step]
            path.append(position_nodes[step])
        is_touched[tree.identifier[ends + path]] = True
        if not is_locked[ends + path].any():
            is_locked[ends + path] = True
            parent[sibling] = parent[joint]
            parent[joint], parent[target], age[joint] = parent[target], joint, placements.age[row]
    return DatedTree.from_parents(parent, tree.taxon, age, tree.identifier), is_touched
