"""How often Proposition 1 fails as printed, when its two nodes are at very different heights.

In the complete tree with unit edges and H + 1 levels, let v be a child of the root and u a leaf
under the other child. For μ = 1, ε = 0 and d0 < H + 2, the proposition says that u is further than
H + d0 from every leaf of every copy for v. That is false if u's lineage, traced back, first enters
v's half at a height of at most H/2, and on an edge of a diluted subtree that has no recipient.

The entry depends on the recipients in u's half alone: it comes at rate λ/2, on a uniform edge. So
it is independent of the diluted subtrees in v's half, and the probabilities multiply.
"""

import math

from hgtref.paper.distortions.lemma03_conserved_subtrees import conservation_bound


def compute_failure_lower_bound(rate: float, height: int) -> float:
    """Return a lower bound on the probability of that failure, for λ and H.

    >>> [round(compute_failure_lower_bound(rate, round(0.7 / rate)), 3) for rate in (1e-3, 1e-4)]
    [0.035, 0.047]
    """
    is_open, survives = math.exp(-rate), conservation_bound(rate, height)
    kept = is_open * survives
    # A checkpoint passes a given path on if its six nearest edges and the path's next one are open,
    # and at most one of its other seven great-grandchildren is lost.
    pass_probability = is_open**7 * (kept**7 + 7 * kept**6 * (1 - kept))
    total = 0.0
    for entry_height in range(height // 2):  # The entry is between this height and the next.
        entry = math.exp(-rate * entry_height / 2) * -math.expm1(-rate / 2)
        total += entry * pass_probability ** math.ceil((height - entry_height) / 3) * survives
    return total
