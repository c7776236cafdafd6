"""Definition 12 (Daskalakis and Roch, §3.2): a tree contains a diluted subtree of a pattern.

It does so if one of its real subtrees is leafsomorphic to a diluted subtree of the pattern. Such
a real subtree is called a copy. This module searches for copies by brute force, directly from the
definitions; Proposition 2 is the polynomial algorithm that it checks.

Uses Definitions 5, 6 and 11.
"""

from collections.abc import Iterator

from hgtref.paper.distortions.def11_diluted_subtree import diluted_subtrees, is_diluted_subtree
from hgtref.paper.model.def05_real_subtree import is_real_subtree
from hgtref.paper.model.def06_leafsomorphism import leafsomorphic
from hgtref.paper.trees import RootedTree


def is_diluted_copy(part: RootedTree, pattern: RootedTree, tree: RootedTree) -> bool:
    """Return True if `part` is a real subtree of `tree` that copies a diluted subtree of `pattern`.

    Only one subtree of the pattern has the right leaves, so this takes polynomial time.
    """
    if not (is_real_subtree(part, tree) and part.leaves <= pattern.leaves):
        return False
    original = pattern.spanning(part.leaves, pattern.root)
    return is_diluted_subtree(original, pattern) and leafsomorphic(part, original)


def diluted_copies(pattern: RootedTree, tree: RootedTree) -> Iterator[RootedTree]:
    """Yield every copy in `tree` of a diluted subtree of `pattern`."""
    for diluted in diluted_subtrees(pattern):
        if diluted.leaves <= tree.leaves:
            # A real subtree on these leaves that starts above their MRCA has a root with one
            # child, which no diluted subtree has. So this is the only candidate.
            candidate = tree.spanning(diluted.leaves)
            if leafsomorphic(candidate, diluted):
                yield candidate


def contains_diluted(pattern: RootedTree, tree: RootedTree) -> bool:
    """Return True if `tree` contains a diluted subtree of `pattern`.

    >>> from hgtref.paper.trees import read_rooted
    >>> contains_diluted(read_rooted("(((a,b),c),d);"), read_rooted("((a,c),(b,d));"))
    True
    >>> contains_diluted(read_rooted("((a,b),c);"), read_rooted("((a,c),b);"))
    False
    """
    return next(diluted_copies(pattern, tree), None) is not None
