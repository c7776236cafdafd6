"""Generators of species phylogenies.

Leaves are named t1, t2, …, padded with zeros so that label order is numeric order. The random
trees shuffle their labels, so that no tie-breaking rule can favour the true tree.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import count

import numpy as np

from hgtref.errors import InputError
from hgtref.paper.model.def08_bounded_rates import Interval
from hgtref.paper.trees import Node, Number, RootedTree
from hgtref.paper.trees.numbers import uniform
from hgtref.paper.trees.rooted import Edge


def taxon_names(taxa: int) -> list[str]:
    """Return the labels of a tree with this many leaves, in order."""
    if taxa < 2:
        raise InputError(f"a species tree needs at least two species, got taxa={taxa}")
    return [f"t{number:0{len(str(taxa))}}" for number in range(1, taxa + 1)]


def _build_by_splitting(
    names: Sequence[str], left_size: Callable[[int], int], height: Callable[[int], Number]
) -> RootedTree:
    """Build a tree top down. A clade's size determines its bipartition and its height."""
    node_ids = count(1)
    edges: list[Edge] = []
    clades: list[tuple[Node, range]] = [(0, range(len(names)))]
    for node, span in clades:
        split_index = left_size(len(span))
        for part in span[:split_index], span[split_index:]:
            child: Node = names[part.start] if len(part) == 1 else next(node_ids)
            edges.append((node, child, height(len(span)) - height(len(part))))
            if len(part) > 1:
                clades.append((child, part))
    return RootedTree.of(0, edges)


def _count_levels(size: int) -> int:
    return (size - 1).bit_length()


def balanced_tree(taxa: int, time: Number = 1) -> RootedTree:
    """Return the tree in which each clade splits into halves.

    Parameters
    ----------
    taxa : int
        The number of leaves, at least 2.
    time : number
        The time between levels. If `taxa` is a power of two, every edge has this length.

    Examples
    --------
    >>> print(balanced_tree(4))
    ((t1:1,t2:1):1,(t3:1,t4:1):1);
    """
    return _build_by_splitting(
        taxon_names(taxa), lambda n: (n + 1) // 2, lambda n: time * _count_levels(n)
    )


def caterpillar_tree(taxa: int, time: Number = 1) -> RootedTree:
    """Return the caterpillar tree, whose pendant edge lengths grow with `taxa`.

    Parameters
    ----------
    taxa : int
        The number of leaves, at least 2.
    time : number
        The time between consecutive speciations.

    Examples
    --------
    >>> print(caterpillar_tree(4))
    (((t1:1,t2:1):1,t3:2):1,t4:3);
    """
    return _build_by_splitting(taxon_names(taxa), lambda n: n - 1, lambda n: time * (n - 1))


def _draw_shuffled_names(taxa: int, rng: np.random.Generator) -> list[str]:
    names = taxon_names(taxa)
    return [names[index] for index in rng.permutation(taxa)]


def yule_tree(taxa: int, rng: np.random.Generator, birth_rate: float = 1.0) -> RootedTree:
    """Draw a pure-birth tree, observed just before its next speciation.

    Parameters
    ----------
    taxa : int
        The number of leaves, at least 2.
    rng : numpy.random.Generator
        The source of randomness.
    birth_rate : float
        The speciation rate per lineage. Edge times are floats, and are not bounded.
    """
    lineages: list[tuple[Node, float]] = [(name, 0.0) for name in _draw_shuffled_names(taxa, rng)]
    edges: list[Edge] = []
    age = 0.0
    # Backwards in time: k lineages last an exponential time of rate k, and then two of them merge.
    for lineage_count in range(taxa, 1, -1):
        age += rng.exponential(1 / (lineage_count * birth_rate))
        for _ in range(2):
            child, child_age = lineages.pop(rng.integers(len(lineages)))
            edges.append((lineage_count, child, age - child_age))
        lineages.append((lineage_count, age))
    return RootedTree.of(lineages[0][0], edges)


def bounded_tree(taxa: int, time: Interval, rng: np.random.Generator) -> RootedTree:
    """Draw a tree whose edge times all lie in an interval (Definition 8).

    Nodes lie on evenly spaced time levels, each with a random offset. An edge spans one level or,
    if the interval is wide enough, several. The distribution is not uniform on such trees.

    Parameters
    ----------
    taxa : int
        The number of leaves, at least 2.
    time : Interval
        The bounds on edge times.
    rng : numpy.random.Generator
        The source of randomness.

    Raises
    ------
    InputError
        If `time.low` is 0, or if `taxa` is not a power of two and `time.high` < 2·`time.low`.
    """
    names = _draw_shuffled_names(taxa, rng)
    if not time.low:
        raise InputError("`time.low` must be positive, got 0")
    max_span = min(math.floor(time.high / time.low), taxa)  # In levels, for one edge.
    if max_span == 1 and taxa.bit_count() != 1:
        raise InputError(
            f"taxa={taxa} is not a power of two, so it needs time.high >= 2 * time.low"
        )
    step = (time.low + time.high) * Fraction(1, max_span + 1)
    max_offset = (step - time.low) * Fraction(1, 2)

    def get_sizes(level: int) -> range:
        """Return the sizes that a clade can have with its root on this level."""
        return range(2 ** math.ceil(Fraction(level, max_span)), 2**level + 1)

    def get_levels(size: int, parent_level: int) -> list[int]:
        """Return the possible levels of a clade whose parent is on `parent_level`."""
        return [
            level
            for level in range(max(parent_level - max_span, 0), parent_level)
            if size in get_sizes(level)
        ]

    def draw_age(level: int) -> Number:
        return level * step + uniform(-max_offset, max_offset, rng) if level else 0

    root_level = _count_levels(taxa)
    root_level += int(rng.integers(2)) if taxa in get_sizes(root_level + 1) else 0
    node_ids = count(1)
    edges: list[Edge] = []
    clades: list[tuple[Node, list[str], int, Number]] = [
        (0, names, root_level, draw_age(root_level))
    ]
    for node, leaves, level, age in clades:
        size = len(leaves)
        split_index = rng.choice(
            [k for k in range(1, size) if get_levels(k, level) and get_levels(size - k, level)]
        )
        for part in leaves[:split_index], leaves[split_index:]:
            child: Node = part[0] if len(part) == 1 else next(node_ids)
            child_level = int(rng.choice(get_levels(len(part), level)))
            child_age = draw_age(child_level)
            edges.append((node, child, age - child_age))
            if child_level:
                clades.append((child, part, child_level, child_age))
    return RootedTree.of(0, edges)
