"""The port gives exactly the reference's results: the same joins in the same order."""

import os
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hgtref
from hgtref.errors import InputError
from hgtref.fast import median_tree, quartets, theorem1, theorem2
from hgtref.fast.diluted import diluted_roots
from hgtref.fast.medians import median_distances
from hgtref.fast.reconstruction import Reconstruction
from hgtref.forest.neighbour_joining import iter_neighbour_joins
from hgtref.io.newick import format_newick, parse_newick
from hgtref.paper.baselines.median_distances import median_tree as reference_median_tree
from hgtref.paper.baselines.neighbour_joining import join_neighbours
from hgtref.paper.baselines.quartet_plurality import compute_separation_metric, plurality_tree
from hgtref.paper.beyond import deeper_theorem1, deeper_theorem2
from hgtref.paper.contractions.lemma05_median_graph_distances import median_graph_metric
from hgtref.paper.contractions.root_sets import unrooted_copy_roots
from hgtref.paper.contractions.theorem1_cherry_picking import pick_cherries
from hgtref.paper.distortions.lemma01_median_distances import median_metric
from hgtref.paper.distortions.prop2_finding_copies import match_pattern
from hgtref.paper.distortions.theorem2_single_linkage import link_clusters
from hgtref.paper.trees import from_forest, read_rooted, unroot
from tests.fast.cases import forests, patterns_and_genes

EXAMPLE_COUNT = 40 if os.environ.get("NUMBA_DISABLE_JIT") == "1" else 200
many_examples = settings(max_examples=EXAMPLE_COUNT, deadline=None, derandomize=True)
RULES = pytest.mark.parametrize(
    "depths", [st.none(), st.sampled_from([5, 4, 3, 1, 2, 7])], ids=["paper", "deeper"]
)
METHODS = [
    theorem1.pick_cherries,
    theorem2.link_clusters,
    median_tree.median_tree,
    quartets.plurality_tree,
]


def assert_same_joins(actual, expected):
    joins = [(actual.names[first], actual.names[second]) for first, second in actual.joins]
    assert joins == [(min(step.first.leaves), min(step.second.leaves)) for step in expected.steps]
    for attribute in "stall", "resolved", "branches":
        assert getattr(actual, attribute) == getattr(expected, attribute)


def assert_theorem1_agrees(genes, depth=None):
    actual = theorem1.pick_cherries(genes, threads=3, dilution_depth=depth)
    trees = [unroot(gene) for gene in from_forest(genes)]
    expected = deeper_theorem1.pick_cherries(trees, depth) if depth else pick_cherries(trees)
    assert_same_joins(actual, expected)
    assert unroot(*from_forest(actual.tree)) == expected.tree


def assert_theorem2_agrees(genes, depth=None):
    actual = theorem2.link_clusters(genes, threads=3, dilution_depth=depth)
    trees = from_forest(genes)
    expected = deeper_theorem2.link_clusters(trees, depth) if depth else link_clusters(trees)
    assert_same_joins(actual, expected)
    assert from_forest(actual.tree) == [expected.tree]


def assert_quartets_agree(genes):
    trees = [unroot(gene) for gene in from_forest(genes)]
    names, separations = quartets.count_separations(genes, threads=3)
    pairs = combinations(enumerate(names), 2)
    assert {(u, v): separations[j, i] for (i, u), (j, v) in pairs} == compute_separation_metric(
        trees
    )
    assert unroot(*from_forest(quartets.plurality_tree(genes).tree)) == plurality_tree(trees)


@pytest.mark.interpreted
@RULES
@many_examples
@given(genes=forests(), data=st.data())
def test_theorem1_matches_reference(depths, genes, data):
    assert_theorem1_agrees(genes, data.draw(depths))


@pytest.mark.interpreted
@RULES
@many_examples
@given(genes=forests(lengths=True), data=st.data())
def test_theorem2_matches_reference(depths, genes, data):
    assert_theorem2_agrees(genes, data.draw(depths))


