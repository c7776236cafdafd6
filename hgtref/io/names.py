"""Name normalization, and the formatting of names and counts in messages."""

import unicodedata
from collections.abc import Sequence


def normalize_name(name: str) -> str:
    """Return the key that all spellings of `name` share. In Newick, `_` stands for a space."""
    return unicodedata.normalize("NFC", name).strip().replace(" ", "_")


def canonicalize_names(names: Sequence[str]) -> list[str]:
    """Replace each name by the first of `names` with the same normalized form.

    >>> canonicalize_names(["E coli", "e_coli", "E_coli"])
    ['E coli', 'e_coli', 'E coli']
    """
    if (joined := "".join(names)).isascii() and joined.split() == [joined]:
        return list(names)  # each is already normalized
    first_by_key: dict[str, str] = {}
    return [first_by_key.setdefault(normalize_name(name), name) for name in names]


def match_spellings(names: Sequence[str], reference: Sequence[str]) -> list[str]:
    """Return `names`, each spelled as in `reference` if that has the same name."""
    spellings = {normalize_name(name): name for name in reference}
    return [spellings.get(normalize_name(name), name) for name in names]


def format_name_list(names: Sequence[str], separator: str = ", ", max_count: int = 8) -> str:
    """Join the first `max_count` names, followed by the number of others."""
    suffix = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return separator.join(names[:max_count]) + suffix


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Return `count` with its noun, such as `1 tree` or `1,200 trees`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
