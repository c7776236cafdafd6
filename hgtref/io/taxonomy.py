"""Read a taxonomy table: a row for each species, and a column for each rank."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence

from hgtref.errors import InputError
from hgtref.io.names import format_name_list, normalize_name

type Taxonomy = dict[str, list[str]]
"""For each rank, the group of each species, or an empty string."""

type _Row = tuple[int, list[str]]  # a line number and its cells

_DELIMITERS = "\t,;"
_RANK_BY_PREFIX = {
    "d": "domain",
    "k": "kingdom",
    "p": "phylum",
    "c": "class",
    "o": "order",
    "f": "family",
    "g": "genus",
    "s": "species",
}
_LINEAGE_ENTRY = re.compile(rf"(?:^|;)\s*([{''.join(_RANK_BY_PREFIX)}])__([^;]*)")
_MISSING_VALUES = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "unclassified"}
_MAX_EXAMPLE_NAMES = 3


def parse_taxonomy(text: str, source: str, species: Sequence[str]) -> Taxonomy:
    r"""Return the groups of `species`, from a table separated by tabs, commas or semicolons.

    The species column is the one with most of their names. Ranks are named by a header, or by
    GTDB's prefixes. Rows of other species are ignored.

    >>> parse_taxonomy("name,genus\nb,Bacillus\n", "taxonomy.csv", ["a", "b"])
    {'genus': ['', 'Bacillus']}
    >>> parse_taxonomy("a\td__Archaea;p__\n", "taxonomy.tsv", ["a"])
    {'domain': ['Archaea'], 'phylum': ['']}

    Raises
    ------
    InputError
        If no species is in the table, no rank is named, or a species has two different groups.
    """
    taxon_by_key = {normalize_name(name): taxon for taxon, name in enumerate(species)}
    tables = [_split_rows(text, delimiter, source) for delimiter in _DELIMITERS]
    _, key_column, rows = max(
        ((*_find_species_column(rows, taxon_by_key), rows) for rows in tables),
        key=lambda candidate: candidate[0],
    )
    matches = [
        (line, cells, taxon_by_key[key])
        for line, cells in rows
        if len(cells) > key_column and (key := normalize_name(cells[key_column])) in taxon_by_key
    ]
    if not matches:
        raise InputError(
            f"has no row for any species ({format_name_list(species, ', ', _MAX_EXAMPLE_NAMES)}). "
            "A taxonomy table has a column of species and a column for each rank, separated by "
            "tabs, commas or semicolons",
            source,
        )
    header = _find_header(rows, matches[0][0], max(sum(map(bool, row[1])) for row in matches))
    taxonomy: Taxonomy = {}
    lineages = [_list_lineage_groups(cells, key_column) for _, cells, _ in matches]
    has_lineages = any(lineages)
    for (line, cells, taxon), lineage in zip(matches, lineages, strict=True):
        for rank, group in lineage if has_lineages else _list_groups(header, cells, key_column):
            if rank not in taxonomy:
                taxonomy[rank] = [""] * len(species)
            previous_group = taxonomy[rank][taxon]
            if group.casefold() in _MISSING_VALUES:
                continue
            if previous_group not in ("", group):
                problem = f"{species[taxon]} has two values of {rank}: {previous_group} and {group}"
                raise InputError(problem, source, line)
            taxonomy[rank][taxon] = group
    if not taxonomy:
        raise InputError("has no header that names the ranks, such as species,genus,family", source)
    return taxonomy


def _split_rows(text: str, delimiter: str, source: str) -> list[_Row]:
    """Return the rows that have at least two columns and are not comments."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"is not a table: {error}", source, reader.line_num) from None
    return [row for row in rows if len(row[1]) > 1 and not row[1][0].startswith("# ")]


def _find_species_column(rows: list[_Row], keys: Collection[str]) -> tuple[int, int]:
    """Return the greatest number of species names in one column, and that column."""
    counts = Counter(
        column
        for _, cells in rows
        for column, cell in enumerate(cells)
        if normalize_name(cell) in keys
    )
    column = max(sorted(counts), key=counts.__getitem__, default=0)
    return counts[column], column


def _find_header(rows: list[_Row], first_data_line: int, width: int) -> list[str]:
    """Return the first row above the data that fills its columns, unlike a title; or no cells."""
    for line, cells in rows:
        # The first cell is empty if the species are a data frame's index.
        if line < first_data_line and 1 + sum(map(bool, cells[1:])) >= max(width, 2):
            return cells
    return []


def _list_groups(header: list[str], cells: list[str], key_column: int) -> list[tuple[str, str]]:
    """Return the rank and the group in each of a row's columns."""
    pairs = enumerate(zip(header, cells, strict=False))
    return [(rank, group) for column, (rank, group) in pairs if rank and column != key_column]


def _list_lineage_groups(cells: list[str], key_column: int) -> list[tuple[str, str]]:
    """Return the first group of each rank among a row's prefixed names, such as `g__Bacillus`."""
    groups: dict[str, str] = {}
    other_cells = ";".join(cells[:key_column] + cells[key_column + 1 :])
    for prefix, group in _LINEAGE_ENTRY.findall(other_cells):
        groups.setdefault(_RANK_BY_PREFIX[prefix], group.strip())
    return list(groups.items())
