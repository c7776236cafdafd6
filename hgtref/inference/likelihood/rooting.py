"""The probability of each rooted clade and split of one gene.

Each rooted tree of the topology graph is weighted by its evidence, by its probability under the
Yule model, and by how well it fits a relaxed clock whose variance is estimated from the gene.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array, RecordArray
from hgtref._core.jit import inlined_kernel, kernel
from hgtref.forest import INTERNAL_NODE
from hgtref.inference.likelihood.settings import Settings

NO_HEIGHT = -1.0
DEGREES_OF_FREEDOM = 5.0
"""Of the Student distribution of height errors. `compute_student_kernel` is written for it."""


class RootedGraph(NamedTuple):
    """Splits in ascending order of size. Their last parent, `len(clades)`, is the whole gene."""

    splits: Int32Array
    """Shape (split_count, 4): parent, left child, right child and polytomy."""
    split_probability: FloatArray
    split_height: FloatArray
    """The mean distance from the split's node to its leaves, or `NO_HEIGHT`."""
    clade_probability: FloatArray
    clade_size: Int64Array


@inlined_kernel
def compute_student_kernel(squared_score: float) -> float:
    """Return the unnormalized Student density at a squared standard score."""
    base = 1 / (1 + squared_score / DEGREES_OF_FREEDOM)
    return base * base * base


@kernel
def compute_rooted_graph(
    clades: RecordArray, splits: RecordArray, has_sample: bool, settings: Settings
) -> RootedGraph:
    """Return the rooted splits of a graph whose stem lengths have mean 1, or are negative."""
    root, leaf_count = len(clades), clades[0]["size"] + clades[1]["size"]
    size, frequency = np.full(root + 1, np.int64(leaf_count)), np.zeros(root)
    for clade in range(root):
        size[clade] = clades[clade]["size"]
    next_row = np.zeros(leaf_count + 2, np.int64)
    for split in splits:
        next_row[size[split["parent"]] + 1] += 1
        frequency[split["parent"]] += split["frequency"]
    for index in range(leaf_count):
        next_row[index + 1] += next_row[index]
    split_count = len(splits) + root // 2
    table, weight = np.empty((split_count, 4), np.int32), np.empty(split_count)
    for split in splits:
        parent = split["parent"]
        row = next_row[size[parent]]
        next_row[size[parent]] += 1
        table[row, 0], table[row, 1] = parent, split["left"]
        table[row, 2], table[row, 3] = split["right"], split["polytomy"]
        weight[row] = clades[parent]["bayes_factor"]
        if has_sample:
            weight[row] = split["frequency"] / frequency[parent] if frequency[parent] else 0.0
        weight[row] /= size[parent] - 1
    for clade in range(0, root, 2):
        row = len(splits) + clade // 2
        table[row, 0], table[row, 1], table[row, 2] = root, clade, clade + 1
        table[row, 3] = clades[clade]["polytomy"]
        weight[row] = 1 / clades[clade]["bayes_factor"]
        if has_sample:
            weight[row] = max(frequency[clade], frequency[clade + 1])
    height = _apply_relaxed_clock(clades, table, weight, settings)

    # Inside weights are kept as logarithms, because they span thousands of orders of magnitude.
    log_scale, total = np.full(root + 1, -np.inf), np.zeros(root + 1)
    for clade in range(root):
        if size[clade] == 1:
            log_scale[clade], total[clade] = 0, 1
    for row in range(split_count):
        parent, left, right = table[row, 0], table[row, 1], table[row, 2]
        for child in (left, right):
            if total[child] != 1 and total[child] > 0:
                log_scale[child], total[child] = log_scale[child] + np.log(total[child]), 1
        weight[row] = np.log(weight[row]) + log_scale[left] + log_scale[right]
        if weight[row] > log_scale[parent]:
            total[parent] = total[parent] * np.exp(log_scale[parent] - weight[row]) + 1
            log_scale[parent] = weight[row]
        elif weight[row] > -np.inf:
            total[parent] += np.exp(weight[row] - log_scale[parent])
    log_scale[root] += np.log(total[root])
    probability, split_probability = np.zeros(root + 1), np.zeros(split_count)
    probability[root] = 1
    for row in range(split_count - 1, -1, -1):
        parent = table[row, 0]
        if probability[parent] > settings.min_split_probability:
            joint = probability[parent] * np.exp(weight[row] - log_scale[parent])
            split_probability[row] = joint
            probability[table[row, 1]] += joint
            probability[table[row, 2]] += joint
    return RootedGraph(table, split_probability, height, probability, size)


@kernel
def _apply_relaxed_clock(
    clades: RecordArray, table: Int32Array, weight: FloatArray, settings: Settings
) -> FloatArray:
    """Multiply `weight` by the likelihood of each node's height contrast; return the heights.

    Heights are the estimates of Felsenstein's independent contrasts, with variance proportional to
    length. Only clades of the input tree have them, so that lengths favour no resolution of a
    polytomy.
    """
    root, split_height = len(clades), np.full(len(table), NO_HEIGHT)
    if clades[0]["stem_length"] < 0:
        return split_height
    height, variance = np.zeros(root + 1), np.full(root + 1, NO_HEIGHT)
    contrast, split_contrast = np.zeros(root + 1), np.full(len(table), NO_HEIGHT)
    leaf_count, contrast_sum, contrast_count = clades[0]["size"] + clades[1]["size"], 0.0, 0
    for clade in range(root):
        if clades[clade]["taxon"] != INTERNAL_NODE:
            variance[clade] = settings.leaf_height_variance
    for row in range(len(table)):
        parent, left, right = table[row, 0], table[row, 1], table[row, 2]
        left_stem, right_stem = clades[left]["stem_length"], clades[right]["stem_length"]
        if parent == root:  # the root divides one branch, at the point of least contrast
            weight[row] *= left_stem + settings.root_stem_offset
            left_stem = min(max((height[right] - height[left] + right_stem) / 2, 0.0), right_stem)
            right_stem -= left_stem
        is_first_split = parent == root or variance[parent] == NO_HEIGHT
        if is_first_split and min(variance[left], variance[right]) != NO_HEIGHT:
            left_height, right_height = height[left] + left_stem, height[right] + right_stem
            left_variance, right_variance = variance[left] + left_stem, variance[right] + right_stem
            total = left_variance + right_variance
            contrast[parent] = abs(left_height - right_height) / np.sqrt(total)
            height[parent] = (left_height * right_variance + right_height * left_variance) / total
            variance[parent] = left_variance * right_variance / total
            if (
                parent < root
                and clades[parent]["is_input"]
                and 2 * clades[parent]["size"] <= leaf_count
            ):
                contrast_sum, contrast_count = contrast_sum + contrast[parent], contrast_count + 1
        if clades[left if parent == root else parent]["is_input"]:
            split_height[row], split_contrast[row] = height[parent], contrast[parent]
    prior_count = settings.clock_prior_count
    mean_contrast = (contrast_sum + prior_count) / (contrast_count + prior_count)
    typical = compute_student_kernel(1 / settings.clock_variance_scale)
    for row in range(len(table)):
        if split_contrast[row] != NO_HEIGHT and table[row, 3] == NO_INDEX:
            score = (split_contrast[row] / mean_contrast) ** 2 / settings.clock_variance_scale
            weight[row] *= compute_student_kernel(score) / typical
    return split_height
