"""A counterexample to Theorem 1 with deeper dilution from the pattern's own root.

The pattern is a complete clade a…p with one more leaf x, and the outgroup is y. Three transfers
move d…h into the clade (o,p). No recipient or donor is on the diluted subtree of depth 5 that keeps
a, b, c, i…n and x, so the gene tree has a copy at the pattern's root. But d…l and x form a copy
too, in which the clade's image is one node lower. The pattern has two roots, and the gene abstains.

This is why `deeper_theorem1` puts the first checkpoints at the two children of the pattern's root.
"""

from fractions import Fraction

from hgtref.paper.model.def04_transfer_process import History, Transfer, apply_transfers
from hgtref.paper.trees import read_rooted

DEPTH = 5
"""The dilution depth of the counterexample."""

_SPECIES = read_rooted(
    "((((((a:1,b:1):1,(c:1,d:1):1):1,((e:1,f:1):1,(g:1,h:1):1):1):1,"
    "(((i:1,j:1):1,(k:1,l:1):1):1,((m:1,n:1):1,(o:1,p:1):1):1):1):1,x:5):1,y:6);"
)
_TRANSFERS = (
    Transfer(Fraction("4.25"), recipient=frozenset("ef"), donor=frozenset("op")),
    Transfer(Fraction("4.5"), recipient=frozenset("gh"), donor=frozenset("ef")),
    Transfer(Fraction("5.5"), recipient=frozenset("d"), donor=frozenset("p")),
)


def build_two_root_history() -> History:
    """Return the gene's history. The pattern is the species tree without y.

    Examples
    --------
    >>> print(build_two_root_history().gene_tree.topology())
    (((((a,b),c),(((((d,p),o),((e,f),(g,h))),(m,n)),((i,j),(k,l)))),x),y);
    """
    return apply_transfers(_SPECIES, _TRANSFERS)
