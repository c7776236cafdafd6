"""Proposition 2 and Theorem 2 with deeper dilution.

All copies of a pattern in a rooted gene tree have one root (Lemma 4), so each tip of a checkpoint
has at most one image. One step of the search is then a maximum-weight rooted agreement subtree on
at most 2^k tips, found by dynamic programming with O(4^k) MRCA queries.

Theorem 2's algorithm and proof are otherwise unchanged. Its "arbitrary leaf" of a copy is chosen
recursively: a leaf represents itself, and an internal node takes the least representative of any
tip in a copy that keeps the greatest weight of that node's tips.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from typing import NamedTuple

from hgtref.paper.beyond.deeper_dilution import is_majority, validate_depth
from hgtref.paper.beyond.deeper_survival import compute_survival_bound
from hgtref.paper.distortions import theorem2_single_linkage
from hgtref.paper.distortions.def11_diluted_subtree import require_binary
from hgtref.paper.trees import Node, RootedTree

EXPOSED_EDGES = 4
"""The time, in units of τ_max, for which Proposition 1 needs two lineages free of recipients."""


class Agreement(NamedTuple):
    """A set of tips on which the pattern and the gene tree agree."""

    root: Node
    """The MRCA of the tips' images."""
    weight: int
    leaf: str
    """The least of the tips' representatives."""


@dataclass(frozen=True)
class Match:
    """The search state of one pattern node in one gene tree."""

    agreements: Sequence[Sequence[Agreement]]
    """Entry j holds the best agreement at each gene node, when the tips are j levels below.

    Entry 0 is the node's own copy as a checkpoint, of weight 1, or is empty.
    """

    @property
    def root(self) -> Node | None:
        """The root of the copies, or None if there are none."""
        return next((copy.root for copy in self.agreements[0]), None)

    @property
    def leaf(self) -> str | None:
        """The representative leaf, or None if there are no copies."""
        return next((copy.leaf for copy in self.agreements[0]), None)


def match_leaf(label: str, gene: RootedTree, depth: int) -> Match:
    """Return the match of a pattern that is one leaf."""
    present = gene.leaves & {label}
    return Match([[Agreement(leaf, 2**j, leaf) for leaf in present] for j in range(depth)])


def match_join(left: Match, right: Match, gene: RootedTree, depth: int) -> Match:
    """Return the match of a pattern node, given those of its children."""
    left_majorities, right_majorities = (
        [agreement for agreement in child.agreements[-1] if is_majority(agreement.weight, depth)]
        for child in (left, right)
    )
    copies = _select_best(_iter_joins(left_majorities, right_majorities, gene))
    agreements = [[copy._replace(weight=1) for copy in copies]]
    for j in range(depth - 1):  # Between checkpoints, either child may be dropped.
        sides = left.agreements[j], right.agreements[j]
        agreements.append(_select_best(chain(_iter_joins(*sides, gene), *sides)))
    return Match(agreements)


def _iter_joins(
    lefts: Sequence[Agreement], rights: Sequence[Agreement], gene: RootedTree
) -> Iterator[Agreement]:
    """Yield the union of each two agreements of which neither root is above the other."""
    for left, right in product(lefts, rights):
        root = gene.mrca(left.root, right.root)
        if root not in (left.root, right.root):
            yield Agreement(root, left.weight + right.weight, min(left.leaf, right.leaf))


def _select_best(agreements: Iterable[Agreement]) -> list[Agreement]:
    """Return the heaviest agreement at each root, with ties broken by the least leaf."""
    best: dict[Node, Agreement] = {}
    for agreement in sorted(agreements, key=lambda candidate: (-candidate.weight, candidate.leaf)):
        best.setdefault(agreement.root, agreement)
    return list(best.values())


def match_pattern(pattern: RootedTree, gene: RootedTree, depth: int) -> Match:
    """Return the match of a whole pattern.

    Raises
    ------
    InputError
        If `pattern` is not binary, or `depth` is less than 1.
    """
    require_binary(pattern)
    validate_depth(depth)
    matches: dict[Node, Match] = {}
    for node in reversed(pattern.nodes):
        if isinstance(node, str):
            matches[node] = match_leaf(node, gene, depth)
        else:
            left, right = map(matches.pop, pattern.children[node])
            matches[node] = match_join(left, right, gene, depth)
    return matches[pattern.root]


def find_copy_root(pattern: RootedTree, gene: RootedTree, depth: int) -> Node | None:
    """Return the root of the copies in `gene` of diluted subtrees of `pattern`, or None.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted
    >>> pattern, gene = read_rooted("(((a,b),c),d);"), read_rooted("((a,c),(b,d));")
    >>> [find_copy_root(pattern, gene, depth) == gene.root for depth in (2, 3)]
    [False, True]
    """
    return match_pattern(pattern, gene, depth).root


def link_clusters(genes: Sequence[RootedTree], depth: int) -> theorem2_single_linkage.Linkage:
    """Run Theorem 2's algorithm with checkpoints `depth` levels apart.

    Parameters
    ----------
    genes : sequence of RootedTree
        Rooted gene trees with branch lengths.
    depth : int
        The dilution depth, at least 1.
    """
    validate_depth(depth)
    return theorem2_single_linkage.link_clusters(
        genes,
        match_leaf=partial(match_leaf, depth=depth),
        match_join=partial(match_join, depth=depth),
    )


def compute_vote_error_bound(edge_weight: float, depth: int, levels: int | None = None) -> float:
    """Return an upper bound η on the probability that a gene is wrong or abstains on a pair.

    Proposition 1 needs two open diluted subtrees, and no recipient on the lineages above them for
    a time of 4·τ_max. The three events concern disjoint edges, so they are independent. The
    parameters are those of `compute_survival_bound`.

    Examples
    --------
    >>> round(compute_vote_error_bound(0.02, depth=5), 2)
    0.33
    """
    survival = compute_survival_bound(edge_weight, depth, levels)
    return 1 - survival**2 * math.exp(-EXPOSED_EDGES * edge_weight)
