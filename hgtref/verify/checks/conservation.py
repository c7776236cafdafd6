"""Checks of Lemma 3."""

import math
from collections.abc import Callable, Collection
from itertools import product

from hgtref import strategies
from hgtref.paper.distortions.def11_diluted_subtree import diluted_subtrees
from hgtref.paper.distortions.lemma03_conserved_subtrees import (
    compute_survival_probability,
    conservation_bound,
    has_open_diluted_subtree,
    is_conserved,
)
from hgtref.paper.distortions.lemma04_root_uniqueness import copy_roots
from hgtref.paper.model.def04_transfer_process import draw_transfers, find_closed_edges
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.model.species_trees import balanced_tree
from hgtref.paper.trees import Node, RootedTree
from hgtref.paper.trees.numbers import is_at_most
from hgtref.verify.check import CheckConfig, Evidence, Outcome, check, strengthen_conclusion
from hgtref.verify.methods.enumeration import check_all_cases, list_shapes
from hgtref.verify.methods.properties import Draw, for_all
from hgtref.verify.methods.statistics import claim_at_least, claim_exactly, run_binomial_tests


@for_all("lemma3", 60, conditional=True)
def check_conserved_copies(draw: Draw) -> bool | None:
    """Check that a diluted subtree with no recipient has a copy rooted at the same node."""
    history = draw(strategies.histories(strategies.species_trees(5, 14), max_transfers=4))
    species = history.species
    closed = find_closed_edges(species, history.transfers, donors=False)
    nodes = [node for node in species.nodes if len(species.cluster[node]) > 2]
    patterns = {node: subtree_below(species, node) for node in nodes}
    conserved = [
        node
        for node in nodes
        if any(closed.isdisjoint(part.parent) for part in diluted_subtrees(patterns[node]))
    ]
    if conserved != [node for node in nodes if is_conserved(history, node)]:
        return False
    return (
        all(copy_roots(patterns[n], history.gene_tree) == {n} for n in conserved)
        if conserved
        else None
    )


@check("lemma3", Evidence.EXACT)
def check_conservation_bound(config: CheckConfig) -> Outcome:
    """Check that the bound is at most the exact probability, on small shapes and balanced trees."""

    def holds(tree: RootedTree, weight: float) -> bool:
        is_open = dict.fromkeys(tree.parent, math.exp(-weight))
        bound = conservation_bound(weight, levels=max(tree.level.values()))
        return is_at_most(bound, compute_survival_probability(tree, tree.root, is_open))

    max_leaves = config.choose_size(9, 14)
    trees = [*list_shapes(max_leaves), *map(balanced_tree, (64, 100, 512))]
    return check_all_cases(
        product(trees, (0.001, 0.01, 0.1)), holds, f"every shape up to {max_leaves} leaves"
    )


@check(
    "lemma3",
    Evidence.EXACT,
    false_variants=[strengthen_conclusion("The bound 1 − 10a holds at a = 0.002.", weight=0.002)],
)
def check_uniform_bound(_: CheckConfig, weight: float = 0.001) -> Outcome:
    """Check that the bound is at least 1 − 10a at a = 0.001, up to 3,000 levels and beyond."""
    return check_all_cases(
        zip((3, 30, 300, 3_000, None)),
        lambda levels: conservation_bound(weight, levels) >= 1 - 10 * weight,
        "numbers of levels",
    )


@check(
    "lemma3",
    Evidence.STATISTICAL,
    false_variants=[
        strengthen_conclusion(
            "The whole subtree is conserved.", survives=lambda tree, node, closed: not closed
        )
    ],
)
def check_conservation_probability(
    config: CheckConfig,
    survives: Callable[[RootedTree, Node, Collection[Node]], bool] = has_open_diluted_subtree,
) -> Outcome:
    """Check that the root of 64 species is conserved as often as computed and as bounded."""
    rng, gene_count, rate = config.make_rng(), config.choose_size(1_000, 30_000), 0.0085
    species = balanced_tree(64, 1.0)
    samples = (draw_transfers(species, rate, rng) for _ in range(gene_count))
    closed = (find_closed_edges(species, events, donors=False) for events in samples)
    survived = [survives(species, species.root, edges) for edges in closed]
    # An edge among 2^level draws itself as donor with probability 2^(−level), and nothing moves.
    is_open = {edge: math.exp(-rate * (1 - 0.5 ** species.level[edge])) for edge in species.parent}
    exact = float(compute_survival_probability(species, species.root, is_open))
    claims = [
        claim_exactly("the root is conserved", sum(survived), gene_count, exact),
        claim_at_least("the bound's event holds", survived, conservation_bound(rate, levels=6)),
    ]
    return run_binomial_tests(config, gene_count, claims)
