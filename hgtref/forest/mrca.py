"""An index of gene trees for MRCA and path queries.

Nodes are numbered across the whole forest, in preorder. A heavy-path decomposition of each tree
answers an MRCA query in O(log n) steps.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hgtref._core.arrays import NO_INDEX, Int32Array, Int64Array
from hgtref._core.jit import inlined_kernel, kernel, nonallocating_kernel
from hgtref._core.threads import ThreadPool
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, Forest

PARENT, HEAVY_PATH_HEAD, LAST_DESCENDANT, LEVEL = _COLUMNS = range(4)
"""The columns of a node table. `LEVEL` is the number of edges from the root."""

_NANOSECONDS_PER_NODE = 20


@dataclass(frozen=True, eq=False)
class GeneIndex:
    """The trees of a forest, either rooted as stored or unrooted."""

    names: tuple[str, ...]
    """The names that occur in some gene tree, sorted."""
    start: Int64Array
    """Each tree's first node, followed by the total number of nodes."""
    node_table: Int32Array
    """Shape (nodes, 4): see `PARENT`."""
    leaf_nodes: Int32Array
    """Shape (taxa, genes): the taxon's leaf in the gene tree, or `NO_INDEX`."""
    rooted: bool

    @classmethod
    def build(cls, genes: Forest, rooted: bool, pool: ThreadPool) -> Self:
        """Index the gene trees.

        Parameters
        ----------
        genes : Forest
            Single-copy gene trees.
        rooted : bool
            If False, nodes of degree 2 are suppressed. They keep their rows, without a parent, and
            the root of a tree may then be a leaf.
        pool : ThreadPool
            The threads to run on.

        Raises
        ------
        InputError
            If `genes` is empty, or a tree has a species twice.
        """
        if len(genes) == 0:
            raise InputError("there are no gene trees")
        node_table = np.empty((len(genes.parent), len(_COLUMNS)), np.int32)
        leaves_by_gene = np.full((len(genes), len(genes.names)), NO_INDEX, np.int32)
        arrays = genes.start, genes.parent, genes.taxon, rooted, node_table, leaves_by_gene
        cost = _NANOSECONDS_PER_NODE * len(node_table) / len(genes)
        for duplicate in pool.split(_index_trees, len(genes), cost, *arrays):
            if duplicate != NO_INDEX:
                gene_number = np.searchsorted(genes.start, duplicate, side="right")
                name = genes.names[genes.taxon[duplicate]]
                raise InputError(f"gene tree {gene_number} has {name!r} more than once")
        taxa = np.flatnonzero(leaves_by_gene.max(axis=0) != NO_INDEX)
        names = tuple(genes.names[taxon] for taxon in taxa.tolist())
        leaf_nodes = np.ascontiguousarray(leaves_by_gene.T[taxa])
        return cls(names, genes.start, node_table, leaf_nodes, rooted)

    @property
    def gene_count(self) -> int:
        """The number of gene trees."""
        return len(self.start) - 1


@inlined_kernel
def find_mrca(node_table: Int32Array, node_a: int, node_b: int) -> int:
    """Return the most recent common ancestor of two nodes of one tree."""
    # Unsigned indices spare Numba's check for negative ones.
    earlier, later = np.uint32(min(node_a, node_b)), np.uint32(max(node_a, node_b))
    if earlier == later:
        return int(earlier)
    if node_table[later, PARENT] <= earlier:  # In preorder, it is above every node in between.
        return int(node_table[later, PARENT])
    while node_table[earlier, HEAVY_PATH_HEAD] != node_table[later, HEAVY_PATH_HEAD]:
        if node_table[earlier, HEAVY_PATH_HEAD] > node_table[later, HEAVY_PATH_HEAD]:
            earlier, later = later, earlier
        later = np.uint32(node_table[np.uint32(node_table[later, HEAVY_PATH_HEAD]), PARENT])
    return int(min(earlier, later))


@kernel
def _index_trees(
    first_gene: int,
    stop_gene: int,
    start: Int64Array,
    parent: Int32Array,
    taxon: Int32Array,
    rooted: bool,
    node_table: Int32Array,
    leaves_by_gene: Int32Array,
) -> int:
    """Fill the last two arrays. Return a leaf that repeats a species of its tree, or `NO_INDEX`."""
    for gene in range(first_gene, stop_gene):
        root, stop = start[gene], start[gene + 1]
        # The extra last entry absorbs the internal nodes, whose taxon is -1, without a branch.
        leaves = np.full(leaves_by_gene.shape[1] + 1, NO_INDEX, np.int32)
        for node in range(root, stop):
            node_table[node, PARENT] = root + parent[node]
            if leaves[taxon[node]] != NO_INDEX:
                return node
            leaves[taxon[node]] = node
            leaves[INTERNAL_NODE] = NO_INDEX
        node_table[root, PARENT] = NO_INDEX
        for index in range(leaves_by_gene.shape[1]):
            leaves_by_gene[gene, index] = leaves[index]
        if not rooted:
            _unroot_tree(node_table, root, stop)
        _decompose_heavy_paths(node_table, root, stop)
    return NO_INDEX


@kernel
def _unroot_tree(node_table: Int32Array, root: int, stop: int) -> None:
    """Suppress every node of degree 2."""
    child_counts = np.zeros(stop - root, np.int32)
    for node in range(root + 1, stop):
        child_counts[node_table[node, PARENT] - root] += 1
    for node in range(root + 1, stop):
        if child_counts[node_table[node, PARENT] - root] == 1:  # The parent is node - 1.
            node_table[node, PARENT] = node_table[node - 1, PARENT]
            node_table[node - 1, PARENT] = NO_INDEX
    mrca = root
    while child_counts[mrca - root] == 1:
        mrca += 1
    if child_counts[mrca - root] == 2:
        # The second subtree directly follows the first, so attaching it there keeps the preorder.
        new_root = NO_INDEX
        for node in range(mrca + 1, stop):
            if node_table[node, PARENT] == mrca:
                node_table[node, PARENT] = new_root
                new_root = node


@nonallocating_kernel
def _decompose_heavy_paths(node_table: Int32Array, root: int, stop: int) -> None:
    """Fill the other columns from `PARENT`. A heavy child has over half of its parent's subtree."""
    for node in range(root, stop):
        node_table[node, LAST_DESCENDANT] = node
    for node in range(stop - 1, root, -1):
        parent = node_table[node, PARENT]
        if parent != NO_INDEX:
            node_table[parent, LAST_DESCENDANT] = max(
                node_table[parent, LAST_DESCENDANT], node_table[node, LAST_DESCENDANT]
            )
    for node in range(root, stop):
        parent = node_table[node, PARENT]
        if parent == NO_INDEX:
            node_table[node, LEVEL], node_table[node, HEAVY_PATH_HEAD] = 0, node
            continue
        size = node_table[node, LAST_DESCENDANT] - node + 1
        is_heavy = 2 * size > node_table[parent, LAST_DESCENDANT] - parent
        node_table[node, LEVEL] = node_table[parent, LEVEL] + 1
        node_table[node, HEAVY_PATH_HEAD] = node + is_heavy * (
            node_table[parent, HEAVY_PATH_HEAD] - node
        )
