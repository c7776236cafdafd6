"""Decompose multi-copy gene families into single-copy trees.

As in DISCO (Willson et al., Systematic Biology 71, 2022), a family is rooted to minimize
duplications and losses, and split at its duplications. HGT or ILS among individuals also makes the
species sets of two clades overlap, but only slightly, and a split there would discard the deep
branches. So a clade is detached only if much of it is repeated. Of the copies that remain in one
tree, the one in the clade with more species is kept. Time is O(n log n) for n leaves.
"""

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import (
    NodeTable,
    build_preorder_forest,
    compute_subtree_extents,
    count_children,
    count_per_tree,
    get_global_parents,
    get_tree_indices,
    prune_and_suppress,
    reroot_trees,
    sort_children,
)
from hgtref.forest.labels import flag_repeated_leaves

MIN_OVERLAP_FRACTION = 0.5
"""A clade is detached if its siblings have at least this fraction of its species."""


def decompose_gene_families(families: Forest) -> tuple[Forest, Int64Array]:
    """Return the single-copy subtrees of `families`, and the index of each one's family.

    The families have no unifurcations.
    """
    families = root_families(families)
    extents = compute_subtree_extents(families)
    families = sort_children(
        families, -count_clade_species(families)[0], -extents.leaves, extents.first_taxon
    )
    parent, (inside, _) = get_global_parents(families), count_clade_species(families)
    overlap = _sum_over_children(parent, inside) - inside
    is_first_child = parent == np.arange(len(parent)) - 1
    # At a polytomy the overlap is attributed to all children but the largest.
    smaller_total = _sum_over_children(parent, inside * ~is_first_child)
    is_detached = ~is_first_child & (overlap >= MIN_OVERLAP_FRACTION * smaller_total)[parent]
    parent[is_detached] = NO_PARENT
    table = NodeTable(parent, families.taxon, families.length, families.support)
    subtrees = build_preorder_forest(families.names, table, np.arange(len(parent)))
    family = get_tree_indices(families)[parent == NO_PARENT]
    return prune_and_suppress(subtrees, dropped=flag_repeated_leaves(subtrees)), family


def root_families(families: Forest) -> Forest:
    """Root each family on the branch that minimizes DISCO's count of duplications and losses."""
    parent, (inside, outside) = get_global_parents(families), count_clade_species(families)
    is_root, tree = parent == NO_PARENT, get_tree_indices(families)
    child_total, species_count = _sum_over_children(parent, inside), inside[families.start[tree]]
    child_count = count_children(families).astype(np.int64)
    # The cost of each node under the current root.
    current_cost = _count_events(
        child_total, inside, child_count, _sum_over_children(parent, inside == inside[parent])
    )
    # The cost of each node's parent if the root is on the node's side of their branch.
    reversed_cost = _count_events(
        (child_total + outside)[parent] - inside,
        outside,
        (child_count + ~is_root)[parent] - 1,
        _count_equal_siblings(parent, inside, outside) + (outside[parent] == outside),
    )
    # The cost of a new root on the branch above each node.
    complete_count = (inside == species_count).astype(np.int64) + (outside == species_count)
    root_cost = _count_events(inside + outside, species_count, 2, complete_count)
    cost_change = np.where(is_root, 0, reversed_cost - current_cost[parent])
    _accumulate_from_root(parent, cost_change)
    # Ties go to the most balanced bipartition.
    rank = (cost_change + root_cost) * (len(families.names) + 1) + np.abs(inside - outside)
    rank[is_root] = rank.max() + 1
    optimal = np.flatnonzero(rank == np.minimum.reduceat(rank, families.start[:-1])[tree])
    roots = optimal[optimal.searchsorted(families.start[:-1])]
    return reroot_trees(families, roots, on_branch=True)


def count_clade_species(forest: Forest) -> tuple[Int64Array, Int64Array]:
    """Return the number of species in each node's subtree, and in the rest of its tree."""
    inside, exclusive, path = np.zeros((3, len(forest.parent)), np.int64)
    latest = np.full((len(forest.names), 2), NO_INDEX)
    _count_species(get_global_parents(forest), forest.taxon, latest, path, inside, exclusive)
    is_first_copy = (forest.taxon != INTERNAL_NODE) & ~flag_repeated_leaves(forest)
    return inside, count_per_tree(forest, is_first_copy)[get_tree_indices(forest)] - exclusive


def _count_events(
    child_total: Int64Array,
    union_size: Int64Array,
    child_count: Int64Array | int,
    complete_count: Int64Array,
) -> Int64Array:
    """Count a duplication where children share species, and then a loss for each incomplete child.

    A child is complete if it has all `union_size` species. A polytomy counts at most two losses,
    as a bifurcation does: 0 if all children are complete, 1 if some are, and 2 if none is.
    """
    loss_count = (complete_count < child_count).astype(np.int64) + (complete_count == 0)
    cost: Int64Array = (child_total > union_size) * (1 + loss_count)
    return cost


def _count_equal_siblings(parent: Int64Array, inside: Int64Array, value: Int64Array) -> Int64Array:
    """Count the siblings of each node whose `inside` equals the node's `value`."""
    offset = parent * (1 + max(inside.max(), value.max()))
    keys, queries = np.sort(offset + inside), offset + value
    counts: Int64Array = keys.searchsorted(queries, "right") - keys.searchsorted(queries)
    counts -= inside == value
    return counts


def _sum_over_children(parent: Int64Array, values: Int64Array | BoolArray) -> Int64Array:
    return np.bincount(parent + 1, values, len(parent) + 1)[1:].astype(np.int64)


@kernel
def _accumulate_from_root(parent: Int64Array, values: Int64Array) -> None:
    for node in range(len(parent)):
        if parent[node] != NO_PARENT:
            values[node] += values[parent[node]]


@kernel
def _count_species(
    parent: Int64Array,
    taxon: Int32Array,
    latest: Int64Array,
    path: Int64Array,
    inside: Int64Array,
    exclusive: Int64Array,
) -> None:
    """Count the species in each subtree, and those that occur nowhere else in the tree.

    A copy adds 1 at its leaf, and subtracts 1 at its MRCA with the previous copy. A row of `latest`
    is a species' previous copy, and the MRCA of all its copies so far.
    """
    depth = 0
    for node in range(len(parent)):
        while depth and path[depth - 1] != parent[node]:
            depth -= 1
        path[depth] = node
        depth += 1
        species = taxon[node]
        if species == INTERNAL_NODE:
            continue
        inside[node] += 1
        mrca = node
        if latest[species, 0] >= path[0]:
            low, high = 0, depth - 1  # find the last ancestor that precedes the previous copy
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if path[middle] <= latest[species, 0] else (low, middle)
            inside[path[low]] -= 1
            exclusive[latest[species, 1]] -= 1
            mrca = min(path[low], latest[species, 1])
        exclusive[mrca] += 1
        latest[species, 0], latest[species, 1] = node, mrca
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] != NO_PARENT:
            inside[parent[node]] += inside[node]
            exclusive[parent[node]] += exclusive[node]
