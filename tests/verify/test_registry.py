import importlib
import re
from pathlib import Path

import pytest

import hgtref.paper
from hgtref.verify import STATEMENTS, Evidence
from hgtref.verify.checks import CHECKS
from hgtref.verify.errata import ERRATA

COUNTS = {"def": 14, "lemma": 6, "claim": 2, "prop": 4, "theorem": 3}


def test_registry_has_29_ids():
    assert set(STATEMENTS) == {f"{kind}{i + 1}" for kind, n in COUNTS.items() for i in range(n)}


@pytest.mark.parametrize("statement", STATEMENTS.values(), ids=STATEMENTS)
def test_statement_has_citing_module_and_check(statement):
    citation = importlib.import_module(statement.module).__doc__.splitlines()[0]
    assert citation.startswith(f"{statement.label} (Daskalakis and Roch, §{statement.section}")
    assert statement.checks


def test_registry_is_topologically_sorted():
    ids = list(STATEMENTS)
    assert all(set(STATEMENTS[id_].uses) <= set(ids[:place]) for place, id_ in enumerate(ids))


def test_checks_have_unique_names_and_summaries():
    assert len({check.name for check in CHECKS}) == len(CHECKS)
    assert all(check.summary.endswith(".") and check.statement in STATEMENTS for check in CHECKS)


@pytest.mark.parametrize(
    ("evidence", "ids"),
    [
        (Evidence.EXHAUSTIVE, "prop2 prop4 lemma4 claim2"),
        (
            Evidence.STATISTICAL,
            "def4 claim1 lemma1 lemma3 lemma5 prop1 prop3 theorem1 theorem2 theorem3",
        ),
    ],
)
def test_statements_have_required_evidence(evidence, ids):
    assert set(ids.split()) <= {check.statement for check in CHECKS if check.evidence == evidence}


def test_errata_match_citations_in_reference():
    sources = (path.read_text("utf-8") for path in Path(hgtref.paper.__file__).parent.rglob("*.py"))
    assert {name for text in sources for name in re.findall(r"\bE\d+\b", text)} == set(ERRATA)
    assert all(set(erratum.statements) <= set(STATEMENTS) for erratum in ERRATA.values())
