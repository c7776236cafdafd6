"""Claim 2 (Daskalakis and Roch, §3.5): two diluted subtrees share a path on each side of the root.

At a checkpoint each of the two drops at most one great-grandchild. Below each child of the
checkpoint there is a leaf within two levels, which both keep, or there are four
great-grandchildren, of which both keep at least two. Induction on the height gives a common path to
a leaf.

Uses Definition 11. The tree must have more than one leaf.
"""

from hgtref.paper.distortions.def11_diluted_subtree import is_diluted_subtree
from hgtref.paper.trees import RootedTree


def hypothesis_holds(tree: RootedTree, first: RootedTree, second: RootedTree) -> bool:
    """Return True if both are diluted subtrees of a tree that is more than a leaf."""
    return len(tree.leaves) > 1 and all(is_diluted_subtree(part, tree) for part in (first, second))


def shared_leaves(
    tree: RootedTree, first: RootedTree, second: RootedTree
) -> tuple[str, str] | None:
    """Return the smallest leaf of both subtrees under each child of the root, if each has one.

    >>> from hgtref.paper.trees import read_rooted
    >>> tree = read_rooted("(((a,b),c),d);")
    >>> shared_leaves(tree, tree.spanning("acd"), tree.spanning("bcd"))
    ('c', 'd')
    """
    sides = [tree.cluster[n] & first.leaves & second.leaves for n in tree.children[tree.root]]
    return (min(sides[0]), min(sides[1])) if sides and all(sides) else None


def conclusion_holds(tree: RootedTree, first: RootedTree, second: RootedTree) -> bool:
    """Return True if the subtrees share two paths from the root that have no edge in common."""
    return shared_leaves(tree, first, second) is not None
