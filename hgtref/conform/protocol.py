"""The port's side of the protocol: dispatch of JSON lines to Python functions."""

import json
import math
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import IO

from hgtref.conform.codec import LimitError
from hgtref.conform.json_values import Json
from hgtref.conform.reference import OPERATIONS

MAX_LINE_BYTES = 32 * 2**20

BAD_REQUEST = "bad_request"
NOT_IMPLEMENTED = "not_implemented"
INVALID_INPUT = "invalid_input"
FAILED = "failed"
ERROR_CODES = BAD_REQUEST, NOT_IMPLEMENTED, INVALID_INPUT, FAILED


def _parse_finite_float(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:30]} is not a finite number")
    return number


def decode_line(line: bytes) -> Json:
    """Parse one line of strict JSON, or raise `ValueError`."""
    if len(line) > MAX_LINE_BYTES:
        raise ValueError(f"the line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
    try:
        return json.loads(
            line.decode("utf-8-sig"),
            parse_float=_parse_finite_float,
            parse_constant=_parse_finite_float,
        )
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg.lower()} at column {error.colno}") from None
    except RecursionError:
        raise ValueError("the value is nested too deeply") from None


def encode_line(message: Json) -> str:
    """Serialize `message` as one line of ASCII JSON, without a line feed."""
    return json.dumps(message, allow_nan=False)


def find_request_error(request: Json) -> str | None:
    """Return why `request` violates the request schema, or None. Any `op` string is accepted."""
    match request:
        case {"id": _, "op": str(op), "args": dict(args)}:
            operation = OPERATIONS.get(op)
            return operation.argument_schema.find_error(args, "args") if operation else None
    return 'a request is an object with an "id", a string "op" and an object "args"'


def _make_error(code: str, message: str) -> Json:
    return {"error": {"code": code, "message": message}}


def call_operation(port: object, op: str, args: Json) -> Json:
    """Call the function `op` of a Python port, and return the reply without its `id`."""
    function: Callable[..., Json] | None = None
    if op in OPERATIONS:
        function = port.get(op) if isinstance(port, Mapping) else getattr(port, op, None)
    if not callable(function):
        return _make_error(NOT_IMPLEMENTED, f"there is no operation {op[:80]!r}")
    try:
        return {"result": function(**args)}
    except NotImplementedError as error:
        return _make_error(NOT_IMPLEMENTED, str(error))
    except LimitError as error:
        return _make_error(FAILED, str(error))
    except ValueError as error:
        return _make_error(INVALID_INPUT, str(error))
    except Exception as error:  # The protocol requires a reply, and then the next request.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return _make_error(FAILED, f"{error!r} at {frame.filename}:{frame.lineno}")


def handle_line(port: object, line: bytes) -> str:
    """Return a Python port's reply to one line of input, which may be malformed."""
    try:
        request = decode_line(line)
    except ValueError as error:
        return encode_line({"id": None, **_make_error(BAD_REQUEST, f"not JSON: {error}")})
    header = {"id": request.get("id") if isinstance(request, dict) else None}
    if message := find_request_error(request):
        return encode_line(header | _make_error(BAD_REQUEST, message))
    try:
        return encode_line(header | call_operation(port, request["op"], request["args"]))
    except (TypeError, ValueError) as error:
        return encode_line(header | _make_error(FAILED, f"the result is not JSON: {error}"))


def serve(port: object, requests: IO[bytes] | None = None, replies: IO[str] | None = None) -> None:
    """Answer requests with a Python port until the end of input.

    Parameters
    ----------
    port : object
        A module, object or dictionary with a function for each implemented operation.
    requests : binary file, optional
        Defaults to standard input.
    replies : text file, optional
        Defaults to standard output.
    """
    requests, replies = requests or sys.stdin.buffer, replies or sys.stdout
    while line := requests.readline(MAX_LINE_BYTES + 1):
        remainder = line
        while len(remainder) > MAX_LINE_BYTES and not remainder.endswith(b"\n"):
            remainder = requests.readline(MAX_LINE_BYTES + 1)
        if line.strip():
            replies.write(handle_line(port, line) + "\n")
            replies.flush()
