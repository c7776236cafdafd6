"""The exact distribution of a deep quartet's topology, on complete trees with unit edges.

The quartet is (((a,b),c),d), where d splits off at the root, c one level down, and a and b one
level further. Quartet voting has to get it right, along with every other quartet.

Traced back in time, a gene lineage follows its species and jumps to a uniform edge at rate λ. The
first two lineages to meet decide the unrooted topology. Call an edge ancestral if it is above one
of the four species. Given which lineages are on which ancestral edges, the rest are uniform on
distinct other edges. So the process is a Markov chain with at most 209 transient states, however
tall the tree is. It is solved from the root down, which gives every height in one pass.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product

import numpy as np
from scipy.linalg import expm

from hgtref._core.arrays import FloatArray

type State = tuple[int | None, ...]
"""For each lineage, the ancestral edge that it is on, or None if it is on another edge."""
type ParentDraws = Mapping[tuple[int, ...], float]
"""The probability of each sequence of parent edges."""

MIN_HEIGHT = 3
"""The level at which the four species have distinct ancestral edges."""

QUARTET_EDGES = (0, 1, 2, 4)
"""Those edges, numbered from the left. An ancestral edge further down keeps the same number."""

_TOPOLOGIES = {(0, 1): 0, (2, 3): 0, (0, 2): 1, (1, 3): 1, (0, 3): 2, (1, 2): 2}
"""The topology that results when two lineages meet first: ab|cd, ac|bd or ad|bc."""

_OUTCOMES = np.eye(3)
_FIRST_LEVEL = 2
"""The first level with enough edges for four lineages that have not met."""


def iter_quartet_distributions(rate: float) -> Iterator[tuple[int, FloatArray]]:
    """Yield each height from 3 on, with the probabilities of ab|cd, ac|bd and ad|bc in one gene.

    Parameters
    ----------
    rate : float
        The HGT rate λ, which is also the expected number of recipients on an edge.

    Examples
    --------
    >>> height, probabilities = next(iter_quartet_distributions(0.1))
    >>> height, probabilities.round(3).tolist()
    (3, [0.831, 0.084, 0.084])
    """
    values: Mapping[State, FloatArray] = {}
    level = _FIRST_LEVEL
    while True:
        edges = {edge >> max(0, MIN_HEIGHT - level) for edge in QUARTET_EDGES}
        parents = {edge: edge if level > MIN_HEIGHT else edge // 2 for edge in edges}
        states = [
            state
            for state in product((None, *edges), repeat=len(QUARTET_EDGES))
            if _find_topology(*state) is None and state.count(None) <= 2**level - len(edges)
        ]
        draws = _list_parent_draws(parents, 2**level)
        at_speciation = [_cross_speciation(state, parents, draws, values) for state in states]
        transitions = expm(_build_generator(states, edges, 2**level) * rate)
        outcomes = transitions @ np.vstack((_OUTCOMES, *at_speciation))
        values = {state: outcomes[index] for index, state in enumerate(states, len(_OUTCOMES))}
        if level >= MIN_HEIGHT:
            yield level, values[QUARTET_EDGES]
        level += 1


@cache
def _find_topology(*edges: int | None) -> int | None:
    """Return the topology if two lineages are on one numbered edge, and otherwise None."""
    for (first, second), topology in _TOPOLOGIES.items():
        if edges[first] is not None and edges[first] == edges[second]:
            return topology
    return None


def _build_generator(states: Sequence[State], edges: set[int], edge_count: int) -> FloatArray:
    """Return the rate matrix for λ = 1. Its first three states are the absorbing topologies."""
    indices = {state: index for index, state in enumerate(states, start=len(_OUTCOMES))}
    jumps = np.zeros((len(_OUTCOMES) + len(states),) * 2)
    for state, index in indices.items():
        for topology in _TOPOLOGIES.values():  # Either lineage of a pair may jump to the other.
            jumps[index, topology] += 2
        vacancies: dict[int | None, int] = dict.fromkeys(edges.difference(state), 1)
        if other_edge_count := edge_count - len(edges) - state.count(None):
            vacancies[None] = other_edge_count
        for lineage, (target, donor_count) in product(range(len(state)), vacancies.items()):
            jumps[index, indices[*state[:lineage], target, *state[lineage + 1 :]]] += donor_count
    generator: FloatArray = (jumps - np.diag(jumps.sum(axis=1))) / edge_count
    return generator


def _list_parent_draws(parents: Mapping[int, int], edge_count: int) -> list[ParentDraws]:
    """Return, for 0 to 4 lineages on uniform non-ancestral edges, the distribution of parent edges.

    A non-ancestral parent gets a negative number.
    """
    draws: list[ParentDraws] = [{(): 1}]
    for lineage, _ in enumerate(QUARTET_EDGES):
        extended = {}
        vacant_count = edge_count - len(parents) - lineage
        for drawn, probability in draws[-1].items():
            vacancies = Counter(dict.fromkeys((*parents.values(), *drawn), 2))
            vacancies.subtract((*parents.values(), *drawn))
            vacancies[~lineage] = vacant_count - vacancies.total()
            for parent, vacancy_count in (+vacancies).items():
                extended[*drawn, parent] = probability * vacancy_count / vacant_count
        draws.append(extended)
    return draws


def _cross_speciation(
    state: State,
    parents: Mapping[int, int],
    draws: Sequence[ParentDraws],
    values: Mapping[State, FloatArray],
) -> FloatArray:
    """Return the topology distribution of `state`, given `values` one level nearer to the root."""
    ancestral = set(parents.values())
    outcomes = []
    for drawn in draws[state.count(None)]:
        drawn_parents = iter(drawn)
        edges = [next(drawn_parents) if edge is None else parents[edge] for edge in state]
        topology = _find_topology(*edges)
        if topology is None:
            outcomes.append(values[*[edge if edge in ancestral else None for edge in edges]])
        else:
            outcomes.append(_OUTCOMES[topology])
    distribution: FloatArray = np.dot([*draws[state.count(None)].values()], outcomes)
    return distribution
