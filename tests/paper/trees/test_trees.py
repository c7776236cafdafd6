import math
import pickle
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.paper.trees import (
    RootedTree,
    from_forest,
    join,
    read_rooted,
    read_unrooted,
    to_forest,
    unroot,
)
from hgtref.paper.trees.numbers import is_at_most, is_equal, is_within, median, number_text, uniform
from tests.paper.examples import EIGHT, THREE, rng, rooted


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("a;", "a;"),
        ("(c,(b,a));", "((a,b),c);"),
        ("(a,B,10,9);", "(10,9,B,a);"),
        ("((b):1e-2,a:-.5);", "(a:-0.5,(b):0.01);"),
        ("(a:2/6,b:100,c:0.0);", "(a:1/3,b:100,c:0);"),
        ("('it''s (a)','b');", "(b,'it''s (a)');"),
    ],
)
def test_newick_round_trips_to_canonical_form(text, canonical):
    assert str(read_rooted(text)) == canonical
    assert read_rooted(canonical) == read_rooted(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "column 1: expected a label or '('"),
        ("(a,);", "column 4: expected a label or '('"),
        ("(a b);", "column 3: expected ',' or ')'"),
        ("(a:1/0,b);", "column 5: expected ',' or ')'"),
        ("(a:1e9999,b);", "column 9: expected ',' or ')'"),
        ("(a,b)", "column 6: expected ';' and nothing after it"),
        ("(a,b);a;", "column 6: expected ';' and nothing after it"),
        ("(a,a);", "'a' appears twice in one tree"),
    ],
)
def test_read_rooted_reports_error_column(text, message):
    with pytest.raises(InputError) as error:
        read_rooted(text)
    assert str(error.value) == message


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(0, "a", None), ("a", "b", None)], "cannot have children"),
        ([(0, "a", None), (1, "b", None)], "not reachable"),
        ([(0, 1, None), (1, 0, None)], "appears twice"),
    ],
)
def test_rooted_tree_rejects_invalid_edges(edges, message):
    with pytest.raises(InputError, match=message):
        RootedTree.of(0, edges)


def test_trees_are_immutable_values():
    with pytest.raises(nx.NetworkXError):
        THREE.graph.add_node(9)
    assert len({THREE, read_rooted("(c:2,(b:1,a:1):1);"), THREE.topology()}) == 2
    assert len({unroot(tree) for tree in rooted("((a,b),(c,d)); (a,(b,(c,d))); (a,c,(b,d));")}) == 2
    assert unroot(THREE) != THREE != unroot(THREE)
    assert pickle.loads(pickle.dumps(EIGHT)) == EIGHT
    assert repr(unroot(THREE)) == "read_unrooted('(a,b,c);')"


def test_rooted_tree_computes_paths_depths_and_clusters():
    ab = EIGHT.mrca("a", "b")
    assert EIGHT.path("c", ab) == ["c", EIGHT.mrca("c", "d"), ab]
    assert (EIGHT.distance("h", ab), EIGHT.depth[ab], EIGHT.level["a"]) == (5, 2, 3)
    assert EIGHT.node_of[frozenset("abcd")] == EIGHT.mrca("a", "b", "d")
    assert str(EIGHT.restricted("abd")) == "((a:1,b:1):1,d:2);"
    with pytest.raises(InputError, match="length on every branch"):
        EIGHT.topology().distance("a", "b")


def test_suppressed_propagates_missing_length():
    assert str(read_rooted("((a:1),(b):1,((c:1):2):4);").suppressed()) == "(a,b,c:7);"


def test_dead_ends_sort_last_and_unroot_drops_them():
    tree = RootedTree.of(0, [(0, 1, None), (0, "b", None), (0, "a", None)])
    assert (str(tree), str(unroot(tree))) == ("(a,b,());", "(a,b);")


def test_splits_exclude_least_leaf():
    assert read_unrooted("(((a,b),c),(d,e));").splits == {frozenset("cde"), frozenset("de")}
    assert str(read_unrooted("((a));")) == "a;"


def test_join_keeps_lengths():
    assert str(join(THREE, read_rooted("(d:1,e:2);"))) == "(((a:1,b:1):1,c:2),(d:1,e:2));"


def test_deep_tree_needs_no_recursion():
    text = "(" * 3000 + "a" + "".join(f",b{i}:1)" for i in range(3000)) + ";"
    tree = read_rooted(text)
    assert str(tree) == text
    assert from_forest(to_forest([tree])) == [tree]
    assert len(unroot(tree).rooted.leaves) == 3001


def test_to_forest_uses_canonical_preorder():
    forest = to_forest([THREE, read_unrooted("(d,b);")])
    assert forest.names == ("a", "b", "c", "d")
    assert forest.start.tolist() == [0, 5, 8]
    assert forest.parent.tolist() == [-1, 0, 1, 1, 0, -1, 0, 0]
    assert forest.taxon.tolist() == [-1, -1, 0, 1, 2, -1, 1, 3]
    np.testing.assert_equal(forest.length, [math.nan, 1, 1, 1, 2, *[math.nan] * 3])
    assert from_forest(forest) == [THREE, read_rooted("(b,d);")]


def test_from_forest_rejects_repeated_label():
    with pytest.raises(InputError, match="'a' appears twice"):
        from_forest(Forest.of_topologies(("a",), [0, 3], [-1, 0, 0], [-1, 0, 0]))


def test_comparisons_use_tolerance_only_for_floats():
    tiny = Fraction(1, 10**15)
    assert is_equal(0.1 + 0.2, Fraction(3, 10))
    assert is_equal(Fraction(3, 10), 0.1 + 0.2)
    assert not is_equal(1, 1 + tiny)
    assert [is_at_most(x, 1) for x in (0, 1, 1 + tiny)] == [True, True, False]
    assert [is_within(x, 3, 1) for x in (1, 2, 4, 5)] == [False, True, True, False]


def test_median_is_lower_median():
    assert [median(v) for v in ([], [3], [3, 1], [3, 1, 2], [4, 3, 1, 2])] == [math.inf, 3, 1, 2, 2]


def test_uniform_is_exact_and_spans_interval():
    generator = rng()
    draws = [uniform(3, 5, generator) for _ in range(400)]  # False alarms: under 1e-8.
    assert 3 < min(draws) < 3.1 < 4.9 < max(draws) < 5
    assert all(read_rooted(f"(a:{number_text(x)});").length["a"] == x for x in draws)
    assert number_text(np.float64(1e-7)) == "1e-07"


def test_newick_follows_given_child_order():
    children = {node: THREE.children[node][::-1] for node in THREE.nodes}
    assert THREE.newick(children=children) == "(c:2,(b:1,a:1):1);"
