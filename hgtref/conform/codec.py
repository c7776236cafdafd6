"""The data types of the port protocol: a JSON Schema and a decoder and encoder for each.

Encoding is canonical: two values are the same answer exactly when their encodings are equal.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, count
from typing import Any

from hgtref.conform.json_values import Json, write_number
from hgtref.errors import InputError
from hgtref.paper.distortions.def11_diluted_subtree import require_binary
from hgtref.paper.model.def01_species_phylogeny import require_species_phylogeny
from hgtref.paper.model.def02_species_metric import Metric, ordered
from hgtref.paper.model.def04_transfer_process import Transfer
from hgtref.paper.trees import Node, RootedTree, read_rooted, unroot
from hgtref.paper.trees.numbers import number_text

MAX_NUMBER = 1e100
MAX_INTEGER = 2**31 - 1


class LimitError(InputError):
    """Input that is valid but exceeds a limit of the reference."""


def _identity(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Codec:
    """A data type. `read` takes JSON that satisfies `schema`, and may raise `InputError`."""

    schema: Mapping[str, Json]
    read: Callable[[Json], Any] = _identity
    write: Callable[[Any], Json] = _identity

    def with_title(self, title: str) -> Codec:
        """Return the same type, published in the schemas under `title`."""
        return replace(self, schema={**self.schema, "title": title})

    def with_conversion(
        self, read: Callable[[Any], Any], write: Callable[[Any], Any] = _identity
    ) -> Codec:
        """Return the type that applies `read` after decoding and `write` before encoding."""
        return Codec(
            self.schema, lambda data: read(self.read(data)), lambda value: self.write(write(value))
        )

    def with_validation(self, validate: Callable[[Any], None]) -> Codec:
        """Return the type of the values for which `validate` does not raise."""

        def read_valid(value: Any) -> Any:
            validate(value)
            return value

        return self.with_conversion(read_valid)


@contextmanager
def _prefix_error_path(prefix: str) -> Iterator[None]:
    """Prepend a member name or an array index to the JSON path of an `InputError`."""
    try:
        yield
    except InputError as error:
        suffix = error.source or ""
        path = f"{prefix}.{suffix}" if suffix[:1].isalpha() else prefix + suffix
        raise type(error)(error.problem, path, column=error.column) from None


def make_array(item: Codec, *, is_ordered: bool = True) -> Codec:
    """Return the type of arrays of `item`. Unless `is_ordered`, encoding sorts them."""

    def read_array(data: Json) -> list[Any]:
        values = []
        for index, element in enumerate(data):
            with _prefix_error_path(f"[{index}]"):
                values.append(item.read(element))
        return values

    collect = list if is_ordered else sorted
    schema = {"type": "array", "items": item.schema}
    return Codec(schema, read_array, lambda values: collect(map(item.write, values)))


def make_record(**members: Codec) -> Codec:
    """Return the type of objects with exactly these members."""

    def read_record(data: Json) -> dict[str, Any]:
        values = {}
        for name, codec in members.items():
            with _prefix_error_path(name):
                values[name] = codec.read(data[name])
        return values

    def write_record(values: Mapping[str, Any]) -> Json:
        return {name: codec.write(values[name]) for name, codec in members.items()}

    schema = {
        "type": "object",
        "properties": {name: codec.schema for name, codec in members.items()},
        "required": list(members),
        "additionalProperties": False,
    }
    return Codec(schema, read_record, write_record)


def make_nullable(codec: Codec) -> Codec:
    """Return the union of `codec` and `null`."""
    return Codec(
        {"anyOf": [codec.schema, {"type": "null"}]},
        lambda data: None if data is None else codec.read(data),
        lambda value: None if value is None else codec.write(value),
    )


def _read_number(data: float) -> Fraction:
    if data < 0:
        raise InputError(f"a number must be >= 0, got {data}")
    return Fraction(data if isinstance(data, int) else str(data))


BOOLEAN = Codec({"type": "boolean"})
INTEGER = Codec({"type": "integer", "minimum": 0, "maximum": MAX_INTEGER, "title": "Integer"}, int)
NUMBER = Codec(
    {"type": "number", "maximum": MAX_NUMBER, "title": "Number"}, _read_number, write_number
)
LABEL = Codec({"type": "string", "minLength": 1, "title": "Label"})
LABELS = Codec(
    {**make_array(LABEL).schema, "uniqueItems": True, "title": "Labels"}, frozenset, sorted
)
PAIR = Codec({**LABELS.schema, "minItems": 2, "maxItems": 2, "title": "Pair"}, sorted, sorted)


def _read_tree(text: str) -> RootedTree:
    tree = read_rooted(text)
    if min(tree.length.values(), default=0) < 0:
        raise InputError("a branch length must be >= 0")
    if max(tree.length.values(), default=0) > MAX_NUMBER:
        raise LimitError(f"a branch length exceeds the limit of {MAX_NUMBER}")
    return tree


def _require_lengths(tree: RootedTree) -> None:
    if not tree.has_lengths:
        raise InputError("the tree must have a length on every edge")


_DEAD_END_PREFIX = "\0"


def read_history(text: str) -> RootedTree:
    """Parse a tree that may have dead ends, written `()`.

    Each is parsed as a leaf with a reserved label, and then converted to an internal node.
    """
    indices = count()
    tree = _read_tree(re.sub(r"\(\)", lambda _: f"'{_DEAD_END_PREFIX}{next(indices)}'", text))
    dead_ends: dict[Node, Node] = {
        leaf: -1 - int(leaf[1:]) for leaf in tree.leaves if leaf.startswith(_DEAD_END_PREFIX)
    }
    if len(dead_ends) == len(tree.leaves):
        raise InputError("the tree has no leaves")
    if not dead_ends:
        return tree
    edges = ((parent, dead_ends.get(node, node), length) for parent, node, length in tree.edges())
    return RootedTree.of(tree.root, edges)


def _write_measured_tree(tree: RootedTree) -> str:
    """Serialize with lengths rounded to doubles. Leafless subtrees come last, sorted as text."""
    lengths = {node: Fraction(str(float(length))) for node, length in tree.length.items()}
    if lengths != tree.length:
        tree = tree.with_lengths(lengths)
    children = dict(tree.children)
    leafless: set[Node] = set()

    def get_sort_key(node: Node) -> tuple[str, str]:
        if node not in leafless:
            return "", ""
        subtree = tree.induced(node, tree.descendants(node))
        return subtree.newick(children=children), number_text(lengths[node])

    for node in reversed(tree.nodes):
        if isinstance(node, int) and leafless.issuperset(children[node]):
            leafless.add(node)
        if len(leafless.intersection(children[node])) > 1:
            children[node] = tuple(sorted(children[node], key=get_sort_key))
    return tree.newick(children=children)


TREE = Codec(
    {"type": "string", "title": "Tree"}, _read_tree, lambda tree: tree.newick(lengths=False)
)
UNROOTED = TREE.with_conversion(unroot, lambda tree: tree.rooted).with_title("UnrootedTree")
PATTERN = TREE.with_validation(require_binary).with_title("Pattern")
MEASURED = (
    replace(TREE, write=_write_measured_tree)
    .with_validation(_require_lengths)
    .with_title("MeasuredTree")
)
SPECIES = MEASURED.with_validation(require_species_phylogeny).with_title("SpeciesTree")
HISTORY = (
    replace(MEASURED, read=read_history).with_validation(_require_lengths).with_title("History")
)
FOREST = make_array(TREE, is_ordered=False).with_title("Forest")

_TRANSFER = make_record(time=NUMBER, recipient=LABELS, donor=LABELS).with_title("Transfer")
TRANSFERS = make_array(_TRANSFER.with_conversion(lambda members: Transfer(**members), vars))
EDGE_RATES = make_array(make_record(edge=LABELS, rate=NUMBER).with_title("EdgeRate"))


def _read_metric(rows: Json) -> Metric:
    metric = {ordered(u, v): math.inf if d is None else _read_number(d) for u, v, d in rows}
    labels = sorted({label for pair in metric for label in pair})
    has_all_rows = len(rows) == len(metric) == math.comb(len(labels), 2)
    if not (has_all_rows and metric.keys() == set(combinations(labels, 2))):
        raise InputError("there must be exactly one distance for each pair of distinct labels")
    return metric


def _write_metric(metric: Metric) -> Json:
    return [
        [u, v, None if d == math.inf else write_number(d)] for (u, v), d in sorted(metric.items())
    ]


_DISTANCE_ROW = {
    "type": "array",
    "prefixItems": [LABEL.schema, LABEL.schema, make_nullable(NUMBER).schema],
    "minItems": 3,
    "maxItems": 3,
}
DISTANCES = Codec(
    {"type": "array", "items": _DISTANCE_ROW, "title": "Distances"}, _read_metric, _write_metric
)
