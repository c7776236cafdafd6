"""Theorem 3 (Daskalakis and Roch, §2.3 and §5): a high constant rate can hide the species tree.

Take the complete binary tree with n = 8^h leaves and unit edges, and its twin in which the first
and third subtrees on level 2h, of m = 2^h leaves each, are swapped. Only those two subtrees
receive transfers. Below level 2h the twins have the same clusters, so one list of events applies
to both. If every lineage in the two subtrees is transferred from outside, the gene trees are equal.

Uses Definitions 4 and 8. The pruned gene trees agree, not the raw outcomes: erratum E10.
`beyond.stronger_theorem3` extends the theorem from n^(1/6) genes to any power of n.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from hgtref.errors import InputError
from hgtref.paper.model.def04_transfer_process import Transfer, apply_transfers, draw_transfers
from hgtref.paper.model.species_trees import balanced_tree
from hgtref.paper.trees import Cluster, Node, Number, RootedTree


@dataclass(frozen=True)
class Twins:
    """The two species trees (T and T̄), and the leaves of the swapped subtrees (L_1 and L_3)."""

    first: RootedTree
    second: RootedTree
    swapped: tuple[Cluster, Cluster]

    @property
    def inside(self) -> Cluster:
        """The leaves of both swapped subtrees."""
        return self.swapped[0] | self.swapped[1]


def twin_trees(height: int) -> Twins:
    """Return the twins whose swapped subtrees have this height (h).

    >>> twins = twin_trees(1)
    >>> print(twins.first.topology())
    (((t1,t2),(t3,t4)),((t5,t6),(t7,t8)));
    >>> print(twins.second.topology())
    (((t1,t2),(t7,t8)),((t3,t4),(t5,t6)));
    """
    if height < 1:
        raise InputError(f"`height` must be at least 1, got {height}")
    tree = balanced_tree(8**height)
    first, _, third, *_ = (node for node in tree.nodes if tree.level[node] == 2 * height)
    swap = {first: third, third: first}
    twin = RootedTree.of(
        tree.root, ((parent, swap.get(n, n), time) for parent, n, time in tree.edges())
    )
    return Twins(tree, twin, (tree.cluster[first], tree.cluster[third]))


def transfer_rates(twins: Twins, rate: Number) -> dict[Node, Number]:
    """Return λ(e), the same for both twins: `rate` within the swapped subtrees, and 0 elsewhere."""
    return {
        edge: rate if any(twins.first.cluster[edge] < side for side in twins.swapped) else 0
        for edge in twins.first.parent
    }


def draw_coupled(twins: Twins, rate: Number, rng: np.random.Generator) -> tuple[Transfer, ...]:
    """Draw one gene's events, distributed as in Definition 4 on either twin."""
    return draw_transfers(twins.first, transfer_rates(twins, rate), rng)


def coupled_gene_trees(
    twins: Twins, transfers: Sequence[Transfer]
) -> tuple[RootedTree, RootedTree]:
    """Return the pruned gene tree that the same events give on each twin."""
    first, second = (apply_transfers(tree, transfers) for tree in (twins.first, twins.second))
    return first.gene_tree, second.gene_tree


def genes_agree(twins: Twins, transfers: Sequence[Transfer]) -> bool:
    """Return True if the two gene trees are equal, as rooted trees with exact lengths."""
    first, second = coupled_gene_trees(twins, transfers)
    return first == second


def has_no_in_move(twins: Twins, transfers: Iterable[Transfer]) -> bool:
    """Return True if every donor is outside the swapped subtrees (the event ℰ_1)."""
    return all(event.donor.isdisjoint(twins.inside) for event in transfers)


def has_cut(twins: Twins, transfers: Iterable[Transfer]) -> bool:
    """Return True if every leaf of the swapped subtrees is below a recipient (the event ℰ_2)."""
    return twins.inside <= {leaf for event in transfers for leaf in event.recipient}


def exit_rate[Rate: (float, Fraction)](height: int, rate: Rate) -> Rate:
    """Return the rate of out-moves on one edge: λ' = λ(1 − 2/m²)."""
    return rate - rate * 2 / (1 << 2 * height)


def event_probability(height: int, rate: float) -> float:
    """Return the exact probability of ℰ_1 and ℰ_2 together, a lower bound for `genes_agree`.

    In-moves and out-moves are independent Poisson processes, on 4(m − 1) edges.

    >>> round(event_probability(height=3, rate=2.5), 3)
    0.111
    """
    is_open = math.exp(-exit_rate(height, rate))
    open_path = 1.0
    for _ in range(height):
        open_path = 1 - (1 - is_open * open_path) ** 2
    in_moves = 4 * (2**height - 1) * (rate - exit_rate(height, rate))
    return math.exp(-in_moves) * (1 - open_path) ** 2
