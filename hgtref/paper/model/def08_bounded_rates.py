"""Definition 8 (Daskalakis and Roch, §2.2): times and rates lie between fixed bounds.

The bounds do not depend on the number of species, so no edge is too short to be resolved or so
long that a transfer on it is certain. The paper gives each lower bound as a ratio ρ times the upper
one.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hgtref.errors import InputError
from hgtref.paper.model.def01_species_phylogeny import is_species_phylogeny
from hgtref.paper.model.def04_transfer_process import Rates, get_edge_rates
from hgtref.paper.trees import Node, Number, RootedTree
from hgtref.paper.trees.numbers import is_at_most, uniform


@dataclass(frozen=True)
class Interval:
    """A closed interval of finite numbers that are not negative."""

    low: Number
    high: Number

    def __post_init__(self) -> None:
        if not 0 <= self.low <= self.high < math.inf:
            raise InputError(
                f"an interval needs 0 <= low <= high < inf, got [{self.low}, {self.high}]"
            )

    def __contains__(self, value: Number) -> bool:
        return is_at_most(self.low, value) and is_at_most(value, self.high)


@dataclass(frozen=True)
class Bounds:
    """The bounds on each edge's time (τ), transfer rate (λ) and substitution rates (μ_g)."""

    time: Interval
    transfer_rate: Interval
    substitution_rate: Interval = Interval(1, 1)

    def __post_init__(self) -> None:
        if not (self.time.low and self.substitution_rate.low):
            raise InputError("`time.low` and `substitution_rate.low` must be positive, got 0")

    @property
    def edge_weight(self) -> Number:
        """The largest expected number of transfers on one edge (λ_max·τ_max)."""
        return self.transfer_rate.high * self.time.high

    @property
    def shortest_branch(self) -> Number:
        """The least length of a transfer-free edge in a gene tree (τ_min·μ_min), which limits ε."""
        return self.time.low * self.substitution_rate.low


def has_bounded_rates(
    bounds: Bounds,
    species: RootedTree,
    transfer_rate: Rates,
    substitution_rates: Iterable[Rates] = (),
) -> bool:
    """Return True if the times, transfer rates and each gene's substitution rates are in bounds.

    >>> from hgtref.paper.trees import read_rooted
    >>> species = read_rooted("((a:1,b:1):1,c:2);")
    >>> [has_bounded_rates(Bounds(Interval(1, top), Interval(0, 1)), species, 1) for top in (1, 2)]
    [False, True]
    """
    limits = [(species.length, bounds.time), (transfer_rate, bounds.transfer_rate)]
    limits += [(rates, bounds.substitution_rate) for rates in substitution_rates]
    return is_species_phylogeny(species) and all(
        value in interval
        for values, interval in limits
        for value in get_edge_rates(species, values).values()
    )


def draw_rates(
    species: RootedTree, interval: Interval, rng: np.random.Generator
) -> dict[Node, Number]:
    """Draw a rate for each edge, uniformly and independently."""
    return {edge: uniform(interval.low, interval.high, rng) for edge in species.nodes[1:]}
