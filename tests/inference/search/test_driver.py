"""The right tree, rate and transfer counts of `infer` on each kind of input."""

import random
from functools import cache

import numpy as np
import pytest

import hgtref
from hgtref.inference.search.driver import infer_species_tree
from tests.inference.likelihood.cases import load_genes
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
    draw_coalescent_gene,
    draw_species_tree,
    get_clade_support,
    get_support,
    infer,
    score,
    simulate_topologies,
)


def get_transfers(result):
    transfers = np.array([gene.transfers for gene in result.genes])
    assert (transfers >= 0).all()
    return transfers


@pytest.mark.parametrize(("taxon_count", "gene_count"), [(300, 1), (1200, 3), (3500, 2)])
def test_infer_returns_long_caterpillar(taxon_count, gene_count):
    first, *others = random.Random(0).sample(list_names(taxon_count), taxon_count)
    newick = "(" * len(others) + first + "".join(f",{name})" for name in others) + ";"
    result = hgtref.infer(newick * gene_count, threads=1)
    assert {gene.conserved for gene in result.genes} == {1}
    assert np.count_nonzero(result.tree.support > 0.5) == taxon_count - 3
    assert result.transfer_rate < 0.02


def test_infer_displays_chain_of_barely_overlapping_genes_and_reports_progress():
    generator, names = random.Random(0), list_names(403)
    species, fractions = draw_tree(names, generator), []
    genes = [restrict_tree(species, names[start : start + 8]) for start in range(0, 400, 5)]
    result = infer(genes, on_progress=lambda stage, fraction: fractions.append(fraction))
    assert {gene.conserved for gene in result.genes} == {1}
    assert any(0 < fraction < 1 for fraction in fractions)


@pytest.mark.xfail(reason="support does not see alternatives that need several SPR moves")
def test_infer_supports_no_false_branch_in_chain_of_barely_overlapping_genes():
    names = list_names(403)
    species = draw_tree(names, random.Random(0))
    genes = [restrict_tree(species, names[start : start + 8]) for start in range(0, 400, 5)]
    support = get_support(infer(genes))
    assert sum(support[branch] >= 0.95 for branch in support.keys() - get_bipartitions(species)) < 3


@pytest.mark.parametrize(
    ("taxon_count", "gene_count", "copy_count"), [(5, 4, 8), (6, 6, 64), (12, 10, 30), (7, 40, 200)]
)
def test_infer_counts_large_family_as_one_gene(taxon_count, gene_count, copy_count):
    species, other = (draw_species_tree(taxon_count, seed) for seed in (0, 1))
    assert get_bipartitions(species) != get_bipartitions(other)
    family = substitute_leaves(draw_tree(["copy"] * copy_count, random.Random(0)), {"copy": other})
    result = infer([family] + [species] * gene_count)
    assert get_support(result).keys() == get_bipartitions(species)
    assert get_transfers(result).argmax() == 0


@pytest.mark.parametrize("seed", range(3))
def test_infer_explains_duplications_and_losses_without_transfers(seed):
    generator, species = random.Random(seed), draw_species_tree(12, seed)

    def evolve(node):
        if generator.random() < 0.08:
            return (evolve(node), evolve(node))
        if generator.random() < 0.05:
            return "lost"
        return node if isinstance(node, str) else tuple(map(evolve, node))

    families = [restrict_tree(evolve(species), get_leaves(species)) for _ in range(50)]
    result = infer([family for family in families if family and len(get_leaves(family)) >= 4])
    assert get_support(result).keys() == get_bipartitions(species)
    assert min(get_support(result).values()) >= 0.95
    assert result.transfer_rate < 0.03


@pytest.mark.parametrize("gene_count", [3, 80])
@pytest.mark.parametrize("length", ["0", "0.000001", "0.0000025", "-0.01"])
def test_infer_takes_no_evidence_from_branches_of_about_zero_length(length, gene_count):
    gene = f"((((a:.1,b:.1):{length},c:.1):{length},d:.1):.2,(e:.1,f:.2):.1,(g:.1,h:.1):.3);"
    result = infer(gene * gene_count)
    assert max(get_clade_support(result, names) for names in ("ab", "abc")) < 0.6
    assert min(get_clade_support(result, names) for names in ("abcd", "ef", "gh")) > 0.9


