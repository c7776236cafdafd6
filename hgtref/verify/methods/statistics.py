"""Exact binomial tests of simulated frequencies, with Clopper–Pearson intervals and power."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scipy.stats import binom, binomtest

from hgtref.verify.check import CheckConfig, InconclusiveError, Outcome

POWER = 0.95
"""The probability with which a check detects the defect that it reports as detectable."""
_REPORTED_CLAIM_COUNT = 2


@dataclass(frozen=True)
class BinomialClaim:
    """The frequency of an event in independent trials, and the claim about its probability."""

    event: str
    success_count: int
    trial_count: int
    probability: float
    is_lower_bound: bool

    def __str__(self) -> str:
        return (
            f"{self.event} in {self.success_count} of {self.trial_count}, "
            f"against p {'≥' if self.is_lower_bound else '='} {self.probability:.4g}"
        )

    def compute_acceptance_region(self, significance_level: float) -> range:
        """Return the success counts that do not reject the claim."""
        count, probability = self.trial_count, self.probability
        if self.is_lower_bound:
            return range(max(int(binom.ppf(significance_level, count, probability)), 0), count + 1)
        low, high = binom.interval(1 - significance_level, count, probability)
        return range(int(low), int(high) + 1)

    def describe_power(self, significance_level: float) -> str:
        """Return the true probabilities at which the test rejects with probability `POWER`."""
        region, count = self.compute_acceptance_region(significance_level), self.trial_count
        limits = []
        if region.start > 0:
            # P(X ≤ k) = POWER where P(X ≥ k + 1) = 1 − POWER: the one-sided lower limit for k + 1.
            interval = binomtest(region.start, count, alternative="greater").proportion_ci
            limits.append(f"≤ {interval(POWER).low:.3g}")
        if region.stop <= count:
            interval = binomtest(region.stop - 1, count, alternative="less").proportion_ci
            limits.append(f"≥ {interval(POWER).high:.3g}")
        return f"P({self.event}) {' or '.join(limits)} in place of {self.probability:.3g}"


def claim_at_least(event: str, outcomes: Iterable[bool], bound: float) -> BinomialClaim:
    """Claim that `event` has probability at least `bound`."""
    results = list(outcomes)
    return BinomialClaim(event, sum(results), len(results), bound, is_lower_bound=True)


def claim_exactly(
    event: str, success_count: int, trial_count: int, probability: float
) -> BinomialClaim:
    """Claim that `event` has exactly this probability."""
    return BinomialClaim(event, success_count, trial_count, probability, is_lower_bound=False)


def run_binomial_tests(
    config: CheckConfig, case_count: int, claims: Sequence[BinomialClaim]
) -> Outcome:
    """Test the claims with a Bonferroni correction, and report the power for the first two.

    Raises
    ------
    InconclusiveError
        If no success count could reject one of the claims.
    """
    level = config.significance_level / len(claims)
    for claim in claims:
        region = claim.compute_acceptance_region(level)
        if len(region) > claim.trial_count:
            raise InconclusiveError(f"too few trials to reject the claim: {claim}")
        if claim.success_count not in region:
            low, high = binomtest(claim.success_count, claim.trial_count).proportion_ci(1 - level)
            return Outcome(
                case_count, f"{claim}; the confidence interval is {low:.4g} to {high:.4g}"
            )
    reported, others = claims[:_REPORTED_CLAIM_COUNT], claims[_REPORTED_CLAIM_COUNT:]
    defects = "; ".join(claim.describe_power(level) for claim in reported)
    return Outcome(
        case_count,
        detail="; ".join(map(str, reported)) + (f", and {len(others)} more" if others else ""),
        detectable_defect=f"Detects with power {POWER:.0%}: {defects}.",
    )
