"""Highways: pairs of branches between which a given fraction of the genes is transferred."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array
from hgtref.simulation.lineages import Lineages
from hgtref.simulation.transfers import Transfers


class Highway(NamedTuple):
    """Two branches of the extant species tree, and the ages between which both exist."""

    donor: int
    recipient: int
    fraction: float
    min_age: float
    max_age: float


def add_highway_transfers(
    transfers: Transfers, lineages: Lineages, highways: Sequence[Highway], rng: Generator
) -> tuple[Transfers, BoolArray]:
    """Give each gene one more event on each highway, with probability `fraction`.

    The event has a uniform age, and uniform copies in the two species. It is omitted if either
    species has no copy.

    Returns
    -------
    Transfers
        All events, on the branches of the locus tree.
    BoolArray
        Which of them belong to a highway.
    """
    if not highways:
        return transfers, np.zeros(len(transfers.age), np.bool_)
    columns = [(transfers.gene, transfers.age, transfers.recipient, transfers.donor)]
    uniforms = rng.random((len(transfers), len(highways), 4))
    for highway, (selection, *quantiles) in zip(highways, uniforms.transpose(1, 2, 0), strict=True):
        genes = np.flatnonzero(selection < highway.fraction)
        age_quantile, recipient_quantile, donor_quantile = (values[genes] for values in quantiles)
        age = highway.max_age - age_quantile * (highway.max_age - highway.min_age)
        recipient = _select_copies(lineages, highway.recipient, age, recipient_quantile)
        donor = _select_copies(lineages, highway.donor, age, donor_quantile)
        exists = (recipient != NO_INDEX) & (donor != NO_INDEX)
        columns.append((genes[exists], age[exists], recipient[exists], donor[exists]))
    gene, age, recipient, donor = map(np.concatenate, zip(*columns, strict=True))
    order = np.lexsort((-age, gene))
    start = np.searchsorted(gene[order], np.arange(len(transfers) + 1))
    return Transfers(start, age[order], recipient[order], donor[order]), order >= len(transfers.age)


def _select_copies(
    lineages: Lineages, branch: int, ages: FloatArray, quantiles: FloatArray
) -> Int32Array:
    """Return a locus branch in an extant branch at each age, or `NO_INDEX` where there is none."""
    tree, age = lineages.locus_tree, ages[:, np.newaxis]
    copies = np.flatnonzero((lineages.extant_branch == branch) & ~lineages.is_extinct)
    is_live = (tree.age[copies] < age) & (age <= tree.parent_age[copies])
    ranks = (quantiles * is_live.sum(axis=1)).astype(np.int64)
    indices = (is_live.cumsum(axis=1) <= ranks[:, np.newaxis]).sum(axis=1)
    selected: Int32Array = np.append(copies, NO_INDEX).astype(np.int32)[indices]
    return selected
