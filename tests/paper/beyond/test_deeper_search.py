"""The polynomial searches of deeper dilution against its brute force, and both theorems."""

import math
import random
from fractions import Fraction

import pytest

from hgtref.paper.beyond import deeper_theorem1, deeper_theorem2, two_roots
from hgtref.paper.beyond.deeper_dilution import compute_tip_weights, iter_diluted_copies
from hgtref.paper.beyond.deeper_survival import compute_survival_bound, has_open_diluted_subtree
from hgtref.paper.model.def04_transfer_process import Transfer, apply_transfers, find_closed_edges
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.trees import read_rooted, read_unrooted, unroot
from tests.paper.beyond.trees import build_complete_tree, draw_gene, draw_pattern


def find_representative(pattern, gene, depth):
    """Apply the rule of `deeper_theorem2` to every copy."""
    if len(pattern.leaves) == 1:
        return min(pattern.leaves & gene.leaves, default=None)
    left, right = (compute_tip_weights(pattern, n, depth) for n in pattern.children[pattern.root])
    weights = left | right
    leaves = {tip: find_representative(subtree_below(pattern, tip), gene, depth) for tip in weights}
    ranks = []
    for copy in iter_diluted_copies(pattern, gene, depth):
        tips = [tip for tip in weights if pattern.cluster[tip] & copy.leaves]
        ranks.append((-sum(map(weights.get, tips)), min(map(leaves.get, tips))))
    return min(ranks, default=(0, None))[1]


@pytest.mark.parametrize("depth", [1, 3, 4, 5])
def test_rooted_search_matches_brute_force(depth):
    rng, outcomes = random.Random(depth), set()
    for _ in range(40):
        pattern = draw_pattern(rng.randint(1, 11), rng)
        gene = draw_gene(pattern, rng)
        roots = {copy.root for copy in iter_diluted_copies(pattern, gene, depth)}
        assert {deeper_theorem2.find_copy_root(pattern, gene, depth)} - {None} == roots
        leaf = deeper_theorem2.match_pattern(pattern, gene, depth).leaf
        assert leaf == find_representative(pattern, gene, depth)
        outcomes.add(len(roots))
    assert outcomes == {0, 1}


@pytest.mark.parametrize(
    ("gene", "expected"),
    [
        ("((((a,b),c),d),e);", "a"),
        ("((((b,c),d),a),e);", "b"),  # The copy with a is lighter than the one with b and c.
        ("((((c,b),a),d),e);", "a"),
    ],
)
def test_representative_is_in_a_heaviest_copy(gene, expected):
    pattern, gene = read_rooted("((((a,b),c),d),e);"), read_rooted(gene)
    assert deeper_theorem2.match_pattern(pattern, gene, 5).leaf == expected


@pytest.mark.parametrize("depth", [1, 3, 4, 5])
def test_unrooted_search_matches_brute_force(depth):
    rng, outcomes = random.Random(depth), set()
    for _ in range(30):
        pattern = draw_pattern(rng.randint(1, 10), rng)
        gene = unroot(draw_gene(pattern, rng))
        roots = deeper_theorem1.find_roots_by_brute_force(pattern, gene, depth)
        assert deeper_theorem1.find_copy_roots(pattern, gene, depth) == roots
        outcomes.add(len(roots))
    assert outcomes >= {0, 1}


@pytest.mark.parametrize(("pattern", "count"), [("z;", 0), ("a;", 1), ("(a,c);", 2)])
def test_unrooted_roots_lie_between_the_children(pattern, count):
    arguments = read_rooted(pattern), read_unrooted("((a,b),c,d);"), 5
    roots = deeper_theorem1.find_copy_roots(*arguments)
    assert len(roots) == count
    assert roots == deeper_theorem1.find_roots_by_brute_force(*arguments)


def test_conserved_pattern_has_two_roots_if_its_root_is_a_checkpoint():
    history, depth = two_roots.build_two_root_history(), two_roots.DEPTH
    species, gene = history.species, unroot(history.gene_tree)
    node = species.mrca("a", "x")
    pattern = subtree_below(species, node)
    closed = find_closed_edges(species, history.transfers, donors=True)
    assert has_open_diluted_subtree(species, node, closed, depth)
    roots = {
        root
        for root in gene.neighbours.keys() - gene.leaves
        if deeper_theorem2.find_copy_root(pattern, gene.rooted_at(root), depth) == root
    }
    assert roots == {node, species.mrca("a", "p")}


@pytest.fixture(scope="module")
def species_and_genes():
    """Return 64 species, and four genes that each move one leaf out of each half."""
    species = build_complete_tree(6)
    leaves = [frozenset([label]) for label in sorted(species.leaves)]
    genes = []
    for first in range(0, 32, 8):
        transfers = [
            Transfer(5 + Fraction(index + 1, 64), leaves[index], leaves[index ^ 35])
            for index in (first, first + 32)
        ]
        genes.append(apply_transfers(species, transfers).gene_tree)
    return species, genes


def test_theorem2_recovers_the_tree_where_exact_copies_fail(species_and_genes):
    species, genes = species_and_genes
    assert deeper_theorem2.link_clusters(genes, 5).tree == species.topology()
    assert deeper_theorem2.link_clusters(genes, 1).tree != species.topology()


def test_theorem1_recovers_the_tree_where_exact_copies_fail(species_and_genes):
    species, rooted_genes = species_and_genes
    genes = [unroot(gene) for gene in rooted_genes]
    assert deeper_theorem1.pick_cherries(genes, 5).tree == unroot(species)
    assert deeper_theorem1.pick_cherries(genes, 1).tree != unroot(species)


def test_vote_error_needs_two_subtrees_and_four_edges():
    expected = 1 - compute_survival_bound(0.02, 5, 7) ** 2 * math.exp(-0.08)
    assert deeper_theorem2.compute_vote_error_bound(0.02, 5, 7) == pytest.approx(expected)
