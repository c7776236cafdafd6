"""The trees from which the search starts, and the canonical form in which any tree is fitted."""

from dataclasses import replace

import numpy as np

from hgtref._core.arrays import FloatArray, Int64Array
from hgtref._core.threads import ThreadPool
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import (
    NodeTable,
    build_preorder_forest,
    compute_subtree_extents,
    count_children,
    reroot_trees,
)
from hgtref.forest.neighbour_joining import iter_neighbour_joins
from hgtref.forest.rooting import ladderize_tree, unroot_tree
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.search.agglomeration import agglomerate
from hgtref.inference.search.distances import compute_distances


def build_starting_trees(
    trees: Forest, weights: FloatArray, settings: Settings, pool: ThreadPool
) -> list[DatedTree]:
    """Return the distinct trees of agglomeration and neighbour joining on single-copy `trees`."""
    joins, contracted, is_remaining = agglomerate(trees, settings.max_dense_count)
    clusters = np.flatnonzero(is_remaining)
    index = np.append(is_remaining.cumsum() - 1, INTERNAL_NODE).astype(np.int32)
    contracted = replace(
        contracted, names=trees.names[: len(clusters)], taxon=index[contracted.taxon]
    )
    weights = weights if len(contracted) == len(weights) else np.ones(len(contracted))
    results: dict[bytes, DatedTree] = {}
    for distances in compute_distances(contracted, weights, settings.distance_decay, pool):
        pairs = list(iter_neighbour_joins(distances))
        first, *others = sorted(set(range(len(clusters))) - {second for _, second in pairs})
        all_joins = np.vstack((joins, clusters[[*pairs, *((first, other) for other in others)]]))
        tree = root_canonically(_build_joined_tree(trees.names, all_joins))
        results.setdefault(tree.taxon.tobytes(), tree)
    return list(results.values())


def _build_joined_tree(names: tuple[str, ...], joins: Int64Array) -> Forest:
    parent, node_of = np.full(2 * len(names) - 1, NO_PARENT), list(range(len(names)))
    for node, (kept, removed) in enumerate(joins.tolist(), len(names)):
        parent[node_of[kept]] = parent[node_of[removed]] = node_of[kept] = node
    taxon = np.append(np.arange(len(names)), np.full(len(joins), INTERNAL_NODE)).astype(np.int32)
    unknown = np.full(len(parent), np.nan)
    return build_preorder_forest(
        names, NodeTable(parent, taxon, unknown, unknown), np.arange(len(parent))
    )


def root_canonically(tree: Forest) -> DatedTree:
    """Return a binary tree rooted on its most balanced branch, whatever its root and order were."""
    tree = unroot_tree(tree)
    largest_child = np.flatnonzero(tree.parent == 0)[-1:]
    return DatedTree.from_topology(
        ladderize_tree(reroot_trees(tree, largest_child, on_branch=True))
    )


def resolve_polytomies(tree: Forest, guide: DatedTree) -> Forest:
    """Return a binary refinement of `tree`, whose new nodes follow `guide` as far as they can."""
    child_counts, extents = count_children(tree), compute_subtree_extents(tree)
    rank = guide.leaf_nodes[np.minimum(extents.first_taxon, len(tree.names) - 1)]
    depth = np.zeros(len(guide.parent) + 1)
    for node in range(1, len(guide.parent)):
        depth[node] = depth[guide.parent[node]] + 1
    parent = tree.parent.tolist()
    order = np.lexsort((rank, tree.parent))[1:]
    for children in np.split(order, np.cumsum(child_counts[child_counts > 0])[:-1]):
        if len(children) <= 2:
            continue
        # The least depth between two leaves in preorder is one more than that of their MRCA.
        gaps = np.minimum.reduceat(depth, rank[children] + 1)[:-1].tolist()
        polytomy, stack = parent[children[0]], list[tuple[int, float]]()
        for node, gap in zip(children.tolist(), [*gaps, -1], strict=True):
            while stack and stack[-1][1] >= gap:
                left, _ = stack.pop()
                is_last = gap < 0 and not stack
                parent += [] if is_last else [polytomy]
                joined = polytomy if is_last else len(parent) - 1
                parent[left] = parent[node] = joined
                node = joined
            stack.append((node, gap))
    taxon = np.append(tree.taxon, np.full(len(parent) - len(tree.taxon), INTERNAL_NODE, np.int32))
    unknown = np.full(len(parent), np.nan)
    table = NodeTable(np.array(parent), taxon, unknown, unknown)
    return build_preorder_forest(tree.names, table, np.arange(len(parent)))
