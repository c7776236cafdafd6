"""The rooted trees that one gene may have, with every large polytomy resolved."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray, Int32Array, Int64Array
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import (
    NodeTable,
    build_preorder_forest,
    compute_subtree_extents,
    count_children,
)
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.model import Model
from hgtref.inference.likelihood.rooting import NO_HEIGHT, compute_rooted_graph
from hgtref.inference.likelihood.topologies import (
    MAX_WINDOW_DEGREE,
    TreeSample,
    build_topology_graph,
)
from hgtref.inference.likelihood.uncertainty import NO_LENGTH, compute_uncertainty

_NO_SAMPLE = TreeSample(np.empty((0, 3), np.int32), np.empty(0), np.empty(0, np.int32))
_MIN_SPLIT_PROBABILITY = 5e-4
"""Less than the search's bound, because the species tree may overrule an unlikely split."""


class SplitGraph(NamedTuple):
    """The clades of one gene, each after its children. The last is the whole gene."""

    taxon: Int32Array
    stem_length: FloatArray
    """In units of the gene's mean branch length, and 0 if the input tree lacks the clade."""
    split_start: Int64Array
    """The first split of each clade, followed by the number of splits."""
    children: Int32Array
    """Shape (split_count, 2)."""
    weight: FloatArray
    """The product over a rooted tree is proportional to the evidence for it."""
    height: FloatArray
    """As `HeightModel` observes it, or NaN."""


def build_split_graph(model: Model, gene: int, species: DatedTree) -> SplitGraph:
    """Return the likely rooted trees of family `gene`."""
    families, sample = model.families, _NO_SAMPLE
    settings = model.settings._replace(min_split_probability=_MIN_SPLIT_PROBABILITY)
    trees, nodes = families.trees, families.trees.nodes(gene)
    columns = trees.parent[nodes], trees.taxon[nodes], trees.length[nodes], trees.support[nodes]
    tree = Forest(trees.names, np.array([0, nodes.stop - nodes.start]), *columns)
    if (distribution := families.distributions[gene]) is None:
        tree = resolve_large_polytomies(tree, species)
    else:
        sample = TreeSample(
            distribution.splits, distribution.split_frequency, distribution.complement
        )
    uncertainty = compute_uncertainty(tree, model.error_model)
    clades, splits = build_topology_graph(
        tree.parent, tree.taxon, tree.length, uncertainty, sample, settings.min_uncertainty
    )
    rooted = compute_rooted_graph(clades, splits, distribution is not None, settings)

    # A clade's best split is kept however unlikely it is, so that some tree always remains.
    parent, joint = rooted.splits[:, 0], rooted.split_probability
    best = np.zeros(len(rooted.clade_size))
    np.maximum.at(best, parent, joint)
    rows = np.flatnonzero((joint > 0) & (joint >= np.minimum(best, _MIN_SPLIT_PROBABILITY)[parent]))
    order = rooted.clade_size.argsort(kind="stable")
    rank = order.argsort().astype(np.int32)
    rows = rows[rank[parent[rows]].argsort(kind="stable")]
    parent, height = parent[rows], rooted.split_height[rows]
    height = np.where(height == NO_HEIGHT, np.nan, height)
    observed = np.log(height / families.heights.scales[gene] + settings.height_offset)
    return SplitGraph(
        np.append(clades["taxon"], np.int32(INTERNAL_NODE))[order],
        np.append(np.maximum(clades["stem_length"], 0), 0)[order],
        rank[parent].searchsorted(np.arange(len(order) + 1)),
        np.ascontiguousarray(rank[rooted.splits[rows, 1:3]]),
        # The last factor removes the Yule prior, which the reconciliation replaces.
        joint[rows] / rooted.clade_probability[parent] * (rooted.clade_size[parent] - 1),
        observed,
    )


def resolve_large_polytomies(tree: Forest, species: DatedTree) -> Forest:
    """Resolve each node of degree over `MAX_WINDOW_DEGREE` as `species` joins its nearest leaves.

    The new branches have no length and support 0, so each also gets its NNI alternatives.
    """
    polytomies = np.flatnonzero(count_children(tree) + (tree.parent >= 0) > MAX_WINDOW_DEGREE)
    if not len(polytomies):
        return tree
    end, is_leaf = compute_subtree_extents(tree).end, tree.taxon != INTERNAL_NODE
    step = np.abs(tree.length)
    depth = np.cumsum(step - np.bincount(end, step, len(end) + 1)[:-1])
    depth[~is_leaf] = np.inf
    parent = tree.parent.tolist()
    for node in polytomies.tolist():
        children = (node + np.flatnonzero(tree.parent[node : end[node]] == node)).tolist()
        leaves = [child + depth[child : end[child]].argmin() for child in children]
        if node:
            above = tree.parent[node]
            outside = np.r_[above:node, end[node] : end[above]]
            leaves.append(outside[depth[outside].argmin()])
        joined = _join_by_species(species.leaf_nodes[tree.taxon[leaves]], species)
        # The last neighbour becomes the outgroup, and the node next to it keeps the index `node`.
        previous, current = NO_PARENT, len(leaves) - 1
        while current != NO_PARENT:
            joined[current], previous, current = previous, current, joined[current]
        indices = [*children, *[NO_PARENT] * bool(node)]
        indices += range(len(parent), len(parent) + len(leaves) - 2)
        hub = joined.index(len(leaves) - 1)
        parent += [NO_PARENT] * (len(leaves) - 2)  # the hub's own entry stays unreachable
        parent[indices[hub]], indices[hub] = indices[hub], node
        for member, owner in enumerate(joined):
            if member not in (hub, len(leaves) - 1):
                parent[indices[member]] = indices[owner]
    added = np.zeros(len(parent) - len(end))
    table = NodeTable(
        np.array(parent),
        np.append(tree.taxon, np.full(len(added), INTERNAL_NODE, np.int32)),
        np.append(tree.length, added + NO_LENGTH * (tree.length[1] == NO_LENGTH)),
        np.append(tree.support, added),
    )
    return build_preorder_forest(tree.names, table, np.arange(len(parent)))


def _join_by_species(leaves: Int32Array, species: DatedTree) -> list[int]:
    """Return the parents in the unrooted binary tree that `species` induces on its nodes `leaves`.

    The first nodes are the `leaves`. The others follow, and the last has three children.
    """
    order = leaves.argsort(kind="stable")
    # In preorder, the MRCA of two leaves is the oldest parent of a node between them.
    parent_age = np.append(species.age + species.duration, 0)
    gaps = np.maximum.reduceat(parent_age, leaves[order] + 1)[:-1] * (np.diff(leaves[order]) > 0)
    parent, roots = [NO_PARENT] * len(leaves), order.tolist()
    other_end = list(range(len(leaves)))
    for gap in gaps.argsort(kind="stable").tolist():
        first, last, node = other_end[gap], other_end[gap + 1], len(parent)
        if last - first == len(leaves) - 1:
            parent[min(roots[first], roots[last])] = node - 1
            break
        parent[roots[first]] = parent[roots[last]] = node
        parent.append(NO_PARENT)
        other_end[first], other_end[last], roots[first], roots[last] = last, first, node, node
    return parent
