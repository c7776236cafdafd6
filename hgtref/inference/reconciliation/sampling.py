"""Reconcile gene families with one dated species tree."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array, RecordArray
from hgtref._core.executor import Executor
from hgtref._core.jit import nonallocating_kernel
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.model import Model, Parameters
from hgtref.inference.reconciliation.gene_graphs import SplitGraph, build_split_graph
from hgtref.inference.reconciliation.grid import build_grid
from hgtref.inference.reconciliation.inside import (
    BLOCK_SIZE,
    ENTRY_DTYPE,
    MAX_ENTRY_COUNT,
    STATE_DTYPE,
    TERM_DTYPE,
    TERMS_PER_SPLIT,
    Tables,
    fill_entries,
)
from hgtref.inference.reconciliation.traceback import NODE_DTYPE, Draws, draw_trees

_MIN_RATE = 0.005
"""Transfers in a branch of mean duration."""
_MIN_WEIGHT = 0.01
"""Entries are dropped below this fraction of the probability of one given transfer."""
_MIN_EMPTY_PROBABILITY = 0.01
_MAX_EXPONENT = 10.0
_DUPLICATION_RATE, _LOSS_PROBABILITY = 0.15, 0.25
"""In a family with `_FULL_COPY_EXCESS` or more extra copies a species, and less in proportion."""
_FULL_COPY_EXCESS = 0.3
_ROOT_COALESCENCE = 0.3
"""The weight of two lineages joining in the stem above the root."""
_SEED_STRIDE = 2**40


class GeneDraws(NamedTuple):
    """The reconciliations of one gene."""

    graph: SplitGraph
    nodes: RecordArray
    """See `Draws.nodes`."""
    log_likelihood: float
    occupancy: FloatArray
    """For each cell, the probability that it holds a lineage of the gene, given its species."""


class Reconciler:
    """A dated species tree, ready for the genes of `model`. Its methods are thread-safe."""

    def __init__(self, model: Model, tree: DatedTree, parameters: Parameters) -> None:
        self.model, self.tree, self.parameters = model, tree, parameters
        self.cells, self.slices = build_grid(tree, parameters)
        bottom = np.bincount(self.cells["node"]).cumsum() - 1
        self._leaf_cells = bottom[tree.leaf_nodes].astype(np.int32)

    def map_genes[Result](self, function: Callable[[int], Result]) -> Iterator[Result]:
        """Yield `function(gene)` for each gene in order, computed on local threads."""
        genes = range(len(self.model.families.records))
        with Executor(self.model.executor.pool.count) as executor:
            yield from executor.map(lambda gene, _: function(gene), executor.share(genes), None)

    def draw_reconciliations(
        self, gene: int, draw_count: int, graph: SplitGraph | None = None
    ) -> GeneDraws:
        """Return the most probable reconciliation of `gene`, and then `draw_count` random ones."""
        graph = graph or build_split_graph(self.model, gene, self.tree)
        tables = self._build_tables(gene, graph)
        fill_entries(tables, graph)
        node_count = 2 * self.model.families.leaf_counts[gene] - 1
        draws = Draws(
            np.empty((draw_count + 1, node_count), NODE_DTYPE),
            np.zeros(draw_count + 1, np.int64),
            np.full((len(graph.taxon), draw_count + 1), NO_INDEX, np.int32),
            np.full(len(self.cells), NO_INDEX, np.int32),
            np.empty(len(tables.terms)),
            np.array([gene * _SEED_STRIDE]),
        )
        draw_trees(tables, graph, draws)
        total = tables.entries["source"][-1, : tables.entry_counts[-1]].sum()
        log_likelihood = float(tables.log_scales[-1] + np.log(total))
        return GeneDraws(graph, draws.nodes, log_likelihood, 1 - tables.states["empty"])

    def _build_tables(self, gene: int, graph: SplitGraph) -> Tables:
        cells, slices, families = self.cells, self.slices, self.model.families
        rate = max(self.parameters.transfer_rate * self.parameters.gene_rates[gene], _MIN_RATE)
        taxa = families.taxa[families.start[gene] : families.start[gene + 1]]
        states, expected = np.empty(len(cells), STATE_DTYPE), rate * cells["duration"]
        states["retention"] = np.exp(-np.minimum(expected, _MAX_EXPONENT))
        states["arrival"] = expected / slices["branch_count"][cells["slice"]]
        # The probabilities of empty cells and their mean in each slice depend on each other.
        empty = np.full(len(slices), 1 - len(taxa) / len(self._leaf_cells))
        for _ in range(2):
            _fill_empty_probabilities(cells, self._leaf_cells, taxa, empty, states)
            empty = np.bincount(cells["slice"], states["empty"] * cells["fraction"])
            empty = np.maximum(empty / slices["branch_count"], _MIN_EMPTY_PROBABILITY)
        excess = min((families.records["copy_number"][gene] - 1) / _FULL_COPY_EXCESS, 1)
        loss = max(_LOSS_PROBABILITY * excess, _MIN_EMPTY_PROBABILITY)
        states["empty"] += loss * (1 - states["empty"])
        states["duplication"] = _DUPLICATION_RATE * excess * cells["duration"]
        states["duplication"][0] = _ROOT_COALESCENCE
        meetings = (1 - empty) * (rate * slices["duration"] + slices["merge_count"])
        ghosts = np.column_stack(
            (
                rate * slices["duration"] * empty,
                np.exp(-np.minimum(meetings, _MAX_EXPONENT)),
                1 / np.maximum(empty * slices["branch_count"], 1),
            )
        )
        clade_count = len(graph.taxon)
        return Tables(
            cells,
            self._leaf_cells,
            states,
            ghosts,
            1 / (self.parameters.height_variance * self.model.settings.height_variance_factor),
            _MIN_WEIGHT * rate / len(self._leaf_cells),
            np.empty((clade_count, MAX_ENTRY_COUNT), ENTRY_DTYPE),
            np.zeros(clade_count, np.int64),
            np.zeros(clade_count),
            np.zeros((clade_count, len(slices), 2)),
            np.empty(TERMS_PER_SPLIT * np.diff(graph.split_start).max(), TERM_DTYPE),
            np.zeros((3, len(cells))),
            np.zeros(len(cells) // BLOCK_SIZE + 1, np.bool_),
        )


@nonallocating_kernel
def _fill_empty_probabilities(
    cells: RecordArray,
    leaf_cells: Int32Array,
    taxa: Int64Array,
    mean_empty: FloatArray,
    states: RecordArray,
) -> None:
    """Follow a gene that is present in `taxa` back in time, as lineages depart and arrive."""
    for index in leaf_cells:
        states[index]["empty"] = 1
    for taxon in taxa:
        states[leaf_cells[taxon]]["empty"] = 0
    for index in range(len(cells) - 1, -1, -1):
        cell, state = cells[index], states[index]
        empty = state["empty"] if cell["left"] == NO_INDEX else states[cell["left"]]["empty"]
        if cell["right"] != NO_INDEX:
            empty *= states[cell["right"]]["empty"]
        occupancy = 1 - mean_empty[cell["slice"]]
        limit = 1 / (1 + occupancy)
        state["empty"] = limit + (empty - limit) * state["retention"] ** (1 + occupancy)
