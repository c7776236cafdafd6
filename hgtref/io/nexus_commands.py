"""Split NEXUS text into commands and tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, Int64Array
from hgtref._core.jit import nonallocating_kernel
from hgtref.errors import InputError
from hgtref.io import scanner
from hgtref.io.newick import build_located_error, unquote_label
from hgtref.io.scanner import ByteArray

_SEMICOLON, _EQUALS, _OPEN_BRACKET, _QUOTE, _DOUBLE_QUOTE = b";=['\""
_SPACE, _LINE_FEED, _RETURN = b" \n\r"
_PRECEDES_TOKEN = np.array([byte <= _SPACE or byte in b"(),:;=]*" for byte in range(256)])
_COMMAND_NAME = re.compile(rb"\s*+(?P<header>#NEXUS\s*+)*+(?P<name>\w*+)", re.IGNORECASE)
_TOKEN = re.compile(rb"""'(?:[^'\r\n]++|'')*+'|"[^"\r\n]*+"|[,=]|[^\s,=]++""")


class Command(NamedTuple):
    """One command. The positions are byte offsets into the text."""

    name: bytes
    """The first word, in lower case."""
    start: int
    """Where the arguments start."""
    equals: int
    """The position of the first `=`, or `NO_INDEX`."""
    stop: int
    """The position of the closing `;`, or the end of the text."""
    starts_file: bool
    """Whether it follows `#NEXUS`, which recurs in concatenated files."""


class NexusText:
    """A NEXUS file, and a copy of it with spaces in place of comments."""

    def __init__(self, data: bytes, source: str | None) -> None:
        self.data, self.source = data, source
        masked = bytearray(data)
        rows = np.empty((data.count(b";") + 1, 2), np.int64)
        text = np.frombuffer(data, np.uint8)
        count, open_comment = _split_commands(text, np.frombuffer(masked, np.uint8), rows)
        if open_comment != NO_INDEX:
            raise self.build_error("this comment is never closed with ']'", open_comment)
        self.masked, self._rows = masked, rows[:count]

    def iter_commands(self) -> Iterator[Command]:
        """Yield the commands in order."""
        start = 0
        for row in self._rows:
            equals, stop = row.tolist()
            if match := _COMMAND_NAME.match(self.masked, start, stop):
                name = bytes(match["name"]).lower()
                yield Command(name, match.end(), equals, stop, bool(match["header"]))
            start = stop + 1

    def iter_tokens(self, start: int, stop: int) -> Iterator[tuple[str, int]]:
        """Yield each token in a range, still quoted, with its position."""
        for match in _TOKEN.finditer(self.masked, start, stop):
            yield match[0].decode(errors="replace"), match.start()

    def list_words(self, start: int, stop: int) -> list[str]:
        """Return the unquoted tokens in a range."""
        tokens = _TOKEN.findall(self.masked, start, stop)
        return [unquote_label(token.decode(errors="replace")) for token in tokens]

    def build_error(self, problem: str, position: int) -> InputError:
        """Return an error with the line and column of `position`."""
        return build_located_error(problem, self.data, int(position), self.source)


def find_first_token(data: bytes) -> int:
    """Return the position of the first byte that is neither white space nor in a comment."""
    return int(_skip_comments(np.frombuffer(data, np.uint8)))


@nonallocating_kernel
def _skip_comments(text: ByteArray) -> int:
    position = 0
    while position < len(text) and (text[position] <= _SPACE or text[position] == _OPEN_BRACKET):
        stop = position + 1 if text[position] <= _SPACE else scanner.scan_comment(text, position)[1]
        if stop < 0:
            break
        position = stop
    return position


@nonallocating_kernel
def _split_commands(text: ByteArray, masked: ByteArray, rows: Int64Array) -> tuple[int, int]:
    """Fill a row with each command's first `=` and its end, and blank the comments in `masked`.

    Return the command count, and the position of an unclosed comment or `NO_INDEX`.
    """
    position, count, equals = 0, 0, NO_INDEX
    while position < len(text):
        byte, stop = text[position], position + 1
        if byte == _SEMICOLON:
            rows[count, 0], rows[count, 1] = equals, position
            count, equals = count + 1, NO_INDEX
        elif byte == _EQUALS and equals == NO_INDEX:
            equals = position
        elif byte == _OPEN_BRACKET:
            stop = scanner.scan_comment(text, position)[1]
            if stop < 0:
                return count, position
            for index in range(position, stop):
                if text[index] != _LINE_FEED and text[index] != _RETURN:
                    masked[index] = _SPACE
        elif byte in (_QUOTE, _DOUBLE_QUOTE) and _PRECEDES_TOKEN[text[position - 1]]:
            stop = max(stop, scanner.find_label_end(text, position))
        position = stop
    rows[count, 0], rows[count, 1] = equals, len(text)
    return count + 1, NO_INDEX