@pytest.mark.parametrize("length", ["0", "-1", "1", "1e-9", "1e300"])
def test_infer_treats_equal_lengths_as_absent(length):
    _, genes = simulate_topologies(9, 12, 0.3, 0)
    assert infer(format_trees(genes, lambda _: f":{length}")).newick == infer(genes).newick


@pytest.mark.parametrize("scale", [1e-7, 1e-3, 1e6, 1e150])
def test_infer_does_not_depend_on_unit_of_length(scale):
    _, genes = simulate_topologies(9, 12, 0.3, 0)
    supports = [
        get_support(infer(format_trees(genes, lambda node, f=f: f":{f * len(str(node))}")))
        for f in (1, scale)
    ]
    assert supports[1] == pytest.approx(supports[0], abs=0.01)


@pytest.mark.parametrize(
    "annotations",
    [
        [":-1", ":-2"],
        [":0", ":-2"],
        ["", ":1", ":2"],
        [":1e-300", ":1e300", ":1"],
        [":1e308", ":1.5e308"],
        [":1e-320", ":3e-320"],
        [":0.01"] * 30 + [":1000"],
    ],
)
def test_infer_returns_unanimous_tree_despite_unusual_lengths(annotations):
    generator, species = random.Random(0), draw_species_tree(10, 0)
    result = infer(format_trees([species] * 40, lambda _: generator.choice(annotations)))
    assert get_support(result).keys() == get_bipartitions(species)
    assert get_transfers(result).max() < 1


@pytest.mark.parametrize("label", ["0", "1", "100", "-1", "1e9"])
def test_infer_returns_unanimous_tree_with_constant_support(label):
    species = draw_species_tree(8, 0)
    genes = format_trees([species] * 20, lambda node: "" if isinstance(node, str) else label)
    assert get_support(infer(genes)).keys() == get_bipartitions(species)


def test_infer_uses_internal_lengths_of_zero_only_as_polytomies():
    """Every internal branch but one has length 0."""
    result = infer("(((a:1,b:2):0,c:1):1,(d:1,e:3):0,f:1);" * 20)
    assert get_clade_support(result, "abc") >= 0.95
    assert max(get_clade_support(result, names) for names in ("ab", "de")) < 0.6


@pytest.mark.parametrize(("taxon_count", "gene_count"), [(5, 50), (7, 200), (12, 3), (60, 30)])
def test_infer_finds_no_transfer_and_no_branch_in_polytomy(taxon_count, gene_count):
    names = list_names(taxon_count)
    result = infer([((names[0], names[1]), *names[2:])] * gene_count)
    *others, best = sorted(get_support(result).values())
    assert best == get_clade_support(result, names[:2]) >= (0.95 if gene_count > 5 else 0.8)
    assert max(others) < 0.6
    assert result.transfer_rate < 0.03
    assert np.ptp(get_transfers(result)) < 1e-3
    assert get_transfers(result).max() < 0.5


@pytest.mark.parametrize(("taxon_count", "probability"), [(10, 0.3), (20, 0.6), (40, 0.85)])
def test_infer_finds_no_transfer_in_randomly_contracted_genes(taxon_count, probability):
    generator, species = random.Random(0), draw_species_tree(taxon_count, 0)
    result = infer([contract_branches(species, probability, generator) for _ in range(80)])
    assert get_support(result).keys() == get_bipartitions(species)
    assert min(get_support(result).values()) >= 0.95
    assert result.transfer_rate < 0.03


@pytest.mark.parametrize(("low", "high"), [("0.05", "1"), ("5", "100"), ("50", "1000")])
def test_infer_prefers_few_supported_genes_to_many_unsupported(low, high):
    supported = f"(((a,b){high},c){high},d,(e,f){high});"
    unsupported = [f"((({x},c){low},{y}){high},d,(e,f){high});" for x, y in ("ab", "ab", "ba")]
    result = infer(supported * 12 + "".join(unsupported) * 8)
    assert get_clade_support(result, "ab") >= 0.9
    assert result.transfer_rate < 0.05


