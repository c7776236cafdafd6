"""The substitutions and the transfers on each branch of the unrooted tree."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int64Array
from hgtref.forest import Forest
from hgtref.forest.bipartitions import generate_taxon_hashes
from hgtref.forest.editing import compute_subtree_extents
from hgtref.forest.rooting import unroot_tree
from hgtref.inference.reconciliation.lengths import (
    BranchLengths,
    VerticalPaths,
    fit_lengths,
    list_vertical_paths,
)
from hgtref.inference.reconciliation.sampling import Reconciler
from hgtref.inference.search.fit import Fit

_DRAW_COUNT = 4


class Measurements(NamedTuple):
    """For each node of `Fit.tree`."""

    lengths: BranchLengths | None
    transfer_counts: FloatArray
    """The transfers that the branch received."""
    exposure: FloatArray
    """The transfers that it would receive in a unit of time."""


_MEASUREMENTS = WeakKeyDictionary[Fit, Measurements]()


def estimate_branch_lengths(fit: Fit) -> Forest | None:
    """Return the unrooted tree in substitutions per site, or None if the genes have no lengths."""
    if np.isnan(fit.model.families.mean_lengths).all():
        return None
    lengths = measure_branches(fit).lengths
    assert lengths is not None
    return unroot_tree(replace(fit.export_tree(fit.tree), length=np.r_[np.nan, lengths.length[1:]]))


def measure_branches(fit: Fit) -> Measurements:
    """Reconcile the genes with `fit.tree`, or return the result of an earlier call."""
    if fit in _MEASUREMENTS:
        return _MEASUREMENTS[fit]
    families, tree = fit.model.families, fit.tree
    reconciler = Reconciler(fit.model, tree, fit.parameters)
    cells, weights = reconciler.cells, families.records["weight"]

    def measure_gene(gene: int) -> tuple[VerticalPaths, Int64Array, FloatArray]:
        draws = reconciler.draw_reconciliations(gene, _DRAW_COUNT)
        nodes = draws.nodes[1:]
        recipients = cells["node"][nodes["first_cell"][nodes["donor"] != NO_INDEX]]
        return list_vertical_paths(draws, cells), recipients, draws.occupancy

    counts, occupancy, all_paths = np.zeros(len(tree.age)), np.zeros(len(cells)), []
    for gene, (paths, recipients, occupied) in enumerate(reconciler.map_genes(measure_gene)):
        np.add.at(counts, recipients, weights[gene] / _DRAW_COUNT)
        occupancy += occupied * (weights[gene] * fit.parameters.gene_rates[gene])
        all_paths.append(paths)
    exposure = np.bincount(cells["node"], occupancy * cells["duration"])
    exposure *= (counts.sum() + 1) / exposure.sum() / np.bincount(cells["node"], cells["duration"])

    lengths, genes = None, np.flatnonzero(np.isfinite(families.mean_lengths))
    if len(genes):
        paths = VerticalPaths(
            *map(np.concatenate, zip(*(all_paths[gene] for gene in genes), strict=True))
        )
        gene_of = genes.repeat([len(all_paths[gene].top) for gene in genes])
        weight = weights[gene_of] / _DRAW_COUNT
        lengths = fit_lengths(tree, paths, gene_of, weight, families.mean_lengths)
    return _MEASUREMENTS.setdefault(fit, Measurements(lengths, counts, exposure))


def match_branches(tree: Forest, reference: Forest) -> Int64Array:
    """Return, for each node of `tree`, the first node of `reference` with the same bipartition."""
    hashes = []
    for forest in (tree, reference):
        sums = np.cumsum(np.r_[np.uint64(0), generate_taxon_hashes(len(tree.names))[forest.taxon]])
        clades = sums[compute_subtree_extents(forest).end] - sums[:-1]
        hashes.append(np.minimum(clades, clades[:1] - clades))
    order = hashes[1].argsort(kind="stable")
    return np.asarray(order[hashes[1][order].searchsorted(hashes[0])])
