"""Read files, compressed or not and in any common encoding, as UTF-8."""

import importlib
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from hgtref.errors import InputError
from hgtref.io import limits

STANDARD_INPUT = Path("-")

_COMPRESSION_MODULES = {
    b"\x1f\x8b": "compression.gzip",
    b"BZh": "compression.bz2",
    b"\xfd7zXZ": "compression.lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd",
}
_ARCHIVE_SIGNATURES = b"PK\x03\x04", b"7z\xbc\xaf"  # zip, 7-Zip
_TAR_SIGNATURES, _TAR_SIGNATURE_OFFSET = (b"ustar\0", b"ustar "), 257
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252"]
# Newick is mostly punctuation, which the default threshold mistakes for a wrong decoding.
_CHAOS_THRESHOLD = 10
_INVISIBLE_CHARACTERS = {"\ufeff": "", "\u200b": "", "\xa0": " "}
_CHUNK_SIZE = 2**24


def get_source_name(path: Path) -> str:
    """Return the name of an input in messages."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_bytes(path: Path) -> bytes:
    """Return the decompressed content of a file, or of standard input for `-`.

    Raises
    ------
    InputError
        If it cannot be read or decompressed, or exceeds `limits.MAX_BYTES`.
    """
    source, buffer = get_source_name(path), io.BytesIO()
    with _open_decompressed(path) as file:
        while chunk := file.read(_CHUNK_SIZE):
            check_byte_count(buffer.tell() + len(chunk), source)
            buffer.write(chunk)
    return buffer.getvalue()


def read_prefix(path: Path, byte_count: int) -> bytes:
    """Return at most the first `byte_count` decompressed bytes of a file."""
    with _open_decompressed(path) as file:
        return file.read(byte_count)


def check_byte_count(byte_count: int, source: str) -> None:
    """Raise `InputError` if `byte_count` exceeds `limits.MAX_BYTES`."""
    if byte_count > limits.MAX_BYTES:
        limit = f"{limits.MAX_BYTES / 2**20:,.0f} MiB"
        raise InputError(f"the uncompressed input exceeds the limit of {limit}", source)


def convert_to_utf8(data: bytes, source: str) -> bytes:
    """Return text as UTF-8, without byte order marks, zero-width spaces or no-break spaces."""
    if data.startswith(_ARCHIVE_SIGNATURES) or data.startswith(
        _TAR_SIGNATURES, _TAR_SIGNATURE_OFFSET
    ):
        raise InputError("is an archive or a workbook: unpack it, or save it as text", source)
    if data.isascii() and b"\0" not in data:  # saves a 50 ms import, a tenth of a small run
        return data
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_CHAOS_THRESHOLD)
    # `matches.best()` takes some valid UTF-8, such as a tree with the name `Ωx`, for Windows-1252.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise InputError("is not text in UTF-8, UTF-16 or Windows-1252", source)
    text = str(match)
    for character, replacement in _INVISIBLE_CHARACTERS.items():
        text = text.replace(character, replacement)
    return text.encode()


@contextmanager
def _open_decompressed(path: Path) -> Iterator[BinaryIO]:
    source = get_source_name(path)
    try:
        with ExitStack() as stack:
            if path == STANDARD_INPUT:
                file = io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
                stack.callback(file.detach)
            else:
                file = stack.enter_context(io.BufferedReader(io.FileIO(path)))
            header = file.peek()
            names = (name for key, name in _COMPRESSION_MODULES.items() if header.startswith(key))
            if (module_name := next(names, None)) is None:
                yield file
                return
            module = importlib.import_module(module_name)
            codec_error = getattr(module, "LZMAError", getattr(module, "ZstdError", zlib.error))
            try:
                yield stack.enter_context(module.open(file))
            except (OSError, EOFError, codec_error) as error:
                problem = f"is damaged or truncated, and cannot be decompressed: {error}"
                raise InputError(problem, source) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", source) from error
