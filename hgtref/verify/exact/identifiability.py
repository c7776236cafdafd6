"""A numerical search for two species trees whose genes have the same distribution of topologies.

The paper leaves open whether there are any (§2.3). For each two topologies, least squares moves the
times and rates of both to bring their exact distributions together. All distributions coincide as
an edge vanishes or the rates grow without bound. So the search keeps to a box, and measures the
distance relative to how far the two are from the limit of high rates, where every tree gives Yule's
distribution. It finds local minima, so a failure to match is evidence and no more.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from hgtref.paper.model.def08_bounded_rates import Interval
from hgtref.paper.trees import Node, Number, RootedTree, unroot
from hgtref.verify.exact.chain import compute_topology_vector, list_topologies, require_tractable
from hgtref.verify.exact.examples import RatedTree
from hgtref.verify.methods.enumeration import iter_tree_pairs, list_shapes

GAPS = Interval(0.25, 1.0)
"""The box for the time from a node to the older of its children."""
RATES = Interval(0.1, 2.0)
"""The box for transfer rates."""

_SATURATING_RATE = 50.0
"""A rate at which the distribution is Yule's, to rounding error."""

_Vector = NDArray[np.float64]


@dataclass(frozen=True)
class ModelDistance:
    """Two models with different topologies, and the distance between their distributions."""

    first: RatedTree
    second: RatedTree
    distance: float
    """In total variation."""
    relative: float
    """The objective: the Euclidean distance, over the sum of the two distances to Yule's."""


def _build_model(topology: RootedTree, values: tuple[float, ...]) -> RatedTree:
    """Read a gap for each internal node, and then one rate for all edges or one for each."""
    remaining = list(values)
    age: dict[Node, float] = {}
    for node in reversed(topology.nodes):
        child_ages = [age[child] for child in topology.children[node]]
        age[node] = max(child_ages) + remaining.pop(0) if child_ages else 0.0
    times = {node: age[parent] - age[node] for node, parent in topology.parent.items()}
    rates: dict[Node, Number] = {
        n: remaining[i % len(remaining)] for i, n in enumerate(topology.nodes[1:])
    }
    return RatedTree(topology.with_lengths(times), rates)


def _make_distribution_function(
    topology: RootedTree, rooted: bool
) -> Callable[[tuple[float, ...]], _Vector]:
    """Return the distribution that can be observed, as a function of times and rates."""
    observed = [str(tree if rooted else unroot(tree)) for tree in list_topologies(topology)]
    classes = np.unique(observed, return_inverse=True)[1]

    @lru_cache  # A finite-difference step changes the values of only one tree.
    def compute_distribution(values: tuple[float, ...]) -> _Vector:
        model = _build_model(topology, values)
        vector = compute_topology_vector(model.species, model.transfer_rate)
        return np.bincount(classes, vector).astype(float)

    return compute_distribution


def find_closest_models(
    first: RootedTree,
    second: RootedTree,
    rng: np.random.Generator,
    *,
    rooted: bool,
    equal_rates: bool,
) -> ModelDistance:
    """Search from one random start, for two binary topologies on the same leaves.

    `rooted` says whether the genes' roots are seen. With `equal_rates` each tree has one rate.
    """
    gap_count = len(first.leaves) - 1
    box = 2 * ([GAPS] * gap_count + [RATES] * (1 if equal_rates else 2 * gap_count))
    low, high = np.array([(span.low, span.high) for span in box]).T
    first_distribution, second_distribution = (
        _make_distribution_function(first, rooted),
        _make_distribution_function(second, rooted),
    )
    yule_distribution = first_distribution((1.0,) * gap_count + (_SATURATING_RATE,))

    def split_values(values: _Vector) -> list[tuple[float, ...]]:
        return [tuple(half.tolist()) for half in np.split(values, 2)]

    def compute_residuals(values: _Vector) -> _Vector:
        first_values, second_values = split_values(values)
        signal = np.linalg.norm(
            first_distribution(first_values) - yule_distribution
        ) + np.linalg.norm(second_distribution(second_values) - yule_distribution)
        return (first_distribution(first_values) - second_distribution(second_values)) / signal

    start = rng.uniform(low, high)
    fit = least_squares(
        compute_residuals, start, bounds=(low, high), ftol=1e-3, xtol=1e-14, gtol=None, max_nfev=60
    )
    first_values, second_values = split_values(fit.x)
    distance, relative = (
        float(abs(first_distribution(first_values) - second_distribution(second_values)).sum()) / 2,
        math.hypot(*fit.fun),
    )
    return ModelDistance(
        _build_model(first, first_values), _build_model(second, second_values), distance, relative
    )


def search(taxa: int, *, rooted: bool, equal_rates: bool, seed: int = 0) -> Iterator[ModelDistance]:
    """Yield `find_closest_models` for each ordered pair of topologies, up to renaming the species.

    Where roots are not seen, the two differ even as unrooted trees.
    """
    require_tractable(taxa, taxa)
    rng = np.random.default_rng(seed)
    for first, second in iter_tree_pairs(
        [tree for tree in list_shapes(taxa) if len(tree.leaves) == taxa], taxa
    ):
        differ = first != second if rooted else unroot(first) != unroot(second)
        if differ and first.leaves == second.leaves:
            yield find_closest_models(first, second, rng, rooted=rooted, equal_rates=equal_rates)
