import math
from fractions import Fraction

import pytest

from hgtref.errors import InputError
from hgtref.paper.beyond.stronger_theorem3 import all_lineages_escape
from hgtref.paper.impossibility import theorem3_coupling as theorem3
from hgtref.paper.model.def01_species_phylogeny import is_species_phylogeny
from hgtref.paper.trees import unroot
from tests.paper.examples import move, rng

TWINS = theorem3.twin_trees(1)
OUT = [move(2 + Fraction(i, 10), [f"t{i}"], ["t3"]) for i in (1, 2, 5, 6)]


def test_twin_trees_differ_and_only_swapped_subtrees_receive():
    twins = theorem3.twin_trees(2)
    assert is_species_phylogeny(twins.second)
    assert unroot(twins.first) != unroot(twins.second)
    assert [(min(side), max(side)) for side in twins.swapped] == [("t01", "t04"), ("t09", "t12")]
    assert sum(theorem3.transfer_rates(twins, 5).values()) == 5 * 12
    with pytest.raises(InputError, match="at least 1"):
        theorem3.twin_trees(0)


@pytest.mark.parametrize(
    ("events", "no_in_move", "cut", "agree"),
    [
        (OUT, True, True, True),
        (OUT[1:], True, False, False),
        ([*OUT, move("2.9", ["t1"], ["t5"])], False, True, True),
        ([*OUT[1:], move("2.05", ["t1"], ["t5"])], False, True, False),
    ],
)
def test_genes_agree_when_all_lineages_escape(events, no_in_move, cut, agree):
    assert theorem3.has_no_in_move(TWINS, events) == no_in_move
    assert theorem3.has_cut(TWINS, events) == cut
    assert theorem3.genes_agree(TWINS, events) == all_lineages_escape(TWINS, events) == agree


def test_draw_coupled_agrees_exactly_under_escape_event():
    generator = rng()
    for twins, rate in (TWINS, 3), (theorem3.twin_trees(2), 1):
        histories = [theorem3.draw_coupled(twins, rate, generator) for _ in range(25)]
        agreed = [theorem3.genes_agree(twins, events) for events in histories]
        assert agreed == [all_lineages_escape(twins, events) for events in histories]
        assert set(agreed) == {True, False}


def test_event_probability_matches_closed_form():
    assert theorem3.event_probability(1, 2) == pytest.approx((math.exp(-1) - math.exp(-2)) ** 4)
    best = [max(theorem3.event_probability(h, i / 50) for i in range(300)) for h in (2, 3, 4, 5)]
    assert best == pytest.approx([0.067, 0.237, 0.470, 0.680], abs=1e-3)


def test_twin_trees_swap_cherries_at_height_1():
    assert theorem3.twin_trees(1).swapped == ({"t1", "t2"}, {"t5", "t6"})


def test_exit_rate_is_exact_on_fractions():
    assert theorem3.exit_rate(2, Fraction(1, 3)) == Fraction(7, 24)
