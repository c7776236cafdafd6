"""Definition 4 (Daskalakis and Roch, §2.1): genes move between contemporaneous lineages.

Recipients fall on each edge as a Poisson process, and each takes its gene from a donor chosen
uniformly among the lineages alive at that time. In the gene tree this is a subtree prune and
regraft (SPR) move from the recipient to the donor. `draw_transfers` is the random step of the
definition and `apply_transfers` the deterministic step.

A recipient's density is λ(e)/Λ_tot (erratum E4). A lineage may draw itself as donor, which changes
nothing, and a rate may be 0. The raw outcome is a `History`; pruning gives its gene tree (E5).
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise

import numpy as np

from hgtref.errors import InputError
from hgtref.paper.model.def01_species_phylogeny import require_species_phylogeny
from hgtref.paper.trees import Cluster, Node, Number, RootedTree
from hgtref.paper.trees.numbers import uniform

type Rates = Number | Mapping[Node, Number]
"""One rate for all species edges, or one for each edge, named by its lower node."""


@dataclass(frozen=True)
class Transfer:
    """One event: its time since the root, and its two species edges, named by the leaves below."""

    time: Number
    recipient: Cluster
    donor: Cluster


@dataclass(frozen=True)
class Segment:
    """The interval of a species edge that a gene edge follows, timed from the parent node."""

    edge: Node
    """The species edge (η)."""
    begin: Number
    """The start of the interval (ζ_b)."""
    finish: Number
    """The end of the interval (ζ_f)."""


@dataclass(frozen=True)
class Epoch:
    """An interval of time, counted from the root, and the species edges alive throughout it."""

    start: Number
    end: Number
    edges: list[Node]


@dataclass(frozen=True, eq=False)
class History:
    """The raw outcome of the process for one gene. Species nodes keep their ids in it."""

    species: RootedTree
    transfers: tuple[Transfer, ...]
    """The events, oldest first."""
    raw: RootedTree
    """The tree after step 2, with its dead ends and its nodes of degree 2."""
    segment: Mapping[Node, Segment]
    """The maps (η, ζ_b, ζ_f), for each edge of `raw`."""

    @cached_property
    def gene_tree(self) -> RootedTree:
        """The binary tree of the lineages that reach the present."""
        return self.raw.restricted(self.raw.leaves)


def get_edge_rates(species: RootedTree, rates: Rates) -> dict[Node, Number]:
    """Return the rate of each edge, in preorder, or raise `InputError` if one is invalid."""
    edges = species.nodes[1:]
    edge_rates = rates if isinstance(rates, Mapping) else dict.fromkeys(edges, rates)
    if not all(edge in edge_rates and 0 <= edge_rates[edge] < math.inf for edge in edges):
        raise InputError("`rates` must give every branch a finite rate >= 0")
    return {edge: edge_rates[edge] for edge in edges}


def total_weight(species: RootedTree, transfer_rate: Rates) -> Number:
    """Return the expected number of transfers in one gene (Λ_tot)."""
    rates = get_edge_rates(species, transfer_rate)
    return sum(rate * species.length[edge] for edge, rate in rates.items())


def is_alive(species: RootedTree, edge: Node, time: Number) -> bool:
    """Return True if a time falls strictly inside the edge above a node."""
    return edge != species.root and species.depth[species.parent[edge]] < time < species.depth[edge]


def contemporaries(species: RootedTree, time: Number) -> list[Node]:
    """Return the edges alive at a time (C_x), in preorder."""
    return [edge for edge in species.nodes if is_alive(species, edge, time)]


def list_epochs(species: RootedTree) -> list[Epoch]:
    """Return the intervals between consecutive speciations, oldest first."""
    intervals = pairwise(sorted(set(species.depth.values())))
    return [
        Epoch(start, end, contemporaries(species, (start + end) / 2)) for start, end in intervals
    ]


def draw_transfers(
    species: RootedTree, transfer_rate: Rates, rng: np.random.Generator
) -> tuple[Transfer, ...]:
    """Draw the transfers of one gene, oldest first (step 1).

    Parameters
    ----------
    species : RootedTree
        A species phylogeny (Definition 1).
    transfer_rate : number or mapping
        λ: one rate, or a rate for each edge.
    rng : numpy.random.Generator
        The source of randomness.

    Raises
    ------
    InputError
        If `species` is not a species phylogeny, or a rate is missing, negative or infinite.
    """
    require_species_phylogeny(species)
    transfers = []
    for edge, rate in get_edge_rates(species, transfer_rate).items():
        for _ in range(rng.poisson(float(rate) * float(species.length[edge]))):
            time = uniform(species.depth[species.parent[edge]], species.depth[edge], rng)
            donors = contemporaries(species, time)
            donor = donors[rng.integers(len(donors))]
            transfers.append(Transfer(time, species.cluster[edge], species.cluster[donor]))
    return tuple(sorted(transfers, key=lambda transfer: transfer.time))


def are_valid_transfers(species: RootedTree, transfers: Iterable[Transfer]) -> bool:
    """Return True if the events have distinct times, each strictly inside both of its edges."""
    events = list(transfers)
    times = sorted(event.time for event in events)
    return all(earlier < later for earlier, later in pairwise(times)) and all(
        cluster in species.node_of and is_alive(species, species.node_of[cluster], event.time)
        for event in events
        for cluster in (event.recipient, event.donor)
    )


def apply_transfers(
    species: RootedTree, transfers: Iterable[Transfer], substitution_rate: Rates = 1
) -> History:
    """Apply transfers to the species tree, oldest first (step 2).

    Parameters
    ----------
    species : RootedTree
        A species phylogeny (Definition 1).
    transfers : iterable of Transfer
        The events, in any order.
    substitution_rate : number or mapping
        μ_g: one rate, or a rate for each edge.

    Raises
    ------
    InputError
        If the tree or a rate is invalid, or the events fail `are_valid_transfers`.

    Examples
    --------
    A transfer from c to b, half a unit of time before the present:

    >>> from fractions import Fraction
    >>> from hgtref.paper.trees import read_rooted
    >>> event = Transfer(Fraction(3, 2), recipient=frozenset("b"), donor=frozenset("c"))
    >>> history = apply_transfers(read_rooted("((a:1,b:1):1,c:2);"), [event])
    >>> print(history.raw, history.gene_tree)
    ((a:1):1,(b:0.5,c:0.5):1.5); (a:2,(b:0.5,c:0.5):1.5);
    """
    require_species_phylogeny(species)
    events = tuple(sorted(transfers, key=lambda transfer: transfer.time))
    if not are_valid_transfers(species, events):
        raise InputError(
            "`transfers` must have distinct times, each strictly inside both of its branches"
        )
    rate = get_edge_rates(species, substitution_rate)
    if not all(rate.values()):
        raise InputError("`substitution_rate` must be positive on every branch, got 0")

    parent = dict(species.parent)
    segment = {edge: Segment(edge, 0, species.length[edge]) for edge in parent}
    node_ids = count(1 + max(node for node in species.nodes if isinstance(node, int)))
    for event in events:
        # (a), (b) Earlier events cut only above this time, so the gene edges e_x and e_y are the
        # lowest segments of their species edges, and still end at the species' own nodes.
        recipient, donor = species.node_of[event.recipient], species.node_of[event.donor]
        if recipient == donor:
            continue
        recipient_time = event.time - species.depth[species.parent[recipient]]
        donor_time = event.time - species.depth[species.parent[donor]]
        # (c) A new node splits the donor's edge.
        donor_node = next(node_ids)
        parent[donor_node], segment[donor_node] = (
            parent[donor],
            replace(segment[donor], finish=donor_time),
        )
        parent[donor], segment[donor] = donor_node, replace(segment[donor], begin=donor_time)
        # (d) The recipient's edge now starts there.
        parent[recipient] = donor_node
        segment[recipient] = replace(segment[recipient], begin=recipient_time)

    edges = ((parent[n], n, (s.finish - s.begin) * rate[s.edge]) for n, s in segment.items())
    return History(species, events, RootedTree.of(species.root, edges), segment)


def draw_history(
    species: RootedTree,
    transfer_rate: Rates,
    rng: np.random.Generator,
    substitution_rate: Rates = 1,
) -> History:
    """Run `draw_transfers` and then `apply_transfers`, for one gene."""
    return apply_transfers(species, draw_transfers(species, transfer_rate, rng), substitution_rate)


def find_closed_edges(
    species: RootedTree, transfers: Iterable[Transfer], *, donors: bool
) -> frozenset[Node]:
    """Return the edges with a recipient, or also a donor, of an event that moves a gene."""
    effective = [event for event in transfers if event.recipient != event.donor]
    clusters = [event.recipient for event in effective] + [
        event.donor for event in effective if donors
    ]
    return frozenset(species.node_of[cluster] for cluster in clusters)
