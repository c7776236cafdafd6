"""The "standard concentration bounds" that turn a claim about one gene into one about a median.

A median is accurate if more than half of the genes are. If each gene is independently inaccurate
with probability at most η < 1/2, then by Chernoff's bound half or more of N are inaccurate with
probability at most (4η(1 − η))^(N/2).
"""

import math


def compute_event_probability(weight: float) -> float:
    """Return the probability of at least one event, where `weight` events are expected."""
    return -math.expm1(-weight)


def all_medians_bound(gene_error: float, genes: int, medians: int) -> float:
    """Return a lower bound on the probability that all of several medians are accurate.

    >>> round(all_medians_bound(gene_error=0.1, genes=20, medians=1000), 3)
    0.963
    """
    error = min(gene_error, 0.5)
    return max(0.0, 1 - medians * math.pow(4 * error * (1 - error), genes / 2))
