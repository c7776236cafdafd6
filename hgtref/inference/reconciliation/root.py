"""The probability that the root lies on each branch of the species tree."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.forest import Forest
from hgtref.forest.editing import reroot_trees
from hgtref.forest.rooting import ladderize_tree
from hgtref.inference.reconciliation.clock import compute_root_log_likelihoods
from hgtref.inference.reconciliation.durations import estimate_durations
from hgtref.inference.reconciliation.measurement import match_branches
from hgtref.inference.search.fit import Fit

DECISIVE_PROBABILITY = 0.95


class RootEstimate(NamedTuple):
    """The species tree with its most probable root."""

    tree: Forest
    probability: FloatArray
    """That the root is above each node. Of the root's two children, only the first has a value."""

    @property
    def is_decisive(self) -> bool:
        """Whether the root of `tree` has at least `DECISIVE_PROBABILITY`."""
        return bool(self.probability[1] >= DECISIVE_PROBABILITY)


def infer_root(fit: Fit) -> RootEstimate:
    """Return the root of the fitted tree."""
    scores = compute_root_log_likelihoods(fit.tree, estimate_durations(fit))
    scores[fit.tree.sibling[1]] = -np.inf
    probability = np.exp(scores - scores.max())
    reference = fit.export_tree(fit.tree)
    reference = replace(reference, length=np.full(len(scores), np.nan))
    tree = ladderize_tree(reroot_trees(reference, scores.argmax(keepdims=True), on_branch=True))
    probability = (probability / probability.sum())[match_branches(tree, reference)]
    probability[np.flatnonzero(tree.parent == 0)[1]] = 0
    return RootEstimate(tree, probability)
