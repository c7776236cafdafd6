"""Mutants of the samplers. All randomness comes from `random.Random.random`."""

import math
import random
from bisect import bisect
from itertools import accumulate

from hgtref.conform.reference.model import resolve_edge_rates
from hgtref.paper.model.def04_transfer_process import Transfer, contemporaries
from tests.conform.mistakes.model import apply_transfers
from tests.conform.mistakes.registry import declare_mutations, register_mutants

declare_mutations("""
    e4-density: Erratum E4. Recipients have the density Λ(e)/Λ_tot, scaled to integrate to 1.
    never-itself: The donor is drawn from the other edges only.
    rate-per-edge: The rate is taken for each edge as a whole, not for each unit of time.
    fixed-count: Each gene gets the expected number of transfers, not a Poisson number.
    midpoints: Each transfer is at the middle of its recipient edge.
""")


def draw_gene(mutation, species, rates, uniform):
    edges = species.nodes[1:]
    weights = [
        float(rates[e] * (1 if mutation == "rate-per-edge" else species.length[e])) for e in edges
    ]
    count, clock = 0, -math.log1p(-uniform())
    while clock < sum(weights):
        count, clock = count + 1, clock - math.log1p(-uniform())
    if mutation == "fixed-count":
        count = int(sum(weights) + uniform())
    if mutation == "e4-density":
        weights = [w * float(species.length[e]) for w, e in zip(weights, edges, strict=True)]
    events, bounds = [], list(accumulate(weights))
    for _ in range(count):
        edge = edges[bisect(bounds, uniform() * bounds[-1])]
        fraction_from_bottom = 0.5 + uniform() * 1e-6 if mutation == "midpoints" else uniform()
        time = species.depth[edge] - fraction_from_bottom * species.length[edge]
        donors = [
            e for e in contemporaries(species, time) if e != edge or mutation != "never-itself"
        ]
        donor = donors[int(uniform() * len(donors))]
        events.append(Transfer(time, species.cluster[edge], species.cluster[donor]))
    return events


@register_mutants(
    "e4-density", "never-itself", "rate-per-edge", "fixed-count", "midpoints", "no-rates"
)
def sample_transfers(mutation, species, rate, edge_rates, count, seed):
    rates = resolve_edge_rates(species, rate, [] if mutation == "no-rates" else edge_rates)
    species = species.with_lengths({edge: float(time) for edge, time in species.length.items()})
    uniform = random.Random(seed).random
    return [draw_gene(mutation, species, rates, uniform) for _ in range(count)]


@register_mutants("e4-density", "never-itself", "donor-moves")
def sample_gene_trees(mutation, species, **settings):
    sample = sample_transfers(mutation, species, **settings)
    species = species.with_lengths({edge: float(time) for edge, time in species.length.items()})
    return [apply_transfers(mutation, species, events, []) for events in sample]
