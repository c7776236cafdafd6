"""The boundary cases expose overflow bugs in every operation that they can affect.

Most bugs are injected as a loss of information in one argument of the reference. They have the
largest capacity that the cases cover, which is the hardest to detect.
"""

import re
from collections import Counter
from fractions import Fraction
from functools import cache, partial

import numpy as np
import pytest

from hgtref.conform import OPERATIONS, SPEC, Verdict, check, runner
from hgtref.conform.cases import Tier
from hgtref.conform.cases.arguments import SAMPLE_SIZE
from hgtref.conform.cases.boundary import iter_boundary_cases
from hgtref.conform.cases.constructions import construct_cases, construct_vote_cases
from hgtref.conform.cases.constructions.registry import GENE_BUILDERS, SIZES, TWINS
from hgtref.conform.cases.interval_tree import Shape
from hgtref.conform.cases.vectors import load_vectors
from hgtref.conform.codec import read_history
from hgtref.conform.comparison import find_result_error, is_exact_request
from hgtref.conform.json_values import (
    extract_numbers,
    iter_strings,
    list_labels,
    map_labels,
    map_numbers,
    map_scalars,
)
from hgtref.conform.protocol import encode_line
from tests.conform.mistakes.registry import apply_mutation
from tests.conform.vectors.generation import kills_mutant

pytestmark = pytest.mark.no_cover  # Tracing would more than double the time.

TREE_OPS = [op for op in OPERATIONS if op not in ("twin_trees", "couple")]
SLOW_OPS = {
    "is_distortion",
    "theorem2",
    "deeper_theorem2",
    "median_tree",
    "quartet_tree",
    "sample_gene_trees",
    "deeper_unrooted_roots",
    "deeper_theorem1",
}
"""The reference takes seconds on their 288 leaves, so these are tested with smaller capacities."""
MEDIAN_OPS = [op for op in GENE_BUILDERS if op != "quartet_tree"]


@cache
def load_cases(op):
    return list(iter_boundary_cases(op))


def is_detected(op, corrupt):
    """Return True if a boundary case rejects the reference's result on `corrupt(args)`."""
    return any(
        (args := corrupt(case.args)) != case.args
        and kills_mutant(case, lambda args=args, **_: OPERATIONS[op](**args))
        for case in load_cases(op)
    )


def corrupt_argument(name, function, args):
    return args | {name: function(args[name])}


def list_tree_arguments(op):
    args = load_cases(op)[-1].args
    return [name for name in args if any(text.endswith(";") for text in iter_strings(args[name]))]


def map_large_trees(function, min_commas, value):
    def map_text(text):
        is_large = isinstance(text, str) and text.count(",") >= min_commas
        return function(read_history(text)).newick() if is_large else text

    return map_scalars(value, map_text)


@pytest.mark.parametrize("op", SIZES)
def test_constructed_results_match_reference(op):
    """The constructions and the reference share no algorithm, so each checks the other."""
    sizes = [(Shape.BALANCED, 64)] if SIZES[op] is TWINS else [(shape, 19) for shape in Shape]
    cases = [case for size in sizes for case in construct_cases(op, *size, 3, Tier.LARGE, "test")]
    if op in GENE_BUILDERS:
        cases += construct_vote_cases(op, 3, 4, Tier.LARGE, "test")
    assert {find_result_error(case, OPERATIONS[op](**case.args)) for case in cases} == {None}


@pytest.mark.parametrize("op", OPERATIONS)
def test_boundary_cases_are_valid_and_exact_in_double_precision(op):
    for case in load_cases(op):
        assert case.is_valid, case.note
        assert OPERATIONS[op].argument_schema.find_error(case.args, "args") is None
        if len(encode_line(case.args)) < 10_000:
            assert is_exact_request(case.args), case.note


@pytest.mark.parametrize("op", TREE_OPS)
def test_boundary_cases_detect_narrow_bit_set(op):
    capacity = 64 if op in SLOW_OPS else 256

    def drop_leaves(tree):
        return tree.restricted(sorted(tree.leaves)[:capacity])

    for name in list_tree_arguments(op):
        if (op, name) != ("prune", "history"):  # Its dead ends leave fewer than 256 labels.
            corrupt = partial(map_large_trees, drop_leaves, capacity)
            assert is_detected(op, partial(corrupt_argument, name, corrupt)), name


@pytest.mark.parametrize("op", TREE_OPS)
def test_boundary_cases_detect_fixed_stack(op):
    capacity = 48 if op in SLOW_OPS else 256

    def flatten_deep_nodes(tree):
        return tree.spliced(
            {n for n in tree.nodes if tree.children[n] and tree.level[n] >= capacity}
        )

    for name in list_tree_arguments(op):
        corrupt = partial(map_large_trees, flatten_deep_nodes, capacity)
        assert is_detected(op, partial(corrupt_argument, name, corrupt)), name


@pytest.mark.parametrize("capacity", [15, 255])
@pytest.mark.parametrize("op", TREE_OPS)
def test_boundary_cases_detect_truncated_labels(op, capacity):
    assert is_detected(op, lambda args: map_labels(args, lambda label: label[:capacity]))


