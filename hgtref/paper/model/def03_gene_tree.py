"""Definition 3 (Daskalakis and Roch, §2.1): a gene tree is the history of one gene.

It has the species' leaves, but its own topology, and its lengths (ω_g) count substitutions, not
time. A node may have a single child, where the gene crossed from one species edge to the next.

The raw outcome of Definition 4 need not meet this definition until it is pruned: erratum E5.
"""

import math

from hgtref.paper.trees import RootedTree


def is_gene_tree(tree: RootedTree, species: RootedTree) -> bool:
    """Return True if a tree could be the history of a gene of these species.

    >>> from hgtref.paper.trees import read_rooted
    >>> species = read_rooted("((a:1,b:1):1,c:2);")
    >>> is_gene_tree(read_rooted("((a:1):1,(b:3,c:1):1);"), species)
    True
    >>> is_gene_tree(read_rooted("(a:1,b:1,c:1);"), species)
    False
    """
    internal = (node for node in tree.parent if isinstance(node, int))
    return (
        tree.leaves == species.leaves
        and len(tree.children[tree.root]) == 2
        and all(len(tree.children[node]) in (1, 2) for node in internal)
        and tree.has_lengths
        and all(0 < length < math.inf for length in tree.length.values())
    )
