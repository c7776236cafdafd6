"""Definition 5 (Daskalakis and Roch, §2.2): a real subtree ends only at true leaves.

It may leave out any branches, but every path that it starts must run down to a leaf of the whole
tree. So a root and a set of leaves below it determine a real subtree.
"""

from collections.abc import Iterator
from itertools import combinations

from hgtref.paper.trees import Node, RootedTree


def is_subtree(part: RootedTree, tree: RootedTree) -> bool:
    """Return True if `part` is made of nodes and edges of `tree`, under the same node ids."""
    return part.root in tree.children and part.parent.items() <= tree.parent.items()


def is_real_subtree(part: RootedTree, tree: RootedTree) -> bool:
    """Return True if `part` is a subtree of `tree` whose every tip is a leaf of `tree`."""
    tips = (node for node in part.nodes if not part.children[node])
    return is_subtree(part, tree) and all(tip in tree.leaves for tip in tips)


def subtree_below(tree: RootedTree, node: Node) -> RootedTree:
    """Return a node with everything below it (u↓T)."""
    return tree.induced(node, tree.descendants(node))


def iter_real_subtrees(tree: RootedTree) -> Iterator[RootedTree]:
    """Yield every real subtree. There are exponentially many.

    >>> from hgtref.paper.trees import read_rooted
    >>> print(*iter_real_subtrees(read_rooted("(a,b);")))
    (a); (b); (a,b); a; b;
    """
    for root in tree.nodes:
        descendant_leaves = sorted(tree.cluster[root])
        for size in range(1, len(descendant_leaves) + 1):
            for leaves in combinations(descendant_leaves, size):
                yield tree.spanning(leaves, root)
