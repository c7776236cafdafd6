"""Definition 11 (Daskalakis and Roch, §3.2): a diluted subtree loses one branch in eight at most.

Call a node a checkpoint if its level is a multiple of 3. Each checkpoint that is kept keeps all
its children and grandchildren, and all its great-grandchildren but at most one. Under this rule
one survives a constant rate of transfer (Lemma 3), and any two overlap (Claim 2).
"""

from collections.abc import Iterator

from hgtref.errors import InputError
from hgtref.paper.model.def05_real_subtree import is_subtree
from hgtref.paper.trees import Node, RootedTree


def require_binary(pattern: RootedTree) -> None:
    """Raise `InputError` unless `pattern` is binary."""
    if not pattern.is_binary:
        raise InputError("`pattern` must be a rooted binary tree to have diluted subtrees")


def get_descendants_at(tree: RootedTree, node: Node, levels: int) -> list[Node]:
    """Return the descendants of `node` that are exactly `levels` edges below it."""
    nodes = [node]
    for _ in range(levels):
        nodes = [child for parent in nodes for child in tree.children[parent]]
    return nodes


def is_diluted_subtree(part: RootedTree, tree: RootedTree) -> bool:
    """Return True if `part`, which shares its node ids with `tree`, meets the definition."""
    require_binary(tree)
    if part.root != tree.root or not is_subtree(part, tree):
        return False
    return all(
        len(get_descendants_at(tree, node, levels)) - len(get_descendants_at(part, node, levels))
        <= max_dropped
        for node in part.nodes
        if part.level[node] % 3 == 0
        for levels, max_dropped in ((1, 0), (2, 0), (3, 1))
    )


def diluted_subtrees(tree: RootedTree) -> Iterator[RootedTree]:
    """Yield every diluted subtree, once. There are exponentially many.

    >>> from hgtref.paper.trees import read_rooted
    >>> print(*sorted(map(str, diluted_subtrees(read_rooted("(((a,b),c),d);")))))
    (((a),c),d); (((a,b),c),d); (((b),c),d);
    """
    require_binary(tree)
    # Each stack entry is the nodes kept so far, and the checkpoints still to be decided.
    stack: list[tuple[list[Node], list[Node]]] = [([], [tree.root])]
    while stack:
        kept, checkpoints = stack.pop()
        if not checkpoints:
            yield tree.induced(tree.root, kept)
            continue
        node, *pending = checkpoints
        kept = [*kept, node, *get_descendants_at(tree, node, 1), *get_descendants_at(tree, node, 2)]
        great_grandchildren = get_descendants_at(tree, node, 3)
        for dropped in (None, *great_grandchildren):
            stack.append(
                (kept, pending + [other for other in great_grandchildren if other != dropped])
            )
