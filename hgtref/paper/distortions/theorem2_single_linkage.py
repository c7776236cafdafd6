"""Theorem 2 (Daskalakis and Roch, §2.2 and §3.4): the rooted species tree from distorted genes.

Repeatedly join the two closest clusters. The distance to a new cluster is not inherited from
its leaves, whose genes have mostly been transferred by then. It is measured again, in each gene,
from a leaf of a diluted copy of the cluster's tree. With ε < τ_min·μ/2 and a small constant rate
of transfer, O(log n) genes suffice. So does any ε < τ_min·μ, since the distance of two clusters
that are not siblings exceeds the least distance by at least 2·τ_min·μ.

Uses Propositions 1 and 2. Step 2(d) reads the distorted trees.

Choices that the paper leaves open:

- The "arbitrary leaf" is the smallest label that is in any copy.
- Medians are lower medians, and ties go to the smallest pair of names (see `agglomeration`).
- If no gene votes on any pair, the algorithm terminates early.

Beyond the paper, a gene may lack species or have polytomies. It is then searched for the cluster's
tree restricted to the species that it has, and votes on a pair if it holds copies of both. In an
ultrametric tree, missing species change no distance.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any, Protocol

from hgtref._core.termination import TerminationReason
from hgtref.errors import InputError
from hgtref.paper.distortions import prop2_finding_copies as prop2
from hgtref.paper.distortions.agglomeration import Step, taxa_of
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.distortions.prop1_deep_distances import gene_error_bound
from hgtref.paper.model.def02_species_metric import Pair, ordered
from hgtref.paper.model.def08_bounded_rates import Bounds
from hgtref.paper.trees import Number, RootedTree, join
from hgtref.paper.trees.numbers import median


@dataclass(frozen=True)
class Linkage:
    """The outcome of the algorithm."""

    forest: tuple[RootedTree, ...]
    """The clusters' trees, in order of their names: one, unless it terminated early."""
    steps: tuple[Step, ...]
    """The joins, in order."""
    stall: TerminationReason | None
    """The reason for early termination, or None."""

    @property
    def tree(self) -> RootedTree:
        """The rooted topology. After early termination its root is a polytomy."""
        return join(*self.forest) if self.stall else self.forest[0]

    @property
    def branches(self) -> int:
        """The number of internal branches in a rooted binary tree on these species."""
        return max(sum(len(tree.leaves) for tree in self.forest) - 2, 0)

    @property
    def resolved(self) -> int:
        """The number of internal branches in `tree`."""
        return min(len(self.steps), self.branches)


class ClusterMatch(Protocol):
    """The result of searching one gene for one cluster."""

    @property
    def leaf(self) -> str | None:
        """The leaf that represents the cluster in step 2(d), or None if the gene abstains."""


@dataclass(frozen=True)
class _Cluster:
    tree: RootedTree
    matches: dict[int, ClusterMatch]
    """For each gene that has any of the cluster's species."""


type _MatchJoin = Callable[[Any, Any, RootedTree], ClusterMatch]


