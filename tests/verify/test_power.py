"""False variants, certificates and the inputs that give the checks their power."""

from pathlib import Path

import pytest
from scipy.stats import binom

from hgtref.paper.model.def07_contraction import worst_contraction
from hgtref.paper.model.def09_distortion import worst_distortion
from hgtref.paper.trees import unroot
from hgtref.verify import STATEMENTS, Check, Evidence, Outcome, Verdict, checks, naive, verify
from hgtref.verify.check import InconclusiveError, drop_hypothesis
from hgtref.verify.checks import recovery
from hgtref.verify.methods.brute_force import BruteForce, ClusterBruteForce
from hgtref.verify.methods.dilution_cases import EPSILON_FRACTION, FULL_BALL, iter_regrafts
from hgtref.verify.methods.statistics import POWER, claim_at_least
from hgtref.verify.methods.symbolic import check_all_reals

CERTIFIED = {
    check.statement for check in checks.CHECKS if check.scope and check.scope.proves_statement
}
PAGES = Path(__file__).parents[2] / "docs" / "statements"


def test_certificates_have_variants_certified_premises_and_written_proofs():
    assert len(CERTIFIED) >= 8
    assert {"lemma3", "claim2", "lemma4", "prop2"} <= CERTIFIED
    assert all(check.false_variants for check in checks.CHECKS if check.scope)
    for check in checks.CHECKS:
        if check.scope and check.scope.proves_statement:
            assert set(check.scope.premises) <= CERTIFIED
            assert "## Proof" in (PAGES / f"{check.statement}.md").read_text("utf-8")


def test_misleading_distortions_defeat_naive_algorithms():
    for arguments in recovery.DISTORTION_INPUTS:
        species, trees = recovery.build_misleading_genes(*arguments)
        genes = [worst_distortion(tree, EPSILON_FRACTION / 2) for tree in trees]
        for algorithm in naive.link_least_leaves, naive.link_exact_copies, naive.link_leaf_medians:
            assert algorithm([species]) == species.topology() != algorithm(genes)


def test_misleading_contractions_defeat_naive_algorithms():
    species, trees = recovery.build_misleading_genes(*recovery.CONTRACTION_INPUTS[-1])
    genes = [worst_contraction(tree, EPSILON_FRACTION) for tree in trees]
    for algorithm in naive.pick_exact_cherries, naive.join_leaf_medians:
        assert algorithm([unroot(species)]) == unroot(species) != algorithm(genes)


@pytest.mark.parametrize(
    ("variants", "reason"),
    [
        ([], "no false variant"),
        ([drop_hypothesis("Survives.", divisor=2)], "does not reject"),
        ([drop_hypothesis("Raises.", divisor=0)], "ZeroDivisionError"),
    ],
)
def test_verify_fails_without_rejected_variant(monkeypatch, variants, reason):
    def run(config, divisor=1):
        return Outcome(2 // divisor)

    check = Check("lemma5", Evidence.EXACT, run, false_variants=tuple(variants))
    monkeypatch.setattr(checks, "CHECKS", (*STATEMENTS["claim1"].checks, check))
    (result,) = verify(["lemma5"], jobs=1)
    assert result.verdict == Verdict.FAILS
    assert reason in result.failures[0]


def test_describe_power_gives_probability_detected_with_stated_power():
    claim = claim_at_least("it happens", [True] * 100, 0.9)
    defect = float(claim.describe_power(1e-6).split("≤ ")[1].split()[0])
    max_rejected = claim.compute_acceptance_region(1e-6).start - 1
    assert binom.cdf(max_rejected, 100, 0.9) < 1e-6 <= binom.cdf(max_rejected + 1, 100, 0.9)
    assert binom.cdf(max_rejected, 100, defect) == pytest.approx(POWER, abs=0.005)


def test_check_all_reals_finds_isolated_counterexample():
    outcome = check_all_reals([0], lambda path, _: not (3 * path.declare_real("x") == 1), "")  # noqa: SIM201
    assert "x = 1/3" in outcome.failure


def test_check_all_reals_rejects_unsatisfiable_hypothesis():
    with pytest.raises(InconclusiveError):
        check_all_reals([0], lambda path, _: (1 < path.declare_real("x") < 0) or None, "")


def test_cluster_brute_force_matches_definition():
    pattern = FULL_BALL.restricted("abcde")
    for rooted in iter_regrafts(pattern, "a"):
        for gene in rooted, unroot(rooted):
            expected = BruteForce().find_copies(pattern, gene)
            assert ClusterBruteForce().find_copies(pattern, gene) == expected
