"""Read a map from gene or individual names to species.

The layouts of ASTRAL (`sp:a,b` and `sp 2 a b`), Asteroid (`sp:a;b`) and ASTER (`a sp`) are read,
and tables from spreadsheets. A file's layout is the one that maps most of the trees' leaves.
"""

import csv
import re
import sys
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import islice

from hgtref.errors import InputError
from hgtref.io.names import normalize_name
from hgtref.io.newick import unquote_label

_Entry = tuple[str, list[str]]  # a species and its genes
_Layout = Callable[[str], _Entry | None]

_QUOTED = r"""'(?:[^']|'')*+'|"[^"]*+\""""
_QUOTED_CELL = re.compile(_QUOTED)
_WORD = re.compile(rf"(?:{_QUOTED})(?!\S)|\S+")
_LIST_ITEM = re.compile(rf"{_QUOTED}|[^,;\s][^,;]*+")
_COLON_LINE = re.compile(rf"({_QUOTED}|[^:]++)\s*+:(.*)")
_SPECIES_HEADER = re.compile(r"species|taxon|organism", re.IGNORECASE)
_TRAILING_COMMENT = re.compile(r"[ \t]# [^\r\n]*+")
_SAMPLE_LINES = 50
_MAX_HEADER_LINES, _MAX_HEADER_COLUMNS = 5, 20
_MAX_QUOTED_LENGTH = 60


def parse_species_map(text: str, source: str, leaves: Collection[str]) -> dict[str, str]:
    r"""Return the species of each gene, by normalized gene name. `leaves` are normalized too.

    >>> parse_species_map("cat:a,b\ndog:c", "map", {"a", "c"})
    {'a': 'cat', 'b': 'cat', 'c': 'dog'}
    """
    numbered = enumerate(re.split(r"\r\n?|\n", _TRAILING_COMMENT.sub("", text)), 1)
    lines = {number: line for number, line in numbered if line.strip(' \t,;"')}
    lines = {number: line for number, line in lines.items() if not line.lstrip().startswith("#")}
    if not lines:
        raise InputError("is empty", source)
    layout = _choose_layout(list(lines.values()), leaves, source)
    species_by_gene: dict[str, str] = {}
    first_line: dict[str, int] = {}
    for number, line in lines.items():
        entry = _parse_entry(layout, line)
        if entry is None:
            # Titles, headers and notes are ignored, but not a line that names a leaf.
            if any(_is_leaf(word, leaves) for word in re.split(r"[\s,;:\"]+", line)):
                raise InputError(
                    f"cannot read {line[:_MAX_QUOTED_LENGTH]!r} in the layout of the other lines",
                    source,
                    number,
                )
            continue
        species, genes = entry
        for gene in genes:
            key = normalize_name(gene)
            if (previous_species := species_by_gene.get(key)) is None:
                species_by_gene[key], first_line[key] = sys.intern(species), number
            elif key in leaves and normalize_name(previous_species) != normalize_name(species):
                conflict = f"{previous_species} on line {first_line[key]}"
                problem = f"{gene} is mapped to {species}, but to {conflict}"
                raise InputError(problem, source, number)
    return species_by_gene


def _parse_counted_list(line: str) -> _Entry | None:
    words = _WORD.findall(line)
    return (words[0], words[2:]) if words[1:2] == [str(len(words) - 2)] else None


def _parse_colon_list(line: str) -> _Entry | None:
    match = _COLON_LINE.fullmatch(line.strip())
    return (match[1], _LIST_ITEM.findall(match[2])) if match else None


def _parse_gene_then_species(line: str) -> _Entry | None:
    words = _WORD.findall(line)
    return " ".join(words[1:]), words[:1]


def _parse_species_then_gene(line: str) -> _Entry | None:
    words = _WORD.findall(line)
    return (words[0], words[1:]) if len(words) == 2 else None


def _split_cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # a cell too long to be a name
        return []


def _parse_two_columns(line: str, delimiter: str, gene: int) -> _Entry | None:
    cells = [cell for cell in _split_cells(line, delimiter) if cell.strip()]
    return (cells[1 - gene], [cells[gene]]) if len(cells) == 2 else None


def _parse_named_columns(line: str, delimiter: str, gene: int, species: int) -> _Entry | None:
    cells = _split_cells(line, delimiter)
    return (cells[species], [cells[gene]]) if len(cells) > max(gene, species) else None


def _parse_space_separated(line: str, layout: _Layout) -> _Entry | None:
    """Parse space-separated words, unless the line is a row of a wider table."""
    is_wide = line.count("\t") > 1 and len(re.split(r"\t+", line.strip())) > 2
    return None if is_wide else layout(line)


def _list_layouts(first_lines: Iterable[str]) -> list[_Layout]:
    """Return the layouts to try, in order of preference."""
    layouts: list[_Layout] = [
        _parse_counted_list,
        partial(_parse_two_columns, delimiter="\t", gene=0),
    ]
    layouts += partial(_parse_space_separated, layout=_parse_gene_then_species), _parse_colon_list
    layouts += [partial(_parse_two_columns, delimiter=delimiter, gene=0) for delimiter in ",;"]
    layouts += [partial(_parse_two_columns, delimiter=delimiter, gene=1) for delimiter in "\t,;"]
    layouts.append(_parse_species_then_gene)
    for line in first_lines:
        for delimiter in "\t,;":
            cells = _split_cells(line, delimiter)[:_MAX_HEADER_COLUMNS]
            species_columns = [
                index for index, cell in enumerate(cells) if _SPECIES_HEADER.match(cell)
            ]
            layouts += [
                partial(
                    _parse_named_columns, delimiter=delimiter, gene=gene, species=species_columns[0]
                )
                for gene in range(len(cells))
                if len(species_columns) == 1 and gene != species_columns[0]
            ]
    return layouts


def _parse_entry(layout: _Layout, line: str) -> _Entry | None:
    species, genes = layout(line) or ("", [])
    species, genes = _unquote_cell(species), [name for name in map(_unquote_cell, genes) if name]
    return (species, genes) if species and genes else None


def _unquote_cell(cell: str) -> str:
    cell = cell.strip()
    return unquote_label(cell).strip() if _QUOTED_CELL.fullmatch(cell) else cell


def _is_leaf(name: str, leaves: Collection[str]) -> bool:
    return normalize_name(name) in leaves


def _choose_layout(lines: list[str], leaves: Collection[str], source: str) -> _Layout:
    layouts = _list_layouts(lines[:_MAX_HEADER_LINES])

    def count_mapped_leaves(line: str) -> list[int]:
        entries = (_parse_entry(layout, line) or ("", []) for layout in layouts)
        return [sum(_is_leaf(gene, leaves) for gene in genes) for _, genes in entries]

    sample = list(islice(filter(any, map(count_mapped_leaves, lines)), _SAMPLE_LINES))
    if not sample:
        raise InputError(
            f"maps none of the leaves, such as {min(leaves)}. Each line needs 'gene species' or "
            "'species:gene,gene'; a wider table needs a column headed 'species'",
            source,
        )
    totals = [sum(column) for column in zip(*sample, strict=True)]
    return layouts[totals.index(max(totals))]
