"""What importing the package does."""

import subprocess
import sys
from importlib.metadata import version

import hgtref


def test_import_loads_neither_numba_nor_hypothesis():
    code = "import sys, hgtref; print(*sys.modules)"
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    loaded = set(process.stdout.split())
    assert "hgtref" in loaded
    assert not loaded & {"numba", "hypothesis"}


def test_version_is_that_of_the_distribution():
    assert hgtref.__version__ == version("hgtref")
