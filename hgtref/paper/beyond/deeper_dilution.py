"""Deeper dilution: a variant of Definitions 11 and 12 that tolerates a higher HGT rate.

For a dilution depth k, the checkpoints are the nodes at levels 0, k, 2k, … The tips of a checkpoint
are its descendants k levels down, of weight 1, and the leaves j < k levels down, of weight 2^(k−j).
Whatever the tree's shape, the tips under each child of the checkpoint weigh 2^(k−1) in total. A
diluted subtree keeps more than half of that weight under each child of each checkpoint it keeps.

Two majorities intersect, so two diluted subtrees share a tip under each child of the root, and by
induction a leaf. That is Claim 2, which is all that Lemma 4 uses.

Depths 1 and 2 keep every leaf. No depth gives the paper's rule. This module is the definition and
its brute force; `deeper_theorem1` and `deeper_theorem2` search in polynomial time.
"""

from collections.abc import Iterator
from itertools import chain, combinations, product

from hgtref.errors import InputError
from hgtref.paper.distortions.def11_diluted_subtree import require_binary
from hgtref.paper.model.def05_real_subtree import is_real_subtree
from hgtref.paper.model.def06_leafsomorphism import leafsomorphic
from hgtref.paper.trees import Node, RootedTree


def validate_depth(depth: int) -> None:
    """Raise `InputError` if the dilution depth is less than 1."""
    if depth < 1:
        raise InputError(f"depth must be >= 1, got {depth}")


def is_majority(weight: int, depth: int) -> bool:
    """Return True if `weight` is more than half of the tip weight under a checkpoint's child."""
    return 4 * weight > 1 << depth


def compute_tip_weights(tree: RootedTree, child: Node, depth: int) -> dict[Node, int]:
    """Return the tips under one child of a checkpoint, with their weights.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted
    >>> tree = read_rooted("(((a,b),c),d);")
    >>> compute_tip_weights(tree, tree.mrca("a", "c"), depth=3)
    {'a': 1, 'b': 1, 'c': 2}
    """
    weights = {child: 1}
    for _ in range(depth - 1):
        weights = {
            tip: 1 if tree.children[node] else 2 * weight
            for node, weight in weights.items()
            for tip in tree.children[node] or (node,)
        }
    return weights


def is_diluted_subtree(part: RootedTree, tree: RootedTree, depth: int) -> bool:
    """Return True if `part` is a diluted subtree of `tree` at this dilution depth.

    Parameters
    ----------
    part : RootedTree
        A candidate that shares its node numbers with `tree`.
    tree : RootedTree
        A rooted binary tree.
    depth : int
        The number of levels between checkpoints.

    Raises
    ------
    InputError
        If `tree` is not binary, or `depth` is less than 1.
    """
    require_binary(tree)
    validate_depth(depth)
    if part.root != tree.root or not is_real_subtree(part, tree):
        return False
    sides = (
        compute_tip_weights(tree, child, depth)
        for node in part.nodes
        if part.level[node] % depth == 0
        for child in tree.children[node]
    )
    return all(
        is_majority(sum(weight for tip, weight in side.items() if tip in part.level), depth)
        for side in sides
    )


def iter_diluted_subtrees(tree: RootedTree, depth: int) -> Iterator[RootedTree]:
    """Yield every diluted subtree once. There are exponentially many.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted
    >>> print(*sorted(map(str, iter_diluted_subtrees(read_rooted("(((a,b),c),d);"), depth=3))))
    (((a),c),d); (((a,b),c),d); (((b),c),d);
    """
    require_binary(tree)
    validate_depth(depth)
    # Each entry is the leaves kept so far and the kept tips that are still to be expanded.
    stack: list[tuple[tuple[str, ...], tuple[Node, ...]]] = [((), (tree.root,))]
    while stack:
        leaves, tips = stack.pop()
        if not tips:
            yield tree.spanning(leaves)
        elif isinstance(tips[0], str):
            stack.append(((*leaves, tips[0]), tips[1:]))
        else:
            sides = (_iter_majorities(tree, child, depth) for child in tree.children[tips[0]])
            stack.extend((leaves, (*chain(*kept), *tips[1:])) for kept in product(*sides))


def _iter_majorities(tree: RootedTree, child: Node, depth: int) -> Iterator[tuple[Node, ...]]:
    """Yield each set of tips that may be kept under one child of a checkpoint."""
    weights = compute_tip_weights(tree, child, depth)
    for size, _ in enumerate(weights, start=1):
        for tips in combinations(weights, size):
            if is_majority(sum(weights[tip] for tip in tips), depth):
                yield tips


def iter_diluted_copies(pattern: RootedTree, gene: RootedTree, depth: int) -> Iterator[RootedTree]:
    """Yield each real subtree of `gene` that is leafsomorphic to a diluted subtree of `pattern`.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted
    >>> pattern, gene = read_rooted("(((a,b),c),d);"), read_rooted("((a,c),(b,d));")
    >>> print(*iter_diluted_copies(pattern, gene, depth=3))
    ((a,c),(d));
    """
    for diluted in iter_diluted_subtrees(pattern, depth):
        if diluted.leaves <= gene.leaves:
            candidate = gene.spanning(diluted.leaves)
            if leafsomorphic(candidate, diluted):
                yield candidate
