"""Gene concordance and quartet frequencies for each branch of a species tree.

Four groups of species surround a branch: A and B at its lower end, C and D at its upper end. A gene
tree with a species from each group is decisive for the branch. Only the branches that the species
tree induces on a gene's k species are examined, and a concordant one is found by its bipartition
hash, in O(k log n) time in all. For a discordant branch, the gene's ancestors of A, B and C are
visited: O(k²) time in all for a discordant caterpillar, and about O(k log k) for balanced trees.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import BoolArray, FloatArray, Int32Array, Int64Array
from hgtref._core.jit import kernel, nonallocating_kernel
from hgtref._core.threads import ThreadPool
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.bipartitions import flag_shared_branches
from hgtref.forest.editing import compute_subtree_extents, count_children, count_per_tree
from hgtref.forest.induced import induce_subtrees

_MIN_NODES_PER_JOB = 100_000
# The columns for a visited gene node: its leaf counts in three groups; then for each topology
# xy|zd, the sums of x·y and of z·d over its children; then a visited flag.
_COUNTS, _NEAR_PAIRS, _FAR_PAIRS, _VISITED, _COLUMN_COUNT = 0, 3, 6, 9, 10
# The columns of a branch's votes, after the three topologies.
_CONCORDANT, _DISCORDANT, _VOTE_COLUMN_COUNT = 3, 4, 5
_START, _SIZE = range(2)


class Concordance(NamedTuple):
    """For each node of a species tree, the evidence on the branch above it."""

    quartets: FloatArray
    """The frequencies q1, q2 ≥ q3 of the three topologies; NaN at a polytomy or without genes."""
    genes_for: FloatArray
    """The total weight of the decisive gene trees that have the branch."""
    genes_against: FloatArray
    """The total weight of the decisive gene trees that conflict with it."""


def compute_concordance(
    tree: Forest,
    gene_trees: Forest,
    threads: int = 1,
    *,
    quartets: bool = True,
    weights: FloatArray | None = None,
) -> Concordance:
    """Compute the concordance of gene trees with each branch of a species tree.

    Parameters
    ----------
    tree
        The species tree, with at least three children at its root.
    gene_trees
        Single-copy trees without unifurcations, over the same names.
    threads
        The thread count. The result does not depend on it.
    quartets
        If False, the quartet frequencies are NaN, and a binary gene tree is never traversed.
    weights
        Each gene tree's vote, which is divided equally among its quartets. Defaults to 1.
    """
    votes = count_branch_votes(tree, gene_trees, threads, quartets=quartets, weights=weights)
    return summarize_votes(tree, votes, quartets=quartets)


def summarize_votes(tree: Forest, votes: FloatArray, *, quartets: bool = True) -> Concordance:
    """Return the concordance that the `votes` of `count_branch_votes` give."""
    topology_votes = np.column_stack((votes[:, 0], -np.sort(-votes[:, 1:3])))
    degree = count_children(tree) + (tree.parent != NO_PARENT)
    total = topology_votes.sum(axis=1)
    total[(degree != 3) | (degree[tree.parent] != 3) | (total == 0) | (not quartets)] = np.nan
    frequencies = topology_votes / total[:, None]
    return Concordance(frequencies, votes[:, _CONCORDANT], votes[:, _DISCORDANT])


def count_branch_votes(
    tree: Forest,
    gene_trees: Forest,
    threads: int,
    *,
    quartets: bool = True,
    weights: FloatArray | None = None,
) -> FloatArray:
    """Return each node's votes for AB|CD, AC|BD and BC|AD, and its concordant and discordant genes.

    A and B are the node's children, and C is its first sibling. The parameters are those of
    `compute_concordance`.
    """
    gene_weights = np.ones(len(gene_trees)) if weights is None else weights
    nodes_per_job = max(_MIN_NODES_PER_JOB, 4 * len(tree.parent))
    job_size = 1 + nodes_per_job * len(gene_trees) // len(gene_trees.parent)

    def run_job(start: int) -> FloatArray:
        indices = np.arange(start, min(start + job_size, len(gene_trees)))
        genes = gene_trees.select(indices)
        induced, species_node = induce_subtrees(tree, genes)
        degree = count_children(genes) + (genes.parent != NO_PARENT)
        votes = np.zeros((len(tree.parent), _VOTE_COLUMN_COUNT))
        _count_votes(
            len(tree.names),
            tree.parent,
            species_node,
            induced.start,
            induced.parent,
            induced.taxon,
            compute_subtree_extents(induced).end,
            flag_shared_branches(induced, genes),
            genes.start,
            genes.parent,
            genes.taxon,
            compute_subtree_extents(genes).leaves,
            (count_per_tree(genes, degree > 3) > 0) | quartets,
            gene_weights[indices],
            votes,
        )
        return votes

    # The jobs do not depend on the thread count, so neither does the rounding of their sum.
    with ThreadPool(threads) as pool:
        votes: FloatArray = np.sum(pool.map(run_job, range(0, len(gene_trees), job_size)), axis=0)
    return votes


@kernel
def _count_votes(
    taxon_count: int,
    species_parent: Int32Array,
    species_node: Int64Array,
    induced_start: Int64Array,
    induced_parent: Int32Array,
    induced_taxon: Int32Array,
    induced_end: Int64Array,
    is_concordant: BoolArray,
    start: Int64Array,
    parent: Int32Array,
    taxon: Int32Array,
    leaf_counts: Int64Array,
    needs_traversal: BoolArray,
    weights: FloatArray,
    votes: FloatArray,
) -> None:
    """Add each gene's votes on the branches of its induced species tree to `votes`."""
    node_by_taxon, leaf_order = np.empty(taxon_count, np.int64), np.empty(taxon_count, np.int64)
    rank = np.empty(len(induced_parent) + 1, np.int64)  # the gene's leaves before an induced node
    groups, quartet_counts = np.empty((4, 2), np.int64), np.empty(3, np.int64)
    sums = np.zeros((2 * taxon_count, _COLUMN_COUNT), np.int64)
    visited = np.empty(2 * taxon_count, np.int64)
    for gene in range(len(start) - 1):
        root, induced_root, weight = start[gene], induced_start[gene], weights[gene]
        for node in range(root, start[gene + 1]):
            if taxon[node] != INTERNAL_NODE:
                node_by_taxon[taxon[node]] = node - root
        rank[induced_root] = 0
        for node in range(induced_root, induced_start[gene + 1]):
            rank[node + 1] = rank[node]
            if induced_taxon[node] != INTERNAL_NODE:
                leaf_order[rank[node]] = node_by_taxon[induced_taxon[node]]
                rank[node + 1] += 1
        for node in range(induced_root + 1, induced_start[gene + 1]):
            upper, branch = induced_root + induced_parent[node], species_node[node]
            if (
                induced_taxon[node] != INTERNAL_NODE
                or species_parent[branch] != species_node[upper]
                or not _find_groups(node, upper, leaf_counts[root], induced_end, rank, groups)
            ):
                continue
            if is_concordant[node]:  # then every quartet around the branch agrees with it
                votes[branch, 0] += weight
                votes[branch, _CONCORDANT] += weight
            elif needs_traversal[gene]:
                nodes = visited[_list_ancestors(parent[root:], leaf_order, groups, sums, visited) :]
                conflicts = _count_quartets(
                    parent[root:], leaf_counts[root:], groups, sums, nodes, quartet_counts
                )
                total = groups[0, _SIZE] * groups[1, _SIZE] * groups[2, _SIZE] * groups[3, _SIZE]
                for topology in range(3):
                    votes[branch, topology] += weight * (quartet_counts[topology] / total)
                votes[branch, _DISCORDANT] += weight * conflicts
            else:
                votes[branch, _DISCORDANT] += weight


