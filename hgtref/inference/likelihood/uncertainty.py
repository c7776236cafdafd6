"""What the support and the length of a gene branch say about its reliability."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import (
    compute_subtree_extents,
    count_children,
    count_per_tree,
    get_tree_indices,
    prune_and_suppress,
)
from hgtref.inference.likelihood.settings import Settings

NO_LENGTH = -1.0
"""The length of every branch of a gene whose lengths cannot be used."""
_SUPPORT_SCALES = np.array([1.0, 100.0, 1000.0])
_MIN_UNCERTAINTY = 1e-9
_MAX_LENGTH = 1e290
"""Keeps sums of lengths finite."""


class ErrorModel(NamedTuple):
    """The fitted causes of a randomly resolved gene branch."""

    ils_probability: float
    """The probability for a branch of any support and length. Without either, it includes error."""
    support_exponent: float
    """Support `s` multiplies the probability of estimation error by `(1 - s) ** exponent`."""
    length_scale: float
    """Length `t`, relative to the gene's mean, multiplies it by `exp(-t / length_scale)`."""


NO_ERROR = ErrorModel(0.0, np.inf, 0.0)


def normalize_gene_trees(trees: Forest, settings: Settings) -> tuple[Forest, FloatArray]:
    """Return unrooted trees without zero-length branches, and the mean branch length of each.

    Support is rescaled to [0, 1], and lengths to a mean of 1 or to `NO_LENGTH`.
    """
    tree_of, is_root = get_tree_indices(trees), trees.parent == NO_PARENT
    first, is_leaf = trees.start[:-1], trees.taxon != INTERNAL_NODE
    length = np.where(is_root, 0.0, trees.length.clip(0, _MAX_LENGTH))
    support = _rescale_support(trees, np.where(is_root | is_leaf, np.nan, trees.support))
    shortest = np.minimum.reduceat(np.where(is_root, np.inf, length), first)
    longest = np.maximum.reduceat(length, first)
    has_lengths = np.isfinite(longest) & (longest > shortest)  # equal lengths are placeholders
    length = np.where(has_lengths[tree_of], length, 0.0)

    # The two branches at a root with two children are one branch of the unrooted tree.
    left = first[count_children(trees)[first] == 2] + 1
    right = compute_subtree_extents(trees).end[left]
    removed, kept = np.where(is_leaf[left], right, left), np.where(is_leaf[left], left, right)
    length[kept], length[removed] = length[kept] + length[removed], 0
    support[kept] = np.fmax(support[kept], support[removed])
    mean_length = np.add.reduceat(length, first) / (2 * count_per_tree(trees, is_leaf) - 3)
    floor = np.minimum(settings.zero_length, settings.max_zero_length_fraction * mean_length)
    threshold = np.maximum(settings.zero_length_fraction * mean_length, floor)
    contracted = has_lengths[tree_of] & (length <= threshold[tree_of])
    contracted[removed] = True
    length /= np.where(has_lengths, mean_length, 1)[tree_of]
    trees = prune_and_suppress(
        replace(trees, length=length, support=support), contracted=contracted
    )
    trees.length[trees.start[:-1]] = 0
    trees.length[~has_lengths[get_tree_indices(trees)]] = NO_LENGTH
    return trees, np.where(has_lengths, mean_length, np.nan)


def _rescale_support(trees: Forest, support: FloatArray) -> FloatArray:
    """Divide each tree's support by 1, 100 or 1,000. Labels that fit no scale become NaN."""
    support = np.where(support >= 0, support, np.nan)
    largest = np.fmax.reduceat(support, trees.start[:-1])
    scale = np.append(_SUPPORT_SCALES, np.nan)[np.searchsorted(_SUPPORT_SCALES, largest)]
    if (largest > _SUPPORT_SCALES[1]).any():
        # Node numbers and test statistics also pass 100, but do not pile up at the top of a scale.
        top_count = np.count_nonzero(support == _SUPPORT_SCALES[2])
        is_count = (
            np.nanmax(largest) == _SUPPORT_SCALES[2]
            and 2 * top_count > (scale > _SUPPORT_SCALES[1]).sum()
        )
        scale[largest > 1] = _SUPPORT_SCALES[2] if is_count else np.nan
    if (largest > 1).any():  # a tree with only 0 and 1 is on the scale of the others
        has_fraction = count_per_tree(trees, (support > 0) & (support < 1)) > 0
        scale[(largest <= 1) & ~has_fraction] = scale[largest > 1].max()
    return np.asarray(support / scale[get_tree_indices(trees)])


def compute_uncertainty(trees: Forest, error_model: ErrorModel) -> FloatArray:
    """Return the probability that each branch of normalized trees is resolved at random."""
    if error_model == NO_ERROR:
        return np.full(len(trees.parent), _MIN_UNCERTAINTY)
    has_support, has_length = ~np.isnan(trees.support), trees.length != NO_LENGTH
    error = np.where(has_support, (1 - trees.support) ** error_model.support_exponent, 1.0)
    error *= np.where(
        has_length, np.exp(-np.abs(trees.length) / error_model.length_scale), has_support
    )
    uncertainty: FloatArray = 1 - (1 - error) * (1 - error_model.ils_probability)
    return uncertainty.clip(min=_MIN_UNCERTAINTY)
