"""Contract gene tree branches with low support."""

import numpy as np

from hgtref._core.arrays import BoolArray, FloatArray
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import (
    compute_subtree_extents,
    count_children,
    count_per_tree,
    get_tree_indices,
    prune_and_suppress,
)

_PERCENT = 100
_FREQUENCY_DECIMALS = 9


def collapse_low_support(
    gene_trees: Forest, threshold: float, origins: list[str], is_consensus: BoolArray | None = None
) -> tuple[Forest, int]:
    """Return the trees without branches of support below `threshold`, and the number removed.

    The trees have no unifurcations. In those flagged by `is_consensus` support is a frequency,
    which is compared as a percentage if `threshold` is above 1.

    Raises
    ------
    InputError
        If `threshold` is negative or not on the scale of the support values, or there are none.
    """
    is_internal = (gene_trees.parent != NO_PARENT) & (gene_trees.taxon == INTERNAL_NODE)
    support = np.where(is_internal, gene_trees.support, np.nan)
    if is_consensus is not None:
        nodes = is_consensus[get_tree_indices(gene_trees)]
        scale = _PERCENT if threshold > 1 else 1
        support[nodes] = (support[nodes] * scale).round(_FREQUENCY_DECIMALS)
    _check_scale(gene_trees, support, threshold, origins)
    # The two branches at a bifurcating root are one branch of the unrooted tree.
    roots = gene_trees.start[:-1]
    left = roots[count_children(gene_trees)[roots] == 2] + 1
    right = compute_subtree_extents(gene_trees).end[left]
    support[left] = support[right] = np.fmax(support[left], support[right])
    is_low = support < threshold
    return prune_and_suppress(gene_trees, contracted=is_low), int(is_low.sum() - is_low[left].sum())


def _check_scale(trees: Forest, support: FloatArray, threshold: float, origins: list[str]) -> None:
    if not threshold >= 0:
        raise InputError(f"the collapse threshold must be at least 0, got {threshold:g}")
    if np.isnan(support).all():
        raise InputError("no gene tree has support values, so no branch can be collapsed")
    max_support = np.nanmax(support)
    if 0 < threshold < 1 < max_support:
        raise InputError(
            f"support in the gene trees is up to {max_support:g}, but the threshold {threshold:g} "
            "is a fraction. Give it on the trees' scale, such as 10 for 10%"
        )
    # A tree is on the unit scale if it has no value above 1, and either has several fractional
    # values or no other tree has a value above 1.
    fraction_counts = count_per_tree(trees, (support > 0) & (support < 1))
    is_unit_scale = (count_per_tree(trees, support > 1) == 0) & (
        (fraction_counts > 1) | (max_support <= 1)
    )
    if threshold > 1 and is_unit_scale.any():
        raise InputError(
            f"support in this tree ranges from 0 to 1, so a threshold of {threshold:g} would "
            "collapse every branch. Put all trees and the threshold on one scale",
            origins[int(is_unit_scale.argmax())],
        )
