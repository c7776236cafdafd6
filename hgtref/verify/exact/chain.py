"""The exact distribution of gene trees under Definition 4, from the backward lineage chain.

Trace the leaves' gene lineages back in time. While k species edges are alive, the lineage on edge e
jumps to each other edge at rate λ(e)/k, and merges with any lineage on that edge. At a speciation
two edges become one, and their lineages merge. A state gives the gene subtree on each edge, so an
epoch is one matrix exponential, and a speciation is one relabelling of the states.

This shares no code with the simulators, which edit trees forwards in time.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import expm_multiply

from hgtref.errors import InputError
from hgtref.paper.model.def01_species_phylogeny import require_species_phylogeny
from hgtref.paper.model.def04_transfer_process import Rates, get_edge_rates, total_weight
from hgtref.paper.trees import Cluster, Node, Number, RootedTree

MAX_TAXA = 6
"""Six species have about 140,000 states, and seven would have millions."""
MAX_PLACEMENTS = 50_000
"""The limit on (species)^(traced leaves), which bounds the size of the state space."""
MAX_WEIGHT = 10_000
"""The limit on Λ_tot, the expected number of transfers, to which the time is proportional."""

type Clades = frozenset[Cluster]
"""The clusters of two or more leaves that have formed."""
type _Subtree = int
"""A set of clusters: bit c is set for the cluster whose leaf bitset is c. 0 means no lineage."""
type _State = tuple[_Subtree, ...]
"""The subtree on each edge."""
type _Vector = NDArray[np.float64]


@dataclass(frozen=True)
class _StateSpace:
    """The states for one number of edges, and the source, target and edge of each jump."""

    index: dict[_State, int]
    source: NDArray[np.intp]
    target: NDArray[np.intp]
    edge: NDArray[np.intp]


def _merge_subtrees(first: _Subtree, second: _Subtree) -> _Subtree:
    if not (first and second):
        return first or second
    # The highest bit of a subtree is the cluster of its root.
    return first | second | 1 << ((first.bit_length() - 1) | (second.bit_length() - 1))


def _move_lineage(state: _State, source: int, target: int) -> _State:
    subtrees = list(state)
    subtrees[source], subtrees[target] = 0, _merge_subtrees(state[source], state[target])
    return tuple(subtrees)


def _fuse_edges(state: _State, kept: int, removed: int) -> _State:
    moved = _move_lineage(state, removed, kept)
    return moved[:removed] + moved[removed + 1 :]


def _place_leaves(edge_indices: Collection[int], edge_count: int) -> _State:
    """Return the state in which leaf i is alone on the edge `edge_indices[i]`."""
    subtree = {edge: 1 << (1 << leaf) for leaf, edge in enumerate(edge_indices)}
    return tuple(subtree.get(edge, 0) for edge in range(edge_count))


@cache
def _build_state_space(leaf_count: int, edge_count: int) -> _StateSpace:
    if edge_count >= leaf_count:
        placements = permutations(range(edge_count), leaf_count)
        states = [_place_leaves(placement, edge_count) for placement in placements]
    else:  # By symmetry, fusing edges 0 and 1 gives the states of every speciation.
        younger = _build_state_space(leaf_count, edge_count + 1).index
        states = list(dict.fromkeys(_fuse_edges(state, 0, 1) for state in younger))
    index = {state: position for position, state in enumerate(states)}
    jumps = []
    for position, state in enumerate(states):
        for edge, donor in permutations(range(edge_count), 2):
            if state[edge]:
                moved = _move_lineage(state, edge, donor)
                if moved not in index:
                    index[moved] = len(states)
                    states.append(moved)
                jumps.append((position, index[moved], edge))
    return _StateSpace(index, *np.array(jumps, np.intp).reshape(-1, 3).T)


@cache
def _map_speciation(leaf_count: int, edge_count: int, kept: int, removed: int) -> NDArray[np.intp]:
    """Return the index of the state that each state becomes when two edges fuse."""
    older = _build_state_space(leaf_count, edge_count - 1).index
    states = _build_state_space(leaf_count, edge_count).index
    return np.array([older[_fuse_edges(state, kept, removed)] for state in states])


def _run_epoch(vector: _Vector, space: _StateSpace, weights: list[float]) -> _Vector:
    """Apply one epoch, in which edge i has `weights[i]` expected transfers."""
    if not any(weights):
        return vector
    rates = np.array(weights)[space.edge] / len(weights)
    positions = np.concatenate([space.target, space.source]), np.tile(space.source, 2)
    generator = csr_array((np.concatenate([rates, -rates]), positions), (len(vector),) * 2)
    return np.maximum(expm_multiply(generator, vector), 0)


def require_tractable(taxon_count: int, leaf_count: int) -> None:
    """Raise `InputError` if tracing `leaf_count` of `taxon_count` leaves needs too many states."""
    if leaf_count > MAX_TAXA or taxon_count**leaf_count > MAX_PLACEMENTS:
        raise InputError(
            f"exact probabilities need at most {MAX_TAXA} leaves and species^leaves <= "
            f"{MAX_PLACEMENTS:,}, got {leaf_count} leaves of {taxon_count} species"
        )


def _run_chain(
    species: RootedTree, transfer_rate: Rates, leaves: list[str], time: Number
) -> tuple[_StateSpace, _Vector]:
    """Return the states at `time`, and their probabilities."""
    require_species_phylogeny(species)
    require_tractable(len(species.leaves), len(leaves))
    if (weight := total_weight(species, transfer_rate)) > MAX_WEIGHT:
        raise InputError(
            f"exact probabilities need at most {MAX_WEIGHT:,} expected transfers, "
            f"got {float(weight):g}"
        )
    rate = get_edge_rates(species, transfer_rate)
    edges: list[Node] = [*sorted(species.leaves)]
    space = _build_state_space(len(leaves), len(edges))
    vector = np.zeros(len(space.index))
    vector[space.index[_place_leaves([edges.index(leaf) for leaf in leaves], len(edges))]] = 1
    current_time = species.depth[edges[0]]
    speciations = [node for node in species.nodes if species.children[node]]
    for node in sorted(speciations, key=lambda node: -species.depth[node]):
        duration = max(current_time - max(species.depth[node], time), 0)
        vector = _run_epoch(vector, space, [float(rate[edge] * duration) for edge in edges])
        if species.depth[node] < time:
            break
        kept, removed = sorted(map(edges.index, species.children[node]))
        targets = _map_speciation(len(leaves), len(edges), kept, removed)
        edges[kept], current_time = node, species.depth[node]
        del edges[removed]
        space = _build_state_space(len(leaves), len(edges))
        vector = np.bincount(targets, vector, len(space.index)).astype(float)
    return space, vector


def _decode_clusters(subtree: _Subtree, leaves: list[str]) -> list[Cluster]:
    """Return the clusters of `subtree`, each after its subsets."""
    return [
        frozenset(leaf for index, leaf in enumerate(leaves) if bitset >> index & 1)
        for bitset in range(subtree.bit_length())
        if subtree >> bitset & 1
    ]


def compute_clade_distribution(
    species: RootedTree, transfer_rate: Rates, leaves: Collection[str], time: Number = 0
) -> dict[Clades, float]:
    """Return the distribution of the clades that some leaves' lineages have formed by a time.

    Parameters
    ----------
    species : RootedTree
        A species phylogeny (Definition 1).
    transfer_rate : number or mapping
        One rate, or a rate for each edge.
    leaves : collection of str
        The leaves to trace.
    time : number
        The time from the root back to which they are traced. A speciation at exactly this time is
        included, so 0 gives the distribution of the rooted topology.

    Raises
    ------
    InputError
        If the model is invalid or too large, or `leaves` is not a non-empty set of species.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted
    >>> distribution = compute_clade_distribution(read_rooted("(a:1,b:1);"), 1, "ab", time=0.5)
    >>> round(distribution[frozenset()], 4)
    0.6065
    """
    labels = sorted(set(leaves))
    if not labels or not species.leaves.issuperset(labels):
        raise InputError(f"`leaves` must be one or more leaves of `species`, got {labels}")
    space, vector = _run_chain(species, transfer_rate, labels, time)
    totals: dict[_Subtree, float] = defaultdict(float)
    for state, probability in zip(space.index, vector.tolist(), strict=True):
        totals[sum(state)] += probability  # The subtrees of a state have no cluster in common.
    return {
        frozenset(cluster for cluster in _decode_clusters(key, labels) if len(cluster) > 1): total
        for key, total in totals.items()
    }


def compute_topology_vector(species: RootedTree, transfer_rate: Rates) -> _Vector:
    """Return the probabilities of the rooted topologies, in the order of `list_topologies`."""
    return _run_chain(species, transfer_rate, sorted(species.leaves), 0)[1]


def list_topologies(species: RootedTree) -> list[RootedTree]:
    """Return every rooted binary topology on the leaves, in an order that depends only on them."""
    leaves = sorted(species.leaves)
    require_tractable(len(leaves), len(leaves))
    trees = []
    for (subtree,) in _build_state_space(len(leaves), 1).index:
        clusters = _decode_clusters(subtree, leaves)
        edges = []
        for index, cluster in enumerate(clusters[:-1]):
            parent = next(above for above, superset in enumerate(clusters) if cluster < superset)
            edges.append((parent, index if len(cluster) > 1 else min(cluster), None))
        trees.append(RootedTree.of(len(clusters) - 1, edges))
    return trees


def topology_probabilities(species: RootedTree, transfer_rate: Rates) -> dict[RootedTree, float]:
    """Return the probability of each rooted gene tree topology, exact up to rounding.

    Parameters
    ----------
    species : RootedTree
        A species phylogeny with at most `MAX_TAXA` leaves.
    transfer_rate : number or mapping
        One rate, or a rate for each edge.

    Raises
    ------
    InputError
        If the model is invalid or too large.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted
    >>> distribution = topology_probabilities(read_rooted("((a:1,b:1):1,c:2);"), 0.5)
    >>> {str(tree): round(probability, 4) for tree, probability in distribution.items()}
    {'((a,b),c);': 0.5786, '((a,c),b);': 0.2107, '(a,(b,c));': 0.2107}
    """
    vector = compute_topology_vector(species, transfer_rate)
    return dict(zip(list_topologies(species), vector.tolist(), strict=True))
