"""Genes without conflict: whether a tree displays them all, and a search for one that does.

Deciding whether unrooted trees are compatible is NP-complete (Steel, 1992), so it may fail.
"""

import numpy as np

from hgtref._core.arrays import BoolArray, Int32Array, Int64Array
from hgtref._core.jit import inlined_kernel, kernel
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.bipartitions import count_conserved_branches
from hgtref.forest.editing import (
    compute_subtree_extents,
    count_children,
    count_per_tree,
    get_global_parents,
    get_tree_indices,
    reroot_trees,
)
from hgtref.forest.induced import induce_subtrees
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.search.starting_trees import resolve_polytomies

_END_ROOT_COUNT = 2
_MAX_WORK_FACTOR, _MIN_WORK = 200, 10**8
"""BUILD is quadratic on a caterpillar, and is abandoned after this many visits of gene nodes."""


def flag_displayed_genes(tree: Forest, gene_trees: Forest) -> BoolArray:
    """Flag the single-copy `gene_trees` whose every internal branch `tree` has."""
    is_branch = (gene_trees.taxon == INTERNAL_NODE) & (gene_trees.parent != NO_PARENT)
    has_binary_root = count_children(gene_trees)[gene_trees.start[:-1]] == 2
    _, conserved_counts = count_conserved_branches(tree, gene_trees)
    return np.asarray(conserved_counts == count_per_tree(gene_trees, is_branch) - has_binary_root)


def find_displaying_tree(guide: DatedTree, gene_trees: Forest) -> Forest | None:
    """Return a binary tree that displays all single-copy `gene_trees`, or None if none is found.

    The genes are rooted as `guide` suggests, for a few of its roots, and combined by the BUILD
    algorithm of Aho, Sagiv, Szymanski and Ullman (1981). `guide` also resolves what is left open.
    """
    tree = guide.to_forest(gene_trees.names)
    roots = [tree]
    for _ in range(_END_ROOT_COUNT):  # each is at the leaf that is farthest from the previous root
        depth = np.ones(len(roots[-1].parent))
        for node, parent in enumerate(roots[-1].parent.tolist()[1:], 1):
            depth[node] += depth[parent]
        roots.append(reroot_trees(roots[-1], depth.argmax(keepdims=True), on_branch=True))
    for rooted in roots:
        if (supertree := _run_build(_root_genes(rooted, gene_trees))) is not None:
            return resolve_polytomies(supertree, guide)
    return None


def _root_genes(tree: Forest, gene_trees: Forest) -> Forest:
    """Root each gene at a node beside the branch that best matches the root of `tree` there.

    A root at a node is right if the true root lies on any of the node's branches.
    """
    induced, _ = induce_subtrees(tree, gene_trees)
    gene_of, induced_gene_of = get_tree_indices(gene_trees), get_tree_indices(induced)
    first_side_end = compute_subtree_extents(induced).end[induced.start[:-1] + 1]
    is_first = np.arange(len(induced.parent)) < first_side_end[induced_gene_of]
    keys = (induced_gene_of * len(tree.names) + induced.taxon)[
        is_first & (induced.taxon != INTERNAL_NODE)
    ]
    is_leaf = gene_trees.taxon != INTERNAL_NODE
    before = np.append(
        0, (is_leaf & np.isin(gene_of * len(tree.names) + gene_trees.taxon, keys)).cumsum()
    )
    end, leaf_counts, _ = compute_subtree_extents(gene_trees)
    first_counts, root = before[end] - before[:-1], gene_trees.start[gene_of]
    mismatches = leaf_counts - 2 * first_counts + first_counts[root]
    mismatches = np.minimum(mismatches, leaf_counts[root] - mismatches)
    best = np.lexsort((mismatches, gene_trees.parent == NO_PARENT, gene_of))[gene_trees.start[:-1]]
    is_smaller_side = 2 * leaf_counts[best] <= leaf_counts[root[best]]
    nodes = np.where(is_smaller_side, get_global_parents(gene_trees)[best], best)
    return reroot_trees(gene_trees, nodes, on_branch=False)


def _run_build(gene_trees: Forest) -> Forest | None:
    """Return a tree that has every clade of the rooted genes, or None if they conflict."""
    end, gene_of = compute_subtree_extents(gene_trees).end, get_tree_indices(gene_trees)
    parents, taxa, stack = list[int](), list[int](), [(NO_PARENT, gene_trees.start[:-1])]
    leader, budget = np.arange(len(gene_trees.names)), _MAX_WORK_FACTOR * len(end) + _MIN_WORK
    while stack:
        parent, subtrees = stack.pop()
        budget -= (end[subtrees] - subtrees).sum()
        subtrees, components = _split_cluster(subtrees, gene_of, end, gene_trees.taxon, leader)
        order = components.argsort(kind="stable")
        groups = np.split(subtrees[order], np.flatnonzero(np.diff(components[order])) + 1)
        parents.append(parent)
        taxa.append(components[0] if len(groups) == 1 else INTERNAL_NODE)
        if budget < 0 or (len(groups) == 1 and (gene_trees.taxon[subtrees] == INTERNAL_NODE).any()):
            return None
        stack += [(len(parents) - 1, group) for group in groups if len(groups) > 1]
    return Forest.of_topologies(gene_trees.names, [0, len(parents)], parents, taxa)


@kernel
def _split_cluster(
    subtrees: Int64Array,
    gene_of: Int64Array,
    end: Int64Array,
    taxon: Int32Array,
    leader: Int64Array,
) -> tuple[Int64Array, Int64Array]:
    """Return the subtrees that must stay whole within a cluster, and the component of each.

    `subtrees` ascend. One that is all of its gene's part of the cluster gives way to its children.
    """
    whole = []
    for index, root in enumerate(subtrees):
        is_first = index == 0 or gene_of[subtrees[index - 1]] != gene_of[root]
        is_last = index == len(subtrees) - 1 or gene_of[subtrees[index + 1]] != gene_of[root]
        node = root + (is_first and is_last and taxon[root] == INTERNAL_NODE)
        while node < end[root]:
            whole.append(node)
            node = end[node]
        for node in range(root, end[root]):
            if taxon[node] != INTERNAL_NODE:
                leader[taxon[node]] = taxon[node]
    result, components = np.empty(len(whole), np.int64), np.empty(len(whole), np.int64)
    for root in whole:
        for node in range(root, end[root]):
            if taxon[node] != INTERNAL_NODE:
                leader[_find_leader(leader, taxon[node])] = _find_leader(
                    leader, taxon[end[root] - 1]
                )
    for index, root in enumerate(whole):
        result[index], components[index] = root, _find_leader(leader, taxon[end[root] - 1])
    return result, components


@inlined_kernel
def _find_leader(leader: Int64Array, taxon: int) -> int:
    member = np.int64(taxon)
    while leader[member] != member:
        leader[member] = member = leader[leader[member]]
    return int(member)
