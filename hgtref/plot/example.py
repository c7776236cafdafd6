"""The running example of the documentation: sixteen species, and one gene with two transfers.

>>> print(history.gene_tree.restricted("abcd").topology())
((a,(c,d)),b);
"""

from fractions import Fraction

import numpy as np

from hgtref.paper.model.def04_transfer_process import (
    History,
    Transfer,
    apply_transfers,
    draw_history,
)
from hgtref.paper.trees import Node, read_rooted

species = read_rooted(
    "((((a:1,b:1):1,(c:1,d:1):1):1,((e:1,f:1):1,(g:1,h:1):1):1):1,"
    "(((i:1,j:1):1,(k:1,l:1):1):1,((m:1,n:1):1,(o:1,p:1):1):1):1);"
)
"""The complete binary tree on a to p. Each edge has length 1, so the present is at time 4."""


def clade(leaves: str) -> Node:
    """Return the MRCA in `species` of some leaves.

    Parameters
    ----------
    leaves : str
        The one-letter leaf labels, concatenated.
    """
    return species.mrca(*leaves)


def transfer(time: float, *, donor: str, recipient: str) -> Transfer:
    """Return a transfer at an exact decimal time.

    Parameters
    ----------
    time : float
        The time since the root.
    donor, recipient : str
        Edges, each named by the concatenated labels of its descendant leaves.
    """
    return Transfer(Fraction(str(time)), recipient=frozenset(recipient), donor=frozenset(donor))


def draw_histories(genes: int, rate: float, seed: int) -> list[History]:
    """Sample independent gene histories on `species`.

    Parameters
    ----------
    genes : int
        The number of genes.
    rate : float
        The HGT rate λ on every edge.
    seed : int
        The random seed.
    """
    rng = np.random.default_rng(seed)
    return [draw_history(species, rate, rng) for _ in range(genes)]


history = apply_transfers(
    species, [transfer(3.3, donor="o", recipient="k"), transfer(3.6, donor="m", recipient="b")]
)
"""A gene with a transfer from o to k, and a later one from m to b."""
