"""The compiled Newick printer: flat preorder arrays in, lines of text out.

Python formats each distinct name and number once, as a token, and a kernel copies the tokens to the
output. A row of `spans` holds a token's offset in its byte array, and its size.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import nonallocating_kernel
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.io.scanner import ByteArray

_BATCH_NODES = 2**17
_OPEN, _CLOSE, _COMMA, _COLON, _SEMICOLON, _LINE_FEED = b"(),:;\n"
_NODE_PUNCTUATION, _TREE_PUNCTUATION = len("(),:"), len(";\n")
_BEGIN, _SIZE = range(2)


def serialize_trees(
    forest: Forest, labels: Sequence[str], lengths: bool, support: bool
) -> Iterator[str]:
    """Yield each tree as a line, with `labels[taxon]` at its leaves."""
    names, name_spans = _encode_names(labels)
    batch_starts = np.flatnonzero(np.diff(forest.start[:-1] // _BATCH_NODES, prepend=-1)).tolist()
    for first, end in pairwise([*batch_starts, len(forest)]):
        nodes = slice(forest.start[first], forest.start[end])
        start = forest.start[first : end + 1] - nodes.start
        parent, taxon = forest.parent[nodes].copy(), forest.taxon[nodes].copy()  # one array type
        numbers = np.array([forest.length[nodes], forest.support[nodes]], np.float64)
        is_written = ~np.isnan(numbers) & [[lengths], [support]]
        distinct, tokens = np.unique(numbers[is_written].view(np.int64), return_inverse=True)
        digits, digit_spans = _encode_numbers(distinct.view(np.float64))
        number_tokens = np.full(numbers.shape, NO_INDEX, np.int64)
        number_tokens[is_written] = tokens
        size = (
            name_spans[taxon[taxon != INTERNAL_NODE], _SIZE].sum()
            + digit_spans[tokens, _SIZE].sum()
        )
        text = bytearray(size + _NODE_PUNCTUATION * len(taxon) + _TREE_PUNCTUATION * len(start))
        lines = np.zeros_like(start)
        trees = start, parent, taxon, number_tokens[0], number_tokens[1]
        token_tables = names, name_spans, digits, digit_spans
        _write_trees(*trees, *token_tables, np.frombuffer(text, np.uint8), lines)
        for begin, stop in pairwise(lines.tolist()):
            yield text[begin:stop].decode(errors="surrogatepass")


def _encode_names(labels: Sequence[str]) -> tuple[ByteArray, Int64Array]:
    tokens = [label.encode(errors="surrogatepass") for label in labels]
    sizes = np.array([*map(len, tokens)], np.int64)
    return np.frombuffer(b"".join(tokens), np.uint8), np.column_stack(
        (sizes.cumsum() - sizes, sizes)
    )


def _encode_numbers(numbers: FloatArray) -> tuple[ByteArray, Int64Array]:
    """One `repr` of a list, split at its commas, is much faster than one for each number."""
    token_bytes = np.frombuffer(f" {repr(numbers.tolist())[1:-1]},".encode(), np.uint8)
    ends = np.flatnonzero(token_bytes == _COMMA)
    sizes = np.diff(ends, prepend=-1) - len(", ")
    return token_bytes, np.column_stack((ends - sizes, sizes))


@nonallocating_kernel
def _write_trees(
    start: Int64Array,
    parent: Int32Array,
    taxon: Int32Array,
    length: Int64Array,
    support: Int64Array,
    names: ByteArray,
    name_spans: Int64Array,
    digits: ByteArray,
    digit_spans: Int64Array,
    text: ByteArray,
    lines: Int64Array,
) -> None:
    """Fill `text`, and `lines` with the trees' offsets. A number is a token index or `NO_INDEX`."""
    for tree in range(len(start) - 1):
        root, end, position = start[tree], start[tree + 1], lines[tree]
        for node in range(root, end):
            if root + parent[node] != node - 1:
                text[position], position = _COMMA, position + 1
            if taxon[node] == INTERNAL_NODE:
                text[position], position = _OPEN, position + 1
            # Close each node whose subtree is complete, from this one towards the root.
            closing_node, open_ancestor = (
                node,
                root + (parent[node + 1] if node + 1 < end else NO_PARENT),
            )
            while closing_node != open_ancestor:
                if taxon[closing_node] != INTERNAL_NODE:
                    position = _copy_token(
                        text, position, names, name_spans, np.int64(taxon[closing_node])
                    )
                else:
                    text[position], position = _CLOSE, position + 1
                    if support[closing_node] != NO_INDEX:
                        position = _copy_token(
                            text, position, digits, digit_spans, support[closing_node]
                        )
                if length[closing_node] != NO_INDEX:
                    text[position] = _COLON
                    position = _copy_token(
                        text, position + 1, digits, digit_spans, length[closing_node]
                    )
                closing_node = root + parent[closing_node]
        text[position], text[position + 1] = _SEMICOLON, _LINE_FEED
        lines[tree + 1] = position + 2


@nonallocating_kernel
def _copy_token(
    text: ByteArray, position: int, token_bytes: ByteArray, spans: Int64Array, token: np.int64
) -> int:
    source, target = np.uint64(spans[token, _BEGIN]), np.uint64(position)  # no negative indices
    for offset in range(np.uint64(spans[token, _SIZE])):
        text[target + np.uint64(offset)] = token_bytes[source + np.uint64(offset)]
    return int(position + spans[token, _SIZE])
