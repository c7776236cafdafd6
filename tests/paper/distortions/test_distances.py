import math
from fractions import Fraction

import pytest

from hgtref.paper.distortions import lemma01_median_distances as lemma1
from hgtref.paper.distortions import lemma02_building_truncation as lemma2
from hgtref.paper.distortions import lemma03_conserved_subtrees as lemma3
from hgtref.paper.distortions import prop1_deep_distances as prop1
from hgtref.paper.distortions.claim1_clear_path import clear_path_bound, path_is_clear
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.distortions.def10_truncation import is_truncation
from hgtref.paper.model.def02_species_metric import leaf_metric
from hgtref.paper.model.def04_transfer_process import apply_transfers
from hgtref.paper.model.def09_distortion import draw_distortion
from hgtref.paper.model.species_trees import balanced_tree
from tests.paper.examples import BOUNDS, EIGHT, THREE, move, rng, rooted

AB, CD, EF = (EIGHT.mrca(*pair) for pair in ("ab", "cd", "ef"))


def test_path_is_clear_ignores_other_lineages():
    events = [move("1.5", "ab", "cd"), move("2.5", "e", "e")]
    assert [path_is_clear(events, {leaf}, 0, 3) for leaf in "ace"] == [False, False, True]
    spans = (0, 1), (2, 3), (1.5, 1.5)
    assert [path_is_clear(events, {"a"}, *span) for span in spans] == [True, True, False]
    assert clear_path_bound(0.5, 3) == math.exp(-3)


def test_all_medians_bound_is_chernoff_bound():
    assert all_medians_bound(0.1, genes=4, medians=2) == pytest.approx(1 - 2 * 0.36**2)
    assert all_medians_bound(0.99, genes=99, medians=2) == 0


def test_distance_accuracy_separates_short_and_long():
    assert [lemma1.distance_is_accurate(x, 4, 4, 1) for x in (2, 3, 5, 6)] == [0, 1, 1, 0]
    assert [lemma1.distance_is_accurate(x, 5, 4, 1) for x in (3, 3.5, 99)] == [0, 1, 1]
    medians = lemma1.median_metric([THREE, THREE, *rooted("(a:9,(b:1,c:1):8); (a:1,d:1);")])
    assert (medians["a", "b"], medians["a", "d"], medians["b", "d"]) == (2, 2, math.inf)
    assert lemma1.metric_is_accurate(medians, THREE, 4, 0)
    assert not lemma1.metric_is_accurate(medians, THREE, 4, 0, substitution_rate=2)
    error = 1 - math.exp(-0.0005 * 80 / 4)
    assert lemma1.accuracy_bound(BOUNDS, 80, 5, 4) == pytest.approx(all_medians_bound(error, 4, 10))


@pytest.mark.parametrize(
    ("forest", "reach", "epsilon", "verdict"),
    [
        ("(a,b); c;", 2, 0, True),
        ("(a,b); c;", 5, 1, True),
        ("(a,b); c;", 6, 1, False),
        ("(a,b); c;", 2, 2, False),
        ("(a,b); c;", 1.5, 0, False),
        ("(a,b);", 2, 0, False),
        ("(a,c); b;", 4, 3, False),
        ("((a,b),c);", 4, 0, True),
        ("((a,c),b);", 4, 0, False),
    ],
)
def test_is_truncation_checks_each_condition(forest, reach, epsilon, verdict):
    assert is_truncation(rooted(forest), THREE, reach, epsilon) == verdict


def test_build_truncation_matches_equation_5():
    generator, epsilon = rng(), Fraction(2, 5)
    for reach in 1, 2, Fraction(12, 5), 3, Fraction(22, 5), 7:
        estimate = leaf_metric(draw_distortion(EIGHT, epsilon, generator))
        assert lemma2.hypothesis_holds(estimate, EIGHT, reach, epsilon)
        assert lemma2.conclusion_holds(estimate, EIGHT, reach, epsilon)
        forest = lemma2.build_truncation(estimate, reach, epsilon)
        built = {cluster for tree in forest for cluster in tree.cluster.values()}
        assert built == lemma2.predicted_clusters(estimate, EIGHT, reach, epsilon)


def test_build_truncation_uses_minimum_and_first_tie():
    estimate = {("a", "b"): 2, ("a", "c"): 9, ("b", "c"): 2}
    assert lemma2.build_truncation(estimate, 3, 1) == rooted("((a,b),c);")
    assert not lemma2.hypothesis_holds(estimate, THREE, 3, 0)
    assert not lemma2.conclusion_holds(estimate, THREE, 3, 0)
    assert not lemma2.hypothesis_holds(leaf_metric(THREE), THREE, 3, 0.5)
    assert not lemma2.hypothesis_holds(leaf_metric(THREE), THREE, 0.25, 0.25)


def test_has_open_diluted_subtree_allows_one_closed_tip():
    closings = [], ["a"], ["a", "h"], [AB], [EIGHT.mrca("a", "c")]
    assert [lemma3.has_open_diluted_subtree(EIGHT, 0, c) for c in closings] == [1, 1, 0, 0, 0]
    history = apply_transfers(EIGHT, [move("2.5", "a", "h")])
    assert lemma3.is_conserved(history, EIGHT.root)
    assert not lemma3.is_conserved(history, EIGHT.root, donors=True)


@pytest.mark.parametrize("levels", [3, 4, 6])
def test_conservation_bound_is_exact_on_complete_trees(levels):
    tree = balanced_tree(2**levels)
    exact = lemma3.compute_survival_probability(
        tree, 0, dict.fromkeys(tree.parent, math.exp(-0.01))
    )
    bound = lemma3.conservation_bound(0.01, levels)
    assert exact > bound if levels % 3 else exact == pytest.approx(bound)
    assert (lemma3.conservation_bound(0), lemma3.conservation_bound(1, 0)) == (1, 1)


def test_copies_are_accurate_unless_path_has_transfer():
    def accurate(events, second, reach):
        gene = apply_transfers(EIGHT, events, substitution_rate=2).gene_tree
        return prop1.copies_are_accurate(EIGHT, AB, second, gene, reach, 0, substitution_rate=2)

    assert accurate([], CD, 4)
    assert [accurate([move("1.5", "cd", "gh")], CD, reach) for reach in (3, 4)] == [True, False]
    assert [accurate([move("1.5", "ef", "ab")], EF, reach) for reach in (1, 2)] == [True, False]
    assert not prop1.copies_are_accurate(EIGHT, AB, CD, THREE, 9, 9)


def test_prop1_hypothesis_needs_unrelated_nodes_of_similar_height():
    cases = (AB, "c", 1), (AB, "a", 1), ("a", AB, 1), (AB, "c", 0.5)
    assert [prop1.hypothesis_holds(EIGHT, *case) for case in cases] == [True, False, False, False]
    lost = 1 - lemma3.conservation_bound(0.001, 3)
    assert prop1.gene_error_bound(BOUNDS, 8, 3) == pytest.approx(2 * lost + 1 - math.exp(-0.002))
