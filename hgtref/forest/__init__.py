"""`Forest`: many trees in flat arrays, as the readers, kernels and estimators share them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

NO_PARENT = -1
INTERNAL_NODE = -1


@dataclass(frozen=True, eq=False)
class Forest:
    """A sequence of leaf-labelled trees over one list of names.

    Tree `i` owns the slice `start[i]:start[i + 1]` of each node array. Its nodes are in preorder,
    numbered from 0 within the tree, so a subtree is a contiguous range that starts with its root.
    A node may have any number of children, and a name may be absent from a tree or repeated in it.
    """

    names: tuple[str, ...]
    """Leaf names, distinct and sorted by code point, so that index order is label order."""
    start: NDArray[np.int64]
    """The index of each tree's root, followed by the total node count."""
    parent: NDArray[np.int32]
    """Each node's parent within its tree, or `NO_PARENT` at the root."""
    taxon: NDArray[np.int32]
    """Each leaf's index into `names`, or `INTERNAL_NODE`."""
    length: NDArray[np.float64]
    """The length of the branch above each node, or NaN."""
    support: NDArray[np.float64]
    """The support of the branch above each node, or NaN."""

    @classmethod
    def of_topologies(
        cls,
        names: tuple[str, ...],
        start: Sequence[int] | NDArray[np.int64],
        parent: Sequence[int] | NDArray[np.int32],
        taxon: Sequence[int] | NDArray[np.int32],
    ) -> Self:
        """Return a forest without lengths or support."""
        return cls(
            names,
            np.asarray(start, np.int64),
            np.asarray(parent, np.int32),
            np.asarray(taxon, np.int32),
            np.full(len(parent), np.nan),
            np.full(len(parent), np.nan),
        )

    def __len__(self) -> int:
        return len(self.start) - 1

    def nodes(self, tree: int) -> slice:
        """Return the slice of the node arrays that holds one tree."""
        return slice(int(self.start[tree]), int(self.start[tree + 1]))

    def select(self, trees: Sequence[int] | NDArray[np.int64]) -> Self:
        """Return the trees at the indices `trees`, which may repeat, over the same names."""
        indices = np.asarray(trees, np.int64)
        node_counts = np.diff(self.start)[indices]
        start = np.concatenate(([0], np.cumsum(node_counts)))
        nodes = np.arange(start[-1]) + np.repeat(self.start[indices] - start[:-1], node_counts)
        arrays = self.parent[nodes], self.taxon[nodes], self.length[nodes], self.support[nodes]
        return type(self)(self.names, start, *arrays)
