"""Lemma 4 (Daskalakis and Roch, §3.5): all copies of a pattern in a rooted tree have one root.

By Claim 2 any two copies have two leaves in common that are on opposite sides of the root in both.
So both roots are those leaves' MRCA. A copy therefore maps a species node to one gene node.

Uses Definition 12 and Claim 2. It does not extend to unrooted trees: see erratum E2.
"""

from hgtref.paper.distortions.def12_diluted_containment import diluted_copies
from hgtref.paper.trees import Node, RootedTree


def copy_roots(pattern: RootedTree, gene: RootedTree) -> set[Node]:
    """Return the roots of all copies, by brute force.

    >>> from hgtref.paper.trees import read_rooted
    >>> gene = read_rooted("(((a,c),b),d);")
    >>> copy_roots(read_rooted("(a,b);"), gene) == {gene.mrca("a", "b")}
    True
    """
    return {copy.root for copy in diluted_copies(pattern, gene)}


def root_is_unique(pattern: RootedTree, gene: RootedTree) -> bool:
    """Return True if there is at most one such root."""
    return len(copy_roots(pattern, gene)) <= 1
