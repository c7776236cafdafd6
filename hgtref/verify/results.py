"""Verdicts, and the evidence behind them."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from hgtref.verify.check import Check, Evidence, FalseVariant, Outcome
from hgtref.verify.registry import Statement

if TYPE_CHECKING:
    from hgtref.verify.errata import Counterexample, Erratum


class Verdict(StrEnum):
    """The result of all checks of a statement."""

    HOLDS = "holds"
    CORRECTED = "holds as corrected"
    FAILS = "fails"


@dataclass(frozen=True)
class VariantResult:
    """The result of running a check on one of its false variants."""

    check: Check
    variant: FalseVariant
    counterexample: str | None
    """What refuted the variant, or None if it survived."""
    error: str | None = None
    """Why the check could not decide, if it raised an exception."""

    def as_json(self) -> dict[str, object]:
        """Return this variant's entry in `hgtref verify --json`."""
        return {
            "kind": self.variant.kind,
            "description": self.variant.description,
            "check": self.check.name,
            "rejected": self.counterexample is not None,
            "counterexample": self.counterexample,
        }


@dataclass(frozen=True)
class Result:
    """The results of one run for one statement."""

    statement: Statement
    """The statement."""
    checks: tuple[tuple[Check, Outcome], ...]
    """Its checks and certificates, with their outcomes."""
    errata: tuple[tuple[Erratum, Counterexample], ...]
    """The errata that are charged to it, with their counterexamples."""
    false_variants: tuple[VariantResult, ...] = ()
    """Its false variants, with what refuted each."""

    @property
    def failures(self) -> list[str]:
        """The reasons why the statement fails, if it does."""
        failures = [
            f"{check.name}: {outcome.failure}" for check, outcome in self.checks if outcome.failure
        ]
        failures += [
            f"{result.check.name} does not reject the false variant "
            f'"{result.variant.description}"' + (f": {result.error}" if result.error else "")
            for result in self.false_variants
            if result.counterexample is None
        ]
        failures += [
            f"{erratum.id} is not reproduced: {example.instance} As printed, "
            f"{example.printed.observed}. As corrected, {example.adopted.observed}."
            for erratum, example in self.errata
            if not example.confirmed
        ]
        if not self.checks:
            failures.append("it has no check")
        if not (self.false_variants or self.statement.is_definition):
            failures.append("it has no false variant")
        return failures

    @property
    def verdict(self) -> Verdict:
        """`fails` if there is a failure, and otherwise whether an erratum is charged to it."""
        if self.failures:
            return Verdict.FAILS
        return Verdict.CORRECTED if self.errata else Verdict.HOLDS

    @property
    def certified(self) -> bool:
        """Whether nothing failed, and a certificate covers the whole statement, as corrected."""
        scopes = (check.scope for check, _ in self.checks if check.false_variants)
        return not self.failures and any(scope and scope.proves_statement for scope in scopes)

    @property
    def evidence(self) -> list[Evidence]:
        """The methods of its checks."""
        methods = {check.evidence for check, _ in self.checks}
        return [method for method in Evidence if method in methods]

    @property
    def cases(self) -> int:
        """The number of cases that its checks tried."""
        return sum(outcome.cases for _, outcome in self.checks)

    def as_json(self) -> dict[str, object]:
        """Return the entry that `hgtref verify --json` prints."""
        return {
            "id": self.statement.id,
            "verdict": self.verdict,
            "certified": self.certified,
            "label": self.statement.label,
            "title": self.statement.title,
            "module": self.statement.module,
            "evidence": self.evidence,
            "cases": self.cases,
            "failures": self.failures,
            "checks": [_serialize_check(*pair) for pair in self.checks if not pair[0].scope],
            "certificates": [_serialize_check(*pair) for pair in self.checks if pair[0].scope],
            "false_variants": [result.as_json() for result in self.false_variants],
            "errata": [erratum.as_json() | example.as_json() for erratum, example in self.errata],
            "inherited_errata": [erratum.id for erratum in self.statement.inherited_errata],
            "deviations": list(self.statement.deviations),
        }


def _serialize_check(check: Check, outcome: Outcome) -> dict[str, object]:
    entry = {"name": check.name, "evidence": check.evidence, "summary": check.summary}
    return {**entry, **asdict(outcome), **(asdict(check.scope) if check.scope else {})}
