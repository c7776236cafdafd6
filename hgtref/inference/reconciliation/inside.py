"""The dynamic programme along one gene's clades, with sparse weights on the species tree's cells.

A clade's *entry* at a cell is the likelihood of the clade, given that its lineage is there. Traced
backwards, a transferred lineage either meets a lineage of the gene on the donor's branch, or finds
none there and is a *ghost* until a speciation or another transfer joins it to one.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array, Int64Array, RecordArray
from hgtref._core.jit import inlined_kernel, nonallocating_kernel
from hgtref.forest import INTERNAL_NODE
from hgtref.inference.likelihood.rooting import compute_student_kernel
from hgtref.inference.reconciliation.gene_graphs import SplitGraph

LEAF, SPECIATION, DUPLICATION, TRANSFER, GHOST_SPECIATION = range(5)
"""The kinds of gene node. At a `GHOST_SPECIATION`, one child is a ghost."""

STATE_DTYPE = np.dtype([(name, "f8") for name in ("empty", "retention", "arrival", "duplication")])
"""For one gene and cell: the probability that the cell has no lineage at its top, that a lineage in
it is not replaced, that a given other lineage was transferred from it, and of a duplication."""
ENTRY_DTYPE = np.dtype([("cell", "i4"), ("source", "f4"), ("weight", "f4")])
"""`source` is the part of `weight` in which the clade's own node lies in this cell."""
TERM_DTYPE = np.dtype(
    [(name, "i4") for name in ("cell", "kind", "first", "second", "first_cell", "next")]
    + [("weight", "f8")]
)
"""One way for a node to arise in `cell`. The clade `first` is inherited, in `first_cell`."""
PRESENT, GHOST = range(2)
"""The columns of `Tables.totals`."""
INFLOW, PERSISTENCE, GHOST_DENSITY = range(3)
"""The columns of `Tables.ghosts`: the probability that a lineage becomes a ghost in the slice, that
a ghost remains one through it, and that a ghost is on one given empty branch."""

MAX_ENTRY_COUNT = 192
TERMS_PER_SPLIT = 8 * MAX_ENTRY_COUNT
BLOCK_SIZE = 32
"""Cells are scanned in blocks, of which only those with some weight are read."""
_HEIGHT_FLOOR = 0.08
"""The likelihood of a height that says nothing about age, relative to one that is as expected."""

to_index = cast(Callable[[int], int], np.int64)
"""Widens an integer, so that a kernel that takes it is compiled for one signature only."""


class Tables(NamedTuple):
    """The species tree as one gene sees it, the entries of its clades, and scratch arrays."""

    cells: RecordArray
    leaf_cells: Int32Array
    states: RecordArray
    ghosts: FloatArray
    height_precision: float
    min_weight: float
    entries: RecordArray
    """Shape (clade_count, MAX_ENTRY_COUNT). The largest source of each clade is 1."""
    entry_counts: Int64Array
    log_scales: FloatArray
    totals: FloatArray
    """Shape (clade_count, slice_count, 2): a lineage's weight on any branch, and as a ghost."""
    terms: RecordArray
    dense: FloatArray
    """Shape (3, cell_count), and zero between steps."""
    is_touched: BoolArray


@inlined_kernel
def _compute_height_factor(tables: Tables, height: float, expected: float) -> float:
    if np.isnan(height):
        return 1.0
    return _HEIGHT_FLOOR + compute_student_kernel(
        (height - expected) ** 2 * tables.height_precision
    )


@inlined_kernel
def _add_term(
    terms: RecordArray,
    count: int,
    cell: int,
    kind: int,
    origin: tuple[int, int, int],
    weight: float,
) -> int:
    term = terms[count]
    term["cell"], term["kind"], term["weight"] = cell, kind, weight
    term["first"], term["second"], term["first_cell"] = origin
    return count + (weight > 0)


