"""Donor distributions, highways and the outcomes of transfers, against exact results."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

import hgtref
from hgtref.simulation.genealogy import apply_transfers
from tests.simulation.checks import (
    AB,
    DE,
    FIVE_TAXA,
    A,
    B,
    C,
    D,
    E,
    compute_clade_ages,
    matches_cdf,
    matches_weights,
    parse_dated_tree,
)


def simulate_transfers(gene_count=4000, rate=2, **options):
    return hgtref.simulate(genes=gene_count, rate=rate, species=FIVE_TAXA, **options).transfers


# With the second weight, rejection sampling never succeeds, so the donors are enumerated.
@pytest.mark.parametrize("ancestral_weight", [1, 1e30])
def test_donor_weights_apply_among_contemporaneous_branches(ancestral_weight):
    weights = {"a": 3, "c": 0, "d": 0.5, "a,b": ancestral_weight}
    transfers = simulate_transfers(donor_weights=weights)
    assert matches_weights(transfers.donor[transfers.age < 0.25], {A: 3, B: 1, D: 0.5, E: 1})


@pytest.mark.parametrize("ancestral_weight", [1, 1e30])
def test_donor_weights_multiply_inverse_distances(ancestral_weight):
    weights = {"c": 6, "e": 0, "a,b": ancestral_weight}
    transfers = simulate_transfers(nearby=True, donor_weights=weights)
    donors = {B: (1, 0.5), C: (6, 1.5), D: (1, 2)}  # weight, and age of the MRCA with a

    def get_probability(age, donor):
        ratios = {key: weight / (mrca_age - age) for key, (weight, mrca_age) in donors.items()}
        return ratios[donor] / sum(ratios.values())

    expected = {donor: integrate.quad(get_probability, 0, 0.25, (donor,))[0] for donor in donors}
    is_selected = (transfers.recipient == A) & (transfers.age < 0.25)
    assert matches_weights(transfers.donor[is_selected], expected)


@pytest.mark.interpreted
def test_donor_weights_function_depends_on_pair():
    weights = {("b", "a"): 1, ("c", "a"): 2, ("a", "c"): 7}

    def get_weight(donor, recipient):
        return weights.get(("".join(donor), "".join(recipient)), 0)

    transfers = simulate_transfers(300, donor_weights=get_weight)
    pairs = zip(transfers.donor, transfers.recipient, strict=True)
    # All events into a happen, but c has a donor only while a exists.
    assert matches_weights(pairs, {(B, A): 1 / 3, (C, A): 2 / 3, (A, C): 1})


@pytest.mark.parametrize("options", [{}, {"extinction": 0.7}, {"duplication": 0.3}], ids=str)
def test_highways_transfer_independent_fractions_at_uniform_ages(options):
    highways = [("d,e", "a,b", 0.3), ("a", "c", 0.6)]
    transfers = simulate_transfers(1500, 0.2, highways=highways, **options)
    indicators = []
    for donor, recipient, min_age, duration in (DE, AB, 0.5, 1), (A, C, 0, 0.5):
        is_selected = transfers.is_highway & (transfers.donor == donor)
        assert set(transfers.recipient[is_selected]) == {recipient}
        assert matches_cdf(transfers.age[is_selected], stats.uniform(min_age, duration).cdf)
        indicators.append(np.bincount(transfers.gene[is_selected], minlength=1500))
    expected = {(0, 0): 0.7 * 0.4, (0, 1): 0.7 * 0.6, (1, 0): 0.3 * 0.4, (1, 1): 0.3 * 0.6}
    assert matches_weights(zip(*indicators, strict=True), expected)
    is_extinct = transfers.donor_is_extinct | transfers.recipient_is_extinct
    assert not is_extinct[transfers.is_highway].any()


@pytest.mark.interpreted
@pytest.mark.parametrize("extinction", [0, 0.7])
def test_highway_attaches_recipient_to_donor(extinction):
    highways = [("d", "a", 1)]
    run = hgtref.simulate(
        genes=9, rate=0, species=FIVE_TAXA, highways=highways, extinction=extinction
    )
    for clade_ages, age in zip(compute_clade_ages(run.genes), run.transfers.age, strict=True):
        assert clade_ages == pytest.approx({"ad": age, "ade": 0.25, "bc": 1.5, "abcde": 2})


def test_highway_keeps_other_events_in_age_order():
    plain, combined = (
        simulate_transfers(50, highways=highways) for highways in ([], [(A, C, 0.5)])
    )
    assert np.array_equal(combined.age[~combined.is_highway], plain.age)
    assert np.array_equal(combined.gene[~combined.is_highway], plain.gene)
    assert (np.diff(combined.age)[np.diff(combined.gene) == 0] < 0).all()


def test_has_descendants_matches_forward_propagation():
    run = hgtref.simulate(12, 20, 0.6, absent=0.4)
    tree, transfers = parse_dated_tree(run.species_newick), run.transfers
    expected = []
    for gene in range(len(transfers)):
        # Each branch carries the set of events in the history of its copy.
        events = {event: transfers.age[event] for event in np.flatnonzero(transfers.gene == gene)}
        steps = [(age, event, None) for event, age in events.items()]
        steps += [(tree.parent_age[node], None, node) for node in range(1, len(tree.parent))]
        history = {0: set()}
        for _, event, node in sorted(steps, key=lambda step: -step[0]):
            if event is None:
                history[node] = history[tree.parent[node]]
            else:
                history[transfers.recipient[event]] = history[transfers.donor[event]] | {event}
        taxa = set(run.genes.taxon[run.genes.nodes(gene)]) - {-1}
        inherited = set().union(*(history[node] for node in history if tree.taxon[node] in taxa))
        expected += [event in inherited for event in events]
    assert 0.2 < np.mean(expected) < 0.8
    assert transfers.has_descendants.tolist() == expected


def test_events_with_descendants_determine_gene_trees():
    run = hgtref.simulate(12, 20, 0.6, highways=[("t01", "t02", 0.5)])
    transfers = run.transfers
    donor = np.where(transfers.has_descendants, transfers.donor, transfers.recipient)
    genes = apply_transfers(parse_dated_tree(run.species_newick), replace(transfers, donor=donor))
    for actual, expected in zip(*map(compute_clade_ages, (genes, run.genes)), strict=True):
        assert actual == pytest.approx(expected, abs=math.ulp(1e3))
