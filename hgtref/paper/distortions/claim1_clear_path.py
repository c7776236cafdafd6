"""Claim 1 (Daskalakis and Roch, §3.5): a short path usually has no transfer.

Recipients arrive on it at rate at most λ_max. So do donors, since each of the other N − 1 lineages
draws it with probability 1/N. An event whose donor is its recipient moves nothing, and
does not count.

Uses Definitions 4 and 8. The claim needs δ* > 0: erratum E13.
"""

import math
from collections.abc import Iterable

from hgtref.paper.model.def04_transfer_process import Transfer
from hgtref.paper.trees import Cluster, Number


def path_is_clear(
    transfers: Iterable[Transfer], lineage: Cluster, start: Number, end: Number
) -> bool:
    """Return True if no recipient or donor lies, between two times, on the ancestors of a cluster.

    >>> event = Transfer(1.5, recipient=frozenset("b"), donor=frozenset("c"))
    >>> [path_is_clear([event], frozenset(leaf), 0, 2) for leaf in "abc"]
    [True, False, False]
    """
    return not any(
        lineage <= event.recipient or lineage <= event.donor
        for event in transfers
        if start <= event.time <= end and event.recipient != event.donor
    )


def clear_path_bound(max_rate: Number, duration: Number) -> float:
    """Return the lower bound e^(−2·λ_max·τ*) on the probability of `path_is_clear`."""
    return math.exp(-2 * max_rate * duration)
