"""Definition 10 (Daskalakis and Roch, §3.1): a truncation is the recent past of a phylogeny.

It consists of the maximal clades of height at most about D/2. Distances are known only to ±ε, so
a clade whose diameter is between D − 2ε and D may be one tree or several.

The definition's condition on clusters is for distinct trees, and ε may be 0: erratum E8.
"""

from collections.abc import Sequence
from itertools import combinations

from hgtref.paper.model.def02_species_metric import leaf_metric
from hgtref.paper.model.def06_leafsomorphism import leafsomorphic
from hgtref.paper.trees import Number, RootedTree


def is_disjoint_forest(forest: Sequence[RootedTree], species: RootedTree) -> bool:
    """Return True if the trees partition the leaves, and no MRCA is an ancestor of another."""
    if sorted(leaf for tree in forest for leaf in tree.leaves) != sorted(species.leaves):
        return False
    roots = [species.mrca(*tree.leaves) for tree in forest]
    return all(species.mrca(u, v) not in (u, v) for u, v in combinations(roots, 2))


def is_truncation(
    forest: Sequence[RootedTree],
    species: RootedTree,
    reach: Number,
    epsilon: Number,
    substitution_rate: Number = 1,
) -> bool:
    """Return True if a forest is a (D, ε)-truncation, where D is `reach`.

    >>> from hgtref.paper.trees import read_rooted
    >>> species = read_rooted("((a:1,b:1):1,c:2);")
    >>> forest = [read_rooted("(a,b);"), read_rooted("c;")]
    >>> [is_truncation(forest, species, reach, 0) for reach in (1, 2, 3, 4)]
    [False, True, True, False]
    """
    if not (reach > epsilon >= 0 and is_disjoint_forest(forest, species)):
        return False
    tree_index = {leaf: index for index, tree in enumerate(forest) for leaf in tree.leaves}
    for (u, v), time in leaf_metric(species).items():
        distance = substitution_rate * time
        if distance > reach if tree_index[u] == tree_index[v] else distance <= reach - 2 * epsilon:
            return False
    return all(leafsomorphic(tree, species.restricted(tree.leaves)) for tree in forest)
