"""The inside and outside messages of one gene, on the species tree restricted to its species."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, Float32Array, Int32Array, RecordArray
from hgtref._core.jit import kernel, nonallocating_kernel
from hgtref.inference.likelihood.mean_field import ROWS_PER_DOUBLING
from hgtref.inference.likelihood.propagation import (
    INSIDE,
    OUTSIDE,
    combine_inside,
    combine_outside,
    propagate,
)
from hgtref.inference.likelihood.workspace import (
    ENTRY_DTYPE,
    MESSAGE_DTYPE,
    PATH_DTYPE,
    ROOT_OUTSIDE,
    Workspace,
    add_entry,
    begin_message,
    finish_message,
)

SPECIES_NODE_DTYPE = np.dtype([(name, "i4") for name in ("parent", "left", "right", "stop")])
"""A node of the species tree. Nodes are in preorder, and a subtree is `node:stop`."""
HANDLE_DTYPE = np.dtype(
    [(name, "i4") for name in ("inside", "inside_top", "outside", "outside_top", "ancestor")]
)
"""A species node's messages, at the bottom and the top of its branch in the restricted tree.

`inside` is `NO_INDEX` if the gene has no species below the node. `ancestor` is the speciation at
the top of that branch. A node with the gene's species on one side only has its child's messages.
"""
GENE_DTYPE = np.dtype(
    [(f"{name}_{end}", "i8") for name in ("clade", "link", "tip") for end in ("start", "stop")]
    + [("species_count", "i8"), ("max_entry_count", "i8"), ("copy_number", "f8"), ("weight", "f8")]
)
"""A gene's ranges in the arrays of its block, and its size."""

_MESSAGES_PER_SPECIES = 8
"""Two branches, each with an inside and an outside message at both ends."""
_PATHS_PER_ENTRY = 4
_HANDLE_FIELD_COUNT = HANDLE_DTYPE.itemsize // np.dtype("i4").itemsize


class GeneBlock(NamedTuple):
    """The concatenated `GeneGraph`s of some genes, with the tips of each sorted by taxon."""

    genes: RecordArray
    clades: RecordArray
    links: RecordArray
    incoming: Int32Array
    tips: RecordArray


class SpeciesTable(NamedTuple):
    """A dated species tree and the model's parameters, as kernels take them."""

    nodes: RecordArray
    leaf_nodes: Int32Array
    """The node of each taxon."""
    levels: RecordArray
    """One for each node, followed by any others that a computation needs."""
    size_table: Float32Array
    state: RecordArray
    """One record of `STATE_DTYPE`, with the parameters that all genes share."""


class Traversal(NamedTuple):
    """The species nodes that one gene spans."""

    handles: RecordArray
    order: Int32Array
    """The spanned nodes, each before its children. The first is the gene's oldest speciation."""


@kernel
def allocate_workspace(
    block: GeneBlock, species: SpeciesTable, extra_message_count: int
) -> tuple[Workspace, Traversal]:
    """Return scratch arrays that are large enough for each gene of `block`."""
    clade_count, message_count, entry_count, max_entry_count = 0, 0, 0, 0
    segment_count = species.state[0]["segment_count"] + 1
    for gene in block.genes:
        count = segment_count * (
            _MESSAGES_PER_SPECIES * gene["species_count"] + extra_message_count
        )
        clade_count = max(clade_count, gene["clade_stop"] - gene["clade_start"])
        message_count = max(message_count, count)
        entry_count = max(entry_count, count * gene["max_entry_count"])
        max_entry_count = max(max_entry_count, gene["max_entry_count"])
    workspace = Workspace(
        block.clades,
        block.links,
        block.incoming,
        species.levels,
        species.size_table,
        species.state.copy(),
        np.empty(message_count, MESSAGE_DTYPE),
        np.empty(entry_count, ENTRY_DTYPE),
        np.empty(_PATHS_PER_ENTRY * max_entry_count, PATH_DTYPE),
        np.zeros((2, clade_count), np.float32),
        np.full(clade_count, NO_INDEX, np.int32),
    )
    node_count = len(species.nodes)
    handles = np.full(_HANDLE_FIELD_COUNT * node_count, NO_INDEX, np.int32).view(HANDLE_DTYPE)
    return workspace, Traversal(handles, np.empty(node_count, np.int32))


