import csv
import errno
import os
from pathlib import Path

import pytest

from hgtref.errors import InputError
from hgtref.io.output import check_outputs, write_files
from hgtref.io.tables import iter_table_lines


@pytest.fixture
def existing_file(tmp_path):
    (tmp_path / "old").write_text("old")
    return tmp_path / "old"


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_write_files_changes_nothing_on_failure(failure, existing_file):
    def iter_chunks():
        yield "half"
        raise failure

    with pytest.raises((KeyboardInterrupt, InputError)):
        write_files({existing_file: "new", existing_file.with_name("second"): iter_chunks()})
    assert list(existing_file.parent.iterdir()) == [existing_file]
    assert existing_file.read_text() == "old"


def test_write_files_follows_links_and_keeps_permissions(existing_file):
    existing_file.chmod(0o600)
    (link := existing_file.with_name("link")).symlink_to(existing_file)
    write_files({link: "né"})
    assert (
        link.is_symlink(),
        existing_file.read_bytes(),
        existing_file.stat().st_mode & 0o777,
    ) == (
        True,
        "né".encode(),
        0o600,
    )


def test_write_files_writes_to_a_fifo(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    check_outputs([pipe])
    write_files({pipe: b"tree"})
    assert os.read(reader, 9) == b"tree"
    os.close(reader)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_check_outputs_protects_links_to_an_input(link, existing_file):
    link(existing_file.with_name("alias"), existing_file)
    with pytest.raises(InputError, match="is an input"):
        check_outputs([existing_file.with_name("alias")], [existing_file])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["no/x"], "does not exist"),
        (["old/x"], "cannot be written"),
        (["."], "is a directory"),
        (["x", "x"], "two outputs"),
    ],
)
def test_check_outputs_rejects_unusable_paths(names, message, existing_file):
    with pytest.raises(InputError, match=message):
        check_outputs([existing_file.parent / name for name in names])
    assert list(existing_file.parent.iterdir()) == [existing_file]


def test_check_outputs_rejects_a_read_only_file(existing_file, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # modes do not bind the superuser
    with pytest.raises(InputError, match="read-only"):
        check_outputs([existing_file])


def test_iter_table_lines_quotes_cells_and_guards_formulas():
    lines = iter_table_lines("abcd", [('a\t"b"', "@SUM(1)", ("-1+1", "x,y"), float("nan"))])
    assert list(csv.reader(lines, delimiter="\t"))[1] == ['a\t"b"', "'@SUM(1)", "'-1+1,'x,y'", "NA"]
