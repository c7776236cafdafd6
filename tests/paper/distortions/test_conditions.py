"""The edges of §3's hypotheses and conclusions."""

from fractions import Fraction

import pytest

from hgtref._core.termination import TerminationReason
from hgtref.paper.contractions import lemma05_median_graph_distances as lemma5
from hgtref.paper.distortions import claim2_shared_paths as claim2
from hgtref.paper.distortions import lemma01_median_distances as lemma1
from hgtref.paper.distortions import lemma02_building_truncation as lemma2
from hgtref.paper.distortions import lemma04_root_uniqueness as lemma4
from hgtref.paper.distortions import prop1_deep_distances as prop1
from hgtref.paper.distortions.claim1_clear_path import path_is_clear
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.distortions.def12_diluted_containment import contains_diluted
from hgtref.paper.distortions.theorem2_single_linkage import link_clusters
from hgtref.paper.model.def02_species_metric import leaf_metric
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval
from hgtref.paper.trees import read_rooted
from tests.paper.examples import BOUNDS, THREE, move, rooted


def test_path_is_clear_counts_pendant_edge():
    events = [move("3/2", "b", "c")]
    assert [path_is_clear(events, frozenset(leaf), 0, 2) for leaf in "abc"] == [True, False, False]


def test_claim2_hypothesis_holds_for_cherry():
    cherry = read_rooted("(a,b);")
    assert claim2.hypothesis_holds(cherry, cherry, cherry)


def test_contains_diluted_rejects_conflicting_triple():
    assert not contains_diluted(*rooted("((a,b),c); ((a,c),b);"))


def test_root_is_unique_detects_two_roots(monkeypatch):
    monkeypatch.setattr(lemma4, "copy_roots", lambda pattern, gene: {0, 1})
    assert not lemma4.root_is_unique(THREE, THREE)


@pytest.mark.parametrize("lemma", [lemma1, lemma5])
def test_accuracy_bound_covers_all_leaf_pairs(lemma):
    expected = all_medians_bound(lemma.gene_error_bound(BOUNDS, 2), genes=5, medians=45)
    assert 0 < lemma.accuracy_bound(BOUNDS, 2, 10, 5) == expected < 1


def test_predicted_clusters_include_threshold():
    assert frozenset("ab") in lemma2.predicted_clusters(leaf_metric(THREE), THREE, 3, 1)


@pytest.mark.parametrize("epsilon", [0, Fraction(5, 2)])
def test_lemma2_scales_with_substitution_rate(epsilon):
    species = read_rooted("((a:2,b:2):2,c:4);")
    estimate = {pair: 3 * time for pair, time in leaf_metric(species).items()}
    assert lemma2.hypothesis_holds(estimate, species, 20, epsilon, 3)
    assert lemma2.conclusion_holds(estimate, species, 20, epsilon, 3)


def test_copies_are_accurate_checks_every_copy():
    species = read_rooted("((((a:1,b:1):1,c:2):1,d:3):1,e:4);")
    nodes = species.mrca("a", "d"), "e"
    gene = read_rooted("((((a:1,c:1):1,b:2):1,d:3):1,e:4);")  # One copy has a, and one has b.
    assert prop1.copies_are_accurate(species, *nodes, gene, 5, 0)
    for leaf in "ab":
        stretched = gene.with_lengths({**gene.length, leaf: 3})
        assert not prop1.copies_are_accurate(species, *nodes, stretched, 5, 0)


def test_gene_error_bound_is_at_most_one():
    assert prop1.gene_error_bound(Bounds(Interval(1, 1), Interval(0, 1)), 2) == 1


def test_link_clusters_terminates_without_votes():
    assert link_clusters(rooted("(a:1,b:1); (c:1,d:1);")).stall == TerminationReason.NO_VOTES


def test_link_clusters_compares_heights_beyond_longest_edge():
    species = read_rooted("(((a:1,b:1):1,(c:1,d:1):1):1,(u:1.9,v:1.9):1.1);")
    gene = read_rooted("(((a:1,b:1):0.8,(c:1,d:1):0.8):1.2,(u:2.1,v:2.1):0.9);")  # ε = 0.4
    third = link_clusters([gene]).steps[2]
    assert third.first.leaves | third.second.leaves == set("abcd")  # While u is still alone.
    nodes, longest = (species.mrca("a", "c"), "u"), Fraction("1.9")
    assert not prop1.hypothesis_holds(species, *nodes, longest)
    assert prop1.hypothesis_holds(species, *nodes, longest + Fraction("0.4"))


def test_link_clusters_fails_above_epsilon_limit():
    distorted = read_rooted("((a:1.55,b:1.55):0,c:1.35);")  # Of THREE, with ε = 1.1.
    assert str(link_clusters([distorted]).tree) == "((a,c),b);"
