"""Fit the model to one unrooted species tree, and compute the support of its branches."""

from dataclasses import dataclass, replace

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array
from hgtref.forest import Forest
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.evaluation import PassResult
from hgtref.inference.likelihood.model import Model, Parameters
from hgtref.inference.search.bipartition_tests import apply_bipartition_tests
from hgtref.inference.search.dating import fit_ages, update_parameters
from hgtref.inference.search.placement import (
    Placements,
    compute_next_radius,
    evaluate_placements,
    find_targets,
)
from hgtref.inference.search.spr import apply_moves, find_moves
from hgtref.inference.search.starting_trees import root_canonically
from hgtref.inference.search.support import (
    apply_rival_tests,
    compute_support,
    count_along_paths,
    list_broken_branches,
)
from hgtref.inference.search.taxon_order import permute_taxa


@dataclass(frozen=True, eq=False)
class Fit:
    """A species tree with its fitted model.

    The model numbers the taxa in its own order. `import_tree` and `export_tree` convert.
    """

    model: Model
    tree: DatedTree
    """Binary, with the root that fits locally best."""
    parameters: Parameters
    result: PassResult
    """A pass over all genes, on `tree` and `parameters`."""
    support: FloatArray
    """For each node of `tree`."""
    taxon_ranks: Int32Array
    """The model's index of each taxon of the input."""

    def import_tree(self, tree: Forest) -> Forest:
        """Return a tree on the input's names with the model's taxon indices."""
        return permute_taxa(tree, self.taxon_ranks)

    def export_tree(self, tree: DatedTree) -> Forest:
        """Return a dated tree on the input's names, with the same node indices."""
        return permute_taxa(
            tree.to_forest(self.model.families.trees.names), self.taxon_ranks.argsort()
        )


def fit_tree(
    model: Model, parameters: Parameters, topology: Forest, taxon_ranks: Int32Array
) -> Fit:
    """Return the fit of a binary `topology`. It does not depend on that tree's root or order."""
    model = model.with_exact_baseline()
    settings = model.settings
    tree, parameters = fit_ages(
        model, root_canonically(topology), parameters, settings.initial_fit_count - 1
    )
    no_target = np.full(len(tree.age), NO_INDEX, np.int32)
    for _ in range(settings.root_round_count):
        radius = (tree.parent == 0) | (tree.parent[tree.parent] == 0)
        result, placements = evaluate_placements(
            model, tree, parameters, radius.astype(np.int32), no_target, is_subsampled=True
        )
        moves = find_moves(
            placements, settings.min_benefit, flag_allowed_moves(tree, placements, None)
        )
        dated, parameters = update_parameters(model, tree, parameters, result)
        tree, is_touched = apply_moves(dated, placements, moves)
        if not is_touched.any():
            break

    # The subsample finds how far each subtree may move, and then all genes weigh those moves.
    radius = np.ones(len(tree.age), np.int32)
    for _ in range(settings.subsample_round_count):
        result, placements = evaluate_placements(
            model, tree, parameters, radius, no_target, is_subsampled=True
        )
        previous, radius = radius, compute_next_radius(placements, radius, settings)
        tree, parameters = update_parameters(model, tree, parameters, result)
    radius = np.where(radius > previous, settings.support_radius, radius).astype(np.int32)
    target = find_targets(tree, result, settings)
    result, placements = evaluate_placements(model, tree, parameters, radius, target)
    support = apply_rival_tests(
        compute_support(tree, placements), tree, placements, result, settings
    )
    # Where most branches are doubtful, the best of them stand out partly by chance.
    mean_support = support[1:][~tree.is_leaf[1:]].mean()
    if not np.isfinite(settings.min_loss) and mean_support < settings.noise_support:
        prior_odds = settings.noise_factor * mean_support / (1 - mean_support)
        shrunk = support * prior_odds / (support * prior_odds + (1 - support))
        support = np.minimum(support, np.maximum(shrunk, 1 / 2))
    support = apply_bipartition_tests(support, tree, model)
    return Fit(model, tree, parameters, result, support, taxon_ranks)


def flag_allowed_moves(
    tree: DatedTree, placements: Placements, is_free: BoolArray | None
) -> BoolArray:
    """Flag the positions that break only branches that `is_free` flags, or else none at all."""
    broken = list_broken_branches(tree, placements.plan, placements.subtree)
    is_blocked = (broken != NO_INDEX) & (True if is_free is None else ~is_free[broken])
    return np.asarray(count_along_paths(placements.plan, placements.subtree, is_blocked) == 0)


def export_supported_tree(fit: Fit) -> Forest:
    """Return the fitted tree on the input's names, with support and without lengths."""
    tree = fit.export_tree(fit.tree)
    support = np.where(fit.tree.is_leaf, np.nan, fit.support)
    return replace(tree, length=np.full(len(support), np.nan), support=support)
