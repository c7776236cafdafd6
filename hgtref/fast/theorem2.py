"""Theorem 2 on arrays: single linkage through diluted subtrees, with the reference's results.

Only the least median matters at each step, so most are never computed. The work goes in rounds,
each with a distance threshold. Cutting a gene tree at the edges that no leaf-to-leaf path within
the threshold crosses splits it into components. A pair's median can be within the threshold only if
half of its voters have its two leaves in one component. Thresholds affect only the running time.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel, nonallocating_kernel
from hgtref._core.termination import TerminationReason
from hgtref._core.threads import ThreadPool
from hgtref.fast.copies import fill_representatives
from hgtref.fast.diluted import SubtreeMatches
from hgtref.fast.medians import GeneMetric
from hgtref.fast.padding import GENES_PER_CHUNK, pad_gene_count
from hgtref.fast.reconstruction import Progress, Reconstruction, collect_joins
from hgtref.forest import Forest
from hgtref.forest.mrca import LAST_DESCENDANT, PARENT

type ComponentLabels = NDArray[np.int16]
"""The low 15 bits of a component's root, or `NO_INDEX`. A collision only adds a candidate pair."""

_LABEL_MASK = 2**15 - 1
_SAMPLED_CLUSTERS, _SAMPLED_GENES = 16, 7
"""A threshold is estimated from the distances of this many clusters, in this many genes."""
_RELATIVE_ROUNDING_ERROR = 1e-14
_NANOSECONDS_PER_NODE = 3


def link_clusters(
    genes: Forest,
    threads: int | None = None,
    progress: Progress | None = None,
    *,
    dilution_depth: int | None = None,
) -> Reconstruction:
    """Reconstruct the rooted species tree by Theorem 2's algorithm.

    Parameters
    ----------
    genes : Forest
        Rooted single-copy gene trees with branch lengths.
    threads : int, optional
        The number of threads. By default, one for each core.
    progress : callable, optional
        Called with the name of a stage and the fraction of it that is done.
    dilution_depth : int, optional
        The number of levels between checkpoints, from 1 to 10, as in
        `hgtref.paper.beyond.deeper_theorem2`. By default, the paper's rule is used.

    Raises
    ------
    InputError
        If a branch has no finite length, or `dilution_depth` is out of range.
    """
    with ThreadPool(threads) as pool:
        metric = GeneMetric.build(genes, True, pool)
        names = metric.index.names
        pairs = _Clusters(metric, pool, dilution_depth).iter_joins()
        joins = collect_joins(pairs, len(names) - 1, "Linking clusters", progress)
    reason = TerminationReason.NO_VOTES if len(joins) < len(names) - 1 else None
    return Reconstruction(names, joins, rooted=True, stall=reason)


