"""Checks of the transfer process (Definition 4) and of Claim 1."""

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from itertools import combinations, pairwise, product

from hgtref import strategies
from hgtref.paper.distortions.claim1_clear_path import clear_path_bound, path_is_clear
from hgtref.paper.model.def04_transfer_process import (
    History,
    Rates,
    draw_history,
    draw_transfers,
)
from hgtref.paper.model.species_trees import balanced_tree
from hgtref.paper.trees import Node, Number, RootedTree, read_rooted
from hgtref.verify.check import CheckConfig, Evidence, Outcome, check, strengthen_conclusion
from hgtref.verify.exact import restricted_probabilities, topology_probabilities
from hgtref.verify.exact.examples import MISLEADING_SPECIES, UNIDENTIFIABLE_MODELS
from hgtref.verify.methods.describe import format_value
from hgtref.verify.methods.enumeration import check_all_cases
from hgtref.verify.methods.properties import Draw, for_all
from hgtref.verify.methods.statistics import claim_at_least, claim_exactly, run_binomial_tests

_EXACT = read_rooted("(((a:0.5,b:0.5):1.5,c:2):1,(d:1,e:1):2);")
_SPECIES = _EXACT.with_lengths({edge: float(time) for edge, time in _EXACT.length.items()})
_RATES: dict[Node, Number] = {edge: (1 + i % 3) / 5 for i, edge in enumerate(_SPECIES.nodes[1:])}


def _trace_mrca_time(history: History, first: str, second: str) -> Number:
    """Trace two lineages backwards, and return the time from the root at which they merge."""
    species = history.species
    for event in reversed(history.transfers):
        if species.depth[species.mrca(first, second)] > event.time:
            break
        first, second = (min(event.donor) if x in event.recipient else x for x in (first, second))
        if {first, second} <= event.donor:
            return event.time
    return species.depth[species.mrca(first, second)]


@for_all("def4", 100)
def check_backward_tracing(draw: Draw) -> bool:
    """Check that the SPR moves put each MRCA where tracing two lineages backwards does."""
    history = draw(strategies.histories(max_transfers=10))
    present = max(history.species.depth.values())
    return all(
        history.gene_tree.distance(u, v) == 2 * (present - _trace_mrca_time(history, u, v))
        for u, v in combinations(sorted(history.species.leaves), 2)
    )


