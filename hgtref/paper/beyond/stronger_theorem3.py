"""Theorem 3 in a stronger form: a constant rate defeats any polynomial number of genes.

Trace each leaf's gene back in time: it follows its species, and at a recipient jumps to the donor.
Let E* be the event that no such lineage reaches the root of a swapped subtree.

1. Under E* the coupled gene trees are equal. Up to the swapped roots the two species trees are
   one forest with the same events, and above them no lineage is on an edge that differs.
2. A lineage outside the swapped subtrees meets no recipient, and so never enters them. One inside
   leaves at rate λ' = λ(1 − 2/m²), and has a time h to do so. There are 2m leaves inside, so
   P(not E*) ≤ 2m·e^(−λ'h).
3. As λ' ≥ λ/2 and n = 8^h, the rate λ = 6(c + 1)·ln 2 makes this at most 2·n^(1/3)·n^(−c−1), which
   is at most 1/(2n^c). So n^c genes all agree with probability at least 1/2.

In-moves need not be excluded. One occurs in a gene with probability about 8λ·n^(−1/3), so excluding
them limits the paper's argument to the order of n^(1/3) genes, at any rate. The paper's exponent of
1/6 is smaller only because it bounds the number of transfers by Markov's inequality.
"""

import math
from collections.abc import Iterable

import numpy as np
from scipy.linalg import expm

from hgtref.paper.impossibility.theorem3_coupling import Twins, exit_rate
from hgtref.paper.model.def04_transfer_process import Transfer


def all_lineages_escape(twins: Twins, transfers: Iterable[Transfer]) -> bool:
    """Return True if E* holds for these transfers."""
    # A lineage on a species edge is represented by a leaf below that edge.
    lineages = set(twins.inside)
    for event in sorted(transfers, key=lambda transfer: transfer.time, reverse=True):
        if lineages & event.recipient:
            lineages = (lineages - event.recipient) | {min(event.donor)}
    return lineages.isdisjoint(twins.inside)


def escape_bound(height: int, rate: float) -> float:
    """Return the lower bound 1 − 2m·e^(−λ'h) on the probability of E*.

    The swapped subtrees have height h = `height`, and λ = `rate`.

    Examples
    --------
    >>> round(escape_bound(height=2, rate=3.83), 3)
    0.99
    """
    return max(0.0, 1 - math.pow(2, height + 1) * math.exp(-exit_rate(height, rate) * height))


def escape_probability(height: int, rate: float) -> float:
    """Return the exact probability of E*, up to rounding.

    By symmetry, the edges inside that carry a lineage are at each time a uniform sample of all the
    edges inside, so their number is a Markov chain. Between speciations it decreases by one when a
    lineage jumps outside or onto another. At a speciation, sibling edges merge.

    Examples
    --------
    >>> round(escape_probability(height=1, rate=4), 3)
    0.677
    """
    edge_count = 2 ** (height + 1)
    distribution = np.eye(edge_count + 1)[edge_count]
    while edge_count > 2:
        donor_count = edge_count * 4**height // 2
        counts = np.arange(edge_count + 1)
        death_rates = counts * (exit_rate(height, rate) + rate * (counts - 1) / donor_count)
        distribution @= expm(np.diag(death_rates[1:], -1) - np.diag(death_rates))
        merges = [
            [_compute_merge_probability(edge_count, k, j) for j in range(edge_count // 2 + 1)]
            for k in range(edge_count + 1)
        ]
        distribution = distribution @ merges
        edge_count //= 2
    return float(distribution[0])


def _compute_merge_probability(edge_count: int, lineage_count: int, parent_count: int) -> float:
    """Return the probability that uniform distinct edges have `parent_count` parent edges."""
    pair_count, single_count = lineage_count - parent_count, 2 * parent_count - lineage_count
    if pair_count < 0 or single_count < 0:
        return 0.0
    parent_choices = math.comb(edge_count // 2, parent_count) * math.comb(parent_count, pair_count)
    return (parent_choices << single_count) / math.comb(edge_count, lineage_count)


def defeating_rate(exponent: float) -> float:
    """Return a rate at which n^exponent genes all agree with probability 1/2, for every n = 8^h."""
    return 6 * (exponent + 1) * math.log(2)
