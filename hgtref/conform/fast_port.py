"""`hgtref.fast` as a port, served by `hgtref oracle --fast`.

It uses the array Newick parser and nothing from the reference, so it is checked like any other
port. Each public function is the operation of the same name in `spec/operations.md`.
"""

import math
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.errors import InputError
from hgtref.fast import diluted, medians, quartets
from hgtref.fast import median_tree as median_baseline
from hgtref.fast.reconstruction import Reconstruction
from hgtref.fast.theorem1 import pick_cherries
from hgtref.fast.theorem2 import link_clusters
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.io.newick import iter_newick_lines, parse_newick
from hgtref.simulation import genealogy
from hgtref.simulation.species import DatedTree
from hgtref.simulation.transfers import Transfers, draw_transfers

type _Records = list[dict[str, Any]]

_MAX_SAMPLE_COST = 10**7
_ULTRAMETRIC_TOLERANCE = 1e-12


def _parse_trees(*texts: str) -> Forest:
    """Parse one tree from each text, and reject what the parser accepts but the spec does not."""
    trees = parse_newick("\n".join(texts))
    if len(trees) != len(texts) or not texts:
        raise InputError(f"expected one tree in each of one or more texts, got {len(trees)} trees")
    if (trees.length < 0).any():
        raise InputError("a branch length must be >= 0")
    return trees


def _serialize_trees(trees: Forest) -> list[str]:
    return [line.rstrip() for line in iter_newick_lines(trees)]


class _Clusters:
    """The leaf labels below each node of one tree, in linear space."""

    def __init__(self, tree: Forest) -> None:
        is_leaf = tree.taxon != INTERNAL_NODE
        self.labels = [tree.names[taxon] for taxon in tree.taxon[is_leaf].tolist()]
        self._start = (np.cumsum(is_leaf) - is_leaf).tolist()
        self._parent = tree.parent.tolist()
        self.size = is_leaf.astype(int).tolist()
        for node in range(len(self.size) - 1, 0, -1):
            self.size[self._parent[node]] += self.size[node]
        self._leaf_index = {label: index for index, label in enumerate(self.labels)}
        self._node_by_interval = {
            interval: node for node, interval in enumerate(zip(self._start, self.size, strict=True))
        }

    def get_labels(self, node: int) -> list[str]:
        """Return the labels below `node`."""
        return self.labels[self._start[node] : self._start[node] + self.size[node]]

    def find_node(self, labels: list[str]) -> int | None:
        """Return the lowest node whose cluster is `labels`, or None."""
        start = min((self._leaf_index.get(label, -1) for label in labels), default=-1)
        node = self._node_by_interval.get((start, len(labels)))
        return node if node is not None and set(self.get_labels(node)) == set(labels) else None


def _find_roots(pattern: str, tree: Forest, depth: int | None, *, rooted: bool) -> list[int]:
    parsed = _parse_trees(pattern)
    child_counts = np.bincount(parsed.parent[1:], minlength=len(parsed.parent))
    has_duplicate_labels = len(parsed.parent) >= 2 * len(parsed.names)
    if has_duplicate_labels or (child_counts[parsed.taxon == INTERNAL_NODE] != 2).any():
        raise InputError("pattern must be binary, with each label once")
    return diluted.diluted_roots(parsed, tree, rooted=rooted, dilution_depth=depth)[0]


def contains_diluted(pattern: str, tree: str) -> bool:
    """Return True if `tree` contains a copy of `pattern`."""
    return bool(_find_roots(pattern, _parse_trees(tree), None, rooted=True))


def diluted_root(pattern: str, tree: str, depth: int | None = None) -> list[str] | None:
    """Return the cluster of the root of the copies, or None."""
    gene_tree = _parse_trees(tree)
    roots = _find_roots(pattern, gene_tree, depth, rooted=True)
    return _Clusters(gene_tree).get_labels(roots[0]) if roots else None


def unrooted_diluted_roots(pattern: str, tree: str, depth: int | None = None) -> list[list[str]]:
    """Return the name of each node at which a copy is rooted."""
    gene_tree = _parse_trees(tree)
    clusters = _Clusters(gene_tree)

    def get_node_name(node: int) -> list[str]:
        cluster = clusters.get_labels(node)
        if gene_tree.taxon[node] != INTERNAL_NODE:
            return cluster
        children = np.flatnonzero(gene_tree.parent == node).tolist()
        directions = [set(clusters.labels).difference(cluster), *map(clusters.get_labels, children)]
        return [min(labels) for labels in directions if labels]

    return [get_node_name(root) for root in _find_roots(pattern, gene_tree, depth, rooted=False)]


def _compute_medians(genes: list[str], *, lengths: bool) -> list[list[Any]]:
    names, matrix = medians.median_distances(_parse_trees(*genes), lengths=lengths)
    rows = matrix.tolist()
    return [
        [u, v, rows[i][j] if rows[i][j] < math.inf else None]
        for (i, u), (j, v) in combinations(enumerate(names), 2)
    ]


def leaf_distances(tree: str) -> list[list[Any]]:
    """Return the distance between each pair of leaves."""
    return _compute_medians([tree], lengths=True)


def median_distances(genes: list[str]) -> list[list[Any]]:
    """Return the lower median distance of each pair of labels."""
    return _compute_medians(genes, lengths=True)


