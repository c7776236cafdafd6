"""The operations on messages: along a branch, and through a speciation in both directions."""

import numpy as np

from hgtref._core.arrays import NO_INDEX, Index, Record
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref.inference.likelihood.events import (
    Event,
    compute_arrival_factor,
    compute_ending_term,
    compute_height_ratio,
    compute_match_ending,
    describe_branch,
    describe_ending,
    describe_speciation,
)
from hgtref.inference.likelihood.workspace import (
    ROOT_OUTSIDE,
    Workspace,
    add_entry,
    begin_message,
    clear_entries,
    finish_message,
    scatter_entries,
)

INSIDE, OUTSIDE = np.False_, np.True_
"""The directions of `propagate`. Python's constants would each get their own compiled kernel."""
_MIN_WEIGHT = 1e-30


@nonallocating_kernel
def propagate(
    workspace: Workspace, index: Index, level: Index, is_outside: np.bool_, growth: float
) -> np.int64:
    """Carry an inside message up a branch to `level`, or an outside message down to it.

    The lineage may depart. The number of lineages that arrive on it is Poisson, and each arrival
    turns its clade into a parent of that clade. An outside message takes its `growth` from the
    inside message of the same branch.
    """
    levels, messages, state = workspace.levels, workspace.messages, workspace.state[0]
    if index == ROOT_OUTSIDE:
        return np.int64(index)
    target_age, total_growth = levels[level]["age"], 1.0
    duration = abs(levels[messages[index]["level"]]["age"] - target_age)
    while messages[index]["level"] != level:
        source = messages[index]
        current = levels[source["level"]]
        step = np.int64(current["grid_below"] if is_outside else current["grid_above"])
        if step == NO_INDEX or (levels[step]["age"] > target_age) != is_outside:
            step = np.int64(level)
        lower, upper = (levels[step], current) if is_outside else (current, levels[step])
        stay, event = describe_branch(workspace, lower, upper, step == level)
        message, scale = begin_message(workspace, step), stay * np.exp(-np.float64(event.weight))
        message["log_scale"] = source["log_scale"]
        threshold, ending = state["min_outside_weight"], event
        if not is_outside:
            threshold = _get_inside_threshold(state, source["occupied"] * stay)
            ending = describe_ending(workspace, upper)
        realized = _add_arrivals(
            workspace, source, message, event, ending, threshold / scale, is_outside
        )
        index = finish_message(workspace, message, scale, threshold)
        if is_outside:
            factor = growth
            if growth != 1 and upper["age"] - lower["age"] < duration:
                factor = growth ** (max(upper["age"] - lower["age"], 0.0) / duration)
            departed = source["empty"] * (1 - stay) * (1 + factor) / 2
            message["empty"] = source["empty"]
            message["occupied"] = source["occupied"] * stay * factor + departed
        else:
            ratio = scale * realized / max(source["occupied"] * stay, _MIN_WEIGHT)
            factor = 1 + state["ending_weight"] * (ratio - 1)
            message["empty"] = source["empty"] + source["occupied"] * (1 - stay) * (1 + factor) / 2
            message["occupied"] = source["occupied"] * stay * factor
            message["growth"] = total_growth = total_growth * factor
    return np.int64(index)


@inlined_kernel
def _get_inside_threshold(state: Record, occupied: float) -> float:
    return float(state["min_inside_weight"] + state["min_inside_fraction"] * occupied)


@inlined_kernel
def _add_arrivals(
    workspace: Workspace,
    source: Record,
    message: Record,
    event: Event,
    ending: Event,
    min_weight: float,
    is_outside: np.bool_,
) -> np.float32:
    """Add the entries of `source` after any number of arrivals. Return their value at `ending`."""
    paths, path_count, index, realized = workspace.paths, 0, 0, np.float32(0)
    for position in range(source["start"], source["stop"]):
        path, entry = paths[path_count], workspace.entries[position]
        path["clade"], path["weight"], path["arrival_number"] = entry["clade"], entry["weight"], 1
        path_count += 1
    while index < path_count:
        path, index = paths[index], index + 1
        add_entry(workspace, message, path["clade"], path["weight"])
        clade, weight = workspace.clades[path["clade"]], path["weight"] / path["arrival_number"]
        if path["arrival_number"] > workspace.state[0]["max_arrival_count"]:
            weight = np.float32(0)
        realized += path["weight"] * clade["is_root"]
        start = clade["incoming_start"] if is_outside else clade["link_start"]
        for position in range(start, clade["incoming_stop"] if is_outside else clade["link_stop"]):
            link = workspace.links[
                np.uint32(workspace.incoming[position] if is_outside else position)
            ]
            if not (is_outside or link["is_shortcut"]):
                realized += path["weight"] * compute_ending_term(workspace, link, ending)
            product = weight * compute_arrival_factor(workspace, link, event)
            if product > np.float32(min_weight) and path_count < len(paths):
                extended, path_count = paths[path_count], path_count + 1
                extended["clade"] = link["child"] if is_outside else link["parent"]
                extended["weight"] = product
                extended["arrival_number"] = path["arrival_number"] + np.float32(1)
    return realized


