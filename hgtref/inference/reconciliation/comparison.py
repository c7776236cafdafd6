"""Test which of several species trees the genes reject."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.inference.search.fit import Fit

SIGNIFICANCE_LEVEL = 0.05
_REPLICATE_COUNT = 10_000
_TIE_TOLERANCE = 1e-9


class TreeTest(NamedTuple):
    """One candidate tree, compared with the others."""

    log_likelihood: float
    """Relative to that of random gene trees."""
    difference: float
    """The best candidate's `log_likelihood` minus this one's."""
    p_value: float
    """Of the hypothesis that no other candidate has a higher expected log-likelihood."""
    is_rejected: bool


def compare_trees(fits: Sequence[Fit]) -> list[TreeTest]:
    """Return the test of each of `fits`, which share one model."""
    model = fits[0].model
    rows, weights = (
        np.array([fit.result.genes["log_likelihood"] for fit in fits]),
        model.families.records["weight"],
    )
    if model.copy_numbers:
        results = [model.evaluate_copy_numbers(fit.tree, model.copy_numbers) for fit in fits]
        rows += model.settings.copy_number_weight * np.array(
            [result.log_likelihoods for result in results]
        )
    totals, p_values = rows @ weights, compute_p_values(rows * weights, weights)
    return [
        TreeTest(total, float(totals.max() - total), p_value, p_value < SIGNIFICANCE_LEVEL)
        for total, p_value in zip(totals.tolist(), p_values.tolist(), strict=True)
    ]


def compute_p_values(log_likelihoods: FloatArray, weights: FloatArray) -> FloatArray:
    """Run the weighted Shimodaira–Hasegawa test on weighted values of shape (trees, genes).

    Sums over resampled genes are drawn from their Student limit.
    """
    tree_count, gene_count = log_likelihoods.shape
    if min(tree_count, gene_count) == 1:
        return np.ones(tree_count)
    totals = log_likelihoods.sum(axis=1)
    centred = log_likelihoods - np.outer(totals, weights / weights.sum())
    centred -= centred.mean(axis=0)
    factor = np.linalg.qr(centred.T, mode="r") * np.sqrt(gene_count / (gene_count - 1))
    rng = np.random.default_rng(0)
    sums = rng.standard_normal((_REPLICATE_COUNT, len(factor))) @ factor
    sums /= np.sqrt(rng.chisquare(gene_count - 1, (_REPLICATE_COUNT, 1)) / (gene_count - 1))
    p_values = np.ones(tree_count)
    for tree in np.flatnonzero(totals < totals.max() - _TIE_TOLERANCE):
        scale = np.linalg.norm(factor - factor[:, [tree]], axis=0) + _TIE_TOLERANCE
        observed = ((totals - totals[tree]) / scale).max()
        exceedances = (((sums - sums[:, [tree]]) / scale).max(axis=1) >= observed).sum()
        p_values[tree] = (exceedances + 1) / (_REPLICATE_COUNT + 1)
    return p_values
