"""Cases derived from the vectors, by changing their labels, numbers or gene counts."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, islice

from hgtref.conform.cases import Case, Tier
from hgtref.conform.cases.vectors import load_vectors
from hgtref.conform.json_values import Json, list_labels, map_labels, map_numbers
from hgtref.conform.protocol import encode_line
from hgtref.paper.trees.numbers import number_text

LONG_PREFIX = ("Escherichia_coli_K-12_substr._MG1655_" * 9)[:300]
_LABEL_TEMPLATES = (
    (LONG_PREFIX[:17] + "{label}", 2, "Labels that share their first 17 bytes."),
    (LONG_PREFIX + "{label}", 6, "Labels that share their first 300 bytes."),
    (LONG_PREFIX[:70] + "{label}" + LONG_PREFIX[:70], 2, "Labels that differ only in the middle."),
    ("{number}", 4, "Labels 8, 9, 10, ..., whose order as text is not their numeric order."),
)
"""A format string, the number of vectors that it is applied to, and a note."""
_FIRST_NUMERIC_LABEL = 8
_DECADE_FACTORS = 4, 8, 32, 64
"""Factors that spread the numbers of a vector across 10 or 100."""
_VECTORS_PER_FACTOR = 3
_PRECISION_FACTOR = 2**26
_PRECISION_STEP = Fraction(1, 16)
"""Single precision loses this step on any length of a vector times `_PRECISION_FACTOR`."""
_CASES_PER_ARGUMENT = 3
_PERTURBATION_ATTEMPTS = 300
_MAX_VECTOR_LENGTH = 1_500
_UNSCALED_ARGUMENTS = {"edge_rates", "depth"}
_TERMINAL_LENGTH = re.compile(r"([(,][^(),:]+:)([\d.]+)")


def _load_small_vectors(op: str) -> list[Case]:
    return [
        case
        for case in load_vectors(op)
        if case.is_valid and len(encode_line(case.args)) < _MAX_VECTOR_LENGTH
    ]


def _select_vectors(vectors: Sequence[Case], count: int) -> list[Case]:
    """Return about `count` vectors of varied size, with each boolean or empty result among them."""
    groups: dict[object, list[Case]] = defaultdict(list)
    for case in reversed(vectors):
        members = case.result.values() if isinstance(case.result, dict) else [case.result]
        groups[tuple(map(bool, members))].append(case)
    group_size = -(-count // max(len(groups), 1))
    return [case for group in groups.values() for case in group[:: -(-len(group) // group_size)]]


def iter_relabelled_cases(op: str) -> Iterator[Case]:
    """Yield vectors with long labels that share a prefix, and with numeric labels."""
    vectors = _load_small_vectors(op)
    for template, count, note in _LABEL_TEMPLATES:
        for case in _select_vectors(vectors, count):
            labels = {
                label: template.format(label=label, number=number)
                for number, label in enumerate(list_labels(case.args), _FIRST_NUMERIC_LABEL)
            }
            args = map_labels(case.args, labels.__getitem__)
            relabelled = Case.from_reference(op, args, Tier.BOUNDARY, note=note)
            if relabelled.is_valid:  # A node's name depends on the order of the labels.
                yield relabelled


def _scale_arguments(args: Json, factor: int) -> Json:
    """Return `args` with every time, length and threshold multiplied by `factor`."""
    return {
        name: value if name in _UNSCALED_ARGUMENTS else map_numbers(value, lambda x: x * factor)
        for name, value in args.items()
    }


def _load_numeric_vectors(op: str) -> list[Case]:
    return [case for case in _load_small_vectors(op) if _scale_arguments(case.args, 2) != case.args]


def iter_scaled_cases(op: str) -> Iterator[Case]:
    """Yield vectors scaled so that their numbers have different numbers of digits."""
    vectors = _select_vectors(_load_numeric_vectors(op), _VECTORS_PER_FACTOR * len(_DECADE_FACTORS))
    note = "Numbers whose order as text is not their numeric order."
    for case, factor in zip(vectors, cycle(_DECADE_FACTORS)):
        yield Case.from_reference(op, _scale_arguments(case.args, factor), Tier.BOUNDARY, note=note)


def iter_precision_cases(op: str) -> Iterator[Case]:
    """Yield, for each numeric argument, cases whose result changes if it is rounded to 24 bits."""
    scaled_cases = [
        replace(case, args=_scale_arguments(case.args, _PRECISION_FACTOR))
        for case in _load_numeric_vectors(op)
    ]
    for name in scaled_cases[0].args if scaled_cases else ():
        if name not in _UNSCALED_ARGUMENTS:
            yield from islice(_iter_sensitive_cases(scaled_cases, name), _CASES_PER_ARGUMENT)


def _iter_sensitive_cases(scaled_cases: Sequence[Case], name: str) -> Iterator[Case]:
    """Perturb the argument `name` below single precision, and yield where the result changes."""
    rng = random.Random(name)
    note = f"The result depends on more than 24 bits of the numbers in `{name}`."

    def perturb_number(number: Fraction) -> Fraction:
        return number and number + (int(3 * rng.random()) - 1) * _PRECISION_STEP

    for case in islice(cycle(scaled_cases), _PERTURBATION_ATTEMPTS):
        value = case.args[name]
        if name == "species":  # It must remain ultrametric.
            step = _PRECISION_STEP if rng.random() < 0.5 else -_PRECISION_STEP
            perturbed = _lengthen_terminal_edges(value, step)
        else:
            perturbed = map_numbers(value, perturb_number)
        if perturbed != value:
            precise = Case.from_reference(case.op, case.args | {name: perturbed}, Tier.BOUNDARY)
            if (
                precise.is_valid
                and precise.result != Case.from_reference(case.op, case.args).result
            ):
                yield replace(precise, note=note)


def _lengthen_terminal_edges(text: str, step: Fraction) -> str:
    return _TERMINAL_LENGTH.sub(lambda m: m[1] + number_text(Fraction(m[2]) + step), text)


def iter_repeated_cases(op: str, repeat_count: int, case_count: int, tier: Tier) -> Iterator[Case]:
    """Yield vectors with each gene repeated, which changes no median and no plurality.

    The vectors are those with two to four genes that kill the most mutants.
    """
    vectors = [case for case in _load_small_vectors(op) if 2 <= len(case.args["genes"]) <= 4]
    unkilled = {name for case in vectors for name in case.killed_mutants}
    for _ in range(min(case_count, len(vectors))):
        case = max(vectors, key=lambda case: len(unkilled.intersection(case.killed_mutants)))
        vectors.remove(case)
        unkilled.difference_update(case.killed_mutants)
        genes = [gene for gene in case.args["genes"] for _ in range(repeat_count)]
        note = f"The genes of {case.source}, each {repeat_count:,} times."
        yield Case(op, case.args | {"genes": genes}, case.result, tier=tier, note=note)