@pytest.mark.interpreted
@many_examples
@given(st.booleans().flatmap(lambda lengths: forests(lengths=lengths, max_taxa=12)))
def test_median_tree_matches_reference(genes):
    actual = median_tree.median_tree(genes)
    assert unroot(*from_forest(actual.tree)) == reference_median_tree(from_forest(genes))


@pytest.mark.interpreted
@many_examples
@given(forests(max_taxa=7 if EXAMPLE_COUNT < 200 else 14))
def test_quartet_plurality_matches_reference(genes):
    assert_quartets_agree(genes)


@pytest.mark.interpreted
@many_examples
@given(forests(lengths=True, max_taxa=12), st.booleans())
def test_median_distances_match_reference_to_the_last_bit(genes, lengths):
    trees = from_forest(genes)
    expected = median_metric(trees) if lengths else median_graph_metric(list(map(unroot, trees)))
    names, matrix = median_distances(genes, lengths=lengths)
    pairs = combinations(enumerate(names), 2)
    assert {(u, v): matrix[j, i] for (i, u), (j, v) in pairs} == expected


@pytest.mark.parametrize("values", [[0.1, 0.2, 0.3], [1.0], [-1.0, 0.7, 1e6], np.arange(999) / 7])
def test_neighbour_joining_matches_reference_on_near_ties(values):
    names = tuple(f"s{index:02}" for index in range(70))
    distances = np.triu(np.random.default_rng(1).choice(values, (len(names), len(names))), 1)
    metric = {(u, v): distances[i, j] for (i, u), (j, v) in combinations(enumerate(names), 2)}
    actual = Reconstruction(
        names, list(iter_neighbour_joins(distances + distances.T)), rooted=False
    )
    assert unroot(*from_forest(actual.tree)) == join_neighbours(metric, names)


@pytest.mark.interpreted
@RULES
@pytest.mark.parametrize("rooted", [True, False])
@many_examples
@given(case=patterns_and_genes(max_taxa=40, max_genes=3), data=st.data())
def test_diluted_roots_match_reference(depths, rooted, case, data):
    pattern, genes, depth = read_rooted(case[0]), parse_newick(case[1]), data.draw(depths)
    actual = diluted_roots(parse_newick(case[0]), genes, rooted=rooted, dilution_depth=depth)
    for index, (roots, gene) in enumerate(zip(actual, from_forest(genes), strict=True)):
        if rooted and depth:
            expected = {deeper_theorem2.find_copy_root(pattern, gene, depth)} - {None}
        elif rooted:
            expected = {match_pattern(pattern, gene).root} - {None}
        elif depth:
            expected = deeper_theorem1.find_copy_roots(pattern, unroot(gene), depth)
        else:
            expected = unrooted_copy_roots(pattern, unroot(gene))
        taxon = genes.taxon[genes.nodes(index)]
        assert {n if taxon[n] < 0 else genes.names[taxon[n]] for n in roots} == expected


@pytest.mark.parametrize("depth", [None, 4])
@pytest.mark.parametrize(
    "options",
    [
        {"taxa": 90, "genes": 9, "rate": 0.05, "shape": "bounded"},
        {"taxa": 60, "genes": 9, "rate": 0.3},
        {"taxa": 40, "genes": 9, "rate": 0.003, "shape": "caterpillar"},
        {"taxa": 40, "genes": 21, "rate": 0.02, "absent": 0.5, "error": 0.1},
        # Votes are counted 256 genes at a time, and counting stops once the outcome is certain.
        {"taxa": 10, "genes": 600, "rate": 0.4, "absent": 0.2},
    ],
    ids=str,
)
def test_theorems_match_reference_with_threads_and_small_buffers(options, depth, monkeypatch):
    monkeypatch.setattr("hgtref._core.threads.MIN_TASK_NANOSECONDS", 1e-9)
    monkeypatch.setattr("hgtref.fast.medians._MAX_TABLE_SIZE", 100)
    monkeypatch.setattr("hgtref.fast.theorem1._MAX_CACHE_SIZE", 7)
    genes = hgtref.simulate(**options).genes
    assert_theorem1_agrees(genes, depth)
    assert_theorem2_agrees(genes, depth)


