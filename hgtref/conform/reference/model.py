"""Operations on trees and transfers (§2)."""

from collections.abc import Mapping, Sequence
from typing import Any

from hgtref.conform.codec import (
    BOOLEAN,
    DISTANCES,
    EDGE_RATES,
    HISTORY,
    LABELS,
    MEASURED,
    NUMBER,
    SPECIES,
    TRANSFERS,
    TREE,
    UNROOTED,
    make_array,
)
from hgtref.conform.operation import define_operation
from hgtref.errors import InputError
from hgtref.paper.model import def01_species_phylogeny as def01
from hgtref.paper.model import def04_transfer_process as def04
from hgtref.paper.model import def06_leafsomorphism as def06
from hgtref.paper.model import def07_contraction as def07
from hgtref.paper.model import def09_distortion as def09
from hgtref.paper.model.def02_species_metric import Metric, leaf_metric
from hgtref.paper.trees import Cluster, Node, Number, RootedTree, UnrootedTree

EdgeRates = Sequence[Mapping[str, Any]]
Transfers = Sequence[def04.Transfer]


def find_species_node(species: RootedTree, cluster: Cluster) -> Node:
    """Return the node whose cluster is `cluster`, or raise `InputError`."""
    if cluster not in species.node_of:
        raise InputError(f"no node of the species tree has the cluster {sorted(cluster)}")
    return species.node_of[cluster]


def resolve_edge_rates(
    species: RootedTree, default_rate: Number, edge_rates: EdgeRates
) -> dict[Node, Number]:
    """Return the rate of every edge: its entry in `edge_rates`, or else `default_rate`."""
    overrides = {find_species_node(species, entry["edge"]): entry["rate"] for entry in edge_rates}
    if len(overrides) < len(edge_rates) or species.root in overrides:
        raise InputError("edge_rates must name distinct edges, and the root has no edge")
    return dict.fromkeys(species.parent, default_rate) | overrides


@define_operation("def1", BOOLEAN, tree=TREE)
def is_species_phylogeny(tree: RootedTree) -> bool:
    """Return True if `tree` is binary and ultrametric, with positive lengths."""
    return def01.is_species_phylogeny(tree)


@define_operation("def2", DISTANCES, tree=MEASURED)
def leaf_distances(tree: RootedTree) -> Metric:
    """Return the distance between each pair of leaves."""
    return leaf_metric(tree)


@define_operation("def6", BOOLEAN, first=TREE, second=TREE)
def leafsomorphic(first: RootedTree, second: RootedTree) -> bool:
    """Return True if the trees have the same topology once unary nodes are suppressed."""
    return def06.leafsomorphic(first, second)


@define_operation("def4", HISTORY, species=SPECIES, transfers=TRANSFERS, edge_rates=EDGE_RATES)
def raw_history(species: RootedTree, transfers: Transfers, edge_rates: EdgeRates) -> RootedTree:
    """Return the tree after the transfers, with its dead ends and unary nodes."""
    return def04.apply_transfers(species, transfers, resolve_edge_rates(species, 1, edge_rates)).raw


@define_operation("def3", MEASURED, history=HISTORY)
def prune(history: RootedTree) -> RootedTree:
    """Return `history` without dead ends and unary nodes."""
    return history.restricted(history.leaves)


@define_operation("def4", MEASURED, species=SPECIES, transfers=TRANSFERS, edge_rates=EDGE_RATES)
def apply_transfers(species: RootedTree, transfers: Transfers, edge_rates: EdgeRates) -> RootedTree:
    """Return the gene tree that the transfers produce."""
    return def04.apply_transfers(
        species, transfers, resolve_edge_rates(species, 1, edge_rates)
    ).gene_tree


@define_operation("def7", make_array(LABELS, is_ordered=False), tree=UNROOTED)
def splits(tree: UnrootedTree) -> frozenset[Cluster]:
    """Return the bipartition of each internal edge."""
    return tree.splits


@define_operation("def7", UNROOTED, gene=MEASURED, epsilon=NUMBER)
def contract(gene: RootedTree, epsilon: Number) -> UnrootedTree:
    """Return the unrooted topology with every short internal edge contracted."""
    return def07.worst_contraction(gene, epsilon)


@define_operation("def7", BOOLEAN, observed=UNROOTED, gene=MEASURED, epsilon=NUMBER)
def is_contraction(observed: UnrootedTree, gene: RootedTree, epsilon: Number) -> bool:
    """Return True if `observed` is an ε-contraction of `gene`."""
    return def07.is_contraction(observed, gene, epsilon)


@define_operation("def9", MEASURED, gene=MEASURED, epsilon=NUMBER)
def distort(gene: RootedTree, epsilon: Number) -> RootedTree:
    """Return the ε-distortion that is worst for single linkage."""
    return def09.worst_distortion(gene, epsilon)


@define_operation("def9", BOOLEAN, observed=MEASURED, gene=MEASURED, epsilon=NUMBER)
def is_distortion(observed: RootedTree, gene: RootedTree, epsilon: Number) -> bool:
    """Return True if `observed` is an ε-distortion of `gene`."""
    return def09.is_distortion(observed, gene, epsilon)
