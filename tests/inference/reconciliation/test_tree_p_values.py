import numpy as np
import pytest
from scipy.stats import ttest_rel

from hgtref.inference.reconciliation.comparison import compute_p_values


@pytest.mark.parametrize("gene_count", [4, 100])
def test_p_value_of_two_trees_is_that_of_a_paired_t_test(gene_count):
    """The tolerance is 5 standard errors, for a false-alarm rate below 1e-6."""
    values = np.random.default_rng(1).normal(size=(2, gene_count))
    values = values[values.sum(axis=1).argsort()]
    expected = ttest_rel(*values, alternative="less").pvalue
    assert compute_p_values(values, np.ones(gene_count)) == pytest.approx([expected, 1], abs=0.025)


def test_p_value_is_one_for_identical_trees():
    assert compute_p_values(np.tile(np.arange(5.0), (2, 1)), np.ones(5)).tolist() == [1, 1]
