"""Checks of deeper dilution, and of the genes that it needs against quartet voting."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement, compress, islice, product
from string import ascii_lowercase

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.paper.beyond import deeper_theorem1, deeper_theorem2, quartet_voting, two_roots
from hgtref.paper.beyond.deeper_dilution import (
    compute_tip_weights,
    is_majority,
    iter_diluted_copies,
)
from hgtref.paper.beyond.deeper_survival import (
    compute_checkpoint_survival,
    compute_survival_bound,
    compute_survival_probability,
    has_open_diluted_subtree,
    is_survival_certified,
)
from hgtref.paper.beyond.gene_counts import compute_plurality_probability, find_dilution_gene_count
from hgtref.paper.model.def04_transfer_process import (
    History,
    Transfer,
    apply_transfers,
    find_closed_edges,
)
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.model.species_trees import balanced_tree
from hgtref.paper.trees import Node, RootedTree, UnrootedTree, read_rooted, unroot
from hgtref.verify.check import (
    CheckConfig,
    Evidence,
    Outcome,
    certificate,
    change_constant,
    check,
    remove_key_idea,
    strengthen_conclusion,
)
from hgtref.verify.methods.enumeration import (
    check_all_cases,
    iter_tree_pairs,
    list_shapes,
    list_unrooted_shapes,
)
from hgtref.verify.methods.statistics import claim_exactly, run_binomial_tests

RATE, DEPTH, CONFIDENCE = 0.02, 5, 0.95
MAX_EXACT_HEIGHT, SIMULATED_HEIGHT = 200, 14
CROSSOVER_HEIGHT = 65
"""The least height from which one quartet needs more genes than Theorem 2 needs for the tree."""
_LAST_TRANSFER_TIME = Fraction("5.75")


@certificate(
    "lemma3",
    conclusion="Beyond the paper: every node of every binary tree has an open diluted subtree of "
    "depth 5 with probability at least 0.85 if λτ ≤ 0.02, and one of depth 7 with probability at "
    "least 0.77 if λτ ≤ 0.0258.",
    proves_statement=False,
    false_variants=[
        change_constant("Depth 5 survives at λτ = 0.0214.", cases=[("0.0214", "0.808", 5)]),
        change_constant("Depth 4 survives at λτ = 0.02.", cases=[("0.02", "0.85", 4)]),
    ],
)
def certify_deeper_survival(
    config: CheckConfig,
    cases: Sequence[tuple[str, str, int]] = (("0.02", "0.85", 5), ("0.0258", "0.77", 7)),
) -> Outcome:
    """Check that g(p, q) ≥ q in rational arithmetic, for a rational p ≤ exp(−λτ).

    It also checks that g is the exact survival probability of a checkpoint on the complete tree.
    """

    def holds(edge_weight: Fraction, survival: Fraction, depth: int) -> bool:
        tree, open_probability = balanced_tree(2**depth), 1 - edge_weight
        probabilities = dict.fromkeys(tree.parent, open_probability)
        probabilities |= dict.fromkeys(tree.leaves, open_probability * survival)
        exact = compute_survival_probability(tree, tree.root, probabilities, depth)
        is_exact = exact == compute_checkpoint_survival(open_probability, survival, depth)
        return is_exact and is_survival_certified(edge_weight, survival, depth)

    exact_cases = [(Fraction(weight), Fraction(bound), depth) for weight, bound, depth in cases]
    return check_all_cases(exact_cases, holds, "depths 5 and 7")


@certificate(
    "claim2",
    conclusion="Beyond the paper: at each dilution depth up to 5, two diluted subtrees of any "
    "binary tree share a leaf under each child of the root.",
    proves_statement=False,
    false_variants=[
        change_constant(
            "Half of the weight is enough.", is_enough=lambda weight, depth: 4 * weight >= 2**depth
        )
    ],
)
def certify_deeper_overlap(
    config: CheckConfig, is_enough: Callable[[int, int], bool] = is_majority
) -> Outcome:
    """Check that no two disjoint sets of tips are both enough, in any shape under a checkpoint."""

    def holds(side: RootedTree, depth: int) -> bool:
        total = sum(compute_tip_weights(side, side.root, depth).values())
        splits = ((weight, total - weight) for weight in range(total + 1))
        return not any(is_enough(left, depth) and is_enough(right, depth) for left, right in splits)

    cases, templates = [], ["{}"]
    for depth in range(1, DEPTH + 1):
        cases += [(read_rooted(text.format(*ascii_lowercase) + ";"), depth) for text in templates]
        pairs = combinations_with_replacement(templates, 2)
        templates = ["{}", *(f"({left},{right})" for left, right in pairs)]
    return check_all_cases(cases, holds, f"every shape at depths 1 to {DEPTH}")


@check(
    "prop2",
    Evidence.EXHAUSTIVE,
    false_variants=[
        remove_key_idea(
            "Only exact copies are found.",
            find_root=lambda pattern, gene, _: deeper_theorem2.find_copy_root(pattern, gene, 1),
        )
    ],
)
def check_deeper_rooted_search(
    config: CheckConfig,
    find_root: Callable[
        [RootedTree, RootedTree, int], Node | None
    ] = deeper_theorem2.find_copy_root,
) -> Outcome:
    """Check that under deeper dilution all copies have one root, and the search finds it."""

    def holds(pattern: RootedTree, gene: RootedTree, depth: int) -> bool:
        roots = {copy.root for copy in iter_diluted_copies(pattern, gene, depth)}
        return roots == {find_root(pattern, gene, depth)} - {None}

    leaf_count = config.choose_size(5, 6)
    pairs = iter_tree_pairs(list_shapes(leaf_count, polytomies=True), leaf_count)
    cases = ((*pair, depth) for pair, depth in product(pairs, (3, DEPTH)))
    return check_all_cases(cases, holds, f"every pair on {leaf_count} labels, at depths 3 and 5")


type _RootSearch = Callable[[RootedTree, UnrootedTree, int], frozenset[Node]]


@check(
    "prop4",
    Evidence.EXHAUSTIVE,
    false_variants=[
        remove_key_idea(
            "Only exact copies are found.",
            find_roots=lambda pattern, gene, _: deeper_theorem1.find_copy_roots(pattern, gene, 1),
        )
    ],
)
def check_deeper_unrooted_search(
    config: CheckConfig, find_roots: _RootSearch = deeper_theorem1.find_copy_roots
) -> Outcome:
    """Check that under deeper dilution the unrooted search agrees with brute force."""

    def holds(pattern: RootedTree, gene: UnrootedTree) -> bool:
        expected = deeper_theorem1.find_roots_by_brute_force(pattern, gene, DEPTH)
        return find_roots(pattern, gene, DEPTH) == expected

    leaf_count = config.choose_size(5, 7)
    pairs = iter_tree_pairs(list_unrooted_shapes(leaf_count, polytomies=True), leaf_count)
    return check_all_cases(pairs, holds, f"every pair on {leaf_count} labels, at depth 5")


@check(
    "theorem1",
    Evidence.EXHAUSTIVE,
    false_variants=[
        remove_key_idea("The pattern's root is the first checkpoint.", is_root_checkpoint=True)
    ],
)
def check_deeper_root_is_unique(config: CheckConfig, is_root_checkpoint: bool = False) -> Outcome:
    """Check that at depth 5 a node has one root if both its children conserve a diluted subtree."""

    def holds(history: History, node: Node) -> bool | None:
        species, gene = history.species, unroot(history.gene_tree)
        closed = find_closed_edges(species, history.transfers, donors=True)
        checkpoints = (node,) if is_root_checkpoint else species.children[node]
        if node not in gene.neighbours or not closed.isdisjoint(species.children[node]):
            return None
        if not all(has_open_diluted_subtree(species, each, closed, DEPTH) for each in checkpoints):
            return None
        pattern = subtree_below(species, node)
        if not is_root_checkpoint:
            return deeper_theorem1.find_copy_roots(pattern, gene, DEPTH) == {node}
        return {node} == {
            root
            for root in gene.neighbours.keys() - gene.leaves
            if deeper_theorem2.find_copy_root(pattern, gene.rooted_at(root), DEPTH) == root
        }

    base = two_roots.build_two_root_history()
    species, leaves = base.species, sorted(base.species.leaves)
    moves = product(leaves, config.choose_size(["j"], leaves))
    extras = [Transfer(_LAST_TRANSFER_TIME, frozenset([u]), frozenset([v])) for u, v in moves]
    histories = (
        apply_transfers(species, [*compress(base.transfers, flags), extra])
        for flags, extra in product(product((1, 0), repeat=len(base.transfers)), extras)
    )
    scope = "each subset of the counterexample's transfers, with one more between two leaves"
    return check_all_cases(product(histories, [species.mrca("a", "x")]), holds, scope)


@cache
def _list_quartet_distributions(max_height: int) -> dict[int, FloatArray]:
    """Return the deep quartet's distribution at each height up to `max_height`."""
    distributions = quartet_voting.iter_quartet_distributions(RATE)
    return dict(islice(distributions, max_height - quartet_voting.MIN_HEIGHT + 1))


