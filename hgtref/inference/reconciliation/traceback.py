"""Draw reconciled gene trees from the entries of `inside`."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array, RecordArray
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref.forest import INTERNAL_NODE
from hgtref.inference.likelihood.topologies import mix_bits
from hgtref.inference.reconciliation.gene_graphs import SplitGraph
from hgtref.inference.reconciliation.inside import (
    DUPLICATION,
    GHOST,
    GHOST_SPECIATION,
    INFLOW,
    LEAF,
    PERSISTENCE,
    PRESENT,
    SPECIATION,
    TRANSFER,
    Tables,
    compute_passage,
    list_terms,
    to_index,
)

NODE_DTYPE = np.dtype(
    [(name, "i4") for name in ("parent", "clade", "kind", "cell", "first_cell", "donor")]
)
"""A gene node in `cell`. Its lineage began in `first_cell`. If that was by a transfer, `donor` is
the cell that it came from, or `UNKNOWN_DONOR`; otherwise it is `NO_INDEX`. A node's two children
are adjacent, after it, and only the second can have been transferred."""
UNKNOWN_DONOR = -2
"""The lineage was transferred more than once between two gene nodes."""
_RANDOM_RANGE = 2**32


class Draws(NamedTuple):
    """Reconciled trees of one gene. Tree 0 takes the most probable option at every step."""

    nodes: RecordArray
    """Shape (draw_count, node_count)."""
    node_counts: Int64Array
    clade_nodes: Int32Array
    """Shape (clade_count, draw_count): the node that has the clade, or `NO_INDEX`."""
    first_terms: Int32Array
    """For each cell, the head of a linked list of its terms. It is `NO_INDEX` between steps."""
    options: FloatArray
    """The weights of the current choice."""
    counter: Int64Array
    """The state of the random number generator."""


@nonallocating_kernel
def _choose_option(draws: Draws, draw: int, count: int) -> int:
    """Return one of the first `count` options, in proportion to their weights."""
    total, best = 0.0, 0
    for option in range(count):
        total += draws.options[option]
        best = option if draws.options[option] > draws.options[best] else best
    if draw:
        draws.counter[0] += 1
        total *= (mix_bits(mix_bits(draws.counter[0])) % _RANDOM_RANGE) / _RANDOM_RANGE
        for option in range(count):
            total -= draws.options[option]
            if total < 0:
                return option
    return best


@inlined_kernel
def _choose_departure_slice(tables: Tables, draws: Draws, draw: int, clade: int, last: int) -> int:
    """Return the slice in which the lineage of `clade`, a ghost in slice `last`, became one."""
    persistence = 1.0
    for time_slice in range(last, -1, -1):
        inflow = tables.totals[clade, time_slice, PRESENT] * tables.ghosts[time_slice, INFLOW]
        draws.options[time_slice] = inflow / 2 if time_slice == last else inflow * persistence
        persistence *= tables.ghosts[time_slice, PERSISTENCE]
    return _choose_option(draws, draw, last + 1)


@inlined_kernel
def _choose_recipient(tables: Tables, draws: Draws, draw: int, clade: int, time_slice: int) -> int:
    for index in range(tables.entry_counts[clade]):
        entry = tables.entries[clade, index]
        cell = tables.cells[entry["cell"]]
        draws.options[index] = entry["weight"] * cell["fraction"] * (cell["slice"] == time_slice)
    index = _choose_option(draws, draw, tables.entry_counts[clade])
    return to_index(tables.entries[clade, index]["cell"])


@inlined_kernel
def _choose_ghost_donor(tables: Tables, draws: Draws, draw: int, index: int, age: float) -> int:
    """Descend from the cell `index` to the empty branch that a ghost was on at `age`."""
    cell = tables.cells[index]
    while cell["left"] != NO_INDEX and cell["age"] - cell["duration"] / 2 > age:
        index = to_index(cell["left"])
        if cell["right"] != NO_INDEX:
            draws.options[0] = tables.states[cell["left"]]["empty"]
            draws.options[1] = tables.states[cell["right"]]["empty"]
            index = cell["right"] if _choose_option(draws, draw, to_index(2)) else index
        cell = tables.cells[index]
    return index


@inlined_kernel
def _choose_source(tables: Tables, draws: Draws, draw: int, index: int) -> int:
    """Descend from the cell `index` to that of the node, whose entries are in `tables.dense`."""
    while True:
        cell = tables.cells[index]
        draws.options[0] = tables.dense[1, index]
        for side, child in enumerate((cell["left"], cell["right"])):
            weight = tables.dense[2, child] * compute_passage(tables, child)
            draws.options[1 + side] = weight * (child != NO_INDEX)
        option = _choose_option(draws, draw, to_index(3))
        if option == 0:
            return index
        index = cell["left"] if option == 1 else cell["right"]


@inlined_kernel
def _add_node(draws: Draws, draw: int, parent: int, clade: int, cell: int, donor: int) -> None:
    node = draws.nodes[draw, draws.node_counts[draw]]
    node["parent"], node["clade"], node["first_cell"], node["donor"] = parent, clade, cell, donor
    draws.clade_nodes[clade, draw] = draws.node_counts[draw]
    draws.node_counts[draw] += 1


@inlined_kernel
def _expand_node(tables: Tables, draws: Draws, draw: int, index: int) -> None:
    """Choose the event at node `index`, whose cell is known, and add its two children."""
    node, cells = draws.nodes[draw, index], tables.cells
    position, count = draws.first_terms[node["cell"]], to_index(0)
    while position != NO_INDEX:
        draws.options[count], count = tables.terms[position]["weight"], count + 1
        position = tables.terms[position]["next"]
    position = draws.first_terms[node["cell"]]
    for _ in range(_choose_option(draws, draw, count)):
        position = tables.terms[position]["next"]
    term = tables.terms[position]
    kind, second, first_cell = term["kind"], to_index(term["second"]), cells[term["first_cell"]]
    cell = to_index(first_cell["sibling"] if kind == SPECIATION else node["cell"])
    donor, time_slice = to_index(NO_INDEX), to_index(first_cell["slice"])
    if kind in (TRANSFER, GHOST_SPECIATION):
        donor = cell
        draws.options[0] = tables.totals[second, time_slice, PRESENT] * (kind == TRANSFER)
        draws.options[1] = tables.totals[second, time_slice, GHOST]
        if _choose_option(draws, draw, to_index(2)):
            time_slice = _choose_departure_slice(tables, draws, draw, second, time_slice)
            donor = UNKNOWN_DONOR
        cell = _choose_recipient(tables, draws, draw, second, time_slice)
        if kind == GHOST_SPECIATION:
            sibling = to_index(first_cell["sibling"])
            donor = _choose_ghost_donor(tables, draws, draw, sibling, cells[cell]["age"])
        elif cells[cell]["node"] == first_cell["node"]:  # both copies are in one species
            kind, donor = DUPLICATION, NO_INDEX
    node["kind"] = kind
    _add_node(draws, draw, index, term["first"], term["first_cell"], NO_INDEX)
    _add_node(draws, draw, index, second, cell, donor)


@nonallocating_kernel
def draw_trees(tables: Tables, graph: SplitGraph, draws: Draws) -> None:
    """Fill `draws.nodes`, after `fill_entries`."""
    root = len(graph.taxon) - 1
    for draw in range(len(draws.nodes)):
        for index in range(tables.entry_counts[root]):
            draws.options[index] = tables.entries[root, index]["source"]
        index = _choose_option(draws, draw, tables.entry_counts[root])
        _add_node(draws, draw, NO_INDEX, root, tables.entries[root, index]["cell"], NO_INDEX)
    for clade in range(root, -1, -1):
        is_drawn = False
        for node_index in draws.clade_nodes[clade]:
            is_drawn |= node_index != NO_INDEX
        if not is_drawn:
            continue
        count, _ = list_terms(tables, graph, clade)
        for position in range(count):
            term = tables.terms[position]
            term["next"], draws.first_terms[term["cell"]] = (
                draws.first_terms[term["cell"]],
                position,
            )
        entries = tables.entries[clade, : tables.entry_counts[clade]]
        for entry in entries:
            tables.dense[1, entry["cell"]] = entry["source"]
            tables.dense[2, entry["cell"]] = entry["weight"]
        for draw in range(len(draws.nodes)):
            index = to_index(draws.clade_nodes[clade, draw])
            if index == NO_INDEX:
                continue
            node = draws.nodes[draw, index]
            if graph.taxon[clade] != INTERNAL_NODE:
                node["kind"], node["cell"] = LEAF, tables.leaf_cells[graph.taxon[clade]]
                continue
            cell = to_index(node["first_cell"])
            node["cell"] = cell if clade == root else _choose_source(tables, draws, draw, cell)
            _expand_node(tables, draws, draw, index)
        for entry in entries:
            tables.dense[1, entry["cell"]] = tables.dense[2, entry["cell"]] = 0
        for term in tables.terms[:count]:
            draws.first_terms[term["cell"]] = NO_INDEX
