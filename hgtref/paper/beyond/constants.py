"""The constants behind "a sufficiently small rate" and "Ω(log n) genes".

Rates are given as the edge weight a = λ_max·τ_max, the largest expected number of transfers on one
edge. These are the guarantees of the proofs; in simulations both algorithms tolerate higher rates.
The values for Theorem 1 assume that edges close independently, as the paper does (Proposition 3).
"""

import math
from collections.abc import Callable
from typing import Literal

from scipy.optimize import minimize_scalar

from hgtref.errors import InputError
from hgtref.paper.beyond.deeper_survival import compute_checkpoint_survival
from hgtref.paper.contractions import theorem1_cherry_picking
from hgtref.paper.distortions import theorem2_single_linkage
from hgtref.paper.distortions.lemma03_conserved_subtrees import conservation_bound, three_levels_up
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval

type Theorem = Literal["theorem1", "theorem2"]

_THEOREMS = {"theorem1": theorem1_cherry_picking, "theorem2": theorem2_single_linkage}
_BISECTION_STEPS = 30
_UNIT_TIME = Interval(1, 1)


def _find_largest_weight(is_allowed: Callable[[float], bool]) -> float:
    """Return the largest allowed edge weight below 1, to nine decimal places, by bisection."""
    low, high = 0.0, 1.0
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        low, high = (middle, high) if is_allowed(middle) else (low, middle)
    return low


def critical_weight(dilution_depth: int | None = None) -> float:
    """Return the largest edge weight at which Lemma 3's recursion has a positive fixed point.

    Parameters
    ----------
    dilution_depth : int, optional
        The depth of `deeper_dilution`. By default, the paper's rule is used.

    Examples
    --------
    >>> round(critical_weight(), 8), round(critical_weight(dilution_depth=5), 4)
    (0.00140224, 0.0213)
    """

    def compute_next_survival(survival: float, weight: float) -> float:
        if dilution_depth is None:
            return three_levels_up(survival, weight)
        return float(compute_checkpoint_survival(math.exp(-weight), survival, dilution_depth))

    def has_fixed_point(weight: float) -> bool:
        optimum = minimize_scalar(lambda q: -compute_next_survival(q, weight) / q, bounds=(0, 1))
        return bool(-optimum.fun >= 1)

    return _find_largest_weight(has_fixed_point)


def largest_conserving_weight(failure: float, levels: int | None = None) -> float:
    """Return the largest edge weight at which Lemma 3 holds with δ = `failure`.

    Parameters
    ----------
    failure : float
        The allowed probability that a node has no conserved diluted subtree.
    levels : int, optional
        The most edges from the node to a leaf. By default, any number.

    Examples
    --------
    >>> [round(largest_conserving_weight(1 / 8, levels), 4) for levels in (6, 9, 12)]
    [0.0085, 0.0052, 0.0038]
    """
    return _find_largest_weight(lambda weight: conservation_bound(weight, levels) >= 1 - failure)


def largest_clear_weight(edges: float, failure: float) -> float:
    """Return the largest edge weight at which Claim 1 holds for `edges` edges with δ* = `failure`.

    Examples
    --------
    The proof of Lemma 1 needs 5 edges, and those of Lemmas 5 and 6 need 9, with δ* = 0.01:

    >>> [round(largest_clear_weight(edges, 0.01), 5) for edges in (5, 9)]
    [0.00101, 0.00056]
    """
    return -math.log1p(-failure) / (2 * edges)


def vote_error(theorem: Theorem, edge_weight: float, levels: int | None = None) -> float:
    """Return η, a bound on the probability that a gene is wrong or abstains on one pair.

    It holds for every ρ_τ and ρ_μ.

    Parameters
    ----------
    theorem : {"theorem1", "theorem2"}
        The theorem whose proof gives the bound.
    edge_weight : float
        λ_max·τ_max.
    levels : int, optional
        The most edges from the root of a reconstructed subtree to a leaf. By default, any number.
    """
    bounds = Bounds(time=_UNIT_TIME, transfer_rate=Interval(0, edge_weight))
    error: float = _THEOREMS[theorem].vote_error_bound(bounds, levels)
    return error


def largest_weight(theorem: Theorem, levels: int | None = None) -> float:
    """Return the largest edge weight at which `vote_error` is below 1/2, as the proof needs.

    Examples
    --------
    >>> round(largest_weight("theorem1"), 5), round(largest_weight("theorem2"), 5)
    (0.0007, 0.0014)
    """
    return _find_largest_weight(lambda weight: vote_error(theorem, weight, levels) < 0.5)


def genes_for_medians(gene_error: float, medians: int, confidence: float) -> int:
    """Return a number of genes with which all medians are accurate, by a Chernoff bound.

    Parameters
    ----------
    gene_error : float
        The probability that one gene is wrong about one median.
    medians : int
        The number of medians.
    confidence : float
        The required probability that all of them are accurate.

    Raises
    ------
    InputError
        If `confidence` is not in (0, 1), or `gene_error` is not in [0, 1/2).

    Examples
    --------
    >>> genes_for_medians(gene_error=0.1, medians=1000, confidence=0.95)
    20
    """
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be in (0, 1), got {confidence}")
    if not 0 <= gene_error < 0.5:
        raise InputError(
            f"the bound guarantees nothing at gene_error {gene_error}, not in [0, 0.5)"
        )
    if gene_error == 0:
        return 1
    decay = -math.log(4 * gene_error * (1 - gene_error))
    return math.ceil(2 * math.log(medians / (1 - confidence)) / decay)


def genes_needed(
    theorem: Theorem, taxa: int, edge_weight: float, confidence: float, levels: int | None = None
) -> int:
    """Return a number of genes with which a theorem's proof guarantees the species tree.

    `taxa` is the number of species. The other parameters are those of `vote_error` and
    `genes_for_medians`.

    Raises
    ------
    InputError
        If `taxa` is less than 2, `confidence` is not in (0, 1), or `edge_weight` is too large.

    Examples
    --------
    >>> [genes_needed("theorem2", taxa, 0.001, confidence=0.95) for taxa in (100, 10_000)]
    [11, 18]
    """
    if taxa < 2:
        raise InputError(f"a species tree needs at least two species, got taxa={taxa}")
    median_count = _THEOREMS[theorem].median_count(taxa)
    return genes_for_medians(vote_error(theorem, edge_weight, levels), median_count, confidence)
