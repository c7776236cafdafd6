from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm

from hgtref.paper.beyond.stronger_theorem3 import defeating_rate, escape_bound, escape_probability
from hgtref.paper.impossibility.theorem3_coupling import event_probability


def solve_full_chain(height, rate):
    """Track which edges of the swapped subtrees carry a lineage, without using symmetry."""
    edges = 2 ** (height + 1)
    distribution = np.eye(2**edges)[-1]
    for level in range(3 * height, 2 * height, -1):
        jumps = np.zeros((2**edges, 2**edges))
        for state, edge, donor in product(range(2**edges), range(edges), range(2**level)):
            if state >> edge & 1:
                arrival = 1 << donor if donor < edges else 0
                jumps[state, state & ~(1 << edge) | arrival] += rate / 2**level
        distribution = distribution @ expm(jumps - np.diag(jumps.sum(axis=1)))
        edges //= 2
        parents = [
            sum(1 << e for e in range(edges) if s >> 2 * e & 3) for s in range(len(distribution))
        ]
        distribution = np.bincount(parents, distribution)
    return distribution[0]


@pytest.mark.parametrize(("height", "rate"), [(1, 4), (2, 1.5)])
def test_escape_probability_matches_the_full_chain(height, rate):
    assert escape_probability(height, rate) == pytest.approx(solve_full_chain(height, rate))


@pytest.mark.parametrize("height", [1, 2, 3, 4])
def test_escape_probability_exceeds_both_bounds(height):
    assert escape_probability(height, 0) == escape_bound(height, 0) == 0
    for rate in 0.5, 2, 5:
        exact = escape_probability(height, rate)
        assert max(escape_bound(height, rate), event_probability(height, rate)) < exact < 1


@pytest.mark.parametrize("exponent", [0, 1, 2])
def test_defeating_rate_covers_polynomially_many_genes(exponent):
    for height in 1, 2, 3:
        failure = 1 - escape_bound(height, defeating_rate(exponent))
        assert failure * 8 ** (height * exponent) <= 0.5 + 1e-12
    assert 1 - escape_bound(1, defeating_rate(exponent)) == pytest.approx(0.5 / 8**exponent)


def test_in_moves_alone_allow_the_cube_root_of_n_genes():
    height, rate = 20, 2
    failure = 1 - event_probability(height, rate)
    assert failure * 2**height == pytest.approx(8 * rate, rel=1e-3)
