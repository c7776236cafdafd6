"""Operations on the twin species trees of Theorem 3 (§5)."""

from functools import cache
from typing import Any

from hgtref.conform.codec import BOOLEAN, INTEGER, MEASURED, TRANSFERS, LimitError, make_record
from hgtref.conform.operation import define_operation
from hgtref.conform.reference.model import Transfers
from hgtref.errors import InputError
from hgtref.paper.impossibility import theorem3_coupling as theorem3

MAX_HEIGHT = 3


@cache
def get_twin_trees(height: int) -> theorem3.Twins:
    """Return the twin species trees with 8^`height` leaves."""
    if height > MAX_HEIGHT:
        raise LimitError(f"height {height} exceeds the limit of {MAX_HEIGHT}")
    return theorem3.twin_trees(height)


@define_operation("theorem3", make_record(first=MEASURED, second=MEASURED), height=INTEGER)
def twin_trees(height: int) -> dict[str, Any]:
    """Return the two species trees of Theorem 3."""
    return vars(get_twin_trees(height))


@define_operation(
    "theorem3",
    make_record(
        first=MEASURED,
        second=MEASURED,
        agree=BOOLEAN,
        no_in_move=BOOLEAN,
        cut=BOOLEAN,
        escape=BOOLEAN,
    ),
    height=INTEGER,
    transfers=TRANSFERS,
)
def couple(height: int, transfers: Transfers) -> dict[str, Any]:
    """Return the gene tree of `transfers` on each twin, and the events of the proof."""
    from hgtref.paper.beyond.stronger_theorem3 import all_lineages_escape  # Imports SciPy.

    twins = get_twin_trees(height)
    if not all(any(transfer.recipient < side for side in twins.swapped) for transfer in transfers):
        raise InputError("every recipient must be an edge below the root of a swapped subtree")
    first, second = theorem3.coupled_gene_trees(twins, transfers)
    return {
        "first": first,
        "second": second,
        "agree": first == second,
        "no_in_move": theorem3.has_no_in_move(twins, transfers),
        "cut": theorem3.has_cut(twins, transfers),
        "escape": all_lineages_escape(twins, transfers),
    }
