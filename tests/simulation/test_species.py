"""Random species trees, and the dating of a given tree."""

import numpy as np
import pytest

from hgtref.errors import InputError
from hgtref.paper.model import species_trees
from hgtref.paper.model.def01_species_phylogeny import require_species_phylogeny
from hgtref.paper.trees import from_forest, to_forest
from hgtref.simulation import shapes
from tests.simulation.checks import (
    have_same_distribution,
    have_same_frequencies,
    matches_weights,
    parse_dated_tree,
)


@pytest.mark.parametrize("shape", shapes.SHAPES.values())
def test_shapes_are_species_phylogenies(shape):
    for taxa in [*range(2, 20), 100]:
        [tree] = from_forest(shape(taxa, np.random.default_rng(taxa)).to_forest())
        require_species_phylogeny(tree)
        assert sorted(tree.leaves) == species_trees.taxon_names(taxa)


def test_shapes_have_documented_durations():
    rng = np.random.default_rng(1)
    assert shapes.draw_birth_death_tree(50, rng).duration[1:].mean() == pytest.approx(1)
    assert set(shapes.draw_balanced_tree(32, rng).duration[1:]) == {1}
    assert set(shapes.draw_balanced_tree(21, rng).duration[1:]) == {1, 2}
    assert sorted(shapes.draw_caterpillar_tree(6, rng).age) == [0] * 6 + [1, 2, 3, 4, 5]
    for taxa in range(2, 200):
        durations = shapes.draw_bounded_tree(taxa, rng).duration[1:]
        assert (
            shapes.MIN_DURATION - 1e-12
            <= durations.min()
            <= durations.max()
            <= shapes.MAX_DURATION + 1e-12
        )


def test_yule_shape_matches_reference_distribution():
    rng = np.random.default_rng(2)
    actual = [shapes.draw_birth_death_tree(6, rng) for _ in range(2000)]
    forest = to_forest(species_trees.yule_tree(6, rng) for _ in range(2000))
    expected = [type(actual[0]).of_forest(forest.select([tree])) for tree in range(len(forest))]

    def get_ranked_shape(tree):
        return tuple(tree.last_leaf[tree.epoch_nodes] - tree.epoch_nodes)

    assert have_same_frequencies(map(get_ranked_shape, actual), map(get_ranked_shape, expected))
    ages = [
        np.array([tree.age[tree.epoch_nodes] / tree.duration.sum() for tree in trees])
        for trees in (actual, expected)
    ]
    assert all(have_same_distribution(ages[0][:, rank], ages[1][:, rank]) for rank in range(5))


def test_shapes_assign_names_uniformly():
    rng = np.random.default_rng(3)
    outgroups = [shapes.draw_caterpillar_tree(4, rng).taxon[1] for _ in range(400)]
    assert matches_weights(outgroups, dict.fromkeys(range(4), 1))


def test_dated_tree_corrects_rounded_lengths():
    tree = parse_dated_tree("((a:0.999,b:1):1,c:2.004):7;")
    assert tree.duration.tolist() == pytest.approx([0, 1.004, 1, 1, 2.004])


@pytest.mark.parametrize(
    ("newick", "message"),
    [
        ("(a:1,b:1);(a:1,b:1);", "expected one species tree, found 2"),
        ("(a:1);", "at least 2 species"),
        ("((a:1,b:1):1,a:2);", "'a' more than once"),
        ("(a:1,b:1,c:1);", "its root has 3 children"),
        ("(d:2,(a:1,b:1,c:1):1);", "a node above 'a' has 3 children"),
        ("((a:1):1,b:2);", "a node above 'a' has one child"),
        ("((a:1,b):1,c:2);", "above 'b' has no length"),
        ("((a:3,b:3):-1,c:2);", "above 'a' has length -1"),
        ("(a:0,b:0);", "its height is 0"),
        ("((a:1e308,b:1e308):1e308,c:1);", "its height is inf"),
        ("((a:1,b:1):1,c:2.1);", "'a' is at 2 and 'c' at 2.1"),
    ],
)
def test_dated_tree_rejects_invalid_tree(newick, message):
    with pytest.raises(InputError, match=message):
        parse_dated_tree(newick)
