from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings

from hgtref.forest.editing import count_children, reroot_trees
from hgtref.inference.preprocessing.families import (
    count_clade_species,
    decompose_gene_families,
    root_families,
)
from hgtref.io.newick import parse_newick
from tests.io.trees import forests, list_bipartitions, list_clades

pytestmark = pytest.mark.interpreted
few_examples = settings(max_examples=50, deadline=None)


def count_events(tree):
    """Count duplications, and a loss for each child of one that lacks a species, as DISCO does."""
    clades, total = [set(names) for names in list_clades(tree)], 0
    for node in np.flatnonzero(count_children(tree)):
        children = [clades[child] for child in np.flatnonzero(tree.parent == node)]
        if sum(map(len, children)) > len(clades[node]):
            is_incomplete = [child != clades[node] for child in children]
            total += 1 + any(is_incomplete) + all(is_incomplete)
    return total


@few_examples
@given(forests(repeats=True))
def test_count_clade_species_counts_both_sides(forest):
    trees = [list_clades(forest, tree) for tree in range(len(forest))]
    expected = [(len(set(side)), len(Counter(t[0]) - Counter(side))) for t in trees for side in t]
    assert list(zip(*count_clade_species(forest), strict=True)) == expected


@few_examples
@given(forests(repeats=True))
def test_root_families_minimizes_duplications_and_losses(forest):
    rooted = root_families(forest)
    for index in range(len(forest)):
        tree = forest.select([index])
        others = (
            reroot_trees(tree, np.array([n]), on_branch=True) for n in range(1, len(tree.parent))
        )
        assert count_events(rooted.select([index])) == min(map(count_events, others))


@few_examples
@given(forests(repeats=True))
def test_decompose_gene_families_covers_each_family_with_single_copy_trees(forest):
    subtrees, family = decompose_gene_families(forest)
    assert len(subtrees) == len(family)
    actual = [set() for _ in range(len(forest))]
    for subtree, source in enumerate(family):
        leaves = list_clades(subtrees, subtree)[0]
        assert len(leaves) == len(set(leaves))
        actual[source].update(leaves)
    assert actual == [set(list_clades(forest, tree)[0]) for tree in range(len(forest))]


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("(a,b,((c,d),((a,c),(b,d))));", "((a,b),(c,d)); ((a,c),(b,d));"),
        ("(((a,a),(b,(b,b))),((c,c,c),d),(e,e));", "((a,b),(c,d),e);"),
    ],
    ids=["duplication", "individuals"],
)
def test_decompose_gene_families_keeps_orthologs_together(family, expected):
    subtrees, expected_trees = (
        decompose_gene_families(parse_newick(family))[0],
        parse_newick(expected),
    )
    actual = {
        frozenset(list_bipartitions(subtrees, subtree)) for subtree in range(len(subtrees))
    } - {frozenset()}
    assert actual == {
        frozenset(list_bipartitions(expected_trees, tree)) for tree in range(len(expected_trees))
    }


def test_decompose_gene_families_tolerates_one_transferred_copy():
    subtrees, _ = decompose_gene_families(parse_newick("(((a,b),(c,(d,h))),((e,f),(g,h)));"))
    leaves = [sorted(list_clades(subtrees, index)[0]) for index in range(len(subtrees))]
    assert [names for names in leaves if len(names) > 1] == [list("abcdefgh")]


def test_root_families_charges_two_losses_when_both_children_are_incomplete():
    assert count_events(parse_newick("((A,B),(B,C));")) == 3
    assert count_events(root_families(parse_newick("(A,((((D,B),E),E),C));"))) == 2