@pytest.mark.parametrize("later_count", [255, 256, 257])
def test_votes_include_the_last_genes(later_count):
    texts = 256 * ["(((a:1,b:1):1,c:2):1,d:3);"] + later_count * ["(((a:1,c:1):1,b:2):1,d:3);"]
    for assert_agrees in assert_theorem1_agrees, assert_theorem2_agrees, assert_quartets_agree:
        assert_agrees(parse_newick("".join(texts)))


def test_theorem1_accepts_node_numbers_beyond_16_bits():
    simulation = hgtref.simulate(12, 1, 0)
    padded = "(" * 2**16 + simulation.genes_newick.strip(";\n") + ")" * 2**16
    actual = theorem1.pick_cherries(parse_newick(padded))
    assert (actual.joins, actual.stall) == (theorem1.pick_cherries(simulation.genes).joins, None)


@pytest.mark.parametrize("method", [theorem1.pick_cherries, theorem2.link_clusters])
def test_depth_5_recovers_a_tree_that_the_papers_rule_does_not(method):
    simulation = hgtref.simulate(4096, 61, 0.02, seed=1, shape="balanced")
    trees = (method(simulation.genes, dilution_depth=depth).tree for depth in (5, None))
    deeper, paper = (hgtref.compare(simulation.species, tree).missing for tree in trees)
    assert deeper == 0 < paper


@pytest.mark.parametrize("method", METHODS)
def test_methods_report_progress_and_recover_a_tree_without_transfer(method):
    simulation, reports = hgtref.simulate(12, 3, 0), []
    actual = method(simulation.genes, progress=lambda *report: reports.append(report))
    for stage in {stage for stage, _ in reports}:
        fractions = [fraction for name, fraction in reports if name == stage]
        assert fractions == sorted(set(fractions))
        assert fractions[-1] == 1
    assert reports
    assert hgtref.compare(simulation.species, format_newick(actual.tree)).missing == 0


@pytest.mark.interpreted
@pytest.mark.parametrize(
    ("method", "text", "message"),
    [
        (theorem1.pick_cherries, "", "no gene trees"),
        (theorem1.pick_cherries, "(a,b,c);(a,(b,c),b);", "gene tree 2 has 'b' more than once"),
        (theorem2.link_clusters, "(a:1,b:1);(a:1,b);", "gene tree 2 .* length"),
        (theorem2.link_clusters, "(a:1,b:1);((a:1e308):1e308,b:1);", "gene tree 2 .* finite"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_methods_reject_invalid_genes(method, text, message):
    with pytest.raises(InputError, match=message):
        method(parse_newick(text))


@pytest.mark.parametrize("method", [theorem1.pick_cherries, theorem2.link_clusters])
@pytest.mark.parametrize("depth", [0, 11, 2.5, "5"])
def test_theorems_reject_invalid_dilution_depth(method, depth):
    with pytest.raises(InputError, match=f"dilution_depth.*{depth}"):
        method(parse_newick("(a:1,b:1);"), dilution_depth=depth)


@pytest.mark.parametrize(
    ("method", "taxon_count", "gene_count", "message"),
    [
        (median_tree.median_tree, 20_001, 1, "20,000 species"),
        (quartets.plurality_tree, 513, 1, "512 species"),
        (quartets.plurality_tree, 512, 16_417, "16,416 gene trees"),
    ],
)
def test_baselines_reject_input_beyond_their_limits(method, taxon_count, gene_count, message):
    star = "(" + ",".join(f"s{index}" for index in range(taxon_count)) + ");"
    with pytest.raises(InputError, match=message):
        method(parse_newick(star + "(s0,s1);" * (gene_count - 1)))
