"""Small models with an anomalous triple or a non-identifiable topology."""

import math
from dataclasses import dataclass

from hgtref.paper.trees import Node, Number, RootedTree, read_rooted


@dataclass(frozen=True)
class RatedTree:
    """A species phylogeny with the transfer rate of each edge."""

    species: RootedTree
    transfer_rate: dict[Node, Number]


MISLEADING_SPECIES = read_rooted("((a:0.5,b:0.5):2.5,(c:2.5,d:2.5):0.5);")
"""At λ = 1 on every edge, its true triple (a,(c,d)) is the least likely of the three."""


def _build_unidentifiable_model(sister: str, outgroup: str) -> RatedTree:
    age = 3 / 8 * math.log(9)  # At which no two lineages have met with probability 1/9.
    edges: list[tuple[Node, Node, Number]] = [(1, "a", age), (1, sister, age), (0, 1, age)]
    species = RootedTree.of(0, [*edges, (0, outgroup, 2 * age)])
    return RatedTree(species, {"a": 1, sister: 1, outgroup: 2, 1: 1})


UNIDENTIFIABLE_MODELS = _build_unidentifiable_model("b", "c"), _build_unidentifiable_model("c", "b")
"""Under both, a gene pairs a with b, a with c, or b with c, with probability 1/3 each."""
