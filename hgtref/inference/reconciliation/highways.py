"""Pairs of branches with more transfers than uniform donors would give."""

from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray, Int64Array, RecordArray
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.reconciliation.events import Events

MIN_COUNT = 1.0
_MIN_EXPECTED_COUNT = 0.2
_PRIOR_COUNT = 5.0
"""Shrinks the factor of a donor, a recipient or a distance towards 1."""
_SHAPE, _NEAR_SHAPES = 20.0, (1.5, 1.5, 5.0)
"""Of the negative binomial null. Gene tree error and ILS add variance between close relatives."""


class Highways(NamedTuple):
    """Pairs of branches with at least `MIN_COUNT` transfers, in ascending order of `p_value`."""

    donor: Int64Array
    recipient: Int64Array
    count: FloatArray  # type: ignore[assignment]
    expected_count: FloatArray
    p_value: FloatArray
    q_value: FloatArray


def find_highways(
    events: Events, weights: FloatArray, tree: DatedTree, cells: RecordArray, occupancy: FloatArray
) -> Highways:
    """Test each pair of contemporaneous branches.

    `weights` has the weight of each gene, and `occupancy` the genes' lineages in each cell. The
    expectation under uniform transfer is scaled by the counts of the other pairs with the same
    donor, with the same recipient, and at the same distance.
    """
    from scipy.special import betainc

    node_count, mass = len(tree.age), events.probability * weights[events.gene]
    pairs, pair_of = np.unique(events.donor * node_count + events.recipient, return_inverse=True)
    (donor, recipient), count = np.divmod(pairs, node_count), np.bincount(pair_of, mass)

    # Tables by branch and time slice, whose product is the expectation under uniform transfer.
    shares, exposure = np.zeros((2, node_count, cells["slice"].max() + 1))
    shares[cells["node"], cells["slice"]] = cells["fraction"]
    exposure[cells["node"], cells["slice"]] = occupancy * cells["duration"]
    shares /= shares.sum(axis=0)
    exposure *= (mass.sum() + 1) / exposure.sum()
    uniform = np.einsum("ij,ij->i", shares[donor], exposure[recipient])

    def compute_factor(group: Int64Array, totals: FloatArray) -> FloatArray:
        others = np.bincount(group, count, len(totals))[group] - count
        expected_others = np.maximum(totals[group] - uniform, 0)
        return np.asarray((others + _PRIOR_COUNT) / (expected_others + _PRIOR_COUNT))

    expected = uniform * compute_factor(donor, shares @ exposure.sum(axis=0))
    expected *= compute_factor(recipient, exposure.sum(axis=1))
    near_pairs = _list_near_pairs(tree)
    distance = np.full(len(pairs), len(near_pairs))
    totals = np.full(len(near_pairs) + 1, exposure.sum())
    for index, (first, second) in enumerate(near_pairs):
        distance[np.isin(pairs, first * node_count + second)] = index
        totals[index] = (shares[first] * exposure[second]).sum()
    expected *= np.maximum(compute_factor(distance, totals), 1)
    expected = np.maximum(expected, _MIN_EXPECTED_COUNT)
    shape = np.append(_NEAR_SHAPES, _SHAPE)[distance]

    listed = np.flatnonzero(count >= MIN_COUNT)
    p_value = betainc(count[listed], shape[listed], (expected / (expected + shape))[listed])
    order = listed[np.lexsort((-count[listed], p_value))]
    p_value = np.sort(p_value)
    # Benjamini–Hochberg over all ordered pairs. Each node starts two branches beside all others.
    test_count = max(len(pairs), (node_count // 2 + 1) * (node_count - 1))
    q_value = p_value * test_count / np.arange(1, len(order) + 1)
    q_value = np.minimum.accumulate(q_value[::-1])[::-1].clip(max=1)
    return Highways(donor[order], recipient[order], count[order], expected[order], p_value, q_value)


def _list_near_pairs(tree: DatedTree) -> list[tuple[Int64Array, Int64Array]]:
    """Return the ordered pairs of sisters, and those one and two branches further apart."""
    nodes = np.arange(1, len(tree.age))
    lower = nodes[tree.parent[nodes] > 0]
    lowest = lower[tree.parent[tree.parent[lower]] > 0]
    uncle = tree.sibling[tree.parent[lower]].astype(np.int64)
    great_uncle = tree.sibling[tree.parent[tree.parent[lowest]]].astype(np.int64)
    has_cousins = ~tree.is_leaf[uncle]
    cousins = [tree.nodes[side][uncle[has_cousins]] for side in ("left", "right")]
    return [
        (nodes, tree.sibling[nodes].astype(np.int64)),
        (np.r_[lower, uncle], np.r_[uncle, lower]),
        (
            np.r_[lowest, great_uncle, lower[has_cousins], lower[has_cousins]],
            np.r_[great_uncle, lowest, *cousins],
        ),
    ]
