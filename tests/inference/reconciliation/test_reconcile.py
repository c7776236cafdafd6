"""Lengths, roots, dates and transfers on inputs whose true history is known."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import hgtref
from hgtref.api.inputs import load_tree, load_trees
from hgtref.forest.editing import reroot_trees
from hgtref.inference.preprocessing.genes import preprocess_gene_trees
from hgtref.inference.reconciliation import (
    compare_trees,
    estimate_branch_lengths,
    has_branch_lengths,
    infer_root,
    reconcile,
)
from hgtref.inference.search.driver import score_species_trees
from tests.benchmarks.reconciliation import get_lengths, list_bipartitions, list_clades

SPECIES = "((((a:1,b:1):1,c:2):1,d:3):1,((e:1.5,f:1.5):1,(g:1,h:1):1.5):1.5);"
TRANSFER_FROM_A_TO_G = "(((((a:.5,g:.5):.5,b:1):1,c:2):1,d:3):1,((e:1.5,f:1.5):1,h:2.5):1.5);"


def read_genes(source):
    return preprocess_gene_trees(load_trees(source)[0], None, lambda _: None)


def fit_species(source, *trees, threads=1):
    estimates = score_species_trees(
        list(map(load_tree, trees)), read_genes(source), threads=threads
    )
    return [estimate.fit for estimate in estimates]


def remove_lengths(forest):
    return replace(forest, length=np.full(len(forest.length), np.nan))


@pytest.fixture(scope="module")
def run():
    return hgtref.simulate(24, 120, rate=0.1, spread=1, substitution_rate=0.02, seed=5)


@pytest.fixture(scope="module")
def fit(run):
    return fit_species(run.genes, run.species)[0]


@pytest.fixture(scope="module")
def result(run, fit):
    return reconcile(fit, run.species)


def test_lengths_equal_those_of_identical_genes():
    actual = get_lengths(estimate_branch_lengths(fit_species([SPECIES] * 30, SPECIES)[0]))
    assert actual == pytest.approx(get_lengths(load_tree(SPECIES)), rel=0.02)


def test_lengths_are_not_shortened_by_transfers(run, fit):
    actual, expected = get_lengths(estimate_branch_lengths(fit)), get_lengths(run.substitution_tree)
    assert sum(abs(actual[key] - expected[key]) for key in expected) < 0.08 * expected.total()


def test_genes_without_lengths_give_transfers_but_no_lengths(run):
    genes = remove_lengths(run.genes)
    (fit,) = fit_species(genes, run.species)
    assert has_branch_lengths(run.genes)
    assert not has_branch_lengths(genes)
    assert estimate_branch_lengths(fit) is None
    assert len(reconcile(fit, infer_root(fit).tree).events.gene) > 100


def test_root_is_true_under_a_strict_clock(run, fit):
    root = infer_root(fit)
    assert list_bipartitions(root.tree)[1] == list_bipartitions(run.species)[1]
    assert root.probability.sum() == pytest.approx(1)


def test_root_is_undecided_without_lengths_or_transfers():
    (fit,) = fit_species(remove_lengths(load_trees([SPECIES] * 30)[0].forest), SPECIES)
    assert not infer_root(fit).is_decisive


def test_ages_are_accurate_under_a_strict_clock(result, run):
    depth = np.zeros(len(result.age))
    for node in range(1, len(depth)):
        depth[node] = depth[run.species.parent[node]] + run.species.length[node]
    assert result.age == pytest.approx(1 - depth / depth.max(), abs=0.06)


@pytest.mark.parametrize("node", [3, 10, 25])
def test_ages_are_ordered_under_any_root(run, fit, node):
    tree = reroot_trees(run.species, np.array([node]), on_branch=True)
    result = reconcile(fit, tree)
    assert result.age[0] == 1
    assert (result.age[tree.parent[1:]] >= result.age[1:]).all()
    assert ((result.age_lower <= result.age) & (result.age <= result.age_upper)).all()


def test_single_transfer_has_its_gene_and_direction():
    tree = load_tree(SPECIES)
    (fit,) = fit_species([SPECIES] * 20 + [TRANSFER_FROM_A_TO_G], SPECIES)
    events, clades = reconcile(fit, tree).events, list_clades(tree)
    assert events.gene.tolist() == [20]
    assert (clades[events.donor[0]], clades[events.recipient[0]]) == ({"a"}, {"g"})
    assert events.probability[0] > 0.8


def test_confident_events_are_true(run, result):
    true, events = run.transfers, result.events
    expected = set(zip(true.gene, true.donor, true.recipient, strict=True))
    is_true = np.array([event in expected for event in zip(*events[:3], strict=True)])
    assert (events.probability >= 0.9).sum() > 80
    assert is_true[events.probability >= 0.9].mean() >= 0.9


def test_mobility_follows_the_true_counts(run, result):
    assert np.corrcoef(result.mobility, run.event_counts)[0, 1] > 0.85
    assert result.mobility.mean() == pytest.approx(1)
    assert (
        (result.mobility_lower < result.mobility) & (result.mobility < result.mobility_upper)
    ).all()


def test_uniform_transfer_has_no_highway(result):
    """The false-alarm rate is at most 0.05."""
    assert result.highways.q_value.min() > 0.05


def test_highway_ranks_first_in_its_direction():
    run = hgtref.simulate(species=SPECIES, genes=200, rate=0.03, highways=[("c", "f", 0.1)], seed=2)
    highways = reconcile(fit_species(run.genes, run.species)[0], run.species).highways
    clades = list_clades(run.species)
    assert (clades[highways.donor[0]], clades[highways.recipient[0]]) == ({"c"}, {"f"})
    assert highways.q_value[0] <= 0.05 < highways.q_value[1]


def test_results_do_not_depend_on_threads(run, result):
    other = reconcile(fit_species(run.genes, run.species, threads=2)[0], run.species)
    np.testing.assert_array_equal(other.events, result.events)


@pytest.mark.parametrize("options", [{"absent": 0.3}, {"duplication": 0.1, "loss": 0.1}])
def test_history_is_consistent_with_the_species_tree(options):
    run = hgtref.simulate(16, 20, rate=0.3, error=0.1, seed=1, **options)
    families, species = read_genes(run.genes).families, run.species
    result = reconcile(fit_species(run.genes, species)[0], species)
    for gene in range(len(families)):
        history, taxa = result.build_gene_history(gene), families.taxon[families.nodes(gene)]
        assert Counter(history.taxon[history.event == "leaf"]) == Counter(taxa[taxa >= 0])
        for node, (event, branch) in enumerate(
            zip(history.event, history.species_node, strict=True)
        ):
            children = history.parent == node
            branches, is_transferred = (
                history.species_node[children],
                history.is_transferred[children],
            )
            assert len(branches) == (0 if event in ("leaf", "loss") else 2)
            assert is_transferred.sum() == (event == "transfer")
            if event == "speciation":
                assert sorted(branches) == np.flatnonzero(species.parent == branch).tolist()
            else:
                assert ((branches == branch) != is_transferred).all()


def test_large_polytomies_cause_no_transfers():
    genes = [SPECIES] * 20 + ["((a,b),c,d,e,f,g,h);", "((a,b,c,d,e,f),g,h);"]
    result = reconcile(fit_species(genes, SPECIES)[0], load_tree(SPECIES))
    assert result.transfer_counts.max() < 0.5


def test_compare_trees_rejects_only_the_wrong_tree():
    genes = hgtref.simulate(species=SPECIES, genes=40, rate=0.05, seed=3).genes
    true, wrong = compare_trees(fit_species(genes, SPECIES, TRANSFER_FROM_A_TO_G))
    assert (true.difference, true.p_value, true.is_rejected) == (0, 1, False)
    assert wrong.is_rejected
    assert wrong.difference == pytest.approx(true.log_likelihood - wrong.log_likelihood)
