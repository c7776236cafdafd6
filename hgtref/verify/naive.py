"""The paper's rules and algorithms with their key idea removed, for false variants."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from hgtref.paper.baselines.median_distances import median_tree
from hgtref.paper.contractions.root_sets import Copies, GeneSearch
from hgtref.paper.contractions.theorem1_cherry_picking import pick_cherries
from hgtref.paper.distortions.def11_diluted_subtree import diluted_subtrees, get_descendants_at
from hgtref.paper.distortions.lemma01_median_distances import median_metric
from hgtref.paper.distortions.lemma02_building_truncation import build_truncation
from hgtref.paper.distortions.prop2_finding_copies import Match, find_diluted_copy
from hgtref.paper.distortions.theorem2_single_linkage import link_clusters
from hgtref.paper.model.def02_species_metric import Metric, leaf_metric
from hgtref.paper.model.def06_leafsomorphism import leafsomorphic
from hgtref.paper.trees import Node, Number, RootedTree, UnrootedTree


def iter_doubly_diluted(tree: RootedTree) -> Iterator[RootedTree]:
    """Yield the diluted subtrees, and those that drop two great-grandchildren of the root."""
    yield from diluted_subtrees(tree)
    for first, second in combinations(get_descendants_at(tree, tree.root, 3), 2):
        if tree.parent[first] != tree.parent[second]:
            yield tree.spanning(tree.leaves - tree.cluster[first] - tree.cluster[second])


def compute_intact_probability(
    tree: RootedTree, node: Node, is_open: Mapping[Node, Number]
) -> Number:
    """Return the probability that every edge below `node` is open."""
    return math.prod(is_open[edge] for edge in tree.descendants(node) if edge != node)


def find_exact_copy(pattern: RootedTree, gene: RootedTree) -> RootedTree | None:
    """Return the real subtree of `gene` that copies all of `pattern`, if there is one."""
    if pattern.leaves <= gene.leaves and leafsomorphic(gene.spanning(pattern.leaves), pattern):
        return gene.spanning(pattern.leaves)
    return None


def find_copy_below(pattern: RootedTree, gene: UnrootedTree, node: Node) -> RootedTree | None:
    """Run Proposition 4 as printed, which accepts a copy rooted below `node` (erratum E3)."""
    rootings = (gene.rooted_at(node, away_from=other) for other in gene.neighbours[node])
    return next(filter(None, (find_diluted_copy(pattern, tree) for tree in rootings)), None)


def compute_mean_metric(genes: Sequence[RootedTree]) -> Metric:
    """Return the mean distance of each pair of leaves."""
    metrics = [leaf_metric(gene) for gene in genes]
    return {pair: fmean(metric[pair] for metric in metrics) for pair in metrics[0]}


def link_least_leaves(genes: Sequence[RootedTree]) -> RootedTree:
    """Run Theorem 2 with each cluster represented by its least leaf."""
    return link_clusters(genes, match_join=lambda left, right, gene: left).tree


def link_exact_copies(genes: Sequence[RootedTree]) -> RootedTree:
    """Run Theorem 2 with votes only from genes that have an exact copy of each cluster."""

    def match_exactly(left: Match, right: Match, gene: RootedTree) -> Match:
        if left.root is not None and right.root is not None:
            root = gene.mrca(left.root, right.root)
            if root not in (left.root, right.root):
                return Match(root, left.leaf)
        return Match(None, None)

    return link_clusters(genes, match_join=match_exactly).tree


def link_leaf_medians(genes: Sequence[RootedTree]) -> RootedTree:
    """Run the single linkage of Lemma 2 up to the root."""
    return build_truncation(median_metric(genes), math.inf, 0)[0]


class ExactSearch(GeneSearch):
    """The search of an unrooted gene for exact copies."""

    def match_join(self, left: Copies, right: Copies) -> Copies:
        """Return the sets of a node, with no tip dropped in any position."""
        at_root = self.find_branchings(left.centre, right.centre)
        return Copies(frozenset(head for _, head in at_root), *[self.extend_upstream(at_root)] * 5)


def pick_exact_cherries(genes: Sequence[UnrootedTree]) -> UnrootedTree:
    """Run Theorem 1 with votes only from genes that have an exact copy of each tree."""
    return pick_cherries(genes, make_search=ExactSearch).tree


def join_leaf_medians(genes: Sequence[UnrootedTree]) -> UnrootedTree:
    """Run neighbour joining on the median graph distances of Lemma 5."""
    return median_tree([gene.rooted for gene in genes])
