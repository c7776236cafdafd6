"""Join species that are siblings in the genes, and contract the genes as Theorem 1 does.

A join is *safe* if one cluster is the other's sibling in every informative gene that has it: any
tree that displays the contracted genes then displays the original ones. Other joins are made only
while more clusters remain than neighbour joining should be given.
"""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import (
    NO_INDEX,
    BoolArray,
    Flag,
    FloatArray,
    Index,
    Int64Array,
    RecordArray,
)
from hgtref._core.jit import inlined_kernel, kernel, nonallocating_kernel
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import (
    count_per_tree,
    get_global_parents,
    get_tree_indices,
    prune_and_suppress,
)

_NODE_DTYPE = np.dtype(
    [(name, "i4") for name in ("parent", "child", "next", "previous", "degree", "tree")]
    + [(name, "i4") for name in ("cluster", "next_leaf", "mass")]
)
"""`next` and `previous` link siblings, and `next_leaf` links the leaves of a cluster. `mass` is
the number of species that a leaf stands for, or 0 once it is removed."""
_MAX_DEGREE = 8
"""A polytomy with more children says nothing about siblings."""
_THRESHOLD_DECAY = 0.7
_MIN_THRESHOLD = 1e-3
_MIN_CLUSTER_COUNT = 3
_MIN_INFORMATIVE_COUNT = 4
_COUSIN_WEIGHT = 0.25
"""The vote of a gene in which one more node lies between two clusters."""


class _State(NamedTuple):
    nodes: RecordArray
    first_leaf: Int64Array
    gene_counts: Int64Array
    """For each cluster, the genes that have it, or `NO_INDEX` once it is joined to another."""
    votes: FloatArray
    """Shape (2, taxon_count): scratch for the votes of sibling leaves, and for all votes."""
    candidates: Int64Array
    leaf_in_tree: Int64Array
    leaf_counts: Int64Array
    """For each gene. One with fewer than `_MIN_INFORMATIVE_COUNT` leaves constrains nothing."""


def agglomerate(trees: Forest, max_count: int) -> tuple[Int64Array, Forest, BoolArray]:
    """Return the joins, the contracted single-copy `trees`, and flags of the remaining clusters.

    Each join is a row (kept, removed) of two taxa, of which the first then names the cluster.
    """
    nodes, taxon_count = np.zeros(len(trees.parent), _NODE_DTYPE), len(trees.names)
    nodes["parent"], nodes["tree"] = get_global_parents(trees), get_tree_indices(trees)
    nodes["cluster"], nodes["mass"] = trees.taxon, trees.taxon != INTERNAL_NODE
    nodes["child"] = nodes["next"] = nodes["previous"] = NO_INDEX
    state = _State(
        nodes,
        np.full(taxon_count, NO_INDEX),
        np.zeros(taxon_count, np.int64),
        np.zeros((2, taxon_count)),
        np.empty(taxon_count, np.int64),
        np.full(len(trees), NO_INDEX),
        count_per_tree(trees, trees.taxon != INTERNAL_NODE),
    )
    _link_nodes(state)
    joins, count, threshold = np.empty((taxon_count, 2), np.int64), 0, np.inf
    while threshold > _MIN_THRESHOLD:
        limit = taxon_count - (_MIN_CLUSTER_COUNT if threshold == np.inf else max_count)
        previous_count, count = count, _run_round(state, threshold, joins, count, limit)
        if count >= taxon_count - max_count and (count == previous_count or threshold < np.inf):
            break
        if count == previous_count or (
            threshold < np.inf
            and count - previous_count < (taxon_count - count) * (1 - _THRESHOLD_DECAY) ** 2
        ):
            threshold = min(threshold, 1) * _THRESHOLD_DECAY
    is_remaining = state.gene_counts != NO_INDEX
    excess = np.flatnonzero(is_remaining)[max_count:]  # no gene relates these to anything
    joins[count : count + len(excess)] = np.stack(
        (np.full_like(excess, is_remaining.argmax()), excess), axis=1
    )
    is_remaining[excess] = False
    relabelled = Forest.of_topologies(
        trees.names, trees.start, trees.parent, nodes["cluster"].copy()
    )
    dropped = (nodes["mass"] == 0) | ~is_remaining[nodes["cluster"]]
    return (
        joins[: count + len(excess)],
        prune_and_suppress(relabelled, dropped=dropped),
        is_remaining,
    )


