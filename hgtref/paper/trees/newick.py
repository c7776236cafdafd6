"""A strict subset of Newick, for examples and for the port protocol.

    tree   = node ";"
    node   = label | "(" branch { "," branch } ")"
    branch = node [ ":" length ]
    label  = letters, digits, "_", "." and "-", or any text in single quotes ('' is a quote)
    length = a decimal with an optional exponent, or a ratio such as 1/3

There are no spaces, comments, internal labels or root lengths, and no label appears twice. Lengths
are read as exact fractions. Trees write this form themselves, with `newick()` or `str`.
"""

import re
from fractions import Fraction
from itertools import count

from hgtref.errors import InputError
from hgtref.paper.trees.rooted import PLAIN_LABEL, Edge, Node, RootedTree
from hgtref.paper.trees.unrooted import UnrootedTree, unroot

_LABEL = re.compile(rf"{PLAIN_LABEL}|'(?:[^']|'')+'")
_DIGITS = r"[0-9]{1,1100}"  # Enough for any float written out exactly.
_LENGTH = re.compile(
    rf":(-?(?:{_DIGITS}/(?=[1-9]){_DIGITS}"
    rf"|(?:{_DIGITS}(?:\.{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?[0-9]{{1,3}})?))"
)


def read_rooted(text: str) -> RootedTree:
    """Parse one Newick tree, rooted as it is written.

    Raises
    ------
    InputError
        If `text` is outside the grammar of this module. The error gives the column.

    Examples
    --------
    >>> read_rooted("(c:2,(b:.5,a:1/2):1.5);")
    read_rooted('((a:0.5,b:0.5):1.5,c:2);')
    >>> read_rooted("(a,b;")
    Traceback (most recent call last):
    hgtref.errors.InputError: column 5: expected ',' or ')'
    """
    node_ids = count()
    open_nodes: list[int] = []
    edges: list[Edge] = []
    position = 0
    while True:
        while text.startswith("(", position):
            open_nodes.append(next(node_ids))
            position += 1
        node: Node
        node, position = _read_label(text, position)
        while open_nodes:
            length, position = _read_length(text, position)
            edges.append((open_nodes[-1], node, length))
            delimiter = text[position : position + 1]
            position += 1
            if delimiter == ",":
                break
            if delimiter != ")":
                raise InputError("expected ',' or ')'", column=position)
            node = open_nodes.pop()
        else:
            if text[position:] != ";":
                raise InputError("expected ';' and nothing after it", column=position + 1)
            return RootedTree.of(node, edges)


def read_unrooted(text: str) -> UnrootedTree:
    """Parse one Newick tree as `read_rooted` does, and return its unrooted topology."""
    return unroot(read_rooted(text))


def _read_label(text: str, position: int) -> tuple[str, int]:
    if not (match := _LABEL.match(text, position)):
        raise InputError("expected a label or '('", column=position + 1)
    label = match[0]
    return label[1:-1].replace("''", "'") if label.startswith("'") else label, match.end()


def _read_length(text: str, position: int) -> tuple[Fraction | None, int]:
    match = _LENGTH.match(text, position)
    return (Fraction(match[1]), match.end()) if match else (None, position)