@pytest.mark.parametrize(
    ("op", "names"),
    {
        "is_species_phylogeny": "tree",
        "leaf_distances": "tree",
        "raw_history": "species transfers edge_rates",
        "prune": "history",
        "apply_transfers": "species transfers edge_rates",
        "contract": "gene epsilon",
        "is_contraction": "gene epsilon",
        "distort": "gene epsilon",
        "is_distortion": "observed gene epsilon",
        "is_conserved": "species transfers",
        "deep_distance": "species gene reach epsilon max_time",
        "median_distances": "genes",
        "is_truncation": "species reach epsilon",
        "build_truncation": "distances reach epsilon",
        "truncation_clusters": "distances reach epsilon",
        "theorem2": "genes",
        "deeper_theorem2": "genes",
        "median_tree": "genes",
        "sample_gene_trees": "species",
    }.items(),
)
def test_boundary_cases_detect_single_precision(op, names):
    def round_numbers(value):
        if len(encode_line(value)) > 1_000 or not extract_numbers(value)[1]:
            return value
        return map_numbers(value, lambda number: Fraction(float(np.float32(number))))

    for name in names.split():
        assert is_detected(op, partial(corrupt_argument, name, round_numbers)), name


@pytest.mark.parametrize(
    "count_genes",
    [
        lambda genes: genes[:256],
        lambda genes: genes[: len(genes) % 256] or genes,
        lambda genes: [gene for gene, n in Counter(genes).items() for _ in range(n % 256)] or genes,
        lambda genes: [gene for gene, n in Counter(genes).items() for _ in range(min(n, 255))],
    ],
    ids=["fixed array", "wrapped total", "wrapped votes", "saturated votes"],
)
@pytest.mark.parametrize("op", GENE_BUILDERS)
def test_boundary_cases_detect_narrow_vote_counter(op, count_genes):
    def corrupt(genes):
        if len(genes) < 256 or len(set(genes)) > 2:
            return genes
        # Only the order of two counts matters, so the reference can be given fewer genes.
        counts = Counter(count_genes(genes))
        return [gene for gene, n in counts.items() for _ in range(1 + (n == max(counts.values())))]

    assert is_detected(op, partial(corrupt_argument, "genes", corrupt))


@pytest.mark.parametrize("op", ["raw_history", "apply_transfers", "is_conserved", "couple"])
def test_boundary_cases_detect_fixed_transfer_array(op):
    assert is_detected(op, partial(corrupt_argument, "transfers", lambda items: items[:256]))


@pytest.mark.parametrize("op", [*MEDIAN_OPS, "raw_history", "apply_transfers", "build_truncation"])
def test_boundary_cases_detect_numbers_sorted_as_text(op):
    cases = (case for case in load_cases(op) if "as text" in case.note)
    assert any(kills_mutant(case, apply_mutation(op, "text-order")) for case in cases)


@pytest.mark.parametrize("op", ["median_graph_distances", "cherries", "theorem1", "median_tree"])
def test_boundary_cases_have_path_that_wraps_to_cherry_distance(op):
    """In 8 bits, a graph distance of 258 equals the distance 2 within a cherry."""
    trees = (read_history(case.args["genes"][0]) for case in load_cases(op))
    assert any(max(tree.level.values()) > 258 for tree in trees)


def test_boundary_cases_detect_transfer_times_in_single_precision():
    def sample_transfers(**args):
        sample = OPERATIONS["sample_transfers"](**args)
        return map_scalars(sample, lambda x: x if isinstance(x, str) else float(np.float32(x)))

    assert any(kills_mutant(case, sample_transfers) for case in load_cases("sample_transfers"))


def test_check_reports_failed_reply_as_limit_and_not_as_pass():
    def limit_leaves(tree):
        if tree.count(",") >= 64:
            raise OverflowError("at most 64 leaves")
        return OPERATIONS["splits"](tree=tree)

    report = check({"splits": limit_leaves}, cases=0)
    assert (report.passed, report.findings["splits"].verdict) == (False, Verdict.LIMITED)
    assert "at most 64 leaves" in str(report)
    assert "with 65 leaves" in str(report)
    assert check({"splits": limit_leaves}, cases=0, skip_boundary=True).passed


def test_check_prefers_wrong_result_to_earlier_limit(monkeypatch):
    monkeypatch.setattr(runner, "SHRINK_TIMEOUT_SECONDS", 0.1)

    def count_in_eight_bits(genes):
        if any(len(label) > 15 for label in re.findall(r"\w+", "".join(genes))):
            raise OverflowError("at most 15 bytes")
        return OPERATIONS["cherries"](genes=genes[:256])

    result = check({"cherries": count_in_eight_bits}, cases=0).findings["cherries"]
    assert result.verdict == Verdict.WRONG
    assert len(result.failure.case.args["genes"]) > 256


def measure_largest_case(op):
    """Return the most leaves in a tree, and the most genes or transfers, in a default run."""
    cases = [*load_vectors(op), *load_cases(op)]
    leaf_counts, item_counts = [], [0]
    for case in cases:
        if "height" in case.args:
            leaf_counts.append(8 ** case.args["height"])
        elif "distances" in case.args:
            leaf_counts.append(len(list_labels(case.args["distances"])))
        else:
            leaf_counts += [text.count(",") + 1 for text in iter_strings(case.args)]
        item_counts.append(len(case.args.get("genes", case.args.get("transfers", ()))))
    return max(leaf_counts), SAMPLE_SIZE if OPERATIONS[op].is_sampler else max(item_counts)


@pytest.mark.parametrize("op", OPERATIONS)
def test_cases_page_states_largest_case(op):
    page = (SPEC / "cases.md").read_text(encoding="utf-8")
    cells = re.search(rf"^\| `{op}` \|(.*)\|$", page, re.M)[1].replace(",", "").split("|")
    leaf_count, item_count, large_leaf_count = (int(cell.strip() or 0) for cell in cells[:3])
    assert (leaf_count, item_count) == measure_largest_case(op)
    if op in SIZES:
        assert 0 <= large_leaf_count - SIZES[op].large[0][1] <= 1  # An outgroup may be added.
