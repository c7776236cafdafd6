import random

import pytest

from hgtref.inference.search.compatibility import find_displaying_tree, flag_displayed_genes
from hgtref.io.newick import parse_newick
from tests.inference.likelihood.cases import build_dated_tree
from tests.inference.likelihood.nested import (
    contract_branches,
    convert_to_nested,
    format_trees,
    is_displayed,
)
from tests.inference.search.datasets import draw_compatible_genes, draw_species_tree

pytestmark = pytest.mark.interpreted


@pytest.mark.parametrize("seed", range(3))
def test_flag_displayed_genes_matches_bipartitions(seed):
    species, generator = draw_species_tree(8, seed), random.Random(seed)
    genes = draw_compatible_genes(species, 8, 8, 6, seed)
    genes += draw_compatible_genes(draw_species_tree(8, seed + 1), 8, 8, 5, seed)
    genes = [contract_branches(gene, 0.2, generator) for gene in genes]
    flags = flag_displayed_genes(*map(parse_newick, map(format_trees, ([species], genes))))
    assert flags.tolist() == [is_displayed(gene, species) for gene in genes]


@pytest.mark.parametrize("seed", range(3))
def test_find_displaying_tree_repairs_guide_that_has_right_root(seed):
    species, generator = draw_species_tree(8, seed, "caterpillar"), random.Random(seed)
    genes = [(gene, "z") for gene in draw_compatible_genes(species, 8, 12, 5, seed)]
    guide = build_dated_tree((draw_species_tree(8, seed + 1), "z"), generator)
    tree = convert_to_nested(find_displaying_tree(guide, parse_newick(format_trees(genes))))
    assert all(is_displayed(gene, tree) for gene in genes)


def test_find_displaying_tree_returns_none_for_conflicting_genes():
    guide = build_dated_tree((("a", "b"), ("c", "d")), random.Random(0))
    assert find_displaying_tree(guide, parse_newick("((a,b),c,d);((a,c),b,d);")) is None
