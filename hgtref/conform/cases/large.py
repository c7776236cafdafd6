"""The large tier and the benchmark: constructed from a seed, with no call to the reference."""

from collections.abc import Iterator
from dataclasses import replace

from hgtref.conform.cases import Case, Tier
from hgtref.conform.cases.boundary import make_sampler_arguments
from hgtref.conform.cases.constructions import construct_cases, construct_vote_cases
from hgtref.conform.cases.constructions.registry import GENE_BUILDERS, PAST_16_BITS, SIZES, TWINS
from hgtref.conform.cases.interval_tree import Shape
from hgtref.conform.cases.transformations import iter_repeated_cases

_VOTE_COUNTS = (2**15 - 1, 2**15 + 1), (2**16 + 1, 2**16 - 1)
_LARGE_GENE_COUNT = 3
_BENCHMARK_GENE_COUNT = 15
_BENCHMARK_SIZES = 16, 64, 256, 1_024, 4_096
_TWIN_BENCHMARK_SIZES = 8, 64, 512, 4_096
_SAMPLER_SPECIES_TREE = "((a:1,b:1):1,c:2);"
_SAMPLER_RATE = 0.25


def iter_large_cases(op: str, seed: int) -> Iterator[Case]:
    """Yield the cases of `op` with more than 2^16 leaves or genes, or the most that it allows."""
    for number, case in enumerate(_iter_cases(op, seed), start=1):
        yield replace(case, source=f"large case {number} of seed {seed}")


def _iter_cases(op: str, seed: int) -> Iterator[Case]:
    if op not in SIZES:
        yield _make_sampler_case(op, PAST_16_BITS, seed)
        return
    for shape, leaf_count in SIZES[op].large:
        yield from construct_cases(op, shape, leaf_count, _LARGE_GENE_COUNT, Tier.LARGE, str(seed))
    if op in GENE_BUILDERS:
        for counts in _VOTE_COUNTS:
            yield from construct_vote_cases(op, *counts, Tier.LARGE, str(seed))
        yield from iter_repeated_cases(op, PAST_16_BITS // 2, 1, Tier.LARGE)


def _make_sampler_case(op: str, count: int, seed: int) -> Case:
    args = make_sampler_arguments(_SAMPLER_SPECIES_TREE, count, _SAMPLER_RATE)
    return Case(op, args | {"seed": seed % 2**31}, tier=Tier.LARGE, note=f"{count:,} genes.")


def list_benchmark_sizes(op: str) -> list[int]:
    """Return the leaf counts at which `op` is timed; for a sampler, the gene counts."""
    if op not in SIZES:
        return list(_BENCHMARK_SIZES)
    sizes = _TWIN_BENCHMARK_SIZES if SIZES[op] is TWINS else _BENCHMARK_SIZES
    return [size for size in sizes if size <= SIZES[op].large[0][1]]


def build_benchmark_cases(op: str, size: int, seed: str, count: int) -> list[Case]:
    """Return `count` typical cases of one size, on different random trees."""
    cases = []
    for index in range(count):
        if op in SIZES:
            shape = Shape.BALANCED if SIZES[op] is TWINS else Shape.RANDOM
            settings = _BENCHMARK_GENE_COUNT, Tier.LARGE, f"{seed} {index}"
            cases.append(next(construct_cases(op, shape, size, *settings)))
        else:
            cases.append(_make_sampler_case(op, size, index))
    return [replace(case, source=f"benchmark case of seed {seed}") for case in cases]
