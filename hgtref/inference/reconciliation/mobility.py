"""Each gene's transfer rate, relative to the mean, by empirical Bayes."""

from hgtref._core.arrays import FloatArray

_MIN_RATE_VARIANCE = 0.05
_TAIL_PROBABILITY = 0.025


def estimate_mobility(
    counts: FloatArray, count_variances: FloatArray, exposures: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each gene's rate and its 95% interval, under a gamma distribution among genes.

    `counts` and `count_variances` are the posterior moments of the numbers of transfers, and
    `exposures` the total durations of the genes' lineages.
    """
    from scipy.special import gammaincinv

    expected = exposures * (counts.sum() + 1) / exposures.sum()
    dispersion = 1 + count_variances / (counts + 1)
    excess = (((counts - expected) ** 2 + count_variances) / expected - 1).sum() / expected.sum()
    prior = 1 / max(excess, _MIN_RATE_VARIANCE)
    shape, rate = prior + counts / dispersion, prior + expected / dispersion
    rate *= (shape / rate).mean()
    lower, upper = (gammaincinv(shape, tail) for tail in (_TAIL_PROBABILITY, 1 - _TAIL_PROBABILITY))
    return shape / rate, lower / rate, upper / rate
