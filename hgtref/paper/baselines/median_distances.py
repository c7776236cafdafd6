"""Median distances, after Kim and Salisbury (2001): one median for each pair, and then a tree.

This is Lemma 1's estimate used at every distance. It is accurate if most genes have no transfer on
the path between any two leaves, which fails for long paths at a constant rate.

Distances are sums of branch lengths, unscaled, if every gene has them all, and otherwise numbers of
edges. A pair's median is over the genes that have both; a pair that no gene has is given the
largest median. Neighbour joining makes the tree, which is always fully resolved.
"""

import math
from collections.abc import Sequence

from hgtref.paper.baselines.neighbour_joining import join_neighbours
from hgtref.paper.contractions.lemma05_median_graph_distances import median_graph_metric
from hgtref.paper.distortions.agglomeration import taxa_of
from hgtref.paper.distortions.lemma01_median_distances import median_metric
from hgtref.paper.trees import RootedTree, UnrootedTree, unroot


def median_tree(genes: Sequence[RootedTree]) -> UnrootedTree:
    """Return the neighbour-joining tree of the median distances.

    Parameters
    ----------
    genes : sequence of RootedTree
        Gene trees, with or without lengths. They may lack species.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted
    >>> texts = ["((a,b),(c,d));", "((a,c),(b,d));", "(((a,b),c),d);"]
    >>> print(median_tree([read_rooted(text) for text in texts]))
    (a,b,(c,d));
    """
    if all(gene.has_lengths for gene in genes):
        medians = median_metric(genes)
    else:
        medians = median_graph_metric([unroot(gene) for gene in genes])
    largest = max((value for value in medians.values() if value < math.inf), default=0)
    metric = {pair: min(value, largest) for pair, value in medians.items()}
    return join_neighbours(metric, taxa_of(genes))
