"""What one gene contributes to the fitting of ages, rates and heights."""

import numpy as np

from hgtref._core.arrays import NO_INDEX, Record, RecordArray
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref.inference.likelihood.events import (
    compute_height_ratio,
    compute_match_ending,
    describe_branch,
    describe_ending,
    describe_speciation,
)
from hgtref.inference.likelihood.inside_outside import Traversal
from hgtref.inference.likelihood.propagation import compute_dot_products
from hgtref.inference.likelihood.rooting import DEGREES_OF_FREEDOM
from hgtref.inference.likelihood.workspace import Workspace, clear_entries, scatter_entries

NODE_STATISTICS_DTYPE = np.dtype(
    [(name, "f8") for name in ("slope", "information", "gene_count", "match_count")]
    + [(name, "f8") for name in ("height_weight", "height_sum", "height_square_sum")]
)
"""Summed over a node's subtree, `slope` is the derivative of the log-likelihood in the duration of
its branch, and `information` the sum of the genes' squared derivatives. The others describe the
gene nodes that arose at the speciation, with Student weights."""
GENE_STATISTICS_DTYPE = np.dtype(
    [(name, "f8") for name in ("log_likelihood", "slope", "information", "departures")]
)
"""`slope` is the derivative in the logarithm of the gene's rate."""


@nonallocating_kernel
def add_statistics(
    workspace: Workspace,
    traversal: Traversal,
    nodes: RecordArray,
    node_count: int,
    weight: float,
    gene: Record,
    statistics: RecordArray,
) -> None:
    """Add the terms of every speciation of the gene's restricted tree, and of its two branches."""
    handles = traversal.handles
    for node in traversal.order[:node_count]:
        statistics[node]["gene_count"] += weight
        if handles[node]["outside"] != NO_INDEX:
            left, right = handles[nodes[node]["left"]], handles[nodes[node]["right"]]
            for child in (left, right):
                _add_branch_terms(workspace, child, weight, gene, statistics)
            _add_height_terms(workspace, handles[node], left, right, weight, statistics[node])


@inlined_kernel
def _add_branch_terms(
    workspace: Workspace, handle: Record, weight: float, gene: Record, statistics: RecordArray
) -> None:
    messages, state = workspace.messages, workspace.state[0]
    bottom = messages[handle["inside"]]
    inside, outside = messages[handle["inside_top"]], messages[handle["outside_top"]]
    lower, upper = workspace.levels[bottom["level"]], workspace.levels[inside["level"]]
    _, event = describe_branch(workspace, lower, upper, np.True_)
    scatter_entries(workspace, outside, 0)
    direct, after_arrival = compute_dot_products(workspace, inside, event)
    clear_entries(workspace, outside, 0)
    passed = outside["occupied"] * inside["occupied"] + direct
    total = outside["empty"] * inside["empty"] + passed
    # The derivative in the branch's expected events, of which `length` are transfers.
    events = state["rate"] * max(upper["age"] - lower["age"], 0.0) + state["floor"]
    length = events - state["rearrangement"]
    derivative = (outside["empty"] * inside["occupied"] - passed) / total
    derivative += (after_arrival - event.weight * direct) / (total * events)
    slope = state["rate"] * derivative
    for node, sign in ((bottom["level"], weight), (inside["level"], -weight)):
        statistics[node]["slope"] += sign * slope
        statistics[node]["information"] += sign * slope * slope
    gene["slope"] += derivative * length
    gene["information"] += (derivative * length) ** 2
    departures = outside["empty"] * (inside["empty"] - bottom["empty"]) / total
    gene["departures"] += departures * length / events


@inlined_kernel
def _add_height_terms(
    workspace: Workspace, handle: Record, left: Record, right: Record, weight: float, node: Record
) -> None:
    messages = workspace.messages
    inside, outside = messages[handle["inside"]], messages[handle["outside"]]
    left_top, right_top = messages[left["inside_top"]], messages[right["inside_top"]]
    level = workspace.levels[inside["level"]]
    event, ending = describe_speciation(workspace, level), describe_ending(workspace, level)
    scatter_entries(workspace, outside, 0)
    scatter_entries(workspace, right_top, 1)
    total = outside["empty"] * inside["empty"] + outside["occupied"] * inside["occupied"]
    for entry in workspace.entries[inside["start"] : inside["stop"]]:
        total += entry["weight"] * workspace.lookup[0, entry["clade"]]
    total *= np.exp(inside["log_scale"] - left_top["log_scale"] - right_top["log_scale"])
    for entry in workspace.entries[left_top["start"] : left_top["stop"]]:
        clade = workspace.clades[entry["clade"]]
        for link in workspace.links[clade["link_start"] : clade["link_stop"]]:
            match = entry["weight"] * workspace.lookup[1, link["sibling"]] * link["match"]
            if match > 0 and link["height_weight"] > 0:
                value = workspace.lookup[0, link["parent"]]
                value += outside["occupied"] * compute_match_ending(workspace, link, ending)
                ratio = compute_height_ratio(link, event, event.height) - event.height_floor
                posterior = weight * match * value * ratio / total
                distance = (link["height"] - event.height) ** 2 * event.height_precision
                height_weight = posterior * (1 + 1 / DEGREES_OF_FREEDOM) / (1 + distance)
                node["match_count"] += posterior
                node["height_weight"] += height_weight
                node["height_sum"] += height_weight * link["height"]
                node["height_square_sum"] += height_weight * link["height"] ** 2
    clear_entries(workspace, outside, 0)
    clear_entries(workspace, right_top, 1)
