"""Write files atomically, and streams in order."""

import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from hgtref.errors import InputError

Content = str | bytes | Iterable[str]
"""A file's bytes, its text, or its text in chunks."""

STANDARD_OUTPUT = Path("-")
_STDOUT, _STDERR = 1, 2
_DESCRIPTORS = {
    Path("/dev/stdout"): _STDOUT,
    Path("/dev/stderr"): _STDERR,
}
_DESCRIPTOR_DIRECTORIES = Path("/dev/fd"), Path("/proc/self/fd")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path] = ()) -> None:
    """Raise `InputError` if an output is unwritable, is named twice, or is one of `inputs`."""
    paths = [path for path in outputs if path and path != STANDARD_OUTPUT]
    input_ids = {_get_file_id(path) for path in inputs} if paths else set()
    output_ids = set()
    for path in paths:
        with _translate_os_errors(path):
            file_id = _get_file_id(path)
            if file_id in input_ids and (path.is_file() or not path.exists()):
                raise InputError("is an input, and an output never replaces one", str(path))
            if _find_stream(path) is not None:
                continue
            if path.is_dir():
                raise InputError("is a directory; give the name of a file", str(path))
            if file_id in output_ids:
                raise InputError("is named for two outputs", str(path))
            output_ids.add(file_id)
            if path.exists() and not os.access(path, os.W_OK):
                raise InputError("cannot be written: it is read-only", str(path))
            temporary_path = _make_temporary_path(path)
            temporary_path.touch(exist_ok=False)
            temporary_path.unlink()


def write_files(contents: Mapping[Path, Content] | Iterable[tuple[Path, Content]]) -> None:
    """Replace all regular files or none, and then write to each stream in order.

    `-` is standard output. Streams come last so that a closed pipe loses no file.

    Raises
    ------
    InputError
        If an output cannot be written.
    BrokenPipeError
        If the reader of a stream has closed it. All other outputs are complete.
    """
    streams: dict[int | Path, list[tuple[Path, Content]]] = defaultdict(list)
    temporary_paths: dict[Path, Path] = {}
    try:
        for path, content in contents.items() if isinstance(contents, Mapping) else contents:
            with _translate_os_errors(path):
                if (stream := _find_stream(path)) is not None:
                    streams[stream].append((path, content))
                    continue
                temporary_paths[path] = _make_temporary_path(path)
                with temporary_paths[path].open("xb") as file:
                    file.writelines(_iter_bytes(content))
                if path.exists():
                    shutil.copymode(path, temporary_paths[path])
        for path, temporary_path in temporary_paths.items():
            with _translate_os_errors(path):
                temporary_path.replace(os.path.realpath(path))
    finally:
        for temporary_path in temporary_paths.values():
            temporary_path.unlink(missing_ok=True)
    errors: list[BrokenPipeError | InputError] = []
    for stream, outputs in streams.items():
        try:
            with _translate_os_errors(outputs[0][0]):
                _write_stream(stream, (content for _, content in outputs))
        except (BrokenPipeError, InputError) as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _write_stream(stream: int | Path, contents: Iterable[Content]) -> None:
    """Write through the open descriptor itself: reopening its file would not share its offset."""
    chunks = (chunk for content in contents for chunk in _iter_bytes(content))
    if stream in (STANDARD_OUTPUT, _STDOUT):
        sys.stdout.flush()
    if stream != STANDARD_OUTPUT:
        with open(stream, "wb", closefd=isinstance(stream, Path)) as file:
            file.writelines(chunks)
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
    else:  # as in a notebook
        sys.stdout.writelines(chunk.decode(errors="replace") for chunk in chunks)


def _iter_bytes(content: Content) -> Iterator[bytes]:
    for chunk in [content] if isinstance(content, str | bytes) else content:
        yield chunk.encode(errors="replace") if isinstance(chunk, str) else chunk


def _make_temporary_path(path: Path) -> Path:
    return Path(os.path.realpath(path)).with_name(f".hgtref-{os.urandom(6).hex()}.part")


def _find_stream(path: Path) -> int | Path | None:
    """Return the open descriptor, device or pipe that `path` names, or None for a regular file."""
    if path == STANDARD_OUTPUT:
        return path
    if path in _DESCRIPTORS:
        return _DESCRIPTORS[path]
    if path.parent in _DESCRIPTOR_DIRECTORIES and path.name.isdecimal():
        return int(path.name)
    if not path.exists():
        return None
    for descriptor in _STDOUT, _STDERR:  # the shell may have redirected it to this file
        with suppress(OSError):
            if path.is_file() and os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return path.absolute() if path.is_char_device() or path.is_fifo() else None


def _get_file_id(path: Path) -> tuple[int, int] | str:
    """Return a key that all paths of one file share, including symbolic and hard links."""
    if not path.exists():
        return os.path.realpath(path)
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def _translate_os_errors(path: Path) -> Iterator[None]:
    name = "standard output" if path == STANDARD_OUTPUT else str(path)
    try:
        yield
    except BrokenPipeError:
        raise
    except FileNotFoundError as error:
        raise InputError("cannot be written: its directory does not exist", name) from error
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", name) from error
