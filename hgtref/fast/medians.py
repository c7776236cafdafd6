"""Median distances between leaves, over the genes that have both (Equations 1 and 13)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel, nonallocating_kernel
from hgtref._core.threads import ThreadPool
from hgtref.errors import InputError
from hgtref.fast.reconstruction import Progress
from hgtref.forest import Forest
from hgtref.forest.mrca import LAST_DESCENDANT, LEVEL, PARENT, GeneIndex, find_mrca

_MAX_TABLE_SIZE = 2**16
"""The number of distances that a thread holds at a time, unless one pair has more."""
_NANOSECONDS_PER_DISTANCE = 30
_ROWS_PER_PROGRESS_REPORT = 64


@dataclass(frozen=True, eq=False)
class GeneMetric:
    """The distances within each gene tree."""

    index: GeneIndex
    depth: FloatArray
    """Each node's distance from the root of its tree."""

    @classmethod
    def build(cls, genes: Forest, lengths: bool, pool: ThreadPool) -> Self:
        """Measure by branch lengths or, if not `lengths`, by edges of the unrooted topology.

        Raises
        ------
        InputError
            If `lengths` is set and a distance from the root is missing or not finite.
        """
        index = GeneIndex.build(genes, lengths, pool)
        if not lengths:
            return cls(index, index.node_table[:, LEVEL].astype(np.float64))
        depth = np.empty(len(genes.length))
        _accumulate_lengths(index.node_table, genes.length, depth)
        if not np.isfinite(depth).all():
            gene_number = np.searchsorted(genes.start, np.isfinite(depth).argmin(), side="right")
            raise InputError(f"gene tree {gene_number} has a branch without a finite length")
        return cls(index, depth)

    def compute_medians(
        self, nodes: Int32Array, first: Int64Array, second: Int64Array, pool: ThreadPool
    ) -> FloatArray:
        """Return the lower median distance between rows `first[i]` and `second[i]` of `nodes`.

        `nodes[row, gene]` is a node or `NO_INDEX`. A pair that no gene has is at distance infinity.
        """
        medians = np.empty(len(first))
        batch_size = max(1, _MAX_TABLE_SIZE // nodes.shape[1])

        def compute_range(start: int, stop: int) -> None:
            for offset in range(start, stop, batch_size):
                batch = slice(offset, min(stop, offset + batch_size))
                table = np.empty((batch.stop - offset, nodes.shape[1]))
                pairs = first[batch], second[batch]
                _fill_pair_distances(self.index.node_table, self.depth, nodes, *pairs, table)
                medians[batch] = _compute_lower_medians(table)

        pool.split(compute_range, len(first), _NANOSECONDS_PER_DISTANCE * nodes.shape[1])
        return medians

    def compute_distances(self, taxon: int) -> FloatArray:
        """Return the distance to each earlier taxon in each gene, or infinity if one is absent."""
        index = self.index
        table = np.empty((taxon, index.gene_count))
        _fill_distances(taxon, index.start, index.node_table, self.depth, index.leaf_nodes, table)
        return table


def median_distances(
    genes: Forest, *, lengths: bool, threads: int | None = None, progress: Progress | None = None
) -> tuple[tuple[str, ...], FloatArray]:
    """Return the names that occur in `genes`, and the matrix of their lower median distances.

    Parameters
    ----------
    genes : Forest
        Single-copy gene trees.
    lengths : bool
        Whether to sum branch lengths, or to count the edges of the unrooted topologies.
    threads : int, optional
        The number of threads. By default, one for each core.
    progress : callable, optional
        Called with the name of the stage and the fraction that is done.
    """
    with ThreadPool(threads) as pool:
        metric = GeneMetric.build(genes, lengths, pool)
        taxa = range(len(metric.index.names))
        matrix = np.zeros((len(taxa), len(taxa)))

        def fill_row(taxon: int) -> None:
            medians = _compute_lower_medians(metric.compute_distances(taxon))
            matrix[taxon, :taxon] = matrix[:taxon, taxon] = medians

        for start in taxa[::_ROWS_PER_PROGRESS_REPORT]:
            batch = taxa[start : start + _ROWS_PER_PROGRESS_REPORT]
            pool.map(fill_row, batch)
            if progress:
                progress("Computing median distances", batch.stop / len(taxa))
    return metric.index.names, matrix


def _compute_lower_medians(table: FloatArray) -> FloatArray:
    """Sort each row in place, and return the lower median of its finite values, or infinity."""
    table.sort(axis=1)
    return _select_lower_medians(table)


@kernel
def _select_lower_medians(sorted_table: FloatArray) -> FloatArray:
    """Return the lower median of the finite values of each sorted row, or infinity."""
    medians = np.empty(len(sorted_table))
    for row, values in enumerate(sorted_table):
        vote_count = len(values)
        while vote_count and values[vote_count - 1] == np.inf:
            vote_count -= 1
        medians[row] = values[(vote_count - 1) // 2]
    return medians


@nonallocating_kernel
def _accumulate_lengths(node_table: Int32Array, length: FloatArray, depth: FloatArray) -> None:
    """Set each node's distance from its root."""
    for node in range(len(depth)):
        parent = node_table[node, PARENT]
        depth[node] = 0.0 if parent == NO_INDEX else depth[parent] + length[node]


@nonallocating_kernel
def _fill_pair_distances(
    node_table: Int32Array,
    depth: FloatArray,
    nodes: Int32Array,
    first: Int64Array,
    second: Int64Array,
    table: FloatArray,
) -> None:
    """Set `table[pair, gene]` to the distance, or to infinity if a node is absent."""
    for gene in range(nodes.shape[1]):
        for pair in range(len(first)):
            node_a, node_b = nodes[first[pair], gene], nodes[second[pair], gene]
            if node_a == NO_INDEX or node_b == NO_INDEX:
                table[pair, gene] = np.inf
                continue
            mrca_depth = depth[find_mrca(node_table, node_a, node_b)]
            table[pair, gene] = (depth[node_a] - mrca_depth) + (depth[node_b] - mrca_depth)


@kernel
def _fill_distances(
    taxon: int,
    start: Int64Array,
    node_table: Int32Array,
    depth: FloatArray,
    leaf_nodes: Int32Array,
    table: FloatArray,
) -> None:
    """Fill the table of `GeneMetric.compute_distances`, by one walk to each gene's root."""
    for gene in range(leaf_nodes.shape[1]):
        leaf, root = leaf_nodes[taxon, gene], start[gene]
        mrca_depths = np.empty(start[gene + 1] - root)  # Of each node with `leaf`.
        ancestor, filled_start, filled_stop = leaf, leaf, leaf
        while ancestor != NO_INDEX:
            subtree_stop = node_table[ancestor, LAST_DESCENDANT] + 1
            mrca_depths[ancestor - root : filled_start - root] = depth[ancestor]
            mrca_depths[filled_stop - root : subtree_stop - root] = depth[ancestor]
            filled_start, filled_stop = ancestor, subtree_stop
            ancestor = node_table[ancestor, PARENT]
        for earlier_taxon in range(taxon):
            other_leaf = leaf_nodes[earlier_taxon, gene]
            if leaf == NO_INDEX or other_leaf == NO_INDEX:
                table[earlier_taxon, gene] = np.inf
                continue
            mrca_depth = mrca_depths[other_leaf - root]
            table[earlier_taxon, gene] = (depth[leaf] - mrca_depth) + (
                depth[other_leaf] - mrca_depth
            )
