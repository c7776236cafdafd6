from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings

from hgtref import compare
from hgtref.forest.bipartitions import count_conserved_branches, list_internal_branches
from hgtref.forest.labels import concatenate_forests
from hgtref.forest.rooting import unroot_tree
from hgtref.inference.concordance import compute_concordance
from hgtref.io.newick import parse_newick
from tests.io.trees import LETTERS, forests, list_bipartitions, list_clades, newicks

pytestmark = pytest.mark.interpreted
few_examples = settings(max_examples=60, deadline=None)
species_trees = (newicks(LETTERS, max_children=2) | newicks(LETTERS)).map(
    lambda t: parse_newick(t + ";")
)


def share_names(tree, genes):
    return concatenate_forests([tree, genes]).select(range(1, len(genes) + 1))


def displays(branches, near, far):
    return any(
        {*near} <= one and {*far} <= other
        for pair in branches
        for one, other in (pair, [*pair][::-1])
    )


@few_examples
@given(species_trees, forests())
def test_compute_concordance_matches_quartet_enumeration(tree, genes):
    tree, genes = unroot_tree(tree), share_names(tree, genes)
    weights = 0.5 + np.arange(len(genes))
    actual, clades = (
        compute_concordance(tree, genes, 2, weights=weights),
        [set(names) for names in list_clades(tree)],
    )
    without_quartets = compute_concordance(tree, genes, quartets=False, weights=weights)
    np.testing.assert_array_equal(without_quartets[1:], actual[1:])
    for node in list_internal_branches(tree)[1]:
        parent = tree.parent[node]
        lower = [clades[n] for n in np.flatnonzero(tree.parent == node)]
        upper = [clades[n] for n in np.flatnonzero(tree.parent == parent) if n != node]
        upper += [clades[0] - clades[parent]] if parent else []
        votes, genes_for, against = np.zeros(3), 0, 0
        for gene in range(len(genes)):
            taxa, branches = set(list_clades(genes, gene)[0]), list_bipartitions(genes, gene)
            near, far = ([group & taxa for group in end if group & taxa] for end in (lower, upper))
            if min(len(near), len(far)) < 2:
                continue
            sides = taxa & clades[node], taxa - clades[node]
            genes_for += weights[gene] * displays(branches, *sides)
            against += weights[gene] * any(
                all(x & y for x, y in product(sides, pair)) for pair in branches
            )
            quartets = list(product(*near[:2], *far[:2]))
            for a, b, c, d in quartets:
                topologies = (a + b, c + d), (a + c, b + d), (a + d, b + c)
                votes += (
                    weights[gene]
                    * np.array([displays(branches, *topology) for topology in topologies])
                    / len(quartets)
                )
        assert (actual.genes_for[node], actual.genes_against[node]) == (genes_for, against)
        is_defined = len(lower) == len(upper) == 2 and votes.any()
        expected = [votes[0], max(votes[1:]), min(votes[1:])] / (
            votes.sum() if is_defined else np.float64("nan")
        )
        np.testing.assert_allclose(actual.quartets[node], expected)


@few_examples
@given(species_trees, forests())
def test_count_conserved_branches_matches_bipartition_sets(tree, genes):
    genes = share_names(tree, genes)
    for gene, counts in enumerate(zip(*count_conserved_branches(tree, genes), strict=True)):
        expected = list_bipartitions(tree, keep=list_clades(genes, gene)[0])
        assert counts == (len(expected), len(expected & list_bipartitions(genes, gene)))


@few_examples
@given(species_trees, forests(unary=True))
def test_compare_matches_bipartition_sets(reference, trees):
    common = set(list_clades(trees)[0])
    first, second = list_bipartitions(reference, keep=common), list_bipartitions(trees)
    actual = compare(reference, trees.select([0]))
    assert (actual.shared, actual.missing, actual.extra) == (
        len(first & second),
        len(first - second),
        len(second - first),
    )
    for sides, expected in (
        (actual.missing_branches, first - second),
        (actual.extra_branches, second - first),
    ):
        assert {
            frozenset((frozenset(side), frozenset(common) - {*side})) for side in sides
        } == expected
        assert all(2 * len(side) <= len(common) for side in sides)
