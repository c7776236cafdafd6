import pytest

from hgtref._core.termination import TerminationReason
from hgtref.paper.contractions.def14_pruning import is_pruning
from hgtref.paper.contractions.prop3_deep_graph_distances import compute_percolation_error
from hgtref.paper.contractions.theorem1_cherry_picking import (
    compute_recovery_bound,
    is_recovered,
    pick_cherries,
)
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.trees import read_rooted, read_unrooted, unroot
from tests.paper.examples import BOUNDS, EIGHT, draw_tree, rng, rooted, unrooted


def test_pick_cherries_keeps_pruning_on_exact_input():
    generator = rng()
    for taxa in range(1, 14):
        species = unroot(draw_tree("abcdefghijklm"[:taxa], generator))
        picking = pick_cherries([species])
        assert (picking.tree, picking.stall) == (species, None)
        assert picking.resolved == picking.branches == len(species.splits)
        assert all(is_pruning([step.first, step.second], species) for step in picking.steps)


def test_pick_cherries_may_join_across_root():
    species = read_rooted("((a:1,b:1):3,(c:3,(d:2,(e:1,f:1):1):1):1);")
    picking = pick_cherries([unroot(species)])
    assert list(picking.pruning) == rooted("(((a,b),c),d); e; f;")
    assert picking.pruning[0].leaves not in species.cluster.values()
    assert is_pruning(picking.pruning, unroot(species))
    assert picking.tree == unroot(species)


def test_pick_cherries_ignores_gene_with_two_roots():
    genes = unrooted("(a,b,(c,(d,e))); (a,b,(c,(d,e))); (a,c,(b,(d,e)));")
    steps = [(str(s.first), str(s.second), s.median, s.voters) for s in pick_cherries(genes).steps]
    assert steps == [("a;", "b;", 2, 3), ("(a,b);", "c;", 2, 2)]


@pytest.mark.parametrize(
    ("genes", "tree", "resolved", "stall"),
    [
        ("(a,b,c,(d,e));", "(a,b,c,(d,e));", 1, TerminationReason.AMBIGUOUS),
        ("(a,b,(c,d)); (a,c,(b,d));", "(a,b,c,d);", 0, TerminationReason.AMBIGUOUS),
        ("(a,b,(c,d)); (a,c,(b,d)); (a,d,(b,c));", "(a,b,c,d);", 0, TerminationReason.NO_CHERRY),
        ("(a,b); (c,d);", "(a,b,c,d);", 0, TerminationReason.NO_CHERRY),
    ],
)
def test_pick_cherries_terminates_early_without_unique_cherry(genes, tree, resolved, stall):
    picking = pick_cherries(unrooted(genes))
    assert (str(picking.tree), picking.resolved, picking.stall) == (tree, resolved, stall)


def test_pick_cherries_recovers_tree_from_incomplete_genes():
    genes = [unroot(EIGHT.restricted(EIGHT.leaves - {leaf})) for leaf in "abcdefgh"]
    assert is_recovered(EIGHT, genes)
    assert not is_recovered(EIGHT, genes[:1])


@pytest.mark.parametrize("lacking", [1, 5])
@pytest.mark.parametrize("rare", ["x", "(x,y)"])
def test_pick_cherries_avoids_false_cherry_from_missing_sibling(rare, lacking):
    species = read_unrooted(f"((a,{rare}),b,(c,(d,e)));")
    genes = [species, *unrooted("(a,b,(c,(d,e))); " * lacking)]
    assert pick_cherries(genes).tree == species


def test_recovery_bound_covers_all_pairs_of_full_subtrees():
    error = compute_percolation_error(BOUNDS, 2, 3)
    assert compute_recovery_bound(BOUNDS, 4, 12, 3) == pytest.approx(
        all_medians_bound(error, 12, 45)
    )
