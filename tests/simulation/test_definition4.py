"""The simulator against the reference: exactly on given events, and in distribution."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

import hgtref
from hgtref.errors import InputError
from hgtref.io.newick import parse_newick
from hgtref.paper.model import def04_transfer_process as reference
from hgtref.paper.trees import from_forest, read_rooted, to_forest
from hgtref.simulation.genealogy import apply_transfers
from hgtref.simulation.transfers import Transfers, draw_transfers
from tests.simulation.checks import (
    FIVE_TAXA,
    assert_matches_reference,
    compute_clade_ages,
    get_mrca_age,
    have_same_distribution,
    have_same_frequencies,
    matches_cdf,
    matches_pmf,
    matches_weights,
    parse_dated_tree,
)


@pytest.mark.interpreted
@pytest.mark.parametrize("shape", ["yule", "balanced", "caterpillar", "bounded"])
@pytest.mark.parametrize("options", [{}, {"nearby": True, "spread": 1}, {"absent": 0.4}], ids=str)
def test_simulate_matches_reference_on_same_events(shape, options):
    for taxa, rate in (2, 2), (5, 3), (23, 0.3):
        run = hgtref.simulate(taxa, 6, rate, seed=taxa, shape=shape, **options)
        assert run.event_counts.any()
        assert_matches_reference(run.genes, run.species, run.transfers)


@pytest.mark.interpreted
def test_apply_transfers_uses_substitution_rate_per_branch():
    species, rng = parse_dated_tree(FIVE_TAXA), np.random.default_rng(1)
    transfers = draw_transfers(species, 1.0, np.ones(20), rng)
    rates = rng.uniform(0.1, 3, len(species.parent))
    genes = apply_transfers(species, transfers, rates)
    assert_matches_reference(genes, species.to_forest(), transfers, rates)


@pytest.mark.interpreted
def test_apply_transfers_applies_oldest_event_first():
    a, b, c = 2, 3, 4
    events = Transfers.of_lists([[], [(0.25, a, b), (0.5, b, c)]])
    first, second = from_forest(apply_transfers(parse_dated_tree("((a:1,b:1):1,c:2);"), events))
    assert first == read_rooted("((a:1,b:1):1,c:2);")
    assert second == read_rooted("((a:0.25,b:0.25):0.25,c:0.5);")


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ((0.5, 0, 2), "does not have"),
        ((0.5, 2, 5), "does not have"),
        ((1.5, 2, 4), "does not exist at its time"),
        ((0.5, 4, 1), "does not exist at its time"),
        ((np.nan, 2, 3), "does not exist at its time"),
    ],
)
def test_apply_transfers_rejects_impossible_event(event, message):
    with pytest.raises(InputError, match=message):
        apply_transfers(parse_dated_tree("((a:1,b:1):1,c:2);"), Transfers.of_lists([[event]]))


@pytest.fixture(scope="module")
def reference_genes():
    species, rng = from_forest(parse_newick(FIVE_TAXA))[0], np.random.default_rng(2)
    histories = (reference.draw_history(species, 0.6, rng) for _ in range(2500))
    return compute_clade_ages(to_forest(history.gene_tree for history in histories))


def test_simulate_matches_reference_distribution(reference_genes):
    actual = compute_clade_ages(
        hgtref.simulate(genes=10_000, rate=0.6, species=FIVE_TAXA, seed=3).genes
    )
    assert have_same_frequencies(map(frozenset, actual), map(frozenset, reference_genes))
    for pair in "ab", "ac", "de", "be":
        ages = (
            [get_mrca_age(tree, *pair) for tree in trees] for trees in (actual, reference_genes)
        )
        assert have_same_distribution(*ages)


@pytest.mark.parametrize("options", [{"rate": 0.75}, {"rate": 0.6, "nearby": True}], ids=str)
def test_reference_comparison_rejects_similar_process(reference_genes, options):
    actual = compute_clade_ages(
        hgtref.simulate(genes=10_000, species=FIVE_TAXA, seed=3, **options).genes
    )
    assert not have_same_frequencies(map(frozenset, actual), map(frozenset, reference_genes))


def test_branch_rates_define_poisson_process():
    species = parse_dated_tree(FIVE_TAXA)
    rates = np.array([9, 0.1, 0.5, 1, 0, 0.3, 0.2, 2, 0.7])
    branch_rates = {node: rate for node, rate in enumerate(rates) if node > 1}
    run = hgtref.simulate(genes=20_000, rate=rates[1], species=FIVE_TAXA, branch_rates=branch_rates)
    transfers, weights = run.transfers, rates * species.duration
    assert matches_pmf(transfers.counts, stats.poisson(weights.sum()), 7)
    assert matches_weights(transfers.recipient, {edge: w for edge, w in enumerate(weights) if w})
    height = transfers.age - species.age[transfers.recipient]
    assert matches_cdf(height / species.duration[transfers.recipient], "uniform")


def test_draw_transfers_draws_uniform_donors_including_recipient():
    transfers = draw_transfers(
        parse_dated_tree(FIVE_TAXA), 1.0, np.ones(5000), np.random.default_rng(5)
    )
    is_in_epoch = (transfers.age > 0.25) & (transfers.age < 0.5)
    pairs = zip(transfers.recipient[is_in_epoch], transfers.donor[is_in_epoch], strict=True)
    assert matches_weights(pairs, dict.fromkeys(product((3, 4, 5, 6), repeat=2), 1))
