"""Follow the how-to page for ASTRAL users, as it is written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.cli.running import hgtref

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    shutil.copytree(DOCS / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)


def read_code_blocks(language):
    page = (DOCS / "howto" / "from-astral.md").read_text(encoding="utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL))


def test_astral_guide_commands_recover_the_true_tree():
    commands = re.findall(r"^hgtref (.*)", read_code_blocks("sh").replace("\\\n", ""), re.MULTILINE)
    outcomes = [hgtref(*shlex.split(command)) for command in commands]
    assert [outcome.status for outcome in outcomes] == [0] * 4
    assert outcomes[1].out.startswith("0 missing, 0 extra")
    assert "not a clade" not in outcomes[2].err
    assert Path("tree.pdf").read_bytes().startswith(b"%PDF")
    assert Path("genes.tsv").read_text().split()[5] == "mobility"  # the column that it sorts by


def test_astral_guide_python_example_runs(capsys):
    exec(read_code_blocks("python"), {})
    assert "Gene(gene=" in capsys.readouterr().out
    assert "t16" in Path("tree.svg").read_text()
