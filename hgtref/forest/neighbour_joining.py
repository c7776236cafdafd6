"""Neighbour joining (Saitou and Nei, 1987), with the reference's ties and rounding.

The reference sums every row in name order at every step, which takes cubic time. Here the row sums
are updated incrementally, and each row keeps a lower bound on its best score, so that few rows are
scanned. The pairs within rounding error of the best are then scored as the reference scores them.
"""

from collections.abc import Iterator

import numpy as np

from hgtref._core.arrays import FloatArray, Int64Array
from hgtref._core.jit import inlined_kernel, kernel

_SUM, _MEAN, _BOUND, _EXACT_SUM = _ROW_STATISTICS = range(4)
"""For each row: its sum, that sum over m − 2 for m rows, a lower bound on the least distance less
the column's mean, and the sum in name order (NaN until it is needed)."""

_ROUNDING_ERROR = 16 * np.finfo(np.float64).eps
"""A bound on the error that one step adds to a row sum, relative to rows × largest distance."""


def iter_neighbour_joins(distances: FloatArray) -> Iterator[tuple[int, int]]:
    """Yield the pairs of subtrees to join, each named by its first row, until three remain.

    Parameters
    ----------
    distances : ndarray of float64, shape (n, n)
        A finite symmetric matrix with a zero diagonal. It is overwritten.
    """
    rows = np.arange(len(distances))
    statistics = np.empty((len(_ROW_STATISTICS), len(rows)))
    statistics[_SUM], statistics[_MEAN], statistics[_BOUND] = distances.sum(axis=1), 0, -np.inf
    scale = float(max(distances.max(), -distances.min()))
    while len(rows) > 3:
        tolerance = _ROUNDING_ERROR * scale * len(distances) ** 2 / (len(rows) - 2)
        first, second = _select_pair(distances, rows, statistics, tolerance)
        rows = rows[rows != second]
        scale = max(scale, _join_pair(distances, rows, statistics, first, second))
        yield first, second


@kernel
def _select_pair(
    distances: FloatArray, rows: Int64Array, statistics: FloatArray, tolerance: float
) -> tuple[int, int]:
    """Return the first pair of `rows` with the least score."""
    sums, means, bounds = statistics[_SUM], statistics[_MEAN], statistics[_BOUND]
    divisor, drift = len(rows) - 2, -np.inf
    for row in rows:
        drift = max(drift, sums[row] / divisor - means[row])
        means[row], statistics[_EXACT_SUM, row] = sums[row] / divisor, np.nan
    most_promising = rows[0]
    for row in rows:
        bounds[row] -= drift
        if bounds[row] - means[row] < bounds[most_promising] - means[most_promising]:
            most_promising = row
    threshold = _scan_row(distances, rows, statistics, most_promising) + tolerance
    for row in rows:
        if not bounds[row] - means[row] > threshold:
            threshold = min(threshold, _scan_row(distances, rows, statistics, row) + tolerance)

    best, first, second = np.inf, rows[0], rows[1]
    for index, row in enumerate(rows):
        if bounds[row] - means[row] > threshold:
            continue
        for column in rows[index + 1 :]:
            if distances[row, column] - means[column] - means[row] > threshold:
                continue
            score = divisor * distances[row, column] - _sum_row(distances, rows, statistics, row)
            score -= _sum_row(distances, rows, statistics, column)
            if score < best:
                best, first, second = score, row, column
    return first, second


@inlined_kernel
def _scan_row(distances: FloatArray, rows: Int64Array, statistics: FloatArray, row: int) -> float:
    """Make a row's bound tight, and return its best score over m − 2."""
    bound = np.inf
    for index in range(len(rows)):
        column = np.uint64(rows[index])
        value = distances[row, column] - statistics[_MEAN, column]
        if value < bound and rows[index] != row:
            bound = value
    statistics[_BOUND, row] = bound
    return float(bound - statistics[_MEAN, row])


@inlined_kernel
def _sum_row(distances: FloatArray, rows: Int64Array, statistics: FloatArray, row: int) -> float:
    """Return a row's sum in name order, computed at most once for each step."""
    if np.isnan(statistics[_EXACT_SUM, row]):
        total = 0.0
        for index in range(len(rows)):
            total += distances[row, rows[index]]
        statistics[_EXACT_SUM, row] = total
    return float(statistics[_EXACT_SUM, row])


@kernel
def _join_pair(
    distances: FloatArray, rows: Int64Array, statistics: FloatArray, first: int, second: int
) -> float:
    """Merge row `second` into row `first`. Return the largest absolute new distance."""
    sums, means, bounds = statistics[_SUM], statistics[_MEAN], statistics[_BOUND]
    sums[first], scale = 0.0, 0.0
    for row in rows:
        if row != first:
            both = distances[first, row] + distances[second, row]
            joined = (both - distances[first, second]) / 2
            distances[first, row] = distances[row, first] = joined
            sums[row] += joined - both
            sums[first] += joined
            scale = max(scale, abs(joined))
    means[first], bounds[first] = sums[first] / (len(rows) - 2), -np.inf
    for row in rows:
        bounds[row] = min(bounds[row], distances[first, row] - means[first])
    return scale