@pytest.mark.parametrize(
    ("taxon_count", "branch_length"),
    [
        pytest.param(
            8, 1.0, marks=pytest.mark.xfail(reason="ils_probability is 0.18 for a true 0.37")
        ),
        (25, 2.0),
        pytest.param(25, 0.8, marks=pytest.mark.xfail(reason="strong ILS gives a rate of 0.052")),
    ],
)
def test_infer_attributes_coalescent_discordance_to_ils(taxon_count, branch_length):
    generator, species = random.Random(0), draw_species_tree(taxon_count, 0)
    genes = [draw_coalescent_gene(species, branch_length, generator) for _ in range(100)]
    estimate = infer_species_tree(load_genes(format_trees(genes)), threads=1)
    assert get_bipartitions(convert_to_nested(estimate.tree)) == get_bipartitions(species)
    assert estimate.transfer_rate < 0.05
    assert estimate.ils_probability > np.exp(-branch_length) / 2


@cache
def estimate_mean_rate(rate, has_lengths):
    """Three simulations have over 500 transfers, so their noise is under 5%."""
    rates = []
    for seed in range(3):
        genes = hgtref.simulate(30, 100, rate, seed=seed).genes
        topologies = [convert_to_nested(genes, index) for index in range(len(genes))]
        rates.append(infer(genes if has_lengths else topologies).transfer_rate)
    return np.mean(rates)


@pytest.mark.parametrize("has_lengths", [False, True])
@pytest.mark.parametrize("rate", [0.03, 0.15, 0.5])
def test_infer_estimates_transfer_rate_within_factor_of_two(rate, has_lengths):
    assert 0.5 * rate < estimate_mean_rate(rate, has_lengths) < 1.15 * rate


@pytest.mark.xfail(reason="transfers between neighbouring branches are put down to ILS and error")
@pytest.mark.parametrize("has_lengths", [False, True])
@pytest.mark.parametrize("rate", [0.03, 0.15, 0.5])
def test_infer_estimates_transfer_rate(rate, has_lengths):
    assert estimate_mean_rate(rate, has_lengths) == pytest.approx(rate, rel=0.15)


@pytest.mark.parametrize(("taxon_count", "rate"), [(10, 2), (25, 1), (25, 5), (50, 2)])
def test_infer_calls_saturated_rate_lower_bound(taxon_count, rate):
    genes = hgtref.simulate(taxon_count, 30, rate, seed=4).genes
    estimate = infer_species_tree(load_genes(genes), threads=1)
    assert estimate.transfer_rate < 1.25 * rate
    assert estimate.is_rate_saturated or estimate.transfer_rate > 0.8 * rate


def test_infer_counts_one_transfer_in_gene_with_one_moved_leaf():
    species, names = draw_species_tree(20, 0, "caterpillar"), list_names(20)
    moved, donor = species[1], format_trees([species]).lstrip("(")[: len(names[0])]
    gene = substitute_leaves(restrict_tree(species, set(names) - {moved}), {donor: (donor, moved)})
    transfers = get_transfers(infer([species] * 20 + [gene]))
    assert transfers[-1] == pytest.approx(1, abs=0.3)
    assert transfers[:-1].max() < 0.1


@pytest.mark.parametrize("seed", range(3))
def test_infer_supports_nothing_in_unrelated_genes(seed):
    genes = [draw_species_tree(8 + 8 * seed, 100 * seed + index) for index in range(40)]
    assert max(get_support(infer(genes)).values()) < 0.95


SMALL_SPECIES = ((("a", "b"), "c"), (("d", "e"), "f"))
SMALL_INPUTS = {
    "transfers": "((a,b),c,((d,e),f));" * 3 + "((a,e),b,(c,(d,f)));((a,b),c,(d,f));",
    "lengths": "(((a:1,b:1)90:1,c:2)99:1,(d:1,e:1)80:1,f:2);" * 2,
    "families": "(((a,a),b),c,((d,e),f));((a,b),c,(((d,e),(d,e)),f));",
    "polytomies": "((a,b),c,d,e,f,f);((a,b,c),(d,e),f);",
}


@pytest.mark.interpreted
@pytest.mark.parametrize("name", SMALL_INPUTS)
def test_infer_returns_tree_of_small_input(name):
    assert is_displayed(SMALL_SPECIES, convert_to_nested(infer(SMALL_INPUTS[name]).tree))


@pytest.mark.interpreted
def test_score_keeps_polytomy_of_small_tree():
    result = score((("a", "b"), "c", "d", "e"), "((a,b),c,(d,e));" * 3)
    assert list(get_support(result).values()) == [get_clade_support(result, "ab")]
    assert get_clade_support(result, "ab") > 0.8