@nonallocating_kernel
def list_terms(tables: Tables, graph: SplitGraph, clade: int) -> tuple[int, float]:
    """Fill `tables.terms` for `clade`. Return their number and the logarithm of their scale."""
    cells, states, terms, other = tables.cells, tables.states, tables.terms, tables.dense[0]
    log_scale, count = -np.inf, to_index(0)
    for split in range(graph.split_start[clade], graph.split_start[clade + 1]):
        left, right = graph.children[split, 0], graph.children[split, 1]
        log_scale = max(log_scale, tables.log_scales[left] + tables.log_scales[right])
    for split in range(graph.split_start[clade], graph.split_start[clade + 1]):
        height = graph.height[split]
        for side in range(2):
            first, second = graph.children[split, side], graph.children[split, 1 - side]
            scale = np.exp(tables.log_scales[first] + tables.log_scales[second] - log_scale)
            totals = tables.totals[second]
            for entry in tables.entries[second, : tables.entry_counts[second]]:
                other[entry["cell"]] = entry["weight"]
            for entry in tables.entries[first, : tables.entry_counts[first]]:
                index, weight = entry["cell"], entry["weight"] * scale * graph.weight[split]
                cell, state, origin = cells[index], states[index], (first, second, index)
                inside = weight * _compute_height_factor(tables, height, cell["height"])
                anywhere = totals[cell["slice"], PRESENT] + totals[cell["slice"], GHOST]
                value = inside * state["arrival"] * anywhere
                count = _add_term(terms, count, index, TRANSFER, origin, value)
                value = inside * state["duplication"] * other[index] * side
                count = _add_term(terms, count, index, DUPLICATION, origin, value)
                if cell["sibling"] != NO_INDEX:
                    sibling, above = states[cell["sibling"]], cell["parent"]
                    weight *= _compute_height_factor(tables, height, cells[above]["lower_height"])
                    weight *= state["retention"]
                    value = weight * sibling["retention"] * other[cell["sibling"]] * side
                    count = _add_term(terms, count, above, SPECIATION, origin, value)
                    value = weight * sibling["empty"] * totals[cell["slice"], GHOST]
                    value *= tables.ghosts[cell["slice"], GHOST_DENSITY]
                    count = _add_term(terms, count, above, GHOST_SPECIATION, origin, value)
            for entry in tables.entries[second, : tables.entry_counts[second]]:
                other[entry["cell"]] = 0
    return count, log_scale


@inlined_kernel
def compute_passage(tables: Tables, index: int) -> float:
    """Return the probability that a lineage in cell `index` reaches its parent cell unchanged."""
    sibling, retention = tables.cells[index]["sibling"], tables.states[index]["retention"]
    return float(retention if sibling == NO_INDEX else retention * tables.states[sibling]["empty"])


@nonallocating_kernel
def _propagate_sources(tables: Tables, clade: int, scale: float, min_weight: float) -> int:
    """Store the entries that the sources in `dense[1]` lead to. Return their number, uncapped."""
    sources, carried, totals = tables.dense[1], tables.dense[2], tables.totals[clade]
    for time_slice in range(len(totals)):
        totals[time_slice, PRESENT] = 0
    count = 0
    for block in range(len(tables.is_touched) - 1, -1, -1):
        if not tables.is_touched[block]:
            continue
        stop = min((block + 1) * BLOCK_SIZE, len(sources))
        for index in range(stop - 1, block * BLOCK_SIZE - 1, -1):
            source = sources[index] * scale
            weight, carried[index], cell = source + carried[index], 0, tables.cells[index]
            if weight > min_weight:
                entry = tables.entries[clade, min(count, MAX_ENTRY_COUNT - 1)]
                entry["cell"], entry["source"], entry["weight"] = index, source, weight
                totals[cell["slice"], PRESENT] += weight * cell["fraction"]
                count += 1
                if index:
                    carried[cell["parent"]] += weight * compute_passage(tables, index)
                    tables.is_touched[cell["parent"] // BLOCK_SIZE] = True
    return count


@nonallocating_kernel
def fill_entries(tables: Tables, graph: SplitGraph) -> None:
    """Compute the entries of every clade."""
    sources = tables.dense[1]
    for clade in range(len(graph.taxon)):
        count, log_scale = list_terms(tables, graph, clade)
        if graph.taxon[clade] != INTERNAL_NODE:
            count, log_scale = 1, 0.0
            tables.terms[0]["cell"] = tables.leaf_cells[graph.taxon[clade]]
            tables.terms[0]["weight"] = 1
        largest = 0.0
        for term in tables.terms[:count]:
            sources[term["cell"]] += term["weight"]
            tables.is_touched[term["cell"] // BLOCK_SIZE] = True
            largest = max(largest, sources[term["cell"]])
        tables.log_scales[clade] = log_scale + np.log(largest)
        min_weight, entry_count = tables.min_weight, MAX_ENTRY_COUNT + 1
        while entry_count > MAX_ENTRY_COUNT:
            entry_count = _propagate_sources(tables, clade, 1 / largest, min_weight) if count else 0
            min_weight = min(4 * min_weight, (1 + min_weight) / 2)
            if min_weight > 1 - tables.min_weight:  # many cells are equally likely
                entry_count = min(entry_count, MAX_ENTRY_COUNT)
        tables.entry_counts[clade] = entry_count
        for term in tables.terms[:count]:
            sources[term["cell"]] = 0
        for block in range(len(tables.is_touched)):
            tables.is_touched[block] = False
        ghost, totals = 0.0, tables.totals[clade]
        for time_slice in range(len(totals) if count else 0):
            ghost *= tables.ghosts[time_slice, PERSISTENCE]
            inflow = totals[time_slice, PRESENT] * tables.ghosts[time_slice, INFLOW]
            totals[time_slice, GHOST], ghost = ghost + inflow / 2, ghost + inflow
