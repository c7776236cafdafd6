"""Random cases, drawn by Hypothesis from `hgtref.strategies`."""

import math
from collections.abc import Collection, Sequence
from typing import override

from hypothesis import strategies as st

from hgtref import strategies
from hgtref.conform.cases import Case, Tier
from hgtref.conform.cases.arguments import draw_arguments
from hgtref.conform.cases.generator import CaseGenerator
from hgtref.conform.json_values import Json
from hgtref.conform.protocol import encode_line
from hgtref.conform.reference import OPERATIONS
from hgtref.paper.model.def04_transfer_process import Transfer
from hgtref.paper.trees import Node, RootedTree
from hgtref.strategies.runner import run_examples

_LEAF_COUNTS = 4, 6, 8, 12, 16
_CASES_PER_SAMPLE = 25


class _HypothesisGenerator(CaseGenerator):
    def __init__(self, data: st.DataObject) -> None:
        self._draw = data.draw

    @override
    def draw_integer(self, low: int, high: int) -> int:
        return self._draw(st.integers(low, high))

    @override
    def draw_dated_tree(self, min_leaves: int, max_leaves: int) -> RootedTree:
        return self._draw(strategies.species_trees(min_leaves, max_leaves))

    @override
    def draw_transfers(
        self, species_tree: RootedTree, max_count: int, recipients: Collection[Node] | None = None
    ) -> Sequence[Transfer]:
        return self._draw(strategies.transfer_lists(species_tree, max_count, recipients=recipients))


def draw_random_cases(op: str, count: int, seed: int) -> list[Case]:
    """Return up to `count` distinct cases of `op`, from small to large."""
    args_by_text: dict[str, Json] = {}
    # Hypothesis starts with its simplest example, which must not be one of a sampler's few.
    skipped_count = int(OPERATIONS[op].is_sampler)
    if skipped_count:
        count = skipped_count + math.ceil(count / _CASES_PER_SAMPLE)

    def collect_arguments(data: st.DataObject) -> None:
        generator = _HypothesisGenerator(data)
        args = draw_arguments(op, generator, generator.draw_element(_LEAF_COUNTS))
        args_by_text[encode_line(args)] = args

    run_examples(
        st.data(), collect_arguments, example_count=count, seed=f"{op} {seed}", shrink=False
    )
    return [
        Case.from_reference(op, args_by_text[text], Tier.RANDOM, f"a random case of seed {seed}")
        for text in sorted(list(args_by_text)[skipped_count:], key=len)
    ]
