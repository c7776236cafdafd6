import math
import re
from collections import Counter

import pytest

import hgtref
from hgtref.errors import InputError
from hgtref.paper.model.species_trees import caterpillar_tree
from hgtref.paper.trees import read_rooted, unroot
from hgtref.verify.check import CheckConfig
from hgtref.verify.exact import (
    compute_clade_distribution,
    restricted_probabilities,
    topology_probabilities,
    unrooted_probabilities,
)
from hgtref.verify.exact.examples import UNIDENTIFIABLE_MODELS
from hgtref.verify.exact.identifiability import search
from hgtref.verify.methods.statistics import claim_exactly, run_binomial_tests

FIVE = read_rooted("(((a:0.5,b:0.5):1.5,c:2):1,(d:2,e:2):1);")


def test_chain_gives_species_tree_at_rate_zero():
    distribution = topology_probabilities(FIVE, 0)
    assert len(distribution) == 105
    assert {tree: p for tree, p in distribution.items() if p} == {FIVE.topology(): 1}


def test_chain_matches_quartet_closed_form():
    species = read_rooted("(((a:1,b:1):1,c:2):1,d:3);")
    rates = {**dict.fromkeys(species.parent, 3), "a": 0, "b": 0.5, "c": 1, "d": 2}
    distribution = unrooted_probabilities(topology_probabilities(species, rates))
    true = distribution.pop(unroot(species))
    assert true == pytest.approx(1 / 3 + 2 / 3 * math.exp(-3 / 4 * 3.5))
    assert list(distribution.values()) == pytest.approx([(1 - true) / 2] * 2)


def test_simulate_follows_chain():
    genes = 20_000
    texts = hgtref.simulate(genes=genes, rate=0.4, species=str(FIVE), seed=1).genes_newick.split()
    shapes = Counter(re.sub(r":[^,)]+", "", text) for text in texts)
    counts = Counter()
    for text, count in shapes.items():
        counts[read_rooted(text)] += count
    distribution = topology_probabilities(FIVE, 0.4)
    claims = [claim_exactly(str(tree), counts[tree], genes, p) for tree, p in distribution.items()]
    assert (
        run_binomial_tests(CheckConfig(0, False, significance_level=1e-6), genes, claims).failure
        is None
    )


@pytest.mark.parametrize(("taxa", "rate"), [(7, 1), (3, 1e6)])
def test_chain_rejects_large_models(taxa, rate):
    with pytest.raises(InputError, match="at most"):
        topology_probabilities(caterpillar_tree(taxa), rate)


def test_unidentifiable_models_are_uniform():
    for model in UNIDENTIFIABLE_MODELS:
        distribution = topology_probabilities(model.species, model.transfer_rate)
        assert list(distribution.values()) == pytest.approx([1 / 3] * 3)


def test_search_matches_trees_only_with_free_rates():
    (apart,) = search(3, rooted=True, equal_rates=True)
    (match,) = search(3, rooted=True, equal_rates=False)
    assert apart.relative == pytest.approx(math.sqrt(3) / 2)
    assert match.distance < 1e-12
    models = match.first, match.second
    one, other = (topology_probabilities(m.species, m.transfer_rate) for m in models)
    assert one == pytest.approx(other)
    assert match.first.species.topology() != match.second.species.topology()


def test_search_is_empty_for_three_unrooted_species():
    assert list(search(3, rooted=False, equal_rates=True)) == []


def test_clade_distribution_is_marginal_of_topology_distribution():
    rates = {edge: 0.1 * index for index, edge in enumerate(FIVE.nodes)}
    actual = compute_clade_distribution(FIVE, rates, "acd")
    for tree, expected in restricted_probabilities(
        topology_probabilities(FIVE, rates), "acd"
    ).items():
        clades = frozenset(cluster for cluster in tree.cluster.values() if len(cluster) > 1)
        assert actual[clades] == pytest.approx(expected)
