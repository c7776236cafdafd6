"""Choose the taxonomic groups that colour and collapse the clades of a picture."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hgtref.api.inputs import list_input_files
from hgtref.errors import InputError
from hgtref.io.names import format_name_list, normalize_name
from hgtref.io.taxonomy import Taxonomy, parse_taxonomy
from hgtref.io.text import convert_to_utf8, get_source_name, read_bytes
from hgtref.plot.tree_view import GROUP_COLOURS

TaxonomySource = str | os.PathLike[str] | Mapping[str, Mapping[str, str]]


class CladeStyle(NamedTuple):
    """The group of each species, for colouring and for collapsing."""

    colour_groups: list[str] | None = None
    collapse_groups: list[str] | None = None
    notes: tuple[str, ...] = ()
    input_files: tuple[Path, ...] = ()


def load_clade_style(
    source: TaxonomySource | None,
    color_by: str | None,
    collapse_by: str | None,
    species: Sequence[str],
) -> CladeStyle:
    """Read the taxonomy of `species`, and select its ranks. The parameters are those of `infer`.

    Raises
    ------
    InputError
        If the taxonomy is invalid or lacks a rank, or a rank is given without a taxonomy.
    """
    if source is None:
        if color_by or collapse_by:
            raise InputError(f"the rank {color_by or collapse_by} needs a taxonomy table")
        return CladeStyle()
    files: tuple[Path, ...] = ()
    if isinstance(source, Mapping):
        name, taxonomy = "the taxonomy", _convert_mapping(source, species)
    else:
        name, files = get_source_name(Path(source)), tuple(list_input_files([Path(source)]))
        taxonomy = parse_taxonomy(
            convert_to_utf8(read_bytes(Path(source)), name).decode(), name, species
        )
    if not (taxonomy := {rank: groups for rank, groups in taxonomy.items() if any(groups)}):
        raise InputError("assigns no species to a group", name)
    collapse_rank = collapse_by and _find_rank(taxonomy, collapse_by, name)
    colour_rank = _find_rank(taxonomy, color_by, name) if color_by else None
    colour_rank = colour_rank or _choose_colour_rank(taxonomy, collapse_rank)
    groups = taxonomy[colour_rank]
    note = f"Colouring by {colour_rank}."
    if unassigned := [taxon for taxon, group in zip(species, groups, strict=True) if not group]:
        note += f" {len(unassigned):,} species without one: {format_name_list(unassigned)}."
    return CladeStyle(groups, taxonomy[collapse_rank] if collapse_rank else None, (note,), files)


def _convert_mapping(source: Mapping[str, Mapping[str, str]], species: Sequence[str]) -> Taxonomy:
    rows = {normalize_name(str(name)): row for name, row in source.items()}
    if not all(isinstance(row, Mapping) for row in rows.values()):
        raise InputError("taxonomy must map each species to a dictionary from rank to group")
    selected = [rows.get(normalize_name(name), {}) for name in species]
    return {
        str(rank): [group if isinstance(group := row.get(rank), str) else "" for row in selected]
        for rank in dict.fromkeys(rank for row in selected for rank in row)
    }


def _find_rank(taxonomy: Taxonomy, rank: str, source: str) -> str:
    for column in taxonomy:
        if column.casefold() == rank.casefold():
            return column
    raise InputError(f"has no groups of rank {rank}; its ranks are {', '.join(taxonomy)}", source)


def _choose_colour_rank(taxonomy: Taxonomy, collapse_rank: str | None) -> str:
    """Return the rank with the most groups that the palette holds, or else with the fewest.

    A column of numbers is chosen last. So is a rank finer than `collapse_rank`, which has no
    single group for a collapsed clade.
    """
    groups = {rank: set(column) - {""} for rank, column in taxonomy.items()}
    max_count = len(groups[collapse_rank]) if collapse_rank else float("inf")

    def get_sort_key(rank: str) -> tuple[bool, bool, bool, int]:
        count = len(groups[rank])
        is_numeric = not any(character.isalpha() for group in groups[rank] for character in group)
        return (
            is_numeric,
            count > max_count,
            count < 2,
            -count if count <= len(GROUP_COLOURS) else count,
        )

    return min(taxonomy, key=get_sort_key)