@kernel
def select_gene(
    workspace: Workspace, block: GeneBlock, species: SpeciesTable, index: int, rate: float
) -> Workspace:
    """Return `workspace` emptied, for gene `index` of `block` with the relative transfer `rate`."""
    gene, state, shared = block.genes[index], workspace.state[0], species.state[0]
    state["message_count"], state["entry_count"] = 1, 0
    state["max_entry_count"], state["rate"] = gene["max_entry_count"], rate * shared["rate"]
    state["floor"] = shared["floor"] * rate + shared["rearrangement"]
    state["sampling"] = gene["species_count"] / len(species.leaf_nodes)
    size_ratio = state["sampling"] * gene["copy_number"]
    state["row_offset"] = ROWS_PER_DOUBLING * np.log2(size_ratio) + 0.5  # 0.5 rounds the row
    state["min_inside_fraction"] = shared["min_inside_fraction"] / gene["copy_number"]
    root = workspace.messages[ROOT_OUTSIDE]
    root["start"], root["stop"], root["level"], root["empty"], root["occupied"] = 0, 0, 0, 1, 1
    root["growth"], root["log_scale"] = 1, 0
    return Workspace(
        block.clades[gene["clade_start"] : gene["clade_stop"]],
        block.links[gene["link_start"] : gene["link_stop"]],
        block.incoming[gene["link_start"] : gene["link_stop"]],
        workspace.levels,
        workspace.size_table,
        workspace.state,
        workspace.messages,
        workspace.entries,
        workspace.paths,
        workspace.lookup,
        workspace.slots,
    )


@nonallocating_kernel
def run_inside_pass(
    workspace: Workspace, traversal: Traversal, species: SpeciesTable, tips: RecordArray
) -> tuple[int, float]:
    """Compute the inside messages. Return the number of spanned nodes and the log-likelihood."""
    nodes, handles, order = species.nodes, traversal.handles, traversal.order
    first_leaf, last_leaf = len(nodes), 0
    for tip in tips:
        first_leaf = min(first_leaf, species.leaf_nodes[tip["taxon"]])
        last_leaf = max(last_leaf, species.leaf_nodes[tip["taxon"]])
    position = 0
    while position < len(tips):
        taxon = tips[position]["taxon"]
        node = species.leaf_nodes[taxon]
        message = begin_message(workspace, node)
        message["empty"], message["occupied"] = 0, 1
        while position < len(tips) and tips[position]["taxon"] == taxon:
            add_entry(workspace, message, tips[position]["clade"], tips[position]["weight"])
            position += 1
        index = finish_message(workspace, message, 1.0, 0.0)
        while handles[node]["inside"] == NO_INDEX:
            handles[node]["inside"] = index
            if node <= first_leaf and last_leaf < nodes[node]["stop"]:
                order[0] = node
                break
            node = nodes[node]["parent"]
    node_count, position = 1, 0
    while position < node_count:
        node, position = order[position], position + 1
        if nodes[node]["left"] != NO_INDEX:
            for child in (nodes[node]["left"], nodes[node]["right"]):
                if handles[child]["inside"] != NO_INDEX:
                    order[node_count], node_count = child, node_count + 1
    for position in range(node_count - 1, -1, -1):
        node = order[position]
        if nodes[node]["left"] == NO_INDEX:
            continue
        left, right = handles[nodes[node]["left"]], handles[nodes[node]["right"]]
        if left["inside"] == NO_INDEX or right["inside"] == NO_INDEX:
            handles[node]["inside"] = max(left["inside"], right["inside"])
            continue
        left["inside_top"] = propagate(
            workspace, np.int64(left["inside"]), np.int64(node), INSIDE, 1.0
        )
        right["inside_top"] = propagate(
            workspace, np.int64(right["inside"]), np.int64(node), INSIDE, 1.0
        )
        handles[node]["inside"] = combine_inside(
            workspace, np.int64(left["inside_top"]), np.int64(right["inside_top"])
        )
    return node_count, workspace.messages[handles[order[0]]["inside"]]["log_scale"]


@nonallocating_kernel
def run_outside_pass(
    workspace: Workspace, traversal: Traversal, species: SpeciesTable, node_count: int
) -> None:
    """Compute the outside messages, after `run_inside_pass`."""
    nodes, handles = species.nodes, traversal.handles
    handles[traversal.order[0]]["outside_top"] = ROOT_OUTSIDE
    for node in traversal.order[:node_count]:
        if nodes[node]["left"] == NO_INDEX:
            continue
        handle = handles[node]
        left, right = handles[nodes[node]["left"]], handles[nodes[node]["right"]]
        if left["inside"] == NO_INDEX or right["inside"] == NO_INDEX:
            child = right if left["inside"] == NO_INDEX else left
            child["inside_top"], child["ancestor"] = handle["inside_top"], handle["ancestor"]
            child["outside_top"] = handle["outside_top"]
            continue
        growth = workspace.messages[max(handle["inside_top"], ROOT_OUTSIDE)]["growth"]
        outside = propagate(
            workspace, np.int64(handle["outside_top"]), np.int64(node), OUTSIDE, growth
        )
        handle["outside"], left["ancestor"], right["ancestor"] = outside, node, node
        left["outside_top"] = combine_outside(workspace, outside, np.int64(right["inside_top"]))
        right["outside_top"] = combine_outside(workspace, outside, np.int64(left["inside_top"]))


@nonallocating_kernel
def clear_traversal(traversal: Traversal, node_count: int) -> None:
    """Reset the handles of the spanned nodes for the next gene."""
    for node in traversal.order[:node_count]:
        handle = traversal.handles[node]
        handle["inside"] = handle["inside_top"] = handle["outside"] = NO_INDEX
        handle["outside_top"] = handle["ancestor"] = NO_INDEX
