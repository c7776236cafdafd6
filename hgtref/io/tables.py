"""Write tab-separated tables."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from types import SimpleNamespace

from hgtref.io.newick import quote_label

Cell = int | float | str | tuple[str, ...] | None

FORMAT_VERSION = 1
"""Of the tables that have a `format_version` column."""
_DECIMAL_PLACES, _SIGNIFICANT_DIGITS = 4, 6
_FORMULA_PREFIXES = "=", "+", "-", "@"


def iter_table_lines(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Iterator[str]:
    r"""Yield a table's lines, with each cell formatted by `format_cell` and quoted if necessary.

    >>> list(iter_table_lines(["q1", "species"], [(1 / 3, ("a b", "c"))]))
    ['q1\tspecies\n', "0.3333\t'a b',c\n"]
    """
    return _iter_lines(header, (map(format_cell, row) for row in rows))


def iter_versioned_table_lines(
    header: Sequence[str], rows: Iterable[Sequence[Cell]]
) -> Iterator[str]:
    r"""Yield a table with a last column `format_version`, and numbers to significant digits.

    >>> list(iter_versioned_table_lines(["q_value"], [(1e-9 / 3,)]))
    ['q_value\tformat_version\n', '3.33333e-10\t1\n']
    """

    def format_row(row: Sequence[Cell]) -> list[str]:
        return [
            f"{value:.{_SIGNIFICANT_DIGITS}g}"
            if isinstance(value, float) and not math.isnan(value)
            else format_cell(value)
            for value in (*row, FORMAT_VERSION)
        ]

    return _iter_lines([*header, "format_version"], map(format_row, rows))


def format_cell(value: Cell) -> str:
    """Return a cell's text. A tuple is a list of species, and NaN or None is `NA`.

    Text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe.
    """
    if value is None:
        return "NA"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return "NA" if math.isnan(value) else repr(round(value, _DECIMAL_PLACES))
    text = value if isinstance(value, str) else ",".join(map(quote_label, value))
    return "'" + text if text.startswith(_FORMULA_PREFIXES) else text


def _iter_lines(header: Sequence[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    # `writerow` returns the result of `write`, which here is the line itself.
    writer = csv.writer(SimpleNamespace(write=str), "excel-tab", lineterminator="\n")
    return map(writer.writerow, chain([header], rows))
