"""Follow the tutorial in a shell, as it is written, and check what it claims."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import hgtref
from tests.api.highway_case import read_table

REPOSITORY = Path(__file__).parents[2]
PAGE = (REPOSITORY / "docs" / "howto" / "tutorial.md").read_text(encoding="utf-8")


def list_code_blocks(language):
    return re.findall(rf"^```{re.escape(language)}\n(.*?)^```$", PAGE, re.DOTALL | re.MULTILINE)


def test_tutorial_finds_the_simulated_tree_root_and_highway(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    _, *commands = list_code_blocks("sh")  # the first block installs
    prelude = f'hgtref() {{ {shlex.quote(sys.executable)} -m hgtref "$@"; }}\n'
    environment = {**os.environ, "PYTHONPATH": str(REPOSITORY)}
    arguments = ["sh", "-ec", prelude + "".join(commands)]
    outcome = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
    assert outcome.stdout.startswith("0 missing, 0 extra")
    assert len(re.findall(r"^data/genes.nwk:\d+$", outcome.stdout, re.MULTILINE)) >= 10
    first_child = read_table(Path("nodes.tsv"))[1]
    assert (first_child["mrca_of"], first_child["species_count"]) == ("t01,t04", "6")
    best = read_table(Path("transfers.tsv"))[0]
    assert (best["donor_mrca_of"], best["recipient_mrca_of"]) == ("t13,t16", "t02,t07")
    assert float(best["q_value"]) <= 0.05
    assert [row["rejected"] for row in read_table(Path("candidates.tsv"))] == ["False", "True"]
    assert "Recipient (3)" in Path("genera.svg").read_text(encoding="utf-8")

    exec(*list_code_blocks("python"), {})
    assert "Transfer(donor=" in capsys.readouterr().out

    # The page's tables and figure are computed from the data that its command simulates.
    namespace = {}
    exec(list_code_blocks("{computed}")[0], namespace)
    assert namespace["simulation"].genes_newick == Path("data/genes.nwk").read_text()
    assert hgtref.compare(namespace["result"], "best.nwk").missing == 0