@nonallocating_kernel
def combine_inside(workspace: Workspace, left_index: Index, right_index: Index) -> np.int64:
    """Pass a speciation upwards. Two lineages that meet there must carry sibling clades."""
    left, right = workspace.messages[left_index], workspace.messages[right_index]
    level = workspace.levels[left["level"]]
    event, ending = describe_speciation(workspace, level), describe_ending(workspace, level)
    message, matched = begin_message(workspace, left["level"]), np.float32(0)
    scatter_entries(workspace, right, 0)
    for side in range(2):
        source = right if side else left
        other_empty = np.float32(left["empty"] if side else right["empty"])
        for index in range(source["start"], source["stop"]):
            entry = workspace.entries[index]
            clade, alone = workspace.clades[entry["clade"]], entry["weight"] * other_empty
            add_entry(workspace, message, entry["clade"], alone * (np.float32(1) - event.weight))
            for position in range(clade["link_start"], clade["link_stop"]):
                link = workspace.links[position]
                product = alone * compute_arrival_factor(workspace, link, event)
                if side == 0 and workspace.lookup[0, link["sibling"]] > 0:
                    match = entry["weight"] * workspace.lookup[0, link["sibling"]] * link["match"]
                    match *= compute_height_ratio(link, event, event.height)
                    matched += match * compute_match_ending(workspace, link, ending)
                    product += match
                add_entry(workspace, message, link["parent"], product)
    clear_entries(workspace, right, 0)
    empty = left["empty"] * right["empty"]
    occupied = left["empty"] * right["occupied"] + left["occupied"] * right["empty"] + matched
    total = empty + occupied
    message["empty"], message["occupied"] = empty / total, occupied / total
    threshold = _get_inside_threshold(workspace.state[0], message["occupied"])
    message["log_scale"] = left["log_scale"] + right["log_scale"] + np.log(total)
    return finish_message(workspace, message, 1 / total, threshold)


@nonallocating_kernel
def combine_outside(workspace: Workspace, outside_index: Index, sibling_index: Index) -> np.int64:
    """Pass a speciation downwards: the transpose of `combine_inside`, with one side given."""
    outside, sibling = workspace.messages[outside_index], workspace.messages[sibling_index]
    level = workspace.levels[sibling["level"]]
    event, ending = describe_speciation(workspace, level), describe_ending(workspace, level)
    message, no_arrival = begin_message(workspace, sibling["level"]), np.float32(1) - event.weight
    scatter_entries(workspace, outside, 0)
    passed = np.float32(0)
    for index in range(sibling["start"], sibling["stop"]):
        entry = workspace.entries[index]
        clade, weight = workspace.clades[entry["clade"]], entry["weight"]
        passed += weight * workspace.lookup[0, entry["clade"]] * no_arrival
        for position in range(clade["link_start"], clade["link_stop"]):
            link = workspace.links[position]
            value = workspace.lookup[0, link["parent"]]
            if value > 0:
                passed += weight * value * compute_arrival_factor(workspace, link, event)
            value += np.float32(outside["occupied"]) * compute_match_ending(workspace, link, ending)
            value *= weight * link["match"] * compute_height_ratio(link, event, event.height)
            add_entry(workspace, message, link["sibling"], value)
    clear_entries(workspace, outside, 0)
    empty = outside["empty"] * sibling["empty"] + outside["occupied"] * sibling["occupied"] + passed
    occupied = outside["occupied"] * sibling["empty"]
    total, threshold = empty + occupied, workspace.state[0]["min_outside_weight"]
    for index in range(outside["start"], outside["stop"]):
        entry = workspace.entries[index]
        clade, alone = (
            workspace.clades[entry["clade"]],
            entry["weight"] * np.float32(sibling["empty"]),
        )
        if alone > threshold * total:
            add_entry(workspace, message, entry["clade"], alone * no_arrival)
            for position in range(clade["incoming_start"], clade["incoming_stop"]):
                link = workspace.links[np.uint32(workspace.incoming[position])]
                product = alone * compute_arrival_factor(workspace, link, event)
                add_entry(workspace, message, link["child"], product)
    message["empty"], message["occupied"] = empty / total, occupied / total
    message["log_scale"] = outside["log_scale"] + sibling["log_scale"] + np.log(total)
    return finish_message(workspace, message, 1 / total, threshold)


@inlined_kernel
def compute_dot_products(workspace: Workspace, inside: Record, event: Event) -> tuple[float, float]:
    """Return the dot product of `inside` with row 0 of `lookup`, before and after one arrival."""
    direct, after_arrival = np.float32(0), np.float32(0)
    for index in range(inside["start"], inside["stop"]):
        entry = workspace.entries[index]
        clade = workspace.clades[entry["clade"]]
        direct += entry["weight"] * workspace.lookup[0, entry["clade"]]
        for position in range(clade["link_start"], clade["link_stop"]):
            link = workspace.links[position]
            value = entry["weight"] * workspace.lookup[0, link["parent"]]
            if value > 0:
                after_arrival += value * compute_arrival_factor(workspace, link, event)
    return np.float64(direct), np.float64(after_arrival)
