"""Test cases for ports. Each tier has its own module; `spec/cases.md` describes them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from hgtref.conform.codec import LimitError
from hgtref.conform.json_values import Json
from hgtref.conform.reference import OPERATIONS
from hgtref.errors import InputError


class Tier(StrEnum):
    """The origin of a case. The values are the column headers of the report."""

    VECTORS = "vectors"
    RANDOM = "fresh"
    BOUNDARY = "boundary"
    LARGE = "large"
    REPLAYED = "replayed"


@dataclass(frozen=True)
class Case:
    """A request with its expected reply."""

    op: str
    args: Json
    result: Json = None
    """A correct result, not necessarily in canonical form. None for a sampler."""
    is_valid: bool = True
    """If False, the expected reply is the error `invalid_input`."""
    tier: Tier = Tier.REPLAYED
    source: str = ""
    note: str = ""
    killed_mutants: tuple[str, ...] = ()

    @classmethod
    def from_reference(
        cls, op: str, args: Json, tier: Tier = Tier.REPLAYED, source: str = "", note: str = ""
    ) -> Self:
        """Return the case with the reference's result. Raise `LimitError` if it is too large."""
        operation = OPERATIONS[op]
        try:
            if operation.is_sampler:
                operation(**args | {"count": 0})
                return cls(op, args, None, True, tier, source, note)
            return cls(op, args, operation(**args), True, tier, source, note)
        except LimitError:
            raise
        except InputError as error:
            return cls(op, args, None, False, tier, source, note or str(error))
