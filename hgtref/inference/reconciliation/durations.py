"""The duration of each unrooted branch, from two relaxed clocks: substitutions and transfers."""

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.reconciliation.clock import Durations, compute_root_log_likelihoods
from hgtref.inference.reconciliation.measurement import measure_branches
from hgtref.inference.search.fit import Fit

_RATE_VARIANCES = np.geomspace(0.002, 1, 8)
"""The equally probable variances of the substitution rate among branches."""
_MIN_TRANSFER_VARIANCE = 0.1
"""Of the transfer rate among branches."""
_COUNT_DISPERSION = 2.0
"""The variance of an inferred number of transfers, over its mean."""
_DURATION_OFFSET = 0.5
"""A duration `t` has a variance in proportion to `t (t + _DURATION_OFFSET)`."""
_MIN_VARIANCE = 1e-4
_VARIANCE_FACTOR = 1.5
"""Allows for the heavy tails of a length divided by a rate, and for errors that branches share."""


def estimate_durations(fit: Fit) -> Durations:
    """Return the durations of the branches of `fit.tree`, in units of their mean."""
    tree, (lengths, counts, exposure) = fit.tree, measure_branches(fit)
    duration = _join_root_branches(tree, (counts + 1) / (exposure + 1))
    count_variance = _COUNT_DISPERSION / (_join_root_branches(tree, counts) + 1)
    if lengths is None:
        return _build_durations(duration, _MIN_TRANSFER_VARIANCE + count_variance)
    length = _join_root_branches(tree, lengths.length / lengths.length[1:].mean())
    ends, variance = [1, tree.sibling[1]], lengths.relative_variance.copy()
    variance[ends] = variance[ends].min()
    variance += _fit_rate_variance(tree, length, variance)
    excess = np.mean((np.log(duration[1:] / length[1:])) ** 2 - (variance + count_variance)[1:])
    count_variance += max(excess, _MIN_TRANSFER_VARIANCE)
    fraction = count_variance / (count_variance + variance)
    return _build_durations(duration * (length / duration) ** fraction, variance * fraction)


def _join_root_branches(tree: DatedTree, values: FloatArray) -> FloatArray:
    return np.where(tree.parent == 0, values[tree.parent == 0].sum(), values)


def _build_durations(duration: FloatArray, relative_variance: FloatArray) -> Durations:
    variance = _VARIANCE_FACTOR * relative_variance * duration * (duration + _DURATION_OFFSET)
    return Durations(duration, variance + _MIN_VARIANCE)


def _fit_rate_variance(tree: DatedTree, length: FloatArray, error_variance: FloatArray) -> float:
    """Return the posterior mean of the variance of rates, over all roots."""
    models = (_build_durations(length, error_variance + value) for value in _RATE_VARIANCES)
    scores = np.array([compute_root_log_likelihoods(tree, model) for model in models])
    return float(np.average(_RATE_VARIANCES, weights=np.exp(scores - scores.max()).sum(axis=1)))
