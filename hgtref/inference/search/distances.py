"""Distances between species, from the number of branches between them in each gene."""

import numpy as np

from hgtref._core.arrays import FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref._core.threads import ThreadPool
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import compute_subtree_extents, count_children

_NANOSECONDS_PER_PAIR = 2
_GENE_COUNT, _DISTANCE_SUM, _DECAYED_SUM = _SUMS = range(3)


def compute_distances(
    trees: Forest, weights: FloatArray, decay: float, pool: ThreadPool
) -> tuple[FloatArray, FloatArray]:
    """Return two averages of the internode distance `d`, over the genes that have both species.

    The first comes from the mean of `decay ** d`, so that genes in which a pair is still close
    count most, which suits HGT. The second is the mean, which is consistent under ILS. A pair that
    shares no gene is linked through other species.
    """
    taxon_count = len(trees.names)
    sums = np.zeros((taxon_count, taxon_count, len(_SUMS)))
    # A root of degree 2 is no node. A polytomy hides about this many nodes on a path through it.
    degree = count_children(trees) + (trees.parent != NO_PARENT)
    crossing = np.where(degree >= 3, 2 * np.log(np.maximum(degree, 3) / 3) + 1, 0.0)
    end = compute_subtree_extents(trees).end
    arguments = trees.start, trees.parent, trees.taxon, end, crossing, weights, decay, sums
    pool.split(_add_paths, taxon_count, _NANOSECONDS_PER_PAIR * len(trees.parent), *arguments)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = sums[..., _DISTANCE_SUM] / sums[..., _GENE_COUNT]
        soft_minimum = np.log(sums[..., _DECAYED_SUM] / sums[..., _GENE_COUNT]) / np.log(decay)
    soft_minimum = np.where(np.isinf(soft_minimum), mean, soft_minimum)
    return _complete_distances(soft_minimum), _complete_distances(mean)


def _complete_distances(distance: FloatArray) -> FloatArray:
    np.fill_diagonal(distance, 0)
    distance = np.nan_to_num(distance, nan=np.inf)
    while (is_unknown := np.isinf(distance)).any():
        for row in np.flatnonzero(is_unknown.any(axis=1)):
            known = np.flatnonzero(~is_unknown[row])
            legs = np.maximum(distance[row, known, None], distance[known][:, is_unknown[row]])
            distance[row, is_unknown[row]] = legs.min(axis=0) + 1
        distance = np.minimum(distance, distance.T)
        if np.isinf(distance).sum() == is_unknown.sum():
            distance[is_unknown] = distance[~is_unknown].max()
    return np.minimum(distance, distance.T)


@kernel
def _add_paths(
    first_taxon: int,
    stop_taxon: int,
    start: Int64Array,
    parent: Int32Array,
    taxon: Int32Array,
    end: Int64Array,
    crossing: FloatArray,
    weights: FloatArray,
    decay: float,
    sums: FloatArray,
) -> None:
    """Add every gene's paths to the rows `first_taxon:stop_taxon` of `sums`."""
    for gene in range(len(start) - 1):
        root, node_count, weight = start[gene], start[gene + 1] - start[gene], weights[gene]
        # The leaves in preorder, each with its depth and the decay over that depth.
        rank, leaf_taxon = np.zeros(node_count + 1, np.int64), np.empty(node_count, np.uint32)
        depth, leaf_depth, leaf_decay = (
            np.zeros(node_count),
            np.empty(node_count),
            np.empty(node_count),
        )
        for node in range(node_count):
            depth[node] = (depth[parent[root + node]] if node else 0.0) + crossing[root + node]
            rank[node + 1] = rank[node] + (taxon[root + node] != INTERNAL_NODE)
            if taxon[root + node] != INTERNAL_NODE:
                leaf_taxon[rank[node]], leaf_depth[rank[node]] = taxon[root + node], depth[node]
                leaf_decay[rank[node]] = decay ** depth[node]
        for leaf in range(node_count):
            if not first_taxon <= taxon[root + leaf] < stop_taxon:
                continue
            row, node = sums[taxon[root + leaf]], leaf
            while node:
                mrca = parent[root + node]
                offset = depth[leaf] - 2 * depth[mrca] + crossing[root + mrca] + 1
                scale = weight * decay**offset
                before = range(rank[mrca], rank[node])
                after = range(rank[end[root + node] - root], rank[end[root + mrca] - root])
                for others in (before, after):
                    for other in others:
                        row[leaf_taxon[other], _GENE_COUNT] += weight
                        row[leaf_taxon[other], _DISTANCE_SUM] += weight * (
                            offset + leaf_depth[other]
                        )
                        row[leaf_taxon[other], _DECAYED_SUM] += scale * leaf_decay[other]
                node = mrca
