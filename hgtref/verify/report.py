"""The results as plain text: a table of verdicts, followed by the evidence."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from hgtref.verify.check import Check, Outcome
from hgtref.verify.errata import Severity
from hgtref.verify.results import Result, Verdict
from hgtref.verify.runner import FAMILY_WISE_ERROR_RATE

LINE_WIDTH = 100
_INDENT = 4


def format_report(results: Sequence[Result], *, details: bool = False) -> str:
    """Return the report. With `details` it describes every check and every rejection."""
    sections = {
        "Checks" if details else "Power of the checks": _format_checks(results, details),
        "Certificates": _format_certificates(results, details),
        "False variants": _format_variants(results, details),
        "Counterexamples to the paper as printed": _format_errata(results),
        "Deviations from the paper": (
            _wrap_text(f"{result.statement.id}: {text}")
            for result in results
            for text in result.statement.deviations
        ),
        "Errata by severity": _format_severities(results),
        "Failures": (
            _wrap_text(f"{result.statement.id} {text}")
            for result in results
            for text in result.failures
        ),
    }
    blocks = [_format_table(results)]
    for title, lines in sections.items():
        if body := "\n".join(lines):
            blocks.append(f"{title}\n{'-' * len(title)}\n{body}")
    return "\n\n".join([*blocks, _format_totals(results)])


def _format_table(results: Sequence[Result]) -> str:
    rows = [("id", "statement", "verdict", "errata", "certified", "rejected", "cases")]
    for result in results:
        statement = result.statement
        certified = "" if statement.is_definition else "yes" if result.certified else "no"
        rejected = sum(variant.counterexample is not None for variant in result.false_variants)
        rows.append(
            (
                statement.id,
                statement.title,
                result.verdict,
                " ".join(erratum.id for erratum, _ in result.errata),
                certified,
                f"{rejected} of {len(result.false_variants)}" if result.false_variants else "",
                f"{result.cases:,}",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip("<<<<<>>", widths, strict=True))
    return "\n".join(layout.format(*row) for row in rows)


def _format_totals(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    variants = [variant for result in results for variant in result.false_variants]
    rejected = sum(variant.counterexample is not None for variant in variants)
    return (
        "; ".join(f"{verdict}: {counts[verdict]}" for verdict in Verdict)
        + f"\ncertified: {sum(result.certified for result in results)}; "
        f"false variants rejected: {rejected} of {len(variants)}\n"
        + _wrap_text(
            "A certificate's finite part ran here; its induction is on the statement's page, and "
            "is not machine-checked. All other evidence is testing, with a false-alarm probability "
            f"of at most {FAMILY_WISE_ERROR_RATE:g}."
        )
    )


def _wrap_text(text: str, indent: int = 0) -> str:
    """Wrap only at spaces, so that a Newick string stays on one line."""
    return textwrap.fill(
        text,
        LINE_WIDTH,
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + 2),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _format_heading(check: Check, outcome: Outcome) -> str:
    count = f"{outcome.cases:,} {'case' if outcome.cases == 1 else 'cases'}"
    if outcome.applicable is not None:
        count = f"hypothesis held in {outcome.applicable:,} of {count}"
    return _wrap_text(f"{check.statement} {check.name}: {check.evidence}, {count}")


def _format_checks(results: Sequence[Result], details: bool) -> Iterator[str]:
    for check, outcome in (pair for result in results for pair in result.checks):
        if not check.scope and (details or outcome.applicable or outcome.detectable_defect):
            yield _format_heading(check, outcome)
            texts = [
                *([check.summary, outcome.detail] if details else []),
                outcome.detectable_defect,
            ]
            yield from (_wrap_text(text, _INDENT) for text in texts if text)


def _format_certificates(results: Sequence[Result], details: bool) -> Iterator[str]:
    for check, outcome in (pair for result in results for pair in result.checks):
        if check.scope:
            yield _format_heading(check, outcome)
            yield _wrap_text(f"Machine-checked: {check.summary}", _INDENT)
            if details and outcome.detail:
                yield _wrap_text(f"Scope: {outcome.detail}", _INDENT)
            qualifier = "" if check.scope.proves_statement else " (not the whole statement)"
            if outcome.failure:
                yield _wrap_text("FAILED", _INDENT)
            else:
                yield _wrap_text(f"By induction{qualifier}: {check.scope.conclusion}", _INDENT)


def _format_variants(results: Sequence[Result], details: bool) -> Iterator[str]:
    for result in chain.from_iterable(entry.false_variants for entry in results):
        status = "SURVIVED" if result.counterexample is None else "rejected"
        variant = result.variant
        yield _wrap_text(
            f"{result.check.statement} {status} ({variant.kind}): {variant.description}"
        )
        if details and result.counterexample:
            yield _wrap_text(f"{result.check.name}: {result.counterexample}", _INDENT)


def _format_errata(results: Sequence[Result]) -> Iterator[str]:
    examples = dict(pair for result in results for pair in result.errata)
    for erratum in sorted(examples, key=lambda erratum: erratum.number):
        example = examples[erratum]
        yield _wrap_text(f"{erratum.id} {erratum.title} ({erratum.where}; {erratum.severity})")
        yield _wrap_text(example.instance, _INDENT)
        yield _wrap_text(f"As printed: {example.printed.observed}", _INDENT)
        yield _wrap_text(f"Correction: {erratum.correction}", _INDENT)
        yield _wrap_text(f"As corrected: {example.adopted.observed}", _INDENT)
        if erratum.note:
            yield _wrap_text(f"Note: {erratum.note}", _INDENT)


def _format_severities(results: Sequence[Result]) -> Iterator[str]:
    for severity in Severity:
        entries = []
        for result in results:
            if ids := [erratum.id for erratum, _ in result.errata if erratum.severity == severity]:
                entries.append(f"{result.statement.label} ({', '.join(ids)})")
        if entries:
            yield _wrap_text(f"{severity}: {'; '.join(entries)}")
