"""The strategies reach what they promise, and shrink to something readable.

That their values meet the definitions is among the registry's checks.
"""

from fractions import Fraction
from random import Random

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from hgtref import strategies
from hgtref.errors import InputError
from hgtref.paper.beyond.stronger_theorem3 import all_lineages_escape
from hgtref.paper.distortions import def11_diluted_subtree as def11
from hgtref.paper.distortions.def12_diluted_containment import contains_diluted
from hgtref.paper.impossibility.theorem3_coupling import has_cut, has_no_in_move
from hgtref.paper.model.def02_species_metric import leaf_metric
from hgtref.paper.model.def04_transfer_process import are_valid_transfers
from hgtref.paper.trees import read_rooted, read_unrooted
from hgtref.strategies.trees import make_leaf_names

SETTINGS = settings(database=None, deadline=None, derandomize=True, max_examples=40)
FIVE = read_rooted("(((a:1,b:1):1,c:2):1,(d:2,e:2):1);")


def smallest(strategy, condition):
    return find(strategy, condition, settings=settings(database=None), random=Random(0))


def values(strategy, count=300):
    seen = set()

    @settings(SETTINGS, max_examples=count)
    @given(strategy)
    def collect(value):
        seen.add(value)

    collect()
    return seen


def test_rooted_trees_reach_every_topology():
    assert len(values(strategies.rooted_trees(4, 4))) == 15
    assert len(values(strategies.rooted_trees(4, 4, polytomies=True), 600)) == 26
    assert len(values(strategies.unrooted_trees(4, 4, polytomies=True))) == 4


def test_species_trees_have_height_ties():
    def has_tie(tree):
        depths = [tree.depth[node] for node in tree.nodes if node not in tree.leaves]
        return len(set(depths)) < len(depths)

    assert str(smallest(strategies.species_trees(), has_tie)) == "((a:1,b:1):1,(c:1,d:1):1);"


def test_histories_shrink_to_one_transfer():
    history = smallest(
        strategies.histories(), lambda h: h.gene_tree.topology() != h.species.topology()
    )
    assert len(history.species.leaves) == 3
    assert [event.time.denominator for event in history.transfers] == [2]


@SETTINGS
@given(strategies.distortions(strategies.gene_trees(clock=False), Fraction(1, 2)))
def test_distortions_are_exact_in_floats(tree):
    assert all(Fraction(float(length)) == length for length in tree.length.values())


def test_transfer_lists_respect_given_edges():
    lists = values(strategies.transfer_lists(FIVE, 1, recipients=["a"], donors=["c", "d"]), 50)
    sides = {(*e.recipient, *e.donor) for events in lists for e in events}
    assert sides == {("a", "c"), ("a", "d")}
    assert values(strategies.transfer_lists(FIVE, recipients=[])) == {()}


def test_contractions_reach_every_subset():
    texts = {"(a,b,(c,(d,e)));", "(a,b,c,(d,e));", "(a,b,(c,d,e));", "(a,b,c,d,e);"}
    assert set(map(str, values(strategies.contractions(FIVE, 2)))) == texts


def test_distortions_reach_both_limits():
    trees = values(strategies.distortions(FIVE, Fraction(1, 2)), 100)
    distances = {leaf_metric(tree)["a", "b"] for tree in trees}
    assert (min(distances), max(distances)) == (Fraction(3, 2), Fraction(5, 2))


def test_diluted_subtrees_reach_every_subtree():
    tree = read_rooted("((((((a,b),c),d),e),f),(g,(h,i)));")
    assert values(strategies.diluted_subtrees(tree)) == set(def11.diluted_subtrees(tree))


def test_pattern_gene_pairs_mix_copies_and_non_copies():
    found = [contains_diluted(*pair) for pair in values(strategies.pattern_gene_pairs(), 150)]
    assert 0.2 < sum(found) / len(found) < 0.8


def test_prunings_reach_every_pruning():
    found = values(strategies.prunings(read_unrooted("(a,b,(c,d));")))
    assert {" ".join(map(str, forest)) for forest in found} == {
        "a; b; c; d;",
        "(a,b); c; d;",
        "a; b; (c,d);",
        "(a,b); (c,d);",
        "((a,b),c); d;",
        "((a,b),d); c;",
        "(a,(c,d)); b;",
        "a; (b,(c,d));",
    }


@SETTINGS
@given(st.data(), st.integers(1, 2), st.booleans())
def test_coupled_histories_escape_on_request(data, height, in_moves):
    history = data.draw(strategies.coupled_histories(height, in_moves=in_moves, escaping=True))
    twins, events = history.twins, history.transfers
    assert are_valid_transfers(twins.first, events)
    assert are_valid_transfers(twins.second, events)
    assert all_lineages_escape(twins, events)
    assert in_moves or (has_no_in_move(twins, events) and has_cut(twins, events))


def test_leaf_names_stay_distinct_beyond_z():
    assert make_leaf_names(28)[24:] == ["y", "z", "a1", "b1"]


@pytest.mark.parametrize(
    "strategy",
    [strategies.rooted_trees(0), strategies.rooted_trees(3, 2), strategies.species_trees(1)],
)
def test_tree_strategies_reject_invalid_sizes(strategy):
    with pytest.raises(InputError):
        values(strategy)
