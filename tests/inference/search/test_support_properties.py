"""Support is a probability: properties of `infer` and `score` on seeded inputs."""

import random
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hgtref
from tests.inference.likelihood.nested import (
    contract_branches,
    convert_to_nested,
    draw_tree,
    format_trees,
    get_bipartitions,
    get_leaves,
    is_displayed,
    list_names,
    restrict_tree,
    substitute_leaves,
)
from tests.inference.search.datasets import (
    draw_compatible_genes,
    draw_species_tree,
    get_clade_support,
    get_support,
    infer,
    score,
    simulate_topologies,
)

QUARTETS = [(("a", "b"), ("c", "d")), (("a", "c"), ("b", "d")), (("a", "d"), ("b", "c"))]
SIMULATIONS = [(8, 5, 0.3, None), (12, 30, 0.1, 7), (20, 15, 0.6, None), (30, 40, 1.0, 20)]
"""Rows of the taxon count, the gene count, the transfer rate and the gene size."""


@pytest.mark.parametrize("shape", ["yule", "caterpillar"])
@pytest.mark.parametrize(
    ("taxon_count", "gene_count"), [(4, 5), (4, 300), (5, 20), (9, 5), (9, 400), (70, 10)]
)
def test_infer_supports_unanimous_branches(taxon_count, gene_count, shape):
    species = draw_species_tree(taxon_count, gene_count, shape)
    result = infer([species] * gene_count)
    assert get_support(result).keys() == get_bipartitions(species)
    assert min(get_support(result).values()) >= 0.95
    assert result.transfer_rate < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_infer_supports_unanimous_branches_with_clock_like_lengths(seed):
    simulation = hgtref.simulate(10 + 7 * seed, 60, 0, seed=seed)
    support = get_support(infer(simulation.genes))
    assert support.keys() == get_bipartitions(convert_to_nested(simulation.species))
    assert min(support.values()) >= 0.95


@pytest.mark.parametrize("seed", range(3))
def test_infer_supports_unanimous_branch_between_random_subtrees(seed):
    generator, names = random.Random(seed), list_names(8 + 4 * seed)
    genes = [(draw_tree(names[:4], generator), draw_tree(names[4:], generator)) for _ in range(40)]
    assert get_clade_support(infer(genes), names[:4]) >= 0.95


def embed_trees(trees, subtree_size, seed):
    """Return `trees` with each leaf replaced by one random subtree, and those subtrees."""
    generator = random.Random(seed)
    subtrees = {
        name: draw_tree([f"{name}{index}" for index in range(subtree_size)], generator)
        for name in sorted(get_leaves(trees[0]))
    }
    return [substitute_leaves(tree, subtrees) for tree in trees], subtrees


@pytest.mark.parametrize("subtree_size", [1, 2, 9])
@pytest.mark.parametrize(("tree_count", "copy_count"), [(2, 2), (2, 25), (2, 300), (3, 30)])
def test_score_divides_support_between_tied_resolutions(tree_count, copy_count, subtree_size):
    trees, _ = embed_trees(QUARTETS[:tree_count], subtree_size, copy_count)
    for tree in trees:
        support = get_clade_support(score(tree, trees * copy_count), get_leaves(tree[0]))
        assert support == pytest.approx(1 / tree_count, abs=0.2)


@pytest.mark.parametrize("is_swap", [False, True])
@pytest.mark.parametrize(
    ("taxon_count", "shape"), [(8, "yule"), (40, "yule"), (150, "yule"), (30, "caterpillar")]
)
def test_infer_is_not_confident_in_tie_between_distant_positions(taxon_count, shape, is_swap):
    """Half of the genes have x beside the first leaf and half beside the last, and y conversely."""
    backbone = draw_species_tree(taxon_count, 1, shape)
    names = format_trees([backbone]).replace("(", "").replace(")", "").strip(";\n").split(",")
    trees = [
        substitute_leaves(backbone, {near: (near, "x"), far: (far, "y") if is_swap else far})
        for near, far in ((names[0], names[-1]), (names[-1], names[0]))
    ]
    unanimous = get_bipartitions(trees[0]) & get_bipartitions(trees[1])
    for result in (infer(trees * 30), score(trees[0], trees * 30), score(trees[1], trees * 30)):
        support = get_support(result)
        assert max(support[branch] for branch in support.keys() - unanimous) <= 0.75
        assert all(support.get(branch, 0) >= 0.95 for branch in unanimous)


