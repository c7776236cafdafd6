"""One Newton step for the node ages, and for the parameters that are fitted with them."""

from dataclasses import replace

import numpy as np

from hgtref._core.arrays import BoolArray, FloatArray, Int32Array, RecordArray
from hgtref._core.jit import kernel
from hgtref.inference.likelihood.dated_tree import DatedTree, order_ages
from hgtref.inference.likelihood.evaluation import PassResult
from hgtref.inference.likelihood.genes import GeneFamilies
from hgtref.inference.likelihood.model import Model, Parameters
from hgtref.inference.likelihood.settings import Settings

_CONSTRAINT_WEIGHT = 1e5
_CONSTRAINT_ROUND_COUNT = 4


def initialize_parameters(families: GeneFamilies) -> Parameters:
    """Return the parameters from which fitting starts."""
    settings = families.settings
    gene_rates, variance = np.ones(len(families.records)), settings.initial_height_variance
    return Parameters(settings.initial_rate, gene_rates, 1.0, settings.height_offset, variance)


def update_parameters(
    model: Model, tree: DatedTree, parameters: Parameters, result: PassResult
) -> tuple[DatedTree, Parameters]:
    """Return the tree and the parameters after one step, from a pass that was run on them."""
    settings, weights, duration = model.settings, model.families.records["weight"], tree.duration
    span = duration + settings.floor_duration
    # An exponential prior pulls back a branch about which the genes say nothing.
    slope = tree.sum_over_subtrees(result.nodes["slope"]) - settings.duration_prior_rate
    information = np.maximum(tree.sum_over_subtrees(result.nodes["information"]), 0)
    information += 1 / (span + 1 / 2) ** 2
    limit = settings.max_log_step * (1 + span) / 2
    step = np.clip(settings.age_damping * slope / information, -limit, limit)
    parameters, target_age, age_weight = _update_heights(tree, parameters, result.nodes, model)
    age = solve_ages(
        tree.parent, tree.is_leaf, duration + step, information, target_age, age_weight
    )
    order_ages(tree.parent, age)
    new_duration = age[tree.parent[1:]] - age[1:]
    scale = new_duration.mean()

    # An expectation–maximization step sets the expected number of departures. Steps on single
    # branches would overshoot it, since neighbouring branches explain the same transfers.
    genes, rate = result.genes, parameters.transfer_rate
    event_count = settings.events_per_departure * genes["departures"] @ weights
    ratio = 1 + genes["slope"] @ weights / (event_count + 1)
    ratio = np.clip(ratio, np.exp(-2 * settings.max_log_step), np.exp(settings.max_log_step))
    exposure = _compute_exposure(tree.age[1:], span[1:], rate)
    new_exposure = _compute_exposure(tree.age[1:], new_duration + settings.floor_duration, rate)
    rate *= ratio * exposure / new_exposure * scale
    parameters = replace(
        parameters,
        transfer_rate=float(np.clip(rate, settings.min_rate, settings.max_rate)),
        gene_rates=_update_gene_rates(parameters.gene_rates, genes, settings),
        height_slope=parameters.height_slope * scale,
    )
    return replace(tree, age=age / scale), parameters


def _compute_exposure(age: FloatArray, span: FloatArray, rate: float) -> float:
    """Return roughly how many departures one gene shows. Fewer lineages reach old branches."""
    return float(np.exp(-rate * age / 2) @ -np.expm1(-rate * span))


