"""Taxon coverage: whether the gene trees overlap enough to position every species."""

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.editing import count_children, count_per_tree

MIN_SHARED_TAXA = 3
"""Two unrooted trees that share fewer taxa than this have several supertrees."""
_MAX_PASSES = 30
"""Bounds the work of `find_largest_component`, in passes over the input."""


def flag_informative_trees(gene_trees: Forest) -> BoolArray:
    """Flag the trees that have an internal branch when unrooted. They have no unifurcations."""
    is_unrooted = count_children(gene_trees)[gene_trees.start[:-1]] > 2
    internal_counts = count_per_tree(gene_trees, gene_trees.taxon == INTERNAL_NODE)
    is_informative: BoolArray = internal_counts + is_unrooted > 2
    return is_informative


def find_largest_component(gene_trees: Forest) -> BoolArray:
    """Flag the largest set of taxa that single-copy trees connect, in linear time.

    A component starts as one tree's taxa, and absorbs each tree or earlier component with which it
    shares `MIN_SHARED_TAXA` taxa. Trees are tried as starts from largest to smallest.
    """
    is_leaf = gene_trees.taxon != INTERNAL_NODE
    leaf_counts = count_per_tree(gene_trees, is_leaf)
    is_member = np.full(len(gene_trees.names), leaf_counts.max() == len(gene_trees.names))
    if not is_member.all():
        start, order = np.append(0, leaf_counts.cumsum()), (-leaf_counts).argsort(kind="stable")
        is_member[_grow_components(start, gene_trees.taxon[is_leaf], order, len(is_member))] = True
    return is_member


@kernel
def _grow_components(
    tree_start: Int64Array, leaf_taxon: Int32Array, order: Int64Array, taxon_count: int
) -> Int32Array:
    """Return the taxa of the largest component, by breadth-first search with overlap counters.

    Trees and finished components are both taxon sets: consecutive runs of `members`. The entries
    for one taxon form a linked list.
    """
    tree_count, entry_count = len(order), len(leaf_taxon)
    capacity = entry_count + (_MAX_PASSES + 1) * taxon_count
    members, entry_set = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    next_entry, first_entry = np.empty(capacity, np.int32), np.full(taxon_count, NO_INDEX, np.int32)
    start, is_absorbed = np.empty(2 * tree_count + 1, np.int64), np.zeros(2 * tree_count, np.bool_)
    overlap, counted_for = np.zeros(2 * tree_count, np.int64), np.zeros(2 * tree_count, np.int64)
    queue, latest_component = np.empty(2 * tree_count, np.int64), np.zeros(taxon_count, np.int64)
    start[0] = 0
    for tree in range(tree_count):
        start[tree + 1] = tree_start[tree + 1]
        for entry in range(start[tree], start[tree + 1]):
            taxon = leaf_taxon[entry]
            members[entry], entry_set[entry] = taxon, tree
            next_entry[entry], first_entry[taxon] = first_entry[taxon], entry
    component, largest, remaining_steps = tree_count, order[0], _MAX_PASSES * capacity
    for seed in order:
        if remaining_steps < 0 or entry_count + taxon_count > capacity:
            break
        if is_absorbed[seed]:
            continue
        queue[0], is_absorbed[seed], head, tail = seed, True, 0, 1
        while head < tail:
            for member in range(start[queue[head]], start[queue[head] + 1]):
                taxon = members[member]
                if latest_component[taxon] == component:
                    continue
                latest_component[taxon], entry = component, first_entry[taxon]
                while entry != NO_INDEX:
                    other, entry = entry_set[entry], next_entry[entry]
                    overlap[other] = overlap[other] + 1 if counted_for[other] == component else 1
                    counted_for[other], remaining_steps = component, remaining_steps - 1
                    if overlap[other] == MIN_SHARED_TAXA and not is_absorbed[other]:
                        queue[tail], is_absorbed[other], tail = other, True, tail + 1
                members[entry_count], entry_set[entry_count] = taxon, component
                next_entry[entry_count], first_entry[taxon] = first_entry[taxon], entry_count
                entry_count += 1
            head += 1
        start[component + 1] = entry_count
        if entry_count - start[component] > start[largest + 1] - start[largest]:
            largest = component
        component += 1
    return members[start[largest] : start[largest + 1]]