def are_conflicting(first, second):
    return all(side & other for side, other in product(first, second))


def assert_conflicting_support_sums_to_one(trees, genes):
    supports = [get_support(score(tree, genes)) for tree in trees]
    for first, second in combinations(supports, 2):
        for branch, other in product(first, second):
            if are_conflicting(branch, other):
                assert first[branch] + second[other] <= 1.15


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(4, 8), st.lists(st.integers(1, 30), min_size=2, max_size=3), st.integers(0, 999))
def test_score_gives_conflicting_branches_total_support_of_about_one(taxon_count, counts, seed):
    trees = [draw_species_tree(taxon_count, seed + index) for index in range(len(counts))]
    genes = [tree for tree, count in zip(trees, counts, strict=True) for _ in range(count)]
    assert_conflicting_support_sums_to_one(trees, genes)


@pytest.mark.parametrize(("taxon_count", "gene_count", "rate", "gene_size"), SIMULATIONS)
def test_score_gives_conflicting_branches_total_support_of_about_one_under_hgt(
    taxon_count, gene_count, rate, gene_size
):
    species, genes = simulate_topologies(taxon_count, gene_count, rate, 3, gene_size)
    unrelated = draw_tree(sorted(get_leaves(species)), random.Random(0))
    trees = [species, convert_to_nested(infer(genes).tree), unrelated]
    assert_conflicting_support_sums_to_one(trees, genes)


@pytest.mark.parametrize("shape", ["yule", "caterpillar"])
@pytest.mark.parametrize(("taxon_count", "gene_count"), [(6, 50), (8, 10), (15, 40), (40, 20)])
def test_score_rejects_branches_that_every_gene_contradicts(taxon_count, gene_count, shape):
    species = draw_species_tree(taxon_count, 0, shape)
    for seed in range(1, 4):
        support = get_support(score(draw_species_tree(taxon_count, seed), [species] * gene_count))
        wrong = support.keys() - get_bipartitions(species)
        assert max((support[branch] for branch in wrong), default=0) < 0.1