def _update_heights(
    tree: DatedTree, parameters: Parameters, nodes: RecordArray, model: Model
) -> tuple[Parameters, FloatArray, FloatArray]:
    """Fit the relation of height to age. Also return the age that each node's heights suggest."""
    weight, settings = nodes["height_weight"], model.settings
    if weight.sum() <= 1:
        return parameters, np.zeros(len(weight)), np.zeros(len(weight))
    expected = parameters.compute_expected_height(tree.age)
    mean = np.divide(nodes["height_sum"], weight, out=expected.copy(), where=weight > 0)
    squares = nodes["height_square_sum"] - 2 * expected * nodes["height_sum"] + expected**2 * weight
    variance = (squares.sum() + model.families.heights.variance) / (nodes["match_count"].sum() + 1)
    design = np.stack((tree.age, np.ones(len(weight))), axis=1) / np.exp(expected)[:, None]
    normal = design.T @ (design * weight[:, None]) + np.eye(2)
    old = np.array([parameters.height_slope, parameters.height_intercept])
    new = old + np.linalg.solve(normal, design.T @ (weight * (mean - expected)))
    new = np.clip(new, old * np.exp(-settings.max_log_step), old * np.exp(settings.max_log_step))
    parameters = replace(
        parameters,
        height_slope=float(new[0]),
        height_intercept=float(new[1]),
        height_variance=float(max(variance, settings.min_height_variance)),
    )
    expected = parameters.compute_expected_height(tree.age)
    derivative = parameters.height_slope / np.exp(expected)
    residual = np.clip(mean - expected, -settings.max_log_step, settings.max_log_step)
    variance = parameters.height_variance * settings.height_variance_factor
    return parameters, tree.age + residual / derivative, weight * derivative**2 / variance


def _update_gene_rates(rates: FloatArray, genes: RecordArray, settings: Settings) -> FloatArray:
    """Return rates with mean 1, shrunk as far as their spread could be noise (empirical Bayes)."""
    is_evaluated = genes["information"] > 0
    if not is_evaluated.any():
        return rates
    information = genes["information"][is_evaluated] + 1
    step = genes["slope"][is_evaluated] / information
    logs = np.log(rates[is_evaluated]) + step.clip(-settings.max_log_step, settings.max_log_step)
    logs -= logs.mean()
    limit = np.log(settings.max_gene_rate)
    variance = np.average(logs**2 - 1 / information, weights=information)
    variance = max(variance, settings.min_gene_rate_variance)
    shrunk, rates = (
        np.exp(np.clip(logs * variance / (variance + 1 / information), -limit, limit)),
        rates.copy(),
    )
    rates[is_evaluated] = shrunk / shrunk.mean()
    return rates


@kernel
def solve_ages(
    parent: Int32Array,
    is_leaf: BoolArray,
    target_duration: FloatArray,
    duration_weight: FloatArray,
    target_age: FloatArray,
    age_weight: FloatArray,
) -> FloatArray:
    """Return the ages that fit the targets by weighted least squares, with no negative duration."""
    duration, weight, age = target_duration.copy(), duration_weight.copy(), np.zeros(len(parent))
    for _ in range(_CONSTRAINT_ROUND_COUNT):
        mean, precision = target_age.copy(), age_weight.copy()
        for node in range(len(parent) - 1, 0, -1):
            combined, estimate = weight[node], max(duration[node], 0.0)
            if not is_leaf[node]:
                combined = 1 / (1 / combined + 1 / precision[node])
                estimate = mean[node] + duration[node]
            above = parent[node]
            precision[above] += combined
            mean[above] += (estimate - mean[above]) * combined / precision[above]
        age[0], is_feasible = mean[0], True
        for node in range(1, len(parent)):
            if not is_leaf[node]:
                fraction = weight[node] / (weight[node] + precision[node])
                age[node] = mean[node] + fraction * (
                    age[parent[node]] - duration[node] - mean[node]
                )
                if age[node] > age[parent[node]] and weight[node] != _CONSTRAINT_WEIGHT:
                    duration[node], weight[node], is_feasible = 0, _CONSTRAINT_WEIGHT, False
        if is_feasible:
            break
    return age


def fit_ages(
    model: Model, tree: DatedTree, parameters: Parameters, step_count: int
) -> tuple[DatedTree, Parameters]:
    """Return the tree and the parameters after `step_count` steps on the subsample of genes."""
    for _ in range(step_count):
        result = model.evaluate(tree, parameters, is_subsampled=True)
        tree, parameters = update_parameters(model, tree, parameters, result)
    return tree, parameters
