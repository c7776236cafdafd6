import math

import pytest

from hgtref.paper.beyond.dependent_edges import dependent_conservation_bound
from hgtref.paper.distortions.lemma03_conserved_subtrees import conservation_bound


@pytest.mark.parametrize("weight", [0, 1e-10, 1e-8, 7e-7])
def test_dependent_bound_is_the_limit_of_the_sum_over_witnesses(weight):
    closure_bound, witness_sum = math.sqrt(2 * weight), 0
    for _ in range(200):
        witness_sum = 6 * closure_bound + math.comb(8, 2) * (closure_bound + witness_sum) ** 2
    assert 1 - dependent_conservation_bound(weight) == pytest.approx(witness_sum)
    assert dependent_conservation_bound(weight) <= conservation_bound(2 * weight)


def test_dependent_bound_ends_where_the_sum_diverges():
    limit = 1 / 784**2 / 2
    assert dependent_conservation_bound(limit) == pytest.approx(1 - 1 / 56 + 1 / 784)
    assert dependent_conservation_bound(1.0001 * limit) == 0
