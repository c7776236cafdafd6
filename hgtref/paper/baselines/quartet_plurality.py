"""Quartet plurality, after Roch and Snir (2013): the genes vote on each four species.

It is consistent if the subtree that any four leaves span usually escapes transfer, which needs a
rate of O(1/log n). A gene votes on a quartet if it has all four species and resolves them.

The winning quartets need not fit one tree, so each pair of species is given the number of winners
that separate it. If the winners are a binary tree's quartets, these counts are a metric of that
tree, up to a constant, and neighbour joining returns it. A quartet with no single winner counts as
a third of each of its three topologies. The tree is always fully resolved.

Time grows as genes × species⁴, so the votes are counted in arrays.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from hgtref.errors import InputError
from hgtref.paper.baselines.neighbour_joining import join_neighbours
from hgtref.paper.contractions.lemma05_median_graph_distances import graph_metric
from hgtref.paper.distortions.agglomeration import taxa_of
from hgtref.paper.model.def02_species_metric import Pair
from hgtref.paper.trees import Number, UnrootedTree

MAX_TAXA = 256


def _compute_graph_distances(
    genes: Sequence[UnrootedTree], taxa: Sequence[str]
) -> NDArray[np.float32]:
    """Return distances by gene, smaller taxon and larger taxon; NaN everywhere else."""
    index = {taxon: position for position, taxon in enumerate(taxa)}
    distances = np.full((len(genes), len(taxa), len(taxa)), np.nan, np.float32)
    for matrix, gene in zip(distances, genes, strict=True):
        for (first, second), edge_count in graph_metric(gene).items():
            matrix[index[first], index[second]] = edge_count
    return distances


def _compute_separation(distances: NDArray[np.float32], a: int, b: int) -> NDArray[np.int64]:
    """Return, in thirds, how far the vote on {a, b, c, d} separates a from b, c and d.

    The result is indexed by that partner and by c and d, which run over b < c < d.
    """
    from_a, from_b = distances[:, a, b + 1 :], distances[:, b, b + 1 :]
    # A gene shows ab|cd when d(a,b) + d(c,d) is less than the other two such sums, which are then
    # equal. A missing species makes the sums NaN, and every comparison false.
    with_b = distances[:, a, b, None, None] + distances[:, b + 1 :, b + 1 :]
    with_c = from_a[:, :, None] + from_b[:, None, :]
    with_d = with_c.transpose(0, 2, 1)
    displayed = with_b < with_c, with_c < with_b, with_d < with_b
    votes = np.array([topology.sum(axis=0, dtype=np.int32) for topology in displayed])
    best = votes == votes.max(axis=0)
    return np.triu(np.where(best.sum(axis=0) == 1, 3 * ~best, 2), 1)


def compute_separation_metric(genes: Sequence[UnrootedTree]) -> dict[Pair, Number]:
    """Return three times the number of winning quartets that separate each pair of species."""
    taxa = taxa_of(genes)
    if len(taxa) > MAX_TAXA:
        raise InputError(
            f"quartet plurality enumerates all quartets, so it takes at most {MAX_TAXA} "
            f"species, not {len(taxa)}"
        )
    distances = _compute_graph_distances(genes, taxa)
    total = np.zeros((len(taxa), len(taxa)), np.int64)
    for a, b in combinations(range(len(taxa) - 2), 2):
        ab_cd, ac_bd, ad_bc = _compute_separation(distances, a, b)
        rest = slice(b + 1, None)
        total[a, b] += ab_cd.sum()
        total[rest, rest] += ab_cd
        total[a, rest] += ac_bd.sum(axis=1) + ad_bc.sum(axis=0)
        total[b, rest] += ac_bd.sum(axis=0) + ad_bc.sum(axis=1)
    return {(u, v): int(total[i, j]) for (i, u), (j, v) in combinations(enumerate(taxa), 2)}


def plurality_tree(genes: Sequence[UnrootedTree]) -> UnrootedTree:
    """Return the tree of the plurality quartet topologies.

    Parameters
    ----------
    genes : sequence of UnrootedTree
        Gene tree topologies. They may lack species and have polytomies.

    Raises
    ------
    InputError
        If there are no genes, or more than `MAX_TAXA` species.

    Examples
    --------
    >>> from hgtref.paper.trees import read_unrooted
    >>> texts = ["(a,c,(d,(b,e)));", "((a,d),b,(c,e));", "(a,b,(c,(d,e)));", "(a,b,(c,(d,e)));"]
    >>> print(plurality_tree([read_unrooted(text) for text in texts]))
    (a,b,(c,(d,e)));
    """
    return join_neighbours(compute_separation_metric(genes), taxa_of(genes))
