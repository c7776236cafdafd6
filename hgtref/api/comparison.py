"""`hgtref.compare`: the false negative and false positive branches of a tree."""

from dataclasses import dataclass, field

import numpy as np

from hgtref._core.arrays import BoolArray, Int64Array
from hgtref.api.inputs import TreeSource, load_tree
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.forest.bipartitions import list_internal_branches, list_smaller_sides
from hgtref.forest.editing import restrict_to_taxa
from hgtref.forest.labels import relabel_taxa
from hgtref.io.names import format_name_list, match_spellings

_MIN_COMMON_SPECIES = 4
_MAX_EXAMPLE_NAMES = 3


@dataclass(frozen=True, eq=False)
class Comparison:
    """How the nontrivial bipartitions of a tree differ from those of a reference."""

    shared: int
    """The number of internal branches in both trees."""
    missing: int
    """The number of false negatives: branches of the reference only."""
    extra: int
    """The number of false positives: branches of the other tree only."""
    notes: tuple[str, ...]
    """The species that were omitted because only one tree has them."""
    _unshared: tuple[tuple[Forest, Int64Array], ...] = field(repr=False)

    @property
    def missing_branches(self) -> list[tuple[str, ...]]:
        """The species on the smaller side of each false negative."""
        return list_smaller_sides(*self._unshared[0])

    @property
    def extra_branches(self) -> list[tuple[str, ...]]:
        """The species on the smaller side of each false positive."""
        return list_smaller_sides(*self._unshared[1])


def compare(reference: TreeSource, tree: TreeSource) -> Comparison:
    """Count the false negative and false positive branches of `tree` against `reference`.

    Parameters
    ----------
    reference, tree
        One tree each, in any form that `infer` accepts. They are compared as unrooted trees, on
        the species that both have.

    Returns
    -------
    Comparison
        Its `missing` and `extra` sum to the Robinson–Foulds distance.

    Raises
    ------
    InputError
        If an argument is not one single-copy tree, or the trees share fewer than four species.

    Examples
    --------
    >>> compare("((a,b),c,(d,e));", "((a,b),c,d,e);")
    Comparison(shared=1, missing=1, extra=0, notes=())
    """
    first, second = load_tree(reference), load_tree(tree)
    second = relabel_taxa(second, match_spellings(second.names, first.names))
    in_first, in_second, notes = flag_common_species(
        first.names, second.names, "the first tree", "the second tree"
    )
    first, second = restrict_to_taxa(first, in_first), restrict_to_taxa(second, in_second)
    first_hashes, first_nodes = list_internal_branches(first)
    second_hashes, second_nodes = list_internal_branches(second)
    missing = first_nodes[~np.isin(first_hashes, second_hashes)]
    extra = second_nodes[~np.isin(second_hashes, first_hashes)]
    unshared = (first, missing), (second, extra)
    return Comparison(len(first_hashes) - len(missing), len(missing), len(extra), notes, unshared)


def flag_common_species(
    first: tuple[str, ...], second: tuple[str, ...], first_title: str, second_title: str
) -> tuple[BoolArray, BoolArray, tuple[str, ...]]:
    """Flag the names of each list that the other has too, and return notes on the rest.

    Raises
    ------
    InputError
        If there are fewer than four such names.
    """
    common = set(first) & set(second)
    if len(common) < _MIN_COMMON_SPECIES:
        examples = [format_name_list(n, max_count=_MAX_EXAMPLE_NAMES) for n in (first, second)]
        raise InputError(
            f"{first_title} ({examples[0]}) and {second_title} ({examples[1]}) have {len(common)} "
            f"species in common, and at least {_MIN_COMMON_SPECIES} are needed"
        )
    notes = tuple(
        f"Omitted {len(others):,} species found only in {title}: {format_name_list(others)}."
        for names, title in ((first, first_title), (second, second_title))
        if (others := [name for name in names if name not in common])
    )
    in_first, in_second = (np.array([n in common for n in names]) for names in (first, second))
    return in_first, in_second, notes
