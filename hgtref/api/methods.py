"""Dispatch to the methods of `infer`. Each is imported only when it is used."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hgtref._core.progress import ProgressCallback, ignore_progress
from hgtref.api.options import Method
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.inference.estimate import Estimate
from hgtref.inference.preprocessing.genes import GeneSet
from hgtref.inference.preprocessing.weights import repeat_by_weight
from hgtref.io import limits

if TYPE_CHECKING:
    from hgtref.fast.reconstruction import Reconstruction


class MethodResult(NamedTuple):
    """The species tree that a method returns."""

    tree: Forest
    is_rooted: bool = False
    note: str | None = None
    estimate: Estimate | None = None
    """The tree with its support, if the method computes that itself."""


def run_method(
    genes: GeneSet,
    method: Method,
    *,
    threads: int,
    dilution_depth: int | None = None,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
    progress: ProgressCallback = ignore_progress,
) -> MethodResult:
    """Run `method` on genes whose single-copy trees connect all their species.

    `scheduler` and `checkpoint` apply to the default method.

    Raises
    ------
    InputError
        If the input exceeds a limit of the method.
    """
    if method == "auto":
        from hgtref.inference.search.driver import infer_species_tree

        result = infer_species_tree(
            genes, threads=threads, scheduler=scheduler, checkpoint=checkpoint, progress=progress
        )
        return MethodResult(result.tree, estimate=result)
    trees, _ = repeat_by_weight(genes.trees, genes.tree_weights)
    if len(trees) * len(trees.names) > limits.MAX_CELLS:
        raise InputError(
            f"{len(trees):,} trees times {len(trees.names):,} species exceeds the limit of "
            f"{limits.MAX_CELLS:,} for method {method}"
        )
    if method == "quartets":
        from hgtref.fast.quartets import plurality_tree

        return MethodResult(plurality_tree(trees, threads, progress).tree)
    if method == "median":
        from hgtref.fast.median_tree import median_tree

        return MethodResult(median_tree(trees, threads, progress).tree)
    if method == "theorem2":
        from hgtref.fast.theorem2 import link_clusters

        clusters = link_clusters(trees, threads, progress, dilution_depth=dilution_depth)
        return _describe_reconstruction("Theorem 2", clusters)
    from hgtref.fast.theorem1 import pick_cherries

    cherries = pick_cherries(trees, threads, progress, dilution_depth=dilution_depth)
    return _describe_reconstruction("Theorem 1", cherries)


def infer_topology(genes: GeneSet, method: Method, dilution_depth: int | None) -> Forest:
    """Return the tree that `method` infers on one thread, for a bootstrap replicate."""
    if method == "auto":
        from hgtref.inference.search.driver import infer_species_tree

        return infer_species_tree(genes, threads=1, has_support=False).tree
    return run_method(genes, method, threads=1, dilution_depth=dilution_depth).tree


def assess_trees(
    trees: list[Forest],
    genes: GeneSet,
    threads: int,
    *,
    scheduler: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> list[Estimate]:
    """Return each of the unrooted `trees` with the default estimator's support."""
    from hgtref.inference.search.driver import score_species_trees

    return score_species_trees(
        trees, genes, threads=threads, scheduler=scheduler, progress=progress
    )


def compute_concordance_support(tree: Forest, genes: GeneSet, threads: int) -> Estimate:
    """Return the unrooted `tree` with each branch's gene concordance factor as its support."""
    from hgtref.inference.concordance import compute_concordance

    _, concordant, discordant = compute_concordance(
        tree, genes.trees, threads, quartets=False, weights=genes.tree_weights
    )
    support = concordant / np.where(concordant + discordant > 0, concordant + discordant, np.nan)
    return Estimate(replace(tree, support=support), math.nan, np.full(len(genes.families), np.nan))


def _describe_reconstruction(title: str, result: Reconstruction) -> MethodResult:
    note = f"{title} resolved {result.resolved:,} of {result.branches:,} internal branches"
    if result.stall and result.resolved < result.branches:
        return MethodResult(result.tree, note=f"{note}, and then stopped: {result.stall}.")
    return MethodResult(result.tree, result.rooted, f"{note}.")
