"""Defaults, limits and spreads of §2's functions."""

import math
from fractions import Fraction

import pytest
from scipy.stats import binomtest

from hgtref.paper.model.def03_gene_tree import is_gene_tree
from hgtref.paper.model.def04_transfer_process import draw_history
from hgtref.paper.model.def05_real_subtree import iter_real_subtrees
from hgtref.paper.model.def07_contraction import draw_contraction
from hgtref.paper.model.def08_bounded_rates import Interval
from hgtref.paper.model.def09_distortion import draw_distortion
from hgtref.paper.model.species_trees import bounded_tree, caterpillar_tree, yule_tree
from hgtref.paper.trees import read_rooted, unroot
from tests.paper.examples import FOUR, THREE, rng, rooted


def test_is_gene_tree_rejects_infinite_length():
    assert not is_gene_tree(THREE.with_lengths({**THREE.length, "a": math.inf}), THREE)


def test_generators_measure_time_in_unit_steps():
    assert draw_history(THREE, 0, rng()).gene_tree == THREE
    assert str(caterpillar_tree(3)) == "((t1:1,t2:1):1,t3:2);"
    assert yule_tree(5, rng()) == yule_tree(5, rng(), 1.0)


def test_real_subtrees_include_unary_roots():
    assert list(iter_real_subtrees(read_rooted("(a,b);"))) == rooted("(a); (b); (a,b); a; b;")


def test_draw_contraction_collapses_with_probability_half():
    generator = rng()
    kept = sum(len(draw_contraction(FOUR, 2, generator).splits) for _ in range(600))
    assert binomtest(kept, 600).pvalue > 1e-6  # The false-alarm rate.


def test_draw_distortion_approaches_limit():
    # An edge changes by the difference of two moves, which exceeds 0.4ε one time in 25.
    generator, epsilon = rng(), Fraction(1, 10)
    trees = [draw_distortion(FOUR, epsilon, generator) for _ in range(100)]
    largest = max(abs(length - 1) for tree in trees for length in tree.length.values())
    assert 0.4 * epsilon < largest < epsilon / 2  # A false alarm has probability below 1e-7.


def test_bounded_tree_spans_interval():
    # An internal edge comes within 0.02 of either end one time in 50: a false alarm is below 1e-6.
    generator = rng()
    trees = [bounded_tree(64, Interval(1.0, 1.2), generator) for _ in range(40)]
    times = [time for tree in trees for time in tree.length.values()]
    assert 1 < min(times) < 1.02
    assert 1.18 < max(times) < 1.2


@pytest.mark.parametrize(("taxa", "heights"), [(2, {1, 2}), (4, {2, 3})])
def test_bounded_tree_varies_in_height(taxa, heights):
    generator = rng()  # A false alarm has probability 2e-9.
    trees = (bounded_tree(taxa, Interval(1, 2), generator) for _ in range(30))
    assert {max(tree.depth.values()) for tree in trees} == heights


def test_tree_hash_depends_on_topology():
    trees = rooted("((a,b),(c,d)); ((a,c),(b,d));")
    assert hash(trees[0]) != hash(trees[1])
    assert hash(unroot(trees[0])) != hash(unroot(trees[1]))
