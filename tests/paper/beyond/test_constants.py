import math

import pytest

from hgtref.errors import InputError
from hgtref.paper.beyond import constants
from hgtref.paper.beyond.deeper_survival import compute_survival_bound
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.distortions.lemma03_conserved_subtrees import conservation_bound


def test_critical_weight_is_where_survival_vanishes():
    critical = constants.critical_weight()
    assert conservation_bound(0.9999 * critical) == pytest.approx(0.981, abs=1e-3)
    assert conservation_bound(1.0001 * critical) == 0


def test_critical_weight_follows_the_dilution_depth():
    critical = constants.critical_weight(dilution_depth=4)
    assert compute_survival_bound(0.999 * critical, 4) > 0.8
    assert compute_survival_bound(1.001 * critical, 4) == 0


def test_largest_weights_meet_their_conditions_with_equality():
    assert conservation_bound(constants.largest_conserving_weight(0.2, 6), 6) == pytest.approx(0.8)
    assert constants.largest_clear_weight(5, 0.01) == pytest.approx(0.001005, rel=1e-3)
    for theorem in "theorem1", "theorem2":
        weight = constants.largest_weight(theorem, levels=6)
        assert constants.vote_error(theorem, weight, levels=6) == pytest.approx(0.5)


@pytest.mark.parametrize(("theorem", "medians"), [("theorem1", 561), ("theorem2", 171)])
def test_genes_needed_is_the_least_that_the_bound_accepts(theorem, medians):
    genes = constants.genes_needed(theorem, 10, 0.003, 0.99, levels=3)
    error = constants.vote_error(theorem, 0.003, levels=3)
    assert all_medians_bound(error, genes - 1, medians) < 0.99
    assert all_medians_bound(error, genes, medians) >= 0.99
    assert constants.genes_needed(theorem, 2, 0, 0.99) == 1


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((8, 0.01, 0.9), "guarantees nothing"),
        ((8, 0, 1), "confidence"),
        ((8, 0, 0), "confidence"),
        ((1, 0, 0.9), "two"),
    ],
)
def test_genes_needed_rejects_invalid_arguments(arguments, reason):
    with pytest.raises(InputError, match=reason):
        constants.genes_needed("theorem2", *arguments)


@pytest.mark.parametrize("gene_error", [-0.1, 0.5])
def test_genes_for_medians_rejects_an_error_outside_its_range(gene_error):
    with pytest.raises(InputError, match="gene_error"):
        constants.genes_for_medians(gene_error, 10, 0.9)


def test_vote_error_depends_on_the_edge_weight_alone():
    # Two subtrees of three levels, and lineages that are exposed for four edges' time.
    expected = 2 * (1 - conservation_bound(0.01, 3)) + 1 - math.exp(-0.04)
    assert constants.vote_error("theorem2", 0.01, levels=3) == pytest.approx(expected)
