"""Bounds on support from counts of bipartitions, which need neither the model nor a short move."""

from dataclasses import replace

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.bipartitions import copy_support, generate_taxon_hashes, hash_bipartitions
from hgtref.forest.editing import compute_subtree_extents, get_tree_indices
from hgtref.forest.rooting import unroot_tree
from hgtref.inference.concordance import compute_concordance
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.model import Model
from hgtref.inference.likelihood.uncertainty import compute_uncertainty
from hgtref.inference.search.placement import convert_to_log_odds


def apply_bipartition_tests(support: FloatArray, tree: DatedTree, model: Model) -> FloatArray:
    """Return `support` bounded by the bipartitions of the single-copy genes.

    A branch that every gene has is supported. One that conflicts with a frequent bipartition gets
    at most the probability of a sign test, and exactly that if the two share nearly all genes.
    """
    families, settings = model.families, model.settings
    genes, total = np.flatnonzero(families.max_copy_counts == 1), families.records["weight"].sum()
    if not len(genes):
        return support
    trees, weights = families.trees.select(genes), families.records["weight"][genes]
    species_tree, threads = tree.to_forest(trees.names), model.executor.pool.count
    unrooted = unroot_tree(species_tree)
    _, counts, _ = compute_concordance(unrooted, trees, threads, quartets=False, weights=weights)
    concordant = np.nan_to_num(
        copy_support(replace(unrooted, support=counts), species_tree).support
    )
    is_unanimous = np.isclose(concordant, total) & ~np.any([*map(bool, families.distributions)])
    support = np.where(is_unanimous, np.maximum(support, settings.unanimous_support), support)

    error = compute_uncertainty(trees, model.error_model._replace(ils_probability=0.0))
    branch_weights = weights[get_tree_indices(trees)] * (error < settings.max_counted_error)
    min_count = settings.min_rival_fraction * total
    rival = _count_rivals(tree, trees, branch_weights, min_count, settings.max_rival_count)
    score = (concordant - rival) / np.sqrt(np.maximum(concordant + rival, 1))
    probability = 1 / (1 + np.exp(-convert_to_log_odds(score, settings)))
    is_divided = (concordant >= min_count) & (
        concordant + rival >= settings.min_divided_fraction * total
    )
    return np.where(rival > 0, np.minimum(np.where(is_divided, 1, support), probability), support)


def _count_rivals(
    tree: DatedTree,
    trees: Forest,
    branch_weights: FloatArray,
    min_count: float,
    max_rival_count: int,
) -> FloatArray:
    """Return, for each branch, the count of the most frequent bipartition that conflicts with it.

    Bipartitions are equal only on the same taxa, and those below `min_count` are ignored.
    """
    taxon_hashes, end = generate_taxon_hashes(len(trees.names)), compute_subtree_extents(trees).end
    gene_of, leaf_hashes = get_tree_indices(trees), taxon_hashes[trees.taxon]
    hashes = hash_bipartitions(leaf_hashes, end, trees.start[gene_of])
    nodes = np.flatnonzero(hashes)
    keys = hashes[nodes] ^ np.add.reduceat(leaf_hashes, trees.start[:-1])[gene_of[nodes]]
    _, first, key_of = np.unique(keys, return_index=True, return_inverse=True)
    counts, stop = np.bincount(key_of, branch_weights[nodes]), tree.nodes["stop"]
    own_hashes = hash_bipartitions(taxon_hashes[tree.taxon], stop.astype(np.int64))
    frequent = np.flatnonzero((counts >= min_count) & ~np.isin(hashes[nodes[first]], own_hashes))
    rival = np.zeros(len(stop))
    for index in frequent[np.argsort(-counts[frequent], kind="stable")[:max_rival_count]]:
        node, is_conflicting = nodes[first[index]], np.ones(len(stop), np.bool_)
        gene = trees.nodes(gene_of[node])
        outside = np.append(trees.taxon[gene.start : node], trees.taxon[end[node] : gene.stop])
        for side in trees.taxon[node : end[node]], outside:
            leaves = tree.leaf_nodes[side[side != INTERNAL_NODE]]
            before = np.bincount(leaves + 1, minlength=len(stop) + 1).cumsum()
            below = before[stop] - before[:-1]
            is_conflicting &= (below > 0) & (below < len(leaves))
        rival = np.maximum(rival, is_conflicting * counts[index])
    return rival
