"""The result type of the reconstruction algorithms."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hgtref._core.termination import TerminationReason
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import NodeTable, build_preorder_forest

Progress = Callable[[str, float], None]
"""Called with the name of a stage and the fraction of it that is done."""


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """A tree built by joining subtrees two at a time, each named by its smallest taxon."""

    names: tuple[str, ...]
    joins: Sequence[tuple[int, int]]
    """The two subtrees of each step, the smaller name first."""
    rooted: bool
    stall: TerminationReason | None = None
    """The reason, if the algorithm terminated early."""

    @property
    def branches(self) -> int:
        """The number of internal branches in a fully resolved tree."""
        return max(0, len(self.names) - (2 if self.rooted else 3))

    @property
    def resolved(self) -> int:
        """The number of internal branches that were found."""
        return min(len(self.joins), self.branches)

    @cached_property
    def tree(self) -> Forest:
        """The topology. Subtrees that were never joined are children of its root."""
        taxon_count = len(self.names)
        parent = [NO_PARENT] * taxon_count
        smallest_taxon = list(range(taxon_count))
        roots = dict(enumerate(smallest_taxon))
        for first, second in self.joins:
            parent[roots[first]] = parent[roots.pop(second)] = len(parent)
            roots[first] = len(parent)
            parent.append(NO_PARENT)
            smallest_taxon.append(first)
        if len(roots) > 1:
            for node in roots.values():
                parent[node] = len(parent)
            parent.append(NO_PARENT)
            smallest_taxon.append(0)
        taxon = np.arange(len(parent), dtype=np.int32)
        taxon[taxon_count:] = INTERNAL_NODE
        missing = np.full(len(parent), np.nan)
        nodes = NodeTable(np.array(parent), taxon, missing, missing)
        return build_preorder_forest(self.names, nodes, np.argsort(smallest_taxon))


def collect_joins(
    joins: Iterable[tuple[int, int]], expected_count: int, stage: str, progress: Progress | None
) -> list[tuple[int, int]]:
    """Return `joins` as a list, and report the fraction of `expected_count` after each."""
    collected = []
    for pair in joins:
        collected.append(pair)
        if progress:
            progress(stage, len(collected) / expected_count)
    return collected
