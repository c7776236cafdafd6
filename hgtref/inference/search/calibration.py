"""Fit what stays fixed during the search: gene tree error, ILS and copy numbers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from hgtref._core.arrays import Int64Array
from hgtref._core.executor import Executor
from hgtref.inference.likelihood.copy_number import STATE_COUNT, CopyNumberModel
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.genes import GeneFamilies
from hgtref.inference.likelihood.model import Model, Parameters
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.likelihood.uncertainty import NO_LENGTH, ErrorModel

_INITIAL_COPY_RATE = 0.05
_INITIAL_NOISE = 0.05
_COPY_NUMBER_ROUND_COUNT = 3


def get_initial_error_model(settings: Settings) -> ErrorModel:
    """Return the error model from which fitting starts."""
    return ErrorModel(
        settings.initial_ils_probability,
        settings.initial_support_exponent,
        settings.initial_length_scale,
    )


def select_calibration_genes(families: GeneFamilies) -> Int64Array:
    """Return evenly spaced families, enough to fit a few parameters."""
    settings, gene_count = families.settings, len(families.records)
    count = int(settings.error_subsample_leaf_count / families.leaf_counts.mean())
    count = min(max(count, settings.min_error_gene_count), gene_count)
    return np.arange(count) * gene_count // count


def fit_error_model(model: Model, tree: DatedTree, parameters: Parameters) -> ErrorModel:
    """Maximize the likelihood of the calibration genes in each parameter that the input has."""
    families, settings, best = model.families, model.settings, model.error_model
    genes, executor = select_calibration_genes(families), Executor(model.executor.pool.count)

    def compute_log_likelihood(error_model: ErrorModel) -> float:
        if (
            error_model.ils_probability > settings.max_ils_probability
            or error_model.support_exponent > settings.max_support_exponent
        ):
            return -np.inf
        candidate = Model(
            families, error_model, executor, genes=genes, transfer_rate=parameters.transfer_rate
        )
        return candidate.compute_log_likelihood(tree, parameters)

    is_observed = {
        "length_scale": (families.trees.length != NO_LENGTH).any(),
        "support_exponent": not np.isnan(families.trees.support).all(),
        "ils_probability": True,
    }
    with executor:
        names = [name for name, is_used in is_observed.items() if is_used]
        return _search_coordinates(compute_log_likelihood, best, names, model.settings)


def lower_transfer_rate(model: Model, tree: DatedTree, parameters: Parameters) -> Parameters:
    """Lower the transfer rate in large steps for as long as the genes do not object."""
    settings, best = model.settings, model.compute_log_likelihood(tree, parameters)
    while parameters.transfer_rate > settings.min_rate:
        rate = max(parameters.transfer_rate / settings.error_step, settings.min_rate)
        value = model.compute_log_likelihood(tree, replace(parameters, transfer_rate=rate))
        if value < best - settings.min_error_gain:
            break
        best, parameters = max(best, value), replace(parameters, transfer_rate=rate)
    return parameters


def fit_copy_numbers(model: Model, tree: DatedTree) -> CopyNumberModel | None:
    """Return the fitted model of copy numbers, or None if too few families are multi-copy."""
    families, settings = model.families, model.settings
    if (families.max_copy_counts > 1).mean() < settings.min_multi_copy_fraction:
        return None
    weights, taxon_count = families.records["weight"], len(families.trees.names)
    counts = np.zeros((taxon_count, STATE_COUNT))
    np.add.at(counts, (families.taxa, np.minimum(families.copy_counts, STATE_COUNT - 1)), 1)
    counts[:, 0] = len(weights) - counts.sum(axis=1)
    frequencies = (counts + 1 / STATE_COUNT) / (len(weights) + 1)
    noise = np.full(taxon_count, _INITIAL_NOISE)
    best = CopyNumberModel(
        _INITIAL_COPY_RATE, _INITIAL_COPY_RATE, noise, frequencies, frequencies.mean(axis=0)
    )

    def compute_log_likelihood(candidate: CopyNumberModel) -> float:
        return float(model.evaluate_copy_numbers(tree, candidate).log_likelihoods @ weights)

    for _ in range(_COPY_NUMBER_ROUND_COUNT):
        for _ in range(_COPY_NUMBER_ROUND_COUNT):  # expectation–maximization
            _, noise_counts, root_counts = model.evaluate_copy_numbers(tree, best)
            total = root_counts.sum() + 1
            best = best._replace(
                noise=(noise_counts + _INITIAL_NOISE) / total,
                root_frequencies=(root_counts + 1 / STATE_COUNT) / total,
            )
        best = _search_coordinates(
            compute_log_likelihood, best, ["loss_rate", "duplication_rate"], settings
        )
    return best


def _search_coordinates[Point: (ErrorModel, CopyNumberModel)](
    objective: Callable[[Point], float], start: Point, names: list[str], settings: Settings
) -> Point:
    """Scale each named field in steps while that gains, and end at the vertex of a parabola."""
    best, best_value = start, objective(start)
    for name in names:
        origin, values, step = best, {0: best_value}, 0
        scale = partial(_scale_field, origin, name, settings.error_step)
        for direction in (1, -1):
            while abs(step) < settings.max_error_step_count:
                if step + direction not in values:
                    values[step + direction] = objective(scale(step + direction))
                if values[step + direction] < values[step] + settings.min_error_gain:
                    break
                step += direction
        best, best_value = scale(step), values[step]
        lower, upper = values.get(step - 1, -np.inf), values.get(step + 1, -np.inf)
        if np.isfinite(lower + upper) and (curvature := 2 * best_value - lower - upper) > 0:
            shift = float(np.clip((upper - lower) / (2 * curvature), -1 / 2, 1 / 2))
            best = scale(step + shift)
            best_value += shift * (upper - lower) / 2 - curvature * shift**2 / 2
    return best


def _scale_field[Point: (ErrorModel, CopyNumberModel)](
    point: Point, name: str, base: float, exponent: float
) -> Point:
    return point._replace(**{name: getattr(point, name) * base**exponent})
