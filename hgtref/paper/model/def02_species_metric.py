"""Definition 2 (Daskalakis and Roch, §2.1): the species metric adds up the times along a path.

In an ultrametric tree τ(u, v) is twice the age of the leaves' most recent common ancestor.
Definition 3 defines the gene tree metric in the same way, so these functions apply to both.
"""

from collections.abc import Mapping
from itertools import combinations

from hgtref.paper.trees import Number, RootedTree
from hgtref.paper.trees.numbers import is_within

type Pair = tuple[str, str]
"""Two labels, the smaller first."""
type Metric = Mapping[Pair, Number]


def ordered(first: str, second: str) -> Pair:
    """Return two labels as the key of a `Metric`."""
    return min(first, second), max(first, second)


def leaf_metric(tree: RootedTree) -> dict[Pair, Number]:
    """Return the distance of every pair of leaves, in time O(n²).

    >>> from hgtref.paper.trees import read_rooted
    >>> print(leaf_metric(read_rooted("((a:1,b:1):1,c:2);"))["a", "c"])
    4
    """
    metric: dict[Pair, Number] = {}
    for node in tree.nodes:
        leaf_depths = [
            [(leaf, tree.depth[leaf] - tree.depth[node]) for leaf in sorted(tree.cluster[child])]
            for child in tree.children[node]
        ]
        for left, right in combinations(leaf_depths, 2):
            metric |= {
                ordered(u, v): u_depth + v_depth for u, u_depth in left for v, v_depth in right
            }
    return metric


def is_metric_of(metric: Metric, tree: RootedTree, epsilon: Number = 0) -> bool:
    """Return True if each pair of leaves, and no other, has the sum along its path, to within ε."""
    pairs = set(combinations(sorted(tree.leaves), 2))
    return metric.keys() == pairs and all(
        is_within(metric[u, v], sum(tree.length[edge] for edge in tree.path(u, v)), epsilon)
        for u, v in pairs
    )
