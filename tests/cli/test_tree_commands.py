import csv
import gzip
import importlib
import io
import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import patch

import pytest

from hgtref import __version__
from hgtref.api import inference
from hgtref.cli import console, main
from tests.cli.running import hgtref

GENES = "(((a,b),c),(d,(e,f)));\n" * 5 + "(((a,e),c),(d,(b,f)));\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("genes").write_text(GENES)
    Path("map").write_text("".join(f"{leaf} {leaf.upper()}\n" for leaf in "abcdef"))
    Path("given").write_text("(((a,c),b),(d,(e,f)));")


def read_table(name):
    return list(csv.DictReader(Path(name).read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("arguments", [[], ["-"], ["-i", "-"], ["-i", "genes", "-o", "-"]])
def test_infer_reads_standard_input(arguments):
    assert (
        hgtref("infer", *arguments, stdin=gzip.compress(GENES.encode()))[:2]
        == hgtref("infer", "genes")[:2]
    )


def test_main_rejects_an_empty_argument():
    status, out, err = hgtref("infer", "")
    assert (status, out, "argument 2 is empty" in err) == (2, "", True)


def test_infer_writes_every_requested_output():
    options = (
        "-a map --outgroup E --outgroup F -o t.nwk --branch-table b --gene-table g --plot t.svg"
    )
    status, out, err = hgtref("infer", "genes", *options.split(), "--bootstrap", 4)
    assert (status, out) == (0, "")
    assert "Read 6 gene trees on 6 species" in err
    assert Path("t.nwk").read_text().startswith("((E,F)")
    assert {row["species"]: row["genes_for"] for row in read_table("b")} == dict.fromkeys(
        ["A,B", "E,F", "A,B,C"], "5"
    )
    assert [row["conserved"] for row in read_table("g")] == ["1.0"] * 5 + ["0.0"]
    assert "Gene bootstrap" in Path("t.svg").read_text()


def test_score_and_compare_report_a_false_branch():
    assert hgtref("score", "given", "genes", "--branch-table", "b").status == 0
    assert {row["species"]: row["genes_for"] for row in read_table("b")}["a,c"] == "0"
    inferred = hgtref("infer", "genes").out.encode()
    assert hgtref("compare", "given", "-", stdin=inferred).out == "1 missing, 1 extra, 2 shared\n"
    listing = hgtref("compare", "given", "-", "--list", stdin=inferred).out
    assert listing.splitlines()[1:] == ["missing\ta,c", "extra\ta,b"]
    assert (
        "only in the first tree: e, f" in hgtref("compare", "given", "-", stdin=b"(a,b,c,d);").err
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("infer genes -o genes", "is an input"),
        ("infer . -o genes", "is an input"),
        ("infer genes -a map --gene-table map", "is an input"),
        ("score given genes -o given", "is an input"),
        ("infer genes -o no/tree", "does not exist"),
        ("infer genes --plot tree.jpg", ".svg, .pdf or .png"),
        ("infer genes -t 2", "use --threads"),
        ("infer genes -x", "Unknown option"),
        ("infer genes --method best", "theorem1"),
    ],
)
def test_main_rejects_bad_usage_before_reading(arguments, message):
    status, out, err = hgtref(*arguments.split())
    assert (status, out, "Read " in err) == (2, "", False)
    assert message in err
    assert sorted(os.listdir()) == ["genes", "given", "map"]  # noqa: PTH208


def test_infer_locates_a_syntax_error():
    Path("bad").write_text(GENES + "((a,b),,c);")
    status, out, err = hgtref("infer", "bad")
    assert (status, out, "bad, line 7, column 8" in err) == (2, "", True)


@pytest.mark.parametrize(("failure", "status"), [(KeyboardInterrupt, 130), (MemoryError, 2)])
def test_infer_leaves_no_file_when_interrupted(failure, status, monkeypatch):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(inference, "run_method", fail)
    assert hgtref("infer", "genes", "-o", "tree").status == status
    assert len(list(Path().iterdir())) == 3


def test_notes_escape_control_characters():
    err = hgtref("infer", stdin=(GENES + "(a,'\x1b[2J[red]');").encode()).err
    assert r"\x1b[2J[red]" in err


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_display_refreshes_without_new_reports(is_terminal, monkeypatch):
    written, shown_twice = [], threading.Event()

    class Stream(io.StringIO):
        def isatty(self):
            return is_terminal

        def write(self, text):
            written.append(text)
            if "".join(written).count(" left") >= 2:
                shown_twice.set()

    monkeypatch.setattr(sys, "stderr", Stream())
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(console, "DELAY_SECONDS", 600)
    with console.display_progress() as progress:
        progress("Brief", 0.5)
    assert not written
    monkeypatch.setattr(console, "DELAY_SECONDS", 0)
    monkeypatch.setattr(console, "LOG_INTERVAL_SECONDS", 0.01)
    with console.display_progress() as progress:
        progress("Long [work]", 0.5)
        assert shown_twice.wait(60)
    assert ("Long [work]" in "".join(written), "50%" in "".join(written)) == (True, True)


def list_imported_modules(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hgtref", *arguments]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}


def test_commands_import_only_what_they_need():
    assert not {"numpy", "numba"} & (
        list_imported_modules("--help") | list_imported_modules("infer", "--help")
    )
    list_imported_modules("infer", "genes")  # compiling, if there is any to do, imports more
    loaded = list_imported_modules("infer", "genes")
    assert "numba" in loaded
    # A kernel that calls a reduction such as `.max()` makes Numba import SciPy's linear algebra.
    slow = {"networkx", "joblib", "jinja2", "matplotlib", "charset_normalizer", "scipy.linalg"}
    assert not slow & loaded


def run_subprocess(arguments, **options):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = [sys.executable, "-m", "hgtref", *arguments.split()]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, env=buffered, **options)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_main_reports_a_full_disk_once():
    with Path("/dev/full").open("w") as full:
        process = run_subprocess("compare given given", stdout=full)
    assert (process.returncode, process.stderr.count("No space left")) == (2, 1)


def test_table_on_standard_output_appends():
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        run_subprocess("infer genes --gene-table -", stdout=log, check=True)
    lines = Path("log").read_text().splitlines()
    assert (lines[0], lines[1][-1], lines[2][:5], len(lines)) == ("earlier", ";", "gene\t", 9)


def test_main_exits_quietly_on_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    process = run_subprocess("compare given given", stdout=writer)
    os.close(writer)
    assert (process.returncode, "Error" in process.stderr) == (141, False)


def test_main_prints_the_version():
    assert hgtref("--version")[:2] == (0, __version__ + "\n")


def test_infer_does_not_read_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    assert main(["infer"]) == 2
    assert "no gene trees were given" in capsys.readouterr().err


def run_shell(script):
    command = script.replace("hgtref", f"{shlex.quote(sys.executable)} -m hgtref")
    return subprocess.run(command, shell=True, capture_output=True, text=True)


def test_infer_writes_both_tables_to_one_stream():
    lines = hgtref("infer", "genes", "--branch-table", "-", "--gene-table", "-").out.splitlines()
    assert (lines[0][-1], lines[1][:7], lines[5][:5], len(lines)) == (";", "branch\t", "gene\t", 12)


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "log"])
def test_infer_shares_the_offset_of_redirected_output(name):
    run_shell(f"(echo first; hgtref infer genes --gene-table {name}; echo last) > log")
    lines = Path("log").read_text().splitlines()
    assert (lines[0], lines[2][:5], lines[-1], len(lines)) == ("first", "gene\t", "last", 10)


