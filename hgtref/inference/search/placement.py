"""The posterior distribution of each subtree's position, over subtree prune and regraft moves."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array, Record, RecordArray
from hgtref._core.jit import inlined_kernel, kernel
from hgtref.forest import NO_PARENT
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.evaluation import PassResult
from hgtref.inference.likelihood.model import Model, Parameters
from hgtref.inference.likelihood.regrafting import (
    ABSOLUTE_SUM,
    AGAINST_COUNT,
    AGE_COUNT,
    FOR_COUNT,
    POSITION_DTYPE,
    SQUARE_SUM,
    SUM,
    RegraftPlan,
)
from hgtref.inference.likelihood.settings import Settings

_MAX_LOG_ODDS = 50.0


class Placements(NamedTuple):
    """A row for each position of a plan."""

    plan: RegraftPlan
    subtree: Int64Array
    odds: FloatArray
    """The posterior odds against the subtree's present branch, whose two parts have 1/2 each."""
    model_odds: FloatArray
    """The same without the limit that the spread among genes sets."""
    age: FloatArray
    """The most likely attachment age."""

    @property
    def probability(self) -> FloatArray:
        """The posterior probability of each position, among those of its subtree."""
        return self.model_odds / np.bincount(self.subtree, self.model_odds)[self.subtree]


def evaluate_placements(
    model: Model,
    tree: DatedTree,
    parameters: Parameters,
    radius: Int32Array,
    target: Int32Array,
    *,
    is_subsampled: bool = False,
) -> tuple[PassResult, Placements]:
    """Try each subtree on the branches within its `radius`, and on the path to its `target`."""
    settings = model.settings
    start, positions = _list_positions(tree.nodes, tree.age, radius, target, settings)
    positions["heights"] = parameters.compute_expected_height(positions["ages"])
    plan = RegraftPlan(start, positions, int(np.diff(start).max()), target)
    result = model.evaluate(tree, parameters, plan, is_subsampled=is_subsampled)
    subtree, rows = np.repeat(np.arange(len(radius)), np.diff(start)), np.arange(len(positions))

    # Under a correct model the mean gain is half the sum of squares. A larger sum is made of small
    # errors of approximation that all genes share.
    squares = result.gains[..., SQUARE_SUM]
    scores = (
        np.clip(result.gains[..., SUM], -squares, squares) / settings.temperature
        + positions["log_priors"]
    )
    best, log_weight = scores.argmax(axis=1), np.logaddexp.reduce(scores, axis=1)
    is_present = positions["distance"] == 0
    # The fitted age has a gain of 0, and stands for a peak that the three ages may miss.
    present = np.log(settings.span_floor) - settings.birth_rate * tree.age[tree.parent]
    np.logaddexp.at(present, subtree[is_present], log_weight[is_present])
    log_odds = log_weight - present[subtree]

    # Errors that all genes share would decide a near tie among many genes. Their signs do not.
    moments = result.gains[rows, best]
    for_count, against_count = moments[:, FOR_COUNT], moments[:, AGAINST_COUNT]
    min_count = settings.min_decisive_fraction * result.nodes["gene_count"][subtree]
    is_divided = np.minimum(for_count, against_count) >= np.maximum(min_count, np.finfo(float).tiny)
    sign_score = (for_count - against_count) / np.sqrt(np.maximum(for_count + against_count, 1))
    # The median of two distant tied positions is one that no gene has, so a tie moves nothing.
    is_tied = is_divided & (positions["distance"] > 1) & (sign_score < settings.min_move_score)
    log_odds = np.where(is_divided, convert_to_log_odds(sign_score, settings), log_odds)

    # Where genes disagree more than the model expects, their spread limits the odds.
    agreement = moments[:, SUM] / np.maximum(moments[:, ABSOLUTE_SUM], np.finfo(float).tiny)
    deviation = np.sqrt(moments[:, SQUARE_SUM] * np.maximum(1 - agreement**2, 0))
    score = np.abs(log_odds) * settings.temperature / np.maximum(deviation, 1)
    limit = np.where(is_divided, np.inf, convert_to_log_odds(score, settings))
    if np.isfinite(settings.min_loss):  # all trees that display every gene are equally likely
        is_opposed = result.gains[..., AGAINST_COUNT].min(axis=1) > 0
        log_odds, limit = np.where(is_opposed, -_MAX_LOG_ODDS, 0.0), np.full(len(rows), np.inf)
    odds = np.where(is_present, 1 / 2, np.exp(np.clip(log_odds, -limit, limit)))
    log_odds = np.clip(log_odds - settings.move_penalty, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    model_odds = np.where(is_present, 1 / 2, np.exp(np.where(is_tied, -_MAX_LOG_ODDS, log_odds)))
    return result, Placements(plan, subtree, odds, model_odds, positions["ages"][rows, best])


def convert_to_log_odds(score: FloatArray, settings: Settings) -> FloatArray:
    """Return about the log odds of the normal distribution function at each standard score."""
    log_odds = score * (settings.probit_slope + settings.probit_curvature * np.abs(score))
    return np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)


