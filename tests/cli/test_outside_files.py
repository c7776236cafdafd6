"""Files in the forms that users bring, and published data. Both are kept outside the project."""

import csv
import re

import dendropy
import pytest

from hgtref import compare
from tests.cli.running import SHARED, hgtref, needs_shared

pytestmark = needs_shared
TABLE = SHARED / "forms" / "cases.tsv"
CASES = (
    list(csv.DictReader(TABLE.read_text().splitlines(), delimiter="\t")) if TABLE.exists() else []
)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_infer_gives_the_expected_outcome_for_each_form(case, monkeypatch):
    monkeypatch.chdir(TABLE.parent)
    status, out, err = hgtref("infer", *case["args"].split())
    if case["expect"] == "same":
        actual = compare(case["expected"], out)
        assert (status, actual.missing, actual.extra, actual.notes) == (0, 0, 0, ())
    else:
        assert (status, out) == (2, "")
        assert re.search(case["must_name"], err.splitlines()[-1], re.IGNORECASE)


@pytest.mark.parametrize(("name", "species"), [("mammals37", 37), ("core72", 72), ("fungi16", 16)])
def test_infer_output_for_published_data_is_read_by_dendropy(name, species):
    status, out, _ = hgtref("infer", SHARED / "data" / name / "genes.nwk.gz")
    assert status == 0
    assert len(dendropy.Tree.get(data=out, schema="newick").leaf_nodes()) == species
