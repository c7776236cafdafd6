"""`hgtref simulate`."""

import dendropy
import pytest

from hgtref import simulate
from tests.cli.running import hgtref

DATED = "((a:1,b:1):1,(c:1.5,d:1.5):0.5);\n"


def test_simulate_output_is_read_by_dendropy_and_infer(tmp_path):
    directory = tmp_path / "new" / "run"
    status, out, err = hgtref("simulate", "--taxa", 16, "--genes", 30, "--seed", 1, "-o", directory)
    assert (status, out) == (0, "")
    assert "species.nwk (16 species) and genes.nwk (30 genes" in err
    assert sorted(path.name for path in directory.iterdir()) == ["genes.nwk", "species.nwk"]
    genes = dendropy.TreeList.get(path=directory / "genes.nwk", schema="newick")
    assert (len(genes), len(genes.taxon_namespace)) == (30, 16)
    hgtref("infer", directory / "genes.nwk", "--method", "theorem2", "-o", tmp_path / "found.nwk")
    assert "0 missing" in hgtref("compare", directory / "species.nwk", tmp_path / "found.nwk").out


def test_simulate_options_match_python_arguments(tmp_path):
    options = {"taxa": 9, "genes": 7, "rate": 0.3, "seed": 5, "shape": "bounded", "threads": 2}
    options |= {"sorting": 0.2, "error": 0.4, "absent": 0.1, "spread": 0.5}
    options |= {"duplication": 0.1, "loss": 0.2, "extinction": 0.3, "substitution_rate": 0.5}
    options |= {"clock_species": 0.1, "clock_gene": 0.2, "clock_branch": 0.3}
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    arguments += [
        "--branch-rate",
        "t1",
        "2",
        "--branch-rate",
        "t2",
        "0",
        "--donor-weight",
        "t3",
        "9",
        "--nearby",
    ]
    arguments += ["--highway", "t4", "t5", "0.9", "--events-version", "1"]
    actual, expected = tmp_path / "command", tmp_path / "python"
    outputs = "-o", actual, "--events", actual / "events", "--substitution-tree", actual / "tree"
    assert hgtref("simulate", *arguments, *outputs).status == 0
    simulate(
        **options,
        nearby=True,
        branch_rates={"t1": 2, "t2": 0},
        donor_weights={"t3": 9},
        highways=[("t4", "t5", 0.9)],
    ).write(expected, expected / "events", events_version=1, substitution_tree=expected / "tree")
    for name in "species.nwk", "genes.nwk", "events", "tree":
        assert (actual / name).read_bytes() == (expected / name).read_bytes()


@pytest.mark.parametrize(
    "content",
    [DATED.encode("utf-16"), b"\xef\xbb\xbf[&R] " + DATED.replace(",", ",\r\n  ").encode()],
    ids=["PowerShell", "Notepad"],
)
def test_simulate_reads_species_tree_in_windows_encodings(tmp_path, content):
    (tmp_path / "dated.tre").write_bytes(content)
    hgtref("simulate", "--species", tmp_path / "dated.tre", "--rate", 0.3, "-o", tmp_path)
    assert (tmp_path / "genes.nwk").read_text() == simulate(rate=0.3, species=DATED).genes_newick


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o out --rate -1", "rate must be from 0"),
        ("-o out --species undated.nwk", "undated.nwk: the species tree is not dated"),
        ("-o out --species broken.nwk", "broken.nwk, line 1, column 8"),
        ("-o out --species absent.nwk", "absent.nwk: cannot be read"),
        ("-o . --species species.nwk", "is an input"),
        ("-o out --species species.nwk --events species.nwk", "is an input"),
        ("-o . --events genes.nwk", "named for two outputs"),
        ("-o out --events out/genes.nwk", "named for two outputs"),
        ("-o out --events x --substitution-tree x", "named for two outputs"),
        ("-o out --highway t01 t99 0.1", "no species 't99'"),
        # With a bad rate as well, to show that paths are checked before any work.
        ("-o species.nwk --rate -1", "cannot be written"),
        ("-o species.nwk/out --rate -1", "cannot be written"),
        ("-o out --events nowhere/events.tsv --rate -1", "does not exist"),
    ],
)
def test_simulate_reports_error_and_changes_no_file(tmp_path, monkeypatch, arguments, message):
    files = {"species.nwk": DATED, "undated.nwk": "((a,b),c);", "broken.nwk": "(a:1,b:x);"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    status, _, err = hgtref("simulate", *arguments.split())
    assert status == 2
    assert message in err
    assert {path.name: path.read_text() for path in tmp_path.rglob("*.*")} == files


def test_simulate_writes_optional_outputs_to_standard_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = "-o", "out", "--events", "-", "--substitution-tree", "-"
    status, out, _ = hgtref("simulate", "--genes", 1, *outputs)
    assert status == 0
    assert out.startswith("# hgtref events")
    assert out.endswith((tmp_path / "out" / "species.nwk").read_text())
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
