"""The default estimator's two entry points: infer a species tree, or score given ones."""

from pathlib import Path

import numpy as np

from hgtref._core.arrays import BoolArray
from hgtref._core.executor import Executor
from hgtref._core.progress import ProgressCallback, ignore_progress
from hgtref.forest import Forest
from hgtref.forest.bipartitions import copy_support, flag_shared_branches
from hgtref.forest.rooting import unroot_tree
from hgtref.inference.estimate import Estimate
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.model import Parameters
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.likelihood.uncertainty import NO_ERROR
from hgtref.inference.preprocessing.genes import GeneSet
from hgtref.inference.search.checkpoint import Checkpoint
from hgtref.inference.search.compatibility import find_displaying_tree
from hgtref.inference.search.dating import fit_ages
from hgtref.inference.search.fit import Fit, export_supported_tree, fit_tree, flag_allowed_moves
from hgtref.inference.search.hill_climbing import run_round, start_search
from hgtref.inference.search.placement import Placements
from hgtref.inference.search.problem import Problem
from hgtref.inference.search.starting_trees import resolve_polytomies, root_canonically
from hgtref.inference.search.taxon_order import permute_taxa

DEFAULT_SETTINGS = Settings()
_CALIBRATION_START, _SEARCH_START, _SUPPORT_START = 0.05, 0.25, 0.7
"""The fractions of a typical run's time at which its stages start."""


def infer_species_tree(
    genes: GeneSet,
    *,
    threads: int,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
    progress: ProgressCallback = ignore_progress,
    has_support: bool = True,
    settings: Settings = DEFAULT_SETTINGS,
) -> Estimate:
    """Return the unrooted species tree of `genes`, whose trees connect at least four species.

    Without `has_support`, only the topology is returned.
    """
    saved = Checkpoint(checkpoint, genes) if checkpoint else None
    with Executor(threads, scheduler) as executor:
        progress("Starting tree", 0)
        problem = Problem(genes, executor, settings)
        topology = _search_topology(problem, saved, progress)
        if not has_support:
            tree = unroot_tree(permute_taxa(topology, problem.taxon_ranks.argsort()))
            return Estimate(tree, np.nan, np.full(len(genes.families), np.nan))
        progress("Support", _SUPPORT_START)
        fit = fit_tree(*problem.get_model(topology), topology, problem.taxon_ranks)
    progress("Support", 1)
    return _summarize_fit(fit, unroot_tree(export_supported_tree(fit)))


def score_species_trees(
    trees: list[Forest],
    genes: GeneSet,
    *,
    threads: int,
    scheduler: str | None = None,
    progress: ProgressCallback = ignore_progress,
    settings: Settings = DEFAULT_SETTINGS,
) -> list[Estimate]:
    """Return each of `trees`, on the names of `genes`, with support.

    A polytomy is resolved by the search, and the branches of that resolution are not returned.
    """
    estimates = []
    with Executor(threads, scheduler) as executor:
        progress("Fitting the model", 0)
        problem = Problem(genes, executor, settings)
        ranks = problem.taxon_ranks
        topologies = [
            _resolve_tree(problem, unroot_tree(permute_taxa(tree, ranks))) for tree in trees
        ]
        for index, (tree, topology) in enumerate(zip(trees, topologies, strict=True)):
            progress("Support", _SEARCH_START + (1 - _SEARCH_START) * index / len(trees))
            fit = fit_tree(*problem.get_model(topology), topology, ranks)
            estimates.append(_summarize_fit(fit, copy_support(export_supported_tree(fit), tree)))
    progress("Support", 1)
    return estimates


def _search_topology(
    problem: Problem, saved: Checkpoint | None, progress: ProgressCallback
) -> Forest:
    names = problem.single_copy.names
    for tree in problem.starting_trees:
        if problem.is_conflict_free(topology := tree.to_forest(names)):
            return topology
    progress("Fitting the model", _CALIBRATION_START)
    model, parameters, tree = problem.calibration
    if displaying := _find_displaying_tree(problem, tree, parameters):
        return displaying
    state = saved.state if saved and saved.state else start_search(tree, parameters)
    while not state.is_finished:
        fraction = min(state.round_count / problem.settings.max_round_count, 1)
        progress("SPR search", _SEARCH_START + (_SUPPORT_START - _SEARCH_START) * fraction)
        state = run_round(model, state)
        if saved:
            saved.save(state)
    return _find_displaying_tree(problem, *state[:2]) or state.tree.to_forest(names)


def _find_displaying_tree(
    problem: Problem, tree: DatedTree, parameters: Parameters
) -> Forest | None:
    if problem.is_certain and parameters.transfer_rate < problem.settings.conflict_free_rate:
        if problem.is_conflict_free(topology := tree.to_forest(problem.single_copy.names)):
            return topology
        return find_displaying_tree(tree, problem.single_copy)
    return None


def _resolve_tree(problem: Problem, tree: Forest) -> Forest:
    """Return the best binary refinement of an unrooted `tree` that the search finds."""
    if len(tree.parent) == 2 * len(tree.names) - 2:
        return tree

    def flag_moves(dated: DatedTree, placements: Placements) -> BoolArray:
        is_given = flag_shared_branches(dated.to_forest(tree.names), tree)
        return flag_allowed_moves(dated, placements, ~is_given)

    model, parameters, guide = problem.calibration
    resolved = root_canonically(resolve_polytomies(tree, guide))
    state = start_search(*fit_ages(model, resolved, parameters, model.settings.initial_fit_count))
    while not state.is_finished:
        state = run_round(model, state, flag_moves)
    return state.tree.to_forest(tree.names)


def _summarize_fit(fit: Fit, tree: Forest) -> Estimate:
    settings, error_model = fit.model.settings, fit.model.error_model
    rate, transfers = fit.parameters.transfer_rate, fit.result.genes["departures"].copy()
    if error_model == NO_ERROR:
        return Estimate(tree, 0.0, np.zeros(len(transfers)), False, 0.0, fit)
    mean_support = fit.support[1:][~fit.tree.is_leaf[1:]].mean()
    is_saturated = bool(
        rate > settings.saturation_rate
        or mean_support < settings.saturation_support
        or fit.model.mean_uncertainty > settings.saturation_uncertainty
    )
    rate = min(rate, settings.max_reported_rate)
    return Estimate(tree, rate, transfers, is_saturated, error_model.ils_probability, fit)
