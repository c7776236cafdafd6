"""Types shared by the agglomerative algorithms of Theorems 1 and 2.

A subtree under construction is named by its smallest leaf label, in code point order. Among
tied pairs, the one with the smallest (smaller name, larger name) is joined.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from hgtref.errors import InputError
from hgtref.paper.trees import Number, RootedTree, UnrootedTree


@dataclass(frozen=True)
class Step:
    """One join: the two subtrees, their median distance, and how many genes voted on it."""

    first: RootedTree
    second: RootedTree
    median: Number
    voters: int


def taxa_of(genes: Iterable[RootedTree | UnrootedTree]) -> list[str]:
    """Return every label that some gene has, in order, or raise `InputError` if there is none."""
    taxa = sorted({leaf for gene in genes for leaf in gene.leaves})
    if not taxa:
        raise InputError("`genes` is empty: there are no gene trees")
    return taxa