def find_targets(tree: DatedTree, result: PassResult, settings: Settings) -> Int32Array:
    """Return the branch that many discordant genes favour for each subtree, or `NO_INDEX`."""
    candidate, lead = result.siblings["candidate"], result.siblings["lead"]
    is_favoured = (lead > 0) & (lead >= settings.min_target_fraction * result.nodes["gene_count"])
    return np.where(is_favoured, candidate, NO_INDEX).astype(np.int32)


def compute_next_radius(
    placements: Placements, radius: Int32Array, settings: Settings
) -> Int32Array:
    """Return a radius that covers each subtree's plausible positions, or 0 if it has only one.

    It is larger than `radius`, which gave `placements`, if those positions reach that far.
    """
    is_plausible = placements.probability > settings.plausible_probability
    distance = placements.plan.positions["distance"] * is_plausible
    reach = np.zeros(len(placements.plan.start) - 1, np.int32)
    np.maximum.at(reach, placements.subtree, distance)
    step = np.where(reach >= radius, np.minimum(reach, settings.radius_step), reach > 1)
    return np.minimum(reach + step, settings.max_radius).astype(np.int32)


@kernel
def _list_positions(
    nodes: RecordArray, age: FloatArray, radius: Int32Array, target: Int32Array, settings: Settings
) -> tuple[Int32Array, RecordArray]:
    """Return each subtree's positions in breadth-first order. The root adds nothing to a radius."""
    start, capacity = np.zeros(len(nodes) + 1, np.int32), 0
    for node in range(1, len(nodes)):
        capacity += min(2 ** (radius[node] + 3), len(nodes)) if radius[node] else 0
        capacity += 2 * (settings.max_target_distance + 2) if target[node] != NO_INDEX else 0
    positions, count = np.empty(capacity, POSITION_DTYPE), 0
    steps = np.empty(capacity, np.int32)
    for subtree in range(1, len(nodes)):
        first = row = start[subtree] = count
        goal = target[subtree]
        if radius[subtree] or goal != NO_INDEX:
            added = positions[count]
            added["node"], added["source"] = nodes[subtree]["parent"], NO_INDEX
            added["is_ancestor"], added["distance"], steps[count] = 1, 0, 0
            count += 1
        while row < count:
            position = positions[row]
            node = position["node"]
            successors = ((nodes[node]["left"], 0, 1), (nodes[node]["right"], 0, 1))
            if position["is_ancestor"]:
                previous = positions[first + position["source"]]["node"] if row > first else subtree
                side = np.int32(nodes[node]["left"] + nodes[node]["right"] - previous)
                successors = ((side, 0, 0), (nodes[node]["parent"], 1, 1))
            for successor, goes_up, increment in successors:
                if successor == NO_INDEX:
                    continue
                distance = position["distance"] + increment
                step = steps[row] + (increment if successor else 0)
                if goes_up:
                    is_on_path = not node < goal < nodes[node]["stop"]
                else:
                    is_on_path = successor <= goal < nodes[successor]["stop"]
                is_on_path &= goal != NO_INDEX and distance <= settings.max_target_distance
                is_old_enough = goes_up or age[node] + settings.age_slack >= age[subtree]
                is_near = step <= radius[subtree] and radius[subtree] > 0
                if distance == 0 or ((is_near or is_on_path) and is_old_enough):
                    added = positions[count]
                    added["node"], added["source"] = successor, row - first
                    added["is_ancestor"], added["distance"], steps[count] = goes_up, distance, step
                    count += 1
            position["level"] = len(nodes) + row
            _set_ages(position, nodes[node]["parent"], age, age[subtree], settings)
            row += 1
    start[len(nodes)] = count
    return start, positions[:count]


@inlined_kernel
def _set_ages(
    position: Record, parent: int, age: FloatArray, subtree_age: float, settings: Settings
) -> None:
    """Choose the attachment ages, from the end of the branch that is nearer to the subtree."""
    node_age = age[position["node"]]
    top = node_age + 2 * settings.far_offset if parent == NO_PARENT else age[parent]
    bottom = min(max(node_age, subtree_age), top)
    span, previous_bound = top - bottom, 0.0
    limits = settings.near_offset, settings.middle_offset, settings.far_offset, np.inf
    for index in range(AGE_COUNT):
        offset = min(span * (index + 0.5) / AGE_COUNT, limits[index])
        following = min(span * (index + 1.5) / AGE_COUNT, limits[index + 1])
        bound = span if index == AGE_COUNT - 1 else (offset + following) / 2
        attachment = position["ages"][index] = (
            bottom + offset if position["is_ancestor"] else top - offset
        )
        added_duration = attachment + (attachment - node_age if parent == NO_PARENT else 0.0)
        width = bound - previous_bound + settings.span_floor / AGE_COUNT
        position["log_priors"][index] = np.log(width) - settings.birth_rate * added_duration
        previous_bound = bound
