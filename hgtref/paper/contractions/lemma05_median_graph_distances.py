"""Lemma 5 (Daskalakis and Roch, §4.1): median graph distances are exact when short.

Graph distances need a stronger event than weighted ones. The path between two leaves must be free
of donors as well as recipients, and each side branch must keep a leaf, or its node on the path is
suppressed. Near the leaves that is still a bounded total length of the tree.

Uses Definitions 4, 7 and 8 and Claim 1.
"""

import math
from collections.abc import Sequence

from hgtref.paper.distortions.agglomeration import taxa_of
from hgtref.paper.distortions.claim1_clear_path import clear_path_bound
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.distortions.lemma01_median_distances import compute_pairwise_medians
from hgtref.paper.model.def02_species_metric import Metric, Pair, leaf_metric
from hgtref.paper.model.def08_bounded_rates import Bounds
from hgtref.paper.trees import Number, UnrootedTree


def graph_metric(tree: UnrootedTree) -> dict[Pair, Number]:
    """Return the number of edges between every pair of leaves."""
    if len(tree.leaves) == 2:  # Their rooted form has a node that they do not.
        return {(min(tree.leaves), max(tree.leaves)): 1}
    return leaf_metric(tree.rooted.with_lengths(dict.fromkeys(tree.rooted.parent, 1)))


def median_graph_metric(genes: Sequence[UnrootedTree]) -> dict[Pair, Number]:
    """Return the estimate d̂ of equation (13).

    >>> from hgtref.paper.trees import read_unrooted
    >>> genes = [read_unrooted(text) for text in ("(a,b,(c,d));", "(a,b,(c,d));", "(a,c,(b,d));")]
    >>> median_graph_metric(genes)["a", "c"]
    3
    """
    return compute_pairwise_medians([graph_metric(gene) for gene in genes], taxa_of(genes))


def graph_distance_is_accurate(estimate: Number, true: Number, reach: int) -> bool:
    """Return True if one estimate meets the lemma's bounds, for d0 = `reach`."""
    return estimate == true if true <= reach else estimate > reach


def graph_metric_is_accurate(estimate: Metric, species: UnrootedTree, reach: int) -> bool:
    """Return True if the lemma's event holds: every pair's estimate is accurate."""
    return all(
        graph_distance_is_accurate(estimate[pair], true, reach)
        for pair, true in graph_metric(species).items()
    )


def gene_error_bound(bounds: Bounds, reach: int) -> float:
    """Return an upper bound on the probability that one gene is inaccurate on one pair.

    For short and long distances alike it is enough that these are clear: the first d0 + 1 edges
    from each leaf towards their MRCA; a path down to a leaf from each of the 2·d0 nodes passed,
    lasting at most (d0 + 1)·τ_max; and one from the MRCA by its parent, of (d0 + 3)·τ_max.
    """
    edge_count = 2 * (reach + 1) + 2 * reach * (reach + 1) + (reach + 3)
    return 1 - clear_path_bound(bounds.transfer_rate.high, edge_count * bounds.time.high)


def accuracy_bound(bounds: Bounds, reach: int, taxon_count: int, gene_count: int) -> float:
    """Return a lower bound on the probability that `median_graph_metric` is accurate."""
    return all_medians_bound(gene_error_bound(bounds, reach), gene_count, math.comb(taxon_count, 2))
