"""Comparison of results: canonical forms, rounding, and the first difference."""

import pytest

from hgtref.conform import OPERATIONS, Verdict
from hgtref.conform.cases import Case
from hgtref.conform.comparison import check_reply, find_result_error

DECIMAL_ARGS = {
    "species": "((a:0.1,b:0.1):0.2,c:0.3);",
    "transfers": [{"time": 0.25, "recipient": ["b"], "donor": ["c"]}],
    "edge_rates": [],
}
REJECTION = {"error": {"code": "invalid_input"}}


def test_find_result_error_accepts_any_valid_witness():
    args = {"pattern": "(((a,b),c),d);", "tree": "(((a,b),c),d);"}
    case = Case.from_reference("find_diluted", args)
    candidates = "abcd", "acd", "bcd", "abd", "cd"
    accepted = [leaves for leaves in candidates if not find_result_error(case, list(leaves))]
    assert accepted == ["abcd", "acd", "bcd"]


def test_find_result_error_ignores_order_of_dead_ends():
    case = Case("raw_history", {}, "(a:1,(():1):1,():2);")
    assert find_result_error(case, "(():2.0,a:1,(():1):1);") is None
    assert find_result_error(case, "(():1,a:1,(():2):1);")


def test_find_result_error_distinguishes_booleans_from_integers():
    assert find_result_error(Case("contains_diluted", {}, True), 1)


def test_find_result_error_locates_first_difference_in_long_tree():
    labels = [f"t{index:03}" for index in range(200)]
    expected = f"({','.join(f'{label}:1' for label in labels)});"
    message = find_result_error(Case("prune", {}, expected), expected.replace("t150:1", "t150:2"))
    assert "t150:1" in message
    assert "t150:2" in message
    assert len(message) < 300


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ({"result": "(a:0.3,(b:0.05,c:0.05):0.25);"}, None),
        ({"result": f"(a:{0.1 + 0.2},(b:{0.1 + 0.2 - 0.25},c:{0.3 - 0.25}):0.25);"}, None),
        (REJECTION, None),  # In double precision, the species tree is not ultrametric.
        ({"result": "(a:0.30000001192092896,(b:0.05,c:0.05):0.25);"}, Verdict.WRONG),
        ({"result": "(b:0.3,(a:0.05,c:0.05):0.25);"}, Verdict.WRONG),
    ],
    ids=["exact", "double", "strict double", "single", "topology"],
)
def test_check_reply_allows_double_rounding_of_decimals(reply, verdict):
    error = check_reply(Case.from_reference("apply_transfers", DECIMAL_ARGS), reply)
    assert (error and error[0]) == verdict


def test_check_reply_rejects_refusal_that_rounding_does_not_explain():
    assert check_reply(Case.from_reference("leaf_distances", {"tree": "(a:0.1,b:0.2);"}), REJECTION)


def test_check_reply_has_no_tolerance_for_exact_request():
    case = Case.from_reference("leaf_distances", {"tree": "(a:0.5,b:0.5);"})
    assert check_reply(case, {"result": [["a", "b", 1 + 2**-52]]})


def test_reference_reads_decimals_exactly():
    assert OPERATIONS["apply_transfers"](**DECIMAL_ARGS) == "(a:0.3,(b:0.05,c:0.05):0.25);"
