"""Certificates of probability bounds, in exact rational arithmetic."""

import math
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from itertools import product
from statistics import mean
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from hgtref.paper.beyond.dependent_edges import dependent_conservation_bound
from hgtref.paper.distortions import lemma01_median_distances as lemma1
from hgtref.paper.distortions import lemma03_conserved_subtrees as lemma3
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.distortions.def11_diluted_subtree import diluted_subtrees, get_descendants_at
from hgtref.paper.impossibility.theorem3_coupling import exit_rate, transfer_rates, twin_trees
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval
from hgtref.paper.trees import Node, Number, RootedTree, unroot
from hgtref.paper.trees.numbers import is_at_most, median
from hgtref.verify.check import CheckConfig, Outcome, certificate, change_constant, remove_key_idea
from hgtref.verify.methods.dilution_cases import BALL_DEPTH, FULL_BALL, list_ball_shapes
from hgtref.verify.naive import compute_intact_probability

_TAYLOR_TERMS = 20


def _check_facts(facts: Iterable[tuple[str, bool]], scope: str) -> Outcome:
    """Return an outcome that fails with the first false fact."""
    results = list(facts)
    failure = next((f"it is false that {fact}" for fact, holds in results if not holds), None)
    return Outcome(len(results), failure, detail=scope)


def _sum_exponential_series(value: Fraction) -> Fraction:
    """Return a lower bound on e^value, for either sign: the last term has an odd degree."""
    return sum((value**k / math.factorial(k) for k in range(_TAYLOR_TERMS)), Fraction())


def _is_nonnegative_up_to(polynomial: Any, limit: Fraction) -> bool:
    """Return True if the lowest term outweighs all negative terms on [0, `limit`]."""
    terms = [Fraction(c) * limit**power for power, c in enumerate(polynomial.coef) if c]
    return not terms or terms[0] + sum(term for term in terms[1:] if term < 0) >= 0


@certificate(
    "lemma3",
    conclusion="At any node of any species tree, a diluted subtree is conserved with probability "
    "at least 1 − 10a for every a = λ_max·τ_max ≤ 0.001, and at least 0.9807 for a ≤ 0.001402.",
    false_variants=[
        remove_key_idea(
            "A diluted subtree may drop nothing.", compute_survival=compute_intact_probability
        ),
        change_constant(
            "The recursion keeps 0.9807 at a = 0.001403.", max_weight=Fraction("0.001403")
        ),
    ],
)
def certify_survival(
    _: CheckConfig,
    compute_survival: Callable[
        [RootedTree, Node, Mapping[Node, Any]], Any
    ] = lemma3.compute_survival_probability,
    max_weight: Fraction = Fraction("0.001402"),
) -> Outcome:
    """Check that three more levels preserve the bound, for all 10 shapes of a 3-ball.

    With edges open with probability p and great-grandchildren conserved with probability q,
    `compute_survival_probability` is at least q. This is checked as a polynomial inequality for
    p = 1 − a, q = 1 − 10a and all a in [0, 0.001], and in fractions for q = 0.9807 and a =
    0.001402. It equals the sum over the subtrees that `diluted_subtrees` lists.
    """
    weight = Polynomial(np.array([Fraction(0), Fraction(1)], object))
    linear_bound, linear_limit = 1 - 10 * weight, Fraction(1, 1000)
    open_probability, fixed_point = _sum_exponential_series(-max_weight), Fraction("0.9807")

    def assign_probabilities(ball: RootedTree, p: Any, q: Any) -> dict[Node, Any]:
        return {edge: p * q if ball.level[edge] == BALL_DEPTH else p for edge in ball.parent}

    def sum_over_subtrees(ball: RootedTree, is_open: Mapping[Node, Fraction]) -> Number:
        """Return the probability that the open edges are exactly some diluted subtree."""
        return sum(
            math.prod(p if edge in part.parent else 1 - p for edge, p in is_open.items())
            for part in diluted_subtrees(ball)
        )

    facts = []
    for ball in list_ball_shapes():
        symbolic = compute_survival(
            ball, ball.root, assign_probabilities(ball, 1 - weight, linear_bound)
        )
        is_open = assign_probabilities(ball, open_probability, fixed_point)
        survival = compute_survival(ball, ball.root, is_open)
        facts += [
            (
                f"{ball} keeps q ≥ 1 − 10a",
                _is_nonnegative_up_to(symbolic - linear_bound, linear_limit),
            ),
            (f"{ball} keeps q ≥ 0.9807 at a = {float(max_weight)}", survival >= fixed_point),
            (
                f"the recursion matches Definition 11 on {ball}",
                survival == sum_over_subtrees(ball, is_open),
            ),
        ]
    is_open = assign_probabilities(FULL_BALL, open_probability, fixed_point)
    step = lemma3.advance_survival(fixed_point, open_probability)
    facts += [
        (
            "advance_survival is the step of the full ball",
            step == sum_over_subtrees(FULL_BALL, is_open),
        ),
        (
            "conservation_bound is at least 0.9807",
            lemma3.conservation_bound(max_weight) >= fixed_point,
        ),
    ]
    return _check_facts(facts, "three facts for each 3-ball, and two for the closed form")


