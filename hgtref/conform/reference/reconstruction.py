"""Operations that reconstruct a species tree from gene trees (§3 and §4), and the baselines."""

from collections.abc import Sequence
from typing import Any

from hgtref._core.termination import TerminationReason
from hgtref.conform.codec import (
    BOOLEAN,
    DISTANCES,
    FOREST,
    LABELS,
    MEASURED,
    NUMBER,
    PAIR,
    SPECIES,
    TREE,
    UNROOTED,
    Codec,
    LimitError,
    make_array,
    make_nullable,
    make_record,
)
from hgtref.conform.operation import MAX_LEAVES, define_operation
from hgtref.errors import InputError
from hgtref.paper.baselines import median_distances as median_baseline
from hgtref.paper.baselines import quartet_plurality
from hgtref.paper.contractions import def14_pruning as def14
from hgtref.paper.contractions.lemma05_median_graph_distances import median_graph_metric
from hgtref.paper.contractions.lemma06_initial_pruning import initial_pruning
from hgtref.paper.contractions.theorem1_cherry_picking import pick_cherries
from hgtref.paper.distortions import def10_truncation as def10
from hgtref.paper.distortions import lemma02_building_truncation as lemma2
from hgtref.paper.distortions.agglomeration import Step, taxa_of
from hgtref.paper.distortions.lemma01_median_distances import median_metric
from hgtref.paper.distortions.theorem2_single_linkage import link_clusters
from hgtref.paper.model.def02_species_metric import Metric
from hgtref.paper.trees import Cluster, Number, RootedTree, UnrootedTree


def make_gene_list(tree: Codec, max_labels: int = MAX_LEAVES) -> Codec:
    """Return the type of arrays of `tree` with at most `max_labels` distinct labels."""

    def check_label_count(genes: Sequence[RootedTree | UnrootedTree]) -> None:
        if len(taxa_of(genes)) > max_labels:
            raise LimitError(f"the gene trees exceed the limit of {max_labels:,} distinct labels")

    return make_array(tree).with_validation(check_label_count)


def make_reconstruction(tree: Codec, *reasons: TerminationReason) -> Codec:
    """Return the result type of an algorithm that can stall for `reasons`."""
    stall = Codec({"enum": [reason.name.lower() for reason in reasons]})
    return make_record(tree=tree, joins=make_array(PAIR), stall=make_nullable(stall))


def summarize_steps(steps: Sequence[Step], stall: TerminationReason | None) -> dict[str, Any]:
    """Return the members `joins` and `stall` of a result."""
    joins = [(min(step.first.leaves), min(step.second.leaves)) for step in steps]
    return {"joins": joins, "stall": stall and stall.name.lower()}


@define_operation("lemma1", DISTANCES, genes=make_gene_list(MEASURED))
def median_distances(genes: list[RootedTree]) -> Metric:
    """Return the lower median distance of each pair of labels."""
    return median_metric(genes)


@define_operation("def10", BOOLEAN, forest=FOREST, species=SPECIES, reach=NUMBER, epsilon=NUMBER)
def is_truncation(
    forest: list[RootedTree], species: RootedTree, reach: Number, epsilon: Number
) -> bool:
    """Return True if `forest` is a (`reach`, ε)-truncation of `species`."""
    return def10.is_truncation(forest, species, reach, epsilon)


@define_operation("lemma2", FOREST, distances=DISTANCES, reach=NUMBER, epsilon=NUMBER)
def build_truncation(distances: Metric, reach: Number, epsilon: Number) -> list[RootedTree]:
    """Return the forest of single linkage up to `reach` − ε."""
    return lemma2.build_truncation(distances, reach, epsilon)


@define_operation(
    "lemma2",
    make_array(LABELS, is_ordered=False),
    distances=DISTANCES,
    species=SPECIES,
    reach=NUMBER,
    epsilon=NUMBER,
)
def truncation_clusters(
    distances: Metric, species: RootedTree, reach: Number, epsilon: Number
) -> set[Cluster]:
    """Return the clusters of equation (5)."""
    if {label for pair in distances for label in pair} != species.leaves:
        raise InputError("the labels of distances must be the leaves of species")
    return lemma2.predicted_clusters(distances, species, reach, epsilon)


@define_operation(
    "theorem2",
    make_reconstruction(TREE, TerminationReason.NO_VOTES),
    genes=make_gene_list(MEASURED),
)
def theorem2(genes: list[RootedTree]) -> dict[str, Any]:
    """Return the rooted tree and the joins of Theorem 2's algorithm."""
    linkage = link_clusters(genes)
    return {"tree": linkage.tree, **summarize_steps(linkage.steps, linkage.stall)}


@define_operation("lemma5", DISTANCES, genes=make_gene_list(UNROOTED))
def median_graph_distances(genes: list[UnrootedTree]) -> Metric:
    """Return the lower median graph distance of each pair of labels."""
    return median_graph_metric(genes)


@define_operation("lemma6", make_array(PAIR, is_ordered=False), genes=make_gene_list(UNROOTED))
def cherries(genes: list[UnrootedTree]) -> list[Cluster]:
    """Return the pairs at median graph distance 2."""
    return [cherry.leaves for cherry in initial_pruning(median_graph_metric(genes))]


@define_operation("def14", BOOLEAN, forest=FOREST, species=UNROOTED)
def is_pruning(forest: list[RootedTree], species: UnrootedTree) -> bool:
    """Return True if `forest` is a pruning whose trees share no leaf."""
    return def14.are_leaf_disjoint(forest) and def14.is_pruning(forest, species)


@define_operation("def14", BOOLEAN, forest=FOREST, species=UNROOTED)
def is_edge_disjoint_pruning(forest: list[RootedTree], species: UnrootedTree) -> bool:
    """Return True if `forest` is a pruning, whose trees may share a leaf but not an edge."""
    return def14.is_pruning(forest, species)


@define_operation(
    "theorem1",
    make_reconstruction(UNROOTED, TerminationReason.NO_CHERRY, TerminationReason.AMBIGUOUS),
    genes=make_gene_list(UNROOTED),
)
def theorem1(genes: list[UnrootedTree]) -> dict[str, Any]:
    """Return the unrooted tree and the joins of Theorem 1's algorithm."""
    picking = pick_cherries(genes)
    return {"tree": picking.tree, **summarize_steps(picking.steps, picking.stall)}


@define_operation("", UNROOTED, genes=make_gene_list(TREE))
def median_tree(genes: list[RootedTree]) -> UnrootedTree:
    """Return the neighbour-joining tree of the median distances."""
    return median_baseline.median_tree(genes)


@define_operation("", UNROOTED, genes=make_gene_list(UNROOTED, quartet_plurality.MAX_TAXA))
def quartet_tree(genes: list[UnrootedTree]) -> UnrootedTree:
    """Return the neighbour-joining tree of the plurality quartets."""
    return quartet_plurality.plurality_tree(genes)
