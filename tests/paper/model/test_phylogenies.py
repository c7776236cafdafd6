from fractions import Fraction

import pytest

from hgtref.errors import InputError
from hgtref.paper.model import species_trees
from hgtref.paper.model.def01_species_phylogeny import (
    height,
    is_species_phylogeny,
    is_ultrametric,
    require_species_phylogeny,
)
from hgtref.paper.model.def02_species_metric import is_metric_of, leaf_metric
from hgtref.paper.model.def03_gene_tree import is_gene_tree
from hgtref.paper.model.def05_real_subtree import is_real_subtree, iter_real_subtrees, subtree_below
from hgtref.paper.model.def06_leafsomorphism import leafsomorphic
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval, draw_rates, has_bounded_rates
from hgtref.paper.trees import RootedTree, read_rooted
from tests.paper.examples import BOUNDS, EIGHT, THREE, rng, rooted


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a;", "at least two species"),
        ("(a:1,b:1,c:1);", "binary"),
        ("(a,b:1);", "positive time"),
        ("((a:1,b:1):0,c:1);", "positive time"),
        ("(a:1,b:1.000000000000001);", "ultrametric"),
    ],
)
def test_require_species_phylogeny_names_violation(text, reason):
    assert not is_species_phylogeny(read_rooted(text))
    with pytest.raises(InputError, match=reason):
        require_species_phylogeny(read_rooted(text))


def test_height_is_time_to_present():
    assert [height(THREE, node) for node in THREE.nodes] == [2, 1, 0, 0, 0]
    assert not is_ultrametric(THREE.topology())


def test_leaf_metric_sums_paths():
    tree = read_rooted("((b:1,c:2):4,a:8);")
    metric = leaf_metric(tree)
    assert metric == {("a", "b"): 13, ("a", "c"): 14, ("b", "c"): 3}
    assert is_metric_of(metric, tree)
    assert not is_metric_of(metric | {("b", "c"): 4}, tree)
    assert not is_metric_of({}, tree)


def test_is_gene_tree_allows_only_degree_two_and_three():
    assert is_gene_tree(read_rooted("((a:1):1,(b:.5,c:1):1);"), THREE)
    flawed = "(a:1,b:1); ((a:1,(b:1,c:1):1):1); (a:1,(b:0,c:1):1); (a,(b,c));"
    assert not any(is_gene_tree(tree, THREE) for tree in rooted(flawed))


def test_real_subtrees_end_at_leaves():
    found = list(iter_real_subtrees(THREE))
    assert len(found) == 7 + 3 + 3
    assert all(is_real_subtree(part, THREE) for part in found)
    assert str(subtree_below(THREE, THREE.mrca("a", "b"))) == "(a:1,b:1);"
    assert not is_real_subtree(THREE.induced(THREE.root, THREE.children[THREE.root]), THREE)
    assert not is_real_subtree(read_rooted("(a,c);"), THREE)
    assert not is_real_subtree(RootedTree.of("z"), THREE)


def test_leafsomorphic_ignores_subdivision_but_not_root():
    others = rooted("(((c)),(b,(a))); (((a,b),c)); (a,b,c); ((a,c),b);")
    assert [leafsomorphic(THREE, other) for other in others] == [True, False, False, False]
    assert leafsomorphic(others[0], THREE)


def test_has_bounded_rates_checks_each_bound():
    rates = draw_rates(THREE, BOUNDS.substitution_rate, rng())
    assert len(set(rates.values())) == 4
    assert has_bounded_rates(BOUNDS, THREE, 0.0005, [rates, 4])
    assert not has_bounded_rates(BOUNDS, THREE, 0.001)
    assert not has_bounded_rates(BOUNDS, THREE, 0, [4, 3])
    assert not has_bounded_rates(BOUNDS, read_rooted("(a:3,b:3);"), 0)
    assert not has_bounded_rates(BOUNDS, read_rooted("(a:1,b:2);"), 0)
    assert (BOUNDS.edge_weight, BOUNDS.shortest_branch) == (0.001, 4)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Interval(2, 1), "low <= high"),
        (lambda: Bounds(Interval(0, 1), Interval(0, 1)), "positive"),
        (lambda: species_trees.balanced_tree(1), "two species"),
        (lambda: species_trees.bounded_tree(4, Interval(0, 1), rng()), "positive"),
        (lambda: species_trees.bounded_tree(3, Interval(2, 3), rng()), "not a power of two"),
    ],
)
def test_bounds_reject_invalid_intervals(make, reason):
    with pytest.raises(InputError, match=reason):
        make()


def test_fixed_shapes_have_expected_lengths():
    assert str(species_trees.balanced_tree(3, 2)) == "((t1:2,t2:2):2,t3:4);"
    assert str(species_trees.caterpillar_tree(4, 2)) == "(((t1:2,t2:2):2,t3:4):2,t4:6);"
    assert set(species_trees.balanced_tree(8).length.values()) == set(EIGHT.length.values())
    assert species_trees.taxon_names(10)[::9] == ["t01", "t10"]
    assert is_species_phylogeny(species_trees.caterpillar_tree(1500))


@pytest.mark.parametrize(
    ("time", "sizes"),
    [
        (Interval(1, 1), [2, 8]),
        (Interval(2, 3), [4, 16]),
        (Interval(1, 2), range(2, 20)),
        (Interval(Fraction(1, 3), Fraction(3, 2)), range(2, 20)),
        (Interval(0.1, 0.35), range(2, 20)),
    ],
)
def test_bounded_tree_respects_bounds(time, sizes):
    for taxa in sizes:
        tree = species_trees.bounded_tree(taxa, time, rng(taxa))
        assert tree.leaves == set(species_trees.taxon_names(taxa))
        assert has_bounded_rates(Bounds(time, Interval(0, 0)), tree, 0)


def test_yule_tree_has_expected_mean_age():
    generator = rng()
    trees = [species_trees.yule_tree(4, generator, birth_rate=2) for _ in range(1000)]
    assert all(map(is_species_phylogeny, trees))
    mean = sum(height(tree, tree.root) for tree in trees) / len(trees)
    # Five standard errors: false alarms about 1e-6.
    assert mean == pytest.approx((1 / 2 + 1 / 3 + 1 / 4) / 2, abs=0.052)
    assert len({tree.topology() for tree in trees}) == 15
