"""Random species trees."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from hgtref.forest import INTERNAL_NODE, NO_PARENT
from hgtref.simulation.parameters import Shape
from hgtref.simulation.species import DatedTree, build_dated_tree

MIN_DURATION, MAX_DURATION = 0.25, 1.0
"""τ_min and τ_max of the `bounded` shape."""

type _Clade = tuple[int, float]
"""A subtree still to be built: its leaf count and its age."""


def draw_birth_death_tree(
    taxon_count: int, rng: Generator, extinction: float = 0.0, root_age: float | None = None
) -> DatedTree:
    """Draw the tree of the extant species of a birth-death process.

    Parameters
    ----------
    taxon_count : int
        The number of extant species.
    rng : Generator
        The source of randomness.
    extinction : float
        The death rate over the birth rate. At 0 this is the Yule process.
    root_age : float, optional
        The age to condition on, in units of 1 / (birth rate - death rate). By default the origin
        of the process has a uniform prior.

    Returns
    -------
    DatedTree
        The tree, scaled to a mean branch duration of 1.
    """
    # A Yule tree is a coalescent point process: it has one independent exponential age between each
    # two adjacent leaves. A clade's age is the greatest of these, at a uniform position.

    def draw_clade(leaf_count: int, max_age: float) -> _Clade:
        if leaf_count == 1:
            return 1, 0.0
        quantile = -math.expm1(-max_age) * rng.random() ** (1 / (leaf_count - 1))
        return leaf_count, min(max_age, -math.log1p(-quantile))

    def split_clade(leaf_count: int, age: float) -> tuple[_Clade, _Clade]:
        left_count = int(rng.integers(1, leaf_count))
        return draw_clade(left_count, age), draw_clade(leaf_count - left_count, age)

    if root_age is None:
        # The greatest of `taxon_count` such ages is the origin; the others are speciations.
        _, origin_age = draw_clade(taxon_count + 1, math.inf)
        root = draw_clade(taxon_count, origin_age)
    else:
        root = taxon_count, math.log1p(math.expm1(root_age) / (1 - extinction))
    tree = _grow_tree(root, split_clade, rng)
    # Extinction changes only the distribution of the ages, so map them quantile to quantile.
    tree = replace(tree, age=tree.age + np.log1p(extinction * np.expm1(-tree.age)))
    return replace(tree, age=tree.age / tree.duration[1:].mean())


def draw_balanced_tree(taxon_count: int, rng: Generator) -> DatedTree:
    """Draw a balanced tree. Branches last 1, and some 2 unless `taxon_count` is a power of 2."""

    def get_clade(leaf_count: int) -> _Clade:
        return leaf_count, _ceil_log2(leaf_count)

    def split_clade(leaf_count: int, _: float) -> tuple[_Clade, _Clade]:
        return get_clade(leaf_count // 2), get_clade(leaf_count - leaf_count // 2)

    return _grow_tree(get_clade(taxon_count), split_clade, rng)


def draw_caterpillar_tree(taxon_count: int, rng: Generator) -> DatedTree:
    """Draw a caterpillar with one speciation per unit of time."""
    root = taxon_count, taxon_count - 1
    return _grow_tree(root, lambda leaf_count, age: ((1, 0), (leaf_count - 1, age - 1)), rng)


def draw_bounded_tree(taxon_count: int, rng: Generator) -> DatedTree:
    """Draw a tree within Definition 8: branches last from `MIN_DURATION` to `MAX_DURATION`."""

    def draw_clade(leaf_count: int, min_age: float, max_age: float) -> _Clade:
        # A clade of m leaves has a leaf at depth at most log2(m), and one at depth at least that.
        min_age = max(min_age, _ceil_log2(leaf_count) * MIN_DURATION)
        max_age = min(max_age, (leaf_count.bit_length() - 1) * MAX_DURATION)
        return leaf_count, min_age + (max_age - min_age) * rng.random()

    def split_clade(leaf_count: int, age: float) -> tuple[_Clade, _Clade]:
        min_count = 2 ** (math.ceil(age / MAX_DURATION) - 1)
        max_count = 2 ** (math.floor(age / MIN_DURATION) - 1)
        low, high = max(min_count, leaf_count - max_count), min(max_count, leaf_count - min_count)
        left_count = int(rng.integers(low, high + 1))
        age_range = age - MAX_DURATION, age - MIN_DURATION
        return draw_clade(left_count, *age_range), draw_clade(leaf_count - left_count, *age_range)

    return _grow_tree(draw_clade(taxon_count, 0, math.inf), split_clade, rng)


SHAPES: dict[Shape, Callable[[int, Generator], DatedTree]] = {
    "yule": draw_birth_death_tree,
    "balanced": draw_balanced_tree,
    "caterpillar": draw_caterpillar_tree,
    "bounded": draw_bounded_tree,
}


def _ceil_log2(number: int) -> int:
    return (number - 1).bit_length()


def _grow_tree(
    root: _Clade, split_clade: Callable[[int, float], tuple[_Clade, _Clade]], rng: Generator
) -> DatedTree:
    """Split clades down to the leaves, whose names are independent of the topology."""
    taxon_count = root[0]
    unused_taxa = rng.permutation(taxon_count).tolist()
    nodes: list[tuple[int, int, float]] = []
    stack = [(NO_PARENT, root)]
    while stack:
        parent, (leaf_count, age) = stack.pop()
        if leaf_count > 1:
            stack += [(len(nodes), child) for child in reversed(split_clade(leaf_count, age))]
        nodes.append((parent, INTERNAL_NODE if leaf_count > 1 else unused_taxa.pop(), float(age)))
    names = tuple(f"t{number:0{len(str(taxon_count))}}" for number in range(1, taxon_count + 1))
    return build_dated_tree(names, *map(np.array, zip(*nodes, strict=True)))[0]