@nonallocating_kernel
def _link_nodes(state: _State) -> None:
    for index in range(len(state.nodes)):
        node = state.nodes[index]
        if node["parent"] != NO_PARENT:
            _attach(state, index, node["parent"])
        if node["mass"]:
            node["next_leaf"], state.first_leaf[node["cluster"]] = (
                state.first_leaf[node["cluster"]],
                index,
            )
            state.gene_counts[node["cluster"]] += 1
    for index in range(len(state.nodes)):
        if state.nodes[index]["parent"] == NO_PARENT:
            _suppress(state, index)


@inlined_kernel
def _attach(state: _State, index: Index, parent: Index) -> None:
    node, above = state.nodes[index], state.nodes[parent]
    node["parent"], node["next"], node["previous"] = parent, above["child"], NO_INDEX
    if above["child"] != NO_INDEX:
        state.nodes[above["child"]]["previous"] = index
    above["child"], above["degree"] = index, above["degree"] + 1


@inlined_kernel
def _detach(state: _State, index: Index) -> None:
    node = state.nodes[index]
    above = state.nodes[node["parent"]]
    if node["previous"] == NO_INDEX:
        above["child"] = node["next"]
    else:
        state.nodes[node["previous"]]["next"] = node["next"]
    if node["next"] != NO_INDEX:
        state.nodes[node["next"]]["previous"] = node["previous"]
    above["degree"], node["parent"] = above["degree"] - 1, NO_PARENT


@nonallocating_kernel
def _suppress(state: _State, index: Index) -> None:
    """Remove a node that has only two neighbours, unless both are leaves."""
    node = state.nodes[index]
    child, parent = np.int64(node["child"]), np.int64(node["parent"])
    if parent != NO_PARENT and node["degree"] == 1:
        _detach(state, index)
        _detach(state, child)
        _attach(state, child, parent)
    elif parent == NO_PARENT and node["degree"] == 2:
        other = np.int64(state.nodes[child]["next"])
        root, moved = (other, child) if state.nodes[child]["mass"] else (child, other)
        if not state.nodes[root]["mass"]:
            _detach(state, root)
            _detach(state, moved)
            _attach(state, moved, root)


@inlined_kernel
def _vote_for_leaves(
    state: _State, parent: Index, leaf: Index, is_sibling: Flag, count: np.int64
) -> np.int64:
    """Add a vote for each leaf child of `parent` other than `leaf`. Return the candidate count."""
    nodes = state.nodes
    degree = nodes[parent]["degree"] + (nodes[parent]["parent"] != NO_PARENT)
    child = nodes[parent]["child"] if degree <= _MAX_DEGREE else NO_INDEX
    while child != NO_INDEX:
        if nodes[child]["mass"] and child != leaf:
            cluster = nodes[child]["cluster"]
            if state.votes[1, cluster] == 0:
                state.candidates[count], count = cluster, count + 1
            state.votes[0, cluster] += is_sibling
            state.votes[1, cluster] += (1 if is_sibling else _COUSIN_WEIGHT) / max(degree - 2, 1)
        child = nodes[child]["next"]
    return count


