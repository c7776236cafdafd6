"""Checks of §3: truncations, and distances between leaves and between deep nodes."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import combinations

from hypothesis import strategies as st

from hgtref import strategies
from hgtref.paper.distortions import lemma01_median_distances as lemma1
from hgtref.paper.distortions import lemma02_building_truncation as lemma2
from hgtref.paper.distortions import prop1_deep_distances as prop1
from hgtref.paper.distortions.claim1_clear_path import path_is_clear
from hgtref.paper.distortions.def10_truncation import is_truncation
from hgtref.paper.distortions.lemma03_conserved_subtrees import is_conserved
from hgtref.paper.model.def01_species_phylogeny import height
from hgtref.paper.model.def02_species_metric import Metric, leaf_metric
from hgtref.paper.model.def04_transfer_process import History, draw_history
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval
from hgtref.paper.model.def09_distortion import draw_distortion, worst_distortion
from hgtref.paper.model.species_trees import balanced_tree, bounded_tree
from hgtref.paper.trees import Node, Number, RootedTree
from hgtref.paper.trees.numbers import is_within
from hgtref.strategies.trees import positive_numbers
from hgtref.verify.check import (
    CheckConfig,
    Evidence,
    Outcome,
    check,
    drop_hypothesis,
    remove_key_idea,
)
from hgtref.verify.methods.dilution_cases import (
    EPSILON_FRACTION,
    build_nested_species,
    iter_nested_histories,
)
from hgtref.verify.methods.enumeration import check_all_cases
from hgtref.verify.methods.properties import Draw, for_all
from hgtref.verify.methods.statistics import claim_at_least, run_binomial_tests
from hgtref.verify.naive import compute_mean_metric


def _list_maximal_clades(species: RootedTree, diameter: Number) -> list[RootedTree]:
    """Return the maximal clades in which no two leaves are farther apart than `diameter`."""
    nodes = {node for node in species.nodes if 2 * height(species, node) <= diameter}
    roots = (n for n in species.nodes if n in nodes and species.parent.get(n) not in nodes)
    return [subtree_below(species, node) for node in roots]


@for_all("def10")
def check_truncations(draw: Draw) -> bool:
    """Check that the (D, ε)-truncations at one height are those at a diameter from D − 2ε to D."""
    species, epsilon = draw(strategies.species_trees()), Fraction(draw(st.integers(0, 3)), 4)
    min_diameter: Number = 2 * draw(positive_numbers)
    threshold = min_diameter + 2 * epsilon
    diameters = {2 * height(species, node) for node in species.nodes} | {min_diameter}
    forests = {diameter: _list_maximal_clades(species, diameter) for diameter in diameters}
    expected = [
        forests[diameter] for diameter in diameters if min_diameter <= diameter <= threshold
    ]
    return all(
        is_truncation(forest, species, threshold, epsilon) == (forest in expected)
        for forest in forests.values()
    )


@check(
    "lemma1",
    Evidence.STATISTICAL,
    false_variants=[
        remove_key_idea("The estimate is the mean distance.", estimate=compute_mean_metric)
    ],
)
def check_median_distances(
    config: CheckConfig, estimate: Callable[[Sequence[RootedTree]], Metric] = lemma1.median_metric
) -> Outcome:
    """Check that all medians, and each gene on each pair, are accurate as often as bounded."""
    rng, trial_count, gene_count, taxon_count = (
        config.make_rng(),
        config.choose_size(20, 400),
        35,
        8,
    )
    rate, threshold, epsilon = 0.045, 4.0, 0.01
    bounds = Bounds(Interval(0.8, 1.0), Interval(0, rate))
    species = bounded_tree(taxon_count, bounds.time, rng)
    samples = [
        [
            worst_distortion(draw_history(species, rate, rng).gene_tree, epsilon)
            for _ in range(gene_count)
        ]
        for _ in range(trial_count)
    ]
    claims = [
        claim_at_least(
            f"every estimate from {gene_count} genes is accurate",
            (lemma1.metric_is_accurate(estimate(s), species, threshold, epsilon) for s in samples),
            lemma1.accuracy_bound(bounds, threshold, taxon_count, gene_count),
        )
    ]
    metrics = [leaf_metric(gene) for genes in samples for gene in genes]
    claims += [
        claim_at_least(
            f"a gene is accurate on {' and '.join(pair)}",
            (lemma1.distance_is_accurate(m[pair], expected, threshold, epsilon) for m in metrics),
            1 - lemma1.gene_error_bound(bounds, threshold),
        )
        for pair, expected in leaf_metric(species).items()
    ]
    return run_binomial_tests(config, trial_count * gene_count, claims)


@for_all("lemma2", 80, conditional=True)
def check_single_linkage(draw: Draw) -> bool | None:
    """Check that any accurate estimate gives a truncation, with the clusters of equation (5)."""
    species = draw(strategies.species_trees(3, 8))
    epsilon = min(species.length.values()) * draw(st.integers(0, 1)) * EPSILON_FRACTION / 2
    threshold = epsilon + 2 * draw(positive_numbers) + draw(st.sampled_from([-epsilon, 0, epsilon]))
    choices = {
        pair: [distance, distance - epsilon, distance + epsilon]
        if distance <= threshold
        else [distance, threshold - epsilon + Fraction(1, 1024), 100 * distance]
        for pair, distance in leaf_metric(species).items()
    }
    estimate = draw(st.fixed_dictionaries({p: st.sampled_from(c) for p, c in choices.items()}))
    if not lemma2.hypothesis_holds(estimate, species, threshold, epsilon):
        return None
    forest = lemma2.build_truncation(estimate, threshold, epsilon)
    clusters = {cluster for tree in forest for cluster in tree.cluster.values()}
    expected = lemma2.predicted_clusters(estimate, species, threshold, epsilon)
    return lemma2.conclusion_holds(estimate, species, threshold, epsilon) and clusters == expected


def _are_lineages_clear(history: History, nodes: Sequence[Node], threshold: Number) -> bool:
    """Return True if the lineages above both nodes are clear for a total time of `threshold`."""
    species = history.species
    depths = [species.depth[node] for node in nodes]
    start = max(species.depth[species.mrca(*nodes)], (sum(depths) - threshold) / 2)
    return all(
        path_is_clear(history.transfers, species.cluster[node], start, depth)
        for node, depth in zip(nodes, depths, strict=True)
    )


@for_all("prop1", 80, conditional=True)
def check_deep_distances(draw: Draw) -> bool | None:
    """Check that two conserved nodes with clear lineages above them have accurate copies."""
    history = draw(strategies.histories(strategies.species_trees(4, 14), max_transfers=2))
    species, threshold, epsilon = history.species, 2 * draw(positive_numbers), Fraction(1, 8)
    gene = draw(strategies.distortions(history.gene_tree, epsilon))
    max_time = max(species.length.values())
    pairs = combinations(species.nodes, 2)
    nodes = draw(
        st.sampled_from([p for p in pairs if prop1.hypothesis_holds(species, *p, max_time)])
    )
    if _are_lineages_clear(history, nodes, threshold) and all(
        is_conserved(history, n) for n in nodes
    ):
        return prop1.copies_are_accurate(species, *nodes, gene, threshold, epsilon)
    return None


def _are_least_leaves_accurate(
    species: RootedTree, first: Node, second: Node, gene: RootedTree, _: Number, epsilon: Number
) -> bool:
    leaves = min(species.cluster[first]), min(species.cluster[second])
    return is_within(gene.distance(*leaves), species.distance(*leaves), epsilon)


@check(
    "prop1",
    Evidence.EXHAUSTIVE,
    false_variants=[
        remove_key_idea(
            "The distance is measured between the least leaves of the two clades.",
            is_accurate=_are_least_leaves_accurate,
        ),
        drop_hypothesis(
            "The lineages above the two nodes may have transfers.", is_clear=lambda *_: True
        ),
    ],
)
def check_nested_deep_distances(
    config: CheckConfig,
    is_accurate: Callable[..., bool] = prop1.copies_are_accurate,
    is_clear: Callable[[History, Sequence[Node], Number], bool] = _are_lineages_clear,
) -> Outcome:
    """Check that the proof's event gives accurate copies for clades with nested full 3-balls."""
    species, *nodes = build_nested_species()
    threshold, epsilon = 2, EPSILON_FRACTION / 2

    def holds(history: History) -> bool | None:
        if is_clear(history, nodes, threshold) and all(is_conserved(history, n) for n in nodes):
            gene = worst_distortion(history.gene_tree, epsilon)
            return is_accurate(species, *nodes, gene, threshold, epsilon)
        return None

    histories = iter_nested_histories(config.choose_size(4, 30))
    scope = "32 species; a transfer into each edge of one clade, or one below each checkpoint"
    return check_all_cases(zip(histories), holds, scope)


@check("prop1", Evidence.STATISTICAL)
def check_deep_distance_probability(config: CheckConfig) -> Outcome:
    """Check that near and far clades of 8 are accurate with probability at least 1 − η."""
    rng, gene_count, levels = config.make_rng(), config.choose_size(500, 4_000), 3
    rate, threshold, epsilon = 0.015, 3.0, 0.4
    species = balanced_tree(32, 1.0)
    first, sibling, cousin, _ = (node for node in species.nodes if species.level[node] == 2)
    histories = (draw_history(species, rate, rng) for _ in range(gene_count))
    genes = [draw_distortion(history.gene_tree, epsilon, rng) for history in histories]
    error = prop1.gene_error_bound(Bounds(Interval(1, 1), Interval(0, rate)), threshold, levels)
    claims = [
        claim_at_least(
            f"two {name} clades are accurate",
            (
                prop1.copies_are_accurate(species, first, other, g, threshold, epsilon)
                for g in genes
            ),
            1 - error,
        )
        for name, other in (("near", sibling), ("far", cousin))
    ]
    return run_binomial_tests(config, gene_count, claims)
