"""The relaxed clock: each level has independent gamma factors of mean 1."""

import numpy as np
import pytest
from scipy import stats

import hgtref
from tests.simulation.checks import ALPHA, FIVE_TAXA, assert_matches_reference, matches_cdf

VARIANCE = 0.25
FACTOR_CDF = stats.gamma(1 / VARIANCE, scale=VARIANCE).cdf


def simulate_factors(**options):
    """Return the ratio of each gene tree branch's length to its length under a strict clock."""
    common = {"genes": 3000, "rate": 0.5, "species": FIVE_TAXA}
    strict = hgtref.simulate(**common).genes
    relaxed = hgtref.simulate(**common, substitution_rate=0.1, **options).genes
    return (relaxed.length / strict.length / 0.1).reshape(len(strict), -1)[:, 1:]


def test_clock_gene_scales_whole_gene():
    factors = simulate_factors(clock_gene=VARIANCE)
    assert np.allclose(factors, factors[:, :1])
    assert matches_cdf(factors[:, 0], FACTOR_CDF)


def test_clock_branch_scales_branches_independently():
    factors = simulate_factors(clock_branch=VARIANCE)
    assert matches_cdf(factors.ravel(), FACTOR_CDF)
    assert matches_cdf(factors.sum(axis=1), stats.gamma(8 / VARIANCE, scale=VARIANCE).cdf)
    assert stats.pearsonr(factors[1:, 0], factors[:-1, 0]).pvalue > ALPHA


def test_clock_species_scales_substitution_tree():
    run = hgtref.simulate(1500, 1, 0, substitution_rate=0.1, clock_species=VARIANCE)
    assert matches_cdf((run.substitution_tree.length / run.species.length)[1:] / 0.1, FACTOR_CDF)


@pytest.mark.interpreted
def test_clock_species_matches_reference_under_transfer():
    run = hgtref.simulate(9, 10, 0.5, substitution_rate=0.1, clock_species=VARIANCE)
    rates = np.nan_to_num(run.substitution_tree.length / run.species.length, nan=1)
    assert_matches_reference(run.genes, run.species, run.transfers, rates)
