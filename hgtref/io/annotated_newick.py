"""Write one tree with a label on every node, and values as NHX comments."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.io.newick import quote_label
from hgtref.io.printer import serialize_trees

FORMAT_VERSION = 1
_NODE_INDEX = re.compile(r"(\d+)(?:\.0)?")


def format_annotated_newick(
    tree: Forest, labels: Sequence[str], annotations: Mapping[str, FloatArray] | None = None
) -> str:
    r"""Return `tree` as one line, with its lengths, and `labels[node]` on each node.

    If `annotations` are given, each node has an NHX comment with its values that are not NaN, and
    the root's comment also has `format_version`.

    >>> tree = Forest.of_topologies(("a", "b c"), [0, 3], [-1, 0, 0], [-1, 0, 1])
    >>> format_annotated_newick(tree, ["n0", "a", "b c"], {"age": np.array([1, 0, np.nan])})
    "(a[&&NHX:age=0],'b c')n0[&&NHX:age=1:format_version=1];\n"
    """
    columns = {key: values.tolist() for key, values in (annotations or {}).items()}
    if annotations is not None:
        columns["format_version"] = [FORMAT_VERSION] + [math.nan] * (len(labels) - 1)
    lengths = tree.length.tolist()

    def format_node(match: re.Match[str]) -> str:
        node = int(match[1])
        length = "" if math.isnan(lengths[node]) else f":{lengths[node]!r}"
        values = ((key, column[node]) for key, column in columns.items())
        tags = "".join(f":{key}={value:.6g}" for key, value in values if not math.isnan(value))
        return quote_label(labels[node]) + length + (tags and f"[&&NHX{tags}]")

    # The printer writes each node's index, which is then replaced by that node's text.
    leaves = np.flatnonzero(tree.taxon != INTERNAL_NODE)
    leaf_indices = [str(leaf) for leaf in leaves[tree.taxon[leaves].argsort()].tolist()]
    indexed = replace(tree, support=np.arange(len(labels), dtype=np.float64))
    (line,) = serialize_trees(indexed, leaf_indices, lengths=False, support=True)
    return _NODE_INDEX.sub(format_node, line)
