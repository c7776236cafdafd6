"""The storage of one gene's messages. A message is referred to by its index in the workspace.

An *inside* message describes a point of the species tree, given the species below it. `empty` and
`occupied` are the weights of no lineage, or of some lineage, having got there without a transfer.
Its entries weigh the gene clades that this lineage may carry, and small entries are dropped. An
*outside* message has the same form, and gives the value of each case to the rest of the tree. The
likelihood is their dot product.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, Float32Array, Index, Int32Array, Record, RecordArray
from hgtref._core.jit import inlined_kernel

MESSAGE_DTYPE = np.dtype(
    [("start", "u8"), ("stop", "u8"), ("level", "i8")]
    + [(name, "f8") for name in ("empty", "occupied", "growth", "log_scale")]
)
"""The entries are `start:stop` of the workspace's, and `level` indexes `Workspace.levels`.
`growth` is the factor by which the observed clades changed `occupied` along the last branch.
All weights are in units of `exp(log_scale)`."""
ENTRY_DTYPE = np.dtype([("clade", "u4"), ("weight", "f4")])
PATH_DTYPE = np.dtype([("clade", "u4"), ("weight", "f4"), ("arrival_number", "f4")])
"""An entry after some arrivals, with the number that the next arrival would have."""
LEVEL_DTYPE = np.dtype(
    [(name, "f8") for name in ("age", "height", "later_height", "occupancy", "size", "row")]
    + [("grid_below", "i4"), ("grid_above", "i4")]
)
"""An age, with the expected height of a gene node there and of a free lineage's next coalescence,
the mean-field lineages, and the nearest levels at which long branches are divided."""
STATE_SETTINGS = (
    "arrival_factor",
    "arrival_floor",
    "ending_weight",
    "height_weight",
    "max_arrival_count",
    "max_arrival_weight",
    "max_ending_factor",
    "min_baseline_fraction",
    "min_inside_fraction",
    "min_inside_weight",
    "min_loss",
    "min_outside_weight",
)
STATE_DTYPE = np.dtype(
    [("message_count", "i8"), ("entry_count", "u8"), ("max_entry_count", "u8")]
    + [("segment_count", "i8")]
    + [
        (name, "f8")
        for name in ("rate", "floor", "rearrangement", "sampling", "row_offset", "height_variance")
    ]
    + [(name, "f8") for name in STATE_SETTINGS]
)
"""The allocation counters of a workspace, and the scalar parameters of its gene."""

ROOT_OUTSIDE = 0
"""The outside message above a gene's oldest speciation, where every case has the value 1."""
_MAX_WEIGHT = np.float32(1e12)
"""Down a long caterpillar, an outside weight whose alternatives were dropped would overflow."""


class Workspace(NamedTuple):
    """One gene's graph and messages. `lookup` is zero and `slots` is `NO_INDEX` between steps."""

    clades: RecordArray
    links: RecordArray
    incoming: Int32Array
    levels: RecordArray
    size_table: Float32Array
    state: RecordArray
    messages: RecordArray
    entries: RecordArray
    paths: RecordArray
    lookup: Float32Array
    """Shape (2, clade_count): room for two messages as dense vectors."""
    slots: Int32Array
    """The index of each clade's entry in the message that is being built."""


@inlined_kernel
def scatter_entries(workspace: Workspace, message: Record, row: int) -> None:
    """Copy the entries of a message into a row of `lookup`."""
    for index in range(message["start"], message["stop"]):
        entry = workspace.entries[index]
        workspace.lookup[row, entry["clade"]] = entry["weight"]


@inlined_kernel
def clear_entries(workspace: Workspace, message: Record, row: int) -> None:
    """Undo `scatter_entries`."""
    for index in range(message["start"], message["stop"]):
        workspace.lookup[row, workspace.entries[index]["clade"]] = 0


@inlined_kernel
def begin_message(workspace: Workspace, level: Index) -> Record:
    """Allocate a message without entries."""
    state = workspace.state[0]
    message = workspace.messages[state["message_count"]]
    message["start"] = message["stop"] = state["entry_count"]
    message["level"], message["growth"], message["log_scale"] = level, 1, 0
    return message


@inlined_kernel
def add_entry(workspace: Workspace, message: Record, clade: np.uint32, weight: np.float32) -> None:
    """Add `weight` to a clade of the message that was begun last."""
    slot = workspace.slots[clade]
    if slot != NO_INDEX:
        workspace.entries[np.uint32(slot)]["weight"] += weight
    elif message["stop"] - message["start"] < workspace.state[0]["max_entry_count"]:
        workspace.slots[clade], entry = message["stop"], workspace.entries[message["stop"]]
        entry["clade"], entry["weight"] = clade, weight
        message["stop"] += np.uint64(1)


@inlined_kernel
def finish_message(
    workspace: Workspace, message: Record, scale: float, threshold: float
) -> np.int64:
    """Scale the entries, drop those not above `threshold`, and return the message's index."""
    state, entries, stop = workspace.state[0], workspace.entries, message["start"]
    for index in range(message["start"], message["stop"]):
        clade, weight = entries[index]["clade"], entries[index]["weight"] * np.float32(scale)
        workspace.slots[clade] = NO_INDEX
        entries[stop]["clade"], entries[stop]["weight"] = clade, min(weight, _MAX_WEIGHT)
        stop += np.uint64(weight > np.float32(threshold))
    message["stop"] = state["entry_count"] = stop
    state["message_count"] += 1
    return np.int64(state["message_count"] - 1)
