"""The statistical tests of samplers have exact p-values, and have power."""

import random
from functools import partial

import pytest
from scipy import stats

from hgtref.conform import OPERATIONS
from hgtref.conform.cases import Case
from hgtref.conform.cases.boundary import make_sampler_arguments
from hgtref.conform.cases.interval_tree import IntervalTree, Shape
from hgtref.conform.cases.random_cases import draw_random_cases
from hgtref.conform.comparison import find_result_error
from hgtref.conform.distribution import CountStatistic
from tests.conform.mistakes import UNMUTATED_PORT

THREE = "((a:1,b:1):1,c:2);"


@pytest.mark.parametrize("observed", [0, 1, 7, 20])
def test_count_statistic_p_value_is_exact_and_two_sided(observed):
    for trials, distribution in (None, stats.poisson(5)), (20, stats.binom(20, 0.25)):
        expected = min(1, 2 * distribution.cdf(observed), 2 * distribution.sf(observed - 1))
        assert CountStatistic("", observed, 5, trials).p_value == pytest.approx(expected)


def test_count_statistic_handles_degenerate_distributions():
    counts = (
        CountStatistic("", 1, 0),
        CountStatistic("", 0, 0),
        CountStatistic("", 9, 10, 10),
        CountStatistic("", 10, 10, 10),
    )
    assert [count.p_value for count in counts] == [0, 1, 0, 1]


def find_sample_error(op, sample, **changes):
    args = {"species": THREE, "rate": 1, "edge_rates": [], "count": len(sample), "seed": 0}
    return find_result_error(Case(op, args | changes), sample)


def test_sample_transfers_detects_rate_error_of_ten_percent():
    """Seeded. The correct rate would fail with probability at most 1e-9."""
    sample = UNMUTATED_PORT["sample_transfers"](
        species=THREE, rate=1, edge_rates=[], count=2000, seed=0
    )
    assert find_sample_error("sample_transfers", sample) is None
    assert "transfers" in find_sample_error("sample_transfers", sample, rate=1.1)
    assert find_sample_error("sample_transfers", sample[:10] * 200)


def test_sample_gene_trees_accepts_independent_sampler():
    """Seeded. It would fail with probability at most 1e-9."""
    (case,) = draw_random_cases("sample_gene_trees", 1, seed=0)
    args = case.args | {"count": 500}
    assert find_sample_error(case.op, UNMUTATED_PORT[case.op](**args), **args) is None


@pytest.mark.parametrize(
    ("op", "gene", "message"),
    [
        ("sample_transfers", [{"time": 0.5, "recipient": ["a"], "donor": ["c"]}], "no edge [a]"),
        ("sample_transfers", [{"time": 0.5, "recipient": ["c"], "donor": ["z"]}], "no edge [z]"),
        ("sample_gene_trees", "(a:1,b:1,c:1);", "not a binary tree"),
        ("sample_gene_trees", "((a:1,b:1):1,c:1);", "not ultrametric"),
        ("sample_gene_trees", "((a:1,b:1):2,c:3);", "older than"),
    ],
)
def test_sample_validation_rejects_impossible_gene(op, gene, message):
    assert message in find_sample_error(op, [gene])


@pytest.mark.parametrize("op", ["sample_transfers", "sample_gene_trees"])
def test_sample_validation_detects_donors_limited_to_first_leaves(op):
    """Seeded. The unmodified sampler would fail with probability at most 1e-9."""
    tree = IntervalTree.generate(Shape.BALANCED, 16, random.Random(0))
    tree = tree.shift_heights({node: 2 - node.height for node in tree.cherries})
    args = make_sampler_arguments(tree.serialize(), 200, t15=1)
    sample = UNMUTATED_PORT["sample_transfers"](**args)

    def find_error(transfer_lists):
        if op == "sample_gene_trees":
            apply = partial(OPERATIONS["apply_transfers"], species=args["species"], edge_rates=[])
            transfer_lists = [apply(transfers=transfers) for transfers in transfer_lists]
        return find_result_error(Case(op, args), transfer_lists)

    def wrap_donor(transfer):
        return transfer | {"donor": [f"t{int(transfer['donor'][0][1:]) % 8:02}"]}

    assert find_error(sample) is None
    assert "clade" in find_error([list(map(wrap_donor, transfers)) for transfers in sample])
