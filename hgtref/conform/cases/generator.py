"""Random trees, transfers and numbers for generated cases.

Random cases draw from Hypothesis. Vectors and boundary cases use `SeededGenerator`, whose output
does not depend on the version of any library.
"""

import random
import string
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from typing import Any, override

from hgtref.conform.json_values import Json, write_number
from hgtref.paper.model.def04_transfer_process import Transfer, apply_transfers, contemporaries
from hgtref.paper.trees import Node, Number, RootedTree

_MIXED_LABELS = [f"{stem}{n}" for stem in ("t", "Z-", "b_", "", "s.", "T") for n in (2, 10, 1)]
"""Labels whose code point order differs from both natural and case-insensitive order."""


def shuffle_items[Item](items: Iterable[Item], rng: random.Random) -> list[Item]:
    """Return `items` in random order, using only `rng.random`, which is stable across versions."""
    return sorted(items, key=lambda _: rng.random())


class CaseGenerator(ABC):
    """A source of random values. Every time and length is a small multiple of a power of two."""

    @abstractmethod
    def draw_integer(self, low: int, high: int) -> int:
        """Return an integer from `low` to `high`, inclusive."""

    @abstractmethod
    def draw_dated_tree(self, min_leaves: int, max_leaves: int) -> RootedTree:
        """Return a species phylogeny with `min_leaves` to `max_leaves` leaves."""

    @abstractmethod
    def draw_transfers(
        self, species_tree: RootedTree, max_count: int, recipients: Collection[Node] | None = None
    ) -> Sequence[Transfer]:
        """Return up to `max_count` valid transfers into `recipients`, by default all edges."""

    def draw_element[Item](self, items: Sequence[Item]) -> Item:
        """Return one of `items`."""
        return items[self.draw_integer(0, len(items) - 1)]

    def draw_boolean(self, one_in: int) -> bool:
        """Return True with probability 1 / `one_in`."""
        return self.draw_integer(1, one_in) == one_in

    def draw_subset[Item](self, items: Sequence[Item], max_count: int) -> list[Item]:
        """Return up to `max_count` distinct elements of `items`."""
        count = self.draw_integer(0, max_count) if items else 0
        return list(dict.fromkeys(self.draw_element(items) for _ in range(count)))

    def draw_quarters(self, low: int, high: int) -> Fraction:
        """Return a multiple of 1/4 from `low` / 4 to `high` / 4."""
        return Fraction(self.draw_integer(low, high), 4)

    def draw_species_tree(self, max_leaves: int) -> RootedTree:
        """Return a species phylogeny; one in three has labels of mixed case and digits."""
        tree = self.draw_dated_tree(max(2, max_leaves // 2), max_leaves)
        if max_leaves > len(_MIXED_LABELS) or not self.draw_boolean(3):
            return tree
        labels: dict[Node, Node] = dict(zip(sorted(tree.leaves), _MIXED_LABELS, strict=False))
        edges = ((parent, labels.get(node, node), time) for parent, node, time in tree.edges())
        return RootedTree.of(tree.root, edges)

    def draw_rates(self, species_tree: RootedTree, min_quarters: int = 1) -> dict[Node, Number]:
        """Return a rate for each of up to three edges."""
        edges = self.draw_subset(species_tree.nodes[1:], 3)
        return {edge: self.draw_quarters(min_quarters, 8) for edge in edges}

    def draw_gene_tree(
        self, species_tree: RootedTree, max_transfers: int = 3, irregularity_level: int = 1
    ) -> RootedTree:
        """Return a gene tree with lengths.

        At `irregularity_level` 1 it may be non-ultrametric and have unary nodes. At 2 it may also
        have polytomies, and at 3 missing species.
        """
        rates: dict[Node, Number] = dict.fromkeys(species_tree.parent, 1)
        if irregularity_level:
            rates |= self.draw_rates(species_tree)
        transfers = self.draw_transfers(species_tree, max_transfers)
        history = apply_transfers(species_tree, transfers, rates).raw
        labels = sorted(history.leaves)
        missing = self.draw_subset(labels, len(labels) // 2) if irregularity_level > 2 else []
        tree = history.spanning(history.leaves.difference(missing))
        if not (irregularity_level and self.draw_boolean(4)):
            tree = tree.suppressed()
        internal_nodes = [node for node in tree.nodes[1:] if isinstance(node, int)]
        return tree.spliced(self.draw_subset(internal_nodes, 1)) if irregularity_level > 1 else tree

    def draw_gene_trees(self, max_leaves: int) -> list[RootedTree]:
        """Return one to six gene trees of one species tree."""
        species_tree = self.draw_species_tree(max_leaves)
        max_transfers, irregularity_level = self.draw_integer(0, 4), self.draw_integer(0, 3)
        return [
            self.draw_gene_tree(species_tree, max_transfers, irregularity_level)
            for _ in range(self.draw_integer(1, 6))
        ]

    def serialize_arguments(self, **arguments: Any) -> Json:
        """Return `arguments` as JSON, with all sets, arrays and children in random order."""
        rng = random.Random(self.draw_integer(0, 2**16))

        def serialize(value: Any) -> Json:
            match value:
                case RootedTree():
                    children = {
                        node: tuple(shuffle_items(value.children[node], rng))
                        for node in reversed(value.nodes)
                    }
                    return value.newick(children=children)
                case Transfer():
                    return serialize(vars(value))
                case dict():
                    return {name: serialize(member) for name, member in value.items()}
                case frozenset():
                    return shuffle_items(sorted(value), rng)
                case list() if value and isinstance(value[0], str):
                    return [serialize(item) for item in value]
                case list() | tuple():
                    return shuffle_items(map(serialize, value), rng)
                case Fraction() | float():
                    return write_number(value)
            return value

        return serialize(arguments)


class SeededGenerator(CaseGenerator):
    """A generator whose output depends only on `seed`."""

    def __init__(self, seed: str) -> None:
        self._draw_uniform = random.Random(seed).random

    @override
    def draw_integer(self, low: int, high: int) -> int:
        return low + int(self._draw_uniform() * (high - low + 1))

    @override
    def draw_dated_tree(self, min_leaves: int, max_leaves: int) -> RootedTree:
        leaf_count = self.draw_integer(min_leaves, max_leaves)
        labels: Sequence[str] = string.ascii_lowercase
        if leaf_count > len(labels):
            labels = [f"t{index}" for index in range(leaf_count)]
        clades: list[tuple[Node, Number]] = [(label, 0) for label in labels[:leaf_count]]
        steps: list[Number] = [1, 1, 2, Fraction(1, 2)]
        edges = []
        for parent in range(leaf_count - 1):
            children = [clades.pop(self.draw_integer(0, len(clades) - 1)) for _ in range(2)]
            height = max(age for _, age in children) + self.draw_element(steps)
            edges += [(parent, child, height - age) for child, age in children]
            clades.append((parent, height))
        return RootedTree.of(clades[0][0], edges)

    @override
    def draw_transfers(
        self, species_tree: RootedTree, max_count: int, recipients: Collection[Node] | None = None
    ) -> Sequence[Transfer]:
        edges = list(recipients or species_tree.nodes[1:])
        transfers = {}
        for _ in range(self.draw_integer(0, max_count)):
            edge = self.draw_element(edges)
            offset = species_tree.length[edge] * Fraction(self.draw_integer(1, 7), 8)
            time = species_tree.depth[edge] - offset
            donor = self.draw_element(contemporaries(species_tree, time))
            clusters = species_tree.cluster[edge], species_tree.cluster[donor]
            transfers[time] = Transfer(time, *clusters)
        return list(transfers.values())