@nonallocating_kernel
def _find_groups(
    node: int, upper: int, leaf_count: int, end: Int64Array, rank: Int64Array, groups: Int64Array
) -> bool:
    """Set the range of each group in the gene's leaf order, and return True if none is empty.

    At a polytomy, A and C are the first clades in which the gene has species, and B and D are the
    rest. D's range is not contiguous, so it has no start.
    """
    child, sibling = node + 1, end[node] if node == upper + 1 else upper + 1
    groups[0, _START], groups[0, _SIZE] = rank[child], rank[end[child]] - rank[child]
    groups[1, _START], groups[1, _SIZE] = rank[end[child]], rank[end[node]] - rank[end[child]]
    groups[2, _START], groups[2, _SIZE] = rank[sibling], rank[end[sibling]] - rank[sibling]
    groups[3, _SIZE] = leaf_count - groups[0, _SIZE] - groups[1, _SIZE] - groups[2, _SIZE]
    return bool(groups[3, _SIZE] > 0)


@nonallocating_kernel
def _list_ancestors(
    parent: Int32Array,
    leaf_order: Int64Array,
    groups: Int64Array,
    sums: Int64Array,
    visited: Int64Array,
) -> int:
    """Write the ancestors of A, B and C, children first, to `visited[start:]`; return `start`."""
    start = len(visited)
    for group in range(3):
        for index in range(groups[group, _START], groups[group, _START] + groups[group, _SIZE]):
            node, path_length = leaf_order[index], 0
            sums[node, _COUNTS + group] = 1
            while node != NO_PARENT and not sums[node, _VISITED]:
                sums[node, _VISITED] = 1
                node, path_length = parent[node], path_length + 1
            start -= path_length
            node = leaf_order[index]
            for step in range(path_length):
                visited[start + step], node = node, parent[node]
    return start


