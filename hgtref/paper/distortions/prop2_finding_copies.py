"""Proposition 2 (Daskalakis and Roch, §3.3): a diluted copy can be found in polynomial time.

The search is a dynamic program over the pattern, in postorder. By Lemma 4, all copies of the
subtree below a node v have one root in the gene, the paper's f⁻¹(v). To find it, map the tips of
each almost 3-ball of v to their images, and test whether the images have the topology of the ball.
That takes a bounded number of MRCA queries for each v.

The paper loops over pairs (v', v). Lemma 4 leaves one v' to try for each ball, so we compute it.

Uses Definitions 12 and 13 and Lemma 4. Following erratum E1, a node with no great-grandchildren
drops none, the gene may have other leaves, and a polytomy is never resolved to make a match.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from hgtref.paper.distortions.def11_diluted_subtree import require_binary
from hgtref.paper.trees import Node, RootedTree


@dataclass(frozen=True, eq=False, repr=False)
class Placement:
    """An almost 3-ball, or a lower part of one, embedded in the gene tree."""

    root: Node
    tips: tuple[Match, ...]
    dropped: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Match:
    """All copies, in one gene, of the subtree below one node of the pattern."""

    root: Node | None
    """Their root in the gene, or None if there are no copies."""
    leaf: str | None
    """The smallest label in any of them."""
    children: tuple[Match, ...] = ()
    """The matches of the node's two children in the pattern."""
    balls: tuple[Placement, ...] = ()
    """The node's almost 3-balls that embed in the gene."""


def match_leaf(label: str, gene: RootedTree) -> Match:
    """Return the match of a pattern that is one leaf."""
    return Match(label, label) if label in gene.leaves else Match(None, None)


def match_join(left: Match, right: Match, gene: RootedTree) -> Match:
    """Return the match of a node, given those of its children."""
    balls = tuple(_place_parent(left, right, gene, levels=3))
    leaf = min((tip.leaf for ball in balls for tip in ball.tips if tip.leaf), default=None)
    return Match(balls[0].root if balls else None, leaf, (left, right), balls)


def _place_node(match: Match, gene: RootedTree, levels: int) -> list[Placement]:
    """Return the embeddings of a node that is `levels` edges above the great-grandchildren."""
    if match.children and levels:
        left, right = match.children
        return list(_place_parent(left, right, gene, levels))
    # Steps 1 and 2: a great-grandchild, or a leaf higher up, maps to its image.
    return [] if match.root is None else [Placement(match.root, (match,))]


def join_placements(first: Placement, second: Placement, gene: RootedTree) -> Placement | None:
    """Embed the parent of two siblings at their MRCA, or return None if that is invalid.

    It is valid if neither root is an ancestor of the other, and at most one tip is dropped.
    """
    root = gene.mrca(first.root, second.root)
    dropped = first.dropped + second.dropped
    if dropped <= 1 and root not in (first.root, second.root):
        return Placement(root, first.tips + second.tips, dropped)
    return None


def _place_parent(left: Match, right: Match, gene: RootedTree, levels: int) -> Iterator[Placement]:
    """Yield the embeddings of the parent of two nodes (step 3)."""
    lefts, rights = _place_node(left, gene, levels - 1), _place_node(right, gene, levels - 1)
    yield from filter(None, (join_placements(*pair, gene) for pair in product(lefts, rights)))
    if levels == 1:  # Its children are great-grandchildren, so either may be dropped.
        yield from (Placement(kept.root, kept.tips, dropped=1) for kept in lefts + rights)


def match_pattern(pattern: RootedTree, gene: RootedTree) -> Match:
    """Return the match of a whole pattern."""
    require_binary(pattern)
    matches: dict[Node, Match] = {}
    for node in reversed(pattern.nodes):
        if isinstance(node, str):
            matches[node] = match_leaf(node, gene)
        else:
            left, right = pattern.children[node]
            matches[node] = match_join(matches[left], matches[right], gene)
    return matches[pattern.root]


def copy_leaves(match: Match, *, every_copy: bool) -> set[str]:
    """Return the leaves of one copy, or those that are in any copy."""
    leaves = set()
    queue = [match]
    for current in queue:
        if isinstance(current.root, str):
            leaves.add(current.root)
        balls = current.balls if every_copy else current.balls[:1]
        queue.extend({tip for ball in balls for tip in ball.tips})
    return leaves


def find_diluted_copy(pattern: RootedTree, gene: RootedTree) -> RootedTree | None:
    """Return a real subtree of `gene` that copies a diluted subtree of `pattern`, if there is one.

    Parameters
    ----------
    pattern : RootedTree
        A binary tree.
    gene : RootedTree
        The tree to search. It may have polytomies, and other leaves.

    Raises
    ------
    InputError
        If `pattern` is not binary.

    Examples
    --------
    The leaf b was transferred, and the copy drops it:

    >>> from hgtref.paper.trees import read_rooted
    >>> print(find_diluted_copy(read_rooted("(((a,b),c),d);"), read_rooted("((a,c),(b,d));")))
    ((a,c),(d));
    """
    leaves = copy_leaves(match_pattern(pattern, gene), every_copy=False)
    return gene.spanning(leaves) if leaves else None