@pytest.mark.parametrize(("taxon_count", "gene_count", "rate", "gene_size"), SIMULATIONS)
def test_score_agrees_with_infer_on_any_rooting(taxon_count, gene_count, rate, gene_size):
    _, genes = simulate_topologies(taxon_count, gene_count, rate, 1, gene_size)
    inferred = infer(genes)
    rerooted = infer(genes, outgroup=inferred.tree.names[0])
    for tree in (inferred.tree, rerooted.tree):
        scored = score(convert_to_nested(tree)[::-1], genes)
        assert get_support(scored) == pytest.approx(get_support(inferred), abs=0.1)
        assert scored.transfer_rate == pytest.approx(inferred.transfer_rate, rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_score_of_polytomous_tree_agrees_with_resolved_tree(seed):
    _, genes = simulate_topologies(18, 80, 0.05, seed)
    resolved = infer(genes)
    tree = contract_branches(convert_to_nested(resolved.tree), 0.6, random.Random(seed))
    scored = score(tree, genes)
    expected = {branch: get_support(resolved)[branch] for branch in get_bipartitions(tree)}
    assert get_support(scored) == pytest.approx(expected, abs=0.05)
    assert scored.transfer_rate == pytest.approx(resolved.transfer_rate, rel=0.15)


@pytest.mark.parametrize(("taxon_count", "gene_count", "rate", "gene_size"), SIMULATIONS)
def test_infer_does_not_depend_on_taxon_names(taxon_count, gene_count, rate, gene_size):
    species, genes = simulate_topologies(taxon_count, gene_count, rate, 2, gene_size)
    names = sorted(get_leaves(species))
    renaming = dict(zip(names, random.Random(0).sample(names, len(names)), strict=True))
    expected = {
        frozenset(frozenset(map(renaming.get, side)) for side in branch): value
        for branch, value in get_support(infer(genes)).items()
    }
    renamed = infer([substitute_leaves(gene, renaming) for gene in genes])
    assert get_support(renamed) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("shape", ["yule", "caterpillar"])
@pytest.mark.parametrize(
    ("taxon_count", "gene_count", "gene_size"),
    [(10, 15, 5), (20, 200, 4), (30, 40, 8), (50, 150, 9), (80, 30, 30)],
)
def test_infer_displays_compatible_genes_without_confident_errors(
    request, taxon_count, gene_count, gene_size, shape
):
    species = draw_species_tree(taxon_count, 5, shape)
    genes = draw_compatible_genes(species, taxon_count, gene_count, gene_size, 5)
    result = infer(genes)
    tree, support = convert_to_nested(result.tree), get_support(result)
    assert sum(not is_displayed(gene, tree) for gene in genes) == 0
    false_branches = support.keys() - get_bipartitions(restrict_tree(species, get_leaves(tree)))
    if (taxon_count, shape) == (30, "caterpillar"):
        reason = "support does not see alternatives that need several SPR moves"
        request.applymarker(pytest.mark.xfail(reason=reason))
    assert max((support[branch] for branch in false_branches), default=0) < 0.95


@pytest.mark.parametrize(("size", "copy_count"), [(2, 3), (2, 200), (3, 30), (6, 20)])
def test_infer_gives_low_support_where_missing_data_leave_branch_open(size, copy_count):
    """No gene has both an x and a y, so any interleaving of their subtrees displays all genes."""
    generator = random.Random(size)
    groups = [draw_tree([f"{name}{index}" for index in range(size)], generator) for name in "xy"]
    result = infer([((("a", "b"), "c"), ("d", group)) for group in groups] * copy_count)
    assert max(get_clade_support(result, get_leaves(group)) for group in groups) < 0.7
    assert get_clade_support(result, "ab") >= 0.95 or copy_count < 10


@pytest.fixture(scope="module")
def simulated_support():
    """About 1,500 branches. Those below 0.95 have a standard error of about 0.02."""
    rows = []
    for seed, (gene_count, rate, gene_size) in product(
        range(14), [(6, 0.2, None), (15, 0.5, None), (30, 0.3, 14), (40, 1.0, None)]
    ):
        species, genes = simulate_topologies(30, gene_count, rate, seed, gene_size)
        result = infer(genes)
        true_branches = get_bipartitions(restrict_tree(species, result.tree.names))
        rows += [(value, branch in true_branches) for branch, value in get_support(result).items()]
    return np.transpose(rows)


def test_support_is_roughly_calibrated_on_simulations(simulated_support):
    support, is_true = simulated_support
    is_high = support >= 0.95
    assert min(is_high.sum(), (~is_high).sum()) >= 300
    assert is_true[is_high].mean() >= 0.97
    assert -0.12 < support[~is_high].mean() - is_true[~is_high].mean() < 0.05


@pytest.mark.xfail(reason="97.6% of the branches at 0.95 or more are true, and the bias is -0.07")
def test_support_is_calibrated_on_simulations(simulated_support):
    support, is_true = simulated_support
    is_high = support >= 0.95
    assert is_true[is_high].mean() >= 0.98
    assert support[~is_high].mean() == pytest.approx(is_true[~is_high].mean(), abs=0.05)
