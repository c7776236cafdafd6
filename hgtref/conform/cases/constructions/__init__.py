"""Cases of any size whose results are known by construction, without the reference.

The boundary cases, the large tier and the benchmark use the same constructions at different sizes.
"""

import random
from collections.abc import Iterator

from hgtref.conform.cases import Case, Tier
from hgtref.conform.cases.constructions import copies, model, reconstruction
from hgtref.conform.cases.constructions.registry import BUILDERS, GENE_BUILDERS
from hgtref.conform.cases.interval_tree import IntervalTree, Shape

__all__ = ["construct_cases", "construct_vote_cases", "copies", "model", "reconstruction"]

_VOTE_LEAF_COUNT = 5


def construct_cases(
    op: str, shape: Shape, leaf_count: int, gene_count: int, tier: Tier, seed: str
) -> Iterator[Case]:
    """Yield the cases of `op` on one tree.

    If `op` takes gene trees, more than half of the `gene_count` are that tree, and each of the
    others has two leaves exchanged.
    """
    rng = random.Random(f"{seed} {op} {shape} {leaf_count}")
    tree = IntervalTree.generate(shape, leaf_count, rng)
    if op in GENE_BUILDERS:
        gene_trees = [
            tree.swap_leaves(int(rng.random() * leaf_count), int(rng.random() * leaf_count))
            for _ in range((gene_count - 1) // 2)
        ]
        examples = GENE_BUILDERS[op](tree, gene_trees + [tree] * (gene_count // 2 + 1))
    else:
        examples = BUILDERS[op](tree)
    note = f"A {shape}, with {leaf_count:,} leaves."
    return (Case(op, args, result, tier=tier, note=note) for args, result in examples)


def construct_vote_cases(
    op: str, first_count: int, second_count: int, tier: Tier, seed: str
) -> Iterator[Case]:
    """Yield cases with `first_count` copies of a gene tree, then `second_count` of another.

    The counts must differ. The result is that of the more frequent tree.
    """
    rng = random.Random(f"{seed} {op} {first_count} {second_count}")
    first = IntervalTree.generate(Shape.RANDOM, _VOTE_LEAF_COUNT, rng)
    second = first.break_last_cherry()
    majority = first if first_count > second_count else second
    note = f"{first_count:,} genes with one topology, then {second_count:,} with another."
    examples = GENE_BUILDERS[op](majority, [first] * first_count + [second] * second_count)
    return (Case(op, args, result, tier=tier, note=note) for args, result in examples)
