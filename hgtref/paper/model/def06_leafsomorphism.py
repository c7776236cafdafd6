"""Definition 6 (Daskalakis and Roch, §2.2): leafsomorphic trees branch in the same way.

Lengths, the order of children, and nodes with one parent and one child make no difference. The
root has no parent, so it always counts, even with a single child: Lemma 4 depends on that.
"""

from hgtref.paper.trees import RootedTree


def leafsomorphic(first: RootedTree, second: RootedTree) -> bool:
    """Return True if the trees are isomorphic, labels included, once such nodes are suppressed.

    >>> from hgtref.paper.trees import read_rooted
    >>> leafsomorphic(read_rooted("((a,b),c);"), read_rooted("((c),(b:2,((a))));"))
    True
    >>> leafsomorphic(read_rooted("((a,b),c);"), read_rooted("(a,(b,c));"))
    False
    """
    return first.suppressed().newick(lengths=False) == second.suppressed().newick(lengths=False)
