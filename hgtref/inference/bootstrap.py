"""The gene bootstrap: infer the species tree from genes resampled with replacement."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref._core.parallel import map_in_order
from hgtref._core.progress import ProgressCallback
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.inference.concordance import compute_concordance
from hgtref.inference.preprocessing.coverage import find_largest_component
from hgtref.inference.preprocessing.genes import GeneSet


def compute_bootstrap_support(
    tree: Forest,
    genes: GeneSet,
    infer_tree: Callable[[GeneSet], Forest],
    replicate_count: int,
    *,
    seed: int,
    threads: int,
    scheduler: str | None,
    progress: ProgressCallback,
) -> FloatArray:
    """Return, for each node of the unrooted `tree`, the fraction of replicates with its branch.

    Genes are drawn uniformly, and each keeps its weight and its clade distribution.
    """
    run_replicate = partial(_run_replicate, genes, infer_tree, seed)
    progress("Bootstrap", 0)
    replicates = map_in_order(
        run_replicate, range(replicate_count), jobs=threads, scheduler=scheduler, threads=True
    )
    counts = np.zeros(len(tree.parent))
    for completed_count, replicate in enumerate(replicates, 1):
        if replicate is not None:
            counts += compute_concordance(tree, replicate, quartets=False).genes_for
        progress("Bootstrap", completed_count / replicate_count)
    counts[0] = counts[tree.taxon != INTERNAL_NODE] = np.nan
    return counts / replicate_count


def _run_replicate(
    genes: GeneSet, infer_tree: Callable[[GeneSet], Forest], seed: int, index: int
) -> Forest | None:
    """Return one replicate's tree on the species that it connects, or None if it resolves none."""
    gene_count = len(genes.families)
    drawn = np.random.default_rng([seed, index]).integers(gene_count, size=gene_count)
    replicate = genes.resample(np.bincount(drawn, minlength=gene_count))
    if not len(replicate.trees):
        return None
    is_connected = find_largest_component(replicate.trees)
    tree = infer_tree(replicate.restrict(is_connected))
    taxon = np.append(np.flatnonzero(is_connected), INTERNAL_NODE)[tree.taxon]
    return Forest.of_topologies(genes.trees.names, tree.start, tree.parent, taxon.astype(np.int32))
