"""The state behind a result. The root and the reconciliation are computed on first use."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.api.node_ids import (
    assign_node_ids,
    copy_branch_values,
    copy_lengths,
    round_lengths,
)
from hgtref.api.options import DEFAULT_METHOD, Method
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.bipartitions import list_smaller_sides, match_branches
from hgtref.forest.editing import reroot_trees
from hgtref.forest.rooting import ladderize_tree, unroot_tree
from hgtref.inference.estimate import Estimate
from hgtref.inference.preprocessing.genes import GeneSet
from hgtref.io.names import format_count, format_name_list
from hgtref.plot.tree_view import has_lengths

if TYPE_CHECKING:
    from hgtref.inference.reconciliation import Reconciliation, RootEstimate
    from hgtref.inference.search.fit import Fit

MAX_HIGHWAY_Q_VALUE = 0.05
ROOT_SET_PROBABILITY = 0.95
_AGE_DECIMALS = 6
_MAX_LISTED_SPECIES = 4

RootSource = Literal["inferred", "outgroup", "given"]


class Root(NamedTuple):
    """The root that ages and transfers refer to."""

    source: RootSource
    """`inferred`, `outgroup`, or `given` for the root of the tree passed to `score`."""
    probability: float
    """The probability of an inferred root's branch, or NaN."""
    credible_set: tuple[str, ...]
    """The ids of the fewest branches that hold an inferred root with probability 0.95."""
    is_decisive: bool
    """False if the root is inferred and the data do not choose one."""
    note: str
    """The above in words."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """A species tree, with the genes and the fitted model from which all outputs are derived."""

    tree: Forest
    """With the lengths and labels to print. It is unrooted if the root is to be inferred."""
    estimate: Estimate
    genes: GeneSet
    threads: int
    method: Method = DEFAULT_METHOD
    is_scored: bool = False
    """Whether the topology was given, not inferred."""
    bootstrap: FloatArray | None = None
    """For each node of `unrooted`."""
    replicate_count: int = 0
    root_source: RootSource = "inferred"
    has_estimated_lengths: bool = False

    @cached_property
    def unrooted(self) -> Forest:
        """The canonical tree, with the estimator's support."""
        return unroot_tree(self.estimate.tree)

    @property
    def can_reconcile(self) -> bool:
        """Whether a root, ages and transfers can be inferred."""
        return self.estimate.fit is not None and is_binary(self.unrooted)

    @cached_property
    def annotated_tree(self) -> Forest:
        """The tree that node ids refer to: `tree`, with an inferred root if it needs one."""
        if self.root_source != "inferred" or not self.can_reconcile:
            return self.tree
        unrooted = unroot_tree(self.tree)
        root_branch = match_branches(self._root_estimate.tree, unrooted)[1:2]
        rooted = ladderize_tree(reroot_trees(unrooted, root_branch, on_branch=True))
        if has_lengths(unrooted):
            rooted = copy_lengths(unrooted, rooted)
        return round_lengths(rooted) if self.has_estimated_lengths else rooted

    @cached_property
    def node_ids(self) -> list[str]:
        """The id of each node of `annotated_tree`."""
        return assign_node_ids(self.unrooted, self.annotated_tree)

    @cached_property
    def root_probabilities(self) -> FloatArray:
        """For each node of `annotated_tree`. They are NaN unless the root is inferred."""
        tree = self.annotated_tree
        if self.root_source != "inferred" or not self.can_reconcile:
            return np.full(len(tree.parent), np.nan)
        estimate = self._root_estimate
        probabilities = copy_branch_values(estimate.tree, estimate.probability, tree)
        probabilities[np.flatnonzero(tree.parent == 0)[1]] = np.nan
        return probabilities

    @cached_property
    def root(self) -> Root:
        """The root of `annotated_tree`."""
        self.require_reconciliation()
        if self.root_source == "outgroup":
            return Root("outgroup", math.nan, (), True, "Ages and transfers use the outgroup root.")
        if self.root_source == "given":
            note = "Ages and transfers use the given tree's root. To infer one, add --rooted."
            return Root("given", math.nan, (), True, note)
        probabilities = np.nan_to_num(self.root_probabilities)
        order = np.argsort(-probabilities, kind="stable")
        members = order[: 1 + probabilities[order].cumsum().searchsorted(ROOT_SET_PROBABILITY)]
        (side,) = list_smaller_sides(self.annotated_tree, np.array([1]))
        note = (
            f"The inferred root separates {format_name_list(side, ', ', _MAX_LISTED_SPECIES)} from "
            f"the rest, with probability {probabilities[1]:.2f}."
        )
        if not (is_decisive := bool(self._root_estimate.is_decisive)):
            note += (
                f" The data do not choose a root: the {ROOT_SET_PROBABILITY:.0%} set has "
                f"{format_count(len(members), 'branch', 'branches')}. Ages and the direction of "
                "transfers depend on the root, so give an outgroup if you have one."
            )
        ids = tuple(self.node_ids[node] for node in members.tolist())
        return Root("inferred", float(probabilities[1]), ids, is_decisive, note)

    @cached_property
    def reconciliation(self) -> Reconciliation:
        """The genes reconciled with `annotated_tree`."""
        from hgtref.inference.reconciliation import reconcile

        self.require_reconciliation()
        return reconcile(self._get_fit(), self.annotated_tree)

    @cached_property
    def ages(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each node's age and interval, rounded so that the printed dated tree is ultrametric."""
        result = self.reconciliation
        return (
            result.age.round(_AGE_DECIMALS),
            result.age_lower.round(_AGE_DECIMALS),
            result.age_upper.round(_AGE_DECIMALS),
        )

    @cached_property
    def dated_tree(self) -> Forest:
        """`annotated_tree`, with lengths in relative time."""
        tree, age = self.annotated_tree, self.ages[0]
        durations = np.append(np.nan, (age[tree.parent] - age)[1:].round(_AGE_DECIMALS))
        return replace(tree, length=durations)

    @cached_property
    def mobility(self) -> tuple[FloatArray, FloatArray, FloatArray] | None:
        """The rate and interval of each usable gene, or None for the paper's methods."""
        if self.estimate.fit is None:
            return None
        from hgtref.inference.reconciliation import reconcile

        # The fitted tree resolves any polytomies, and no node of it is reported.
        result = (
            self.reconciliation
            if self.can_reconcile
            else reconcile(self._get_fit(), self._root_estimate.tree)
        )
        return result.mobility, result.mobility_lower, result.mobility_upper

    def require_reconciliation(self) -> None:
        """Raise `InputError` unless `can_reconcile`."""
        require_likelihood_method(self.method, "a root, ages and transfers")
        require_binary(self.unrooted)

    @cached_property
    def _root_estimate(self) -> RootEstimate:
        from hgtref.inference.reconciliation import infer_root

        return infer_root(self._get_fit())

    def _get_fit(self) -> Fit:
        assert self.estimate.fit is not None
        return self.estimate.fit


def is_binary(unrooted: Forest) -> bool:
    """Return True if the unrooted tree has no polytomy."""
    return int((unrooted.taxon == INTERNAL_NODE).sum()) == len(unrooted.names) - 2


def require_binary(unrooted: Forest) -> None:
    """Raise `InputError` if the unrooted tree has a polytomy."""
    if not is_binary(unrooted):
        raise InputError(
            "the species tree has a polytomy, and a root, ages and transfers are inferred only on "
            "a binary tree. Resolve it, or use infer"
        )


def require_likelihood_method(method: Method, outputs: str) -> None:
    """Raise `InputError`, naming `outputs`, unless `method` fits the likelihood model."""
    if method != "auto":
        raise InputError(
            f"method {method} gives only a topology, not {outputs}. Use the default method, or "
            "pass this method's tree to score"
        )