@check(
    "theorem2",
    Evidence.EXACT,
    false_variants=[
        strengthen_conclusion("Dilution needs fewer genes from 2^50 species on.", crossover=50),
        change_constant("Depth 4 is enough.", depth=4),
    ],
)
def check_dilution_overtakes_quartet_voting(
    config: CheckConfig, crossover: int = CROSSOVER_HEIGHT, depth: int = DEPTH
) -> Outcome:
    """Check that from 2^65 to 2^200 species, depth 5 needs fewer genes than one quartet's vote.

    On complete trees at λτ = 0.02, the genes that guarantee the whole tree with probability 0.95
    give one deep quartet with a lower probability. Below 2^65 species they do not.
    """
    distributions = _list_quartet_distributions(MAX_EXACT_HEIGHT)

    def holds(height: int) -> bool:
        gene_count = find_dilution_gene_count(RATE, depth, height, CONFIDENCE)
        if gene_count is None:
            return False
        probability = compute_plurality_probability(distributions[height], gene_count)
        return (probability < CONFIDENCE) == (height >= crossover)

    return check_all_cases(product(distributions), holds, "every height from 3 to 200")


def _draw_quartet_is_correct(rate: float, height: int, rng: np.random.Generator) -> bool:
    """Trace the deep quartet's lineages back to the first two that meet."""
    edges = [edge << height - quartet_voting.MIN_HEIGHT for edge in quartet_voting.QUARTET_EDGES]
    level, jump_count = height, rng.poisson(rate * len(edges))
    while len(set(edges)) == len(edges):
        if jump_count:
            edges[rng.integers(len(edges))] = int(rng.integers(2**level))
            jump_count -= 1
        else:
            edges = [edge // 2 for edge in edges]
            level, jump_count = level - 1, rng.poisson(rate * len(edges))
    first_pair = next(
        pair for pair in combinations(range(4), 2) if edges[pair[0]] == edges[pair[1]]
    )
    return first_pair in ((0, 1), (2, 3))


def _draw_root_survives(rate: float, height: int, rng: np.random.Generator) -> bool:
    """Close the edges of a complete tree at random, and sum the tip weights level by level."""
    weights = np.full(2**height, 2 ** (-height % DEPTH))
    for level in reversed(range(height)):
        sides = (weights * (rng.random(len(weights)) < math.exp(-rate))).reshape(-1, 2)
        weights = sides.sum(axis=1) if level % DEPTH else (sides > 2 ** (DEPTH - 2)).all(axis=1)
    return bool(weights[0])


@check(
    "theorem2",
    Evidence.STATISTICAL,
    false_variants=[change_constant("The curves hold at twice the rate.", rate=2 * RATE)],
)
def check_gene_count_curves_by_simulation(config: CheckConfig, rate: float = RATE) -> Outcome:
    """Check that on 2^14 species, simulation gives the two probabilities behind the gene counts."""
    rng, gene_count, height = config.make_rng(), config.choose_size(2000, 50_000), SIMULATED_HEIGHT
    correct_count = sum(_draw_quartet_is_correct(rate, height, rng) for _ in range(gene_count))
    survivor_count = sum(_draw_root_survives(rate, height, rng) for _ in range(gene_count))
    correct = float(_list_quartet_distributions(height)[height][0])
    survival = compute_survival_bound(RATE, DEPTH, height)
    claims = [
        claim_exactly("the deep quartet was correct", correct_count, gene_count, correct),
        claim_exactly("the root survived", survivor_count, gene_count, survival),
    ]
    return run_binomial_tests(config, gene_count, claims)
