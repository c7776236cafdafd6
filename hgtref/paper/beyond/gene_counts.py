"""The genes that quartet voting needs and that deeper dilution needs, on complete trees.

The comparison favours quartet voting. Its count is a lower bound, for the one quartet of
`quartet_voting` alone. The count for Theorem 2 is an upper bound, for the whole tree. Both are
computed from binomial distributions in floating point, without sampling.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from scipy.stats import binom

from hgtref._core.arrays import FloatArray
from hgtref.paper.beyond.deeper_theorem2 import compute_vote_error_bound
from hgtref.paper.distortions.theorem2_single_linkage import median_count

MAX_GENE_COUNT = 2**32
"""The searches return None if no smaller number of genes is enough."""

_NEGLIGIBLE_TAIL = 1e-12


def compute_plurality_probability(probabilities: FloatArray, gene_count: int) -> float:
    """Return the probability that the first of three topologies gets strictly the most votes.

    Examples
    --------
    >>> round(compute_plurality_probability(np.array([0.5, 0.25, 0.25]), gene_count=3), 6)
    0.5
    """
    correct, second, third = probabilities
    fewest = binom.ppf(_NEGLIGIBLE_TAIL, gene_count, correct)
    most = binom.isf(_NEGLIGIBLE_TAIL, gene_count, correct)
    votes = np.arange(fewest, most + 1)
    others = gene_count - votes
    fraction = second / (second + third) if second else 0
    # The second topology has fewer votes than the first, and leaves the third fewer too.
    wins = binom.cdf(votes - 1, others, fraction) - binom.cdf(others - votes, others, fraction)
    return float(binom.pmf(votes, gene_count, correct) @ wins.clip(0))


def find_quartet_gene_count(probabilities: FloatArray, confidence: float) -> int | None:
    """Return the odd number of genes at which one quartet's vote reaches `confidence`.

    Parameters
    ----------
    probabilities : ndarray
        The probabilities of the true topology and of the two others, in one gene.
    confidence : float
        The required probability that the true topology wins.
    """
    return _find_gene_count(
        lambda gene_count: compute_plurality_probability(probabilities, gene_count) >= confidence
    )


def find_dilution_gene_count(rate: float, depth: int, height: int, confidence: float) -> int | None:
    """Return an odd number of genes with which Theorem 2 recovers the whole tree, or None.

    A median is accurate if more than half of the genes are. The union bound is over all pairs of
    species nodes.

    Parameters
    ----------
    rate : float
        The HGT rate λ, on unit edges.
    depth : int
        The dilution depth.
    height : int
        The height of the complete tree, which has 2^height species.
    confidence : float
        The required probability of recovery.

    Examples
    --------
    >>> find_dilution_gene_count(0.02, depth=5, height=200, confidence=0.95)
    4537
    """
    error = compute_vote_error_bound(rate, depth, height - 1)
    allowed = (1 - confidence) / median_count(2**height)
    return _find_gene_count(
        lambda gene_count: bool(binom.sf(gene_count // 2, gene_count, error) <= allowed)
    )


def _find_gene_count(is_enough: Callable[[int], bool]) -> int | None:
    """Return an odd count that is enough while 2 fewer are not, by doubling and then bisection."""
    stop = 2
    while not is_enough(stop - 1):
        if stop == MAX_GENE_COUNT:
            return None
        stop *= 2
    counts = range(1, stop, 2)
    return counts[bisect_left(counts, True, key=is_enough)]
