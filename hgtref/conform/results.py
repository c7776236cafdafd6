"""The result of checking one operation."""

import textwrap
from collections import defaultdict
from dataclasses import dataclass, field

from hgtref.conform.cases import Case, Tier
from hgtref.conform.cases.vectors import load_manifest
from hgtref.conform.json_values import Json
from hgtref.conform.protocol import INVALID_INPUT, encode_line
from hgtref.conform.reference import OPERATIONS
from hgtref.conform.verdict import Verdict

_MAX_RESULT_LENGTH = 1_000
_MAX_REQUEST_LENGTH = 10_000
"""Longer results and requests are truncated in text, but not in JSON."""


@dataclass(frozen=True)
class Failure:
    """A case that a port did not answer correctly."""

    case: Case
    verdict: Verdict
    problem: str
    reply: Json = None

    @property
    def request(self) -> Json:
        """The request, ready to send again."""
        return {"id": 1, "op": self.case.op, "args": self.case.args}

    def as_json(self) -> Json:
        """Return the failure as JSON. Samples are omitted from `expected` and `got`."""
        case = self.case
        members = {"problem": self.problem, "source": case.source, "request": self.request}
        if case.note:
            members["note"] = case.note
        is_sampler = OPERATIONS[case.op].is_sampler
        if not case.is_valid:
            members["expected"] = {"error": {"code": INVALID_INPUT}}
        elif not is_sampler:
            members["expected"] = {"result": case.result}
        if self.reply and not (is_sampler and "result" in self.reply):
            members["got"] = {name: value for name, value in self.reply.items() if name != "id"}
        return members


@dataclass
class PassCount:
    """The number of cases passed, of the number sent."""

    passed_count: int = 0
    total_count: int = 0

    def as_json(self) -> Json:
        """Return the counts as JSON."""
        return {"right": self.passed_count, "asked": self.total_count}

    def __str__(self) -> str:
        return f"{self.passed_count}/{self.total_count}" if self.total_count else "-"


@dataclass
class OperationResult:
    """The verdict on one operation, with its case counts and its smallest failure."""

    op: str
    verdict: Verdict = Verdict.NOT_RUN
    counts: dict[Tier, PassCount] = field(default_factory=lambda: defaultdict(PassCount))
    failure: Failure | None = None
    suspects: tuple[str, ...] = ()
    """The mutants that fail nearly the same vectors as the port."""

    def as_json(self) -> Json:
        """Return the result as JSON."""
        other_tier = Tier.REPLAYED if self.counts[Tier.REPLAYED].total_count else Tier.RANDOM
        return {
            "op": self.op,
            "verdict": self.verdict,
            "vectors": self.counts[Tier.VECTORS].as_json(),
            "others": self.counts[other_tier].as_json(),
            "boundary": self.counts[Tier.BOUNDARY].as_json(),
            "large": self.counts[Tier.LARGE].as_json(),
            "failure": self.failure and self.failure.as_json(),
            "suspects": list(self.suspects),
        }

    def format_failure(self) -> str:
        """Return the failure as text, or an empty string if there is none."""
        if not self.failure:
            return ""
        members = self.failure.as_json()
        request = encode_line(members["request"])
        if len(request) > _MAX_REQUEST_LENGTH:
            request = f"{_truncate(request)}; --save-failures writes it in full"
        rows = [("from", members["source"]), ("note", members.get("note")), ("request", request)]
        for name in filter(members.__contains__, ("expected", "got")):
            rows.append((name, _truncate(encode_line(members[name]))))
        descriptions = load_manifest()["mistakes"]
        rows += [("suspect", f"{name}: {descriptions[name]}") for name in self.suspects]
        summary, _, details = f"{self.op}: {self.failure.problem}".partition("\n")
        lines = [summary, *textwrap.indent(details, "  ").splitlines()]
        return "\n".join(lines + [f"  {name:9} {text}" for name, text in rows if text])


def _truncate(text: str) -> str:
    if len(text) <= _MAX_RESULT_LENGTH:
        return text
    return f"{text[:_MAX_RESULT_LENGTH]} ... ({len(text):,} characters)"
