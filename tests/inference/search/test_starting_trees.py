import random
from collections import defaultdict
from itertools import permutations

import numpy as np
import pytest

from hgtref._core.threads import ThreadPool
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.search.agglomeration import agglomerate
from hgtref.inference.search.distances import compute_distances
from hgtref.inference.search.starting_trees import (
    build_starting_trees,
    resolve_polytomies,
    root_canonically,
)
from hgtref.io.newick import parse_newick
from tests.inference.likelihood.cases import build_dated_tree, convert_dated_tree
from tests.inference.likelihood.nested import (
    contract_branches,
    convert_to_nested,
    draw_tree,
    format_trees,
    get_bipartitions,
    get_clades,
    get_leaves,
    is_displayed,
    list_inner_nodes,
    list_names,
    list_rooted_trees,
    restrict_tree,
    substitute_leaves,
)

pytestmark = pytest.mark.interpreted


def expand_clusters(joins, names):
    """Return the subtree that each remaining name stands for."""
    subtrees = {name: name for name in names}
    for kept, removed in joins:
        subtrees[names[kept]] = (subtrees[names[kept]], subtrees.pop(names[removed]))
    return subtrees


@pytest.mark.parametrize("contraction", [0, 0.25])
def test_agglomerate_safe_joins_preserve_compatibility(contraction):
    """Some tree displays the contracted genes, and each one that does displays the original."""
    checked_count = 0
    for seed in range(30):
        generator, names = random.Random(seed), list_names(9)
        species = draw_tree(names, generator)
        genes = [
            restrict_tree(species, generator.sample(names, generator.randint(4, 8)))
            for _ in range(generator.randint(2, 5))
        ]
        genes = [contract_branches(gene, contraction, generator) for gene in genes]
        forest = parse_newick(format_trees(genes))
        joins, contracted, is_remaining = agglomerate(forest, 100)
        subtrees = expand_clusters(joins, forest.names)
        assert list(subtrees) == np.array(forest.names)[is_remaining].tolist()
        if len(joins) and len(subtrees) <= 6:
            checked_count += 1
            first, *others = subtrees
            small = [convert_to_nested(contracted, index) for index in range(len(contracted))]
            trees = [(first, tree) for tree in list_rooted_trees(frozenset(others))]
            trees = [tree for tree in trees if all(is_displayed(gene, tree) for gene in small)]
            assert trees, seed
            for tree in trees:
                assert all(is_displayed(g, substitute_leaves(tree, subtrees)) for g in genes), seed
    assert checked_count >= 10


def test_agglomerate_makes_no_join_that_a_gene_contradicts():
    forest = parse_newick("((a,b),c,(d,e));" * 9 + "((a,c),b,(d,e));")
    joins, _, _ = agglomerate(forest, 100)
    assert [sorted(join) for join in joins.tolist()] == [[3, 4]]


@pytest.mark.parametrize("max_dense_count", [4, 8, 100])
def test_build_starting_trees_recovers_tree_despite_one_moved_leaf_in_each_gene(max_dense_count):
    generator, names = random.Random(0), list_names(16)
    species, genes = draw_tree(names, generator), []
    for name in names:
        others = sorted(set(names) - {name})
        donor = generator.choice(others)
        genes.append(substitute_leaves(restrict_tree(species, others), {donor: (donor, name)}))
    forest, settings = parse_newick(format_trees(genes)), Settings(max_dense_count=max_dense_count)
    for tree in build_starting_trees(forest, np.ones(len(genes)), settings, ThreadPool(1)):
        assert get_bipartitions(convert_dated_tree(tree)[0]) == get_bipartitions(species)


def test_build_starting_trees_includes_species_that_no_gene_relates():
    names = list_names(24)
    forest = parse_newick(format_trees([(tuple(names[:12]), *names[12:])]))
    for tree in build_starting_trees(
        forest, np.ones(1), Settings(max_dense_count=5), ThreadPool(1)
    ):
        assert sorted(tree.taxon[tree.is_leaf]) == list(range(24))
        assert len(tree.parent) == 47


def test_compute_distances_averages_path_lengths_over_shared_genes():
    generator, names = random.Random(0), list_names(7)
    genes = [draw_tree(generator.sample(names, size), generator) for size in (7, 4, 5, 6)]
    weights, lengths = np.array([1, 2, 0.5, 3]), defaultdict(list)
    for gene, weight in zip(genes, weights, strict=True):
        for x, y in permutations(get_leaves(gene), 2):
            count = sum((x in side) != (y in side) for side, _ in get_bipartitions(gene))
            lengths[names.index(x), names.index(y)].append((count + 2, weight))
    forest = parse_newick(format_trees(genes))
    soft_minimum, mean = compute_distances(forest, weights, 0.7, ThreadPool(1))
    for pair, rows in lengths.items():
        values, shares = np.transpose(rows)
        assert mean[pair] == pytest.approx(np.average(values, weights=shares))
        assert 0.7 ** soft_minimum[pair] == pytest.approx(np.average(0.7**values, weights=shares))


@pytest.mark.parametrize("seed", range(8))
def test_resolve_polytomies_refines_tree_and_follows_compatible_guide(seed):
    generator, names = random.Random(seed), list_names(12)
    guide = draw_tree(names, generator)
    for source in (guide, draw_tree(names, generator)):
        tree = contract_branches(source, 0.6, generator)
        forest = parse_newick(format_trees([tree]))
        resolved = convert_to_nested(resolve_polytomies(forest, build_dated_tree(guide, generator)))
        assert {len(node) for node in list_inner_nodes(resolved)} == {2}
        assert get_clades(tree) <= get_clades(resolved)
        assert source is not guide or get_clades(resolved) == get_clades(guide)


@pytest.mark.parametrize("seed", range(3))
def test_root_canonically_ignores_root_and_child_order(seed):
    names = list_names(6)
    branches = get_bipartitions(draw_tree(names, random.Random(seed)))
    rootings = [t for t in list_rooted_trees(frozenset(names)) if get_bipartitions(t) == branches]
    results = {
        convert_dated_tree(root_canonically(parse_newick(format_trees([tree]))))[0]
        for rooted in rootings
        for tree in (rooted, rooted[::-1])
    }
    assert [get_bipartitions(tree) for tree in results] == [branches]
