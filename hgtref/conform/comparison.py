"""Comparison of a port's reply with the expected one."""

from fractions import Fraction
from itertools import zip_longest

from hgtref.conform.cases import Case, Tier
from hgtref.conform.codec import MAX_NUMBER
from hgtref.conform.json_values import Json, extract_numbers, map_numbers
from hgtref.conform.protocol import FAILED, INVALID_INPUT, NOT_IMPLEMENTED, encode_line
from hgtref.conform.reference import OPERATIONS
from hgtref.conform.verdict import Verdict
from hgtref.errors import InputError

MAX_EXACT_BITS = 44
"""A request is exact in double precision if its numbers span at most this many bits."""
ROUNDING_TOLERANCE = Fraction(1, 10**12)
"""The allowed error of a result of an inexact request, relative to the largest number."""
_CONTEXT_LENGTH = 30
"""The number of characters shown on each side of the first difference."""
_MISSING = object()


def check_reply(case: Case, reply: Json) -> tuple[Verdict, str] | None:
    """Return the verdict and the reason if a well-formed `reply` is not correct, or None.

    If double precision cannot represent the request, rounding errors are allowed, and so is the
    reply to the request with each number rounded to a double.
    """
    error = _check_reply(case, reply, allow_rounding=False)
    # Constructed cases are exact, and are too large to scan.
    if error is None or case.tier in (Tier.BOUNDARY, Tier.LARGE) or is_exact_request(case.args):
        return error
    rounded_args = map_numbers(case.args, _round_to_double)
    for reading in case, Case.from_reference(case.op, rounded_args):
        if _check_reply(reading, reply, allow_rounding=True) is None:
            return None
    hint = "The request is not exact in double precision, so rounding may have decided a tie."
    return (error[0], f"{error[1]}\n{hint}") if error[0] == Verdict.WRONG else error


def _round_to_double(number: Fraction) -> Fraction:
    return number if number > MAX_NUMBER else Fraction(float(number))


def is_exact_request(args: Json) -> bool:
    """Return True if double-precision sums of the numbers in `args` do not round."""
    numbers = extract_numbers(args)[1]
    denominator = max((number.denominator for number in numbers), default=1)
    return (
        all(number.denominator.bit_count() == 1 for number in numbers)
        and max(numbers, default=0) * denominator < 2**MAX_EXACT_BITS
    )


def _check_reply(case: Case, reply: Json, *, allow_rounding: bool) -> tuple[Verdict, str] | None:
    if "result" in reply:
        if not case.is_valid:
            return Verdict.WRONG, f"invalid input must get the error {INVALID_INPUT}"
        message = find_result_error(case, reply["result"], allow_rounding=allow_rounding)
        return (Verdict.WRONG, message) if message else None
    code = reply["error"]["code"]
    if code == NOT_IMPLEMENTED:
        return Verdict.INCOMPLETE, "the operation is implemented, but not for this request"
    if code == INVALID_INPUT:
        return (Verdict.WRONG, "valid input was rejected") if case.is_valid else None
    if code == FAILED and case.tier in (Tier.BOUNDARY, Tier.LARGE):
        return Verdict.LIMITED, f"the port replied {FAILED}, for a limit of its own; not a pass"
    return Verdict.CRASHED, f"the reply is the error {code}"


def find_result_error(case: Case, result: Json, *, allow_rounding: bool = False) -> str | None:
    """Return why `result` is not a correct result of the valid `case`, or None."""
    operation = OPERATIONS[case.op]
    codec = operation.result
    if message := operation.result_schema.find_error(result, "result"):
        return message
    if result == case.result:  # A sampler's result is never None.
        return None
    try:
        value = codec.read(result)
    except InputError as error:
        return f"the result cannot be parsed: {error}"
    if operation.validate_result and result is not None:
        return operation.validate_result(value, **operation.arguments.read(case.args))
    actual = codec.write(value)
    if actual == case.result or actual == (expected := codec.write(codec.read(case.result))):
        return None
    if allow_rounding and _is_close(case.args, expected, actual):
        return None
    return f"the result is wrong\n{describe_first_difference(expected, actual)}"


def _is_close(args: Json, expected: Json, actual: Json) -> bool:
    expected_structure, expected_numbers = extract_numbers(expected)
    actual_structure, actual_numbers = extract_numbers(actual)
    scale = max([*extract_numbers(args)[1], *expected_numbers], default=0)
    return expected_structure == actual_structure and all(
        abs(expected_number - actual_number) <= ROUNDING_TOLERANCE * scale
        for expected_number, actual_number in zip(expected_numbers, actual_numbers, strict=True)
    )


def describe_first_difference(expected: Json, actual: Json) -> str:
    """Return the JSON path and the text at which two unequal canonical results first differ.

    >>> print(describe_first_difference({"joins": [[1], [2]]}, {"joins": [[1]]}))
    First difference, in canonical form, at result.joins[1]: expected [2], got nothing
    """
    path = "result"
    if isinstance(expected, dict):
        name = next(name for name in expected if expected[name] != actual[name])
        path, expected, actual = f"{path}.{name}", expected[name], actual[name]
    if isinstance(expected, list) and isinstance(actual, list):
        pairs = enumerate(zip_longest(expected, actual, fillvalue=_MISSING))
        index, (expected, actual) = next((i, pair) for i, pair in pairs if pair[0] != pair[1])
        path += f"[{index}]"
    texts = ["nothing" if item is _MISSING else encode_line(item) for item in (expected, actual)]
    offset = next(i for i, (left, right) in enumerate(zip_longest(*texts)) if left != right)
    start, stop = max(0, offset - _CONTEXT_LENGTH), offset + _CONTEXT_LENGTH
    if start:
        path += f", character {offset}"
    expected_text, actual_text = (
        "..." * bool(start) + text[start:stop] + "..." * (len(text) > stop) for text in texts
    )
    return (
        f"First difference, in canonical form, at {path}: "
        f"expected {expected_text}, got {actual_text}"
    )
