"""Lemma 2 (Daskalakis and Roch, §3.1): single linkage on the medians builds a truncation.

Hypothesis: the estimate is accurate as in Lemma 1, and ε < τ_min·μ/2. Conclusion: joining the two
closest clusters until none are within d0 − ε gives a (d0, ε)-truncation.

Uses Lemma 1 and Definition 10. Equation (5) is read as in erratum E7.
"""

from itertools import product

from hgtref.paper.distortions.def10_truncation import is_truncation
from hgtref.paper.distortions.lemma01_median_distances import metric_is_accurate
from hgtref.paper.model.def02_species_metric import Metric, ordered
from hgtref.paper.trees import Cluster, Number, RootedTree, join


def build_truncation(estimate: Metric, reach: Number, epsilon: Number) -> list[RootedTree]:
    """Run single linkage up to distance d0 − ε, and return the trees in order of their names.

    >>> print(*build_truncation({("a", "b"): 2, ("a", "c"): 4, ("b", "c"): 4}, 3, 0))
    (a,b); c;
    """
    forest = {leaf: RootedTree.of(leaf) for leaf in {leaf for pair in estimate for leaf in pair}}
    distance = dict(estimate)
    while distance:
        first, second = min(distance, key=lambda pair: (distance[pair], pair))
        if distance.pop((first, second)) > reach - epsilon:
            break
        forest[first] = join(forest[first], forest.pop(second))
        for other in forest.keys() - {first}:  # Equation (4).
            pair = ordered(first, other)
            distance[pair] = min(distance[pair], distance.pop(ordered(second, other)))
    return [forest[name] for name in sorted(forest)]


def predicted_clusters(
    estimate: Metric, species: RootedTree, reach: Number, epsilon: Number
) -> set[Cluster]:
    """Return equation (5): the leaves, and each cluster whose two children are within d0 − ε."""
    return {
        species.cluster[node]
        for node, child_nodes in species.children.items()
        if not child_nodes
        or any(
            estimate[ordered(u, v)] <= reach - epsilon
            for u, v in product(species.cluster[child_nodes[0]], species.cluster[child_nodes[1]])
        )
    }


def hypothesis_holds(
    estimate: Metric,
    species: RootedTree,
    reach: Number,
    epsilon: Number,
    substitution_rate: Number = 1,
) -> bool:
    """Return True if the lemma applies."""
    return (
        0 <= epsilon < reach
        and 2 * epsilon < substitution_rate * min(species.length.values())
        and metric_is_accurate(estimate, species, reach, epsilon, substitution_rate)
    )


def conclusion_holds(
    estimate: Metric,
    species: RootedTree,
    reach: Number,
    epsilon: Number,
    substitution_rate: Number = 1,
) -> bool:
    """Return True if single linkage gives a (d0, ε)-truncation."""
    forest = build_truncation(estimate, reach, epsilon)
    return is_truncation(forest, species, reach, epsilon, substitution_rate)
