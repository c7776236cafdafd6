"""Definition 13 (Daskalakis and Roch, §3.5): the 3-ball of a node is the next three levels down.

An almost 3-ball lacks at most one of the great-grandchildren. Every diluted subtree is a union
of almost 3-balls. A node has at most nine, so Proposition 2 can enumerate them.
"""

from hgtref.paper.distortions.def11_diluted_subtree import get_descendants_at
from hgtref.paper.model.def05_real_subtree import is_subtree
from hgtref.paper.trees import Node, RootedTree


def three_ball(tree: RootedTree, node: Node) -> RootedTree:
    """Return a node with its children, grandchildren and great-grandchildren (B_T(u, 3))."""
    return tree.induced(
        node, (n for levels in (1, 2, 3) for n in get_descendants_at(tree, node, levels))
    )


def almost_three_balls(tree: RootedTree, node: Node) -> list[RootedTree]:
    """Return the 3-ball, and then the 3-ball without each great-grandchild in turn.

    >>> from hgtref.paper.trees import read_rooted
    >>> tree = read_rooted("(((a,b),c),d);")
    >>> print(*almost_three_balls(tree, tree.root))
    (((a,b),c),d); (((b),c),d); (((a),c),d);
    """
    ball = three_ball(tree, node)
    return [
        ball.induced(node, (other for other in ball.nodes if other != dropped))
        for dropped in (None, *get_descendants_at(tree, node, 3))
    ]


def is_almost_three_ball(part: RootedTree, tree: RootedTree, node: Node) -> bool:
    """Return True if `part`, which shares its node ids with `tree`, is an almost 3-ball."""
    ball = three_ball(tree, node)
    missing = set(ball.nodes) - set(part.nodes)
    return is_subtree(part, ball) and [ball.level[lost] for lost in missing] in ([], [3])
