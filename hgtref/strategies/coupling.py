"""The coupled histories of Theorem 3."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from hypothesis import strategies as st

from hgtref.paper.beyond.stronger_theorem3 import all_lineages_escape
from hgtref.paper.impossibility.theorem3_coupling import Twins, transfer_rates, twin_trees
from hgtref.paper.model.def04_transfer_process import Transfer
from hgtref.strategies.models import GRID_STEPS, transfer_lists

_get_twins = cache(twin_trees)


@dataclass(frozen=True)
class CoupledHistory:
    """Two species trees, and one list of events that can happen on either."""

    twins: Twins
    transfers: tuple[Transfer, ...]


@st.composite
def coupled_histories(
    draw: st.DrawFn,
    height: int = 1,
    max_transfers: int = 12,
    *,
    in_moves: bool = True,
    escaping: bool = False,
) -> CoupledHistory:
    """Generate histories on the twins with 8^height leaves.

    Recipients lie in the swapped subtrees. Without `in_moves` every donor is outside them. With
    `escaping`, up to four more events ensure that every lineage leaves them. Those two settings
    together give the proof's event.
    """
    twins = _get_twins(height)
    tree = twins.first
    inside = [edge for edge, rate in transfer_rates(twins, 1).items() if rate]
    outside = [edge for edge in tree.nodes if tree.cluster[edge].isdisjoint(twins.inside)]
    donors = None if in_moves else outside
    events = draw(transfer_lists(tree, max_transfers, recipients=inside, donors=donors))
    oldest_edges, outside_edges = (
        [e for e in s if tree.level[e] == 2 * height + 1] for s in (inside, outside)
    )
    for index, edge in enumerate(oldest_edges):
        if escaping and not all_lineages_escape(twins, events):
            time = 2 * height + Fraction(4 - index, 8 * GRID_STEPS)  # Older than any event so far.
            donor = draw(st.sampled_from(outside_edges))
            events = (Transfer(time, tree.cluster[edge], tree.cluster[donor]), *events)
    return CoupledHistory(twins, events)
