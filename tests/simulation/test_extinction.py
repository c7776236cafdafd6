"""Extinct lineages against a forward birth-death simulation written for these tests."""

import math
import random
from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, linalg

import hgtref
from hgtref.errors import InputError
from hgtref.simulation.extinction import draw_extinct_lineages, fit_birth_rate
from hgtref.simulation.shapes import draw_birth_death_tree
from tests.simulation.checks import (
    FIVE_TAXA,
    compute_clade_ages,
    have_same_distribution,
    have_same_frequencies,
    matches_weights,
    parse_dated_tree,
    simulate_clade_ages,
)

BIRTH_RATE, DEATH_RATE = 1.5, 1.0


def simulate_birth_death(age, rng):
    """Return the survivor count, the (start, stop) ages of all branches, and the MRCA ages."""
    stop_age = max(0, age - rng.expovariate(BIRTH_RATE + DEATH_RATE))
    if stop_age == 0 or rng.random() < DEATH_RATE / (BIRTH_RATE + DEATH_RATE):
        return int(stop_age == 0), [(age, stop_age)], []
    left, right = (simulate_birth_death(stop_age, rng) for _ in range(2))
    mrca_ages = left[2] + right[2] + [stop_age] * bool(left[0] and right[0])
    return left[0] + right[0], [(age, stop_age), *left[1], *right[1]], mrca_ages


def sample_conditioned(survivor_count, age, sample_size, rng):
    samples = []
    while len(samples) < sample_size:
        if (sample := simulate_birth_death(age, rng))[0] == survivor_count:
            samples.append(sample)
    return samples


def test_extinct_lineages_match_conditioned_forward_simulation():
    expected = [sample[1] for sample in sample_conditioned(1, 2, 4000, random.Random(1))]
    species_tree, rng, actual = parse_dated_tree("(a:2,b:2);"), np.random.default_rng(1), []
    for _ in range(2000):
        lineages = draw_extinct_lineages(species_tree, BIRTH_RATE, DEATH_RATE, rng)
        intervals = np.column_stack((lineages.locus_tree.parent_age, lineages.locus_tree.age))
        actual += [intervals[lineages.extant_branch == branch].tolist() for branch in (1, 2)]
    for summarize in (
        len,
        lambda branches: sum(start > 1 >= stop for start, stop in branches),
        lambda branches: sum(start > 0.2 >= stop for start, stop in branches),
    ):
        assert have_same_frequencies(map(summarize, actual), map(summarize, expected))
    durations = ([-np.diff(branches).sum() for branches in trees] for trees in (actual, expected))
    assert have_same_distribution(*durations)


def test_birth_death_tree_matches_conditioned_forward_simulation():
    # With three survivors, one of the root's two lineages has two.
    root_age, rng = 3, np.random.default_rng(2)
    expected = [sample[2][0] for sample in sample_conditioned(2, root_age, 2000, random.Random(2))]
    scaled_age = root_age * (BIRTH_RATE - DEATH_RATE)
    trees = [draw_birth_death_tree(3, rng, DEATH_RATE / BIRTH_RATE, scaled_age) for _ in expected]
    actual = [root_age * tree.age[tree.epoch_nodes[1]] / tree.age[0] for tree in trees]
    assert have_same_distribution(actual, expected)


@pytest.mark.parametrize("extinction", [1e-9, 0.5, 0.99])
def test_fit_birth_rate_expects_observed_speciation_count(extinction):
    tree = parse_dated_tree(FIVE_TAXA)
    birth_rate = fit_birth_rate(tree, extinction)

    def get_surviving_rate(age):
        decay = math.exp(-birth_rate * (1 - extinction) * age)
        return birth_rate * (1 - extinction) / (1 - extinction * decay)

    intervals = zip(tree.age, tree.parent_age, strict=True)
    total = sum(integrate.quad(get_surviving_rate, *interval)[0] for interval in intervals)
    assert total == pytest.approx(4)


def test_transfers_are_uniform_over_extant_and_extinct_lineages(monkeypatch):
    species_tree = parse_dated_tree(FIVE_TAXA)
    lineages = draw_extinct_lineages(species_tree, 3, 2.5, np.random.default_rng(3))
    monkeypatch.setattr("hgtref.simulation.run.draw_extinct_lineages", lambda *_: lineages)
    transfers = hgtref.simulate(genes=1500, rate=1, species=FIVE_TAXA, extinction=0.5).transfers
    tree, expected = lineages.complete_tree, {}
    for node in range(1, len(tree.age)):
        key = lineages.extant_branch[node], lineages.is_extinct[node]
        expected[key] = expected.get(key, 0) + tree.duration[node]
    assert 0.2 < transfers.donor_is_extinct.mean() < 0.8
    for role in "recipient", "donor":
        columns = getattr(transfers, role), getattr(transfers, f"{role}_is_extinct")
        assert matches_weights(zip(*columns, strict=True), expected)


def test_coalescence_through_extinct_lineages_matches_markov_chain(monkeypatch):
    # Each of two gene lineages jumps to a uniform species at rate λ, until they are in one species.
    lineages = draw_extinct_lineages(
        parse_dated_tree("(a:2,b:2);"), 3, 2.5, np.random.default_rng(4)
    )
    monkeypatch.setattr("hgtref.simulation.run.draw_extinct_lineages", lambda *_: lineages)
    tree = lineages.complete_tree
    assert lineages.is_extinct.sum() >= 4
    rate, ages = 1.5, np.unique(tree.age)
    node_count = len(tree.age)
    joint = np.zeros((node_count, node_count))
    joint[tuple(np.flatnonzero(tree.taxon >= 0))] = 1
    survival = [1.0]
    for start, stop in pairwise(ages):
        live = np.flatnonzero((tree.age <= start) & (tree.parent_age > start))
        move = rate * (np.full((len(live), len(live)), 1 / len(live)) - np.eye(len(live)))
        is_apart = ~np.eye(len(live), dtype=bool).ravel()
        generator = (np.kron(move, np.eye(len(live))) + np.kron(np.eye(len(live)), move)) * is_apart
        state = joint[np.ix_(live, live)].ravel() @ linalg.expm(generator * (stop - start))
        target = np.where(tree.parent_age[live] == stop, tree.parent[live], live)
        joint = np.zeros_like(joint)
        np.add.at(joint, np.ix_(target, target), state.reshape(len(live), -1))
        np.fill_diagonal(joint, 0)
        survival.append(joint.sum())
    genes = simulate_clade_ages("(a:2,b:2);", rate=rate, extinction=0.5)
    epochs = np.searchsorted(ages + 1e-9, [gene["ab"] for gene in genes])
    assert matches_weights(epochs, dict(enumerate(-np.diff(survival), 1)))


@pytest.mark.interpreted
def test_extinction_without_transfer_gives_species_tree():
    run = hgtref.simulate(12, 2, 0, extinction=0.8)
    [expected] = compute_clade_ages(run.species)
    assert compute_clade_ages(run.genes) == [pytest.approx(expected)] * 2


def test_extinction_rejects_oversized_tree(monkeypatch):
    monkeypatch.setattr("hgtref.simulation.extinction.MAX_NODE_COUNT", 100)
    with pytest.raises(InputError, match="reduce extinction"):
        hgtref.simulate(40, 1, extinction=0.9)
