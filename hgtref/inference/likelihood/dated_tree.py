"""The rooted, dated, binary species tree that the likelihood is evaluated on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array, Int64Array, RecordArray
from hgtref._core.jit import kernel
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import NodeTable, build_preorder_forest, compute_subtree_extents
from hgtref.inference.likelihood.inside_outside import SPECIES_NODE_DTYPE

MIN_DURATION = 1e-6
"""Of a branch, so that ages keep the order of the nodes."""


@dataclass(frozen=True, eq=False)
class DatedTree:
    """Nodes are in preorder. Ages are in units of the mean branch duration."""

    parent: Int32Array
    taxon: Int32Array
    age: FloatArray
    identifier: Int64Array
    """A number that each node keeps through rearrangements."""

    @classmethod
    def from_parents(
        cls, parent: Int64Array, taxon: Int32Array, age: FloatArray, identifier: Int64Array
    ) -> Self:
        """Return the tree on nodes in any order, with each node made older than its children."""
        indices = np.arange(len(parent))
        table = NodeTable(parent.astype(np.int64), taxon, age, indices.astype(np.float64))
        forest = build_preorder_forest((), table, indices)
        order_ages(forest.parent, forest.length)
        return cls(
            forest.parent, forest.taxon, forest.length, identifier[forest.support.astype(int)]
        )

    @classmethod
    def from_topology(cls, tree: Forest) -> Self:
        """Return a rooted binary tree with first guesses of its ages, from its clade sizes."""
        age = np.log(compute_subtree_extents(tree).leaves)
        age /= (age[tree.parent[1:]] - age[1:]).mean()
        return cls(tree.parent, tree.taxon, age, np.arange(len(age)))

    @cached_property
    def nodes(self) -> RecordArray:
        """The nodes as `SPECIES_NODE_DTYPE`."""
        nodes = np.empty(len(self.parent), SPECIES_NODE_DTYPE)
        leaf_counts = self.sum_over_subtrees(self.is_leaf.astype(np.float64)).astype(np.int32)
        nodes["parent"], nodes["stop"] = self.parent, np.arange(len(nodes)) + 2 * leaf_counts - 1
        nodes["left"] = np.where(self.is_leaf, NO_INDEX, np.arange(1, len(nodes) + 1))
        nodes["right"] = np.where(self.is_leaf, NO_INDEX, nodes["stop"][nodes["left"]])
        return nodes

    @cached_property
    def is_leaf(self) -> BoolArray:
        """Whether each node is a species."""
        return np.asarray(self.taxon != INTERNAL_NODE)

    @cached_property
    def leaf_nodes(self) -> Int32Array:
        """The node of each taxon."""
        leaves = np.flatnonzero(self.is_leaf)
        return leaves[self.taxon[leaves].argsort()].astype(np.int32)

    @cached_property
    def duration(self) -> FloatArray:
        """The duration of the branch above each node, and 0 at the root."""
        return np.where(self.parent == NO_PARENT, 0.0, self.age[self.parent] - self.age)

    @cached_property
    def sibling(self) -> Int32Array:
        """The other child of each node's parent, and `NO_INDEX` at the root."""
        child_sums = (self.nodes["left"] + self.nodes["right"])[self.parent]
        siblings = np.where(
            self.parent == NO_PARENT, NO_INDEX, child_sums - np.arange(len(self.age))
        )
        return siblings.astype(np.int32)

    def sum_over_subtrees(self, values: FloatArray) -> FloatArray:
        """Return, for each node, the sum of `values` over the nodes of its subtree."""
        totals = np.array(values, np.float64)
        _accumulate_upwards(self.parent, totals)
        return totals

    def to_forest(self, names: tuple[str, ...]) -> Forest:
        """Return the tree with durations as its branch lengths."""
        forest = Forest.of_topologies(names, [0, len(self.parent)], self.parent, self.taxon)
        forest.length[1:] = self.duration[1:]
        return forest


@kernel
def order_ages(parent: Int32Array, age: FloatArray) -> None:
    """Make each node of a preorder tree older than its children."""
    for node in range(len(parent) - 1, 0, -1):
        age[parent[node]] = max(age[parent[node]], age[node] + MIN_DURATION)


@kernel
def _accumulate_upwards(parent: Int32Array, totals: FloatArray) -> None:
    for node in range(len(parent) - 1, 0, -1):
        totals[parent[node]] += totals[node]
