"""Lemma 3 (Daskalakis and Roch, §3.2): below any node, a diluted subtree usually escapes transfer.

Call an edge closed if it holds a recipient. Edges close independently, each with probability at
most 1 − p, where p = e^(−a) and a = λ_max·τ_max. A checkpoint survives if its six nearest edges are
open and seven of its eight great-grandchildren are reached and survive in turn:

    q' = p⁶·(x⁸ + 8x⁷(1 − x)),  where x = p·q.

For small a this has a fixed point near 1, so the bound is uniform in the height of the tree.

Uses Definitions 4, 8, 11 and 12. Proposition 3 needs more, since a donor can make an edge short
enough to be contracted: erratum E6.
"""

import math
from collections.abc import Collection, Mapping

from hgtref.paper.distortions.def11_diluted_subtree import get_descendants_at
from hgtref.paper.model.def04_transfer_process import History, find_closed_edges
from hgtref.paper.trees import Node, Number, RootedTree


def compute_survival_probability(
    tree: RootedTree, node: Node, is_open: Mapping[Node, Number]
) -> Number:
    """Return the exact probability of an open diluted subtree below a node.

    Edges are open independently, with the given probabilities.
    """
    survives: dict[Node, Number] = {}
    for checkpoint in reversed(list(tree.descendants(node))):
        all_kept: Number = 1
        one_lost: Number = 0
        for great_grandchild in get_descendants_at(tree, checkpoint, 3):
            kept = is_open[great_grandchild] * survives[great_grandchild]
            all_kept, one_lost = all_kept * kept, one_lost * kept + all_kept * (1 - kept)
        survives[checkpoint] = all_kept + one_lost
        for edge in get_descendants_at(tree, checkpoint, 1) + get_descendants_at(
            tree, checkpoint, 2
        ):
            survives[checkpoint] *= is_open[edge]
    return survives[node]


def has_open_diluted_subtree(tree: RootedTree, node: Node, closed: Collection[Node]) -> bool:
    """Return True if some diluted subtree below a node avoids the closed edges."""
    return (
        compute_survival_probability(tree, node, {n: int(n not in closed) for n in tree.parent})
        == 1
    )


def is_conserved(history: History, node: Node, *, donors: bool = False) -> bool:
    """Return True if the lemma's event holds at a species node; `donors` also close edges."""
    closed = find_closed_edges(history.species, history.transfers, donors=donors)
    return has_open_diluted_subtree(history.species, node, closed)


def advance_survival(survival: Number, open_probability: Number) -> Number:
    """Return q' for q = `survival` and p = `open_probability`, exactly if both are fractions."""
    kept = open_probability * survival
    return open_probability**6 * (kept**8 + 8 * kept**7 * (1 - kept))


def three_levels_up(survival: float, edge_weight: float) -> float:
    """Return q' for q = `survival` and a = `edge_weight`."""
    return float(advance_survival(survival, math.exp(-edge_weight)))


def conservation_bound(edge_weight: Number, levels: int | None = None) -> float:
    """Return a lower bound on the probability of `is_conserved`, where only recipients count.

    Parameters
    ----------
    edge_weight : number
        a = λ_max·τ_max.
    levels : int, optional
        An upper bound on the number of levels below the node. Defaults to no bound.

    Examples
    --------
    >>> [round(conservation_bound(0.001), 3), round(conservation_bound(0.002), 3)]
    [0.992, 0.0]
    >>> round(conservation_bound(0.02, levels=3), 3)
    0.878
    """
    survival = 1.0
    remaining = math.inf if levels is None else levels
    while remaining > 0 and (lower := three_levels_up(survival, float(edge_weight))) < survival:
        survival = lower
        remaining -= 3
    return survival
