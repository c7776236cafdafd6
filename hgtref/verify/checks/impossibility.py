"""Checks of Theorem 3, and of its stronger form."""

from itertools import product

from hypothesis import strategies as st

from hgtref import strategies
from hgtref.paper.beyond.stronger_theorem3 import (
    all_lineages_escape,
    defeating_rate,
    escape_bound,
    escape_probability,
)
from hgtref.paper.impossibility.theorem3_coupling import (
    draw_coupled,
    event_probability,
    genes_agree,
    has_cut,
    has_no_in_move,
    twin_trees,
)
from hgtref.paper.trees.numbers import is_at_most
from hgtref.verify.check import CheckConfig, Evidence, Outcome, check, drop_hypothesis
from hgtref.verify.methods.enumeration import check_all_cases
from hgtref.verify.methods.properties import Draw, for_all
from hgtref.verify.methods.statistics import claim_at_least, claim_exactly, run_binomial_tests

_DEFEATING_RATE = defeating_rate(1 / 6)
_HEIGHTS = st.sampled_from([1, 1, 2])


@for_all("theorem3", 30, conditional=True)
def check_coupling(draw: Draw) -> bool | None:
    """Check that a cut and no in-move give the same gene tree on two different species trees."""
    history = draw(strategies.coupled_histories(draw(_HEIGHTS), in_moves=False, escaping=True))
    twins, events = history.twins, history.transfers
    if not (has_cut(twins, events) and has_no_in_move(twins, events)):
        return None
    return twins.first.topology() != twins.second.topology() and genes_agree(twins, events)


@for_all("theorem3", 40)
def check_escape_event(draw: Draw) -> bool:
    """Check that the genes are equal if and only if no lineage reaches a swapped root."""
    history = draw(strategies.coupled_histories(draw(_HEIGHTS), escaping=draw(st.booleans())))
    twins, events = history.twins, history.transfers
    return genes_agree(twins, events) == all_lineages_escape(twins, events)


@check("theorem3", Evidence.STATISTICAL)
def check_coupling_probability(config: CheckConfig) -> Outcome:
    """Check that on 8 species agreement and the proof's event have their exact probabilities."""
    rng, gene_count, rate, twins = (
        config.make_rng(),
        config.choose_size(300, 10_000),
        3.0,
        twin_trees(1),
    )
    samples = [draw_coupled(twins, rate, rng) for _ in range(gene_count)]
    agreement_count = sum(genes_agree(twins, events) for events in samples)
    event_count = sum(
        has_cut(twins, events) and has_no_in_move(twins, events) for events in samples
    )
    claims = [
        claim_exactly("the genes agree", agreement_count, gene_count, escape_probability(1, rate)),
        claim_exactly(
            "the proof's event holds", event_count, gene_count, event_probability(1, rate)
        ),
    ]
    return run_binomial_tests(config, gene_count, claims)


@check(
    "theorem3",
    Evidence.STATISTICAL,
    false_variants=[drop_hypothesis("The rate need not be large: λ = 0.1.", rate=0.1)],
)
def check_agreement_probability(config: CheckConfig, rate: float = _DEFEATING_RATE) -> Outcome:
    """Check that on 64 species n^(1/6) genes all agree as often as bounded, which is over 1/2."""
    rng, trial_count, twins = config.make_rng(), config.choose_size(30, 500), twin_trees(2)
    gene_count = 2
    bound = escape_bound(2, _DEFEATING_RATE) ** gene_count
    outcomes = (
        all(genes_agree(twins, draw_coupled(twins, rate, rng)) for _ in range(gene_count))
        for _ in range(trial_count)
    )
    return run_binomial_tests(
        config,
        trial_count,
        [claim_at_least(f"{gene_count} genes agree at λ = {rate:.2f}", outcomes, bound)],
    )


@check("theorem3", Evidence.EXACT)
def check_polynomial_gene_count(config: CheckConfig) -> Outcome:
    """Check that at λ = 6(c + 1)·ln 2, n^c genes all agree with probability at least 1/2."""

    def holds(height: int, exponent: float) -> bool:
        rate, gene_count = defeating_rate(exponent), 8.0 ** (height * exponent)
        exact, bound = escape_probability(height, rate), escape_bound(height, rate)
        return (
            is_at_most(max(bound, event_probability(height, rate)), exact)
            and is_at_most(1 - 1 / (2 * gene_count), bound)
            and exact**gene_count >= 0.5
        )

    max_height = config.choose_size(4, 5)
    cases = product(range(1, max_height + 1), (1 / 6, 1 / 2, 1, 2))
    return check_all_cases(cases, holds, f"8 to {8**max_height:,} species, and c from 1/6 to 2")
