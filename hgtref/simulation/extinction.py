"""Extinct lineages, drawn from a birth-death process conditional on the extant species tree.

Let b and d be the birth and death rates, and p(t) the probability that a species of age t has no
extant descendant. Extinct clades diverge from each branch of the extant tree at rate 2·b·p(t).
Within them, species split at rate b·p(t) and die at rate d/p(t).
"""

import numpy as np
from numpy.random import Generator

from hgtref._core.arrays import BoolArray, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, NO_PARENT
from hgtref.simulation.lineages import Lineages
from hgtref.simulation.species import DatedTree, build_dated_tree

MAX_NODE_COUNT = 10_000_000
"""The limit on the nodes of the complete species tree."""


def fit_birth_rate(species_tree: DatedTree, extinction: float) -> float:
    """Return the birth rate at which the tree's branches expect as many speciations as it has.

    `extinction` is the death rate over the birth rate. Only speciations with extant descendants on
    both sides count: they have rate b·(1 - p(t)), which lies between b - d and b.
    """
    from scipy.optimize import brentq

    total_duration = float(species_tree.duration.sum())
    ages = np.stack((species_tree.parent_age, species_tree.age)) / total_duration
    speciation_count = len(species_tree.names) - 1

    def compute_residual(net_rate: float) -> float:
        start, stop = net_rate * ages + np.log1p(-extinction * np.exp(-net_rate * ages))
        return float((start - stop).sum()) - speciation_count

    net_rate = brentq(compute_residual, 0.0, 2.0 * speciation_count)
    return float(net_rate) / total_duration / (1 - extinction)


def draw_extinct_lineages(
    species_tree: DatedTree, birth_rate: float, death_rate: float, rng: Generator
) -> Lineages:
    """Return the complete species tree, with one gene copy on each branch.

    Raises
    ------
    InputError
        If it has more than `MAX_NODE_COUNT` nodes.
    """
    arrays = species_tree.second_child, species_tree.taxon, species_tree.age
    parent, taxon, age, branch, is_extinct = _grow_complete_tree(
        *arrays, birth_rate, death_rate, MAX_NODE_COUNT, rng
    )
    if len(parent) > MAX_NODE_COUNT:
        raise InputError(
            f"the species tree with its extinct lineages exceeds the limit of {MAX_NODE_COUNT:,} "
            "nodes: reduce extinction or taxa"
        )
    tree, preorder = build_dated_tree(species_tree.names, parent, taxon, age)
    nodes = np.arange(len(parent), dtype=np.int32)
    return Lineages(tree, tree, nodes, branch[preorder].astype(np.int32), is_extinct[preorder])


@kernel
def _grow_complete_tree(
    second_child: Int32Array,
    species_taxon: Int32Array,
    species_age: FloatArray,
    birth_rate: float,
    death_rate: float,
    max_node_count: int,
    rng: Generator,
) -> tuple[Int64Array, Int64Array, FloatArray, Int64Array, BoolArray]:
    """Extend each lineage to its next node, in level order."""
    net_rate, extinction = birth_rate - death_rate, death_rate / birth_rate
    parent, branch = [NO_PARENT, 0, 0], [0, 1, int(second_child[0])]
    is_extinct = [False, False, False]
    taxon, age = [INTERNAL_NODE], [species_age[0]]
    while len(age) < len(parent) <= max_node_count:
        node = len(age)
        now, stop_age, birth_bound = age[parent[node]], species_age[branch[node]], 2 * birth_rate
        if is_extinct[node]:
            # d/p(t) is the sum of the hazards d and r/(1 - exp(-rt)), with r = b - d.
            constant_hazard_age = now + np.log1p(-rng.random()) / death_rate
            forced_age = now + np.log1p(rng.random() * np.expm1(-net_rate * now)) / net_rate
            stop_age, birth_bound = max(constant_hazard_age, forced_age, 0.0), birth_rate
        while now > stop_age:  # thin the births by p(t)
            now += np.log1p(-rng.random()) / birth_bound
            decay = np.exp(-net_rate * now)
            if rng.random() * (1 - extinction * decay) < extinction * (1 - decay):
                break
        age.append(max(now, stop_age))
        taxon.append(INTERNAL_NODE)
        if now > stop_age:
            parent.extend([node, node])
            branch.extend([branch[node], branch[node]])
            is_extinct.extend([is_extinct[node], True])
        elif not is_extinct[node]:
            taxon[node] = species_taxon[branch[node]]
            if taxon[node] == INTERNAL_NODE:
                parent.extend([node, node])
                branch.extend([branch[node] + 1, int(second_child[branch[node]])])
                is_extinct.extend([False, False])
    return np.array(parent), np.array(taxon), np.array(age), np.array(branch), np.array(is_extinct)
