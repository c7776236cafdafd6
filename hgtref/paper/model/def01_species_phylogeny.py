"""Definition 1 (Daskalakis and Roch, §2.1): a species phylogeny is a dated, binary, rooted tree.

Each edge carries a positive time (τ), and all leaves are equally far from the root: the tree is
ultrametric. This defines which lineages are contemporaneous, and so can exchange genes.
"""

import math

from hgtref.errors import InputError
from hgtref.paper.trees import Node, Number, RootedTree
from hgtref.paper.trees.numbers import is_equal


def is_ultrametric(tree: RootedTree) -> bool:
    """Return True if the tree has lengths that put every leaf at the same depth."""
    if not tree.has_lengths:
        return False
    depths = [tree.depth[leaf] for leaf in tree.leaves]
    return is_equal(min(depths), max(depths))


def flaw(tree: RootedTree) -> str | None:
    """Return the first condition of the definition that `tree` violates, or None."""
    if len(tree.leaves) < 2 or not tree.is_binary:
        return "a species tree must be rooted and binary, with at least two species"
    if not tree.has_lengths or not all(0 < time < math.inf for time in tree.length.values()):
        return "a species tree needs a positive time on every branch"
    if not is_ultrametric(tree):
        return "a species tree must be ultrametric: all its leaves equally far from the root"
    return None


def is_species_phylogeny(tree: RootedTree) -> bool:
    """Return True if a tree meets the definition.

    >>> from hgtref.paper.trees import read_rooted
    >>> is_species_phylogeny(read_rooted("((a:1,b:1):1,c:2);"))
    True
    >>> is_species_phylogeny(read_rooted("((a:1,b:1):1,c:1);"))
    False
    """
    return flaw(tree) is None


def require_species_phylogeny(tree: RootedTree) -> None:
    """Raise `InputError`, with the reason, unless the tree meets the definition."""
    if reason := flaw(tree):
        raise InputError(reason)


def height(tree: RootedTree, node: Node) -> Number:
    """Return the time from a node of an ultrametric tree to the present."""
    return tree.depth[min(tree.cluster[node])] - tree.depth[node]