class _Clusters:
    """The current clusters, each stored at the index of its smallest taxon."""

    def __init__(self, metric: GeneMetric, pool: ThreadPool, dilution_depth: int | None) -> None:
        self.metric, self.pool = metric, pool
        index = metric.index
        self.matches = SubtreeMatches(index, pool, dilution_depth)
        self.representatives = index.leaf_nodes.copy()
        """Shape (taxa, genes): the leaf that represents a cluster in a gene, or `NO_INDEX`."""
        self.is_active = np.ones(len(index.names), np.bool_)
        self.join_count = 0
        self.changed_at = [0] * len(index.names)
        """The value of `join_count` when each cluster last changed."""
        self.measured_at: dict[tuple[int, int], int] = {}
        """The value of `join_count` when each pair's median was last computed."""
        self.queue: list[tuple[float, tuple[int, int], int]] = []
        """A heap of each computed median, its pair, and `join_count` at that time."""
        self.crossing_bounds = np.empty_like(metric.depth)
        self.node_labels: ComponentLabels = np.empty(len(metric.depth), np.int16)
        shape = len(index.names), pad_gene_count(index.gene_count)
        self.cluster_labels: ComponentLabels = np.full(shape, NO_INDEX, np.int16)
        self._run_on_genes(_bound_crossing_distances, metric.depth, self.crossing_bounds)

    def iter_joins(self) -> Iterator[tuple[int, int]]:
        """Yield each pair as it is joined."""
        partner_count, threshold = 1, -np.inf
        while self.join_count < len(self.is_active) - 1 and threshold < np.inf:
            threshold, previous_count = self._estimate_threshold(partner_count), self.join_count
            self._start_round(threshold)
            while self.queue and self.queue[0][0] <= threshold:
                _, pair, measured_at = heapq.heappop(self.queue)
                if self._is_current(pair, measured_at):
                    self._join(*pair)
                    yield pair
            if self.join_count == previous_count:
                partner_count *= 2

    def _is_current(self, pair: tuple[int, int], measured_at: int) -> bool:
        """Return True if neither cluster has changed since `measured_at`."""
        return max(self.changed_at[pair[0]], self.changed_at[pair[1]]) <= measured_at

    def _estimate_threshold(self, partner_count: int) -> float:
        """Estimate the distance within which a cluster has `partner_count` others, on average."""
        active = np.flatnonzero(self.is_active)
        if partner_count >= len(active) - 1:
            return np.inf
        sample = active[:: math.ceil(len(active) / _SAMPLED_CLUSTERS)]
        gene_stride = math.ceil(self.metric.index.gene_count / _SAMPLED_GENES)
        leaves = self.representatives[:, ::gene_stride].copy()
        first, second = np.repeat(sample, len(active)), np.tile(active, len(sample))
        medians = self.metric.compute_medians(leaves, first, second, self.pool)
        return float(np.sort(medians[first != second])[partner_count * len(sample)])

    def _start_round(self, threshold: float) -> None:
        """Label the components, and compute every median that may be within `threshold`."""
        self._run_on_genes(_label_components, self.crossing_bounds, threshold, self.node_labels)
        active = np.flatnonzero(self.is_active)
        _label_clusters(active, self.representatives, self.node_labels, self.cluster_labels)

        def list_pairs(clusters: Int64Array) -> list[tuple[int, int]]:
            return [(a, b) for a in clusters.tolist() for b in self._list_candidates(a, a + 1)]

        tasks = [active[offset :: self.pool.count] for offset in range(self.pool.count)]
        self._measure_pairs(sorted(chain(*self.pool.map(list_pairs, tasks))))

    def _join(self, first: int, second: int) -> None:
        """Merge cluster `second` into `first`, and compute its medians within the threshold."""
        copies = self.matches.join(first, second).copies
        fill_representatives(self.metric.index.leaf_nodes, copies, self.representatives[first])
        clusters = np.array([first])
        _label_clusters(clusters, self.representatives, self.node_labels, self.cluster_labels)
        self.join_count += 1
        self.changed_at[first] = self.changed_at[second] = self.join_count
        self.is_active[second] = False
        candidates = self._list_candidates(first, 0)
        self._measure_pairs((min(first, other), max(first, other)) for other in candidates)

    def _list_candidates(self, cluster: int, start: int) -> list[int]:
        """Return the clusters from index `start` on that may be within the threshold."""
        buffer = np.empty(len(self.is_active), np.int64)
        arrays = self.cluster_labels, self.is_active, buffer
        count = _find_candidates(cluster, start, self.metric.index.gene_count, *arrays)
        candidates: list[int] = buffer[:count].tolist()
        return candidates

    def _measure_pairs(self, candidates: Iterable[tuple[int, int]]) -> None:
        """Compute and queue the median of each candidate pair that has no current one."""
        pairs = [p for p in candidates if not self._is_current(p, self.measured_at.get(p, -1))]
        if not pairs:
            return
        first, second = np.array(pairs, np.int64).T.copy()
        medians = self.metric.compute_medians(self.representatives, first, second, self.pool)
        for median, pair in zip(medians.tolist(), pairs, strict=True):
            self.measured_at[pair] = self.join_count
            heapq.heappush(self.queue, (median, pair, self.join_count))

    def _run_on_genes(self, function: Callable[..., None], *arguments: object) -> None:
        """Run a kernel over ranges of genes."""
        index = self.metric.index
        cost = _NANOSECONDS_PER_NODE * len(index.node_table) / index.gene_count
        self.pool.split(function, index.gene_count, cost, index.start, index.node_table, *arguments)


