"""Lemma 3 for deeper dilution: the probability that a diluted subtree has no recipient.

An edge is open with probability at least p = e^(−a), independently, where a = λ_max·τ_max. Let W be
the weight of the tips under one child of a checkpoint that are reached by open edges and survive in
turn. If each tip survives with probability at least q, the checkpoint survives with at least

    g(p, q) = P(W > 2^(k−2))²,

where W is taken on the complete tree. That tree is the worst case: a leaf above the tips' level
weighs as much as a complete subtree in which nothing is lost. Survival is an increasing event, so g
increases in p and q. Hence if g(p, q) ≥ q, induction on the height shows that every node of every
binary tree survives with probability at least q. `is_survival_certified` checks that inequality.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from fractions import Fraction
from itertools import product

from hgtref.paper.beyond.deeper_dilution import is_majority, validate_depth
from hgtref.paper.trees import Node, Number, RootedTree

type WeightDistribution = Mapping[int, Number]
"""The probability of each total weight of surviving tips."""


def _thin(weights: WeightDistribution, open_probability: Number) -> WeightDistribution:
    """Return the distribution above an edge, which loses all the weight if it is closed."""
    thinned = {weight: probability * open_probability for weight, probability in weights.items()}
    return thinned | {0: thinned.get(0, 0) + 1 - open_probability}


def _add(left: WeightDistribution, right: WeightDistribution) -> WeightDistribution:
    """Return the distribution of the sum of two independent weights."""
    total: dict[int, Number] = defaultdict(int)
    for left_weight, right_weight in product(left, right):
        if probability := left[left_weight] * right[right_weight]:
            total[left_weight + right_weight] += probability
    return total


def _sum_majorities(weights: WeightDistribution, depth: int) -> Number:
    """Return the probability that the weight under a checkpoint's child is a majority."""
    return sum(weights[weight] for weight in weights if is_majority(weight, depth))


def compute_survival_probability(
    tree: RootedTree, node: Node, open_probabilities: Mapping[Node, Number], depth: int
) -> Number:
    """Return the exact probability of a diluted subtree below `node` whose edges are all open.

    Parameters
    ----------
    tree : RootedTree
        A rooted binary tree.
    node : Node
        The first checkpoint.
    open_probabilities : Mapping
        For each edge, named by its lower node, the probability that it is open. Edges are
        independent.
    depth : int
        The number of levels between checkpoints.
    """
    validate_depth(depth)
    weights: dict[Node, WeightDistribution] = {}
    for current in reversed(list(tree.descendants(node))):
        tip_distance = (tree.level[node] - tree.level[current]) % depth
        sides = [_thin(weights[edge], open_probabilities[edge]) for edge in tree.children[current]]
        if not sides:
            weights[current] = {2**tip_distance: 1}
        elif tip_distance:
            weights[current] = _add(*sides)
        else:
            left, right = (_sum_majorities(side, depth) for side in sides)
            weights[current] = _thin({1: 1}, left * right)
    return weights[node][1]


def has_open_diluted_subtree(
    tree: RootedTree, node: Node, closed: Collection[Node], depth: int
) -> bool:
    """Return True if some diluted subtree below `node` avoids the `closed` edges."""
    open_probabilities = {edge: int(edge not in closed) for edge in tree.parent}
    return compute_survival_probability(tree, node, open_probabilities, depth) == 1


def compute_checkpoint_survival(
    open_probability: Number, tip_survival: Number, depth: int
) -> Number:
    """Return g(p, q) for p = `open_probability` and q = `tip_survival`; exact on fractions."""
    validate_depth(depth)
    weights = _thin({1: 1}, open_probability * tip_survival)
    for _ in range(depth - 1):
        weights = _thin(_add(weights, weights), open_probability)
    return _sum_majorities(weights, depth) ** 2


def compute_survival_bound(edge_weight: float, depth: int, levels: int | None = None) -> float:
    """Return a lower bound on the probability that a node has an open diluted subtree.

    Parameters
    ----------
    edge_weight : float
        The largest expected number of recipients on an edge, a = λ_max·τ_max.
    depth : int
        The number of levels between checkpoints.
    levels : int, optional
        The most edges from the node to a leaf. The bound is exact on the complete tree of that
        height. By default it is the limit, which holds at every height.

    Examples
    --------
    >>> [round(compute_survival_bound(weight, depth=5), 3) for weight in (0.02, 0.022)]
    [0.852, 0.0]
    """
    validate_depth(depth)
    open_probability, survival = math.exp(-edge_weight), 1.0
    if levels is not None and levels % depth:  # The lowest checkpoints have only leaves as tips.
        survival = float(compute_checkpoint_survival(open_probability, 1, levels % depth))
    remaining = math.inf if levels is None else levels // depth
    while remaining:
        previous = survival
        survival = float(compute_checkpoint_survival(open_probability, previous, depth))
        if survival >= previous:  # It decreases with the height, until rounding stops it.
            break
        remaining -= 1
    return survival


def is_survival_certified(edge_weight: Fraction, survival: Fraction, depth: int) -> bool:
    """Return True if g(p, q) ≥ q in exact arithmetic, for q = `survival` and a rational p ≤ e^(−a).

    Then at any `edge_weight` up to this one, every node of every binary tree has an open diluted
    subtree with probability at least `survival`. `edge_weight` must be between 0 and 1.

    Examples
    --------
    >>> is_survival_certified(Fraction("0.02"), Fraction("0.85"), depth=5)
    True
    """
    # The Taylor series of e^(−a), cut after a negative term, is a lower bound.
    open_probability = 1 - edge_weight + edge_weight**2 / 2 - edge_weight**3 / 6
    return compute_checkpoint_survival(open_probability, survival, depth) >= survival
