"""Compiling and caching. These also detect changes in the private Numba interfaces in use."""

import errno
import importlib
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core import caching

import hgtref
from hgtref._core import jit

HEADER = "from hgtref._core.jit import kernel\n"
CALLER = "from toy_callee import step\n@kernel\ndef advance(x): return x + step()\n"


@pytest.fixture
def load_kernel(tmp_path, monkeypatch, caplog):
    """Yield a function that imports a kernel, with a callee in another file, like a new process."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    caplog.set_level(logging.INFO, "hgtref")
    (tmp_path / "toy_caller.py").write_text(HEADER + CALLER)
    (tmp_path / "toy_callee.py").write_text(HEADER + "@kernel\ndef step(): return 1\n")

    def unload_modules():
        for name in "toy_caller", "toy_callee", "toy_constants":
            sys.modules.pop(name, None)
        jit._log_once.cache_clear()
        caplog.clear()

    yield lambda: unload_modules() or importlib.import_module("toy_caller").advance
    unload_modules()


def test_kernel_compiles_once_and_logs_once(load_kernel, caplog, tmp_path):
    assert load_kernel()(1) == 2
    assert [message.split()[0] for message in caplog.messages] == ["Compiling"]
    advance = load_kernel()
    assert advance(1) == 2
    assert caplog.messages == []
    assert advance.stats.cache_hits.total() == 1
    assert advance.stats.cache_path == str(tmp_path / "__pycache__")


def test_kernel_recompiles_after_callee_changes(load_kernel, tmp_path):
    assert load_kernel()(1) == 2
    (tmp_path / "toy_callee.py").write_text(HEADER + "@kernel\ndef step(): return 100\n")
    assert load_kernel()(1) == 101


def test_kernel_runs_without_writable_cache(load_kernel, caplog, tmp_path, monkeypatch):
    # A file at the directory's path stops even the superuser, as permissions would not.
    (tmp_path / "__pycache__").touch()
    for variable in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    assert load_kernel()(1) == 2
    assert "set NUMBA_CACHE_DIR" in caplog.text


def test_kernel_cache_survives_full_disk(load_kernel, tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert load_kernel()(1) == 2
    (tmp_path / "toy_caller.py").write_text(HEADER + CALLER.replace("+", "+ 10 *"))
    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", raise_disk_full)
    assert [load_kernel()(1), load_kernel()(1)] == [11, 11]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_kernel_cache_replaces_truncated_file(load_kernel, caplog, tmp_path, suffix):
    assert load_kernel()(1) == 2
    for file in tmp_path.glob(f"__pycache__/*.{suffix}"):
        file.write_bytes(file.read_bytes()[: 100 * ("caller" in file.name)])
    assert [load_kernel()(1), load_kernel()(1)] == [2, 2]
    assert caplog.messages == []


def test_kernel_cache_uses_user_directory_for_read_only_install(tmp_path):
    install, home = tmp_path / "install", tmp_path / "home"
    package = Path(hgtref.__file__).parent
    shutil.copytree(package, install / "hgtref", ignore=shutil.ignore_patterns("__pycache__"))
    for marker in list(install.rglob("__init__.py")):
        marker.with_name("__pycache__").touch()
    (install / "tree.nwk").write_text("((a,b),c,d);")
    files = set(install.rglob("*"))
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    command = [sys.executable, "-m", "hgtref", "compare", "tree.nwk", "tree.nwk"]
    first, second = (
        subprocess.run(
            command, cwd=install, env=environment, capture_output=True, text=True, check=True
        )
        for _ in range(2)
    )
    assert ("Compiling" in first.stderr, "Compiling" in second.stderr) == (True, False)
    assert any(home.rglob("*.nbi"))
    assert set(install.rglob("*")) == files


def test_kernel_cache_ignores_code_saved_by_process_that_outlived_upgrade(load_kernel, tmp_path):
    old_kernel = load_kernel()
    (tmp_path / "toy_callee.py").write_text(HEADER + "@kernel\ndef step(): return 100\n")
    assert old_kernel(1) == 2
    assert load_kernel()(1) == 101


@pytest.mark.parametrize(
    ("statement", "expression", "definition"),
    [
        ("from toy_constants import VALUE", "VALUE", "VALUE = {}"),
        ("import toy_constants", "toy_constants.VALUE", "VALUE = {}"),
        ("from toy_constants import VALUE", "VALUE[1]", "VALUE = (0, {})"),
        (
            "from toy_constants import VALUE",
            "VALUE[5000]",
            "import numpy; VALUE = numpy.zeros(9999); VALUE[5000] = {}",
        ),
        (
            "from toy_constants import Kind",
            "Kind.ONLY.value",
            "import enum\nclass Kind(enum.IntEnum): ONLY = {}",
        ),
    ],
)
def test_kernel_recompiles_after_constant_changes(
    load_kernel, tmp_path, statement, expression, definition
):
    callee = f"{HEADER}{statement}\n@kernel\ndef step(): return {expression}\n"
    (tmp_path / "toy_callee.py").write_text(callee)
    for value in 1, 20:
        (tmp_path / "toy_constants.py").write_text(definition.format(value))
        importlib.invalidate_caches()
        assert load_kernel()(1) == 1 + value
