"""The gains of SPR moves, against evaluating each moved tree from scratch."""

import random

import numpy as np
import pytest

import hgtref
from hgtref.inference.likelihood import model as model_module
from hgtref.inference.likelihood.regrafting import ABSOLUTE_SUM, MIDDLE_AGE, SQUARE_SUM, SUM
from hgtref.inference.search.driver import infer_species_tree
from tests.inference.likelihood.cases import (
    UNPRUNED,
    build_dated_tree,
    build_model,
    build_parameters,
    build_plan,
    load_genes,
    move_subtree,
)
from tests.inference.likelihood.nested import draw_tree, format_trees, list_names

EXACT = UNPRUNED._replace(
    ending_weight=0.0,
    floor_duration=1e-9,
    segment_length=1e3,
    max_arrival_weight=1e3,
    age_slack=0.0,
)
"""With these, a constant mean field and no heights, dividing a branch changes no message."""


def rescore_moves(model, tree, parameters, radius, age_index):
    """Return the gain moments of the planned moves, and each gene's gain on the moved trees."""
    plan, subtrees = build_plan(tree, model.settings, radius)
    plan.positions["heights"] = parameters.compute_expected_height(plan.positions["ages"])
    result = model.evaluate(tree, parameters, plan)
    moved_trees = [
        move_subtree(tree, subtree, position["node"], position["ages"][age_index])
        for subtree, position in zip(subtrees, plan.positions, strict=True)
    ]
    rescored = [
        model.evaluate(moved, parameters, has_outside=False).genes["log_likelihood"]
        for moved in moved_trees
    ]
    return result.gains[:, age_index], np.array(rescored) - result.genes["log_likelihood"]


@pytest.mark.parametrize(
    ("taxon_count", "gene_sizes"),
    [
        pytest.param(4, [4], marks=pytest.mark.interpreted),
        pytest.param(6, [4], marks=pytest.mark.interpreted),
        (6, [6, 6, 5]),
        (9, [4, 4, 5, 6, 7]),
        (12, [4, 4, 4, 5, 5, 6]),
    ],
)
def test_regraft_gains_equal_rescoring_under_constant_mean_field(
    taxon_count, gene_sizes, monkeypatch
):
    monkeypatch.setattr(model_module, "compute_mean_field", lambda *_: (0.7, np.float64(1.5)))
    generator, names = random.Random(taxon_count), list_names(taxon_count)
    tree = build_dated_tree(draw_tree(names, generator), generator)
    genes = [draw_tree(generator.sample(names, size), generator) for size in gene_sizes]
    model = build_model(format_trees(genes), EXACT, names=names)
    moments, gains = rescore_moves(model, tree, build_parameters(model, 0.3), 20, MIDDLE_AGE)
    assert np.abs(gains).max() > 0.5
    assert moments[:, SUM] == pytest.approx(gains.sum(axis=1), abs=1e-4)
    assert moments[:, SQUARE_SUM] == pytest.approx((gains**2).sum(axis=1), abs=1e-3)
    assert moments[:, ABSOLUTE_SUM] == pytest.approx(np.abs(gains).sum(axis=1), abs=1e-4)


@pytest.mark.parametrize("age_index", range(3))
def test_regraft_gains_approximate_rescoring_under_default_settings(age_index):
    """Pruning, endings and the old mean field leave an RMS error under 15% of the RMS gain."""
    fit = infer_species_tree(load_genes(hgtref.simulate(10, 30, 0.3, seed=2).genes), threads=1).fit
    moments, gains = rescore_moves(fit.model, fit.tree, fit.parameters, 2, age_index)
    expected = gains.sum(axis=1)
    assert np.linalg.norm(moments[:, SUM] - expected) < 0.15 * np.linalg.norm(expected)
