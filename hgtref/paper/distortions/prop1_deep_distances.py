"""Proposition 1 (Daskalakis and Roch, §3.2): diluted copies measure distances deep in the tree.

If diluted subtrees below u and v are conserved, their leaves' genes pass through u and v, and the
argument of Lemma 1 can start from there. Any other copy has the same root, by Lemma 4, and in an
ultrametric gene tree every leaf of it is as far from that root.

Uses Lemmas 1, 3 and 4 and Definition 9. The heights of u and v must be close: erratum E9.
"""

from itertools import product

from hgtref.paper.distortions.concentration import compute_event_probability
from hgtref.paper.distortions.lemma01_median_distances import distance_is_accurate
from hgtref.paper.distortions.lemma03_conserved_subtrees import conservation_bound
from hgtref.paper.distortions.prop2_finding_copies import copy_leaves, match_pattern
from hgtref.paper.model.def01_species_phylogeny import height
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.model.def08_bounded_rates import Bounds
from hgtref.paper.trees import Node, Number, RootedTree
from hgtref.paper.trees.numbers import is_within


def hypothesis_holds(species: RootedTree, first: Node, second: Node, max_time: Number) -> bool:
    """Return True if neither node is above the other, and their heights are within `max_time`.

    Theorem 2 needs τ_max + ε/μ here. `gene_error_bound` holds for anything up to 2·τ_max.
    """
    return species.mrca(first, second) not in (first, second) and is_within(
        species.depth[first], species.depth[second], max_time
    )


def copies_are_accurate(
    species: RootedTree,
    first: Node,
    second: Node,
    gene: RootedTree,
    reach: Number,
    epsilon: Number,
    substitution_rate: Number = 1,
) -> bool:
    """Return True if a distorted gene has copies for both nodes, whose leaves are all accurate.

    `reach` is d0, and is measured between the nodes, not between their leaves.

    >>> from hgtref.paper.trees import read_rooted
    >>> species = read_rooted("((a:1,b:1):1,c:2);")
    >>> copies_are_accurate(species, species.mrca("a", "b"), "c", species, reach=3, epsilon=0)
    True
    """
    first_leaves, second_leaves = (
        copy_leaves(match_pattern(subtree_below(species, node), gene), every_copy=True)
        for node in (first, second)
    )
    height_sum = substitution_rate * (height(species, first) + height(species, second))
    true_distance = height_sum + substitution_rate * species.distance(first, second)
    return bool(first_leaves and second_leaves) and all(
        distance_is_accurate(gene.distance(u, v), true_distance, height_sum + reach, epsilon)
        for u, v in product(first_leaves, second_leaves)
    )


def gene_error_bound(bounds: Bounds, reach: Number, levels: int | None = None) -> float:
    """Return η, an upper bound on the probability that `copies_are_accurate` is false.

    Either of two diluted subtrees may be lost, or a recipient may fall on the two lineages above
    them, for a total time of at most d0/μ + τ_max. `levels` is as in Lemma 3.
    """
    loss_probability = 1 - conservation_bound(bounds.edge_weight, levels)
    exposure = reach / bounds.substitution_rate.low + bounds.time.high
    return min(
        1.0,
        2 * loss_probability
        + compute_event_probability(float(bounds.transfer_rate.high * exposure)),
    )
