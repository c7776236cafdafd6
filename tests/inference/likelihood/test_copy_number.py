"""The likelihood of copy numbers, against enumerating the states of all ancestors."""

import random
from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm, null_space

from hgtref.inference.likelihood.copy_number import STATE_COUNT, CopyNumberModel
from hgtref.inference.likelihood.regrafting import AGE_COUNT, GAIN_MOMENTS, SUM
from tests.inference.likelihood.cases import (
    UNPRUNED,
    build_model,
    build_plan,
    draw_dated_tree,
    move_subtree,
)
from tests.inference.likelihood.nested import draw_tree, format_trees, list_names

pytestmark = pytest.mark.interpreted
COPY_COUNTS = np.array([[1, 1, 1, 1, 1], [2, 2, 1, 0, 1], [1, 0, 7, 3, 1]])
DUPLICATION_RATE, LOSS_RATE = 0.2, 0.3


def build_generator(settings):
    generator = np.zeros((STATE_COUNT, STATE_COUNT))
    for count in range(STATE_COUNT - 1):
        generator[count, count + 1] = DUPLICATION_RATE * (count or settings.gain_ratio)
        generator[count + 1, count] = LOSS_RATE * (count + 1)
    return generator - np.diag(generator.sum(axis=1))


def build_case(settings, seed):
    names, generator = np.array(list_names(5)), np.random.default_rng(seed)
    genes = [draw_tree(names.repeat(row).tolist(), random.Random(0)) for row in COPY_COUNTS]
    frequencies = generator.dirichlet(np.ones(STATE_COUNT), len(names) + 1)
    noise = generator.uniform(0.01, 0.2, len(names))
    copy_numbers = CopyNumberModel(
        DUPLICATION_RATE, LOSS_RATE, noise, frequencies[1:], frequencies[0]
    )
    return build_model(format_trees(genes), settings), draw_dated_tree(5, seed), copy_numbers


def enumerate_states(tree, copy_numbers, settings):
    """Return the probability of each gene's counts together with each state of the root."""
    inner = np.flatnonzero(tree.taxon < 0)
    states = np.array(list(product(range(STATE_COUNT), repeat=len(inner))))
    states = dict(zip(inner, states.T, strict=True))
    terms = np.tile(copy_numbers.root_frequencies[states[0]], (len(COPY_COUNTS), 1))
    for node in range(1, len(tree.age)):
        parent, taxon = tree.parent[node], tree.taxon[node]
        duration = tree.age[parent] - tree.age[node] + settings.floor_duration
        transition = expm(build_generator(settings) * duration)
        if taxon < 0:
            terms *= transition[states[parent], states[node]]
        else:
            observed = np.minimum(COPY_COUNTS[:, taxon, None], STATE_COUNT - 1)
            noise = copy_numbers.noise[taxon]
            unrelated = noise * copy_numbers.frequencies[taxon, observed]
            terms *= (1 - noise) * transition[states[parent], observed] + unrelated
    return terms.reshape(len(COPY_COUNTS), STATE_COUNT, -1).sum(axis=2)


@pytest.mark.parametrize("seed", range(2))
def test_copy_number_likelihood_and_posteriors_match_enumeration(seed):
    model, tree, copy_numbers = build_case(UNPRUNED, seed)
    result = model.evaluate_copy_numbers(tree, copy_numbers)
    joint = enumerate_states(tree, copy_numbers, UNPRUNED)
    likelihoods = joint.sum(axis=1)
    assert result.log_likelihoods == pytest.approx(np.log(likelihoods), abs=1e-6)
    assert result.root_counts == pytest.approx((joint.T / likelihoods).sum(axis=1), abs=1e-6)
    for taxon, noise in enumerate(copy_numbers.noise):
        noisy = copy_numbers._replace(noise=np.where(np.arange(5) == taxon, 1, copy_numbers.noise))
        posterior = noise * enumerate_states(tree, noisy, UNPRUNED).sum(axis=1) / likelihoods
        assert result.noise_counts[taxon] == pytest.approx(posterior.sum(), abs=1e-6)


def compute_gain_errors(settings, seed, is_stationary):
    model, tree, copy_numbers = build_case(settings, seed)
    if is_stationary:
        stationary = null_space(build_generator(settings).T)[:, 0]
        copy_numbers = copy_numbers._replace(root_frequencies=stationary / stationary.sum())
    plan, subtrees = build_plan(tree, settings)
    gains = np.zeros((len(subtrees), AGE_COUNT, len(GAIN_MOMENTS)))
    current = model.evaluate_copy_numbers(tree, copy_numbers, plan, gains).log_likelihoods.sum()
    errors = gains[..., SUM] / settings.copy_number_weight
    for row, position in enumerate(plan.positions):
        for index, age in enumerate(position["ages"]):
            moved = move_subtree(tree, subtrees[row], position["node"], age)
            joint = enumerate_states(moved, copy_numbers, settings)
            errors[row, index] -= np.log(joint.sum(axis=1)).sum() - current
    return errors


@pytest.mark.parametrize("seed", range(2))
def test_copy_number_gains_equal_enumeration_for_stationary_root_and_no_floor(seed):
    settings = UNPRUNED._replace(floor_duration=0.0, age_slack=0.0)
    assert np.abs(compute_gain_errors(settings, seed, True)).max() < 1e-4


@pytest.mark.parametrize("seed", range(2))
def test_copy_number_gains_equal_enumeration_for_any_root_and_floor(seed):
    settings = UNPRUNED._replace(age_slack=0.0)
    assert np.abs(compute_gain_errors(settings, seed, False)).max() < 1e-4
