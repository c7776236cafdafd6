"""Checks of Theorems 1 and 2, on inputs where the gene trees are wrong."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from hypothesis import strategies as st

from hgtref import strategies
from hgtref.paper.contractions.def14_pruning import is_pruning, list_full_subtrees
from hgtref.paper.contractions.lemma05_median_graph_distances import graph_distance_is_accurate
from hgtref.paper.contractions.lemma06_initial_pruning import CHERRY_DISTANCE
from hgtref.paper.contractions.root_sets import unrooted_copy_roots
from hgtref.paper.contractions.theorem1_cherry_picking import pick_cherries
from hgtref.paper.distortions import prop1_deep_distances as prop1
from hgtref.paper.distortions.theorem2_single_linkage import is_recovered, link_clusters
from hgtref.paper.model.def04_transfer_process import Transfer, apply_transfers, draw_history
from hgtref.paper.model.def07_contraction import worst_contraction
from hgtref.paper.model.def08_bounded_rates import Interval, draw_rates
from hgtref.paper.model.def09_distortion import worst_distortion
from hgtref.paper.model.species_trees import balanced_tree, bounded_tree
from hgtref.paper.trees import RootedTree, UnrootedTree, join, unroot
from hgtref.paper.trees.numbers import median
from hgtref.verify import naive
from hgtref.verify.check import CheckConfig, Evidence, Outcome, check, remove_key_idea
from hgtref.verify.methods.dilution_cases import EPSILON_FRACTION
from hgtref.verify.methods.enumeration import check_all_cases
from hgtref.verify.methods.properties import Draw, for_all
from hgtref.verify.methods.statistics import claim_at_least, run_binomial_tests

type TransferHeights = Sequence[tuple[int | None, int | None]]
"""For each gene, the height of the transferred ancestor of each of two leaves, or None."""

ONE_CHECKPOINT: TransferHeights = ((0, 0), (0, None), (None, 0), (3, 3), (3, 3))
DISTORTION_INPUTS = (5, ONE_CHECKPOINT), (6, [(h, h) for h in (0, 0, 0, 0, 2, 2, 4, 4, 4)])
CONTRACTION_INPUTS = (5, ONE_CHECKPOINT), (6, [(h, h) for h in (0, 1, 1, 2, 3, 4, 4)])
"""The number of levels of a balanced tree, and the transfers of its genes."""

_EVENT_AGES = 0.75, 0.875
"""The time from each of a gene's two transfers to the lower node of its recipient edge."""
_TAXON_COUNT, _GENE_COUNT, _TRANSFER_RATE = 32, 31, 0.06
_TIMES, _SUBSTITUTION_RATES = Interval(0.8, 1.0), Interval(1.0, 1.5)
_MIN_RECOVERY_PROBABILITY = 0.95
"""A calibrated bound at these settings. The proofs' own constants are vacuous at this rate."""


def build_misleading_genes(
    level_count: int, heights: TransferHeights
) -> tuple[RootedTree, list[RootedTree]]:
    """Return a balanced species tree, and genes in which two leaves are mostly transferred.

    In each gene, an ancestor of the first leaf of each half receives a transfer from the ancestor
    of the last leaf of the other half. No single edge is a recipient in most genes.
    """
    species = balanced_tree(2**level_count, 1.0)
    leaves = sorted(species.leaves)
    middle = len(leaves) // 2
    routes = (leaves[0], leaves[-1]), (leaves[middle], leaves[middle - 1])

    def iter_transfers(gene_heights: tuple[int | None, int | None]) -> Iterator[Transfer]:
        for route, height, age in zip(routes, gene_heights, _EVENT_AGES, strict=True):
            if height is not None:
                edges = (species.path(leaf, species.root)[height] for leaf in route)
                yield Transfer(level_count - height - age, *map(species.cluster.__getitem__, edges))

    return species, [apply_transfers(species, iter_transfers(pair)).gene_tree for pair in heights]


def _run_theorem1(genes: Sequence[UnrootedTree]) -> UnrootedTree:
    return pick_cherries(genes).tree


def _run_theorem2(genes: Sequence[RootedTree]) -> RootedTree:
    return link_clusters(genes).tree


