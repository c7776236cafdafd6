"""Boundary cases: just past the sizes at which narrow types and fixed tables overflow.

They are the same in every run of one spec version. `spec/cases.md` lists them.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from hgtref.conform.cases import Case, Tier, transformations
from hgtref.conform.cases.constructions import construct_cases, construct_vote_cases
from hgtref.conform.cases.constructions.model import make_twin_trees
from hgtref.conform.cases.constructions.registry import (
    DILUTION_DEPTH,
    GENE_BUILDERS,
    PAST_8_BITS,
    SIZES,
)
from hgtref.conform.cases.discordant import iter_discordant_cases
from hgtref.conform.cases.generator import shuffle_items
from hgtref.conform.cases.interval_tree import Clade, IntervalTree, Shape
from hgtref.conform.json_values import Json, map_numbers
from hgtref.conform.reference import OPERATIONS
from hgtref.paper.trees.numbers import number_text

_SEED = "boundary"
_VOTE_COUNTS = (31, 33), (65, 63), (127, 129), (129, 131), (0, 256), (255, 257), (259, 256)
"""Two counts whose order reverses, or whose sum is 0, in a wrapping or saturating counter."""
_REPEAT_COUNT, _REPEATED_CASE_COUNT = 256, 3
_MAX_MULTI_GENE_LEAVES = 65
"""Larger cases have one gene, so that a direct port of the spec answers them in seconds."""
_TIME_RESOLUTION = 1_024
"""The factor by which a tree is scaled to give each transfer its own integer time."""
_THREE_SPECIES = "((a:1,b:1):1,c:2);"
_BIG = 2**26
_SHORT_EDGES = f"((a:1,b:1):{_BIG},c:{_BIG + 1});"
"""A species tree whose two shortest edges have length 0 in single precision."""

type _Requests = Iterator[tuple[Json, str]]
"""Arguments that the reference answers quickly, each with a note."""


def iter_boundary_cases(op: str) -> Iterator[Case]:
    """Yield the boundary cases of `op`, roughly from small to large."""
    for number, case in enumerate(_iter_cases(op), start=1):
        yield replace(case, source=f"boundary case {number}")


def _iter_cases(op: str) -> Iterator[Case]:
    argument_names = OPERATIONS[op].arguments.schema["required"]
    if not OPERATIONS[op].is_sampler and "height" not in argument_names:
        yield from transformations.iter_relabelled_cases(op)
        yield from transformations.iter_scaled_cases(op)
        if op != "is_conserved":  # Its times affect only the validity of a request.
            yield from transformations.iter_precision_cases(op)
    yield from iter_discordant_cases(op)
    if op in GENE_BUILDERS:
        for counts in _VOTE_COUNTS:
            yield from construct_vote_cases(op, *counts, Tier.BOUNDARY, _SEED)
        yield from transformations.iter_repeated_cases(
            op, _REPEAT_COUNT, _REPEATED_CASE_COUNT, Tier.BOUNDARY
        )
    for shape, leaf_count in SIZES[op].boundary if op in SIZES else ():
        gene_count = 3 if leaf_count <= _MAX_MULTI_GENE_LEAVES else 1
        yield from construct_cases(op, shape, leaf_count, gene_count, Tier.BOUNDARY, _SEED)
    for build_requests in _REQUEST_BUILDERS.get(op, ()):
        for args, note in build_requests(random.Random(_SEED)):
            depth = {"depth": DILUTION_DEPTH} if "depth" in argument_names else {}
            yield Case.from_reference(op, args | depth, Tier.BOUNDARY, note=note)


def _draw_transfers(
    tree: IntervalTree, count: int, recipients: Sequence[Clade], rng: random.Random
) -> Json:
    """Return `count` transfers at distinct integer times."""
    transfers: dict[int, Json] = {}
    while len(transfers) < count:
        recipient = recipients[int(rng.random() * len(recipients))]
        length = tree.parent[recipient].height - recipient.height
        age = recipient.height + 1 + int(rng.random() * (length - 1))
        donors = [node for node, parent in tree.parent.items() if node.height < age < parent.height]
        transfers[age] = {
            "time": tree.root.height - age,
            "recipient": tree.get_cluster(recipient),
            "donor": tree.get_cluster(donors[int(rng.random() * len(donors))]),
        }
    return list(transfers.values())


def _build_close_transfers() -> Json:
    transfers = [
        {"time": _BIG + 0.5, "recipient": ["c"], "donor": ["b"]},
        {"time": _BIG + 0.25, "recipient": ["b"], "donor": ["a"]},
    ]
    return {"species": _SHORT_EDGES, "transfers": transfers}


def _build_transfer_requests(rng: random.Random) -> _Requests:
    yield _build_close_transfers() | {"edge_rates": []}, "Times that are equal in single precision."
    rates = [{"edge": ["a"], "rate": _BIG + 1}]
    args = {"species": _THREE_SPECIES, "transfers": [], "edge_rates": rates}
    yield args, "A rate that needs more than 24 bits."
    for shape, leaf_count, transfer_count in (
        (Shape.RANDOM, 3, 2 * PAST_8_BITS),
        (Shape.RANDOM, PAST_8_BITS, PAST_8_BITS),
        (Shape.RIGHT_CATERPILLAR, PAST_8_BITS, PAST_8_BITS),
    ):
        tree = IntervalTree.generate(shape, leaf_count, rng).scale_heights(_TIME_RESOLUTION)
        edges = tree.nodes[1:]
        args = {
            "species": tree.serialize(),
            "transfers": _draw_transfers(tree, transfer_count, edges, rng),
            "edge_rates": [
                {"edge": tree.get_cluster(edge), "rate": 1 + int(3 * rng.random())}
                for edge in shuffle_items(edges, rng)[:PAST_8_BITS]
            ],
        }
        yield args, f"{transfer_count} transfers on a {shape}, with {leaf_count} leaves."


def _build_conservation_requests(rng: random.Random) -> _Requests:
    node = {"node": ["a", "b"]}
    yield _build_close_transfers() | node, "Times that are equal in single precision."
    species_tree = f"((a:{_TIME_RESOLUTION},b:{_TIME_RESOLUTION}):1,c:{_TIME_RESOLUTION + 1});"
    for recipients, note in (
        ("a" * 2**8, "256 transfers into one edge."),
        ("c" * PAST_8_BITS + "a", f"Only transfer {PAST_8_BITS + 1} closes an edge."),
    ):
        transfers = [
            {"time": time, "recipient": [recipient], "donor": ["c"]}
            for time, recipient in enumerate(recipients, start=2)
        ]
        yield {"species": species_tree, "transfers": transfers} | node, note


def _build_deep_distance_requests(rng: random.Random) -> _Requests:
    args = {"species": f"(a:{_BIG},b:{_BIG});", "first": ["a"], "second": ["b"], "max_time": 0}
    for error, epsilon in (1, 0), (_BIG, _BIG - 1):
        gene_tree = f"(a:{_BIG},b:{_BIG + error});"
        note = "The error exceeds ε by 1, which single precision loses."
        yield args | {"gene": gene_tree, "reach": 2 * _BIG, "epsilon": epsilon}, note


def _build_coupling_requests(rng: random.Random) -> _Requests:
    for leaf_count, transfer_count in (8, PAST_8_BITS), (8**3, 24), (8**3, PAST_8_BITS):
        height, twin, _ = make_twin_trees(IntervalTree.generate(Shape.BALANCED, leaf_count, rng))
        twin, size = twin.scale_heights(_TIME_RESOLUTION), 2**height
        inside = [n for n in twin.nodes if n.size < size and n.start // size in (0, 2)]
        transfers = _draw_transfers(twin, transfer_count, inside, rng)
        transfers = map_numbers(transfers, lambda time: time / _TIME_RESOLUTION)
        note = f"{transfer_count} transfers on twins with {leaf_count} leaves."
        yield {"height": height, "transfers": transfers}, note


def _build_text_order_requests(rng: random.Random) -> _Requests:
    """Yield even splits between near and distant pairs, where the sort order decides the median."""
    for leaf_count, gene_count in (12, 2), (13, 2), (14, 4), (16, 6):
        tree = IntervalTree.generate(Shape.LEFT_CATERPILLAR, leaf_count, rng)
        moved = (tree.swap_leaves(i % 2, leaf_count - 1 - i) for i in range(gene_count // 2))
        genes = [gene.serialize() for gene in (*moved, *[tree] * (gene_count // 2))]
        yield {"genes": genes}, "Distances whose order as text is not their numeric order."
    for gene_count in 2, 3, 5:
        trees = (IntervalTree.generate(Shape.RIGHT_CATERPILLAR, 16, rng) for _ in range(gene_count))
        genes = [replace(t, labels=shuffle_items(t.labels, rng)).serialize() for t in trees]
        yield {"genes": genes}, "Distances whose order as text is not their numeric order."


def _build_distinct_vote_requests(rng: random.Random) -> _Requests:
    """Yield genes whose distances are all distinct, and whose last ones move the medians."""
    # The median of (a, b) is the greater only if the last genes are counted.
    constant = PAST_8_BITS - 2**4
    genes = [f"((a:{i},b:{i}):{_BIG},(c:{constant},d:0):{_BIG});" for i in range(PAST_8_BITS)]
    yield {"genes": genes}, f"{PAST_8_BITS} distinct votes on each pair."


def _build_early_stall_requests(rng: random.Random) -> _Requests:
    """Yield caterpillars with a polytomy near each end, at which Theorem 1 stalls."""
    for shape in Shape.LEFT_CATERPILLAR, Shape.RIGHT_CATERPILLAR:
        tree = IntervalTree.generate(shape, PAST_8_BITS, rng)
        blocked = tree.contract_edges({n for n in tree.nodes if n.size in (6, PAST_8_BITS - 5)})
        note = f"A {shape}, with {PAST_8_BITS} leaves and two polytomies."
        yield {"genes": [blocked.serialize(lengths=False)]}, note


def make_sampler_arguments(
    species_tree: str, count: int, rate: float = 0, **edge_rates: float
) -> Json:
    """Return the arguments of a sampler. `edge_rates` has the rates of some terminal edges."""
    rates = [{"edge": [label], "rate": value} for label, value in edge_rates.items()]
    return {"species": species_tree, "rate": rate, "edge_rates": rates, "count": count, "seed": 0}


def _build_sampler_requests(rng: random.Random) -> _Requests:
    a, b, c = (transformations.LONG_PREFIX + label for label in "abc")
    args = make_sampler_arguments(f"(({a}:1,{b}:1):1,{c}:2);", 200, 0.25, **{c: 1})
    yield args, "Labels that share their first 300 bytes."
    args = make_sampler_arguments("(((a:2,b:2):4,c:6):8,d:14);", 300, 0.125)
    yield args, "Times whose order as text is not their numeric order."
    height = number_text(2**9 - Fraction(1, 2**16))
    args = make_sampler_arguments(f"(a:{height},b:{height});", 300, 2**-9)
    yield args, "A height that single precision rounds up."
    args = make_sampler_arguments(_THREE_SPECIES, 8, c=400)
    yield args, "800 transfers per gene on one edge; exp(-800) is 0 in double precision."


def _build_transfer_sample_requests(rng: random.Random) -> _Requests:
    for shape, rate in (Shape.BALANCED, 2**-5), (Shape.RIGHT_CATERPILLAR, 2**-11):
        tree = IntervalTree.generate(shape, PAST_8_BITS, rng)
        args = make_sampler_arguments(tree.serialize(), 4, rate)
        yield args, f"A {shape}, with {PAST_8_BITS} leaves."


def _build_gene_tree_sample_requests(rng: random.Random) -> _Requests:
    for shape, count in (Shape.BALANCED, 48), (Shape.RIGHT_CATERPILLAR, 4):
        tree = IntervalTree.generate(shape, PAST_8_BITS, rng)
        args = make_sampler_arguments(tree.serialize(), count, **{max(tree.labels): 1})
        yield args, f"A {shape}, with {PAST_8_BITS} leaves, of which one receives transfers."


_REQUEST_BUILDERS: dict[str, Sequence[Callable[[random.Random], _Requests]]] = {
    "raw_history": [_build_transfer_requests],
    "apply_transfers": [_build_transfer_requests],
    "is_conserved": [_build_conservation_requests],
    "deep_distance": [_build_deep_distance_requests],
    "median_distances": [_build_text_order_requests, _build_distinct_vote_requests],
    "theorem2": [_build_text_order_requests, _build_distinct_vote_requests],
    "median_graph_distances": [_build_text_order_requests],
    "cherries": [_build_text_order_requests],
    "theorem1": [_build_text_order_requests, _build_early_stall_requests],
    "median_tree": [_build_text_order_requests],
    "deeper_theorem2": [_build_text_order_requests, _build_distinct_vote_requests],
    "deeper_theorem1": [_build_text_order_requests, _build_early_stall_requests],
    "couple": [_build_coupling_requests],
    "sample_transfers": [_build_sampler_requests, _build_transfer_sample_requests],
    "sample_gene_trees": [_build_sampler_requests, _build_gene_tree_sample_requests],
}
