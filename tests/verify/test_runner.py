import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from distributed import LocalCluster

from hgtref.errors import InputError
from hgtref.verify import STATEMENTS, Check, Evidence, Outcome, Verdict, checks, verify
from hgtref.verify.errata import ERRATA, Interpretation
from hgtref.verify.methods.properties import for_all
from hgtref.verify.runner import FAMILY_WISE_ERROR_RATE, make_configs, select_statements
from tests.cli.running import hgtref

SOME = ["def2", "claim1", "def13"]


def entries(*arguments, **options):
    return [result.as_json() for result in verify(*arguments, **options)]


@pytest.fixture
def verify_single_check(monkeypatch):
    def run(check, **options):
        monkeypatch.setattr(checks, "CHECKS", (*STATEMENTS["claim1"].checks, check))
        (result,) = verify(["def1"], jobs=1, **options)
        return result

    return run


def test_verify_depends_on_seed_not_on_workers():
    alone = entries(SOME, seed=3, jobs=1)
    assert entries(SOME, seed=4, jobs=1) != alone
    assert entries(SOME, seed=3, jobs=2) == alone
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=1, threads_per_worker=2, scheduler_kwargs=scheduler, **local
    ) as dask:
        assert entries(SOME, seed=3, scheduler=dask.scheduler_address) == alone
        assert dask.scheduler.n_tasks > 0


def test_verify_json_ignores_hash_seed_and_writes_no_files(tmp_path):
    command = [sys.executable, "-m", "hgtref", "verify", "lemma6", "--json", "--threads", "1"]
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    done = subprocess.run(command, capture_output=True, check=True, cwd=tmp_path, env=environment)
    assert done.stdout.decode() == hgtref(*command[3:]).out
    (entry,) = json.loads(done.stdout)
    assert (entry["verdict"], entry["certified"]) == ("holds as corrected", True)
    assert [variant["rejected"] for variant in entry["false_variants"]] == [True, True]
    assert [erratum["printed"]["holds"] for erratum in entry["errata"]] == [False]
    assert list(tmp_path.iterdir()) == []


def test_report_lists_verdicts_evidence_and_counterexamples():
    status, out, _ = hgtref("verify", "def13", "lemma6", "--threads", 1)
    header, first, second = (" ".join(line.split()) for line in out.splitlines()[:3])
    assert status == 0
    assert header == "id statement verdict errata certified rejected cases"
    assert first == "def13 3-ball holds 94"
    assert second == "lemma6 Finding cherries holds as corrected E15 yes 2 of 2 64"
    assert all(text in out for text in ("hypothesis held in", "Machine-checked", "rejected ("))
    assert ERRATA["E15"].counterexample().instance in out
    assert "holds: 1; holds as corrected: 1; fails: 0" in out


def test_verify_rejects_unknown_id():
    status, out, err = hgtref("verify", "lemma7")
    assert (status, out) == (2, "")
    assert "no statement 'lemma7'" in err
    with pytest.raises(InputError):
        verify([""])


def test_select_statements_deduplicates_and_ignores_case():
    assert [s.id for s in select_statements(["Prop2", "def1", "prop2"])] == ["prop2", "def1"]
    assert select_statements("def1") == [STATEMENTS["def1"]]
    assert select_statements([]) == list(STATEMENTS.values())


@pytest.mark.parametrize("thorough", [False, True])
def test_configs_share_family_wise_error_rate(thorough):
    statistical = [check for check in checks.CHECKS if check.evidence == Evidence.STATISTICAL]
    every = [config for check in statistical for config in make_configs(check, 0, thorough)]
    assert sum(config.significance_level for config in every) == pytest.approx(
        FAMILY_WISE_ERROR_RATE
    )
    assert len({config.seed for config in every}) == len(every)


def test_verify_fails_rare_hypothesis(verify_single_check):
    result = verify_single_check(for_all("def1", conditional=True)(lambda draw: None))
    assert result.failures == ["<lambda>: its hypothesis held in only 0 of 1 cases"]


@pytest.mark.parametrize(
    ("run", "reason"),
    [(lambda config: Outcome(0), "no case was tried"), (lambda config: 1 / 0, "ZeroDivisionError")],
)
def test_verify_fails_empty_or_raising_check(verify_single_check, run, reason):
    result = verify_single_check(Check("def1", Evidence.EXACT, run))
    assert result.verdict == Verdict.FAILS
    assert reason in result.failures[0]


def test_verify_fails_statement_without_check(verify_single_check):
    assert verify_single_check(Check("def2", Evidence.EXACT, Outcome)).failures == [
        "it has no check"
    ]


def test_verify_merges_parts_of_thorough_check(verify_single_check):
    def run(config):
        return Outcome(10, "the last part" if config.part_index == config.part_count - 1 else None)

    seen = []
    check = Check("def1", Evidence.EXHAUSTIVE, run, parts=4)
    result = verify_single_check(check, thorough=True, progress=lambda _, share: seen.append(share))
    assert (result.cases, result.failures) == (40, ["run: the last part"])
    assert seen == [0.25, 0.5, 0.75, 1]


def test_verify_fails_unreproduced_erratum(monkeypatch):
    erratum = ERRATA["E13"]
    example = replace(erratum.counterexample(), printed=Interpretation(True, "all is well"))
    monkeypatch.setitem(ERRATA, "E13", replace(erratum, counterexample=lambda: example))
    (result,) = verify(["claim1"], jobs=1)
    assert result.failures[0].startswith("E13 is not reproduced")
