import math
import random
from fractions import Fraction
from itertools import product

import pytest

from hgtref.paper.beyond import deeper_survival
from hgtref.paper.beyond.deeper_dilution import iter_diluted_subtrees
from hgtref.paper.beyond.deeper_survival import (
    compute_checkpoint_survival,
    compute_survival_bound,
    compute_survival_probability,
    has_open_diluted_subtree,
    is_survival_certified,
)
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.trees import read_rooted
from tests.paper.beyond.trees import build_complete_tree, draw_pattern


@pytest.mark.parametrize("depth", [1, 3, 4])
def test_survival_probability_sums_over_open_edge_sets(depth):
    tree = read_rooted("(((((a,b),c),d),e),f);")
    node = tree.mrca("a", "e")
    subtrees = list(iter_diluted_subtrees(subtree_below(tree, node), depth))
    edges = list(tree.descendants(node))[1:]
    probabilities = {edge: Fraction(index + 1, 11) for index, edge in enumerate(edges)}
    expected = 0
    for flags in product((False, True), repeat=len(edges)):
        closed = {edge for edge, is_closed in zip(edges, flags, strict=True) if is_closed}
        survives = any(closed.isdisjoint(part.parent) for part in subtrees)
        assert has_open_diluted_subtree(tree, node, closed, depth) == survives
        expected += survives * math.prod(
            1 - p if e in closed else p for e, p in probabilities.items()
        )
    assert compute_survival_probability(tree, node, probabilities, depth) == expected


def test_checkpoint_survival_matches_closed_form_at_depth_3():
    p, q = Fraction(9, 10), Fraction(4, 5)
    kept = p * q
    side = p**3 * (kept**4 + 4 * kept**3 * (1 - kept))
    assert compute_checkpoint_survival(p, q, 3) == side**2


@pytest.mark.parametrize(("depth", "height"), [(3, 0), (3, 2), (3, 6), (3, 7), (5, 5), (4, 7)])
def test_survival_bound_is_exact_on_complete_trees(depth, height):
    tree = build_complete_tree(height)
    probabilities = dict.fromkeys(tree.parent, math.exp(-0.03))
    expected = compute_survival_probability(tree, tree.root, probabilities, depth)
    assert compute_survival_bound(0.03, depth, height) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_survival_bound_holds_on_uneven_trees(seed):
    tree = draw_pattern(40, random.Random(seed))
    probabilities = dict.fromkeys(tree.parent, math.exp(-0.02))
    exact = compute_survival_probability(tree, tree.root, probabilities, 5)
    bound = compute_survival_bound(0.02, 5, max(tree.level.values()))
    assert exact >= bound > compute_survival_bound(0.02, 5)


def test_survival_bound_without_levels_is_the_largest_fixed_point():
    limit = compute_survival_bound(0.02, 5)
    assert limit == pytest.approx(compute_survival_bound(0.02, 5, levels=500))
    assert limit == pytest.approx(0.8516, abs=1e-4)
    assert compute_survival_bound(0.022, 5) == 0
    assert compute_survival_bound(0, 5) == 1


@pytest.mark.parametrize(
    ("weight", "survival", "depth", "expected"),
    [
        ("0.02", "0.8516", 5, True),
        ("0.02", "0.8517", 5, False),
        ("0.02", "0.85", 4, False),
        ("0.0213", "0.808", 5, True),
        ("0.02131", "0.808", 5, False),
        ("0", "1", 5, True),
    ],
)
def test_certificate_is_tight(weight, survival, depth, expected):
    assert is_survival_certified(Fraction(weight), Fraction(survival), depth) == expected


@pytest.mark.parametrize("weight", [Fraction(1, 50), Fraction(1, 2)])
def test_certificate_uses_a_close_rational_lower_bound(weight, monkeypatch):
    probabilities = []

    def record_probability(open_probability, tip_survival, depth):
        probabilities.append(open_probability)
        return 1

    monkeypatch.setattr(deeper_survival, "compute_checkpoint_survival", record_probability)
    is_survival_certified(weight, Fraction(1), 5)
    (probability,) = probabilities
    assert isinstance(probability, Fraction)
    assert 0 < math.exp(-weight) - probability < weight**4 / 24
