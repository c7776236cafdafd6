"""Times and lengths: exact as fractions, and compared with a relative tolerance as floats."""

import math
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

type Number = Fraction | float

_GRID_SIZE = 2**53
"""The number of steps into which `uniform` divides an interval."""


def is_equal(first: Number, second: Number) -> bool:
    """Return True if two numbers are equal: exactly, or to nine digits if either is a float."""
    if isinstance(first, float) or isinstance(second, float):
        return math.isclose(first, second)
    return first == second


def is_at_most(first: Number, second: Number) -> bool:
    """Return True if `first` ≤ `second`, with the tolerance of `is_equal`."""
    return first <= second or is_equal(first, second)


def is_within(first: Number, second: Number, epsilon: Number) -> bool:
    """Return True if first = second ± ε."""
    return is_at_most(first, second + epsilon) and is_at_most(second, first + epsilon)


def median(values: Iterable[Number]) -> Number:
    """Return the lower median, which is always one of the values, or +∞ if there are none.

    >>> median([4, 1, 3, 2]), median([])
    (2, inf)
    """
    sorted_values = sorted(values)
    return sorted_values[(len(sorted_values) - 1) // 2] if sorted_values else math.inf


def uniform(low: Number, high: Number, rng: np.random.Generator) -> Number:
    """Draw from the open interval. The result is a `Fraction` unless a bound is a float."""
    return low + (high - low) * Fraction(int(rng.integers(1, _GRID_SIZE)), _GRID_SIZE)


def number_text(value: Number) -> str:
    """Format a number without loss: as a decimal where it has one, and otherwise as a ratio.

    >>> [number_text(value) for value in (Fraction(3), Fraction(-1, 40), Fraction(1, 3), 0.1)]
    ['3', '-0.025', '1/3', '0.1']
    """
    if isinstance(value, float):
        return repr(float(value))
    digit_count = value.denominator.bit_length()
    scaled = abs(value) * 10**digit_count
    if scaled.denominator != 1:
        return str(value)
    integer_part, decimals = divmod(scaled.numerator, 10**digit_count)
    sign = "-" if value < 0 else ""
    return f"{sign}{integer_part}.{decimals:0{digit_count}}".rstrip("0").removesuffix(".")
