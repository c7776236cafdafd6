"""The clade and split probabilities of a gene, against enumeration on up to 6 leaves."""

import random
from collections import Counter

import numpy as np
import pytest

from hgtref.inference.likelihood.rooting import compute_rooted_graph
from hgtref.inference.likelihood.topologies import TreeSample, build_topology_graph
from hgtref.inference.likelihood.uncertainty import normalize_gene_trees
from hgtref.io.newick import parse_newick
from tests.inference.likelihood.cases import UNPRUNED, load_genes
from tests.inference.likelihood.gene_distribution import (
    compute_split_probabilities,
    weigh_by_clock,
    weigh_by_sample,
    weigh_by_support,
)
from tests.inference.likelihood.nested import convert_to_nested, draw_tree, format_trees
from tests.io.trees import list_clades

pytestmark = pytest.mark.interpreted
NO_SAMPLE = TreeSample(np.empty((0, 3), np.int32), np.empty(0), np.empty(0, np.int32))


def compute_graph(tree, uncertainty, sample=NO_SAMPLE):
    """Return the split probabilities, clade probabilities and split heights, by leaf names."""
    arrays = tree.parent, tree.taxon, tree.length, uncertainty
    clades, splits = build_topology_graph(*arrays, sample, UNPRUNED.min_uncertainty)
    graph = compute_rooted_graph(clades, splits, sample is not NO_SAMPLE, UNPRUNED)
    names = {
        clade: frozenset([tree.names[taxon]])
        for clade, taxon in enumerate(clades["taxon"])
        if taxon >= 0
    }
    probabilities, heights = {}, {}
    for row, (parent, left, right, _) in enumerate(graph.splits):
        names[parent], split = names[left] | names[right], frozenset((names[left], names[right]))
        if graph.split_probability[row]:
            assert split not in probabilities
            probabilities[split] = graph.split_probability[row]
            heights[split] = graph.split_height[row]
    clade_probabilities = {names[clade]: graph.clade_probability[clade] for clade in names}
    return probabilities, {key: p for key, p in clade_probabilities.items() if p}, heights


def assert_same_distribution(graph, weights):
    expected = compute_split_probabilities(weights)
    assert graph[0] == pytest.approx(expected, rel=1e-9)
    clades = Counter()
    for (left, right), probability in expected.items():
        clades[left | right] += probability
    leaves = {frozenset([name]): 1 for name in max(clades, key=len)}
    assert graph[1] == pytest.approx(dict(clades) | leaves, rel=1e-9)


@pytest.mark.parametrize(
    "newick",
    [
        "((a,b)0.3,c,d);",
        "((a,b)0.9,c,(d,e)0.2);",
        "((a,b)0.001,c,(d,e)0.5);",
        "(((a,b)0.4,c)0.7,d,(e,f)0.1);",
        "((a,b)0.4,(c,d)0.6,(e,f)0.8);",
        "(a,b,c,d,e);",
        "((a,b,c)0.3,d,e);",
        "((a,b,c)0.3,d,e,f);",
        "((a,b,c,d)0.001,e,f);",
        "(((a,b)0.5,c,d)0.2,e,f);",
    ],
)
def test_rooted_graph_matches_enumeration_with_uncertain_branches_and_polytomies(newick):
    """The labels are the uncertainties of the branches."""
    tree, _ = normalize_gene_trees(parse_newick(newick), UNPRUNED)
    clades = [frozenset(clade) for clade in list_clades(tree)]
    uncertainty = {
        frozenset((clade, clades[0] - clade)): value
        for clade, value in zip(clades, tree.support, strict=True)
        if value > 0
    }
    weights = weigh_by_support(convert_to_nested(tree), uncertainty, UNPRUNED)
    assert_same_distribution(compute_graph(tree, np.nan_to_num(tree.support, nan=1.0)), weights)


@pytest.mark.parametrize(("names", "tree_count"), [("abcd", 5), ("abcde", 6), ("abcdef", 9)])
def test_rooted_graph_matches_enumeration_for_tree_sample(names, tree_count):
    generator = random.Random(tree_count)
    sample = [draw_tree(names, generator) for _ in range(tree_count)]
    sample += sample[:1] * tree_count
    lines = [f"tree rep.{index} = {format_trees([tree])}" for index, tree in enumerate(sample)]
    genes = load_genes(f"#NEXUS begin trees; {''.join(lines)} end;", samples=True, burn_in=0)
    (distribution,) = genes.distributions
    assert distribution.tree_count == len(sample)
    tree, _ = normalize_gene_trees(genes.families, UNPRUNED)
    arrays = TreeSample(distribution.splits, distribution.split_frequency, distribution.complement)
    graph = compute_graph(tree, np.full(len(tree.parent), 1e-9), arrays)
    assert_same_distribution(graph, weigh_by_sample(sample))


@pytest.mark.parametrize(
    "newick",
    [
        "((a:1,b:1.2):3,c:0.4,d:0.5);",
        "((a:0.1,b:0.3):0.05,c:2,(d:0.2,e:0.25):0.4);",
        "(((a:5,b:4):2,c:9):1,d:7,(e:3,f:1):20);",
    ],
)
def test_rooted_graph_matches_enumeration_under_relaxed_clock(newick):
    tree, _ = normalize_gene_trees(parse_newick(newick), UNPRUNED)
    graph = compute_graph(tree, np.full(len(tree.parent), 1e-9))
    weights, heights = weigh_by_clock(newick, UNPRUNED)
    assert_same_distribution(graph, weights)
    assert graph[2] == pytest.approx(heights)
