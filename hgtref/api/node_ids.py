"""Node ids that depend only on the unrooted topology, and values carried between rootings."""

import re
from dataclasses import replace

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.bipartitions import list_internal_branches, match_branches
from hgtref.forest.editing import compute_subtree_extents
from hgtref.plot.tree_view import compute_depths

_MIN_ROOT_BRANCH_FRACTION = 0.05
_LENGTH_DIGITS = 6


def copy_branch_values(source: Forest, values: FloatArray, tree: Forest) -> FloatArray:
    """Return the `values` of the branches of `source` on the same branches of `tree`, or NaN."""
    copied: FloatArray = np.append(values, np.nan)[match_branches(tree, source)]
    copied[0] = np.nan
    return copied


def copy_lengths(unrooted: Forest, tree: Forest) -> Forest:
    """Return `tree` with the branch lengths of `unrooted`.

    A bifurcating root divides its branch where the mean root-to-leaf distances of its two sides
    are closest to equal.
    """
    lengths = copy_branch_values(unrooted, unrooted.length, tree)
    if len(children := np.flatnonzero(tree.parent == 0)) == 2:
        depths = compute_depths(replace(tree, length=lengths))
        is_leaf, second = tree.taxon != INTERNAL_NODE, children[1]
        excess = depths[second:][is_leaf[second:]].mean() - depths[:second][is_leaf[:second]].mean()
        total = lengths[second]
        margin = _MIN_ROOT_BRANCH_FRACTION * total
        first_length = np.clip((total + excess) / 2, margin, total - margin)
        lengths[children] = first_length, total - first_length
    return replace(tree, length=lengths)


def round_lengths(tree: Forest) -> Forest:
    """Return `tree` with its lengths rounded to `_LENGTH_DIGITS` significant digits."""
    lengths = [float(f"{length:.{_LENGTH_DIGITS}g}") for length in tree.length.tolist()]
    return replace(tree, length=np.array(lengths))


def assign_node_ids(unrooted: Forest, tree: Forest) -> list[str]:
    """Return an id for each node of `tree`, which is a rooting of the canonical tree `unrooted`.

    A leaf's id is its species, and the root's is `n0`. The node under the k-th internal branch of
    `unrooted` is `nk`. A bifurcating root divides a branch, and the child with more leaves takes
    the next unused number. The prefix is lengthened if a species is named like an id.
    """
    prefix = "n"
    while any(re.fullmatch(rf"{prefix}\d+", name, re.IGNORECASE) for name in tree.names):
        prefix += "n"
    _, branch_nodes = list_internal_branches(unrooted)
    numbers = np.zeros(len(unrooted.parent) + 1, np.int64)
    numbers[branch_nodes] = np.arange(1, len(branch_nodes) + 1)
    numbers = numbers[match_branches(tree, unrooted)]
    if len(children := np.flatnonzero(tree.parent == 0)) == 2:
        _, leaf_counts, first_taxon = compute_subtree_extents(tree)
        larger = max(children, key=lambda child: (leaf_counts[child], first_taxon[child]))
        numbers[larger] = len(branch_nodes) + 1
    return [
        f"{prefix}{number}" if taxon == INTERNAL_NODE else tree.names[taxon]
        for number, taxon in zip(numbers.tolist(), tree.taxon.tolist(), strict=True)
    ]


def list_mrca_species(tree: Forest) -> list[tuple[str, ...]]:
    """Return, for each node, two species whose MRCA it is, or a leaf's own species."""
    first_taxa = compute_subtree_extents(tree).first_taxon.tolist()
    child_taxa: list[list[int]] = [[] for _ in first_taxa]
    for parent, taxon in zip(tree.parent[1:].tolist(), first_taxa[1:], strict=True):
        child_taxa[parent].append(taxon)
    return [
        tuple(tree.names[taxon] for taxon in sorted(taxa)[:2] or [first_taxon])
        for taxa, first_taxon in zip(child_taxa, first_taxa, strict=True)
    ]
