"""An operation of the spec: its types, its reference implementation and its result validator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jsonschema_rs import Draft202012Validator

from hgtref.conform.codec import Codec, LimitError, make_record
from hgtref.conform.json_values import Json, iter_strings

MAX_LEAVES = 2_000
MAX_INTERNAL_NODES = 100_000
_MESSAGE_END_LENGTH = 100
"""The number of characters kept at each end of a long validation message."""

type ResultValidator = Callable[..., str | None]
"""Takes a decoded result and the decoded arguments by name; returns an error message or None."""


class SchemaValidator:
    """The compiled JSON Schema of a codec."""

    def __init__(self, codec: Codec) -> None:
        self._validator = Draft202012Validator(dict(codec.schema))

    def find_error(self, data: Json, name: str) -> str | None:
        """Return the first schema violation in `data` with its path from `name`, or None."""
        try:
            if self._validator.is_valid(data):
                return None
            error = next(self._validator.iter_errors(data))
        except ValueError as failure:  # A lone surrogate, or nesting past the validator's limit.
            return f"{name}: cannot be validated: {failure}"
        message = error.message
        if len(message) > 2 * _MESSAGE_END_LENGTH:
            message = f"{message[:_MESSAGE_END_LENGTH]} ... {message[-_MESSAGE_END_LENGTH:]}"
        keys = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in error.instance_path)
        return f"{name}{''.join(keys)}: {message}"


@dataclass(frozen=True, eq=False)
class Operation:
    """An operation. Calling it with JSON arguments returns the reference's JSON result."""

    name: str
    statements: tuple[str, ...]
    """The registry ids of the statements that the operation implements or extends."""
    arguments: Codec
    result: Codec
    compute: Callable[..., Any]
    validate_result: ResultValidator | None
    """Set for an operation with more than one correct result."""
    is_sampler: bool

    def __call__(self, **args: Json) -> Json:
        """Return the reference's result, or raise `InputError` for invalid arguments."""
        for text in iter_strings(args):
            if text.count(",") >= MAX_LEAVES or text.count("(") > MAX_INTERNAL_NODES:
                raise LimitError(
                    f"a tree exceeds the limit of {MAX_LEAVES:,} leaves "
                    f"or {MAX_INTERNAL_NODES:,} internal nodes"
                )
        return self.result.write(self.compute(**self.arguments.read(args)))

    @cached_property
    def argument_schema(self) -> SchemaValidator:
        """The validator of the `args` member of a request."""
        return SchemaValidator(self.arguments)

    @cached_property
    def result_schema(self) -> SchemaValidator:
        """The validator of the `result` member of a reply."""
        return SchemaValidator(self.result)


def define_operation(
    statements: str,
    result: Codec,
    validate_result: ResultValidator | None = None,
    /,
    *,
    is_sampler: bool = False,
    **arguments: Codec,
) -> Callable[[Callable[..., Any]], Operation]:
    """Return a decorator that turns a function of decoded values into the operation of its name.

    Parameters
    ----------
    statements : str
        Registry ids, separated by spaces.
    result : Codec
        The type of the result.
    validate_result : ResultValidator, optional
        Accepts or rejects a result that differs from the reference's.
    is_sampler : bool
        Whether the result is random.
    **arguments : Codec
        The type of each argument.
    """
    ids, record = tuple(statements.split()), make_record(**arguments)
    return lambda compute: Operation(
        compute.__name__, ids, record, result, compute, validate_result, is_sampler
    )
