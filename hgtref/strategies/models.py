"""Models with their rates, and the outcomes of the transfer process."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction

from hypothesis import strategies as st

from hgtref.paper.model.def04_transfer_process import (
    History,
    Transfer,
    apply_transfers,
    list_epochs,
)
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval
from hgtref.paper.trees import Node, Number, RootedTree
from hgtref.strategies.trees import draw_if_strategy, positive_numbers, species_trees

GRID_STEPS = 64
"""The number of grid steps per epoch. Transfer times lie on the grid."""

_GRID_FRACTIONS = sorted(
    (Fraction(step, GRID_STEPS) for step in range(1, GRID_STEPS)), key=lambda f: f.denominator
)
_SPECIES = species_trees()


@dataclass(frozen=True)
class Model:
    """A species phylogeny with a rate of transfer and of substitution on each edge."""

    species: RootedTree
    transfer_rate: Mapping[Node, Number]
    substitution_rate: Mapping[Node, Number]
    bounds: Bounds
    """The tightest bounds of Definition 8 that it meets."""


@st.composite
def bounded_models(
    draw: st.DrawFn, species: RootedTree | st.SearchStrategy[RootedTree] = _SPECIES
) -> Model:
    """Generate bounded-rates models (Definition 8). A transfer rate may be 0."""
    tree = draw_if_strategy(draw, species)
    transfer = {edge: draw(st.just(Fraction(0)) | positive_numbers) / 4 for edge in tree.nodes[1:]}
    substitution = {edge: draw(positive_numbers) for edge in tree.nodes[1:]}
    intervals = (
        Interval(min(v.values()), max(v.values())) for v in (tree.length, transfer, substitution)
    )
    return Model(tree, transfer, substitution, Bounds(*intervals))


@st.composite
def transfer_lists(
    draw: st.DrawFn,
    species: RootedTree,
    max_transfers: int = 6,
    *,
    recipients: Collection[Node] | None = None,
    donors: Collection[Node] | None = None,
) -> tuple[Transfer, ...]:
    """Generate the events of one gene (Definition 4, step 1), oldest first.

    A donor may be its own recipient. `recipients` and `donors` confine the events to some edges,
    named by their lower nodes.
    """
    epochs = []
    for epoch in list_epochs(species):
        recipient_edges = [edge for edge in epoch.edges if recipients is None or edge in recipients]
        donor_edges = [edge for edge in reversed(epoch.edges) if donors is None or edge in donors]
        if recipient_edges and donor_edges:
            epochs.append((epoch.start, epoch.end, recipient_edges, donor_edges))
    if not epochs:
        return ()
    # Indices wrap around, so that they stay valid while the tree shrinks.
    indices = st.integers(0, len(species.leaves) - 1)
    items = st.tuples(indices, st.sampled_from(_GRID_FRACTIONS), indices, indices)
    events = {}
    for epoch_index, fraction, recipient_index, donor_index in draw(
        st.lists(items, max_size=max_transfers)
    ):
        start, end, recipient_edges, donor_edges = epochs[epoch_index % len(epochs)]
        time = start + (end - start) * fraction
        recipient, donor = (
            recipient_edges[recipient_index % len(recipient_edges)],
            donor_edges[donor_index % len(donor_edges)],
        )
        events[time] = Transfer(time, species.cluster[recipient], species.cluster[donor])
    return tuple(events[time] for time in sorted(events))


@st.composite
def histories(
    draw: st.DrawFn,
    species: RootedTree | st.SearchStrategy[RootedTree] = _SPECIES,
    max_transfers: int = 6,
    *,
    clock: bool = True,
) -> History:
    """Generate raw outcomes of Definition 4. With `clock` μ = 1; otherwise μ varies by edge."""
    tree = draw_if_strategy(draw, species)
    transfers = draw(transfer_lists(tree, max_transfers))
    rates = {edge: 1 if clock else draw(positive_numbers) for edge in tree.nodes[1:]}
    return apply_transfers(tree, transfers, rates)


def gene_trees(
    species: RootedTree | st.SearchStrategy[RootedTree] = _SPECIES,
    max_transfers: int = 6,
    *,
    clock: bool = True,
) -> st.SearchStrategy[RootedTree]:
    """Generate gene trees (Definition 3): the pruned `histories`, binary and with lengths."""
    return histories(species, max_transfers, clock=clock).map(lambda history: history.gene_tree)