@check(
    "theorem1",
    Evidence.EXHAUSTIVE,
    false_variants=[
        remove_key_idea("Only exact copies vote.", reconstruct=naive.pick_exact_cherries),
        remove_key_idea(
            "Neighbour joining on the leaves' median distances replaces diluted subtrees.",
            reconstruct=naive.join_leaf_medians,
        ),
    ],
)
def check_picking_on_misleading_genes(
    _: CheckConfig, reconstruct: Callable[[Sequence[UnrootedTree]], UnrootedTree] = _run_theorem1
) -> Outcome:
    """Check that the tree is recovered from constructed contractions that are all wrong."""

    def holds(level_count: int, heights: TransferHeights) -> bool:
        species, trees = build_misleading_genes(level_count, heights)
        genes = [worst_contraction(tree, EPSILON_FRACTION) for tree in trees]
        return unroot(species) not in genes and reconstruct(genes) == unroot(species)

    scope = "balanced trees of 5 and 6 levels, with the listed transfer heights in each gene"
    return check_all_cases(CONTRACTION_INPUTS, holds, scope)


@check(
    "theorem2",
    Evidence.EXHAUSTIVE,
    false_variants=[
        remove_key_idea(
            "A cluster is represented by its least leaf.", reconstruct=naive.link_least_leaves
        ),
        remove_key_idea("Only exact copies vote.", reconstruct=naive.link_exact_copies),
        remove_key_idea(
            "Single linkage on the leaves' median distances replaces diluted subtrees.",
            reconstruct=naive.link_leaf_medians,
        ),
    ],
)
def check_linkage_on_misleading_genes(
    _: CheckConfig, reconstruct: Callable[[Sequence[RootedTree]], RootedTree] = _run_theorem2
) -> Outcome:
    """Check that the rooted tree is recovered from constructed distortions that are all wrong."""

    def holds(level_count: int, heights: TransferHeights) -> bool:
        species, trees = build_misleading_genes(level_count, heights)
        genes = [worst_distortion(tree, EPSILON_FRACTION / 2) for tree in trees]
        expected = species.topology()
        return all(gene.topology() != expected for gene in genes) and reconstruct(genes) == expected

    scope = "balanced trees of 5 and 6 levels, with the listed transfer heights in each gene"
    return check_all_cases(DISTORTION_INPUTS, holds, scope)


def _test_recovery(
    config: CheckConfig, run_trial: Callable[[RootedTree], tuple[bool, int]]
) -> Outcome:
    """Test the recovery rate. `run_trial` returns its success and its number of wrong genes."""
    rng, trial_count = config.make_rng(), config.choose_size(16, 40)
    results = [run_trial(bounded_tree(_TAXON_COUNT, _TIMES, rng)) for _ in range(trial_count)]
    successes = (is_success for is_success, _ in results)
    claim = claim_at_least("the tree is recovered", successes, _MIN_RECOVERY_PROBABILITY)
    outcome = run_binomial_tests(config, trial_count, [claim])
    wrong_fraction = sum(count for _, count in results) / (trial_count * _GENE_COUNT)
    return replace(
        outcome,
        detail=f"{claim}; {_TAXON_COUNT} species, {_GENE_COUNT} genes, λ = {_TRANSFER_RATE}; "
        f"{wrong_fraction:.0%} of the gene trees were wrong",
    )


@check(
    "theorem1",
    Evidence.STATISTICAL,
    parts=4,
    false_variants=[
        remove_key_idea("The first gene tree is returned.", reconstruct=lambda genes: genes[0])
    ],
)
def check_picking_recovery_rate(
    config: CheckConfig,
    reconstruct: Callable[[Sequence[UnrootedTree]], UnrootedTree] = _run_theorem1,
) -> Outcome:
    """Check that random trees are recovered from worst contractions, at 3 transfers per gene."""
    (rng,) = config.make_rng().spawn(1)
    epsilon = _TIMES.low * _SUBSTITUTION_RATES.low * EPSILON_FRACTION

    def run_trial(species: RootedTree) -> tuple[bool, int]:
        rates = (draw_rates(species, _SUBSTITUTION_RATES, rng) for _ in range(_GENE_COUNT))
        trees = (draw_history(species, _TRANSFER_RATE, rng, rate).gene_tree for rate in rates)
        genes, expected = [worst_contraction(tree, epsilon) for tree in trees], unroot(species)
        return reconstruct(genes) == expected, len(genes) - genes.count(expected)

    return _test_recovery(config, run_trial)


