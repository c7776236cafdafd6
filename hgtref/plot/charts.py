"""Binomial proportions with exact confidence intervals."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binomtest

from hgtref.errors import InputError

_PROPORTION_LIMITS = -0.03, 1.03


def exact_interval(
    successes: ArrayLike, trials: ArrayLike, confidence: float = 0.95
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the Clopper–Pearson interval of each proportion.

    Parameters
    ----------
    successes, trials : array_like
        Integer counts, broadcast against each other.
    confidence : float
        The confidence level, strictly between 0 and 1.

    Returns
    -------
    low, high : ndarray
        The interval bounds.

    Raises
    ------
    InputError
        If the counts are not integers with 0 <= `successes` <= `trials` and `trials` >= 1, or
        `confidence` is out of range.

    Examples
    --------
    >>> [round(float(bound), 3) for bound in exact_interval(20, 20)]
    [0.832, 1.0]
    """
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be strictly between 0 and 1, got {confidence}")
    success_counts, trial_counts = np.asarray(successes), np.asarray(trials)
    interval = binomtest(success_counts, trial_counts).proportion_ci(confidence, method="exact")
    if np.isnan(interval.low).any():
        raise InputError(
            "successes and trials must be integers with 0 <= successes <= trials and trials >= 1, "
            f"got successes={success_counts}, trials={trial_counts}"
        )
    return np.asarray(interval.low), np.asarray(interval.high)


def plot_shares(
    axes: Axes,
    x: ArrayLike,
    successes: ArrayLike,
    trials: ArrayLike,
    label: str = "",
    *,
    joined: bool = True,
) -> None:
    """Plot the proportions `successes / trials` with exact 95% confidence intervals.

    Parameters
    ----------
    axes : Axes
        The axes to draw on.
    x : array_like
        The horizontal coordinate of each proportion.
    successes, trials : array_like
        Counts, as for `exact_interval`.
    label : str
        The legend label.
    joined : bool
        Whether to connect the points with a line.
    """
    low, high = exact_interval(successes, trials)
    proportions = np.divide(successes, trials)
    (line,) = axes.plot(x, proportions, linestyle="-" if joined else "", label=label, linewidth=1.4)
    axes.vlines(x, low, high, color=line.get_color(), linewidth=1, alpha=0.6)
    axes.set_ylim(*_PROPORTION_LIMITS)
