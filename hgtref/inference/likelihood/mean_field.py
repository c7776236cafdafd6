"""The other lineages of a gene at each age, on average.

Traced backwards under Definition 4, lineages jump to random branches and merge when they meet. The
mean of that process gives how often a lineage arrives on another, and how many leaves it has.
"""

from functools import cache

import numpy as np

from hgtref._core.arrays import Float32Array, FloatArray
from hgtref._core.jit import kernel
from hgtref.inference.likelihood.links import (
    ANY_SIZE_CLASS,
    MAX_EXACT_SIZE,
    SIZE_CLASSES_PER_DOUBLING,
)

ROWS_PER_DOUBLING = 3
_ROW_OF_SIZE_TWO = 12
_MIN_SIZE_PROBABILITY = 1e-20
"""Smaller values would make products subnormal in single precision, which is slow."""


@kernel
def count_lineages(speciation_ages: FloatArray) -> FloatArray:
    """Return the expected number of gene lineages at the present and just before each speciation.

    Ages are ascending, in transfers per lineage. Column 0 is just below the speciation, and
    column 1 just above it.
    """
    branch_count = len(speciation_ages) + 1
    counts = np.full((branch_count, 2), float(branch_count))
    previous_age = 0.0
    for index, age in enumerate(speciation_ages):
        count = 1 / (1 - (1 - 1 / counts[index, 1]) * np.exp((previous_age - age) / branch_count))
        counts[index + 1, 0] = count
        counts[index + 1, 1] = max(
            1.0, count - count * (count - 1) / branch_count / (branch_count - 1)
        )
        previous_age, branch_count = age, branch_count - 1
    return counts


def compute_mean_field(
    speciation_ages: FloatArray, ages: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return, at `ages`, the fraction of branches that hold a lineage and a lineage's mean size."""
    knots = np.sort(speciation_ages)
    counts = count_lineages(knots)[:, 0]
    knots = np.append(0.0, knots)
    branch_counts = np.append(len(knots), np.arange(len(knots), 1, -1))
    occupancy = np.minimum(counts / branch_counts, 1)
    return np.interp(ages, knots, occupancy), np.interp(ages, knots, len(knots) / counts)


def get_size_row(mean_size: FloatArray) -> FloatArray:
    """Return the fractional row of `build_size_table` for each mean lineage size."""
    smallest = 2 ** (-_ROW_OF_SIZE_TWO / ROWS_PER_DOUBLING)
    doublings: FloatArray = np.log2(np.maximum(mean_size - 1, smallest))
    return _ROW_OF_SIZE_TWO + ROWS_PER_DOUBLING * doublings


@cache
def build_size_table(max_size: int, rare_size_weight: float, spread: float) -> Float32Array:
    """Return the probability of a lineage's size, by row and size class.

    The first half of the rows is for a lineage at the age of that row. The second half is for the
    lineage that a free lineage of that age next coalesces with.
    """
    rows = np.arange(2 + int(get_size_row(np.array(max_size + 1.0))))[:, None]
    excess = 2 ** ((rows - _ROW_OF_SIZE_TWO) / ROWS_PER_DOUBLING)
    class_count = 2 + MAX_EXACT_SIZE + int(SIZE_CLASSES_PER_DOUBLING * np.log2(max_size))
    classes = np.maximum(np.arange(class_count), 1)
    large = MAX_EXACT_SIZE * 2 ** ((classes - MAX_EXACT_SIZE - 0.5) / SIZE_CLASSES_PER_DOUBLING)
    size = np.where(classes <= MAX_EXACT_SIZE, classes, large)
    means = np.multiply.outer((1 / spread, 1, spread), excess)
    geometric = ((means / (1 + means)) ** (size - 1) / (1 + means)).mean(axis=0)
    yule = 4 / (size * (size + 1) * (size + 2))
    table = (1 - rare_size_weight) * geometric + rare_size_weight * yule
    # The mean size at a free lineage's next coalescence has a Pareto distribution of index 2.
    survival = (
        np.minimum(
            (1 + excess) / np.sqrt((1 + excess.T) * (1 + excess.T * 2 ** (-1 / ROWS_PER_DOUBLING))),
            1,
        )
        ** 2
    )
    survival[:, 0] = 1
    table = np.vstack((table, -np.diff(survival, append=0) @ table))
    table[:, ANY_SIZE_CLASS] = 1
    return np.asarray(np.maximum(table, _MIN_SIZE_PROBABILITY), np.float32)
