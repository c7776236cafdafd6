"""Read and write Newick."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray, Int64Array
from hgtref._core.threads import ThreadPool
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.forest.labels import concatenate_forests, relabel_taxa
from hgtref.io import limits, scanner
from hgtref.io.printer import serialize_trees

_ERROR_MESSAGES = {
    scanner.OPEN_COMMENT: "this comment is never closed with ']'",
    scanner.OPEN_QUOTE: "this quote is not closed on its line",
    scanner.UNCLOSED_CLADE: "the tree ends with a '(' still open",
    scanner.UNOPENED_CLADE: "the tree continues after its last '(' is closed: one ')' too many?",
    scanner.TRUNCATED: "the text ends inside the tree: is the file truncated?",
    scanner.NO_SEMICOLON: "a ';' is missing before {token!r}, or there is one ')' too many",
    scanner.NO_COMMA: "a ',' is missing before {token!r}",
    scanner.NO_NAME: "a leaf has no name",
    scanner.BAD_LENGTH: "the branch length {token!r} is not a number; a name with ':' needs quotes",
    scanner.BAD_WEIGHT: "a tree weight must be a non-negative number or fraction, as in [&W 1/2]",
    scanner.DECIMAL_COMMA: "this number seems to have a decimal comma, where Newick needs a point",
    scanner.UNEXPECTED_CHARACTER: "unexpected character {character!r}",
    scanner.TEXT_BEFORE_TREE: "{token!r} is not Newick: a tree begins with '(' and ends with ';'",
    scanner.TOO_MANY_NODES: "the node count exceeds the limit of {limits.MAX_NODES:,}",
    scanner.TOO_MANY_TREES: "the tree count exceeds the limit of {limits.MAX_GENES:,}",
}
_MAX_TOKEN_LENGTH = 31
_TOKEN = re.compile(rb"[^\s(),:;\[\]]+|.?", re.DOTALL)
# PHYLIP and PAML write counts above the trees. R and OrthoFinder write a title before each tree.
_COUNT_LINE = re.compile(rb"\s*+\d++(?:[ \t]++\d++)?[ \t]*+[\r\n]")
_TITLE = rb"""\s*+([^\s(),;\[\]#'"][^\r\n(),;\[\]]*+)(?=\(|\[&[WwRrUu])"""
_FIRST_TITLE, _NEXT_TITLE = re.compile(_TITLE), re.compile(rb";[ \t]*+[\r\n]" + _TITLE)
_TREE_END = re.compile(rb";[ \t]*+[\r\n]")
_NEEDS_QUOTES = re.compile(r"""[\s(),:;\[\]'"={}\\\x00-\x1f]|^#""")
_MIN_BYTES_PER_THREAD = 2**21


class ParsedTrees(NamedTuple):
    """The trees of a Newick text or of one NEXUS TREES block."""

    forest: Forest
    weights: FloatArray
    """Each tree's weight: 1 unless the text gives one."""
    titles: list[str] | None = None


class _Scan(NamedTuple):
    """The scanner's output for one range of a text. A leaf's taxon is its row of `spans`."""

    error_code: int
    position: int
    forest: Forest
    weights: FloatArray
    spans: Int64Array


def parse_newick(text: str | bytes, source: str | None = None) -> Forest:
    """Return the trees in `text`, unmodified. Bytes are UTF-8, and errors name `source`.

    >>> parse_newick("((b:1,'a c')95,d);").names
    ('a c', 'b', 'd')
    """
    data = text.encode(errors="replace") if isinstance(text, str) else text
    return scan_trees(data, source).forest


def parse_tree_list(data: bytes, source: str | None = None, threads: int = 1) -> ParsedTrees:
    r"""Return the trees of a Newick file, with their titles if each line starts with one.

    >>> parse_tree_list(b"OG1: (a,b);\nOG2: (a,c);").titles
    ['OG1', 'OG2']
    """
    if counts := _COUNT_LINE.match(data):
        return scan_trees(data[counts.end() :], source, threads, within=(data, counts.end()))
    if not (first := _FIRST_TITLE.match(data)):
        return scan_trees(data, source, threads)
    others = islice(_NEXT_TITLE.finditer(data), limits.MAX_GENES)
    spans = [match.span(1) for match in (first, *others)]
    trees = scan_trees(mask_spans(data, spans), source, threads, within=(data, 0))
    titles = [data[start:stop].decode(errors="replace").rstrip(" \t:=") for start, stop in spans]
    return trees._replace(titles=titles) if len(titles) == len(trees.forest) else trees


def scan_trees(
    data: bytes, source: str | None, threads: int = 1, *, within: tuple[bytes, int] | None = None
) -> ParsedTrees:
    """Return the trees of plain Newick, scanned on up to `threads` threads.

    If `data` was cut from a larger text, `within` is that text and the offset, to locate errors.

    Raises
    ------
    InputError
        With the line and column of the first syntax error.
    """
    original, offset = within or (data, 0)
    scans = _scan_in_parallel(data, threads) or [_scan_range(data, (0, len(data)))]
    if (scan := scans[0]).error_code != scanner.NO_ERROR:
        position, tree_number = offset + scan.position, len(scan.forest) + 1
        raise _build_syntax_error(scan.error_code, original, position, tree_number, source)
    if max(len(scan.spans) for scan in scans) > limits.MAX_NAMES:
        raise InputError(f"the leaf name count exceeds the limit of {limits.MAX_NAMES:,}", source)
    spans = np.concatenate([scan.spans for scan in scans]) + offset
    names = iter(_decode_names(original, spans.tolist(), source))
    forests = [relabel_taxa(scan.forest, [*islice(names, len(scan.spans))]) for scan in scans]
    weights = _resolve_weights(np.concatenate([scan.weights for scan in scans]))
    return ParsedTrees(concatenate_forests(forests), weights)


def mask_spans(data: bytes, spans: Iterable[Sequence[int]]) -> bytes:
    """Return `data` with spaces in the (start, stop) `spans`, which are in ascending order."""
    position, chunks = 0, list[bytes]()
    for start, stop in spans:
        chunks += data[position:start], b" " * (stop - start)
        position = stop
    return b"".join([*chunks, data[position:]])


def build_located_error(problem: str, data: bytes, position: int, source: str | None) -> InputError:
    """Return an error with the line and column of the byte at `position`."""
    line_feeds, returns, pairs = (data.count(end, 0, position) for end in (b"\n", b"\r", b"\r\n"))
    line_start = max(data.rfind(b"\n", 0, position), data.rfind(b"\r", 0, position)) + 1
    column = len(data[line_start:position].decode(errors="replace")) + 1
    return InputError(problem, source, 1 + line_feeds + returns - pairs, column)


def unquote_label(label: str) -> str:
    """Return the name that a Newick or NEXUS label denotes."""
    quote = label[0]
    return label[1:-1].replace(quote * 2, quote) if quote in "'\"" else label


def quote_label(name: str) -> str:
    """Return `name` as a Newick label, quoted only if some reader requires that."""
    return "'" + name.replace("'", "''") + "'" if _NEEDS_QUOTES.search(name) else name


def format_newick(forest: Forest, *, lengths: bool = True, support: bool = True) -> str:
    """Return the trees, one per line, with each number in its shortest round-trip form."""
    return "".join(iter_newick_lines(forest, lengths=lengths, support=support))


def iter_newick_lines(
    forest: Forest, *, lengths: bool = True, support: bool = True
) -> Iterator[str]:
    """Yield each tree as a line of Newick."""
    return serialize_trees(forest, [quote_label(name) for name in forest.names], lengths, support)


def _scan_in_parallel(data: bytes, threads: int) -> list[_Scan] | None:
    """Scan ranges that end with `;` and a line break, or return None if a serial scan is needed.

    If that semicolon is in a comment, its range has an error. The serial scan
    then gives the right trees, or the first real error.
    """
    part_count = min(threads, len(data) // _MIN_BYTES_PER_THREAD)
    if part_count < 2:
        return None
    ends = (_TREE_END.search(data, len(data) * part // part_count) for part in range(1, part_count))
    bounds = sorted({0, len(data), *(match.end() for match in ends if match)})
    with ThreadPool(threads) as pool:
        scans = pool.map(partial(_scan_range, data, share=part_count), list(pairwise(bounds)))
    return None if any(scan.error_code != scanner.NO_ERROR for scan in scans) else scans


def _scan_range(data: bytes, bounds: tuple[int, int], share: int = 1) -> _Scan:
    """Scan `data[start:stop]`, which may use one `share`-th of the limits."""
    text = np.frombuffer(data, np.uint8)[slice(*bounds)]
    # Every node but the first follows one of `(,;`. Pages that are never written use no memory.
    semicolon_count, comma_count, opening_count = map(int, scanner.count_delimiters(text))
    max_trees = min(semicolon_count + 1, limits.MAX_GENES // share)
    max_leaves = min(comma_count + max_trees + 1, limits.MAX_NODES // share)
    max_nodes = min(opening_count + max_leaves, limits.MAX_NODES // share)
    start, weights = np.zeros(max_trees + 1, np.int64), np.full((max_trees + 1, 2), np.nan)
    parent, label = np.empty(max_nodes, np.int32), np.empty(max_nodes, np.int32)
    length, support = np.empty(max_nodes), np.empty(max_nodes)
    table = np.zeros(2 << max_leaves.bit_length(), np.int32)
    spans = np.empty((max_leaves, 2), np.int64)
    error_code, position, tree_count, label_count = scanner.scan_newick(
        text, start, weights, parent, label, length, support, table, spans
    )
    nodes = slice(start[tree_count])
    columns = parent[nodes], label[nodes], length[nodes], support[nodes]
    forest = Forest((), start[: tree_count + 1], *columns)
    spans = spans[:label_count] + bounds[0]
    return _Scan(error_code, int(position), forest, weights[:tree_count], spans)


def _resolve_weights(columns: FloatArray) -> FloatArray:
    """Return each tree's `[&W x]` or, if all trees start with a bare number, that over the mean.

    ms writes a segment's site count there, which is no count of genes. Consecutive integers from 0
    or 1 are tree numbers.
    """
    explicit, bare = columns[:, scanner.EXPLICIT_WEIGHT], columns[:, scanner.BARE_WEIGHT]
    if len(bare) > 1 and bare.min() >= 0 and 0 < bare.sum() < np.inf:
        is_numbering = bare[0] in (0, 1) and (np.diff(bare) == 1).all()
        if not is_numbering:
            return np.where(np.isnan(explicit), bare / bare.mean(), explicit)
    return np.where(np.isnan(explicit), 1.0, explicit)


def _build_syntax_error(
    error_code: int, data: bytes, position: int, tree_number: int, source: str | None
) -> InputError:
    if position == len(data):
        position = len(data.rstrip())
    token = _TOKEN.findall(data[position : position + _MAX_TOKEN_LENGTH])[0].decode(errors="ignore")
    problem = _ERROR_MESSAGES[error_code].format(token=token, character=token[:1], limits=limits)
    return build_located_error(f"{problem} (tree {tree_number})", data, position, source)


def _decode_names(data: bytes, spans: list[list[int]], source: str | None) -> list[str]:
    """Return the name in each span. Reject empty names, and two names without their comma."""
    labels = [data[start:stop].decode(errors="replace") for start, stop in spans]
    names = [sys.intern(unquote_label(label)) for label in labels]  # shared among files
    name_set = set(names)
    for label, name, (start, _) in zip(labels, names, spans, strict=True):
        if not name.strip():
            raise build_located_error(_ERROR_MESSAGES[scanner.NO_NAME], data, start, source)
        if " " in name and label == name and name_set.issuperset(name.split()):
            problem = f"a ',' seems to be missing in {name!r}; if that is one name, quote it"
            raise build_located_error(problem, data, start, source)
    return names
