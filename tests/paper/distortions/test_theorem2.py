import pytest

from hgtref._core.termination import TerminationReason
from hgtref.errors import InputError
from hgtref.paper.distortions import prop1_deep_distances as prop1
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.distortions.theorem2_single_linkage import (
    compute_recovery_bound,
    is_recovered,
    link_clusters,
)
from hgtref.paper.model.def04_transfer_process import apply_transfers
from hgtref.paper.model.species_trees import balanced_tree
from tests.paper.examples import BOUNDS, EIGHT, THREE, move, rooted


def test_link_clusters_orders_steps_by_median_then_label():
    linkage = link_clusters([EIGHT])
    steps = [(min(s.first.leaves), min(s.second.leaves), s.median) for s in linkage.steps]
    assert steps == list(zip("acegaea", "bdfhcge", [2, 2, 2, 2, 4, 4, 6], strict=True))
    assert (linkage.tree, linkage.stall) == (EIGHT.topology(), None)
    assert (linkage.resolved, linkage.branches) == (6, 6)


def test_link_clusters_recovers_tree_from_wrong_genes():
    species = balanced_tree(16)
    events = [move("3.5", [leaf], ["t16"]) for leaf in ("t01", "t05", "t09")]
    genes = [apply_transfers(species, [event]).gene_tree for event in events]
    assert is_recovered(species, genes)
    assert not any(is_recovered(species, [gene]) for gene in genes)


@pytest.mark.parametrize(
    ("gene", "distance"),
    [
        ("((((a:1,b:1.5):1,c:2):1,d:3):9,e:9);", 21),
        ("(((b:2,c:3):1,d:4):9,(a:50,e:50):1);", 63),
    ],
)
def test_link_clusters_uses_least_leaf_of_any_copy(gene, distance):
    last = link_clusters(rooted("(((a:1,b:1):1,c:2):1,d:3); " * 2 + gene)).steps[-1]
    assert (str(last.second), last.median, last.voters) == ("e;", distance, 1)


def test_link_clusters_ignores_gene_without_copy():
    genes = rooted("(((a:1,b:1):1,c:2):1,d:3); " * 2 + "(((a:1,c:1):1,b:2):1,d:3);")
    assert [step.voters for step in link_clusters(genes).steps] == [3, 3, 2]


def test_link_clusters_recovers_tree_from_incomplete_genes():
    assert is_recovered(EIGHT, [EIGHT.restricted(EIGHT.leaves - {leaf}) for leaf in "abcdefgh"])


def test_link_clusters_leaves_unrelated_clusters_unjoined():
    linkage = link_clusters([THREE, *rooted("(x:1,y:1); z;")])
    assert (str(linkage.tree), linkage.stall) == (
        "(((a,b),c),(x,y),z);",
        TerminationReason.NO_VOTES,
    )
    assert (linkage.resolved, linkage.branches) == (3, 4)


def test_link_clusters_rejects_topologies_and_empty_input():
    with pytest.raises(InputError, match="gene tree 2 lacks branch lengths"):
        link_clusters([THREE, THREE.topology()])
    with pytest.raises(InputError, match="no gene trees"):
        link_clusters([])


def test_recovery_bound_covers_all_node_pairs():
    error = prop1.gene_error_bound(BOUNDS, 20, 3)
    assert compute_recovery_bound(BOUNDS, 4, 4, 3) == pytest.approx(all_medians_bound(error, 4, 21))