def link_clusters(
    genes: Sequence[RootedTree],
    *,
    match_leaf: Callable[[str, RootedTree], ClusterMatch] = prop2.match_leaf,
    match_join: _MatchJoin = prop2.match_join,
) -> Linkage:
    """Reconstruct the rooted species tree from rooted gene trees with lengths.

    Parameters
    ----------
    genes : sequence of RootedTree
        Distorted gene trees (Definition 9).
    match_leaf, match_join : callable
        The search of step 2(d): the match of a leaf in a gene, and the match of a node given
        those of its two children. Default to Proposition 2.

    Raises
    ------
    InputError
        If `genes` is empty, or a gene tree lacks branch lengths.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted
    >>> texts = ["((a:1,b:1):1,c:2);", "((a:1,b:1):1,c:2);", "((b:.5,c:.5):1.5,a:2);"]
    >>> linkage = link_clusters([read_rooted(text) for text in texts])
    >>> print(linkage.tree, *(step.median for step in linkage.steps))
    ((a,b),c); 2 4
    """
    _require_lengths(genes)
    clusters: dict[str, _Cluster] = {}
    steps: list[Step] = []
    # Each entry is a median, its pair, its voter count, and the step at which it was computed.
    queue: list[tuple[Number, Pair, int, int]] = []
    last_change: dict[str, int] = {}

    def add_cluster(name: str, cluster: _Cluster) -> None:
        for other_name, other in clusters.items():
            if votes := _collect_votes(cluster, other, genes):
                heappush(queue, (median(votes), ordered(name, other_name), len(votes), len(steps)))
        clusters[name] = cluster
        last_change[name] = len(steps)

    for taxon in taxa_of(genes):  # Step 1.
        matches = {i: match_leaf(taxon, g) for i, g in enumerate(genes) if taxon in g.leaves}
        add_cluster(taxon, _Cluster(RootedTree.of(taxon), matches))

    while queue:  # Step 2.
        distance, (first, second), voter_count, computed_at = heappop(queue)  # (a)
        if computed_at < max(last_change[first], last_change[second]):
            continue
        left, right = clusters.pop(first), clusters.pop(second)  # (b)
        steps.append(Step(left.tree, right.tree, distance, voter_count))
        last_change[second] = len(steps)
        add_cluster(first, _join_clusters(left, right, genes, match_join))  # (c), (d), (e)

    forest = tuple(clusters[name].tree for name in sorted(clusters))
    return Linkage(forest, tuple(steps), TerminationReason.NO_VOTES if len(forest) > 1 else None)


def _require_lengths(genes: Sequence[RootedTree]) -> None:
    for number, gene in enumerate(genes, start=1):
        if not gene.has_lengths:
            raise InputError(
                f"gene tree {number} lacks branch lengths, which Theorem 2 needs because it "
                "compares distances between leaves; Theorem 1 needs only topologies"
            )


def _join_clusters(
    left: _Cluster, right: _Cluster, genes: Sequence[RootedTree], match_join: _MatchJoin
) -> _Cluster:
    matches = left.matches | right.matches  # A gene with only one side keeps that side's match.
    for index in left.matches.keys() & right.matches.keys():
        matches[index] = match_join(left.matches[index], right.matches[index], genes[index])
    return _Cluster(join(left.tree, right.tree), matches)


def _collect_votes(first: _Cluster, second: _Cluster, genes: Sequence[RootedTree]) -> list[Number]:
    votes = []
    for index in first.matches.keys() & second.matches.keys():
        first_leaf, second_leaf = first.matches[index].leaf, second.matches[index].leaf
        if first_leaf is not None and second_leaf is not None:
            votes.append(genes[index].distance(first_leaf, second_leaf))
    return votes


def is_recovered(species: RootedTree, genes: Sequence[RootedTree]) -> bool:
    """Return True if the theorem's event holds: the algorithm returns the rooted topology."""
    return link_clusters(genes).tree == species.topology()


def vote_error_bound(bounds: Bounds, levels: int | None = None) -> float:
    """Return Proposition 1's η at d0 = 2μτ_max + μτ_min, which suffices for every allowed ε."""
    reach = bounds.substitution_rate.low * (2 * bounds.time.high + bounds.time.low)
    return gene_error_bound(bounds, reach, levels)


def median_count(taxon_count: int) -> int:
    """Return how many medians the union bound covers: one for each pair of species nodes."""
    return math.comb(2 * taxon_count - 1, 2)


def compute_recovery_bound(
    bounds: Bounds, taxon_count: int, gene_count: int, levels: int | None = None
) -> float:
    """Return a lower bound on the probability of `is_recovered`. `levels` is as in Lemma 3."""
    return all_medians_bound(
        vote_error_bound(bounds, levels), gene_count, median_count(taxon_count)
    )
