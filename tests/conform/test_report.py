"""The outputs of a run: JUnit XML, saved failures and the benchmark."""

import json
import sys
from xml.etree import ElementTree

import pytest

from hgtref.cli import main
from hgtref.conform import OPERATIONS, Verdict, benchmark, check, replay
from hgtref.conform.cases import Tier, large
from hgtref.errors import InputError

SMALL_RUN = {"cases": 0, "skip_boundary": True}
ALWAYS_FALSE = """
import json, sys
for line in sys.stdin:
    print(json.dumps({"id": json.loads(line)["id"], "result": False}), flush=True)
"""


def read_junit_outcomes(text):
    suite = ElementTree.fromstring(text).find("testsuite")
    tags = {test.get("name"): [child.tag for child in test] for test in suite.iter("testcase")}
    return suite, tags


def test_as_junit_maps_each_verdict_and_escapes_text():
    def crash(history):
        raise NameError("<b>&\x1b\x00")

    def reject(tree):
        raise ValueError("]]>\x07")

    port = {"splits": OPERATIONS["splits"], "leaf_distances": reject, "prune": crash}
    suite, tags = read_junit_outcomes(check(port, **SMALL_RUN).as_junit())
    outcomes = [tags[op] for op in ("splits", "leaf_distances", "prune", "cherries")]
    assert outcomes == [[], ["failure"], ["error"], ["skipped"]]
    counts = [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")]
    assert counts == [len(OPERATIONS), 1, 1, len(OPERATIONS) - 3]
    assert "<b>&" in suite.find("testcase/error").text


@pytest.mark.parametrize("only", [[], ["splits"]])
def test_as_junit_fails_port_without_operations(only):
    suite, _ = read_junit_outcomes(check({}, only=only, **SMALL_RUN).as_junit())
    assert suite.get("failures") == suite.get("tests")


def test_conform_command_saves_failures_that_replay_reads(tmp_path, capsys):
    failures, junit = tmp_path / "failures.jsonl", tmp_path / "junit.xml"
    port = ["--", sys.executable, "-c", ALWAYS_FALSE]
    options = ["--only=leafsomorphic,contains_diluted", "--save-failures", str(failures)]
    assert main(["conform", *options, "--junit", str(junit), *port]) == 1
    assert read_junit_outcomes(junit.read_text())[0].get("failures") == "2"
    capsys.readouterr()
    assert main(["conform", "--replay", str(failures), "--json", *port]) == 1
    results = json.loads(capsys.readouterr().out)["operations"]
    assert [result["verdict"] for result in results] == ["wrong", "wrong"]
    assert replay(OPERATIONS, failures).passed


@pytest.mark.parametrize("option", ["--junit", "--save-failures"])
def test_conform_command_does_not_overwrite_port(option, tmp_path):
    script = tmp_path / "port.py"
    script.write_text(ALWAYS_FALSE)
    assert main(["conform", option, str(script), "--", sys.executable, str(script)]) == 2
    assert script.read_text() == ALWAYS_FALSE


def test_large_failure_replays_without_reference(tmp_path):
    """The port is correct up to the reference's limit, and answers False beyond it."""

    def is_species_phylogeny(tree):
        return tree.count(",") < 2_000 and OPERATIONS["is_species_phylogeny"](tree=tree)

    port, path = {"is_species_phylogeny": is_species_phylogeny}, tmp_path / "failures.jsonl"
    report = check(port, large=True, **SMALL_RUN)
    failure = report.findings["is_species_phylogeny"].failure
    assert (failure.verdict, failure.case.tier) == (Verdict.WRONG, Tier.LARGE)
    assert failure.case.args["tree"].count(",") > 2**16
    assert len(str(report)) < 10_000
    report.save_failures(path)
    assert not replay(port, path).passed
    assert replay({"is_species_phylogeny": lambda tree: True}, path).passed
    path.write_text(path.read_text().replace('"spec": "1.', '"spec": "2.'))
    with pytest.raises(InputError, match="line 1: spec"):
        replay(port, path)


def test_benchmark_times_only_correct_replies(monkeypatch):
    monkeypatch.setattr(large, "_BENCHMARK_SIZES", (16, 32, 64))
    monkeypatch.setattr(benchmark, "_CUTOFF_SECONDS", dict.fromkeys(benchmark._CUTOFF_SECONDS, 600))

    def leaf_distances(tree):
        return OPERATIONS["leaf_distances"](tree=tree) if tree.count(",") < 20 else []

    port = {"leaf_distances": leaf_distances, "splits": OPERATIONS["splits"]}
    report = check(port, benchmark=True, **SMALL_RUN)
    timed = {
        (timing.op, timing.size): {name for name, time in timing.seconds.items() if time}
        for timing in report.timings
    }
    assert timed == {
        ("leaf_distances", 16): {"port", "reference", "numba"},
        ("leaf_distances", 32): {"reference", "numba"},
        **{("splits", size): {"port", "reference"} for size in (16, 32, 64)},
    }
    assert report.findings["leaf_distances"].verdict == Verdict.WRONG
    assert "reference ms" in str(report)
    assert len(json.loads(json.dumps(report.as_json()))["benchmark"]) == len(timed)
