"""Verdicts, shrinking and reports, for ports in the same process."""

import json
import re
from itertools import count
from pathlib import Path

import pytest

from hgtref.conform import OPERATIONS, Verdict, assert_conforms, check, replay
from hgtref.conform.cases import Tier
from hgtref.conform.cases.random_cases import draw_random_cases
from hgtref.conform.cases.vectors import load_vectors
from hgtref.errors import InputError
from hgtref.paper.trees import read_rooted
from tests.conform.mistakes import build_mutant_port

SPLITS = OPERATIONS["splits"]


def check_operation(op, function, cases=0):
    return check({op: function}, only=[op], cases=cases, seed=0, skip_boundary=True).findings[op]


def test_check_fails_port_without_operations():
    report = check({}, cases=0)
    assert {each.verdict for each in report.findings.values()} == {Verdict.NOT_IMPLEMENTED}
    assert not report


def test_check_passes_partial_port_unless_more_is_required():
    port = {"splits": SPLITS}
    report = check(port, cases=5, seed=3)
    assert report.passed
    assert report.findings["splits"].counts[Tier.RANDOM].passed_count > 1
    assert re.search(r"PASSED: 1 passed, .* seed 3", str(report))
    assert not check(port, only=["splits", "prune"], cases=0, skip_boundary=True).passed
    with pytest.raises(AssertionError, match="not implemented"):
        assert_conforms(port, complete=True, cases=0, skip_boundary=True)


def test_check_reports_partly_implemented_operation():
    def answer_short_requests(tree):
        if len(tree) > 20:
            raise NotImplementedError
        return SPLITS(tree=tree)

    assert check_operation("splits", answer_short_requests).verdict == Verdict.INCOMPLETE


@pytest.mark.parametrize("answer", [None, NotImplementedError])
def test_check_detects_memorized_vectors(answer):
    memorized = {case.args["tree"] for case in load_vectors("splits")}

    def answer_from_memory(tree):
        if tree not in memorized and answer:
            raise answer
        return SPLITS(tree=tree) if tree in memorized else []

    assert check_operation("splits", answer_from_memory).verdict == Verdict.PASSED
    result = check_operation("splits", answer_from_memory, cases=20)
    assert result.verdict == (Verdict.INCOMPLETE if answer else Verdict.WRONG)
    assert result.failure.case.source.startswith("a random case of seed 0")


def test_draw_random_cases_depends_on_seed():
    first, same, other = (draw_random_cases("apply_transfers", 8, seed) for seed in (1, 1, 2))
    assert first == same
    assert [case.args for case in first] != [case.args for case in other]


@pytest.mark.parametrize(
    ("op", "result", "message"),
    [
        ("contains_diluted", 1, "boolean"),
        ("apply_transfers", "(a,b", "cannot be parsed"),
        ("find_diluted", [], "not the leaves of a copy"),
        ("find_diluted", ["nobody"], "not the leaves of a copy"),
        ("sample_transfers", [], "count is"),
    ],
)
def test_check_explains_malformed_result(op, result, message):
    assert message in check_operation(op, lambda **args: result).failure.problem


def test_check_explains_accepted_invalid_input():
    text = check_operation("splits", build_mutant_port("no-validation")["splits"]).format_failure()
    assert 'expected  {"error": {"code": "invalid_input"}}' in text
    assert "note      No tree." in text


def test_check_reports_exception_with_location():
    result = check_operation("splits", lambda tree: [][0])
    assert result.verdict == Verdict.CRASHED
    assert "IndexError" in result.format_failure()
    assert "test_checking.py" in result.format_failure()


def test_check_does_not_shrink_intermittent_failure():
    calls = count()
    result = check_operation("splits", lambda tree: None if next(calls) == 5 else SPLITS(tree=tree))
    assert "keep state" in result.failure.problem


def replay_case(tmp_path, port, case):
    path = tmp_path / "requests.jsonl"
    path.write_text(json.dumps({"id": 1, "op": case.op, "args": case.args}))
    return replay(port, path).findings[case.op].failure


@pytest.mark.parametrize(
    ("op", "mutation", "labels", "items"),
    [
        ("median_distances", "upper-median", 2, {"genes": 2}),
        ("theorem1", "last-tie", 4, {"genes": 1}),
        ("contains_diluted", "no-dilution", 4, {}),
        ("apply_transfers", "donor-moves", 3, {"transfers": 1}),
        ("build_truncation", "complete-linkage", 3, {"distances": 3}),
    ],
)
def test_replay_shrinks_largest_vector_to_minimal_case(tmp_path, op, mutation, labels, items):
    port = build_mutant_port(mutation)
    largest = [case for case in load_vectors(op) if mutation in case.killed_mutants][-1]
    small = replay_case(tmp_path, port, largest).case
    assert len(set(re.findall(r'(?<=[(,"])[a-z](?=[,):"])', json.dumps(small.args)))) == labels
    assert {name: len(small.args[name]) for name in items} == items
    assert replay_case(tmp_path, port, small).case.args == small.args
    assert replay_case(tmp_path, OPERATIONS, small) is None


def test_shrinking_keeps_relevant_labels():
    result = check_operation("splits", build_mutant_port("natural-order")["splits"])
    leaves = read_rooted(result.failure.case.args["tree"]).leaves
    assert len(leaves) == 4
    assert leaves != set("abcd")


@pytest.mark.parametrize(
    ("port", "settings", "message"),
    [
        ({}, {"only": ["theorem9"]}, "no operation 'theorem9'"),
        ({}, {"cases": -1}, "cases"),
        ({}, {"timeout": 0}, "timeout"),
        ("./port --flag", {}, "list of arguments"),
        ([], {}, "empty"),
    ],
)
def test_check_rejects_invalid_settings(port, settings, message):
    with pytest.raises(InputError, match=message):
        check(port, **settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no requests"),
        ("\n{", "line 2: each line must be one request in JSON: .* at column 2"),
        ('{"id": 1, "op": "splits", "args": {}}', "line 1: args: .tree. is a required"),
        ('{"id": 1, "op": "split", "args": {}}', "line 1: there is no operation"),
        ('{"id": 1, "op": "twin_trees", "args": {"height": 9}}', "line 1: .*limit"),
    ],
)
def test_replay_rejects_malformed_file(tmp_path, text, message):
    (tmp_path / "requests").write_text(text)
    with pytest.raises(InputError, match=message):
        replay(OPERATIONS, tmp_path / "requests")


def test_howto_example_matches_report():
    page = (Path(__file__).parents[2] / "docs/howto/port.md").read_text(encoding="utf-8")
    source = re.search(r"```python\n(.*?)```", page, re.S)[1]
    mutant, corrected = ({"__name__": "my_port"} for _ in range(2))
    exec(source, mutant)
    exec(source.replace("len(values) // 2", "(len(values) - 1) // 2"), corrected)
    report = check(mutant, only=["median_distances"], cases=0)
    assert report.findings["median_distances"].format_failure() in page
    assert_conforms(corrected, only=["median_distances"], cases=10, seed=0, skip_boundary=True)
