"""Definition 14 (Daskalakis and Roch, §4.1): a pruning is a set of reconstructed subtrees.

Each subtree is full: it is one whole side of an edge of the unrooted species tree. It need
not be a clade, since unrooted genes do not locate the root. As everywhere in §4, the two
edges at the species root count as one. A single leaf is a subtree with no edges, so D may be 0:
erratum E14.
"""

from collections.abc import Sequence

from hgtref.paper.model.def06_leafsomorphism import leafsomorphic
from hgtref.paper.trees import RootedTree, UnrootedTree


def full_subtree(part: RootedTree, species: UnrootedTree) -> RootedTree | None:
    """Return the side of an edge that `part` copies, in the species' node ids, if any."""
    if not (part.is_binary and part.leaves < species.leaves):
        return None
    if isinstance(part.root, str):
        return part
    rooted = species.rooted
    if (node := rooted.node_of.get(part.leaves)) is not None:
        side = species.rooted_at(node, away_from=rooted.parent[node])
    elif (node := rooted.node_of.get(species.leaves - part.leaves)) is not None:
        side = species.rooted_at(rooted.parent[node], away_from=node)
    else:
        return None
    return side if leafsomorphic(part, side) else None


def list_full_subtrees(species: UnrootedTree) -> list[RootedTree]:
    """Return both sides of every edge, each rooted at its end of that edge."""
    neighbours = species.neighbours
    return [species.rooted_at(node, other) for node in neighbours for other in neighbours[node]]


def size(forest: Sequence[RootedTree]) -> int:
    """Return the number of edges in a forest (D)."""
    return sum(len(part.parent) for part in forest)


def are_leaf_disjoint(forest: Sequence[RootedTree]) -> bool:
    """Return True if no leaf is in two trees of `forest`."""
    leaves = [leaf for part in forest for leaf in part.leaves]
    return len(leaves) == len(set(leaves))


def is_pruning(forest: Sequence[RootedTree], species: UnrootedTree) -> bool:
    """Return True if the trees are full and share no edge. D is then their `size`.

    A single leaf has no edge, so it may also be in another tree.

    >>> from hgtref.paper.trees import read_rooted, read_unrooted
    >>> species = read_unrooted("((((a,b),c),d),e);")
    >>> is_pruning([read_rooted("(a,b);"), read_rooted("(d,e);")], species)
    True
    >>> is_pruning([read_rooted("(c,d);")], species)
    False
    """
    # Full subtrees that have edges share an edge if and only if they share a leaf.
    with_edges = [part for part in forest if part.parent]
    return are_leaf_disjoint(with_edges) and all(full_subtree(part, species) for part in forest)
