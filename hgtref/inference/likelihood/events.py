"""The likelihood ratio of one gene node, for each way in which it may have arisen.

Traced backwards, a lineage *departs* from its branch when it was transferred there, and *arrives*
on the lineage of its donor. A gene node is an arrival, a speciation, or the *ending* of a vertical
component: the next coalescence of a lineage that has departed.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import Flag, Record
from hgtref._core.jit import inlined_kernel
from hgtref.inference.likelihood.rooting import DEGREES_OF_FREEDOM
from hgtref.inference.likelihood.workspace import Workspace

_STUDENT_NORMALIZER = 8 / (3 * np.pi * np.sqrt(DEGREES_OF_FREEDOM))
_UNIFORM_VARIANCE = 1 / 12
_MAX_EXPONENT = 20.0
"""Keeps the probability of passing a very long branch within single precision."""


class Event(NamedTuple):
    """The distribution of the sibling's size and of the height, at a gene node of one kind."""

    weight: np.float32
    """The expected number of arrivals."""
    max_weight: np.float32
    size_row: int
    height: np.float32
    height_precision: np.float32
    height_scale: np.float32
    height_floor: np.float32


@inlined_kernel
def _build_event(
    state: Record, weight: float, max_weight: float, row: int, height: float, variance: float
) -> Event:
    variance += state["height_variance"]
    return Event(
        np.float32(weight),
        np.float32(max_weight),
        row,
        np.float32(height),
        np.float32(1 / (DEGREES_OF_FREEDOM * variance)),
        np.float32(state["height_weight"] * _STUDENT_NORMALIZER / np.sqrt(variance)),
        np.float32(1 - state["height_weight"]),
    )


@inlined_kernel
def _build_arrival(state: Record, lower: Record, upper: Record, weight: float) -> Event:
    row = max(int((lower["row"] + upper["row"]) / 2 + state["row_offset"]), 0)
    variance = _UNIFORM_VARIANCE * (upper["height"] - lower["height"]) ** 2
    height = (lower["height"] + upper["height"]) / 2
    return _build_event(state, weight, state["max_arrival_weight"], row, height, variance)


@inlined_kernel
def _compute_occupancy(state: Record, lower: Record, upper: Record) -> float:
    """Return the fraction of branches that hold a lineage of a gene that may lack species."""
    size, sampling = (lower["size"] + upper["size"]) / 2, state["sampling"]
    occupancy = (lower["occupancy"] + upper["occupancy"]) / 2
    return float(occupancy * sampling * size / (1 + (size - 1) * sampling))


@inlined_kernel
def describe_branch(
    workspace: Workspace, lower: Record, upper: Record, has_floor: Flag
) -> tuple[float, Event]:
    """Return the probability that a lineage does not depart between two levels, and its arrivals.

    `has_floor` adds `Settings.floor_duration`, which each branch has once.
    """
    state = workspace.state[0]
    length, floor = (
        state["rate"] * max(upper["age"] - lower["age"], 0.0),
        state["floor"] * has_floor,
    )
    arrivals = state["arrival_factor"] * _compute_occupancy(state, lower, upper) * length
    arrivals = min(arrivals + state["arrival_floor"] * floor, _MAX_EXPONENT)
    return np.exp(-min(length + floor, _MAX_EXPONENT)), _build_arrival(
        state, lower, upper, arrivals
    )


@inlined_kernel
def describe_speciation(workspace: Workspace, level: Record) -> Event:
    """Return a speciation, whose weight is the probability of an arrival through an empty side."""
    state = workspace.state[0]
    occupancy, age = _compute_occupancy(state, level, level), state["rate"] * level["age"]
    return _build_arrival(state, level, level, occupancy * age / (2 + (1 + occupancy) * age))


@inlined_kernel
def describe_ending(workspace: Workspace, level: Record) -> Event:
    """Return the next coalescence of a lineage that departs at `level`."""
    state = workspace.state[0]
    row = max(int(level["row"] + state["row_offset"]), 0) + len(workspace.size_table) // 2
    variance = (level["later_height"] - level["height"]) ** 2
    return _build_event(state, 1.0, np.inf, row, level["later_height"], variance)


@inlined_kernel
def compute_height_ratio(link: Record, event: Event, height: np.float32) -> np.float32:
    """Return the likelihood ratio of a link's height, where `height` is expected."""
    if link["height_weight"] == 0:
        return np.float32(1)
    residual = link["height"] - height
    base = np.float32(1) / (np.float32(1) + residual * residual * event.height_precision)
    density = event.height_scale * base * base * base
    return np.float32(event.height_floor + density * link["height_weight"])


@inlined_kernel
def compute_arrival_factor(workspace: Workspace, link: Record, event: Event) -> np.float32:
    """Return the factor for the link's sibling arriving on the lineage of the link's child."""
    size_probability = workspace.size_table[np.uint64(event.size_row), link["sibling_class"]]
    weight = min(event.weight * size_probability * link["shape"], event.max_weight)
    return np.float32(weight * link["rescale"] * compute_height_ratio(link, event, event.height))


@inlined_kernel
def compute_ending_term(workspace: Workspace, link: Record, ending: Event) -> np.float32:
    """Return the factor for the link's child departing, and then meeting the link's sibling."""
    limit = np.float32(workspace.state[0]["max_ending_factor"])
    return min(compute_arrival_factor(workspace, link, ending), limit)


@inlined_kernel
def compute_ending_factor(workspace: Workspace, clade: Record, ending: Event) -> np.float32:
    """Return the likelihood ratio of a clade's sibling and parent, given that it departs."""
    total = np.float32(clade["is_root"])
    for position in range(clade["link_start"], clade["link_stop"]):
        link = workspace.links[position]
        if not link["is_shortcut"]:
            total += compute_ending_term(workspace, link, ending)
    return total


@inlined_kernel
def compute_match_ending(workspace: Workspace, link: Record, ending: Event) -> np.float32:
    """Return the value of a speciation along `link`, if the lineage then departs."""
    weight = np.float32(workspace.state[0]["ending_weight"])
    value = weight * compute_ending_factor(workspace, workspace.clades[link["parent"]], ending)
    return value if link["is_shortcut"] else value + np.float32(1) - weight
