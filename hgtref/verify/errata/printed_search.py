"""Proposition 2's dynamic program exactly as published, for erratum E1."""

from collections.abc import Callable
from itertools import combinations

from hgtref.paper.distortions.def11_diluted_subtree import get_descendants_at
from hgtref.paper.model.def06_leafsomorphism import leafsomorphic
from hgtref.paper.trees import Node, RootedTree


def search_as_published(
    pattern: RootedTree, gene: RootedTree, get_subset_size: Callable[[int], int]
) -> bool:
    """Return True if a copy is found, when step 3 tries subsets of `get_subset_size(|𝒢|)`."""
    inverse: dict[Node, Node] = {leaf: leaf for leaf in pattern.leaves & gene.leaves}
    for node in reversed(pattern.nodes):
        great_grandchildren = get_descendants_at(pattern, node, 3)
        near_nodes = get_descendants_at(pattern, node, 1) + get_descendants_at(pattern, node, 2)
        leaves = [other for other in near_nodes if other in pattern.leaves]
        if (
            not near_nodes
            or get_subset_size(len(great_grandchildren)) < 0
            or not all(leaf in inverse for leaf in leaves)
        ):
            continue
        for kept in combinations(
            [other for other in great_grandchildren if other in inverse],
            get_subset_size(len(great_grandchildren)),
        ):
            tips = [*kept, *leaves]
            images = [inverse[tip] for tip in tips]
            if all(gene.mrca(u, v) not in (u, v) for u, v in combinations(images, 2)):
                ball = _label_tips(pattern.spanning(tips, node), tips)
                if leafsomorphic(ball, _label_tips(gene.spanning(images), images)):
                    inverse[node] = gene.mrca(*images)
    return pattern.root in inverse


def _label_tips(tree: RootedTree, tips: list[Node]) -> RootedTree:
    """Return the tree with its tips as leaves, labelled by their indices in `tips`."""
    name: dict[Node, Node] = {tip: str(index) for index, tip in enumerate(tips)}
    return RootedTree.of(
        tree.root, ((parent, name.get(n, n), None) for n, parent in tree.parent.items())
    )
