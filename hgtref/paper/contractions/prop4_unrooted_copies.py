"""Proposition 4 (Daskalakis and Roch, §4.3): diluted copies can be found in unrooted genes too.

For one node, root the gene at each of its neighbours in turn and run Proposition 2 below the node.
The copy must be rooted at that node, not at a descendant (erratum E3). Different rootings can give
different roots, so a pattern has a set of roots (E2).

`root_sets` finds the whole set at once, for Theorem 1. Uses Definition 12 and Proposition 2.
"""

from hgtref.paper.distortions.def12_diluted_containment import diluted_copies
from hgtref.paper.distortions.prop2_finding_copies import find_diluted_copy
from hgtref.paper.trees import Node, RootedTree, UnrootedTree


def find_copy_at(pattern: RootedTree, gene: UnrootedTree, node: Node) -> RootedTree | None:
    """Return a real subtree rooted at `node` that copies a diluted subtree of `pattern`, if any.

    >>> from hgtref.paper.trees import read_rooted, read_unrooted
    >>> gene = read_unrooted("((a,b),c,d);")
    >>> for leaf in "ac":
    ...     print(find_copy_at(read_rooted("(a,b);"), gene, gene.neighbours[leaf][0]))
    (a,b);
    None
    """
    for neighbour in gene.neighbours[node] or (None,):  # A single leaf has no neighbour.
        copy = find_diluted_copy(pattern, gene.rooted_at(node, away_from=neighbour))
        if copy is not None and copy.root == node:
            return copy
    return None


def find_roots_by_brute_force(pattern: RootedTree, gene: UnrootedTree) -> set[Node]:
    """Return each node that some copy is rooted at, directly from the definitions.

    >>> from hgtref.paper.trees import read_rooted, read_unrooted
    >>> len(find_roots_by_brute_force(read_rooted("(a,b);"), read_unrooted("((a,c),b,d);")))
    2
    """
    rootings = (
        gene.rooted_at(n) if isinstance(n, int) else RootedTree.of(n) for n in gene.neighbours
    )
    return {
        rooting.root
        for rooting in rootings
        if any(copy.root == rooting.root for copy in diluted_copies(pattern, rooting))
    }
