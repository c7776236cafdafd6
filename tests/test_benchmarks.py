"""The measures that the benchmarks report."""

import math
import sys

import numpy as np
import pytest
from scipy import stats

from hgtref.io.newick import parse_newick
from tests.benchmarks import accuracy, scaling
from tests.benchmarks.accuracy import Run
from tests.benchmarks.generate import simulate_sequences
from tests.benchmarks.taxonomy import count_broken_groups
from tests.benchmarks.timing import CommandError, measure_command
from tests.simulation.checks import ALPHA


def test_simulate_sequences_matches_jukes_cantor_with_gamma_rates():
    tree, site_count = parse_newick("((a:0.1,b:0.3):0.2,c:0.4);"), 20_000
    sequences = simulate_sequences(tree, site_count, np.random.default_rng(1))
    for node_a, node_b, distance in (2, 3, 0.4), (2, 4, 0.7):
        expected = 3 / 4 * (1 - 1 / (1 + 4 / 3 * distance))
        difference_count = int((sequences[node_a] != sequences[node_b]).sum())
        assert stats.binomtest(difference_count, site_count, expected).pvalue > ALPHA


@pytest.mark.parametrize(
    ("newick", "expected"),
    [
        ("((a1,a2),(b1,b2),(c1,x));", 0),
        ("(a1,(a2,((b1,(b2,x)),c1)));", 0),
        ("((a1,c1),(b1,b2),(a2,x));", 1),
        ("((a1,b1),(a2,b2),(c1,x));", 2),
        ("(a1,a2,b1,b2,c1,x);", 2),
    ],
)
def test_count_broken_groups_ignores_root_and_unclassified_leaves(newick, expected):
    leaves = "a1", "a2", "b1", "b2", "c1"
    taxonomy = {leaf: {"order": leaf[0].upper(), "family": leaf[0]} for leaf in leaves}
    assert count_broken_groups(newick, taxonomy) == (expected, 2)


def test_label_branches_pairs_support_with_truth():
    branches = accuracy.label_branches("((a,b),c,(d,e));", "((a,c)0.3,b,(d,e)0.9);")
    assert sorted(branches) == [(0.3, False), (0.9, True)]


def test_false_negative_table_sums_best_complete_baseline_per_condition(capsys):
    def build_case(**counts):
        return {tool: Run(count, math.nan, 1, 10) for tool, count in counts.items()}

    cases = {
        "hgt-a": [build_case(hgtref=1, x=5, y=2, z=0), build_case(hgtref=0, x=1, y=5)],
        "hgt-b": [build_case(hgtref=1, x=9, y=2)],
    }
    totals = {condition: accuracy.sum_runs(runs) for condition, runs in cases.items()}
    accuracy.print_false_negatives(totals, ["hgtref", "x", "y"])
    assert capsys.readouterr().out.endswith("| all hgt-* | 30 | 2 |  |  | 8 | 0.25 |\n")


@pytest.mark.parametrize("title", scaling.INPUTS)
def test_scaling_inputs_grow_in_proportion_to_size(title):
    build_genes, _ = scaling.INPUTS[title]
    small, large = ((parse_newick(build_genes(size, 1)).taxon >= 0).sum() for size in (50, 500))
    assert large / small == pytest.approx(10, rel=0.1)


def test_measure_command_distinguishes_timeout_from_failure():
    python = [sys.executable, "-c"]
    assert not measure_command([*python, "pass"]).is_timed_out
    assert measure_command([*python, "import time; time.sleep(600)"], 0.1).is_timed_out
    with pytest.raises(CommandError, match="ZeroDivisionError"):
        measure_command([*python, "1 / 0"], 600)
