"""Date a rooted species tree, and reconcile every gene with it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import NO_INDEX, FloatArray, Int32Array, RecordArray
from hgtref.forest import Forest
from hgtref.inference.likelihood.dated_tree import DatedTree, order_ages
from hgtref.inference.reconciliation.clock import Durations, draw_ages
from hgtref.inference.reconciliation.durations import estimate_durations
from hgtref.inference.reconciliation.events import MIN_PROBABILITY, Events, list_events
from hgtref.inference.reconciliation.highways import Highways, find_highways
from hgtref.inference.reconciliation.history import GeneHistory, expand_reconciliation
from hgtref.inference.reconciliation.measurement import match_branches
from hgtref.inference.reconciliation.mobility import estimate_mobility
from hgtref.inference.reconciliation.sampling import Reconciler
from hgtref.inference.search.dating import fit_ages
from hgtref.inference.search.fit import Fit

_DRAW_COUNT = 50
_FIT_STEP_COUNT = 2
_AGE_QUANTILES = 0.5, 0.025, 0.975


@dataclass(frozen=True, eq=False)
class Reconciliation:
    """Node indices are those of the rooted tree, and gene indices those of `GeneSet.families`."""

    age: FloatArray
    """Of each node, with the root at 1. Intervals have 95% probability."""
    age_lower: FloatArray
    age_upper: FloatArray
    events: Events
    """The transfers of probability `MIN_PROBABILITY` or more, by gene and most probable first."""
    highways: Highways
    transfer_counts: FloatArray
    """The expected number of transfers in the ancestry of each gene's leaves."""
    mobility: FloatArray
    """Each gene's transfer rate, relative to the mean."""
    mobility_lower: FloatArray
    mobility_upper: FloatArray
    _tree: DatedTree
    _taxa: Int32Array
    _cells: RecordArray
    _best_nodes: list[RecordArray]

    def build_gene_history(self, gene: int) -> GeneHistory:
        """Return the reconciliation of `gene` that takes the most probable option at each node."""
        return expand_reconciliation(self._best_nodes[gene], self._cells, self._tree, self._taxa)


class _GeneSummary(NamedTuple):
    events: Events
    best_nodes: RecordArray
    mean_count: float
    count_variance: float
    exposure: float


def reconcile(fit: Fit, rooted_tree: Forest) -> Reconciliation:
    """Return the dates and the transfers on `rooted_tree`, a binary rooting of `fit.tree`."""
    tree = DatedTree.from_topology(fit.import_tree(rooted_tree))
    branches = match_branches(rooted_tree, fit.export_tree(fit.tree))
    samples = draw_ages(tree, Durations(*(array[branches] for array in estimate_durations(fit))))
    age, age_lower, age_upper = np.quantile(samples / samples[0], _AGE_QUANTILES, axis=1)
    tree.age[:] = age / (age[tree.parent[1:]] - age[1:]).mean()
    order_ages(tree.parent, tree.age)
    reconciler = Reconciler(fit.model, *fit_ages(fit.model, tree, fit.parameters, _FIT_STEP_COUNT))
    tree, cells = reconciler.tree, reconciler.cells

    def summarize_gene(gene: int) -> tuple[_GeneSummary, FloatArray]:
        draws = reconciler.draw_reconciliations(gene, _DRAW_COUNT)
        counts = (draws.nodes["donor"][1:] != NO_INDEX).sum(axis=1)
        exposure = draws.occupancy @ cells["duration"]
        events = list_events(gene, draws, cells, tree)
        best = draws.nodes[0].copy()
        return _GeneSummary(events, best, counts.mean(), counts.var(), exposure), draws.occupancy

    summaries, occupancy = [], np.zeros(len(cells))
    for summary, occupied in reconciler.map_genes(summarize_gene):
        summaries.append(summary)
        occupancy += occupied
    gene_events, best_nodes, *moments = zip(*summaries, strict=True)
    events = Events(*map(np.concatenate, zip(*gene_events, strict=True)))
    counts, variances, exposures = map(np.array, moments)
    return Reconciliation(
        age,
        age_lower,
        age_upper,
        _select_events(events, tree, age),
        find_highways(events, fit.model.families.records["weight"], tree, cells, occupancy),
        counts,
        *estimate_mobility(counts, variances, exposures),
        tree,
        rooted_tree.taxon,
        cells,
        list(best_nodes),
    )


def _select_events(events: Events, tree: DatedTree, age: FloatArray) -> Events:
    """Return the probable events in order, moved from the ages of `tree` to the reported `age`."""
    order = np.lexsort((-events.probability, events.gene))
    order = order[events.probability[order] >= MIN_PROBABILITY]
    events = Events._make(array[order] for array in events)
    donor, recipient, upper = events.donor, events.recipient, age[tree.parent]
    fraction = (events.age - tree.age[recipient]) / tree.duration[recipient]
    event_age = age[recipient] + fraction * (upper - age)[recipient]
    for branch in (donor, recipient):
        event_age = event_age.clip(age[branch], upper[branch])
    return events._replace(age=event_age)
