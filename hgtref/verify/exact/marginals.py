"""Marginal distributions of the gene tree: on a subset of leaves, or without the root."""

from collections.abc import Callable, Collection, Mapping

from hgtref.paper.trees import RootedTree, UnrootedTree, unroot


def _marginalize[Part](
    distribution: Mapping[RootedTree, float], part: Callable[[RootedTree], Part]
) -> dict[Part, float]:
    total: dict[Part, float] = {}
    for tree, probability in distribution.items():
        key = part(tree)
        total[key] = total.get(key, 0) + probability
    return total


def restricted_probabilities(
    distribution: Mapping[RootedTree, float], leaves: Collection[str]
) -> dict[RootedTree, float]:
    """Return the probability of each rooted topology on some of the leaves."""
    return _marginalize(distribution, lambda tree: tree.restricted(leaves))


def unrooted_probabilities(distribution: Mapping[RootedTree, float]) -> dict[UnrootedTree, float]:
    """Return the probability of each unrooted topology."""
    return _marginalize(distribution, unroot)
