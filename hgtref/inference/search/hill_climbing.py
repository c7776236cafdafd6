"""Rounds of SPR moves, each of which revisits only the subtrees that are still uncertain."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.model import Model, Parameters
from hgtref.inference.search.dating import update_parameters
from hgtref.inference.search.placement import (
    Placements,
    compute_next_radius,
    evaluate_placements,
    find_targets,
)
from hgtref.inference.search.spr import apply_moves, find_moves

type MoveFilter = Callable[[DatedTree, Placements], BoolArray]
"""Flags the positions that subtrees may be moved to."""


class SearchState(NamedTuple):
    """Everything that the next round depends on. Node arrays are indexed by node identifier."""

    tree: DatedTree
    parameters: Parameters
    radius: Int32Array
    is_active: BoolArray
    """Whether each subtree is tried in the next round."""
    target: Int32Array
    """The identifier of the node towards which each subtree is also tried, or `NO_INDEX`."""
    round_count: int = 0
    is_finished: bool = False


def start_search(tree: DatedTree, parameters: Parameters) -> SearchState:
    """Return the state in which every subtree is tried on its neighbouring branches."""
    radius, target = (np.full(len(tree.age), value, np.int32) for value in (1, NO_INDEX))
    return SearchState(tree, parameters, radius, radius > 0, target)


def run_round(
    model: Model, state: SearchState, move_filter: MoveFilter | None = None
) -> SearchState:
    """Evaluate the planned moves, update the parameters, and apply the beneficial moves.

    The first rounds, which try many subtrees, use only the subsample of genes.
    """
    tree, settings, identifier = state.tree, model.settings, state.tree.identifier
    node_of = np.append(identifier.argsort(), NO_INDEX).astype(np.int32)
    was_active = state.is_active
    result, placements = evaluate_placements(
        model,
        tree,
        state.parameters,
        (state.radius * was_active)[identifier],
        node_of[np.where(was_active, state.target, NO_INDEX)[identifier]],
        is_subsampled=state.round_count < settings.subsample_round_count,
    )
    is_allowed = move_filter(tree, placements) if move_filter else None
    moves = find_moves(placements, settings.min_benefit, is_allowed)
    dated, parameters = update_parameters(model, tree, state.parameters, result)
    moved, is_touched = apply_moves(dated, placements, moves)

    radius = np.where(
        was_active,
        compute_next_radius(placements, state.radius[identifier], settings)[node_of[:-1]],
        state.radius,
    )
    target = np.append(identifier, NO_INDEX)[find_targets(tree, result, settings)][node_of[:-1]]
    is_near = _flag_children(tree, is_touched) | _flag_children(moved, is_touched) | is_touched
    is_active = (
        is_near | (radius > state.radius) | ((target != state.target) & (target != NO_INDEX))
    )
    if state.round_count < settings.subsample_round_count:
        is_active |= radius > 0
    is_conflict_free = parameters.transfer_rate < settings.conflict_free_rate
    limit = settings.max_conflict_free_round_count if is_conflict_free else settings.max_round_count
    return SearchState(
        moved,
        parameters,
        np.maximum(radius, is_near).astype(np.int32),
        is_active,
        target.astype(np.int32),
        state.round_count + 1,
        bool(state.round_count + 1 >= limit or not is_active.any()),
    )


def _flag_children(tree: DatedTree, flags: BoolArray) -> BoolArray:
    """Flag, by identifier, the children of the flagged nodes."""
    result = np.zeros_like(flags)
    result[tree.identifier[1:]] = flags[tree.identifier[tree.parent[1:]]]
    return result
