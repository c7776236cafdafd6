"""The transfers of each gene, with their frequency among its reconciliations."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int64Array, RecordArray
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.reconciliation.sampling import GeneDraws

MIN_PROBABILITY = 0.25


class Events(NamedTuple):
    """Transfers, each between the branches above two nodes."""

    gene: Int64Array
    donor: Int64Array
    recipient: Int64Array
    probability: FloatArray
    age: FloatArray


def list_events(gene: int, draws: GeneDraws, cells: RecordArray, tree: DatedTree) -> Events:
    """Return every pair of branches between which some random reconciliation has a transfer."""
    nodes, node_count = draws.nodes[1:], len(tree.age)
    draw, index = np.nonzero(nodes["donor"] > NO_INDEX)
    donor_cell, recipient_cell = nodes["donor"][draw, index], nodes["first_cell"][draw, index]
    donor, recipient = (
        cells["node"][cell].astype(np.int64) for cell in (donor_cell, recipient_cell)
    )
    stop = tree.nodes["stop"]
    # Within a time slice, a branch may be paired with its own ancestor or descendant.
    is_valid = (stop[donor] <= recipient) | (stop[recipient] <= donor)
    keys = (donor * node_count + recipient) * len(nodes) + draw
    keys, first = np.unique(keys[is_valid], return_index=True)
    pairs, pair_of, counts = np.unique(keys // len(nodes), return_inverse=True, return_counts=True)
    ages = (cells["age"][donor_cell] + cells["age"][recipient_cell])[is_valid][first] / 2
    age = np.bincount(pair_of, ages) / counts
    return Events(
        np.full(len(pairs), gene), *np.divmod(pairs, node_count), counts / len(nodes), age
    )