@certificate(
    "lemma1",
    conclusion="For λ_max·d0/μ ≤ 0.1 and any n ≥ 2, all medians of N ≥ 6·⌈log₂ n⌉ genes are "
    "accurate with probability at least 1 − 1/n.",
    false_variants=[
        change_constant("The union bound needs only 4·⌈log₂ n⌉ genes.", genes_per_doubling=4),
        remove_key_idea("The mean replaces the median.", aggregate=mean),
    ],
)
def certify_gene_count(
    _: CheckConfig,
    genes_per_doubling: int = 6,
    aggregate: Callable[[list[Fraction]], Number] = median,
) -> Outcome:
    """Check that 6 more genes offset a doubling of n, in the union bound with η = 0.1.

    In fractions, 8·(4η(1 − η))³ ≤ 1, which is the base case and the ratio step. The reference's η
    and union bound agree with these values. For every mixture of up to 9 low, accurate and high
    values with an accurate majority, `median` is accurate.
    """
    error = Fraction(1, 10)
    ratio = (4 * error * (1 - error)) ** (genes_per_doubling // 2)
    bounds = Bounds(Interval(1, 1), Interval(0, error))
    union_bound = all_medians_bound(float(error), genes_per_doubling, 1)
    facts = [
        (f"8·(4η(1 − η))^{genes_per_doubling // 2} ≤ 1", 8 * ratio <= 1),
        ("gene_error_bound is at most λ_max·d0/μ", lemma1.gene_error_bound(bounds, 1) <= error),
        ("all_medians_bound is the Chernoff bound", math.isclose(1 - union_bound, ratio)),
    ]
    low, accurate, high = Fraction(0), Fraction(1), Fraction(100)
    for counts in product(range(10), repeat=3):
        if sum(counts) < min(10, 2 * counts[1]):
            values = [high] * counts[2] + [low] * counts[0] + [accurate] * counts[1]
            fact = "{} low, {} accurate and {} high values give an accurate one".format(*counts)
            facts.append((fact, aggregate(values) == accurate))
    return _check_facts(facts, "three facts on the bound, and the mixtures")


@certificate(
    "prop3",
    conclusion="With donors closing edges too (E12), a diluted subtree below any node is open with "
    "probability at least 1 − 13/784, for a ≤ 1/(2·784²) ≈ 8.1e-7. The uniqueness of the roots and "
    "their distance are tested and not certified.",
    proves_statement=False,
    false_variants=[
        change_constant("The fixed point holds at s = 1/783.", closing=Fraction(1, 783))
    ],
)
def certify_dependent_edges(_: CheckConfig, closing: Fraction = Fraction(1, 784)) -> Outcome:
    """Check that the sum over witnesses has the rational fixed point s = 1/784, s + f = 1/56.

    For all 10 shapes of a 3-ball, the edges within two levels and the pairs of great-grandchildren
    are counted, and `has_open_diluted_subtree` confirms that one closed tip is no witness.
    """
    witness_sum = Fraction(1, 56) - closing
    facts = []
    for ball in list_ball_shapes():
        tips = get_descendants_at(ball, ball.root, BALL_DEPTH)
        near_count = len(ball.parent) - len(tips)
        total = near_count * closing + math.comb(len(tips), 2) * (closing + witness_sum) ** 2
        survives_one = all(lemma3.has_open_diluted_subtree(ball, ball.root, [tip]) for tip in tips)
        facts += [
            (f"{ball} keeps s + f ≤ 1/56 at s = {closing}", total <= witness_sum),
            (f"{ball} survives one closed great-grandchild", survives_one),
        ]
    bound = dependent_conservation_bound(closing**2 / 2 * Fraction(999, 1000))
    facts.append(("dependent_conservation_bound agrees", is_at_most(1 - witness_sum, bound)))
    return _check_facts(facts, "two facts for each 3-ball, and the reference's bound")


@certificate(
    "theorem3",
    conclusion="At λ = 5 and every n = 8^h, the two species trees give the same N ≤ n^(1/6) gene "
    "trees with probability at least 1/2.",
    false_variants=[change_constant("The rate λ = 1 suffices.", rate=Fraction(1))],
)
def certify_coupling_bound(_: CheckConfig, rate: Fraction = Fraction(5)) -> Outcome:
    """Check that N·2m·e^(−λ'h) ≤ 1/2 at h = 1, and that it decreases with h, in fractions.

    Here m = 2^h, N ≤ (3/2)^h, and λ' is `exit_rate` at h = 1, its minimum. For h = 1 and 2, the two
    trees differ, have the same clusters below the swap, and give the exit rate that is used.
    """
    gene_growth = Fraction(3, 2)
    ratio = 2 * gene_growth / _sum_exponential_series(exit_rate(1, rate))
    facts = [
        ("(3/2)^h ≥ n^(1/6)", gene_growth**6 >= 8),
        (f"the base case holds at λ = {rate}", 2 * ratio <= Fraction(1, 2)),
        (f"the ratio step holds at λ = {rate}", ratio <= 1),
    ]
    for height in 1, 2:
        twins = twin_trees(height)
        first, second = (
            {tree.cluster[edge] for edge in tree.parent if tree.level[edge] > 2 * height}
            for tree in (twins.first, twins.second)
        )
        rates = transfer_rates(twins, rate)
        recipients = {twins.first.cluster[edge] for edge in rates if rates[edge]}
        outside_fraction = 1 - Fraction(len(twins.inside), len(twins.first.leaves))
        facts += [
            (f"the trees differ for h = {height}", unroot(twins.first) != unroot(twins.second)),
            (f"the trees share their lower edges for h = {height}", first == second),
            (
                f"exactly the swapped subtrees receive for h = {height}",
                recipients == {cluster for cluster in first if cluster <= twins.inside},
            ),
            (
                f"exit_rate is right for h = {height}",
                exit_rate(height, rate) == rate * outside_fraction,
            ),
        ]
    return _check_facts(facts, "three inequalities, and four facts for each of h = 1 and 2")
