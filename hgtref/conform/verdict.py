"""The outcomes of checking an operation."""

from enum import StrEnum


class Verdict(StrEnum):
    """The outcome for one operation. The values appear in reports."""

    PASSED = "passed"
    NOT_IMPLEMENTED = "not implemented"
    NOT_RUN = "not run"
    WRONG = "wrong"
    INCOMPLETE = "incomplete"
    LIMITED = "limited"
    CRASHED = "crashed"
    TIMED_OUT = "hung"
    MALFORMED_REPLY = "garbled"
