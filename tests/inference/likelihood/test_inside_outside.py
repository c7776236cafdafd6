"""The inside and outside passes without pruning, against an explicit sum over scenarios.

Messages have single precision, hence the tolerance of 1e-4.
"""

import random
from dataclasses import replace

import numpy as np
import pytest

from hgtref.inference.likelihood.uncertainty import ErrorModel
from hgtref.io.newick import parse_newick
from tests.inference.likelihood.cases import (
    CERTAIN,
    UNPRUNED,
    build_dated_tree,
    build_model,
    build_parameters,
    convert_dated_tree,
)
from tests.inference.likelihood.gene_distribution import (
    compute_split_probabilities,
    weigh_by_clock,
    weigh_by_support,
)
from tests.inference.likelihood.nested import (
    convert_to_nested,
    format_trees,
    get_bipartitions,
    get_leaves,
)
from tests.inference.likelihood.scenarios import ScenarioSum

pytestmark = pytest.mark.interpreted
BALANCED, CATERPILLAR = (("a", "b"), ("c", "d")), (((("a", "b"), "c"), "d"), "e")
MIXED, SIX = ((("a", "b"), "c"), ("d", "e")), ((("a", "b"), "c"), (("d", "e"), "f"))
CASES = {
    "concordant": (BALANCED, "((a,b),c,d);", 0.0),
    "discordant": (BALANCED, "((a,c),b,d);", 0.0),
    "uncertain": (BALANCED, "((a,c),b,d);", 0.3),
    "caterpillar": (CATERPILLAR, "((a,e),c,(b,d));", 0.0),
    "polytomy": (MIXED, "((a,d,c),b,e);", 0.0),
    "heights": (BALANCED, "((a:1,b:1.3):2,c:0.7,d:0.6);", 0.0),
    "discordant heights": (MIXED, "((a:1,d:1.3):2,c:4,(b:0.7,e:0.6):1);", 0.0),
    "missing leaf": (MIXED, "((a,d),c,e);", 0.0),
    "missing outgroup": (CATERPILLAR, "((a,b),c,d);", 0.1),
    "missing clade": (SIX, "((a:1,f:2):1,b:1.5,c:3);", 0.0),
}
LARGE_CASES = ("caterpillar", "polytomy")


def build_case(name, settings, rate):
    """Return the pass on the case's gene, and its explicit sum."""
    species, newick, uncertainty = CASES[name]
    error_model = ErrorModel(uncertainty, *CERTAIN[1:])
    model = build_model(newick + format_trees([species]), settings, error_model)
    tree = build_dated_tree(species, random.Random(name))
    parameters = replace(build_parameters(model, rate), gene_rates=np.array([1.3, 0.7]))
    if ":" in newick:
        weights, heights = weigh_by_clock(newick, settings)
    else:
        gene, heights = convert_to_nested(parse_newick(newick)), None
        branches = dict.fromkeys(get_bipartitions(gene), max(uncertainty, 1e-9))
        weights = weigh_by_support(gene, branches, settings)
    dated = convert_dated_tree(tree, sorted(get_leaves(species)))
    splits = compute_split_probabilities(weights)
    scenarios = ScenarioSum(model, parameters, *dated, splits, heights, uncertainty)
    return model.evaluate(tree, parameters).genes[0], scenarios


@pytest.mark.parametrize(
    ("name", "rate"),
    [(name, 0.02) for name in CASES] + [(name, 0.45) for name in CASES if name not in LARGE_CASES],
)
def test_inside_pass_matches_sum_over_scenarios(name, rate):
    """At the higher rate, the older branches have several segments."""
    gene, scenarios = build_case(name, UNPRUNED, rate)
    assert gene["log_likelihood"] == pytest.approx(scenarios.compute_log_likelihood(), abs=1e-4)


@pytest.mark.parametrize(
    "changes",
    [
        {"max_arrival_count": 1},
        {"max_arrival_weight": 0.05},
        {"max_ending_factor": 0.2},
        {"rearrangement_factor": 2.0},
    ],
)
def test_inside_pass_applies_limits_and_rearrangements(changes):
    gene, scenarios = build_case("uncertain", UNPRUNED._replace(**changes), 0.45)
    assert gene["log_likelihood"] == pytest.approx(scenarios.compute_log_likelihood(), abs=1e-4)


@pytest.mark.parametrize("name", [name for name in CASES if name not in LARGE_CASES])
def test_outside_pass_gives_posterior_departures_and_slope(name):
    """The outside pass is exact without endings, segments and the cap on arrivals."""
    settings = UNPRUNED._replace(ending_weight=0.0, segment_length=1e3, max_arrival_weight=1e3)
    gene, scenarios = build_case(name, settings, 0.3)
    assert gene["departures"] == pytest.approx(scenarios.compute_mean_departures(), abs=1e-4)
    step, values = 1e-4, []
    for factor in (1 + step, 1 - step):
        scenarios.stretch.clear()
        scenarios.stretch.default_factory = lambda factor=factor: factor
        values.append(scenarios.compute_log_likelihood())
    assert gene["slope"] == pytest.approx((values[0] - values[1]) / (2 * step), abs=1e-4)


@pytest.mark.parametrize("name", [name for name in CASES if name not in LARGE_CASES])
def test_outside_pass_approximates_departures_with_endings(name):
    """With endings, an outside message replaces each clade's ending by the mean over clades."""
    gene, scenarios = build_case(name, UNPRUNED, 0.2)
    assert gene["departures"] == pytest.approx(scenarios.compute_mean_departures(), rel=0.05)
