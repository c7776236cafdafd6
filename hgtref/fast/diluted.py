"""Matching patterns in gene trees (Definition 12), under the paper's rule or deeper dilution."""

from typing import Protocol

import numpy as np

from hgtref._core.arrays import NO_INDEX, Int32Array
from hgtref._core.threads import ThreadPool
from hgtref.fast import validate_dilution_depth
from hgtref.fast.copies import Matches, list_roots
from hgtref.fast.deeper import DeeperSearch
from hgtref.fast.three_balls import ThreeBallSearch
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.mrca import GeneIndex


class Search(Protocol):
    """A dilution rule, applied to every gene tree of an index."""

    def match_leaf(self, taxon: int, leaves: Int32Array) -> Matches:
        """Match the pattern that is one taxon, whose node in each gene is in `leaves`."""

    def match_join(self, left: Matches, right: Matches) -> Matches:
        """Match the join of two patterns. A gene with no species of one matches just the other."""


def _create_search(index: GeneIndex, pool: ThreadPool, dilution_depth: int | None) -> Search:
    """Return the search for `dilution_depth`, where None is the paper's rule."""
    validate_dilution_depth(dilution_depth)
    if dilution_depth is None:
        return ThreeBallSearch(index, pool)
    return DeeperSearch(index, pool, int(dilution_depth))


class SubtreeMatches:
    """The matches of subtrees that are joined two at a time, each named by its smallest taxon."""

    def __init__(self, index: GeneIndex, pool: ThreadPool, dilution_depth: int | None) -> None:
        self._leaf_nodes = index.leaf_nodes
        self._search = _create_search(index, pool, dilution_depth)
        self._matches: dict[int, Matches] = {}

    def join(self, first: int, second: int) -> Matches:
        """Join subtree `second` to subtree `first`, and return the matches of the result."""
        left, right = (
            self._matches.pop(taxon)
            if taxon in self._matches
            else self._search.match_leaf(taxon, self._leaf_nodes[taxon])
            for taxon in (first, second)
        )
        self._matches[first] = self._search.match_join(left, right)
        return self._matches[first]


def diluted_roots(
    pattern: Forest, genes: Forest, *, rooted: bool, dilution_depth: int | None = None
) -> list[list[int]]:
    """Return, for each gene tree, the roots of its copies of diluted subtrees of `pattern`.

    Parameters
    ----------
    pattern : Forest
        One rooted binary tree. A species that a gene lacks has no copy in it.
    genes : Forest
        Single-copy gene trees. The returned nodes are numbered within their tree.
    rooted : bool
        Whether the gene trees are read as rooted.
    dilution_depth : int, optional
        The number of levels between checkpoints. By default, the paper's rule is used.
    """
    with ThreadPool(1) as pool:
        index = GeneIndex.build(genes, rooted, pool)
        search = _create_search(index, pool, dilution_depth)
        leaf_nodes = dict(zip(index.names, index.leaf_nodes, strict=True))
        absent = np.full(index.gene_count, NO_INDEX, np.int32)
        everywhere = np.ones(index.gene_count, np.bool_)
        stack: list[Matches] = []
        for taxon in reversed(pattern.taxon.tolist()):
            if taxon == INTERNAL_NODE:
                stack.append(search.match_join(stack.pop(), stack.pop()))
            else:
                matches = search.match_leaf(taxon, leaf_nodes.get(pattern.names[taxon], absent))
                stack.append(matches._replace(present=everywhere))
    return [
        [node - first_node for node in list_roots(index.node_table, rooted, copies)]
        for first_node, copies in zip(index.start[:-1].tolist(), stack[0].copies, strict=True)
    ]
