"""Neighbour joining (Saitou and Nei, 1987), the last step of both baselines.

It returns the true tree for any tree metric, ultrametric or not. It always resolves fully: among
tied pairs it takes the smallest pair of names. Sums run in order of names, so that a port
in floating point can agree to the last bit.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from operator import add

from hgtref.paper.model.def02_species_metric import Metric, ordered
from hgtref.paper.trees import RootedTree, UnrootedTree, join, unroot


def join_neighbours(metric: Metric, taxa: Sequence[str]) -> UnrootedTree:
    """Return a binary tree on the taxa, given a finite distance for each pair of them."""
    forest = {taxon: RootedTree.of(taxon) for taxon in sorted(taxa)}
    distance = dict(metric)
    while len(forest) > 3:
        total = {
            name: reduce(add, (distance[ordered(name, other)] for other in forest if other != name))
            for name in forest
        }
        _, first, second = min(
            ((len(forest) - 2) * distance[u, v] - total[u] - total[v], u, v)
            for u, v in combinations(forest, 2)
        )
        forest[first] = join(forest[first], forest.pop(second))
        for other in forest.keys() - {first}:
            distance_sum = distance[ordered(first, other)] + distance[ordered(second, other)]
            distance[ordered(first, other)] = (distance_sum - distance[first, second]) / 2
    return unroot(join(*forest.values()))
