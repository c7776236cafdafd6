"""Definition 7 (Daskalakis and Roch, §2.2): an ε-contraction is an estimated gene tree topology.

The root and the lengths are lost, and any edges of length at most ε may have collapsed. Only
internal edges collapse, so every leaf stays a leaf. An internal edge is named by its split: the
leaves on the side that does not hold the smallest label.
"""

from collections.abc import Collection

import numpy as np

from hgtref.errors import InputError
from hgtref.paper.trees import Cluster, Node, Number, RootedTree, UnrootedTree, unroot


def _get_edge_splits(gene: RootedTree) -> dict[Node, Cluster]:
    """Return the split of each edge that is part of an internal edge of the unrooted tree."""
    least_leaf = min(gene.leaves)
    return {
        node: gene.leaves - cluster if least_leaf in cluster else cluster
        for node, cluster in gene.cluster.items()
        if 1 < len(cluster) < len(gene.leaves) - 1
    }


def short_splits(gene: RootedTree, epsilon: Number) -> list[Cluster]:
    """Return the internal edges that may collapse, sorted. A path through degree 2 is one edge."""
    if not gene.has_lengths:
        raise InputError("`gene` needs a length on every branch to be contracted")
    weight: dict[Cluster, Number] = {}
    for node, split in _get_edge_splits(gene).items():
        weight[split] = weight.get(split, 0) + gene.length[node]
    return sorted((split for split in weight if weight[split] <= epsilon), key=sorted)


def contract(gene: RootedTree, splits: Collection[Cluster]) -> UnrootedTree:
    """Return the unrooted topology with the given internal edges collapsed."""
    collapsed = set(splits)
    return unroot(
        gene.spliced({node for node, split in _get_edge_splits(gene).items() if split in collapsed})
    )


def worst_contraction(gene: RootedTree, epsilon: Number) -> UnrootedTree:
    """Return the ε-contraction with the fewest edges: every short edge collapses.

    >>> from hgtref.paper.trees import read_rooted
    >>> print(worst_contraction(read_rooted("(((a:1,b:1):1,c:2):1,(d:2,e:2):1);"), 1))
    (a,b,c,(d,e));
    """
    return contract(gene, short_splits(gene, epsilon))


def draw_contraction(gene: RootedTree, epsilon: Number, rng: np.random.Generator) -> UnrootedTree:
    """Return an ε-contraction chosen uniformly: each short edge collapses with probability 1/2."""
    return contract(gene, [split for split in short_splits(gene, epsilon) if rng.integers(2)])


def is_contraction(observed: UnrootedTree, gene: RootedTree, epsilon: Number) -> bool:
    """Return True if `observed` has only the gene's splits, and lacks only short ones."""
    splits = set(_get_edge_splits(gene).values())
    return (
        observed.leaves == gene.leaves
        and observed.splits <= splits
        and splits - observed.splits <= set(short_splits(gene, epsilon))
    )
