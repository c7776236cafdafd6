"""Checks of §4: prunings, and graph distances between leaves and between roots."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations, pairwise, product

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from hgtref import strategies
from hgtref.paper.contractions import lemma05_median_graph_distances as lemma5
from hgtref.paper.contractions import lemma06_initial_pruning as lemma6
from hgtref.paper.contractions import prop3_deep_graph_distances as prop3
from hgtref.paper.contractions.def14_pruning import is_pruning, list_full_subtrees, size
from hgtref.paper.distortions.claim1_clear_path import clear_path_bound
from hgtref.paper.distortions.lemma03_conserved_subtrees import has_open_diluted_subtree
from hgtref.paper.model.def04_transfer_process import (
    History,
    Transfer,
    apply_transfers,
    draw_history,
    find_closed_edges,
    list_epochs,
)
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.model.def07_contraction import worst_contraction
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval, draw_rates
from hgtref.paper.model.species_trees import balanced_tree, bounded_tree
from hgtref.paper.trees import RootedTree, UnrootedTree, unroot
from hgtref.verify.check import (
    CheckConfig,
    Evidence,
    Outcome,
    check,
    drop_hypothesis,
    strengthen_conclusion,
)
from hgtref.verify.methods.dilution_cases import (
    EPSILON_FRACTION,
    build_nested_species,
    iter_nested_histories,
)
from hgtref.verify.methods.enumeration import check_all_cases, iter_tree_pairs, list_unrooted_shapes
from hgtref.verify.methods.properties import Draw, for_all
from hgtref.verify.methods.statistics import claim_at_least, run_binomial_tests
from hgtref.verify.naive import ExactSearch

_IGNORE_DONORS = drop_hypothesis("Only recipients close an edge (E6).", donors=False)


def _make_bounds(rate: float) -> Bounds:
    return Bounds(Interval(0.8, 1.0), Interval(0, rate), Interval(1.0, 1.5))


def _draw_contracted_genes(
    species: RootedTree, bounds: Bounds, gene_count: int, rng: np.random.Generator
) -> list[UnrootedTree]:
    """Draw genes at the maximum rate, each with its own μ_g, and contract every short edge."""
    rates = (draw_rates(species, bounds.substitution_rate, rng) for _ in range(gene_count))
    genes = (draw_history(species, bounds.transfer_rate.high, rng, mu).gene_tree for mu in rates)
    return [worst_contraction(gene, bounds.shortest_branch * EPSILON_FRACTION) for gene in genes]


def _contract_history(history: History) -> UnrootedTree:
    epsilon = min(history.species.length.values()) * EPSILON_FRACTION
    return worst_contraction(history.gene_tree, epsilon)


class _OpenEdges:
    """The events of the proofs of Lemma 5 and Proposition 3, in one history."""

    def __init__(self, history: History, species: UnrootedTree, *, donors: bool = True) -> None:
        dated = history.species
        edges = find_closed_edges(dated, history.transfers, donors=donors)
        clusters = [dated.cluster[edge] for edge in edges]
        self.species = species
        self.closed_sides = {*clusters, *(dated.leaves - cluster for cluster in clusters)}

    def is_conserved(self, part: RootedTree) -> bool:
        closed = [edge for edge in part.parent if part.cluster[edge] in self.closed_sides]
        return has_open_diluted_subtree(part, part.root, closed)

    def is_path_open(self, first: RootedTree, second: RootedTree, *, sides: bool = True) -> bool:
        """Return True if the path between the roots is open, and each side branch to a leaf."""
        species = self.species
        path = nx.shortest_path(species.graph, first.root, second.root)
        if any(species.rooted_at(u, v).leaves in self.closed_sides for u, v in pairwise(path)):
            return False
        branches = (
            species.rooted_at(u, v)
            for v in path[1:-1]
            for u in species.neighbours[v]
            if u not in path
        )
        return not sides or all(
            branch.leaves.difference(*self.closed_sides.intersection(branch.cluster.values()))
            for branch in branches
        )


@check("def14", Evidence.EXHAUSTIVE)
def check_full_subtrees(config: CheckConfig) -> Outcome:
    """Check that one tree is a pruning exactly if it is one whole side of an edge."""
    max_leaves = config.choose_size(6, 7)
    sides = {tree: set(list_full_subtrees(tree)) for tree in list_unrooted_shapes(max_leaves)}
    return check_all_cases(
        iter_tree_pairs(sides, max_leaves),
        lambda part, species: is_pruning([part], species) == (part in sides[species]),
        f"every pair of trees on up to {max_leaves} leaves in all, up to relabelling",
    )


@check("def14", Evidence.EXHAUSTIVE)
def check_edge_disjointness(config: CheckConfig) -> Outcome:
    """Check that two full subtrees are a pruning exactly if they have no edge in common."""

    def holds(species: UnrootedTree, first: RootedTree, second: RootedTree) -> bool:
        edges = [set(map(frozenset, part.parent.items())) for part in (first, second)]
        return is_pruning([first, second], species) == edges[0].isdisjoint(edges[1])

    max_leaves = config.choose_size(6, 9)
    cases = (
        (species, *pair)
        for species in list_unrooted_shapes(max_leaves)
        for pair in combinations(list_full_subtrees(species), 2)
    )
    return check_all_cases(cases, holds, f"every shape up to {max_leaves} leaves")


@for_all("def14")
def check_pruning_size(draw: Draw) -> bool:
    """Check that picking cherries in any order gives a pruning with two edges per join."""
    species = draw(strategies.unrooted_trees(2))
    forest = draw(strategies.prunings(species))
    return is_pruning(forest, species) and size(forest) == 2 * (len(species.leaves) - len(forest))


def _iter_single_transfers(species: RootedTree) -> Iterator[History]:
    for epoch in list_epochs(species):
        for edges in product(epoch.edges, repeat=2):
            event = Transfer(
                (epoch.start + epoch.end) / 2, *map(species.cluster.__getitem__, edges)
            )
            yield apply_transfers(species, [event])


@check(
    "lemma5",
    Evidence.EXHAUSTIVE,
    false_variants=[
        _IGNORE_DONORS,
        drop_hypothesis("A side branch of the path need not keep a leaf.", sides=False),
    ],
)
def check_leaf_graph_distances(
    config: CheckConfig, donors: bool = True, sides: bool = True
) -> Outcome:
    """Check that an open path whose side branches each keep a leaf preserves a graph distance."""
    dated = balanced_tree(config.choose_size(16, 32), 1.0)
    species, (first, *others) = unroot(dated), sorted(dated.leaves)
    expected = species.distances_from(first)
    representatives = {expected[leaf]: leaf for leaf in others}.values()

    def holds(history: History) -> bool | None:
        edges = _OpenEdges(history, species, donors=donors)
        leaves = [
            leaf
            for leaf in representatives
            if edges.is_path_open(RootedTree.of(first), RootedTree.of(leaf), sides=sides)
        ]
        if not leaves:
            return None
        metric = lemma5.graph_metric(_contract_history(history))
        return all(metric[first, leaf] == expected[leaf] for leaf in leaves)

    scope = f"every single transfer on {len(dated.leaves)} species, and a pair at each distance"
    return check_all_cases(zip(_iter_single_transfers(dated)), holds, scope)


@check("lemma5", Evidence.STATISTICAL)
def check_median_graph_distances(config: CheckConfig) -> Outcome:
    """Check that all medians, and each gene on each pair, are accurate as often as bounded."""
    rng, trial_count, gene_count, taxon_count = (
        config.make_rng(),
        config.choose_size(20, 400),
        27,
        8,
    )
    bounds, threshold = _make_bounds(0.004), lemma6.CHERRY_DISTANCE
    dated = bounded_tree(taxon_count, bounds.time, rng)
    species = unroot(dated)
    samples = [_draw_contracted_genes(dated, bounds, gene_count, rng) for _ in range(trial_count)]
    medians = map(lemma5.median_graph_metric, samples)
    claims = [
        claim_at_least(
            f"every median of {gene_count} genes is accurate",
            (lemma5.graph_metric_is_accurate(metric, species, threshold) for metric in medians),
            lemma5.accuracy_bound(bounds, threshold, taxon_count, gene_count),
        )
    ]
    metrics = [lemma5.graph_metric(gene) for genes in samples for gene in genes]
    claims += [
        claim_at_least(
            f"a gene is accurate on {' and '.join(pair)}",
            (lemma5.graph_distance_is_accurate(m[pair], expected, threshold) for m in metrics),
            1 - lemma5.gene_error_bound(bounds, threshold),
        )
        for pair, expected in lemma5.graph_metric(species).items()
    ]
    return run_binomial_tests(config, trial_count * gene_count, claims)


@for_all("lemma5", 30)
def check_median_robustness(draw: Draw) -> bool:
    """Check that every median is exact if most genes have the species tree's topology."""
    species = draw(strategies.unrooted_trees(4))
    others = strategies.unrooted_trees(len(species.leaves), len(species.leaves), polytomies=True)
    outliers = draw(st.lists(others, min_size=1, max_size=3))
    genes = [*outliers, *[species] * (len(outliers) + 1)]
    return lemma5.median_graph_metric(genes) == lemma5.graph_metric(species)