def median_graph_distances(genes: list[str]) -> list[list[Any]]:
    """Return the lower median graph distance of each pair of labels."""
    return _compute_medians(genes, lengths=False)


def _serialize_reconstruction(reconstruction: Reconstruction) -> dict[str, Any]:
    names, stall = reconstruction.names, reconstruction.stall
    return {
        "tree": _serialize_trees(reconstruction.tree)[0],
        "joins": [[names[first], names[second]] for first, second in reconstruction.joins],
        "stall": stall and stall.name.lower(),
    }


def theorem1(genes: list[str], depth: int | None = None) -> dict[str, Any]:
    """Return the unrooted tree and the joins of Theorem 1's algorithm."""
    return _serialize_reconstruction(pick_cherries(_parse_trees(*genes), dilution_depth=depth))


def theorem2(genes: list[str], depth: int | None = None) -> dict[str, Any]:
    """Return the rooted tree and the joins of Theorem 2's algorithm."""
    return _serialize_reconstruction(link_clusters(_parse_trees(*genes), dilution_depth=depth))


# With a `depth`, these four implement the operations of deeper dilution.
deeper_diluted_root, deeper_unrooted_roots = diluted_root, unrooted_diluted_roots
deeper_theorem1, deeper_theorem2 = theorem1, theorem2


def median_tree(genes: list[str]) -> str:
    """Return the neighbour-joining tree of the median distances."""
    return _serialize_trees(median_baseline.median_tree(_parse_trees(*genes)).tree)[0]


def quartet_tree(genes: list[str]) -> str:
    """Return the neighbour-joining tree of the plurality quartets."""
    return _serialize_trees(quartets.plurality_tree(_parse_trees(*genes)).tree)[0]


class _SpeciesTree:
    """A species tree with the spec's conventions: edges named by cluster, time from the root."""

    def __init__(self, text: str) -> None:
        tree = _parse_trees(text)
        self.dated = DatedTree.of_forest(tree, tolerance=_ULTRAMETRIC_TOLERANCE)
        if not self.dated.duration[1:].all():
            raise InputError("species must have a positive length on every edge")
        self.height = float(self.dated.age[0])
        self.clusters = _Clusters(tree)

    def find_edge(self, labels: list[str]) -> int:
        """Return the node below the edge whose cluster is `labels`."""
        if not (node := self.clusters.find_node(labels)):  # Node 0 is the root, which has no edge.
            raise InputError(f"species has no edge with the cluster {labels}")
        return node

    def resolve_rates(self, default_rate: float, edge_rates: _Records) -> FloatArray:
        """Return the rate of each edge: its entry in `edge_rates`, or else `default_rate`."""
        rates = np.full(len(self.clusters.size), float(default_rate))
        edges = [self.find_edge(entry["edge"]) for entry in edge_rates]
        rates[edges] = [entry["rate"] for entry in edge_rates]
        if len(set(edges)) < len(edges) or rates.min() < 0:
            raise InputError("each edge must have one rate, which must be >= 0")
        return rates

    def draw_transfers(self, rate: float, edge_rates: _Records, count: int, seed: int) -> Transfers:
        """Return the transfers of `count` genes."""
        rates, rng = self.resolve_rates(rate, edge_rates), np.random.default_rng(int(seed))
        if count * (len(rates) + float(rates @ self.dated.duration)) > _MAX_SAMPLE_COST:
            raise OverflowError(
                f"count × (nodes + transfers per gene) exceeds the limit of {_MAX_SAMPLE_COST:,}"
            )
        return draw_transfers(self.dated, rates, np.ones(int(count)), rng)


def apply_transfers(species: str, transfers: _Records, edge_rates: _Records) -> str:
    """Return the gene tree that the transfers produce."""
    tree = _SpeciesTree(species)
    rates = tree.resolve_rates(1, edge_rates)
    events = [
        (
            tree.height - each["time"],
            tree.find_edge(each["recipient"]),
            tree.find_edge(each["donor"]),
        )
        for each in transfers
    ]
    # The simulator accepts equal times, and a time at the top of an edge. The spec does not.
    parent_ages = tree.dated.age[tree.dated.parent]
    if len({age for age, _, _ in events}) < len(events) or any(
        age in parent_ages[edges] for age, *edges in events
    ):
        raise InputError("each transfer must have a distinct time, strictly inside both its edges")
    if not rates.all():
        raise InputError("substitution rates must be > 0")
    gene_trees = genealogy.apply_transfers(tree.dated, Transfers.of_lists([events]), rates)
    return _serialize_trees(gene_trees)[0]


def sample_transfers(species: str, **settings: Any) -> list[_Records]:
    """Return a random list of transfers for each gene."""
    tree = _SpeciesTree(species)
    drawn = tree.draw_transfers(**settings)
    get_labels = tree.clusters.get_labels
    columns = drawn.age.tolist(), drawn.recipient.tolist(), drawn.donor.tolist()
    transfers = [
        {"time": tree.height - age, "recipient": get_labels(recipient), "donor": get_labels(donor)}
        for age, recipient, donor in zip(*columns, strict=True)
    ]
    return [transfers[start:stop] for start, stop in pairwise(drawn.start)]


def sample_gene_trees(species: str, **settings: Any) -> list[str]:
    """Return random gene trees."""
    tree = _SpeciesTree(species)
    return _serialize_trees(genealogy.apply_transfers(tree.dated, tree.draw_transfers(**settings)))
