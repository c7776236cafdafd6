"""Proposition 3 (Daskalakis and Roch, §4.2): roots of copies preserve graph distances.

This is Lemma 5 with two trees of a pruning in place of two leaves. The event asks for what
Theorem 1 uses: each tree has exactly one root in the gene (erratum E2), and the two roots are at
an accurate distance. An edge is open when it has neither a recipient nor a donor (E6).

One transfer then closes two edges, so edges no longer close independently, as Lemma 3 has them do
(E12). Hence two bounds: `accuracy_bound` needs no independence but tends to 0 as the trees grow,
and `compute_percolation_error` is uniform in their size but assumes independence, as the paper
does. `beyond.dependent_edges` shows that a constant rate survives without it.

Uses Definitions 7 and 14, Lemmas 3 and 5, Claim 1 and Proposition 4.
"""

import networkx as nx

from hgtref.errors import InputError
from hgtref.paper.contractions.def14_pruning import full_subtree
from hgtref.paper.contractions.lemma05_median_graph_distances import (
    gene_error_bound,
    graph_distance_is_accurate,
)
from hgtref.paper.contractions.root_sets import unrooted_copy_roots
from hgtref.paper.distortions.claim1_clear_path import clear_path_bound
from hgtref.paper.distortions.lemma03_conserved_subtrees import conservation_bound
from hgtref.paper.model.def08_bounded_rates import Bounds
from hgtref.paper.trees import Node, Number, RootedTree, UnrootedTree, unroot


def _find_root_path(species: UnrootedTree, first: RootedTree, second: RootedTree) -> list[Node]:
    """Return the species nodes from the root of one tree of a pruning to that of another."""
    first_side, second_side = full_subtree(first, species), full_subtree(second, species)
    if first_side is None or second_side is None or first.leaves & second.leaves:
        raise InputError("`first` and `second` must be full and disjoint subtrees of `species`")
    return nx.shortest_path(species.graph, first_side.root, second_side.root)


def roots_are_accurate(
    species: UnrootedTree, first: RootedTree, second: RootedTree, gene: UnrootedTree, reach: int
) -> bool:
    """Return True if the proposition's event holds in one contracted gene. `reach` is d0.

    >>> from hgtref.paper.trees import read_rooted, read_unrooted
    >>> species = read_unrooted("((((a,b),c),d),e);")
    >>> parts = read_rooted("(a,b);"), read_rooted("c;")
    >>> roots_are_accurate(species, *parts, read_unrooted("((((a,b),d),c),e);"), reach=2)
    False
    """
    true_distance = len(_find_root_path(species, first, second)) - 1
    first_roots, second_roots = unrooted_copy_roots(first, gene), unrooted_copy_roots(second, gene)
    if len(first_roots) != 1 or len(second_roots) != 1:
        return False
    (first_root,), (second_root,) = first_roots, second_roots
    return graph_distance_is_accurate(
        gene.distances_from(first_root)[second_root], true_distance, reach
    )


def accuracy_bound(
    species: RootedTree, first: RootedTree, second: RootedTree, max_rate: Number
) -> float:
    """Return a lower bound on the probability of `roots_are_accurate`, for any reach.

    It is the probability that no transfer touches the two trees, the path between them, or a path
    from each node of that path to a leaf of its side branch.
    """
    topology = unroot(species)
    path = _find_root_path(topology, first, second)
    leaves = set(first.leaves | second.leaves)
    for node in path[1:-1]:
        (branch,) = set(topology.neighbours[node]).difference(path)
        side_leaves = topology.rooted_at(branch, away_from=node).leaves
        leaves.add(min((species.distance(node, leaf), leaf) for leaf in side_leaves)[1])
    return clear_path_bound(max_rate, sum(species.spanning(leaves).length.values()))


def compute_percolation_error(bounds: Bounds, reach: int, levels: int | None = None) -> float:
    """Return the η of the paper's argument: an estimate, since it takes edges as independent.

    Either of two diluted subtrees may be lost, to recipients or donors, or a transfer may
    touch the path or its side branches, which is bounded as in Lemma 5. `levels` is as in Lemma 3.
    """
    loss_probability = 1 - conservation_bound(2 * bounds.edge_weight, levels)
    return min(1.0, 2 * loss_probability + gene_error_bound(bounds, reach))
