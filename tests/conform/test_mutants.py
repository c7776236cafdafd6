"""The vectors alone kill every mutant port, and pass the correct ones."""

import pytest

from hgtref.conform import OPERATIONS, Verdict, assert_conforms, check, runner
from hgtref.conform.cases.random_cases import draw_random_cases
from hgtref.conform.connections import InProcessConnection
from tests.conform.mistakes import DESCRIPTIONS, UNMUTATED_PORT, build_mutant_port


@pytest.mark.no_cover  # Tracing would more than double its time.
@pytest.mark.parametrize("mutation", DESCRIPTIONS)
def test_vectors_kill_and_identify_mutant(mutation, monkeypatch):
    port = build_mutant_port(mutation)
    op = next(iter(port))  # The drift test runs the mutation's other operations on their vectors.
    monkeypatch.setattr(runner, "SHRINK_TIMEOUT_SECONDS", 0.05)
    report = check(port, only=[op], cases=0)
    assert not report.passed
    assert report.findings[op].verdict == Verdict.WRONG
    assert report.findings[op].failure.case.is_valid == (mutation != "no-validation")
    assert mutation in report.findings[op].suspects


@pytest.mark.parametrize("op", [op for op in UNMUTATED_PORT if not OPERATIONS[op].is_sampler])
def test_unmutated_port_matches_reference(op):
    """This also checks the reference against a second implementation, on random cases."""
    unmutated = runner.Runner(InProcessConnection(UNMUTATED_PORT))
    cases = draw_random_cases(op, 12, seed=0)
    assert all(case.is_valid for case in cases)
    assert [unmutated.run_case(case) for case in cases] == [None] * len(cases)


def test_reference_passes_vectors():
    """Its samplers are seeded; a correct one would fail with probability at most 1e-8."""
    assert_conforms(OPERATIONS, complete=True, cases=0, skip_boundary=True)