def test_infer_writes_its_files_despite_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    process = run_subprocess("infer genes -o tree --gene-table -", stdout=writer)
    os.close(writer)
    assert (process.returncode, "hgtref:" in process.stderr) == (141, False)
    assert Path("tree").read_text().endswith(";\n")


@pytest.mark.parametrize(
    ("script", "status", "line_count"),
    [
        ("hgtref infer genes -o tree >&- <&-", 0, 0),
        ("hgtref infer genes >&-", 2, 0),
        ("hgtref infer <&-", 2, 0),
        ("hgtref infer genes 2>&-", 0, 1),
    ],
)
def test_main_handles_closed_standard_streams(script, status, line_count):
    process = run_shell(script)
    assert (process.returncode, process.stdout.count("\n")) == (status, line_count)
    assert "Traceback" not in process.stderr


@pytest.mark.parametrize("module", ["cyclopts", "numpy"])
def test_main_handles_an_interrupt_during_imports(module):
    Path(f"{module}.py").write_text("raise KeyboardInterrupt")  # shadows the library
    process = run_subprocess("infer genes")
    assert (process.returncode, process.stderr) == (130, "")


@pytest.mark.parametrize(
    ("method", "function"), [("theorem1", "pick_cherries"), ("theorem2", "link_clusters")]
)
def test_infer_passes_dilution_depth_to_every_replicate(method, function):
    module = importlib.import_module(f"hgtref.fast.{method}")
    arguments = "infer", "--method", method, "--dilution-depth", 5, "--bootstrap", 2
    with patch.object(module, function, wraps=getattr(module, function)) as spy:
        outcome = hgtref(*arguments, stdin=b"(((a:1,b:1):1,c:2):1,(d:2,e:2):1);")
    assert "(a,b)1.0" in outcome.out
    assert [call.kwargs["dilution_depth"] for call in spy.call_args_list] == [5] * 3