@check("def4", Evidence.STATISTICAL)
def check_event_density(config: CheckConfig) -> Outcome:
    """Check that recipients are a Poisson process of rate λ(e), and that donors are uniform."""
    rng, gene_count, depth = config.make_rng(), config.choose_size(4_000, 100_000), _SPECIES.depth
    quarters = [quarter / 4 for quarter in range(13)]
    weight = {}
    for start, end in pairwise(quarters):
        alive = [e for e, up in _SPECIES.parent.items() if depth[up] <= start < depth[e]]
        for recipient, donor in product(alive, repeat=2):
            cell = start, _SPECIES.cluster[recipient], _SPECIES.cluster[donor]
            weight[cell] = float(_RATES[recipient]) * (end - start) / len(alive)
    samples = [draw_transfers(_SPECIES, _RATES, rng) for _ in range(gene_count)]
    cells = Counter(
        (e.time // 0.25 / 4, e.recipient, e.donor) for events in samples for e in events
    )
    sizes, total = Counter(map(len, samples)), sum(weight.values())
    claims = [
        claim_exactly(
            f"{k} events", sizes[k], gene_count, math.exp(-total) * total**k / math.factorial(k)
        )
        for k in range(8)
    ]
    for cell, cell_weight in weight.items():  # Given their number, the events are independent.
        start, recipient_leaves, donor_leaves = cell
        event = (
            f"{format_value(recipient_leaves)} from {format_value(donor_leaves)} at time {start}"
        )
        claims.append(claim_exactly(event, cells[cell], cells.total(), cell_weight / total))
    return run_binomial_tests(config, gene_count, claims)


@check("def4", Evidence.STATISTICAL)
def check_topology_frequencies(config: CheckConfig) -> Outcome:
    """Check that the 105 topologies on five species are drawn with the chain's probabilities."""
    rng, gene_count = config.make_rng(), config.choose_size(3_000, 100_000)
    trees = (draw_history(_SPECIES, _RATES, rng).gene_tree for _ in range(gene_count))
    counts = Counter(tree.newick(lengths=False) for tree in trees)
    distribution = sorted(
        topology_probabilities(_SPECIES, _RATES).items(), key=lambda item: -item[1]
    )
    return run_binomial_tests(
        config,
        gene_count,
        [claim_exactly(str(t), counts[str(t)], gene_count, p) for t, p in distribution],
    )


@check("def4", Evidence.EXACT)
def check_closed_forms(config: CheckConfig) -> Outcome:
    """Check that the chain gives the closed form for three species, and Yule's at a high rate."""

    def compute_triple_probability(rates: tuple[int, ...], tree: RootedTree) -> float:
        # Until a and b meet, at age 1, two lineages merge at a third of the sum of their rates.
        (cherry,) = (cluster for cluster in tree.cluster.values() if len(cluster) == 2)
        untouched = math.exp(-2 * sum(rates) / 3)
        weight_fraction = sum(rates["abc".index(leaf)] for leaf in cherry) / (2 * sum(rates))
        return (1 - untouched) * weight_fraction + untouched * (cherry == {"a", "b"})

    def compute_yule_probability(tree: RootedTree) -> float:
        sizes = [len(cluster) - 1 for cluster in tree.cluster.values() if len(cluster) > 1]
        return math.pow(2, len(sizes)) / math.factorial(len(sizes) + 1) / math.prod(sizes)

    cases = []
    three = read_rooted("((a:1,b:1):1,c:2);")
    for rates in product((1, 2, 0), (1, 3, 0), (1, 4)):
        by_edge: Rates = {**dict.fromkeys(three.parent, 5), **dict(zip("abc", rates, strict=True))}
        distribution = topology_probabilities(three, by_edge)
        cases += [
            (tree, p, compute_triple_probability(rates, tree)) for tree, p in distribution.items()
        ]
    max_leaves = config.choose_size(5, 6)
    for taxon_count in range(2, max_leaves + 1):
        distribution = topology_probabilities(balanced_tree(taxon_count), 80)
        cases += [(tree, p, compute_yule_probability(tree)) for tree, p in distribution.items()]
    return check_all_cases(
        cases, lambda _, p, q: math.isclose(p, q), f"up to {max_leaves} species, to 9 digits"
    )


@check("def4", Evidence.EXACT)
def check_anomalous_triple(_: CheckConfig) -> Outcome:
    """Check that a false rooted triple is the most probable on one tree of four species (§1)."""
    distribution = restricted_probabilities(topology_probabilities(MISLEADING_SPECIES, 1), "acd")
    true_probability = distribution.pop(MISLEADING_SPECIES.restricted("acd").topology())
    figures = (
        f"on {MISLEADING_SPECIES} at λ = 1: true {true_probability:.4f}, "
        f"false {max(distribution.values()):.4f}"
    )
    return Outcome(
        1, None if true_probability < min(distribution.values()) - 1e-6 else figures, detail=figures
    )


@check("def4", Evidence.EXACT)
def check_unidentifiable_pair(_: CheckConfig) -> Outcome:
    """Check that two trees on three species with unequal rates have one topology distribution."""
    first, second = (
        topology_probabilities(m.species, m.transfer_rate) for m in UNIDENTIFIABLE_MODELS
    )
    cases = ((tree, first[tree], second[tree]) for tree in first)
    names = " and ".join(str(model.species.topology()) for model in UNIDENTIFIABLE_MODELS)
    return check_all_cases(cases, lambda _, p, q: math.isclose(p, q), f"{names} to 9 digits")


@check(
    "claim1",
    Evidence.STATISTICAL,
    false_variants=[
        strengthen_conclusion(
            "The bound is e^(−λ_max·τ*), as if donors did not count.",
            compute_bound=lambda rate, duration: math.exp(-rate * duration),
        )
    ],
)
def check_clear_path_probability(
    config: CheckConfig, compute_bound: Callable[[Number, Number], float] = clear_path_bound
) -> Outcome:
    """Check that a path of duration τ* is clear with probability at least e^(−2·λ_max·τ*)."""
    rng, gene_count, rate = config.make_rng(), config.choose_size(4_000, 40_000), 0.1
    species = balanced_tree(16, 1.0)
    samples = [draw_transfers(species, rate, rng) for _ in range(gene_count)]
    claims = [
        claim_at_least(
            f"the path is clear from time {float(start)} to {float(end)}",
            (path_is_clear(events, frozenset(["t01"]), start, end) for events in samples),
            compute_bound(rate, end - start),
        )
        for start, end in ((Fraction(3), 4), (Fraction(0), 4), (Fraction(1, 2), 2))
    ]
    return run_binomial_tests(config, gene_count, claims)
