"""Seeded simulations of the theorems. They are slow, so mutation runs may leave this file out."""

import pytest
from scipy.stats import binomtest

from hgtref.paper.beyond.stronger_theorem3 import all_lineages_escape, escape_probability
from hgtref.paper.contractions import theorem1_cherry_picking as theorem1
from hgtref.paper.distortions import theorem2_single_linkage as theorem2
from hgtref.paper.impossibility.theorem3_coupling import draw_coupled, twin_trees
from hgtref.paper.model.def04_transfer_process import draw_history
from hgtref.paper.model.def07_contraction import worst_contraction
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval, draw_rates
from hgtref.paper.model.def09_distortion import worst_distortion
from hgtref.paper.model.species_trees import bounded_tree
from tests.paper.examples import rng

BOUNDS = Bounds(Interval(0.5, 1.0), Interval(0, 0.02), Interval(1.0, 2.0))


def run_theorem1(species, generator):
    rates = (draw_rates(species, BOUNDS.substitution_rate, generator) for _ in range(21))
    genes = [draw_history(species, 0.02, generator, rate).gene_tree for rate in rates]
    epsilon = 0.99 * BOUNDS.shortest_branch
    return theorem1.is_recovered(species, [worst_contraction(gene, epsilon) for gene in genes])


def run_theorem2(species, generator):
    genes = [draw_history(species, 0.02, generator).gene_tree for _ in range(21)]
    epsilon = 0.99 * BOUNDS.shortest_branch / 2
    return theorem2.is_recovered(species, [worst_distortion(gene, epsilon) for gene in genes])


@pytest.mark.parametrize("run", [run_theorem1, run_theorem2])
def test_algorithms_recover_32_species_from_21_genes(run):
    # If one run in a thousand fails, other seeds would raise a false alarm 0.1% of the time.
    generators = map(rng, range(50))
    assert sum(run(bounded_tree(32, BOUNDS.time, g), g) for g in generators) >= 49


@pytest.mark.parametrize(("height", "rate", "runs"), [(1, 4, 1500), (2, 1, 500)])
def test_escape_frequency_matches_exact_probability(height, rate, runs):
    twins, generator = twin_trees(height), rng()
    escapes = (
        all_lineages_escape(twins, draw_coupled(twins, rate, generator)) for _ in range(runs)
    )
    exact = escape_probability(height, rate)
    assert binomtest(sum(escapes), runs, exact).pvalue > 1e-6  # The false-alarm rate.
