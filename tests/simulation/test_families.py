"""Duplication and loss against exact results and a forward simulation written for these tests."""

import math
import random

import numpy as np
import pytest
from scipy import stats

import hgtref
from hgtref.errors import InputError
from tests.simulation.checks import (
    FIVE_TAXA,
    compute_clade_ages,
    have_same_distribution,
    have_same_frequencies,
    matches_weights,
)


def count_copies(genes, taxon):
    return np.add.reduceat(genes.taxon == taxon, genes.start[:-1], dtype=int)


@pytest.mark.parametrize("rate", [0, 2])
def test_copy_numbers_are_geometric_at_any_transfer_rate(rate):
    # Kendall (1948): a linear birth-death process is geometric, conditional on survival.
    duplication, loss = 0.8, 0.5
    options = {"duplication": duplication, "loss": loss, "extinction": 0.5}
    genes = hgtref.simulate(genes=1500, rate=rate, species="(a:1,b:1);", **options).genes
    growth = math.exp(duplication - loss)
    copies = stats.geom((duplication - loss) / (duplication * growth - loss))
    expected = {count: copies.pmf(count) for count in range(1, 6)} | {6: copies.sf(5)}
    counts = np.concatenate([count_copies(genes, taxon) for taxon in range(2)])
    assert matches_weights(counts.clip(max=6), expected)


def simulate_family(duplication, loss, rate, rng):
    """Simulate ((a:1,b:1):1,c:2) forwards. A copy is its species and the splits in its ancestry."""
    copies, age = [("ab", (2.0,)), ("c", (2.0,))], 2.0
    for stop_age in 1.0, 0.0:
        while copies:
            age -= rng.expovariate(len(copies) * (duplication + loss + rate))
            if age < stop_age:
                break
            index = rng.randrange(len(copies))
            species, splits = copies[index]
            [event] = rng.choices("DLT", [duplication, loss, rate])
            if event == "L":
                del copies[index]
            elif event == "D":
                copies[index : index + 1] = [(species, (*splits, age))] * 2
            elif copies[donor := rng.randrange(len(copies))][0] != species:
                copies[donor] = copies[donor][0], (*copies[donor][1], age)
                copies[index] = species, copies[donor][1]
        age = stop_age
        copies = [
            (name, (*splits, 1 + index * 1e-12) if species == "ab" else splits)
            for index, (species, splits) in enumerate(copies)
            for name in species
        ]
    return copies


def compute_forward_clade_ages(copies):
    """Return the age of each clade: the youngest split that all of its copies descend from."""
    clades = {}
    for split in {split for _, splits in copies for split in splits}:
        members = frozenset(index for index, copy in enumerate(copies) if split in copy[1])
        clades[members] = min(split, clades.get(members, math.inf))
    return {
        "".join(sorted(copies[index][0] for index in members)): age
        for members, age in clades.items()
        if len(members) > 1
    }


def test_gene_families_match_forward_simulation():
    rates, rng, expected = {"duplication": 0.3, "loss": 0.4, "rate": 0.8}, random.Random(1), []
    while len(expected) < 5000:
        copies = simulate_family(**rates, rng=rng)
        if len({species for species, _ in copies}) == 3:
            expected.append(compute_forward_clade_ages(copies))
    run = hgtref.simulate(genes=5000, species="((a:1,b:1):1,c:2);", **rates)
    actual = compute_clade_ages(run.genes)
    assert have_same_frequencies(map(frozenset, actual), map(frozenset, expected))
    ages = ([max(gene.values()) for gene in genes] for genes in (actual, expected))
    assert have_same_distribution(*ages)


def test_loss_removes_clades():
    genes = hgtref.simulate(genes=1500, rate=0, species=FIVE_TAXA, loss=0.4).genes
    # Conditional on 4 survivors, at most one terminal branch has a loss.
    durations = {"a": 0.5, "b": 0.5, "c": 1.5, "d": 0.25, "e": 0.25}
    expected = {"abcde".replace(name, ""): math.expm1(0.4 * t) for name, t in durations.items()}
    species_sets = [max(gene, key=len) for gene in compute_clade_ages(genes)]
    assert matches_weights(species_sets, expected | {"abcde": 1})


@pytest.mark.interpreted
@pytest.mark.parametrize("taxon_count", [2, 3, 9])
def test_all_processes_give_ultrametric_binary_families(taxon_count):
    options = {"duplication": 0.4, "loss": 0.4, "extinction": 0.6, "sorting": 0.3, "absent": 0.5}
    options |= {"nearby": True, "highways": [("t1", "t2", 0.7)], "donor_weights": {"t1": 3}}
    genes = hgtref.simulate(taxon_count, 12, 0.5, **options).genes
    for gene in range(len(genes)):
        nodes = genes.nodes(gene)
        parent, taxon, depth = genes.parent[nodes], genes.taxon[nodes], [0.0]
        for node in range(1, len(parent)):
            depth.append(depth[parent[node]] + genes.length[nodes][node])
        assert np.array_equal(np.bincount(parent[1:], minlength=len(parent)), 2 * (taxon < 0))
        assert len(set(taxon[taxon >= 0])) >= min(taxon_count, 4)
        assert np.ptp(np.array(depth)[taxon >= 0]) < 1e-9


def test_duplication_rejects_oversized_family(monkeypatch):
    monkeypatch.setattr("hgtref.simulation.families.MAX_NODE_COUNT", 100)
    with pytest.raises(InputError, match="reduce duplication"):
        hgtref.simulate(40, 1, duplication=0.5)
