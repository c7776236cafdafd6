"""Registration of the constructions, with the sizes that each operation allows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from hgtref.conform.cases.interval_tree import IntervalTree, Shape
from hgtref.conform.json_values import Json

type Examples = Iterator[tuple[Json, Json]]
"""Pairs of arguments and result. The first pair is a typical one, which benchmarks time."""
type Builder = Callable[[IntervalTree], Examples]
type GeneBuilder = Callable[[IntervalTree, Sequence[IntervalTree]], Examples]
"""Takes a tree and gene trees on its leaves, more than half of which are that tree."""


@dataclass(frozen=True)
class Sizes:
    """The shapes and leaf counts of the boundary cases and of the large tier."""

    boundary: Sequence[tuple[Shape, int]]
    large: Sequence[tuple[Shape, int]]


PAST_8_BITS = 288
"""Far enough past 2^8 that a path of 2^8 + 2 edges occurs, which wraps to a cherry's distance."""
PAST_16_BITS = 66_000
DILUTION_DEPTH = 5

_BELOW_8_BITS = (Shape.RANDOM, 33), (Shape.LEFT_CATERPILLAR, 65), (Shape.BALANCED, 129)
_CATERPILLAR = Shape.RIGHT_CATERPILLAR, PAST_8_BITS
_ALL_SHAPES = (*_BELOW_8_BITS, *((shape, PAST_8_BITS) for shape in Shape))
_TWO_SHAPES = (*_BELOW_8_BITS, (Shape.RANDOM, PAST_8_BITS), _CATERPILLAR)


def _list_large_sizes(leaf_count: int) -> list[tuple[Shape, int]]:
    return [(Shape.RANDOM, leaf_count), (Shape.RIGHT_CATERPILLAR, leaf_count)]


LINEAR = Sizes(_ALL_SHAPES, _list_large_sizes(PAST_16_BITS))
SPLITS = Sizes(_ALL_SHAPES, [(Shape.BALANCED, PAST_16_BITS)])
"""The result is quadratic on a caterpillar."""
QUADRATIC = Sizes(_TWO_SHAPES, _list_large_sizes(1_040))
DISTANCE_MATRIX = Sizes(_TWO_SHAPES, _list_large_sizes(520))
"""The large tier has more than 2^17 rows."""
CHERRY_PICKING = Sizes(_BELOW_8_BITS, QUADRATIC.large)
"""A direct port is quartic, so its boundary cases past 2^8 leaves terminate after a few joins."""
CUBIC = Sizes((*_BELOW_8_BITS, (Shape.SHUFFLED_CATERPILLAR, PAST_8_BITS)), DISTANCE_MATRIX.large)
"""With sorted labels, the tie rule would rebuild a caterpillar from saturated distances."""
QUARTIC = Sizes([_BELOW_8_BITS[0], (Shape.SHUFFLED_CATERPILLAR, 72)], _list_large_sizes(136))
TWINS = Sizes([(Shape.BALANCED, 8**3)], [(Shape.BALANCED, 8**6)])

BUILDERS: dict[str, Builder] = {}
GENE_BUILDERS: dict[str, GeneBuilder] = {}
SIZES: dict[str, Sizes] = {}


def register_builder(op: str, sizes: Sizes) -> Callable[[Builder], Builder]:
    """Return a decorator that registers the construction of `op` from one tree."""
    SIZES[op] = sizes
    return lambda builder: BUILDERS.setdefault(op, builder)


def register_gene_builder(op: str, sizes: Sizes) -> Callable[[GeneBuilder], GeneBuilder]:
    """Return a decorator that registers the construction of `op`, which takes gene trees."""
    SIZES[op] = sizes
    return lambda builder: GENE_BUILDERS.setdefault(op, builder)
