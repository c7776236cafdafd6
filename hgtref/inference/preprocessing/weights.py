"""Express tree weights as repeated trees, for methods that count each tree once."""

import math

import numpy as np

from hgtref._core.arrays import FloatArray, Int64Array
from hgtref.forest import Forest

MAX_COPIES = 1000
"""The most copies of one tree. Weights are resolved to 1 / `MAX_COPIES` of the largest."""
NODE_BUDGET = 5_000_000
"""Fewer copies are made if they would have more nodes than this in all."""
MIN_RESOLUTION = 10
"""The number of copies of the heaviest tree that is allowed whatever `NODE_BUDGET` implies."""
_TOLERANCE = 1e-6


def count_tree_copies(trees: Forest, weights: FloatArray) -> Int64Array:
    """Return the least positive integers that are proportional to `weights`.

    If those exceed `MAX_COPIES` or `NODE_BUDGET`, return the nearest integers within these bounds.
    """
    ratios = weights / weights.max()
    affordable = math.floor(NODE_BUDGET / (ratios @ np.diff(trees.start)))
    max_scale = min(MAX_COPIES, max(MIN_RESOLUTION, affordable))
    distinct = np.unique(ratios)
    exact_scales = (
        scale
        for scale in range(1, max_scale)
        if np.abs(distinct * scale - (distinct * scale).round()).max() < _TOLERANCE
        and distinct[0] * scale > 0.5
    )
    return np.maximum(1, (ratios * next(exact_scales, max_scale)).round()).astype(np.int64)


def repeat_by_weight(trees: Forest, weights: FloatArray) -> tuple[Forest, Int64Array]:
    """Return `trees` repeated in proportion to `weights`, and each one's first index."""
    indices = np.arange(len(trees))
    if (weights == weights[0]).all():
        return trees, indices
    copy_counts = count_tree_copies(trees, weights)
    return trees.select(indices.repeat(copy_counts)), copy_counts.cumsum() - copy_counts
