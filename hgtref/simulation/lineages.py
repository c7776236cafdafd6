"""The tree on which transfers act: the species tree, with extinct species and gene copies added."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hgtref._core.arrays import BoolArray, Int32Array
from hgtref.simulation.species import DatedTree


@dataclass(frozen=True, eq=False)
class Lineages:
    """A locus tree, and its embedding in the complete and the extant species trees.

    Each branch of the locus tree is one gene copy within one branch of the complete species tree.
    Without duplication and loss the two trees are equal.
    """

    locus_tree: DatedTree
    complete_tree: DatedTree
    """The species tree with its extinct lineages."""
    complete_branch: Int32Array
    """For each locus branch, the branch of `complete_tree` that contains it."""
    extant_branch: Int32Array
    """For each locus branch, the extant branch that contains it or that it diverged from."""
    is_extinct: BoolArray
    """For each locus branch, whether its species has no extant descendant."""

    @classmethod
    def of_species_tree(cls, species_tree: DatedTree) -> Self:
        """Return the lineages of Definition 4: one gene copy on each branch, and no extinction."""
        branches = np.arange(len(species_tree.parent), dtype=np.int32)
        return cls(species_tree, species_tree, branches, branches, np.zeros(len(branches), bool))
