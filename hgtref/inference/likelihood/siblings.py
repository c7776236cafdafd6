"""Which subtree of the species tree is each subtree's sibling in one gene.

These counts propose distant SPR moves, and show when the genes are divided between two trees.
"""

import numpy as np

from hgtref._core.arrays import NO_INDEX, Index, Int32Array, RecordArray
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref.inference.likelihood.inside_outside import Traversal
from hgtref.inference.likelihood.workspace import Workspace

SIBLING_DTYPE = np.dtype([("candidate", "i8"), ("lead", "f8"), ("present", "f8"), ("target", "f8")])
"""The state of a Boyer–Moore majority vote on a sibling other than the present one, and the weights
of the genes that have the present sibling and the planned target."""
_MIN_PROBABILITY = 0.45
"""A gene abstains unless one sibling has this probability."""


@inlined_kernel
def _get_best_clade(workspace: Workspace, index: Index) -> int:
    message, best, weight = workspace.messages[index], np.int64(NO_INDEX), np.float32(0)
    for position in range(message["start"], message["stop"]):
        entry = workspace.entries[position]
        if entry["weight"] > weight:
            best, weight = np.int64(entry["clade"]), entry["weight"]
    return int(best)


@nonallocating_kernel
def add_sibling_counts(
    workspace: Workspace,
    traversal: Traversal,
    nodes: RecordArray,
    node_count: int,
    target: Int32Array,
    weight: float,
    siblings: RecordArray,
) -> None:
    """Add the gene's sibling of each subtree, taking each message's most likely clade."""
    location, handles = workspace.slots, traversal.handles
    for step in range(3):  # locate the clades, count, and restore `slots`
        for node in traversal.order[1:node_count]:
            handle = handles[node]
            index = _get_best_clade(workspace, handle["inside"])
            if workspace.messages[handle["inside"]]["level"] != node or index == NO_INDEX:
                continue
            if step != 1:
                location[index] = NO_INDEX if step else node
                continue
            clade, sibling = workspace.clades[index], np.int64(NO_INDEX)
            for link in workspace.links[clade["link_start"] : clade["link_stop"]]:
                size = workspace.clades[link["parent"]]["size"]
                size_ratio = size * (size + 1) / (clade["size"] * (clade["size"] + 1))
                if link["rescale"] > _MIN_PROBABILITY * size_ratio and link["sibling"] != index:
                    sibling = np.int64(link["sibling"])
            if sibling == NO_INDEX or location[sibling] == NO_INDEX:
                continue
            ancestor, counts, other = nodes[handle["ancestor"]], siblings[node], location[sibling]
            present = ancestor["left"] if node >= ancestor["right"] else ancestor["right"]
            if sibling == _get_best_clade(workspace, handles[present]["inside"]):
                counts["present"] += weight
            elif not node <= other < nodes[node]["stop"]:
                counts["target"] += weight * (other == target[node])
                counts["lead"] += weight if counts["candidate"] == other else -weight
                if counts["lead"] < 0:
                    counts["candidate"], counts["lead"] = other, -counts["lead"]


def merge_sibling_counts(total: RecordArray, other: RecordArray) -> RecordArray:
    """Return the counts of two sets of genes together."""
    merged = total.copy()
    lead = total["lead"] + np.where(total["candidate"] == other["candidate"], 1, -1) * other["lead"]
    merged["candidate"] = np.where(lead < 0, other["candidate"], total["candidate"])
    merged["lead"] = np.abs(lead)
    for name in "present", "target":
        merged[name] += other[name]
    return merged
