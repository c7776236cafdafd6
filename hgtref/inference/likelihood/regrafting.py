"""The change of one gene's log-likelihood under each planned SPR move."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import (
    NO_INDEX,
    FloatArray,
    Index,
    Int32Array,
    Int64Array,
    Record,
    RecordArray,
)
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref.inference.likelihood.events import (
    compute_height_ratio,
    compute_match_ending,
    describe_ending,
    describe_speciation,
)
from hgtref.inference.likelihood.propagation import (
    INSIDE,
    OUTSIDE,
    combine_inside,
    combine_outside,
    compute_dot_products,
    propagate,
)
from hgtref.inference.likelihood.workspace import (
    ROOT_OUTSIDE,
    Workspace,
    clear_entries,
    scatter_entries,
)

AGE_COUNT = 3
"""The number of attachment ages that are evaluated on each branch."""
MIDDLE_AGE = 1
POSITION_DTYPE = np.dtype(
    [(name, "i4") for name in ("node", "source", "is_ancestor", "distance", "level")]
    + [("heights", "f4", AGE_COUNT), ("ages", "f8", AGE_COUNT), ("log_priors", "f8", AGE_COUNT)],
    align=True,
)
"""The branch above `node`, as a regraft position that is reached from position `source`.

The first position of a subtree is its parent. An ancestor is reached from the previous ancestor,
and its other child from the ancestor itself. `level` is that of the middle age.
"""
SUM, SQUARE_SUM, ABSOLUTE_SUM, FOR_COUNT, AGAINST_COUNT = GAIN_MOMENTS = range(5)
_DECISIVE_GAIN = 0.6
"""A gene counts for or against a move if its log-likelihood changes by more than this."""
MESSAGES_PER_POSITION = 7


class RegraftPlan(NamedTuple):
    """The positions at which to try each subtree."""

    start: Int32Array
    """The positions of species node `i` are `start[i]:start[i + 1]`."""
    positions: RecordArray
    max_position_count: int
    target: Int32Array
    """For each subtree, a branch whose path is among its positions, or `NO_INDEX`."""


class RegraftScratch(NamedTuple):
    """A row for each position of one subtree, on the tree without that subtree."""

    inside: Int64Array
    outside: Int64Array
    below: Int64Array
    """For an ancestor, the inside message from the side of the subtree."""
    junction_ratio: FloatArray
    """For a branch without the gene's species, the ratio where it joins the gene's tree."""
    ratios: FloatArray
    """Shape (AGE_COUNT,): the result of `_compute_attachment_ratios`."""


@inlined_kernel
def add_gain(moments: FloatArray, gain: float, weight: float) -> None:
    """Add one gene's log-likelihood gain to the `GAIN_MOMENTS` of a move."""
    moments[SUM] += weight * gain
    moments[SQUARE_SUM] += weight * gain * gain
    moments[ABSOLUTE_SUM] += weight * abs(gain)
    moments[FOR_COUNT] += weight * (gain > _DECISIVE_GAIN)
    moments[AGAINST_COUNT] += weight * (gain < -_DECISIVE_GAIN)


@nonallocating_kernel
def _compute_attachment_ratios(
    workspace: Workspace,
    outside_index: Index,
    inside_index: Index,
    subtree_index: Index,
    position: Record,
    log_baseline: float,
    ratios: FloatArray,
) -> float:
    """Fill `ratios` with the likelihood factor of attaching a subtree where three messages meet.

    If they meet at the level of `position`, its other ages change the probabilities of departure
    and the expected height, but not the arrivals. Otherwise only the first ratio is computed.

    Return the log-likelihood of the pruned tree. In theory that is `log_baseline` at every point,
    and it is kept from falling far below that where entries were dropped.
    """
    outside, inside = workspace.messages[outside_index], workspace.messages[inside_index]
    subtree, state = workspace.messages[subtree_index], workspace.state[0]
    level, is_fixed = workspace.levels[subtree["level"]], subtree["level"] != position["level"]
    event, ending = describe_speciation(workspace, level), describe_ending(workspace, level)
    scatter_entries(workspace, outside, 0)
    scatter_entries(workspace, inside, 1)
    no_arrival = 1 - np.float64(event.weight)
    direct, after_arrival = compute_dot_products(workspace, inside, event)
    baseline = (
        outside["empty"] * inside["empty"] + outside["occupied"] * inside["occupied"] + direct
    )
    if outside_index == ROOT_OUTSIDE:  # the pruned tree ends at its own root, below this level
        baseline = 1.0
    log_scale = outside["log_scale"] + inside["log_scale"]
    baseline = max(baseline, state["min_baseline_fraction"] * np.exp(log_baseline - log_scale))
    inside_value = outside["occupied"] * inside["occupied"] + no_arrival * direct + after_arrival
    direct, after_arrival = compute_dot_products(workspace, subtree, event)
    subtree_value = outside["occupied"] * subtree["occupied"] + no_arrival * direct + after_arrival
    age_count = 1 if is_fixed else AGE_COUNT
    stays = (
        1.0 if is_fixed else np.exp(state["rate"] * (level["age"] - position["ages"][0])),
        1.0,
        1.0 if is_fixed else np.exp(state["rate"] * (level["age"] - position["ages"][2])),
    )
    for index in range(age_count):
        shift = stays[index] - 1
        inside_empty = max(inside["empty"] - inside["occupied"] * shift, state["floor"] / 2)
        subtree_empty = max(subtree["empty"] - subtree["occupied"] * shift, state["floor"] / 2)
        total = outside["empty"] * inside_empty * subtree_empty
        total += subtree_empty * max(
            inside_value + outside["empty"] * inside["occupied"] * shift, 0
        )
        total += inside_empty * max(
            subtree_value + outside["empty"] * subtree["occupied"] * shift, 0
        )
        ratios[index] = total / baseline
    for entry_index in range(subtree["start"], subtree["stop"]):
        entry = workspace.entries[entry_index]
        clade = workspace.clades[entry["clade"]]
        for link_index in range(clade["link_start"], clade["link_stop"]):
            link = workspace.links[link_index]
            match = entry["weight"] * workspace.lookup[1, link["sibling"]] * link["match"]
            if match > 0:
                ended = compute_match_ending(workspace, link, ending)
                value = workspace.lookup[0, link["parent"]] + outside["occupied"] * ended
                for index in range(age_count):
                    height = event.height if is_fixed else position["heights"][index]
                    weight = match * compute_height_ratio(link, event, height) * stays[index]
                    shifted = value + outside["empty"] * ended * (stays[index] - 1)
                    ratios[index] += weight * max(shifted, 0.0) / baseline
    clear_entries(workspace, outside, 0)
    clear_entries(workspace, inside, 1)
    return float(log_scale + np.log(baseline))


