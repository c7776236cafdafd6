"""Mutants of parsing and serialization, which wrap the reference's operations."""

import json
import re
from functools import partial

from hgtref.conform import OPERATIONS
from hgtref.conform.json_values import list_labels, map_labels, map_scalars
from hgtref.paper.trees import read_rooted, unroot
from tests.conform.mistakes.model import collect_split_lengths
from tests.conform.mistakes.registry import MUTANTS, declare_mutations

declare_mutations("""
    no-validation: Invalid input gets a result.
    six-digits: Numbers are written with six significant digits.
    no-exponents: The exponent of a length is ignored.
    sixty-four-labels: A set of labels is a 64-bit word, so labels past the 64th are lost.
    natural-order: Labels are in natural order, t2 before t10 and a before B.
""")


def map_strings(value, function):
    return map_scalars(value, lambda item: function(item) if isinstance(item, str) else item)


def round_to_six_digits(operation, /, **args):
    text = json.dumps(operation(**args))
    return json.loads(re.sub(r"(?<=[: ])\d+\.\d+", lambda number: f"{float(number[0]):g}", text))


def ignore_exponents(operation, /, **args):
    return operation(**map_strings(args, partial(re.sub, r"(:[\d.]+)[eE][-+]?\d+", r"\1")))


def drop_late_labels(operation, /, **args):
    kept = set(list_labels(args)[:64])

    def restrict_tree(text):
        tree = read_rooted(text) if text.endswith(";") else None
        return str(tree.restricted(tree.leaves & kept)) if tree and tree.leaves - kept else text

    return operation(**map_strings(args, restrict_tree))


def sort_labels_naturally(operation, /, **args):
    labels = list_labels(args)
    order = sorted(labels, key=lambda s: (re.sub(r"\d+", lambda n: n[0].zfill(9), s.lower()), s))
    forward, inverse = dict(zip(order, labels, strict=True)), dict(zip(labels, order, strict=True))
    result = operation(**map_labels(args, forward.get))
    return map_labels(result, lambda label: inverse.get(label, label))


def ignore_invalid_input(operation, /, **args):
    try:
        return operation(**args)
    except ValueError:
        return None


def list_clusters_as_splits(operation, /, **args):
    tree = read_rooted(args["tree"]).suppressed()
    return [sorted(cluster) for cluster in tree.node_of if 1 < len(cluster) < len(tree.leaves) - 1]


def keep_root_node(operation, /, **args):
    """Keep a root of degree 2, which adds a split, or an edge to each path through it."""
    if "tree" in args:
        splits = collect_split_lengths(read_rooted(args["tree"]).suppressed())
        return [sorted(split) for split, edges in splits.items() for _ in edges]
    trees = [read_rooted(text).suppressed() for text in args["genes"]]
    unit_trees = [str(tree.with_lengths(dict.fromkeys(tree.parent, 1))) for tree in trees]
    return OPERATIONS["median_distances"](genes=unit_trees)


def ignore_root(operation, /, **args):
    return operation(**args | {"tree": str(unroot(read_rooted(args["tree"])))})


for mutation, wrapper, ops in (
    ("no-validation", ignore_invalid_input, " ".join(OPERATIONS)),
    (
        "six-digits",
        round_to_six_digits,
        "leaf_distances prune apply_transfers distort median_distances",
    ),
    ("no-exponents", ignore_exponents, "leaf_distances"),
    ("sixty-four-labels", drop_late_labels, "apply_transfers diluted_root theorem1 theorem2"),
    (
        "natural-order",
        sort_labels_naturally,
        "splits unrooted_diluted_roots build_truncation theorem1 theorem2",
    ),
    ("clusters-as-splits", list_clusters_as_splits, "splits"),
    ("root-edges-apart", keep_root_node, "splits median_graph_distances"),
    ("root-ignored", ignore_root, "contains_diluted"),
):
    for op in ops.split():
        MUTANTS[op][mutation] = partial(wrapper, OPERATIONS[op])
