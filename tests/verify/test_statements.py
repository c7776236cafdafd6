"""The registry's checks, as tests: `pytest -k lemma4` runs those of one statement."""

import pytest

from hgtref.verify import STATEMENTS, Verdict, verify

CERTIFIED = [
    "claim2",
    "lemma1",
    "lemma2",
    "lemma3",
    "lemma4",
    "lemma6",
    "prop2",
    "prop4",
    "theorem3",
]
CASES = [pytest.param(id_, marks=pytest.mark.statement(id_)) for id_ in STATEMENTS]


@pytest.mark.parametrize("statement", CASES)
def test_statement_passes_its_checks(statement):
    (result,) = verify([statement], jobs=1)
    assert result.failures == []
    assert result.certified == (statement in CERTIFIED)
    assert result.verdict == (Verdict.CORRECTED if result.statement.errata else Verdict.HOLDS)
