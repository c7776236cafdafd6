"""Build the graphs of gene families, and pack them into blocks."""

from collections.abc import Sequence

import numpy as np

from hgtref._core.arrays import FloatArray, Int64Array
from hgtref._core.threads import ThreadPool
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.distribution import CladeDistribution
from hgtref.forest.editing import get_tree_indices
from hgtref.inference.likelihood.heights import fit_height_model, transform_heights
from hgtref.inference.likelihood.inside_outside import GENE_DTYPE, GeneBlock
from hgtref.inference.likelihood.links import GeneGraph, build_gene_graph
from hgtref.inference.likelihood.rooting import compute_rooted_graph
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.likelihood.topologies import TreeSample, build_topology_graph
from hgtref.inference.likelihood.uncertainty import (
    ErrorModel,
    compute_uncertainty,
    normalize_gene_trees,
)

_NO_SAMPLE = TreeSample(np.empty((0, 3), np.int32), np.empty(0), np.empty(0, np.int32))
_ENTRIES_PER_COPY = 4


class GeneFamilies:
    """Gene families in the form that does not depend on the species tree or the error model.

    Attributes
    ----------
    trees : Forest
        The result of `normalize_gene_trees`.
    mean_lengths : ndarray
        The factor by which each tree's lengths were divided, or NaN if it has none.
    records : ndarray of GENE_DTYPE
        The size and weight of each family.
    start, taxa, copy_counts : ndarray
        A CSR table of each family's species, ascending, and its number of copies in each.
    subsample, remainder : ndarray
        A partition of the families. The first covers the species well enough for early passes.
    heights : HeightModel
        The scale of each family's heights, and their null distribution.
    """

    def __init__(
        self,
        trees: Forest,
        distributions: Sequence[CladeDistribution | None],
        weights: FloatArray,
        settings: Settings,
    ) -> None:
        self.trees, self.mean_lengths = normalize_gene_trees(trees, settings)
        self.distributions, self.settings = distributions, settings
        taxon_count, is_leaf = len(trees.names), self.trees.taxon != INTERNAL_NODE
        gene_of = get_tree_indices(self.trees)[is_leaf]
        keys = gene_of * taxon_count + self.trees.taxon[is_leaf]
        keys, key_of, counts = np.unique(keys, return_inverse=True, return_counts=True)
        self.start = keys.searchsorted(np.arange(len(trees) + 1) * taxon_count)
        self.taxa, self.copy_counts = keys % taxon_count, counts.astype(np.int32)
        self._local_taxon = self.trees.taxon.copy()
        self._local_taxon[is_leaf] = key_of - self.start[gene_of]

        self.leaf_counts = np.bincount(gene_of)
        self.max_copy_counts = np.maximum.reduceat(counts, self.start[:-1])
        self.records = records = np.zeros(len(trees), GENE_DTYPE)
        records["species_count"], records["weight"] = np.diff(self.start), weights
        records["copy_number"] = self.leaf_counts / records["species_count"]
        records["max_entry_count"] = (
            settings.max_entry_count + _ENTRIES_PER_COPY * self.max_copy_counts
        )
        # The coverage of a poorly sampled species, since a subsample must serve those too.
        coverage = np.quantile(np.bincount(self.taxa, minlength=taxon_count), 1 / 4)
        is_subsampled = (
            np.arange(len(trees)) % max(int(coverage / settings.subsample_coverage), 1) == 0
        )
        self.subsample, self.remainder = (
            np.flatnonzero(is_subsampled),
            np.flatnonzero(~is_subsampled),
        )
        self.heights = fit_height_model(self.trees, self.leaf_counts, settings)

    def build_blocks(
        self, genes: Int64Array, error_model: ErrorModel, settings: Settings, pool: ThreadPool
    ) -> list[tuple[Int64Array, GeneBlock]]:
        """Return the blocks of `genes`, each with its genes. They do not depend on `pool`."""
        if not len(genes):
            return []
        leaf_counts = self.leaf_counts[genes]
        size = max(
            settings.block_leaf_count, int(self.leaf_counts.sum()) // settings.max_block_count
        )
        block_count = max(2 * round(leaf_counts.sum() / size / 2), 2)  # even, to suit two threads
        block_of = (leaf_counts.cumsum() - leaf_counts) * block_count // leaf_counts.sum()
        groups = np.split(genes, np.flatnonzero(np.diff(block_of)) + 1)
        blocks = pool.map(lambda group: self._build_block(group, error_model, settings), groups)
        return list(zip(groups, blocks, strict=True))

    def _build_block(
        self, genes: Int64Array, error_model: ErrorModel, settings: Settings
    ) -> GeneBlock:
        trees = self.trees.select(genes)
        uncertainty = compute_uncertainty(trees, error_model)
        graphs = [
            self._build_graph(gene, uncertainty[trees.nodes(index)], settings)
            for index, gene in enumerate(genes.tolist())
        ]
        records, columns = self.records[genes], list(zip(*graphs, strict=True))
        for name, arrays in (
            ("clade", columns[0]),
            ("link", columns[1]),
            ("tip", columns[-1]),
        ):
            bounds = np.cumsum([0, *map(len, arrays)])
            records[f"{name}_start"], records[f"{name}_stop"] = bounds[:-1], bounds[1:]
        # Raw bytes, because NumPy is slow to promote the dtypes of many structured arrays.
        packed = (
            np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)
            for arrays in columns
        )
        return GeneBlock(records, *packed)

    def _build_graph(self, gene: int, uncertainty: FloatArray, settings: Settings) -> GeneGraph:
        trees, distribution = self.trees, self.distributions[gene]
        nodes, species = trees.nodes(gene), slice(self.start[gene], self.start[gene + 1])
        sample = _NO_SAMPLE
        if distribution is not None:
            sample = TreeSample(
                distribution.splits, distribution.split_frequency, distribution.complement
            )
        arrays = trees.parent[nodes], self._local_taxon[nodes], trees.length[nodes], uncertainty
        clades, splits = build_topology_graph(*arrays, sample, settings.min_uncertainty)
        rooted = compute_rooted_graph(clades, splits, distribution is not None, settings)
        copy_counts = self.copy_counts[species if self.max_copy_counts[gene] > 1 else slice(0)]
        graph = build_gene_graph(clades, rooted, copy_counts, settings)
        tips = graph.tips[graph.tips["taxon"].argsort(kind="stable")]
        tips["taxon"] = self.taxa[species][tips["taxon"]]
        heights = self.heights
        arguments = heights.scales[gene], heights.size_factors[gene], settings.height_offset
        transform_heights(graph.links, heights.inverse_density, *arguments)
        return graph._replace(tips=tips)
