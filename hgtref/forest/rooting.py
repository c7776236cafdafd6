"""Canonical rooting and child order of one tree."""

import numpy as np

from hgtref._core.arrays import BoolArray
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.editing import compute_subtree_extents, reroot_trees, sort_children


def unroot_tree(tree: Forest) -> Forest:
    """Return `tree` rooted at its centroid and ladderized: the canonical form of its topology."""
    _, leaf_counts, first_taxon = compute_subtree_extents(tree)
    excess = 2 * leaf_counts - leaf_counts[0] + (first_taxon == first_taxon[0])
    centroid = np.flatnonzero((excess > 0) & (tree.taxon == INTERNAL_NODE))[-1:]
    return ladderize_tree(reroot_trees(tree, centroid, on_branch=False))


def ladderize_tree(tree: Forest) -> Forest:
    """Return `tree` with children sorted by leaf count, and then by least name."""
    _, leaf_counts, first_taxon = compute_subtree_extents(tree)
    return sort_children(tree, leaf_counts, first_taxon)


def root_on_outgroup(tree: Forest, outgroup: BoolArray) -> tuple[Forest, list[str]]:
    """Root `tree` on the branch that best separates the taxa flagged in `outgroup` from the rest.

    Also return the names on the wrong side of that branch: none if the outgroup is monophyletic.
    """
    tree = unroot_tree(tree)
    end, leaf_counts, _ = compute_subtree_extents(tree)
    is_leaf = tree.taxon != INTERNAL_NODE
    is_outgroup = is_leaf & outgroup[tree.taxon]
    prefix_counts = np.append(0, np.cumsum(is_outgroup))
    outgroup_counts = prefix_counts[end] - prefix_counts[:-1]
    # The number of misplaced taxa if a node's subtree is the outgroup's side.
    error_counts = (leaf_counts - outgroup_counts) + (prefix_counts[-1] - outgroup_counts)
    node = 1 + int(np.minimum(error_counts, leaf_counts[0] - error_counts)[1:].argmin())
    is_misplaced = is_outgroup.copy()
    is_misplaced[node : end[node]] ^= True
    is_misplaced ^= 2 * error_counts[node] > leaf_counts[0]
    misplaced_names = sorted(tree.names[taxon] for taxon in tree.taxon[is_misplaced & is_leaf])
    return ladderize_tree(reroot_trees(tree, np.array([node]), on_branch=True)), misplaced_names
