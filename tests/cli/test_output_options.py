"""The options of `infer` and `score` for lengths, roots, dates, transfers and pictures."""

from pathlib import Path

import pytest

from tests.api.highway_case import SPECIES, TAXONOMY, infer_case, simulate_case
from tests.cli.running import hgtref

FILE_OPTIONS = {
    "--branch-table": "branches",
    "--node-table": "nodes",
    "--transfer-table": "transfers",
    "--annotated-tree": "annotated_tree",
    "--dated-tree": "dated_tree",
}
OTHER_OPTIONS = [
    "--gene-table",
    "g",
    "--event-table",
    "e",
    "--recphyloxml",
    "x",
    "--report",
    "r.html",
    "--itol",
    "itol",
]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("genes.nwk").write_text(simulate_case().genes_newick)
    Path("species.nwk").write_text(SPECIES)
    rows = (f"{name},{row['phylum']},{row['family']}\n" for name, row in TAXONOMY.items())
    Path("taxonomy.csv").write_text("species,phylum,family\n" + "".join(rows))


def read_files(directory):
    files = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory): path.read_bytes() for path in files}


def test_infer_writes_what_the_api_writes():
    options = [word for pair in FILE_OPTIONS.items() for word in pair]
    outcome = hgtref("infer", "genes.nwk", "--rooted", *options)
    assert (outcome.status, outcome.out) == (0, infer_case().newick + "\n")
    assert outcome.err.count("The inferred root") == 1
    for name in FILE_OPTIONS.values():
        infer_case().write(**{name: "expected"})
        assert Path(name).read_text() == Path("expected").read_text()


@pytest.mark.parametrize("command", [["infer"], ["score", "species.nwk"]])
def test_outputs_do_not_depend_on_the_thread_count(command):
    options = [*(word for pair in FILE_OPTIONS.items() for word in pair), *OTHER_OPTIONS]
    options += ["--plot", "p.svg", "--taxonomy", "taxonomy.csv", "--collapse-by", "family"]
    contents = []
    for thread_count in 1, 2:
        assert hgtref(*command, "genes.nwk", *options, "--threads", thread_count).status == 0
        contents.append(read_files("."))
    assert len(contents[0]) == 18
    assert contents[0] == contents[1]


def test_picture_of_an_inferred_root_has_a_note():
    assert "root" not in hgtref("infer", "genes.nwk").err
    assert "The inferred root" in hgtref("infer", "genes.nwk", "--report", "r.html").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("infer genes.nwk --method median --dated-tree d", "method median gives only a topology"),
        ("infer genes.nwk --method theorem1 --event-table e", "not ages and transfers"),
        ("infer genes.nwk --taxonomy taxonomy.csv", "affects only --plot"),
        ("infer genes.nwk --taxonomy taxonomy.csv --report r --collapse-by family", "only --plot"),
        ("infer genes.nwk --taxonomy taxonomy.csv --report taxonomy.csv", "is an input"),
        ("infer genes.nwk --itol genes.nwk", "is not a directory"),
        ("infer genes.nwk --itol missing/itol", "directory does not exist"),
        ("infer genes.nwk --itol . -o tree.nwk", "two outputs"),
        ("infer genes.nwk --checkpoint genes.nwk", "is an input"),
        ("infer genes.nwk --checkpoint c -o c", "two outputs"),
        ("infer genes.nwk --checkpoint -", "regular file"),
        ("score species.nwk genes.nwk --dated-tree species.nwk", "is an input"),
    ],
)
def test_impossible_option_is_refused_before_reading(arguments, message):
    before, outcome = read_files("."), hgtref(*arguments.split())
    assert (outcome.status, outcome.out, read_files(".")) == (2, "", before)
    assert message in outcome.err
    assert "Read " not in outcome.err


def test_score_with_swapped_arguments_says_so():
    outcome = hgtref("score", "genes.nwk", "species.nwk")
    assert outcome.status == 2
    assert "species trees come first" in outcome.err


def test_checkpoint_resumes_to_the_same_tree_and_refuses_other_genes():
    first = hgtref("infer", "genes.nwk", "--checkpoint", "state")
    assert Path("state").is_file()
    assert hgtref("infer", "genes.nwk", "--checkpoint", "state").out == first.out != ""
    assert hgtref("infer", "species.nwk", "--checkpoint", "state").status == 2
