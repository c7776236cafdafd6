"""Branch lengths of the species tree, from the vertically inherited paths of the gene trees."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int64Array, RecordArray
from hgtref.forest import NO_PARENT, Forest
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.reconciliation.inside import SPECIATION
from hgtref.inference.reconciliation.sampling import GeneDraws

_ITERATION_COUNT = 30
_MIN_DURATION = 0.02
_PRIOR_COUNT = 0.3
"""Pseudo-observations of the length that a strict clock gives each branch."""


class VerticalPaths(NamedTuple):
    """Paths of gene trees between two speciations, or a speciation and a leaf, with no transfer.

    A path leads from the species nodes `first` and `second` up to their common ancestor `top`. It
    passes through a gene tree's root, or else `second` is `top`.
    """

    first: Int64Array
    second: Int64Array
    top: Int64Array
    length: FloatArray
    """In units of the gene's mean branch length."""


class BranchLengths(NamedTuple):
    """For each node of a rooted tree. Only the sum of the root's two branches is identified."""

    length: FloatArray
    relative_variance: FloatArray
    """The squared standard error over the squared length."""


def has_branch_lengths(families: Forest) -> bool:
    """Return whether some gene tree has all its branch lengths, and they are not all equal."""
    is_root, length = families.parent == NO_PARENT, np.maximum(families.length, 0)
    shortest = np.minimum.reduceat(np.where(is_root, np.inf, length), families.start[:-1])
    longest = np.maximum.reduceat(np.where(is_root, 0, length), families.start[:-1])
    return bool((np.isfinite(longest) & (longest > shortest)).any())


def list_vertical_paths(draws: GeneDraws, cells: RecordArray) -> VerticalPaths:
    """Return the paths of all the random reconciliations in `draws`."""
    draw_count, node_count = draws.nodes[1:].shape
    nodes = draws.nodes[1:].ravel()
    roots = np.arange(draw_count) * node_count
    above = nodes["parent"] + roots.repeat(node_count)
    length, is_broken = draws.graph.stem_length[nodes["clade"]], nodes["donor"] != NO_INDEX
    above[roots], length[roots + 1], length[roots + 2] = roots, *[length[roots + 1] / 2] * 2
    is_end = nodes["kind"] <= SPECIATION
    is_stop, root_child = is_end.copy(), np.arange(len(nodes))
    is_stop[roots] = True
    while len(moving := np.flatnonzero(~is_stop[above])):  # pointer jumping
        through = above[moving]
        length[moving] += length[through]
        is_broken[moving] |= is_broken[through]
        above[moving], root_child[moving] = above[through], root_child[through]
    is_path = is_end & ~is_broken & (nodes["kind"][above] == SPECIATION)
    is_path[roots] = False
    species, is_at_root = cells["node"][nodes["cell"]], above % node_count == 0
    simple = np.flatnonzero(is_path & ~is_at_root)
    # Only the sum of the two paths below a gene tree's root is observed.
    halves = np.full(len(nodes), NO_INDEX)
    halves[root_child[is_path & is_at_root]] = np.flatnonzero(is_path & is_at_root)
    roots = roots[(halves[roots + 1] != NO_INDEX) & (halves[roots + 2] != NO_INDEX)]
    left, right = halves[roots + 1], halves[roots + 2]
    return VerticalPaths(
        species[np.append(simple, left)],
        species[np.append(above[simple], right)],
        species[np.append(above[simple], roots)],
        np.append(length[simple], length[left] + length[right]),
    )


def fit_lengths(
    tree: DatedTree, paths: VerticalPaths, gene: Int64Array, weight: FloatArray, unit: FloatArray
) -> BranchLengths:
    """Fit each path's length as its gene's rate times the sum of its branches, by Poisson EM.

    `gene` and `weight` describe each path. `unit` is each gene's mean branch length, or NaN.
    """
    node_count, stop = len(tree.age), tree.nodes["stop"]

    def sum_along_paths(values: FloatArray) -> FloatArray:
        depth = np.cumsum(values - np.bincount(stop, values, node_count + 1)[:-1])
        return np.asarray(depth[paths.first] + depth[paths.second] - 2 * depth[paths.top])

    def sum_over_paths(values: FloatArray) -> FloatArray:
        first, second, top = (np.bincount(ends, values, node_count) for ends in paths[:3])
        return np.maximum(tree.sum_over_subtrees(first + second - 2 * top), 0)

    clock = tree.duration + _MIN_DURATION
    clock *= (weight @ paths.length + 1) / (weight @ sum_along_paths(clock) + 1)
    length, observed = clock, np.bincount(gene, weight * paths.length, len(unit))
    has_lengths = np.isfinite(unit)
    for _ in range(_ITERATION_COUNT):
        expected = np.maximum(sum_along_paths(length), np.finfo(float).eps)
        rate = (observed + 1) / (np.bincount(gene, weight * expected, len(unit)) + 1)
        rate /= rate[has_lengths].mean()
        ratio = paths.length / (rate[gene] * expected)
        total = length * sum_over_paths(weight * ratio) + _PRIOR_COUNT * clock
        length = total / (sum_over_paths(weight) + _PRIOR_COUNT)
    # A path's variance is proportional to its length times that plus the mean branch length.
    scale = expected / (expected + 1)
    dispersion = (weight @ ((ratio - 1) ** 2 * scale) + 1) / (weight.sum() + 1)
    information = length**2 * sum_over_paths(weight * scale / expected**2) / dispersion
    mean_rate = np.mean((rate * unit)[has_lengths])
    return BranchLengths(length * mean_rate, 1 / (information + _PRIOR_COUNT))
