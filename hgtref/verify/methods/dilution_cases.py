"""Patterns, genes and histories in which a diluted subtree has something to drop."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import product

from hgtref.paper.distortions.def11_diluted_subtree import get_descendants_at
from hgtref.paper.model.def04_transfer_process import (
    History,
    Transfer,
    apply_transfers,
    contemporaries,
)
from hgtref.paper.trees import Node, RootedTree, join, read_rooted
from hgtref.paper.trees.rooted import Edge
from hgtref.verify.methods.enumeration import list_shapes

EPSILON_FRACTION = Fraction(63, 64)
"""ε as a fraction of the limit that a statement allows."""
BALL_DEPTH = 3
FULL_BALL = read_rooted("(((a,b),(c,d)),((e,f),(g,h)));")
NESTED_BALLS = read_rooted("((((((a,b),(c,d)),((e,f),(g,h))),i),(j,k)),((l,m),(n,o)));")
"""A full 3-ball with another below one of its tips: both checkpoints can drop a node."""

_NEW_NODE = -1
_DONOR_STRIDE = 7
"""The step between consecutive donors in preorder, which spreads them over the tree."""
_EVENT_AGE = 0.5
"""The time from a transfer to the lower node of its recipient edge."""


@cache
def list_ball_shapes() -> list[RootedTree]:
    """Return the 10 shapes of a 3-ball, up to the order of children, with its tips as leaves."""
    shapes = list_shapes(2**BALL_DEPTH)[1:]
    return [tree for tree in shapes if max(tree.level.values()) <= BALL_DEPTH]


def iter_regrafts(tree: RootedTree, node: Node) -> Iterator[RootedTree]:
    """Yield `tree` with the subtree at `node` deleted, or moved to any edge or internal node.

    >>> print(*iter_regrafts(read_rooted("((a,b),c);"), "c"))
    (a,b); ((a,b),c); (a,b,c); ((a,c),b); (a,(b,c));
    """
    remainder = tree.restricted(tree.leaves - tree.cluster[node])
    moved = tree.induced(node, tree.descendants(node)).edges()
    new_node = min(_NEW_NODE, *(other - 1 for other in tree.nodes if isinstance(other, int)))
    yield remainder
    for target in remainder.nodes:
        edges: list[Edge] = [
            (parent, new_node if child == target else child, None)
            for child, parent in remainder.parent.items()
        ]
        edges += [(new_node, target, None), (new_node, node, None), *moved]
        yield RootedTree.of(new_node if target == remainder.root else remainder.root, edges)
        if isinstance(target, int):
            yield RootedTree.of(remainder.root, [*remainder.edges(), (target, node, None), *moved])


def iter_single_moves(pattern: RootedTree) -> Iterator[RootedTree]:
    """Yield the regrafts of each ancestor of the least leaf, and of the largest leaf."""
    for node in [*pattern.path(min(pattern.leaves), pattern.root), max(pattern.leaves)]:
        yield from iter_regrafts(pattern, node)


def iter_double_moves(pattern: RootedTree, stride: int) -> Iterator[RootedTree]:
    """Yield every `stride`-th gene in which the least leaf and then another leaf are regrafted."""
    first, *others = sorted(pattern.leaves)
    genes = list(iter_regrafts(pattern, first))
    for index, (gene, leaf) in enumerate(product(genes, others)):
        if index % stride == 0:
            regrafts = list(iter_regrafts(gene, leaf))
            yield regrafts[index // stride % len(regrafts)]


def iter_deep_pairs(stride: int) -> Iterator[tuple[RootedTree, RootedTree]]:
    """Yield `FULL_BALL` and `NESTED_BALLS`, each with its single moves and some double moves."""
    for pattern in FULL_BALL, NESTED_BALLS:
        yield from product([pattern], iter_single_moves(pattern))
        yield from product([pattern], iter_double_moves(pattern, stride))


def _set_unit_heights(tree: RootedTree) -> RootedTree:
    height: dict[Node, float] = {}
    for node in reversed(tree.nodes):
        height[node] = max((height[child] + 1 for child in tree.children[node]), default=0.0)
    return tree.with_lengths({n: height[parent] - height[n] for n, parent in tree.parent.items()})


@cache
def build_nested_species() -> tuple[RootedTree, Node, Node]:
    """Return a species tree of 32 leaves, and its two sibling clades that are `NESTED_BALLS`."""
    second = read_rooted(NESTED_BALLS.newick().upper())
    species = _set_unit_heights(join(join(NESTED_BALLS, second), read_rooted("(y,z);")))
    return species, species.mrca(*NESTED_BALLS.leaves), species.mrca(*second.leaves)


def _make_history(species: RootedTree, recipients: Iterable[Node], offset: int) -> History:
    """Give each recipient a transfer from a contemporaneous edge that `offset` selects."""
    events = []
    for index, recipient in enumerate(recipients):
        time = species.depth[recipient] - _EVENT_AGE / 2**index
        donors = [edge for edge in contemporaries(species, time) if edge != recipient]
        donor = donors[(offset + index) * _DONOR_STRIDE % len(donors)]
        events.append(Transfer(time, species.cluster[recipient], species.cluster[donor]))
    return apply_transfers(species, events)


def iter_nested_histories(donor_count: int) -> Iterator[History]:
    """Yield histories on `build_nested_species`, with `donor_count` choices of donors for each.

    There is one transfer into each edge of the first clade, or one below each of its checkpoints.
    """
    species, upper, _ = build_nested_species()
    lower = species.mrca(*FULL_BALL.leaves)
    upper_tips = [tip for tip in get_descendants_at(species, upper, BALL_DEPTH) if tip != lower]
    lower_tips = get_descendants_at(species, lower, BALL_DEPTH)
    recipient_sets: list[tuple[Node, ...]] = [(edge,) for edge in species.descendants(upper)]
    recipient_sets += product(upper_tips, lower_tips[::3])
    for offset, (recipients, _) in enumerate(product(recipient_sets, range(donor_count))):
        yield _make_history(species, recipients, offset)