@nonallocating_kernel
def _find_partner(state: _State, cluster: Index) -> tuple[int, float, bool, np.int64]:
    """Return the best other cluster, its fraction of the genes, and whether a join is safe.

    Also return the number of `state.candidates`, which are the clusters near this one.
    """
    nodes, leaf = state.nodes, state.first_leaf[cluster]
    count, informative_count = np.int64(0), 0
    while leaf != NO_INDEX:
        parent = np.int64(nodes[leaf]["parent"])
        if parent != NO_PARENT:
            is_informative = state.leaf_counts[nodes[leaf]["tree"]] >= _MIN_INFORMATIVE_COUNT
            informative_count += is_informative
            count = _vote_for_leaves(state, parent, leaf, is_informative, count)
            is_small = nodes[parent]["degree"] <= _MAX_DEGREE
            neighbour = np.int64(nodes[parent]["child"] if is_small else NO_INDEX)
            while neighbour != NO_INDEX:
                count = _vote_for_leaves(state, neighbour, leaf, np.False_, count)
                neighbour = np.int64(nodes[neighbour]["next"])
            if nodes[parent]["parent"] != NO_PARENT:
                grandparent = np.int64(nodes[parent]["parent"])
                count = _vote_for_leaves(state, grandparent, leaf, np.False_, count)
        leaf = np.int64(nodes[leaf]["next_leaf"])
    partner, best, is_safe = NO_INDEX, 0.0, False
    for candidate in state.candidates[:count]:
        gene_count = min(state.gene_counts[cluster], state.gene_counts[candidate])
        fraction = state.votes[1, candidate] / (gene_count + 1)
        is_always_sibling = state.votes[0, candidate] == informative_count
        if (is_always_sibling, fraction) > (is_safe, best):
            partner, best, is_safe = candidate, fraction, is_always_sibling
        state.votes[0, candidate] = state.votes[1, candidate] = 0
    return partner, best, is_safe, count


@nonallocating_kernel
def _join_clusters(state: _State, kept: Index, removed: Index) -> None:
    """Leave each gene with one leaf for both clusters: the one that stands for more species."""
    nodes, leaf = state.nodes, state.first_leaf[kept]
    while leaf != NO_INDEX:
        state.leaf_in_tree[nodes[leaf]["tree"]], leaf = leaf, np.int64(nodes[leaf]["next_leaf"])
    head, count = np.int64(NO_INDEX), 0
    for cluster in (removed, kept):
        leaf = state.first_leaf[cluster]
        while leaf != NO_INDEX:
            node, following = nodes[leaf], np.int64(nodes[leaf]["next_leaf"])
            other = state.leaf_in_tree[node["tree"]]
            if cluster == kept:
                state.leaf_in_tree[node["tree"]] = NO_INDEX
            elif other != NO_INDEX:
                winner, loser = (
                    (leaf, other) if node["mass"] > nodes[other]["mass"] else (other, leaf)
                )
                parent = np.int64(nodes[loser]["parent"])
                if nodes[winner]["parent"] == parent:
                    nodes[winner]["mass"] += nodes[loser]["mass"]
                nodes[loser]["mass"] = 0
                state.leaf_counts[node["tree"]] -= 1
                _detach(state, loser)
                _suppress(state, parent)
            if node["mass"]:
                node["cluster"], node["next_leaf"], head, count = kept, head, leaf, count + 1
            leaf = following
    state.first_leaf[kept], state.gene_counts[kept] = head, count
    state.first_leaf[removed] = state.gene_counts[removed] = NO_INDEX


@kernel
def _run_round(state: _State, threshold: float, joins: Int64Array, count: int, limit: int) -> int:
    """Make the joins that are safe, or mutually best and above `threshold`, up to `limit`."""
    stack, is_stacked = np.arange(len(joins)), np.ones(len(joins), np.bool_)
    size = len(stack)
    while size and count < limit:
        size -= 1
        cluster, is_stacked[stack[size]] = stack[size], False
        if state.gene_counts[cluster] == NO_INDEX:
            continue
        partner, fraction, is_safe, _ = _find_partner(state, cluster)
        if is_safe or (fraction >= threshold and _find_partner(state, partner)[1] <= fraction):
            _join_clusters(state, cluster, partner)
            joins[count, 0], joins[count, 1], count = cluster, partner, count + 1
            near_count = _find_partner(state, cluster)[-1]
            state.candidates[near_count] = cluster
            for near in state.candidates[: near_count + 1]:
                if not is_stacked[near]:
                    stack[size], is_stacked[near], size = near, True, size + 1
    return count