@check(
    "theorem2",
    Evidence.STATISTICAL,
    parts=4,
    false_variants=[
        remove_key_idea(
            "The first gene tree is returned.", reconstruct=lambda genes: genes[0].topology()
        )
    ],
)
def check_linkage_recovery_rate(
    config: CheckConfig, reconstruct: Callable[[Sequence[RootedTree]], RootedTree] = _run_theorem2
) -> Outcome:
    """Check that random trees are recovered from worst distortions, at 3 transfers per gene."""
    (rng,) = config.make_rng().spawn(1)
    epsilon = _TIMES.low * EPSILON_FRACTION / 2

    def run_trial(species: RootedTree) -> tuple[bool, int]:
        trees = (draw_history(species, _TRANSFER_RATE, rng).gene_tree for _ in range(_GENE_COUNT))
        genes, expected = [worst_distortion(tree, epsilon) for tree in trees], species.topology()
        return reconstruct(genes) == expected, sum(gene.topology() != expected for gene in genes)

    return _test_recovery(config, run_trial)


def _are_medians_accurate(species: UnrootedTree, genes: Sequence[UnrootedTree]) -> bool:
    """Return True if equations (14) and (15) hold, at d0 = 2."""
    parts = list_full_subtrees(species)
    roots = {part: [unrooted_copy_roots(part, gene) for gene in genes] for part in parts}
    distances = [{node: gene.distances_from(node) for node in gene.neighbours} for gene in genes]
    for first, second in combinations(parts, 2):
        if first.leaves.isdisjoint(second.leaves):
            votes = [
                distance[min(first_roots)][min(second_roots)]
                for distance, first_roots, second_roots in zip(
                    distances, roots[first], roots[second], strict=True
                )
                if len(first_roots) == len(second_roots) == 1
            ]
            expected = species.distances_from(first.root)[second.root]
            if not graph_distance_is_accurate(median(votes), expected, CHERRY_DISTANCE):
                return False
    return True


@for_all("theorem1", 40, conditional=True)
def check_pruning_invariant(draw: Draw) -> bool | None:
    """Check that with accurate medians each step leaves a pruning, and the last gives the tree."""
    dated = draw(strategies.species_trees(5, 8))
    species, epsilon = unroot(dated), min(dated.length.values()) * EPSILON_FRACTION
    trees = [strategies.gene_trees(dated, max_transfers=count) for count in (1, 1, 2, 2, 6)]
    genes = draw(st.tuples(*(strategies.contractions(tree, epsilon) for tree in trees)))
    if not _are_medians_accurate(species, genes):
        return None
    picking = pick_cherries(genes)
    forest = set(map(RootedTree.of, species.leaves))
    for step in picking.steps:
        forest ^= {step.first, step.second, join(step.first, step.second)}
        if not is_pruning(list(forest), species):
            return False
    return picking.tree == species


@for_all("theorem2", 40, conditional=True)
def check_accurate_majorities(draw: Draw) -> bool | None:
    """Check that the tree is recovered if most genes are accurate on nodes of similar height."""
    species = draw(strategies.species_trees(3, 7))
    min_time, max_time = min(species.length.values()), max(species.length.values())
    epsilon = min_time * EPSILON_FRACTION / 2
    trees = [strategies.gene_trees(species, max_transfers=count) for count in (0, 1, 1, 1, 6)]
    genes = draw(st.tuples(*(strategies.distortions(tree, epsilon) for tree in trees)))
    threshold = 2 * max_time + 2 * epsilon
    for u, v in combinations(species.nodes, 2):
        if prop1.hypothesis_holds(species, u, v, max_time + epsilon):
            votes = [prop1.copies_are_accurate(species, u, v, g, threshold, epsilon) for g in genes]
            if 2 * sum(votes) <= len(votes):
                return None
    return is_recovered(species, genes)


@for_all("theorem2", 40)
def check_doubled_distortion(draw: Draw) -> bool:
    """Check that, beyond the paper, any ε < τ_min·μ suffices if most genes have no transfer."""
    species = draw(strategies.species_trees(3))
    epsilon = min(species.length.values()) * EPSILON_FRACTION
    clean = st.just(worst_distortion(species, epsilon)) | strategies.distortions(species, epsilon)
    return is_recovered(species, [draw(clean), draw(clean), draw(strategies.gene_trees(species))])
