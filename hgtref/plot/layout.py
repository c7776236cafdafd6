"""Node coordinates for rooted and unrooted tree drawings."""

import cmath
from collections.abc import Sequence
from statistics import fmean, median

from hgtref.paper.trees import Node, RootedTree, UnrootedTree

_PENDANT_EDGE_WEIGHT = 0.6
"""Spring weight of a pendant edge in the Tutte embedding. A weight below 1 lengthens the edge."""


def sort_tips(tree: RootedTree, order: Sequence[str]) -> list[Node]:
    """Return the tips from left to right, as close to `order` as the topology allows.

    Subtrees are sorted by the median rank of their leaves, which one transferred leaf barely moves.
    """
    rank = {leaf: index for index, leaf in enumerate(order)}
    median_rank = {
        node: median([rank.get(leaf, len(rank)) for leaf in leaves] or [len(rank)])
        for node, leaves in tree.cluster.items()
    }
    tips: list[Node] = []
    stack = [tree.root]
    while stack:
        node = stack.pop()
        if not tree.children[node]:
            tips.append(node)
        stack.extend(sorted(tree.children[node], key=median_rank.__getitem__)[::-1])
    return tips


def compute_rooted_layout(
    tree: RootedTree, order: Sequence[str]
) -> dict[Node, tuple[float, float]]:
    """Return each node's horizontal position, from 0 to 1, and its depth.

    A tree without branch lengths is laid out as a cladogram, with all tips at one depth.
    """
    tips = sort_tips(tree, order)
    x = {tip: (index + 0.5) / len(tips) for index, tip in enumerate(tips)}
    height = dict.fromkeys(tips, 0)
    for node in reversed(tree.nodes):
        if children := tree.children[node]:
            x[node] = fmean(x[child] for child in children)
            height[node] = 1 + max(height[child] for child in children)
    if tree.has_lengths:
        return {node: (x[node], float(tree.depth[node])) for node in tree.nodes}
    return {node: (x[node], height[tree.root] - height[node]) for node in tree.nodes}


def compute_unrooted_layout(tree: UnrootedTree, order: Sequence[str]) -> dict[Node, complex]:
    """Return a Tutte embedding, which is planar, with the leaves evenly on the unit circle."""
    rooted = tree.rooted
    tips = sort_tips(rooted, order)
    angle = 2 * cmath.pi / len(tips)
    offset = {tip: cmath.rect(1, cmath.pi - (i + 0.5) * angle) for i, tip in enumerate(tips)}
    # In postorder, express each position as offset + coefficient × (the parent's position).
    coefficient = dict.fromkeys(tips, 0.0)
    for node in reversed(rooted.nodes):
        if children := rooted.children[node]:
            weights = [(n, _PENDANT_EDGE_WEIGHT if isinstance(n, str) else 1.0) for n in children]
            total = (node != rooted.root) + sum(w * (1 - coefficient[n]) for n, w in weights)
            offset[node] = sum(w * offset[n] for n, w in weights) / total
            coefficient[node] = 1 / total
    positions = {rooted.root: offset[rooted.root]}
    for node in rooted.nodes[1:]:
        positions[node] = offset[node] + coefficient[node] * positions[rooted.parent[node]]
    return {node: positions[node] for node in tree.neighbours}