@nonallocating_kernel
def _count_quartets(
    parent: Int32Array,
    leaf_counts: Int64Array,
    groups: Int64Array,
    sums: Int64Array,
    nodes: Int64Array,
    counts: Int64Array,
) -> bool:
    """Count the quartets of each topology, clear `sums`, and return True if the gene conflicts.

    A quartet xy|zd is counted at the node where x and y meet, with z and d on a third side of it.
    """
    all_a, all_b = groups[0, _SIZE], groups[1, _SIZE]
    all_c, all_d = groups[2, _SIZE], groups[3, _SIZE]
    conflicts = False
    counts[:] = 0
    for node in nodes:
        a, b, c = sums[node, _COUNTS], sums[node, _COUNTS + 1], sums[node, _COUNTS + 2]
        d, parent_node = leaf_counts[node] - a - b - c, parent[node]
        conflicts |= 0 < a + b < all_a + all_b and 0 < c + d < all_c + all_d
        for topology in range(3):
            x, y, z, all_x, all_y, all_z = a, b, c, all_a, all_b, all_c
            if topology == 1:
                y, z, all_y, all_z = c, b, all_c, all_b
            elif topology == 2:
                x, z, all_x, all_z = c, a, all_c, all_a
            near, far = _NEAR_PAIRS + topology, _FAR_PAIRS + topology
            near_outside, far_outside = (all_x - x) * (all_y - y), (all_z - z) * (all_d - d)
            # The node's last side is the rest of the tree; its subtree is a side of its parent.
            counts[topology] -= (sums[node, near] + near_outside) * (sums[node, far] + far_outside)
            if parent_node != NO_PARENT:
                counts[topology] += (far_outside + z * d) * (near_outside + x * y)
                sums[parent_node, near] += x * y
                sums[parent_node, far] += z * d
        if parent_node != NO_PARENT:
            for group in range(3):
                sums[parent_node, _COUNTS + group] += sums[node, _COUNTS + group]
        sums[node, :] = 0
    return bool(conflicts)
