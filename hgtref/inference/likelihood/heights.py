"""The heights of gene nodes on one scale, and their null distribution given the clade size."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray, Int32Array, Int64Array, RecordArray
from hgtref._core.jit import kernel, nonallocating_kernel
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.editing import get_tree_indices
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.likelihood.uncertainty import NO_LENGTH

_BIN_WIDTH = 0.1
_BIN_COUNT = 128
_ROWS_PER_DOUBLING = 2
_ROW_DECAY = 2.0
"""Neighbouring size rows share their observations with the weight `exp(-_ROW_DECAY)`."""
_SCALE_ITERATIONS = 3


class HeightModel(NamedTuple):
    """A node of height `h` in gene `g` is observed as `log(h / scales[g] + offset)`."""

    scales: FloatArray
    size_factors: FloatArray
    """For each gene, the species of the whole data set that one of its leaves stands for."""
    inverse_density: FloatArray
    """Of that observation, by size row and bin, for a node about which only the size is known."""
    variance: float
    """The mean variance of the observation within a size row."""


def fit_height_model(trees: Forest, leaf_counts: Int64Array, settings: Settings) -> HeightModel:
    """Fit the scales of genes and the null distribution, from normalized gene trees."""
    size_factors = len(trees.names) / leaf_counts
    height, size = np.zeros((2, len(trees.parent)))
    _measure_clades(
        trees.start, trees.parent, trees.length, settings.leaf_height_variance, height, size
    )
    is_used = (trees.taxon == INTERNAL_NODE) & (trees.length != NO_LENGTH)
    gene, height, size = get_tree_indices(trees)[is_used], height[is_used], size[is_used]
    row = (_ROWS_PER_DOUBLING * np.log2(np.maximum(size * size_factors[gene], 1))).astype(int)
    row_count = 2 + row.max(initial=0)
    scales, variance = np.ones(len(trees)), 1.0
    row_weight = np.bincount(row, minlength=row_count) + np.finfo(float).tiny
    gene_weight = np.bincount(gene, minlength=len(trees)) + 1
    for _ in range(_SCALE_ITERATIONS):
        observed = np.log(height / scales[gene] + settings.height_offset)
        residual = observed - (np.bincount(row, observed, row_count) / row_weight)[row]
        scales *= np.exp(np.bincount(gene, residual, len(trees)) / gene_weight)
        variance = float(((residual**2).sum() + 1) / (len(residual) + 1))
    bins = (np.log1p(height / scales[gene] / settings.height_offset) / _BIN_WIDTH).astype(int)
    cells = row * _BIN_COUNT + np.minimum(bins, _BIN_COUNT - 1)
    histogram = np.bincount(cells, minlength=row_count * _BIN_COUNT).reshape(row_count, _BIN_COUNT)
    distance = np.subtract.outer(np.arange(_BIN_COUNT), np.arange(_BIN_COUNT)) * _BIN_WIDTH
    counts = np.exp(-0.5 * (distance / settings.height_bandwidth) ** 2) @ histogram.T.astype(float)
    rows = np.arange(row_count)
    counts = (
        np.exp(-_ROW_DECAY * np.abs(np.subtract.outer(rows, rows))) @ counts.T
        + np.finfo(float).tiny
    )
    density = counts / (counts.sum(axis=1, keepdims=True) * _BIN_WIDTH)
    return HeightModel(scales, size_factors, 1 / (density + settings.min_height_density), variance)


@nonallocating_kernel
def transform_heights(
    links: RecordArray, inverse_density: FloatArray, scale: float, size_factor: float, offset: float
) -> None:
    """Replace the height of each link by its observation, and its size by the null weight."""
    for link in links:
        if link["height"] >= 0:
            logarithm = np.log1p(link["height"] / scale / offset)
            row = int(_ROWS_PER_DOUBLING * np.log2(max(link["height_weight"] * size_factor, 1.0)))
            column = min(int(logarithm / _BIN_WIDTH), _BIN_COUNT - 1)
            link["height_weight"] = inverse_density[min(row, len(inverse_density) - 1), column]
            link["height"] = logarithm + np.log(offset)
        else:
            link["height_weight"] = 0


@kernel
def _measure_clades(
    start: Int64Array,
    parent: Int32Array,
    length: FloatArray,
    leaf_variance: float,
    height: FloatArray,
    size: FloatArray,
) -> None:
    """Fill the height and size of the clade at each node, with each tree rooted at its centroid."""
    precision = np.zeros(len(parent))
    for tree in range(len(start) - 1):
        root, stop = start[tree], start[tree + 1]
        for node in range(stop - 1, root, -1):
            size[node] = max(size[node], 1)
            size[root + parent[node]] += size[node]
        centroid = root
        for node in range(root + 1, stop):
            centroid = node if 2 * size[node] > size[root] else centroid
        # Branches off the path to the centroid point up. Those on it then point down.
        total = size[root]
        for step in range(2 * (stop - root - 1) if length[root + 1] >= 0 else 0):
            goes_up = step < stop - root - 1
            node = stop - 1 - step if goes_up else step - (stop - root - 1) + root + 1
            if goes_up == (2 * size[node] > total and node <= centroid):
                continue
            source, target = (node, root + parent[node]) if goes_up else (root + parent[node], node)
            variance = length[node] + (
                1 / precision[source] if precision[source] else leaf_variance
            )
            precision[target] += 1 / variance
            residual = height[source] + length[node] - height[target]
            height[target] += residual / variance / precision[target]
        node, on_path_size = centroid, size[centroid]
        size[centroid] = total
        while node != root:
            node = root + parent[node]
            size[node], on_path_size = total - on_path_size, size[node]
