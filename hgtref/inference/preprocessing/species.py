"""Label leaves by species, and detect names that are probably misspelled."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.forest.labels import drop_absent_names, flag_repeated_leaves, relabel_taxa
from hgtref.io.names import canonicalize_names, format_count, format_name_list, normalize_name

MAP_ADVICE = (
    "If leaves are named by gene or individual, map them to species with -a or --species-pattern."
)

# MAFFT marks a reversed sequence with `_R_`, and PAML and HyPhy mark a branch after its name.
_TAG = re.compile(r"^_R_|_#\d++$|\{\w*+\}$")
_COPY_SUFFIX = re.compile(r"(?:[_.|@#-](?:\d{1,3}|[a-zA-Z]|(?:copy|ind|seq|g|t|p)_?\d+))+$|[|@].*")
_MAX_SUFFIX_SEARCH = 200  # characters; the search for `_COPY_SUFFIX` is quadratic in them
# Of equally good patterns the first is suggested, so longer prefixes come first.
_CANDIDATE_PATTERNS = (
    r"^([^|]+)\|",
    r"^([^@]+)@",
    *(rf"^((?:[^_]+_){{{count}}}[^_]+)_" for count in (4, 3, 2)),
    r"^([^_]+_[^_]+)_",
    r"^([^_]+)_",
    r"^(.+)_",
    r"^([^.]+)\.",
    r"^([^-]+)-",
    r"@([^@]+)$",
    r"\|([^|]+)$",
    r"_([^_]+)$",
)
_MAX_SURVEYED_NODES = 50_000
_MIN_SURVEYED_TREES = 3
_MIN_SUGGESTED_SPECIES = 4
_SPECIES_PENALTY = 1.5


def map_leaves_to_species(
    forest: Forest, species_by_leaf: Mapping[str, str], source: str
) -> tuple[Forest, str]:
    """Relabel leaves by `species_by_leaf`, and return a note with an example of the mapping.

    Its keys are normalized names. A leaf that has a species' name needs no entry.

    Raises
    ------
    InputError
        If another leaf has no entry. The message starts with `source`.
    """
    lookup = {normalize_name(species): species for species in sorted({*species_by_leaf.values()})}
    lookup.update(species_by_leaf)
    species = [lookup.get(normalize_name(name), "") for name in forest.names]
    return _relabel_by_species(forest, species, source)


def compile_species_pattern(pattern: str | re.Pattern[str]) -> re.Pattern[str]:
    """Compile `pattern`, and raise `InputError` unless it is a regular expression with a group."""
    try:
        compiled = re.compile(pattern)
    except re.PatternError as error:
        raise InputError(f"the species pattern '{pattern}' is invalid: {error}") from None
    if not compiled.groups:
        raise InputError(
            f"the species pattern '{compiled.pattern}' needs a group around the species, "
            "as in '^([^_]+)_'"
        )
    return compiled


def extract_species(forest: Forest, pattern: re.Pattern[str]) -> tuple[Forest, str]:
    """Relabel each leaf by group 1 of `pattern`, as `map_leaves_to_species` does by a map."""
    source = f"the species pattern '{pattern.pattern}'"
    return _relabel_by_species(forest, _match_species(forest.names, pattern), source)


def advise_species_mapping(forest: Forest) -> str:
    """Return advice for leaves that are named by gene, with a pattern if one fits their names.

    A pattern scores 1 for each species of each gene, less a penalty for each distinct species. So
    it loses both by merging species and by keeping part of the gene's name.
    """
    tree_count = max(_MIN_SURVEYED_TREES, int(forest.start.searchsorted(_MAX_SURVEYED_NODES)))
    survey = drop_absent_names(forest.select(range(min(len(forest), tree_count))))
    best_score, advice = 0.0, MAP_ADVICE
    for pattern in _CANDIDATE_PATTERNS:
        species = _match_species(survey.names, re.compile(pattern))
        if not all(species) or len(set(species)) < _MIN_SUGGESTED_SPECIES:
            continue
        mapped = relabel_taxa(survey, species)
        occupancy = np.count_nonzero((mapped.taxon >= 0) & ~flag_repeated_leaves(mapped))
        if (score := float(occupancy - _SPECIES_PENALTY * len(mapped.names))) > best_score:
            best_score = score
            advice = (
                f"To read {survey.names[0]} as species {species[0]}, use "
                f"--species-pattern '{pattern}', or else give a species map with -a."
            )
    return advice


def describe_suspicious_names(names: Sequence[str], *, has_map: bool) -> list[str]:
    """Return notes on names that differ only by case, punctuation, a tag or a copy number."""
    notes = []
    if groups := _format_collisions(names, str.casefold):
        notes.append(f"These names differ only by case, but count as different species: {groups}.")
    if groups := _format_collisions(names, _strip_punctuation):
        notes.append(
            f"These differ only by punctuation or a tag, but count as different: {groups}."
        )
    if not has_map and (groups := _format_collisions(names, _strip_copy_number)):
        notes.append(
            f"These look like copies, but count as different species: {groups}. {MAP_ADVICE}"
        )
    return notes


def _match_species(names: Sequence[str], pattern: re.Pattern[str]) -> list[str]:
    """Return group 1 of `pattern` in each name, or the empty string where it does not match."""
    return [(match[1] or "").strip() if match else "" for match in map(pattern.search, names)]


def _relabel_by_species(forest: Forest, species: list[str], source: str) -> tuple[Forest, str]:
    if unmapped := [name for name, label in zip(forest.names, species, strict=True) if not label]:
        leaves = f"{format_count(len(unmapped), 'leaf name')}: {format_name_list(unmapped)}"
        raise InputError(f"gives no species for {leaves}", source)
    example = f"{forest.names[0]} to {species[0]}"
    note = f"Mapped {format_count(len(species), 'leaf name')} to species, such as {example}."
    return relabel_taxa(forest, canonicalize_names(species)), note


def _strip_punctuation(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", _TAG.sub("", name))) or name


def _strip_copy_number(name: str) -> str:
    return _COPY_SUFFIX.sub("", name[:_MAX_SUFFIX_SEARCH]) + name[_MAX_SUFFIX_SEARCH:] or name


def _format_collisions(names: Sequence[str], get_key: Callable[[str], str]) -> str:
    """List the groups of names that have the same key."""
    groups = defaultdict(list)
    for name in names:
        groups[get_key(normalize_name(name))].append(name)
    if len(groups) == 1:  # sp_1, sp_2 and so on are numbered species
        return ""
    collisions = [format_name_list(group) for group in groups.values() if len(group) > 1]
    return format_name_list(collisions, "; ")
