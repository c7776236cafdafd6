import math

import pytest

from hgtref.errors import InputError
from hgtref.paper.contractions import lemma05_median_graph_distances as lemma5
from hgtref.paper.contractions import lemma06_initial_pruning as lemma6
from hgtref.paper.contractions import prop3_deep_graph_distances as prop3
from hgtref.paper.contractions.def14_pruning import (
    are_leaf_disjoint,
    is_pruning,
    list_full_subtrees,
    size,
)
from hgtref.paper.contractions.prop4_unrooted_copies import find_copy_at, find_roots_by_brute_force
from hgtref.paper.contractions.root_sets import GeneSearch, unrooted_copy_roots
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.distortions.def12_diluted_containment import is_diluted_copy
from hgtref.paper.distortions.lemma03_conserved_subtrees import conservation_bound
from hgtref.paper.trees import join, read_rooted, read_unrooted, unroot
from tests.paper.examples import BOUNDS, EIGHT, pattern_gene_pairs, rooted, unrooted

FIVE = read_unrooted("(a,b,(c,(d,e)));")


@pytest.mark.parametrize(
    ("forest", "verdict"),
    [
        ("a; c;", True),
        ("((a,b),c); (d,e);", True),
        ("(((d,e),c),b); a;", True),
        ("(((d,e),c),a);", True),
        ("((a,c),b);", False),
        ("(c,d);", False),
        ("(a,b); a;", True),
        ("(a,b); ((a,b),c);", False),
        ("((a,b),c); (c,(d,e));", False),
        ("((a),b);", False),
        ("z;", False),
        ("(((a,b),c),(d,e));", False),
    ],
)
def test_is_pruning_requires_full_edge_disjoint_trees(forest, verdict):
    assert is_pruning(rooted(forest), FIVE) == verdict


def test_graph_distance_accuracy_separates_short_and_long():
    assert [lemma5.graph_distance_is_accurate(x, 3, 3) for x in (2, 3, 4)] == [0, 1, 0]
    assert [lemma5.graph_distance_is_accurate(x, 5, 3) for x in (3, 4)] == [0, 1]
    assert lemma5.graph_metric(read_unrooted("(b,a);")) == {("a", "b"): 1}
    assert [lemma5.graph_metric(FIVE)["a", leaf] for leaf in "bcd"] == [2, 3, 4]
    error = 1 - math.exp(-2 * 0.001 * 23)
    assert lemma5.accuracy_bound(BOUNDS, 2, 5, 8) == pytest.approx(all_medians_bound(error, 8, 10))


def test_initial_pruning_returns_cherries():
    other = read_unrooted("(a,c,(b,(d,e)));")
    right, wrong = (lemma5.median_graph_metric([FIVE, other, g]) for g in (FIVE, other))
    assert lemma6.initial_pruning(right) == rooted("(a,b); (d,e);")
    assert size(lemma6.initial_pruning(right)) == 4
    for holds in lemma6.hypothesis_holds, lemma6.conclusion_holds:
        assert holds(right, FIVE)
        assert not holds(wrong, FIVE)
        small = unrooted("(a,b,c); (a,b,(c,d));")
        assert [holds(lemma5.graph_metric(tree), tree) for tree in small] == [False, True]
    assert not lemma6.conclusion_holds({("a", "b"): 2}, FIVE)


def test_unrooted_searches_find_same_roots():
    sizes = set()
    for index, (pattern, tree) in enumerate(pattern_gene_pairs(150, seed=3)):
        gene = unroot(join(tree, read_rooted("y;")) if index % 3 else tree)
        roots = find_roots_by_brute_force(pattern, gene)
        assert unrooted_copy_roots(pattern, gene) == roots
        for node in gene.neighbours:
            copy = find_copy_at(pattern, gene, node)
            assert (copy is not None) == (node in roots)
            if copy and isinstance(node, int):
                assert is_diluted_copy(copy, pattern, gene.rooted_at(node))
        sizes.add(min(len(roots), 2))
    assert sizes == {0, 1, 2}
    assert unrooted_copy_roots(read_rooted("z;"), FIVE) == set()


def test_roots_are_accurate_requires_unique_roots_at_true_distance():
    parts = rooted("(a,b); (d,e);")
    genes = [FIVE, *unrooted("(a,b,c,(d,e)); (a,c,(b,(d,e))); (a,b,(d,(c,e)));")]
    assert [prop3.roots_are_accurate(FIVE, *parts, gene, 2) for gene in genes] == [1, 0, 0, 0]
    for bad in "(a,b); a;", "(a,c); d;", "d; (a,c);":
        with pytest.raises(InputError, match="full and disjoint"):
            prop3.roots_are_accurate(FIVE, *rooted(bad), FIVE, 2)


def test_prop3_bounds_count_clear_edges():
    # Two cherries, the two edges between them, and four edges over the root to a leaf.
    assert prop3.accuracy_bound(EIGHT, *rooted("(a,b); (c,d);"), 0.5) == math.exp(-10)
    expected = 2 * (1 - conservation_bound(0.002, 3)) + lemma5.gene_error_bound(BOUNDS, 2)
    assert prop3.compute_percolation_error(BOUNDS, 2, 3) == pytest.approx(expected)
    assert prop3.compute_percolation_error(BOUNDS, 2) == 1


def test_extend_upstream_adds_all_incoming_edges_of_polytomy():
    gene = read_unrooted("(a,b,c,d);")
    (hub,) = gene.neighbours["a"]
    outwards = {(hub, leaf) for leaf in "abc"}
    assert GeneSearch(gene).extend_upstream(outwards) == outwards | {(leaf, hub) for leaf in "abcd"}


def test_are_leaf_disjoint_counts_single_leaves():
    assert are_leaf_disjoint(rooted("(a,b); c;"))
    assert not are_leaf_disjoint(rooted("(a,b); a;"))


def test_list_full_subtrees_gives_both_sides_of_each_edge():
    expected = "a; b; c; d; (a,b); (c,d); (b,(c,d)); (a,(c,d)); ((a,b),c); ((a,b),d);"
    actual = list_full_subtrees(read_unrooted("(a,b,(c,d));"))
    assert sorted(map(str, actual)) == sorted(expected.split())
