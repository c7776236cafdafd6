"""Trees of any size in which each node is an interval of leaf indices.

Constructed cases are edits of these trees. They do not use `RootedTree`, whose clusters take
quadratic space on a caterpillar, and so their expected results are independent of the reference.
"""

import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, zip_longest
from typing import NamedTuple, Self

from hgtref.conform.cases.generator import shuffle_items

HEIGHT_PER_LEAF = 4
MIN_EDGE_LENGTH = 2


class Shape(StrEnum):
    """A tree shape. Unless labels are shuffled, the deepest or last leaf has the greatest."""

    LEFT_CATERPILLAR = "caterpillar nested on the left"
    RIGHT_CATERPILLAR = "caterpillar nested on the right"
    SHUFFLED_CATERPILLAR = "caterpillar with shuffled labels"
    BALANCED = "balanced tree"
    RANDOM = "random tree"


class Clade(NamedTuple):
    """A node: the leaves `start` to `stop - 1`, and its time before the present."""

    start: int
    stop: int
    height: int

    @property
    def size(self) -> int:
        """The number of leaves."""
        return self.stop - self.start


@dataclass(frozen=True)
class IntervalTree:
    """A rooted tree with integer branch lengths."""

    labels: Sequence[str]
    """The leaf labels, from left to right."""
    nodes: Sequence[Clade]
    """All nodes, in preorder."""

    @classmethod
    def generate(cls, shape: Shape, leaf_count: int, rng: random.Random) -> Self:
        """Return a binary ultrametric tree whose edges are at least `MIN_EDGE_LENGTH` long."""
        width = len(str(leaf_count))
        labels = [f"t{index:0{width}}" for index in range(leaf_count)]
        if shape == Shape.LEFT_CATERPILLAR:
            labels.reverse()
        elif shape in (Shape.RANDOM, Shape.SHUFFLED_CATERPILLAR):
            labels = shuffle_items((f"t{index}" for index in range(leaf_count)), rng)
        nodes, stack = [], [(0, leaf_count)]
        while stack:
            start, stop = stack.pop()
            if (size := stop - start) == 1:
                nodes.append(Clade(start, stop, 0))
                continue
            jitter = int(rng.random() * (HEIGHT_PER_LEAF - MIN_EDGE_LENGTH + 1))
            nodes.append(Clade(start, stop, HEIGHT_PER_LEAF * (size - 1) - jitter))
            match shape:
                case Shape.LEFT_CATERPILLAR:
                    middle = stop - 1
                case Shape.RIGHT_CATERPILLAR | Shape.SHUFFLED_CATERPILLAR:
                    middle = start + 1
                case Shape.BALANCED:
                    middle = start + size // 2
                case Shape.RANDOM:
                    middle = start + 1 + int(rng.random() * (size - 1))
            stack += [(middle, stop), (start, middle)]
        return cls(labels, nodes)

    @property
    def root(self) -> Clade:
        """The root."""
        return self.nodes[0]

    @cached_property
    def parent(self) -> Mapping[Clade, Clade]:
        """The parent of each node except the root, in preorder."""
        parent, ancestors = {}, [self.root]
        for node in self.nodes[1:]:
            while ancestors[-1].stop <= node.start:
                ancestors.pop()
            parent[node] = ancestors[-1]
            ancestors.append(node)
        return parent

    @cached_property
    def children(self) -> Mapping[Clade, Sequence[Clade]]:
        """The children of each node, from left to right."""
        children: dict[Clade, list[Clade]] = {node: [] for node in self.nodes}
        for node, parent in self.parent.items():
            children[parent].append(node)
        return children

    @cached_property
    def least_label(self) -> Mapping[Clade, str]:
        """The least label below each node."""
        least: dict[Clade, str] = {}
        for node in reversed(self.nodes):
            below = (least[child] for child in self.children[node])
            least[node] = min(below, default=self.labels[node.start])
        return least

    @cached_property
    def cherries(self) -> Sequence[Clade]:
        """The nodes with two leaves, from left to right."""
        return [node for node in self.nodes if node.size == 2]

    @property
    def last_cherry(self) -> Clade:
        """The cherry with the greatest labels, which narrow sets and stacks lose first."""
        return max(self.cherries, key=self.get_cluster)

    def get_cluster(self, node: Clade) -> list[str]:
        """Return the labels below `node`."""
        return list(self.labels[node.start : node.stop])

    def replace_nodes(self, function: Callable[[Clade], Iterable[Clade]]) -> Self:
        """Return the tree with each node replaced by a chain of zero or more nodes."""
        return replace(self, nodes=[new for node in self.nodes for new in function(node)])

    def contract_edges(self, removed: Collection[Clade]) -> Self:
        """Return the tree without the internal nodes in `removed`."""
        return self.replace_nodes(lambda node: [] if node in removed else [node])

    def shift_heights(self, shifts: Mapping[Clade, int]) -> Self:
        """Return the tree with `shifts` added to the heights of some nodes."""
        return self.replace_nodes(lambda n: [Clade(n.start, n.stop, n.height + shifts.get(n, 0))])

    def scale_heights(self, factor: int) -> Self:
        """Return the tree with every length multiplied by `factor`."""
        return self.replace_nodes(lambda n: [Clade(n.start, n.stop, n.height * factor)])

    def relabel_leaves(self, labels: Mapping[int, str]) -> Self:
        """Return the tree with new labels at some leaf indices."""
        return replace(self, labels=[labels.get(i, old) for i, old in enumerate(self.labels)])

    def swap_leaves(self, index_a: int, index_b: int) -> Self:
        """Return the tree with two labels exchanged."""
        return self.relabel_leaves({index_a: self.labels[index_b], index_b: self.labels[index_a]})

    def break_last_cherry(self) -> Self:
        """Return the tree with one leaf of `last_cherry` exchanged with an adjacent leaf."""
        cherry = self.last_cherry
        is_left_child = self.parent[cherry].start == cherry.start
        return self.swap_leaves(cherry.start, cherry.stop if is_left_child else cherry.start - 1)

    def remove_leaves(self, indices: Collection[int]) -> Self:
        """Return the tree restricted to the other leaves, without unary nodes."""
        is_kept = [index not in indices for index in range(len(self.labels))]
        offsets = [0, *accumulate(is_kept)]
        heights = {(offsets[node.start], offsets[node.stop]): node.height for node in self.nodes}
        return type(self)(
            [label for label, kept in zip(self.labels, is_kept, strict=True) if kept],
            [Clade(*interval, h) for interval, h in heights.items() if interval[0] < interval[1]],
        )

    def extract_subtree(self, node: Clade) -> Self:
        """Return the subtree below `node`."""
        return self.remove_leaves({*range(node.start), *range(node.stop, len(self.labels))})

    def add_outgroup(self, label: str) -> Self:
        """Return the tree with a new root, whose second child is a leaf."""
        count = len(self.labels)
        root, leaf = Clade(0, count + 1, 2 * self.root.height), Clade(count, count + 1, 0)
        return type(self)([*self.labels, label], [root, *self.nodes, leaf])

    def reverse_children(self) -> Self:
        """Return the same tree, written from right to left."""
        count = len(self.labels)
        nodes = (Clade(count - node.stop, count - node.start, node.height) for node in self.nodes)
        return type(self)(self.labels[::-1], sorted(nodes, key=lambda n: (n.start, -n.height)))

    def serialize(self, *, lengths: bool = True) -> str:
        """Return the tree in Newick, in the order of its leaves."""
        tokens, ancestors = [], []
        for node, successor in zip_longest(self.nodes, self.nodes[1:]):
            if successor and successor.start == node.start:
                tokens.append("(")
                ancestors.append(node)
                continue
            tokens.append(self.labels[node.start])
            while ancestors:
                if lengths:
                    tokens.append(f":{ancestors[-1].height - node.height}")
                if node.stop < ancestors[-1].stop:
                    tokens.append(",")
                    break
                tokens.append(")")
                node = ancestors.pop()
        return "".join(tokens) + ";"
