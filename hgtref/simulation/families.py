"""Gene duplication and loss: a birth-death process of gene copies within the species tree."""

import numpy as np
from numpy.random import Generator

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, NO_PARENT
from hgtref.simulation.lineages import Lineages
from hgtref.simulation.noise import MIN_SPECIES_COUNT
from hgtref.simulation.species import DatedTree, build_dated_tree

MAX_NODE_COUNT = 10_000_000
"""The limit on the nodes of one locus tree."""
MAX_ATTEMPT_COUNT = 10_000
"""The limit on consecutive families that survive in too few species."""


def estimate_copy_numbers(tree: DatedTree, duplication_rate: float, loss_rate: float) -> FloatArray:
    """Return the greatest expected number of gene copies along each branch."""
    net_rate = duplication_rate - loss_rate
    depth = tree.age[0] - (tree.age if net_rate > 0 else tree.parent_age)
    copy_numbers: FloatArray = np.exp(net_rate * depth)
    return copy_numbers


def draw_gene_family(
    species: Lineages, duplication_rate: float, loss_rate: float, rng: Generator
) -> Lineages:
    """Draw the locus tree of a family that has one copy at the root.

    The family is conditioned on survival in `MIN_SPECIES_COUNT` species, or in all if they are
    fewer.

    Raises
    ------
    InputError
        If the locus tree exceeds `MAX_NODE_COUNT`, or `MAX_ATTEMPT_COUNT` families do not survive.
    """
    tree = species.complete_tree
    min_species_count = min(MIN_SPECIES_COUNT, len(tree.names))
    rates = float(duplication_rate), float(loss_rate)
    for _ in range(MAX_ATTEMPT_COUNT):
        parent, taxon, age, branch = _grow_locus_tree(
            tree.second_child, tree.taxon, tree.age, *rates, MAX_NODE_COUNT, rng
        )
        if len(parent) > MAX_NODE_COUNT:
            raise InputError(
                f"a gene family exceeds the limit of {MAX_NODE_COUNT:,} nodes: reduce duplication"
            )
        if len(np.unique(taxon[taxon != INTERNAL_NODE])) >= min_species_count:
            locus_tree, preorder = build_dated_tree(tree.names, parent, taxon, age)
            branch = branch[preorder]
            extant_branch, is_extinct = species.extant_branch[branch], species.is_extinct[branch]
            return Lineages(locus_tree, tree, branch.astype(np.int32), extant_branch, is_extinct)
    raise InputError(
        f"at loss={loss_rate:g}, none of {MAX_ATTEMPT_COUNT:,} gene families survived in "
        f"{min_species_count} species: loss is per unit of the species tree's branch lengths"
    )


@kernel
def _grow_locus_tree(
    second_child: Int32Array,
    species_taxon: Int32Array,
    species_age: FloatArray,
    duplication_rate: float,
    loss_rate: float,
    max_node_count: int,
    rng: Generator,
) -> tuple[Int64Array, Int64Array, FloatArray, Int64Array]:
    """Extend each copy to its next duplication, loss or species node, in level order."""
    total_rate = duplication_rate + loss_rate
    parent, branch = [NO_PARENT, 0, 0], [0, 1, int(second_child[0])]
    taxon, age = [INTERNAL_NODE], [species_age[0]]
    while len(age) < len(parent) <= max_node_count:
        node = len(age)
        species = branch[node]
        event_age = age[parent[node]] + np.log1p(-rng.random()) / total_rate
        age.append(max(event_age, species_age[species]))
        taxon.append(INTERNAL_NODE)
        if event_age <= species_age[species]:
            taxon[node] = species_taxon[species]
            if second_child[species] != NO_INDEX:
                parent.extend([node, node])
                branch.extend([species + 1, int(second_child[species])])
        elif rng.random() * total_rate < duplication_rate:
            parent.extend([node, node])
            branch.extend([species, species])
    return np.array(parent), np.array(taxon), np.array(age), np.array(branch)
