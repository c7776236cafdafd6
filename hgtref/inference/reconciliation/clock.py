"""A relaxed clock: node ages that fit noisy durations of the unrooted tree's branches.

The errors are Gaussian, so the likelihood of every root, and the ages, take linear time.
"""

import math
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.inference.likelihood.dated_tree import DatedTree

_SAMPLE_COUNT = 1000


class Durations(NamedTuple):
    """For each node. Both children of the root have the values of their whole unrooted branch."""

    mean: FloatArray
    variance: FloatArray


class _Message(NamedTuple):
    """The age of a subtree's root given that subtree, and the log-likelihood of its branches."""

    mean: float
    variance: float
    log_likelihood: float


def _join_messages(durations: Durations, *children: tuple[int, _Message]) -> _Message:
    (first, left), (second, right) = children
    left_mean, right_mean = left.mean + durations.mean[first], right.mean + durations.mean[second]
    left_variance = left.variance + durations.variance[first]
    variance = left_variance + right.variance + durations.variance[second]
    contrast, fraction = right_mean - left_mean, left_variance / variance
    log_likelihood = -(contrast**2 / variance + math.log(variance)) / 2
    return _Message(
        left_mean + fraction * contrast,
        left_variance * (1 - fraction),
        left.log_likelihood + right.log_likelihood + log_likelihood,
    )


def _pass_upwards(tree: DatedTree, durations: Durations) -> list[_Message]:
    below = [_Message(0, 0, 0)] * len(tree.parent)
    for node in np.flatnonzero(~tree.is_leaf)[:0:-1].tolist():
        left, right = node + 1, tree.sibling[node + 1]
        below[node] = _join_messages(durations, (left, below[left]), (right, below[right]))
    return below


def compute_root_log_likelihoods(tree: DatedTree, durations: Durations) -> FloatArray:
    """Return the log-likelihood of a root on the branch above each node, and -inf at the root."""
    from scipy.special import log_ndtr

    below = _pass_upwards(tree, durations)
    above = below.copy()
    for node in range(1, len(below)):
        parent, sibling = tree.parent[node], tree.sibling[node]
        above[node] = below[sibling]
        if parent:
            above[node] = _join_messages(durations, (sibling, above[node]), (parent, above[parent]))
    lower, upper = np.array(below).T, np.array(above).T
    # A root fits on a branch that is longer than the difference of the ages at its ends.
    gap, deviation = np.abs(lower[0] - upper[0]), np.sqrt(lower[1] + upper[1] + durations.variance)
    outer, inner = (log_ndtr((sign * durations.mean - gap) / deviation) for sign in (1, -1))
    log_likelihoods = lower[2] + upper[2] + outer + np.log(-np.expm1(inner - outer))
    return np.append(-np.inf, log_likelihoods[1:])


def draw_ages(tree: DatedTree, durations: Durations) -> FloatArray:
    """Return posterior samples of the ages, with shape (node_count, sample_count)."""
    below, rng = _pass_upwards(tree, durations), np.random.default_rng(0)
    ages, ends = np.zeros((len(below), _SAMPLE_COUNT), np.float32), [1, tree.sibling[1]]
    mean = np.array([*(below[node].mean for node in ends), durations.mean[1]])
    variance = np.array([*(below[node].variance for node in ends), durations.variance[1]])
    values = rng.normal(mean, np.sqrt(variance), (_SAMPLE_COUNT, 3))
    # A sample whose root is not on the branch moves to the nearest one whose root is.
    for normal in np.array([[1, -1, 1], [-1, 1, 1]]):
        excess, total = values @ normal, variance.sum()
        margin = rng.exponential(total / (abs(mean @ normal) + np.sqrt(total)), _SAMPLE_COUNT)
        values += np.outer(np.where(excess < 0, margin - excess, 0), normal * variance / total)
    values = np.abs(values)
    ages[ends] = values[:, :2].T
    ages[0] = np.maximum(values.sum(axis=1) / 2, ages[ends].max(axis=0))
    for node in np.flatnonzero(~tree.is_leaf & (tree.parent > 0)).tolist():
        message, limit = below[node], ages[tree.parent[node]]
        fraction = message.variance / (message.variance + durations.variance[node])
        centre = message.mean + fraction * (limit - durations.mean[node] - message.mean)
        age = rng.normal(centre, np.sqrt(fraction * durations.variance[node]))
        ages[node] = np.clip(limit - np.abs(limit - np.abs(age)), 0, limit)
    return ages.astype(np.float64)
