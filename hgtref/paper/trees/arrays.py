"""Conversion between the reference's trees and the package's flat arrays."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.paper.trees.rooted import Node, RootedTree
from hgtref.paper.trees.unrooted import UnrootedTree


def to_forest(trees: Iterable[RootedTree | UnrootedTree]) -> Forest:
    """Convert trees to arrays, in canonical preorder, with lengths rounded to floats.

    Parameters
    ----------
    trees : iterable of RootedTree or UnrootedTree
        An unrooted tree is stored in its canonical rooting.
    """
    rooted = [tree.rooted if isinstance(tree, UnrootedTree) else tree for tree in trees]
    names = tuple(sorted({leaf for tree in rooted for leaf in tree.leaves}))
    index: dict[Node, int] = {name: position for position, name in enumerate(names)}
    start = [0]
    parent: list[int] = []
    for tree in rooted:
        node_index = {node: position for position, node in enumerate(tree.nodes)}
        parent += [NO_PARENT, *(node_index[tree.parent[node]] for node in tree.nodes[1:])]
        start.append(len(parent))
    taxon = [index.get(node, INTERNAL_NODE) for tree in rooted for node in tree.nodes]
    length = [float(tree.length.get(node, math.nan)) for tree in rooted for node in tree.nodes]
    return replace(Forest.of_topologies(names, start, parent, taxon), length=np.array(length))


def from_forest(forest: Forest) -> list[RootedTree]:
    """Convert each tree of `forest` to a `RootedTree`, rooted as it is stored.

    Raises
    ------
    InputError
        If a label appears twice in one tree.
    """
    return [_convert_tree(forest, forest.nodes(index)) for index in range(len(forest))]


def _convert_tree(forest: Forest, nodes: slice) -> RootedTree:
    taxa = forest.taxon[nodes].tolist()
    names: list[Node] = [
        index if taxon == INTERNAL_NODE else forest.names[taxon] for index, taxon in enumerate(taxa)
    ]
    lengths = [None if math.isnan(length) else length for length in forest.length[nodes].tolist()]
    rows = zip(forest.parent[nodes].tolist(), names, lengths, strict=True)
    return RootedTree.of(names[0], (row for row in rows if row[0] != NO_PARENT))