@for_all("lemma6", 60, conditional=True)
def check_initial_pruning(draw: Draw) -> bool | None:
    """Check that the pairs at distance 2 are the cherries, if the medians are accurate."""
    dated = draw(strategies.species_trees(4, 12))
    gene = strategies.contractions(strategies.gene_trees(dated, 1), min(dated.length.values()) / 2)
    estimate = lemma5.median_graph_metric(draw(st.lists(gene, min_size=1, max_size=3)))
    if not lemma6.hypothesis_holds(estimate, unroot(dated)):
        return None
    return lemma6.conclusion_holds(estimate, unroot(dated))


@for_all("prop3", 60, conditional=True)
def check_root_distances(draw: Draw) -> bool | None:
    """Check that two conserved trees are accurate if their path and its side branches are open."""
    history = draw(strategies.histories(strategies.species_trees(5, 16), max_transfers=3))
    species, gene = unroot(history.species), _contract_history(history)
    edges = _OpenEdges(history, species)
    parts = filter(edges.is_conserved, list_full_subtrees(species))
    pairs = [(a, b) for a, b in combinations(parts, 2) if a.leaves.isdisjoint(b.leaves)]
    pairs.sort(key=lambda pair: -len(pair[0].leaves | pair[1].leaves))
    sample = [pair for pair in pairs[:: 1 + len(pairs) // 6] if edges.is_path_open(*pair)]
    threshold = len(species.leaves)
    verdicts = [prop3.roots_are_accurate(species, *pair, gene, threshold) for pair in sample]
    return all(verdicts) if verdicts else None


def _has_exact_copies(
    species: UnrootedTree, first: RootedTree, second: RootedTree, gene: UnrootedTree, threshold: int
) -> bool:
    search = ExactSearch(gene)
    return all(search.match_pattern(part).roots for part in (first, second))


@check(
    "prop3",
    Evidence.EXHAUSTIVE,
    false_variants=[
        _IGNORE_DONORS,
        strengthen_conclusion("The copies are exact.", is_accurate=_has_exact_copies),
    ],
)
def check_nested_root_distances(
    config: CheckConfig,
    donors: bool = True,
    is_accurate: Callable[..., bool] = prop3.roots_are_accurate,
) -> Outcome:
    """Check that the proof's event gives accurate roots for trees with two nested full 3-balls."""
    dated, *roots = build_nested_species()
    species = unroot(dated)
    first, second = (subtree_below(dated, root) for root in roots)

    def holds(history: History) -> bool | None:
        edges = _OpenEdges(history, species, donors=donors)
        if not (edges.is_conserved(first) and edges.is_conserved(second)):
            return None
        if not edges.is_path_open(first, second):
            return None
        gene = _contract_history(history)
        return is_accurate(species, first, second, gene, lemma6.CHERRY_DISTANCE)

    histories = iter_nested_histories(config.choose_size(4, 30))
    scope = "32 species; a transfer into each edge of one tree, or one below each checkpoint"
    return check_all_cases(zip(histories), holds, scope)


@check("prop3", Evidence.STATISTICAL)
def check_root_distance_probability(config: CheckConfig) -> Outcome:
    """Check that near and far clades of 8 are accurate as often as the proof's event is bounded."""
    rng, gene_count, rate = config.make_rng(), config.choose_size(250, 4_000), 0.006
    dated = balanced_tree(32, 1.0)
    species = unroot(dated)
    genes = _draw_contracted_genes(dated, _make_bounds(rate), gene_count, rng)
    first, sibling, cousin, _ = (
        subtree_below(dated, n) for n in dated.nodes if dated.level[n] == 2
    )
    # Of a clade's 8 pendant edges among 32, one is closed at rate 12λ and two at once at 1.75λ.
    one_tip_rate, two_tip_rate = 2 * 8 * 24 / 32 * rate, 8 * 7 / 32 * rate
    tip_bound = math.exp(-one_tip_rate - two_tip_rate) * (1 + one_tip_rate)
    # The other edges: 6 in each clade, the path, and a path to a leaf in each side branch. All
    # these events are decreasing, so by Harris's inequality their probabilities multiply.
    claims = [
        claim_at_least(
            f"two {name} clades are accurate",
            (
                prop3.roots_are_accurate(species, first, other, g, lemma6.CHERRY_DISTANCE)
                for g in genes
            ),
            tip_bound**2 * clear_path_bound(rate, 2 * 6 + path_length + side_length),
        )
        for name, other, path_length, side_length in (
            ("near", sibling, 2, 6),
            ("far", cousin, 4, 8),
        )
    ]
    return run_binomial_tests(config, gene_count, claims)
