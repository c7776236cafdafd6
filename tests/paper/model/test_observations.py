from fractions import Fraction

import pytest

from hgtref.errors import InputError
from hgtref.paper.model.def04_transfer_process import apply_transfers, draw_history
from hgtref.paper.model.def07_contraction import (
    draw_contraction,
    is_contraction,
    short_splits,
    worst_contraction,
)
from hgtref.paper.model.def09_distortion import (
    distort,
    draw_distortion,
    is_distortion,
    worst_distortion,
)
from hgtref.paper.trees import read_rooted
from tests.paper.examples import EIGHT, FOUR, THREE, move, rng, rooted, unrooted

GENE = read_rooted("(((a:1,b:1):1,c:2):1,(d:2,e:2):1);")


def test_short_splits_merge_root_edges_and_skip_pendant_edges():
    assert short_splits(GENE, 0.5) == []
    assert short_splits(GENE, 1) == [frozenset("cde")]
    assert short_splits(GENE, 2) == [frozenset("cde"), frozenset("de")]
    assert str(worst_contraction(GENE, 9)) == "(a,b,c,d,e);"
    with pytest.raises(InputError, match="needs a length"):
        short_splits(GENE.topology(), 1)


def test_is_contraction_allows_only_short_edges():
    seen = unrooted("(a,b,(c,(d,e))); (a,b,c,(d,e)); (a,b,(c,d,e)); (a,c,(b,(d,e))); (a,b,(d,e));")
    assert [is_contraction(tree, GENE, 1) for tree in seen] == [True, True, False, False, False]


def test_draw_contraction_reaches_every_subset():
    generator = rng()  # False alarms: under 1e-7.
    assert len({draw_contraction(GENE, 2, generator) for _ in range(64)}) == 4


def test_worst_contraction_collapses_donor_edge():
    gene = apply_transfers(EIGHT, [move("1.5", "ef", "ab")]).gene_tree
    assert str(worst_contraction(gene, Fraction("0.6"))) == "(a,b,(c,d),e,f,(g,h));"


def test_worst_distortion_uses_full_epsilon():
    seen = worst_distortion(EIGHT, Fraction(1, 4))
    assert [seen.distance("a", leaf) for leaf in "bce"] == [2.25, 3.75, 6.25]
    assert not is_distortion(seen, EIGHT, Fraction(1, 5))


def test_distort_caps_shift_at_half_edge():
    assert str(distort(THREE, {THREE.root: -9, "c": 9})) == "((a:1,b:1):0.5,c:0.5);"
    assert str(worst_distortion(read_rooted("a;"), 1)) == "a;"


def test_is_distortion_requires_topology_and_lengths():
    bad = "((a:1,c:1):1,b:2); ((a,b),c); ((a:1,b:1):-1,c:4);"
    assert not any(is_distortion(tree, THREE, 9) for tree in rooted(bad))
    assert is_distortion(read_rooted("((a:1,b:1):0,c:3);"), THREE, 0)
    assert draw_distortion(FOUR, 1, rng()) != FOUR


def test_generated_observations_meet_definitions():
    generator, epsilon = rng(), Fraction(2, 5)
    for _ in range(15):
        raw = draw_history(EIGHT, 1, generator).raw
        assert is_contraction(worst_contraction(raw, epsilon), raw, epsilon)
        assert is_contraction(draw_contraction(raw, epsilon, generator), raw, epsilon)
        assert is_distortion(worst_distortion(raw, epsilon), raw, epsilon)
        assert is_distortion(draw_distortion(raw, epsilon, generator), raw, epsilon)
