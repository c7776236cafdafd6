"""Dated trees (Definition 1) on arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.editing import NodeTable, build_preorder_forest, compute_subtree_extents

ULTRAMETRIC_TOLERANCE = 0.01
"""The difference in leaf depths, as a fraction of the height, that counts as rounding."""


@dataclass(frozen=True, eq=False)
class DatedTree:
    """A view of a `Forest` of one rooted binary tree, with the age of each node.

    A node's index also identifies the branch above it. A tip without a taxon is an extinct species
    or a lost gene copy.
    """

    topology: Forest
    age: FloatArray
    """The time from each node to the present."""

    @classmethod
    def of_forest(cls, tree: Forest, tolerance: float = ULTRAMETRIC_TOLERANCE) -> Self:
        """Date the only tree of a forest by its branch lengths.

        Parameters
        ----------
        tree : Forest
            Its nodes keep their indices. A node's age is its greatest distance to a leaf below it.
        tolerance : float
            The greatest difference in leaf depths, as a fraction of the height.

        Raises
        ------
        InputError
            Unless the tree is rooted, binary and ultrametric within `tolerance`.
        """
        if len(tree) != 1:
            raise InputError(f"expected one species tree, found {len(tree)}")
        _require_binary(tree)
        used_taxa, taxon = np.unique(tree.taxon, return_inverse=True)
        names = tuple(tree.names[index] for index in used_taxa[1:])
        topology = Forest.of_topologies(names, tree.start, tree.parent, taxon.astype(np.int32) - 1)
        return cls(topology, _compute_ages(tree, tolerance))

    @property
    def names(self) -> tuple[str, ...]:
        """Leaf names, sorted by code point."""
        return self.topology.names

    @property
    def parent(self) -> Int32Array:
        """Each node's parent, or `NO_PARENT`."""
        return self.topology.parent

    @property
    def taxon(self) -> Int32Array:
        """Each extant leaf's index into `names`, and `INTERNAL_NODE` elsewhere."""
        return self.topology.taxon

    @cached_property
    def parent_age(self) -> FloatArray:
        """The age at which the branch above each node starts; the root's own age at the root."""
        return np.concatenate((self.age[:1], self.age[self.parent[1:]]))

    @cached_property
    def duration(self) -> FloatArray:
        """The time τ(e) along the branch above each node; 0 at the root."""
        return self.parent_age - self.age

    @cached_property
    def second_child(self) -> Int32Array:
        """Each node's second child, or `NO_INDEX`. Its first child is the next node."""
        second_child = np.full(len(self.parent), NO_INDEX, np.int32)
        np.maximum.at(second_child, self.parent[1:], np.arange(1, len(self.parent), dtype=np.int32))
        return second_child

    @cached_property
    def last_leaf(self) -> Int64Array:
        """The last node below each node, so that its subtree is `node … last_leaf[node]`."""
        return compute_subtree_extents(self.topology).end - 1

    @cached_property
    def epoch_nodes(self) -> Int32Array:
        """The nodes other than extant leaves, oldest first, and ancestors first at equal ages.

        The set of contemporaneous branches is constant from each of these nodes to the next.
        """
        nodes = np.flatnonzero(self.taxon == INTERNAL_NODE).astype(np.int32)
        return nodes[np.argsort(-self.age[nodes], kind="stable")]

    def to_forest(self, rates: float | FloatArray = 1.0) -> Forest:
        """Return the tree with each branch's duration, times its entry of `rates`, as length."""
        length = self.duration * rates
        length[0] = np.nan
        return replace(self.topology, length=length)


def build_dated_tree(
    names: tuple[str, ...], parent: Int64Array, taxon: Int64Array, age: FloatArray
) -> tuple[DatedTree, Int32Array]:
    """Build a dated tree from nodes in any order. Siblings keep their relative order.

    Returns
    -------
    DatedTree
        The tree, in preorder.
    Int32Array
        For each of its nodes, the index of that node in the arguments.
    """
    indices, missing = np.arange(len(parent)), np.full(len(parent), np.nan)
    nodes = NodeTable(parent, indices.astype(np.int32), missing, missing)
    indexed = build_preorder_forest(names, nodes, indices)
    preorder = indexed.taxon
    topology = replace(indexed, taxon=taxon[preorder].astype(np.int32))
    return DatedTree(topology, age[preorder]), preorder


def _require_binary(tree: Forest) -> None:
    """Reject a tree that repeats a species, or has a node with other than two children."""
    copy_counts = np.bincount(tree.taxon[tree.taxon != INTERNAL_NODE])
    if copy_counts.sum() < 2:
        raise InputError("a species tree needs at least 2 species")
    if copy_counts.max() > 1:
        name = tree.names[copy_counts.argmax()]
        raise InputError(f"the species tree has {name!r} more than once")
    child_counts = np.bincount(tree.parent[1:], minlength=len(tree.parent))
    for node in np.flatnonzero((tree.taxon == INTERNAL_NODE) & (child_counts != 2)).tolist():
        location = "its root" if node == 0 else f"a node above {_get_leaf_name(tree, node)!r}"
        count = "one child" if child_counts[node] == 1 else f"{child_counts[node]} children"
        raise InputError(f"the species tree must be rooted and binary, but {location} has {count}")


def _compute_ages(tree: Forest, tolerance: float) -> FloatArray:
    """Return each node's age, rejecting a tree that is not ultrametric."""
    is_invalid = ~np.isfinite(tree.length) | (tree.length < 0)
    for node in (np.flatnonzero(is_invalid[1:]) + 1).tolist():
        value = "no length" if np.isnan(tree.length[node]) else f"length {tree.length[node]:g}"
        name = _get_leaf_name(tree, node)
        raise InputError(f"the species tree is not dated: a branch above {name!r} has {value}")
    parent, length = tree.parent.tolist(), tree.length.tolist()
    depth, age = [0.0] * len(parent), [0.0] * len(parent)
    for node in range(1, len(parent)):
        depth[node] = depth[parent[node]] + length[node]
    for node in range(len(parent) - 1, 0, -1):
        age[parent[node]] = max(age[parent[node]], age[node] + length[node])
    if not 0 < age[0] < np.inf:
        raise InputError(f"the species tree is not dated: its height is {age[0]:g}")
    leaves = np.flatnonzero(tree.taxon != INTERNAL_NODE).tolist()
    shallowest, deepest = min(leaves, key=depth.__getitem__), max(leaves, key=depth.__getitem__)
    if depth[deepest] - depth[shallowest] > tolerance * depth[deepest]:
        raise InputError(
            "the species tree is not dated: its leaves must have equal depths, but "
            f"{_get_leaf_name(tree, shallowest)!r} is at {depth[shallowest]:g} and "
            f"{_get_leaf_name(tree, deepest)!r} at {depth[deepest]:g}"
        )
    return np.array(age)


def _get_leaf_name(tree: Forest, node: int) -> str:
    """Return the name of the first leaf below a node."""
    taxa = tree.taxon[node:]
    return tree.names[int(taxa[taxa != INTERNAL_NODE][0])]
