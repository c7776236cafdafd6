import io
import signal
import subprocess
import sys

import numpy as np
import pytest

from hgtref.api.methods import run_method
from hgtref.errors import InputError
from hgtref.inference.search import driver
from tests.inference.likelihood.cases import load_genes
from tests.inference.likelihood.nested import format_trees
from tests.inference.search.datasets import serialize_estimate, simulate_topologies

GENES = "((a:1,b:2)90:1,c:1,(d:1,e:1)80:2);((a,c),b,(d,e));"
KILLED_RUN = """
import os, signal, sys
from pathlib import Path
from hgtref.api.inputs import load_trees
from hgtref.api.methods import run_method
from hgtref.inference.preprocessing.genes import preprocess_gene_trees

def kill_after_first_save(*_):
    if checkpoint.exists():
        os.kill(os.getpid(), signal.SIGKILL)

checkpoint = Path(sys.argv[2])
genes = preprocess_gene_trees(load_trees(sys.argv[1])[0], None, print)
run_method(genes, "auto", threads=1, checkpoint=checkpoint, progress=kill_after_first_save)
"""


def run_search(newick, checkpoint):
    result = run_method(load_genes(newick), "auto", threads=1, checkpoint=checkpoint)
    return serialize_estimate(result.estimate)


@pytest.fixture
def rounds(monkeypatch):
    """The index of each search round that runs in this process."""
    indices, run_round = [], driver.run_round

    def record_round(model, state, *arguments, **options):
        indices.append(state.round_count)
        return run_round(model, state, *arguments, **options)

    monkeypatch.setattr(driver, "run_round", record_round)
    return indices


def test_checkpoint_resumes_killed_run_to_same_estimate(tmp_path, rounds):
    newick, path = format_trees(simulate_topologies(25, 20, 0.8, 0)[1]), tmp_path / "run.npz"
    expected, round_count = run_search(newick, None), len(rounds)
    assert round_count >= 3
    process = subprocess.run([sys.executable, "-c", KILLED_RUN, newick, path], capture_output=True)
    assert process.returncode == -signal.SIGKILL, process.stderr
    rounds.clear()
    assert run_search(newick, path) == expected
    assert rounds == list(range(1, round_count))
    rounds.clear()
    assert run_search(newick, path) == expected
    assert rounds == []
    assert list(tmp_path.iterdir()) == [path]


@pytest.fixture(scope="module")
def saved_bytes(tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoint") / "run.npz"
    run_search(GENES, path)
    return path.read_bytes()


def assert_refused(path, content, newick, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=message) as raised:
        run_search(newick, path)
    assert path.name in str(raised.value)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(a,c),b", "(b,c),a"),
        ("e", "f"),
        ("b:2", "b:3"),
        ("90", "91"),
        (";(", ";[&W 2]("),
        (";(", ";((a,c),b,d);("),
    ],
)
def test_checkpoint_refuses_other_input(tmp_path, saved_bytes, old, new):
    assert_refused(tmp_path / "run.npz", saved_bytes, GENES.replace(old, new), "other gene trees")


def serialize_arrays(save, *arrays, **fields):
    buffer = io.BytesIO()
    save(buffer, *arrays, **fields)
    return buffer.getvalue()


def test_checkpoint_refuses_later_format_version(tmp_path, saved_bytes):
    version = np.load(io.BytesIO(saved_bytes))["format_version"] + 1
    content = serialize_arrays(np.savez, format_version=version)
    assert_refused(tmp_path / "run.npz", content, GENES, f"format version {version}")


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(GENES.encode(), id="newick"),
        pytest.param(serialize_arrays(np.save, np.arange(3)), id="npy"),
        pytest.param(serialize_arrays(np.savez, x=np.arange(3)), id="npz"),
        pytest.param(serialize_arrays(np.savez, format_version="1.2"), id="text version"),
        pytest.param(serialize_arrays(np.savez, format_version=[1, 2]), id="array version"),
        pytest.param(serialize_arrays(np.savez, x=np.array([{}])), id="object array"),
    ],
)
def test_checkpoint_refuses_foreign_file(tmp_path, content):
    assert_refused(tmp_path / "run.npz", content, GENES, "not an hgtref checkpoint")


def test_checkpoint_refuses_truncated_file(tmp_path, saved_bytes):
    assert_refused(tmp_path / "run.npz", saved_bytes[:-99], GENES, "not an hgtref checkpoint")
