"""Check the assumptions of Theorem 2: rooted, ultrametric gene trees with branch lengths."""

import numpy as np

from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import count_children, count_per_tree, get_global_parents
from hgtref.inference.preprocessing.genes import GeneSet

SAMPLE_SIZE = 50
"""About this many evenly spaced trees are tested for ultrametricity."""
MIN_DEPTH_RATIO = 0.75
"""A tree counts as ultrametric if its least leaf depth is this fraction of its greatest."""


def require_lengths(genes: GeneSet) -> None:
    """Raise `InputError`, naming the first such gene, if a gene tree lacks a branch length."""
    trees = genes.trees
    missing_counts = count_per_tree(trees, np.isnan(trees.length) & (trees.parent != NO_PARENT))
    if missing_counts.any():
        raise InputError(
            "this gene tree lacks branch lengths, which Theorem 2 needs because it compares "
            "distances between leaves. The other methods need only topologies",
            genes.origins[genes.family[missing_counts.nonzero()[0][0]]],
        )


def are_all_rooted(gene_trees: Forest) -> bool:
    """Return True if every tree has a bifurcating root."""
    return bool((count_children(gene_trees)[gene_trees.start[:-1]] == 2).all())


def are_mostly_ultrametric(gene_trees: Forest) -> bool:
    """Return True if most trees are approximately ultrametric."""
    sample = gene_trees.select(np.arange(0, len(gene_trees), 1 + len(gene_trees) // SAMPLE_SIZE))
    ancestor = get_global_parents(sample)
    depth = np.where(ancestor == NO_PARENT, 0, sample.length)
    while (is_active := ancestor != NO_PARENT).any():  # pointer doubling
        depth[is_active] += depth[ancestor[is_active]]
        ancestor[is_active] = ancestor[ancestor[is_active]]
    depth[sample.taxon == INTERNAL_NODE] = np.nan
    min_depth = np.fmin.reduceat(depth, sample.start[:-1])
    max_depth = np.fmax.reduceat(depth, sample.start[:-1])
    return bool(np.mean(min_depth >= MIN_DEPTH_RATIO * max_depth) > 0.5)
