"""Lemma 1 (Daskalakis and Roch, §3.1): short median distances are accurate.

Trace two leaves' genes back in time. Each follows its own species until it meets a recipient, so
if neither meets one within d0/2 of the present, the gene preserves a short distance and a long
one stays above d0. That holds for most genes, and so for the median.

Uses Definitions 2, 4, 8 and 9 and Claim 1. All of §3 takes one substitution rate, μ.
"""

import math
from collections.abc import Sequence
from itertools import combinations

from hgtref.paper.distortions.agglomeration import taxa_of
from hgtref.paper.distortions.concentration import all_medians_bound, compute_event_probability
from hgtref.paper.model.def02_species_metric import Metric, Pair, leaf_metric
from hgtref.paper.model.def08_bounded_rates import Bounds
from hgtref.paper.trees import Number, RootedTree
from hgtref.paper.trees.numbers import is_within, median


def compute_pairwise_medians(metrics: Sequence[Metric], taxa: Sequence[str]) -> dict[Pair, Number]:
    """Return each pair's lower median over the metrics that have it. The taxa are in order."""
    return {
        pair: median(metric[pair] for metric in metrics if pair in metric)
        for pair in combinations(taxa, 2)
    }


def median_metric(genes: Sequence[RootedTree]) -> dict[Pair, Number]:
    """Return the estimate d̂ of equation (1).

    >>> from hgtref.paper.trees import read_rooted
    >>> genes = [read_rooted(f"(a:{length},b:{length});") for length in (1, 1, 50)]
    >>> print(median_metric(genes)["a", "b"])
    2
    """
    return compute_pairwise_medians([leaf_metric(gene) for gene in genes], taxa_of(genes))


def distance_is_accurate(estimate: Number, true: Number, reach: Number, epsilon: Number) -> bool:
    """Return True if one estimate meets the lemma's bounds, for d0 = `reach`."""
    return is_within(estimate, true, epsilon) if true <= reach else estimate > reach - epsilon


def metric_is_accurate(
    estimate: Metric,
    species: RootedTree,
    reach: Number,
    epsilon: Number,
    substitution_rate: Number = 1,
) -> bool:
    """Return True if the lemma's event holds: every pair's estimate is accurate."""
    return all(
        distance_is_accurate(estimate[pair], substitution_rate * time, reach, epsilon)
        for pair, time in leaf_metric(species).items()
    )


def gene_error_bound(bounds: Bounds, reach: Number) -> float:
    """Return an upper bound on the probability that one gene is inaccurate on one pair."""
    return compute_event_probability(
        float(bounds.transfer_rate.high * reach / bounds.substitution_rate.low)
    )


def accuracy_bound(bounds: Bounds, reach: Number, taxon_count: int, gene_count: int) -> float:
    """Return a lower bound on the probability that `median_metric` is accurate."""
    return all_medians_bound(gene_error_bound(bounds, reach), gene_count, math.comb(taxon_count, 2))
