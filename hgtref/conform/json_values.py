"""Traversal of the labels and numbers in JSON arguments and results, including those in Newick."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from hgtref.paper.trees import Number
from hgtref.paper.trees.numbers import number_text

type Json = Any

LABEL_PATTERN = re.compile(r"(?:^|(?<=[(,]))[^(),:;']+")
"""Matches a bare label, or each unquoted leaf label of a Newick string."""
_LENGTH_PATTERN = re.compile(r"(?<=:)\d{1,1100}(?:\.\d{1,1100})?(?:[eE][-+]?\d{1,3})?(?=[,)])")
_MAX_EXACT_INTEGER = 2**53


def write_number(value: Number) -> float:
    """Return the nearest double to `value`, as an `int` if it is an integer below 2^53."""
    rounded = float(value)
    return int(rounded) if rounded.is_integer() and rounded < _MAX_EXACT_INTEGER else rounded


def map_scalars(value: Json, function: Callable[[Json], Json]) -> Json:
    """Return `value` with `function` applied to everything that is not an array or an object."""
    if isinstance(value, dict):
        return {name: map_scalars(member, function) for name, member in value.items()}
    if isinstance(value, list):
        return [map_scalars(item, function) for item in value]
    return function(value)


def iter_strings(value: Json) -> Iterator[str]:
    """Yield every string in `value`, except the names of object members."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iter_strings(item)


def list_labels(value: Json) -> list[str]:
    """Return the distinct labels in `value`, sorted."""
    return sorted({label for text in iter_strings(value) for label in LABEL_PATTERN.findall(text)})


def map_labels(value: Json, function: Callable[[str], str]) -> Json:
    """Return `value` with `function` applied to every label."""

    def map_scalar(scalar: Json) -> Json:
        if not isinstance(scalar, str):
            return scalar
        return LABEL_PATTERN.sub(lambda match: function(match[0]), scalar)

    return map_scalars(value, map_scalar)


def map_numbers(value: Json, function: Callable[[Fraction], Fraction]) -> Json:
    """Return `value` with `function` applied to every JSON number and every branch length.

    No precision is lost: a number that no JSON number denotes exactly remains a `Fraction`.
    """

    def map_scalar(scalar: Json) -> Json:
        if isinstance(scalar, str):
            return _LENGTH_PATTERN.sub(lambda m: number_text(function(Fraction(m[0]))), scalar)
        if scalar is None or isinstance(scalar, bool):
            return scalar
        exact = function(Fraction(str(scalar)))
        rounded = write_number(exact)
        return rounded if Fraction(str(rounded)) == exact else exact

    return map_scalars(value, map_scalar)


def extract_numbers(value: Json) -> tuple[Json, list[Fraction]]:
    """Return `value` with every number replaced by 0, and the numbers in order."""
    numbers = []

    def extract_number(number: Fraction) -> Fraction:
        numbers.append(number)
        return Fraction(0)

    return map_numbers(value, extract_number), numbers
