"""ILS, gene tree error, missing data and rate variation, against their exact distributions."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import hgtref
from hgtref.paper.trees import from_forest, read_rooted, unroot
from tests.simulation.checks import (
    FIVE_TAXA,
    get_mrca_age,
    matches_cdf,
    matches_pmf,
    matches_weights,
    simulate_clade_ages,
)


def test_sorting_matches_multispecies_coalescent_on_triple():
    genes = simulate_clade_ages("((a:1,b:1):0.5,c:1.5);", sorting=0.8)
    discordant = math.exp(-0.5 / 0.8) / 3
    assert matches_weights(
        (min(g, key=len) for g in genes),
        {"ab": 1 - 2 * discordant, "ac": discordant, "bc": discordant},
    )
    for pair, split in ("ab", 1), ("ac", 1.5):
        assert matches_cdf(
            [get_mrca_age(gene, *pair) for gene in genes], stats.expon(split, 0.8).cdf
        )


def test_sorting_matches_kingman_coalescent_above_root():
    genes = simulate_clade_ages("(((a:1,b:1):0,c:1):0,d:1);", sorting=2)
    assert matches_cdf([min(gene.values()) for gene in genes], stats.expon(1, 2 / 6).cdf)
    histories = [tuple(sorted(gene, key=gene.get)) for gene in genes]
    assert len(set(histories)) == 18
    assert matches_weights(histories, dict.fromkeys(histories, 1))


def test_sorting_delays_coalescence_after_transfer():
    # Two lineages enter one species at rate λ, or at the root, and then coalesce.
    rate, sorting = 0.7, 0.4
    ages = [gene["ab"] for gene in simulate_clade_ages("(a:2,b:2);", rate=rate, sorting=sorting)]

    def cdf(age):
        time_apart = np.minimum(age, 2)
        growth = 1 / sorting - rate
        uncoalesced = rate * np.exp(-age / sorting) * np.expm1(growth * time_apart) / growth
        return 1 - uncoalesced - np.exp(-rate * time_apart - (age - time_apart) / sorting)

    assert matches_cdf(ages, cdf)


@pytest.mark.parametrize(
    ("species", "branch_length"),
    [
        ("((a:1,b:1):0.25,(c:1.125,d:1.125):0.125);", 0.375),
        ("(((a:1,b:1):0.5,c:1.5):2,d:3.5);", 0.5),
    ],
)
def test_error_applies_nni_by_unrooted_branch_length(species, branch_length):
    def get_sister_of_a(gene):
        pair = min(gene, key=len)
        return max(pair) if "a" in pair else max(set("abcd") - set(pair))

    error_probability = math.exp(-branch_length / 0.6)
    sisters = map(get_sister_of_a, simulate_clade_ages(species, error=0.6))
    assert matches_weights(
        sisters,
        {"b": 1 - error_probability, "c": error_probability / 2, "d": error_probability / 2},
    )


def test_error_is_independent_between_branches():
    ab_lost, de_lost = math.exp(-1 / 1.5), math.exp(-2.25 / 1.5)
    genes = simulate_clade_ages(FIVE_TAXA, error=1.5)
    ab, de = (
        [pair in g or rest in g for g in genes] for pair, rest in [("ab", "cde"), ("de", "abc")]
    )
    probabilities = {
        (first, second): abs(first - ab_lost) * abs(second - de_lost)
        for first in (0, 1)
        for second in (0, 1)
    }
    assert matches_weights(zip(ab, de, strict=True), probabilities)


def test_absent_removes_species_independently_and_keeps_four():
    genes = simulate_clade_ages("(((a:1,b:1):1,(c:1,d:1):1):1,(e:2,f:2):1);", absent=0.3)
    distribution = stats.binom(6, 0.7)
    probabilities = {
        4: distribution.cdf(4) / 15,
        5: distribution.pmf(5) / 6,
        6: distribution.pmf(6),
    }
    species_sets = [max(gene, key=len) for gene in genes]
    assert len(set(species_sets)) == 15 + 6 + 1
    assert matches_weights(
        species_sets, {species: probabilities[len(species)] for species in species_sets}
    )


def test_spread_gives_negative_binomial_counts():
    run = hgtref.simulate(genes=20_000, rate=1, species="(a:1,b:1);", spread=0.5)
    assert matches_pmf(run.event_counts, stats.nbinom(2, 1 / (1 + 0.5 * 2)), 9)


def test_nearby_weights_donors_by_inverse_distance():
    events = hgtref.simulate(genes=20_000, rate=2, species=FIVE_TAXA, nearby=True).transfers
    a, mrca_ages = 3, {4: 0.5, 5: 1.5, 7: 2, 8: 2}

    def get_probability(age, mrca_age):
        return 1 / (mrca_age - age) / sum(1 / (other - age) for other in mrca_ages.values())

    probabilities = {
        edge: integrate.quad(get_probability, 0, 0.25, (m,))[0] for edge, m in mrca_ages.items()
    }
    assert matches_weights(
        events.donor[(events.recipient == a) & (events.age < 0.25)], probabilities
    )


@pytest.mark.interpreted
@pytest.mark.parametrize("taxa", [2, 3, 4, 12])
def test_simulate_gives_binary_trees_with_all_noise_options(taxa):
    options = {"sorting": 1, "error": 1, "absent": 0.5, "spread": 1, "nearby": True}
    for gene in from_forest(hgtref.simulate(taxa, 30, 0.5, **options).genes):
        assert len(gene.leaves) >= min(taxa, 4)
        assert len(gene.nodes) == 2 * len(gene.leaves) - 1
        assert all(0 <= length < math.inf for length in gene.length.values())


@pytest.mark.interpreted
def test_simulate_gives_species_topology_with_negligible_options():
    tiny_options = dict.fromkeys(["sorting", "error", "absent", "spread"], 1e-300)
    genes = from_forest(hgtref.simulate(genes=3, rate=0, species=FIVE_TAXA, **tiny_options).genes)
    assert [unroot(gene.topology()) for gene in genes] == [
        unroot(read_rooted(FIVE_TAXA).topology())
    ] * 3
