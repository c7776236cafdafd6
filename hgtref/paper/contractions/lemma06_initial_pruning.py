"""Lemma 6 (Daskalakis and Roch, §4.1): the pairs at median distance 2 are the cherries.

Hypothesis: the estimate is accurate as in Lemma 5, with d0 = 2. Conclusion: those pairs form a
pruning with two edges for each cherry of the unrooted species tree.

Uses Lemma 5 and Definition 14. With three species the cherries overlap: erratum E15.
"""

from hgtref.paper.contractions.def14_pruning import is_pruning, size
from hgtref.paper.contractions.lemma05_median_graph_distances import (
    graph_metric,
    graph_metric_is_accurate,
)
from hgtref.paper.model.def02_species_metric import Metric
from hgtref.paper.trees import RootedTree, UnrootedTree, join

CHERRY_DISTANCE = 2
"""The graph distance across a cherry."""


def initial_pruning(estimate: Metric) -> list[RootedTree]:
    """Return a cherry for each pair at distance 2, in order.

    >>> from hgtref.paper.trees import read_unrooted
    >>> print(*initial_pruning(graph_metric(read_unrooted("((((a,b),c),d),e);"))))
    (a,b); (d,e);
    """
    pairs = sorted(pair for pair, distance in estimate.items() if distance == CHERRY_DISTANCE)
    return [join(*map(RootedTree.of, pair)) for pair in pairs]


def hypothesis_holds(estimate: Metric, species: UnrootedTree) -> bool:
    """Return True if the lemma applies."""
    return len(species.leaves) >= 4 and graph_metric_is_accurate(estimate, species, CHERRY_DISTANCE)


def conclusion_holds(estimate: Metric, species: UnrootedTree) -> bool:
    """Return True if `initial_pruning` is a D-pruning, for D twice the number of cherries."""
    forest = initial_pruning(estimate)
    cherry_count = list(graph_metric(species).values()).count(CHERRY_DISTANCE)
    return is_pruning(forest, species) and size(forest) == 2 * cherry_count
