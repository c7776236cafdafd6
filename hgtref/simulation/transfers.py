"""The random half of Definition 4: the times, recipients and donors of transfers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.random import Generator

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel, nonallocating_kernel
from hgtref.simulation.lineages import Lineages
from hgtref.simulation.species import DatedTree

_REJECTIONS_PER_LINEAGE = 40
"""Rejection sampling of a donor stops after this many draws per lineage, and all are enumerated."""
_MIN_DISTANCE = 1e-200
"""Replaces a distance of 0 in a weight of 1 / distance."""


@dataclass(frozen=True, eq=False)
class Transfers:
    """The transfer events of a sequence of genes.

    Gene `g` owns the slice `start[g]:start[g + 1]`, oldest event first. A branch is identified by
    the preorder index of the node below it. An event whose donor is its own recipient changes
    nothing, but is kept and counted, as in Definition 4.
    """

    start: Int64Array
    age: FloatArray
    """The time from each event to the present."""
    recipient: Int32Array
    donor: Int32Array

    @classmethod
    def of_lists(cls, genes: Iterable[Iterable[tuple[float, int, int]]]) -> Self:
        """Collect each gene's (age, recipient, donor) triples. Equal ages keep their order."""
        ordered = [sorted(events, key=lambda event: -event[0]) for events in genes]
        table = np.array([event for events in ordered for event in events], float).reshape(-1, 3)
        start = np.cumsum([0, *map(len, ordered)], dtype=np.int64)
        return cls(start, table[:, 0].copy(), *(table[:, i].astype(np.int32) for i in (1, 2)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Return the genes of all the parts, in order."""
        counts = np.concatenate([[0], *(part.counts for part in parts)])
        names = (field.name for field in fields(cls)[1:])
        columns = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(np.cumsum(counts, dtype=np.int64), *columns)

    def __len__(self) -> int:
        return len(self.start) - 1

    @property
    def counts(self) -> Int64Array:
        """The number of events of each gene."""
        return np.diff(self.start)

    @property
    def gene(self) -> Int64Array:
        """The index of each event's gene."""
        return np.repeat(np.arange(len(self)), self.counts)


@dataclass(frozen=True, eq=False)
class TrueTransfers(Transfers):
    """Simulated transfers on the branches of the extant species tree, with their outcomes.

    An extinct lineage is represented by the extant branch that it diverged from.
    """

    has_descendants: BoolArray
    """Whether the transferred copy is an ancestor of a leaf of the gene tree."""
    is_highway: BoolArray
    """Whether a highway caused the event."""
    recipient_is_extinct: BoolArray
    """Whether the recipient species has no extant descendant."""
    donor_is_extinct: BoolArray
    """Whether the donor species has no extant descendant."""


def draw_transfers(
    species_tree: DatedTree, rate: float | FloatArray, gene_factors: FloatArray, rng: Generator
) -> Transfers:
    """Draw the events of Definition 4, with uniform donors. See `draw_lineage_transfers`."""
    rates = np.full(len(species_tree.parent), rate, np.float64)
    return draw_lineage_transfers(Lineages.of_species_tree(species_tree), rates, gene_factors, rng)


def draw_lineage_transfers(
    lineages: Lineages,
    rates: FloatArray,
    gene_factors: FloatArray,
    rng: Generator,
    donor_weights: FloatArray | None = None,
    is_distance_weighted: bool = False,
) -> Transfers:
    """Draw transfers between the branches of a locus tree.

    Parameters
    ----------
    lineages : Lineages
        A transfer between two copies in one species changes nothing: its donor is its recipient.
    rates : FloatArray
        λ(e) for each extant branch e: the rate at which a gene copy in it is replaced.
    gene_factors : FloatArray
        For each gene, a factor on all its rates.
    rng : Generator
        The source of randomness.
    donor_weights : FloatArray, optional
        Weights from 0 to 1, with a column for each extant branch as donor. It has one row, or one
        for each extant branch as recipient. Without a donor of positive weight there is no event.
    is_distance_weighted : bool
        Whether to exclude the recipient's species, and divide each weight by the distance to it.
    """
    tree, complete_tree = lineages.locus_tree, lineages.complete_tree
    lineage_rates = rates[lineages.extant_branch]
    max_rate = float(lineage_rates[1:].max())
    start, events = _draw_events(
        tree.second_child,
        tree.age,
        tree.epoch_nodes,
        lineage_rates / (max_rate or 1.0),
        gene_factors * max_rate,
        lineages.complete_branch,
        lineages.extant_branch,
        np.empty((0, 0)) if donor_weights is None else donor_weights,
        is_distance_weighted,
        (complete_tree.parent, complete_tree.last_leaf, complete_tree.age),
        rng,
    )
    age, recipient, donor = events[: start[-1]].T
    return Transfers(start, age.copy(), recipient.astype(np.int32), donor.astype(np.int32))


type _SpeciesArrays = tuple[Int32Array, Int64Array, FloatArray]
"""The `parent`, `last_leaf` and `age` of the complete species tree."""


@kernel
def _draw_events(
    second_child: Int32Array,
    age: FloatArray,
    epoch_nodes: Int32Array,
    relative_rate: FloatArray,
    gene_rates: FloatArray,
    complete_branch: Int32Array,
    extant_branch: Int32Array,
    donor_weights: FloatArray,
    is_distance_weighted: bool,
    species: _SpeciesArrays,
    rng: Generator,
) -> tuple[Int64Array, FloatArray]:
    """Sweep from the root to the present, so that the events are generated in order.

    Candidates fall on all live branches at the gene's greatest rate, and are thinned to each one's.
    """
    species_parent, _, species_age = species
    start = np.zeros(len(gene_rates) + 1, np.int64)
    events = np.empty((16, 3))
    live = np.zeros(len(epoch_nodes) + 1, np.int32)
    live_index = np.zeros(len(age), np.int32)

    def get_weight(recipient: int, donor: int) -> float:
        if len(donor_weights) == 0:
            return 1.0
        row = extant_branch[recipient] if len(donor_weights) > 1 else 0
        return float(donor_weights[row, extant_branch[donor]])

    def draw_donor(recipient: int, live_count: int, now: float) -> int:
        own_species = complete_branch[recipient]
        for _ in range(_REJECTIONS_PER_LINEAGE * live_count):
            donor = int(live[int(rng.random() * live_count)])
            if is_distance_weighted:
                # Accept with probability (a lower bound on all distances) / (the donor's distance).
                limit = (species_age[species_parent[own_species]] - now) / (1.0 - rng.random())
                if _get_distance(species, now, own_species, complete_branch[donor], limit) > limit:
                    continue
            if len(donor_weights) == 0 or rng.random() < get_weight(recipient, donor):
                return donor
        donor, total_weight = NO_INDEX, 0.0
        for index in range(live_count):  # weighted reservoir sampling
            weight = get_weight(recipient, live[index])
            if is_distance_weighted:
                other_species = complete_branch[live[index]]
                distance = _get_distance(species, now, own_species, other_species, np.inf)
                weight /= max(distance, _MIN_DISTANCE)
            total_weight += weight
            if rng.random() * total_weight < weight:
                donor = int(live[index])
        return donor

    event_count = 0
    for gene in range(len(gene_rates)):
        live[0], live_count = 0, 1
        wait = -np.log1p(-rng.random())  # in expected events
        for epoch in range(len(epoch_nodes)):
            node = epoch_nodes[epoch]
            if second_child[node] == NO_INDEX:
                live_count -= 1
                successor = live[live_count]
            else:
                live[live_count], live_index[second_child[node]] = second_child[node], live_count
                live_count += 1
                successor = node + 1
            live[live_index[node]], live_index[successor] = successor, live_index[node]
            now = age[node]
            stop_age = age[epoch_nodes[epoch + 1]] if epoch + 1 < len(epoch_nodes) else 0.0
            total_rate = gene_rates[gene] * live_count
            while wait < (now - stop_age) * total_rate:
                now = max(stop_age, now - wait / total_rate)
                wait = -np.log1p(-rng.random())
                recipient = live[int(rng.random() * live_count)]
                if rng.random() >= relative_rate[recipient]:
                    continue
                donor = draw_donor(recipient, live_count, now)
                if donor == NO_INDEX:
                    continue
                if complete_branch[donor] == complete_branch[recipient]:
                    donor = recipient
                if event_count == len(events):
                    events = _double_capacity(events)
                events[event_count, 0] = now
                events[event_count, 1], events[event_count, 2] = recipient, donor
                event_count += 1
            wait -= (now - stop_age) * total_rate
        start[gene + 1] = event_count
    return start, events


@nonallocating_kernel
def _get_distance(
    species: _SpeciesArrays, now: float, recipient: int, donor: int, limit: float
) -> float:
    """Return the time back to the MRCA of two distinct species; infinity if it exceeds `limit`."""
    parent, last_leaf, age = species
    ancestor = parent[recipient]
    while donor != recipient and age[ancestor] - now <= limit:
        if ancestor < donor <= last_leaf[ancestor]:
            return float(age[ancestor] - now)
        ancestor = parent[ancestor]
    return np.inf


@kernel
def _double_capacity(table: FloatArray) -> FloatArray:
    larger = np.empty((2 * len(table), 3))
    for row in range(len(table)):
        for column in range(3):
            larger[row, column] = table[row, column]
    return larger
