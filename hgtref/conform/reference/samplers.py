"""The random step of Definition 4. A port's samples are validated by their distribution."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hgtref.conform import distribution
from hgtref.conform.codec import (
    EDGE_RATES,
    INTEGER,
    MEASURED,
    NUMBER,
    SPECIES,
    TRANSFERS,
    Codec,
    LimitError,
    make_array,
)
from hgtref.conform.operation import Operation, define_operation
from hgtref.conform.reference.model import EdgeRates, Transfers, resolve_edge_rates
from hgtref.paper.model import def04_transfer_process as def04
from hgtref.paper.trees import Number, RootedTree

MAX_SAMPLE_COST = 10**7
"""The limit on count × leaves × (1 + the expected number of transfers in a gene)."""


def _define_sampler(
    item: Codec, find_sample_error: distribution.SampleValidator
) -> Callable[[Callable[..., Any]], Operation]:
    def validate_sample(
        sample: list[Any],
        species: RootedTree,
        rate: Number,
        edge_rates: EdgeRates,
        count: int,
        seed: int,
    ) -> str | None:
        if len(sample) != count:
            return f"count is {count}, but the result has {len(sample)} genes"
        return find_sample_error(sample, species, resolve_edge_rates(species, rate, edge_rates))

    return define_operation(
        "def4",
        make_array(item),
        validate_sample,
        is_sampler=True,
        species=SPECIES,
        rate=NUMBER,
        edge_rates=EDGE_RATES,
        count=INTEGER,
        seed=INTEGER,
    )


def _draw_transfer_lists(
    species: RootedTree, rate: Number, edge_rates: EdgeRates, count: int, seed: int
) -> list[Transfers]:
    rates = resolve_edge_rates(species, rate, edge_rates)
    if count * len(species.leaves) * (1 + def04.total_weight(species, rates)) > MAX_SAMPLE_COST:
        raise LimitError(
            f"count × leaves × (1 + transfers per gene) exceeds the limit of {MAX_SAMPLE_COST:,}"
        )
    rng = np.random.default_rng(seed)
    return [def04.draw_transfers(species, rates, rng) for _ in range(count)]


@_define_sampler(TRANSFERS, distribution.find_transfer_sample_error)
def sample_transfers(species: RootedTree, **settings: Any) -> list[Transfers]:
    """Return a random list of transfers for each gene."""
    return _draw_transfer_lists(species, **settings)


@_define_sampler(MEASURED, distribution.find_gene_tree_sample_error)
def sample_gene_trees(species: RootedTree, **settings: Any) -> list[RootedTree]:
    """Return random gene trees."""
    return [
        def04.apply_transfers(species, transfers).gene_tree
        for transfers in _draw_transfer_lists(species, **settings)
    ]