@nonallocating_kernel
def add_regraft_gains(
    workspace: Workspace,
    handles: RecordArray,
    nodes: RecordArray,
    node: Index,
    positions: RecordArray,
    weight: float,
    scratch: RegraftScratch,
    gains: FloatArray,
) -> None:
    """Prune the subtree of `node`, and add the gain of regrafting it at each of its `positions`.

    Each likelihood is a ratio to that of the pruned tree at the same point, so that the errors of
    dropped entries cancel.
    """
    state, ratios, handle = workspace.state[0], scratch.ratios, handles[node]
    message_count, entry_count = state["message_count"], state["entry_count"]
    ancestor, subtree = nodes[handle["ancestor"]], np.int64(handle["inside"])
    other = handles[ancestor["left"] if node >= ancestor["right"] else ancestor["right"]]
    outside, inside = (
        np.int64(handles[handle["ancestor"]]["outside"]),
        np.int64(other["inside_top"]),
    )
    lifted = np.int64(handle["inside_top"])
    baseline = _compute_attachment_ratios(
        workspace, outside, inside, lifted, positions[0], -np.inf, ratios
    )
    current = ratios[0]
    for row in range(len(positions)):
        position = positions[row]
        target, source = np.int64(position["node"]), position["source"]
        scratch.junction_ratio[row] = scratch.junction_ratio[source] if row else current
        if position["is_ancestor"]:
            previous = positions[source]["node"] if row else node
            side = handles[nodes[target]["left"] + nodes[target]["right"] - previous]
            below = scratch.inside[source] if row else np.int64(NO_INDEX)
            inside = max(below, np.int64(side["inside"]))
            if below != NO_INDEX and side["inside"] != NO_INDEX:
                below = propagate(workspace, below, target, INSIDE, 1.0)
                inside = combine_inside(workspace, below, np.int64(side["inside_top"]))
            outside = np.int64(max(handles[target]["outside_top"], ROOT_OUTSIDE))
            scratch.below[row] = below
        else:
            parent = np.int64(nodes[target]["parent"])
            inside, outside = np.int64(handles[target]["inside"]), scratch.outside[source]
            sibling = handles[nodes[parent]["left"] + nodes[parent]["right"] - target]
            beside, growth = np.int64(sibling["inside"]), 1.0
            if positions[source]["is_ancestor"]:
                beside = scratch.below[source]
                if handles[parent]["outside"] != NO_INDEX:
                    outside = (
                        np.int64(handles[parent]["outside"]) if beside != NO_INDEX else outside
                    )
            elif beside != NO_INDEX:
                beside = np.int64(sibling["inside_top"]) if inside != NO_INDEX else beside
                growth = workspace.messages[max(handles[parent]["inside_top"], ROOT_OUTSIDE)][
                    "growth"
                ]
            if beside != NO_INDEX:
                outside = scratch.outside[source] = propagate(
                    workspace, outside, parent, OUTSIDE, growth
                )
                beside = propagate(workspace, beside, parent, INSIDE, 1.0)
                if inside == NO_INDEX:
                    lifted = propagate(workspace, subtree, parent, INSIDE, 1.0)
                    _compute_attachment_ratios(
                        workspace, outside, beside, lifted, position, baseline, ratios
                    )
                    scratch.junction_ratio[row] = ratios[0]
                else:
                    outside = combine_outside(workspace, outside, beside)
        scratch.inside[row], scratch.outside[row] = inside, outside
        if inside == NO_INDEX:
            ratios[:] = scratch.junction_ratio[row]
        else:
            level = np.int64(position["level"])
            outside = propagate(workspace, outside, level, OUTSIDE, 1.0)
            inside = propagate(workspace, inside, level, INSIDE, 1.0)
            lifted = propagate(workspace, subtree, level, INSIDE, 1.0)
            _compute_attachment_ratios(
                workspace, outside, inside, lifted, position, baseline, ratios
            )
        for index in range(AGE_COUNT):
            gain = np.log(ratios[index] / current)
            add_gain(gains[row, index], gain * (-gain >= state["min_loss"]), weight)
    state["message_count"], state["entry_count"] = message_count, entry_count