@kernel
def _bound_crossing_distances(
    first_gene: int,
    stop_gene: int,
    start: Int64Array,
    node_table: Int32Array,
    depth: FloatArray,
    crossing_bounds: FloatArray,
) -> None:
    """Bound from below the distance between leaves on the two sides of the edge above each node.

    The bound allows for rounding, which differs between a distance and its bound.
    """
    for gene in range(first_gene, stop_gene):
        root, size = start[gene], start[gene + 1] - start[gene]
        # The two least depths of a leaf below each node, under different children.
        least, second_least = np.full(size, np.inf), np.full(size, np.inf)
        scale = 0.0
        for node in range(size - 1, 0, -1):
            scale = max(scale, abs(depth[root + node]))
            if node_table[root + node, LAST_DESCENDANT] == root + node:
                least[node] = depth[root + node]
            parent = node_table[root + node, PARENT] - root
            second_least[parent] = min(second_least[parent], max(least[parent], least[node]))
            least[parent] = min(least[parent], least[node])
        # The least of depth(leaf) - 2 * depth(MRCA), over the leaves outside each node's subtree.
        outside = np.full(size, np.inf)
        for node in range(1, size):
            parent = node_table[root + node, PARENT] - root
            sibling = second_least[parent] if least[node] == least[parent] else least[parent]
            outside[node] = min(outside[parent], sibling - 2 * depth[root + parent])
            bound = least[node] + outside[node]
            crossing_bounds[root + node] = bound - _RELATIVE_ROUNDING_ERROR * scale


@nonallocating_kernel
def _label_components(
    first_gene: int,
    stop_gene: int,
    start: Int64Array,
    node_table: Int32Array,
    crossing_bounds: FloatArray,
    threshold: float,
    labels: ComponentLabels,
) -> None:
    """Label each node with its component, after cutting the edges beyond `threshold`."""
    for gene in range(first_gene, stop_gene):
        labels[start[gene]] = start[gene] & _LABEL_MASK
        for node in range(np.uint32(start[gene] + 1), np.uint32(start[gene + 1])):
            inherited = labels[np.uint32(node_table[node, PARENT])]
            is_cut = crossing_bounds[node] > threshold
            labels[node] = inherited + is_cut * ((node & _LABEL_MASK) - inherited)


@nonallocating_kernel
def _label_clusters(
    clusters: Int64Array,
    representatives: Int32Array,
    node_labels: ComponentLabels,
    cluster_labels: ComponentLabels,
) -> None:
    """Copy the label of each cluster's representative in each gene."""
    for cluster in clusters:
        for gene in range(representatives.shape[1]):
            leaf = representatives[cluster, gene]
            cluster_labels[cluster, gene] = NO_INDEX if leaf == NO_INDEX else node_labels[leaf]


@nonallocating_kernel
def _find_candidates(
    cluster: int,
    start: int,
    gene_count: int,
    labels: ComponentLabels,
    is_active: BoolArray,
    candidates: Int64Array,
) -> int:
    """List the clusters that share `cluster`'s label in half of the voters. Return how many."""
    candidate_count = 0
    for other in range(start, len(is_active)):
        if other == cluster or not is_active[other]:
            continue
        voter_count = match_count = 0
        for chunk_start in range(0, gene_count, GENES_PER_CHUNK):
            chunk_stop = min(labels.shape[1], chunk_start + GENES_PER_CHUNK)
            voters = matches = np.int16(0)
            for gene in range(np.uint64(chunk_start), np.uint64(chunk_stop)):
                label, other_label = labels[cluster, gene], labels[other, gene]
                voters = np.int16(voters + ((label != NO_INDEX) & (other_label != NO_INDEX)))
                matches = np.int16(matches + ((label != NO_INDEX) & (label == other_label)))
            voter_count, match_count = voter_count + int(voters), match_count + int(matches)
            if 2 * match_count + max(0, gene_count - chunk_stop) < voter_count:
                break
        if 0 < voter_count <= 2 * match_count:
            candidates[candidate_count] = other
            candidate_count += 1
    return candidate_count
