"""Lemma 3 when donors close edges too, so that edges are not independent (erratum E12).

An edge expects at most 2a events as recipient or donor (Claim 1), and an event closes two edges.

1. To close m given edges, take the first that is still open, find an event on it, and repeat. That
   takes at least m/2 distinct events, so it has probability at most s^m, where s = √(2a).
2. If no diluted subtree below a checkpoint is open, there is a witness: one of its six nearest
   edges, closed; or two of its eight great-grandchildren, each with a closed edge or a witness.
3. Sum s^m over all witnesses, where m is the number of their edges. Three levels up the sum f
   becomes f' = 6s + 28(s + f)², which has a fixed point if s ≤ 1/784.

So a constant rate is still enough, though this argument's constant is far smaller than Lemma 3's.
"""

import math

from hgtref.paper.trees import Number


def dependent_conservation_bound(edge_weight: Number) -> float:
    """Return a lower bound on the probability of `is_conserved` with `donors`, at any node.

    Examples
    --------
    >>> [round(dependent_conservation_bound(weight), 4) for weight in (1e-8, 8e-7, 9e-7)]
    [0.9991, 0.985, 0.0]
    """
    closure_bound = math.sqrt(2 * edge_weight)
    discriminant = 1 - 784 * closure_bound  # Of 28y² − y + 7s = 0, for y = s + f.
    return 0.0 if discriminant < 0 else 1 + closure_bound - (1 - math.sqrt(discriminant)) / 56
