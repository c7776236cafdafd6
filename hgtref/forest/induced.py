"""The subtrees that one tree induces on the leaf sets of many trees."""

import numpy as np

from hgtref._core.arrays import NO_INDEX, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import compute_subtree_extents, get_tree_indices


def induce_subtrees(tree: Forest, gene_trees: Forest) -> tuple[Forest, Int64Array]:
    """Return `tree` restricted to the taxa of each gene tree, and each new node's node in `tree`.

    `tree` has no unifurcations. The gene trees are single-copy, on a subset of its leaves, over
    the same names. One with k leaves takes O(k log n) time: its subtree's internal nodes are the
    MRCAs of consecutive leaves.
    """
    node_count, end = len(tree.parent), compute_subtree_extents(tree).end
    is_leaf = gene_trees.taxon != INTERNAL_NODE
    leaf_count = np.count_nonzero(tree.taxon != INTERNAL_NODE)
    if np.count_nonzero(is_leaf) == leaf_count * len(gene_trees):  # no missing data
        copies = np.zeros(len(gene_trees), np.int64)
        return tree.select(copies), np.tile(np.arange(node_count), len(gene_trees))
    node_by_taxon = np.full(len(tree.names) + 1, NO_INDEX)
    node_by_taxon[tree.taxon] = np.arange(node_count)
    # Sorting `gene * node_count + node` orders nodes by gene, and within a gene in preorder.
    offsets = get_tree_indices(gene_trees)[is_leaf] * node_count
    leaves = np.sort(offsets + node_by_taxon[gene_trees.taxon[is_leaf]])
    keys = np.sort(np.append(leaves, _find_consecutive_mrcas(tree.parent, end, leaves)))
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    start = keys.searchsorted(np.arange(len(gene_trees) + 1) * node_count)
    nodes = keys % node_count
    parent = _link_parents(start, nodes, end)
    return Forest.of_topologies(tree.names, start, parent, tree.taxon[nodes]), nodes


@kernel
def _find_consecutive_mrcas(parent: Int32Array, end: Int64Array, leaves: Int64Array) -> Int64Array:
    """Return the key of each leaf's MRCA with the next leaf, by skew-binary jump pointers."""
    node_count = len(parent)
    depth, jump = np.zeros(node_count, np.int64), np.zeros(node_count, np.int64)
    for node in range(1, node_count):
        near = int(parent[node])
        far = jump[near]
        depth[node] = depth[near] + 1
        jump[node] = (
            jump[far] if depth[near] - depth[far] == depth[far] - depth[jump[far]] else near
        )
    mrcas = leaves.copy()
    for index in range(len(leaves) - 1):
        node = leaves[index] % node_count
        offset = leaves[index] - node
        next_leaf = leaves[index + 1] - offset
        if next_leaf < node_count:
            while end[node] <= next_leaf:
                node = jump[node] if end[jump[node]] <= next_leaf else int(parent[node])
            mrcas[index] = offset + node
    return mrcas


@kernel
def _link_parents(start: Int64Array, nodes: Int64Array, end: Int64Array) -> Int32Array:
    """Return each node's nearest ancestor among the nodes of its gene."""
    parent = np.full(len(nodes), NO_PARENT, np.int32)
    for gene in range(len(start) - 1):
        root = start[gene]
        for index in range(root + 1, start[gene + 1]):
            ancestor = index - 1
            while end[nodes[ancestor]] <= nodes[index]:
                ancestor = root + parent[ancestor]
            parent[index] = ancestor - root
    return parent
