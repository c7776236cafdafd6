"""Counterexamples as text, with trees in Newick."""

from collections.abc import Iterable, Mapping
from fractions import Fraction

from hgtref.paper.model.def04_transfer_process import History, Transfer
from hgtref.paper.trees.numbers import number_text
from hgtref.strategies import CoupledHistory


def describe_case(values: Iterable[object]) -> str:
    """Return the failure message for a counterexample that consists of `values`."""
    return "false for " + " and ".join(map(format_value, values))


def format_value(value: object) -> str:
    """Return a value as one line.

    >>> format_value([Fraction(1, 4), Transfer(Fraction(3, 2), frozenset("ba"), frozenset("c"))])
    '[0.25, {a, b} from {c} at time 1.5]'
    """
    match value:
        case Fraction():
            return number_text(value)
        case Transfer(time, recipient, donor):
            return (
                f"{format_value(recipient)} from {format_value(donor)} at time {format_value(time)}"
            )
        case History():
            return f"{value.species} with {format_value(value.transfers)}, giving {value.gene_tree}"
        case CoupledHistory(twins, transfers):
            return f"the twins on {len(twins.first.leaves)} species with {format_value(transfers)}"
        case frozenset() | set():
            return "{" + ", ".join(sorted(map(format_value, value))) + "}"
        case Mapping():
            return format_value(
                {f"{format_value(key)}: {format_value(item)}" for key, item in value.items()}
            )
        case list() | tuple():
            return "[" + ", ".join(map(format_value, value)) + "]"
        case _:
            return str(value)
