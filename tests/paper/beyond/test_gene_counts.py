import math
from itertools import combinations, islice, product

import numpy as np
import pytest
from scipy.stats import binom, multinomial

from hgtref.paper.beyond import gene_counts
from hgtref.paper.beyond.deeper_theorem2 import compute_vote_error_bound
from hgtref.paper.beyond.gene_counts import (
    compute_plurality_probability,
    find_dilution_gene_count,
    find_quartet_gene_count,
)
from hgtref.paper.beyond.quartet_voting import iter_quartet_distributions


def solve_full_chain(height, rate):
    """Track the edge of each of the four lineages, with one array axis for each lineage."""
    values = np.zeros((1, 1, 1, 1, 3))
    for level in range(1, height + 1):
        edges = np.indices((2**level,) * 4)
        values = values[*(edges // 2)]
        is_transient = np.ones(edges.shape[1:], bool)
        for first, second in combinations(range(4), 2):
            have_met = edges[first] == edges[second]
            values[have_met] = np.eye(3)[(first ^ second) - 1]
            is_transient &= ~have_met
        term = values
        for order in range(1, 25):  # The Taylor series of the matrix exponential.
            jumps = sum(term.mean(axis=lineage, keepdims=True) - term for lineage in range(4))
            term = jumps * is_transient[..., None] * rate / order
            values = values + term
    return values[*(edge << height - 3 for edge in (0, 1, 2, 4))]


def test_quartet_distribution_matches_the_full_chain():
    distributions = dict(islice(iter_quartet_distributions(0.3), 2))
    assert list(distributions) == [3, 4]
    for height, distribution in distributions.items():
        assert distribution == pytest.approx(solve_full_chain(height, 0.3), abs=1e-12)


def test_quartet_margin_decays_as_two_lineages_avoid_transfer():
    distributions = dict(islice(iter_quartet_distributions(0.5), 13))
    margins = [distributions[height][0] - distributions[height][1] for height in (14, 15)]
    assert margins[1] / margins[0] == pytest.approx(math.exp(-1), rel=0.01)
    assert sum(distributions[15]) == pytest.approx(1)


@pytest.mark.parametrize(
    "probabilities", [(0.5, 0.3, 0.2), (0.2, 0.1, 0.7), (1, 0, 0), (0.6, 0, 0.4)]
)
@pytest.mark.parametrize("gene_count", [1, 4, 31])
def test_plurality_probability_sums_the_multinomial(probabilities, gene_count):
    pairs = product(range(gene_count + 1), repeat=2)
    wins = [(gene_count - b - c, b, c) for b, c in pairs if gene_count - b - c > max(b, c)]
    expected = multinomial.pmf(wins, gene_count, probabilities).sum()
    actual = compute_plurality_probability(np.array(probabilities), gene_count)
    assert actual == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("correct", [0.4, 0.6, 0.9, 0.96])
def test_quartet_gene_count_is_the_least_odd_count(correct):
    probabilities = np.array([correct, (1 - correct) / 2, (1 - correct) / 2])
    gene_count = find_quartet_gene_count(probabilities, 0.95)
    assert gene_count % 2 == 1
    assert compute_plurality_probability(probabilities, gene_count) >= 0.95
    assert gene_count == 1 or compute_plurality_probability(probabilities, gene_count - 2) < 0.95


def test_gene_count_accepts_exactly_the_confidence():
    assert find_quartet_gene_count(np.array([1.0, 0, 0]), 1) == 1
    assert find_dilution_gene_count(0, 5, 9, 1) == 1


@pytest.mark.parametrize("height", [4, 7, 200])
def test_dilution_gene_count_is_the_least_that_the_union_bound_accepts(height):
    gene_count = find_dilution_gene_count(0.02, 5, height, 0.9)
    accurate = 1 - compute_vote_error_bound(0.02, 5, height - 1)
    pair_count = math.comb(2 ** (height + 1) - 1, 2)
    fewer, enough = (binom.cdf(n // 2, n, accurate) for n in (gene_count - 2, gene_count))
    assert fewer * pair_count > 0.1 >= enough * pair_count


def test_gene_count_is_none_beyond_the_limit(monkeypatch):
    assert find_dilution_gene_count(0.03, 5, 200, 0.9) is None
    monkeypatch.setattr(gene_counts, "MAX_GENE_COUNT", 4096)
    assert find_dilution_gene_count(0.02, 5, 200, 0.95) is None
    assert 2048 < find_dilution_gene_count(0.02, 5, 150, 0.95) < 4096
