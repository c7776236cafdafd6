"""The generated sections of a statement's page, from its entry in `hgtref verify --json`."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from registry_markdown import (
    format_badge,
    format_details,
    format_erratum_links,
    format_statement_links,
    format_text,
)
from specification import OPERATION_STATEMENTS

from hgtref.verify import STATEMENTS
from hgtref.verify.registry import Statement

type Entry = Mapping[str, Any]


def format_verdict(entry: Entry) -> str:
    """Return the verdict's badge, and another if the statement is certified."""
    return " ".join(map(format_badge, [entry["verdict"], *["certified"] * entry["certified"]]))


def render_statement_page(statement: Statement, entry: Entry, body: str) -> str:
    """Return the page: a heading, the hand-written `body`, and the generated sections."""
    heading = (
        f"# {statement.label}: {statement.title}\n\n"
        f"{format_verdict(entry)} · §{statement.section} of the paper · "
        f"[source](#{statement.id}-source) · [notation](/notation.md) · [glossary](/glossary.md)"
    )
    sections = {
        "Certificate": _render_certificates(statement, entry),
        "Checks": _render_checks(statement, entry),
        "False variants": _render_false_variants(entry),
        "Errata": _render_errata(entry),
        "Choices": "\n".join(f"- {format_text(text)}" for text in entry["deviations"]),
        "Connections": _render_connections(statement),
    }
    generated = (f"## {title}\n\n{text}" for title, text in sections.items() if text)
    return "\n\n".join([heading, body, *generated, _render_source(statement)])


def _format_facts(*facts: str | None) -> str:
    return f"<br><small>{' · '.join(format_text(fact) for fact in facts if fact)}</small>"


def _render_certificates(statement: Statement, entry: Entry) -> str:
    if not entry["certificates"]:
        return "" if statement.is_definition else "None: this statement is tested, not certified."
    items = []
    for certificate in sorted(entry["certificates"], key=lambda item: not item["proves_statement"]):
        scope = "" if certificate["proves_statement"] else " This does not prove the statement."
        links = format_statement_links(certificate["premises"])
        premises = f" and {links}" if links else ""
        items.append(
            f"- **Computed exactly.** {format_text(certificate['summary'])}"
            + _format_facts(f"Cases: {certificate['cases']:,}", certificate["detail"])
            + f"\n\n  **It follows, by the written argument{premises}:** "
            + f"{format_text(certificate['conclusion'])}{scope}"
        )
    return "\n".join(items)


def _render_checks(statement: Statement, entry: Entry) -> str:
    lines = [
        f"`hgtref verify {statement.id}` gave the verdict **{entry['verdict']}** when this page "
        "was built. Checks are [evidence, not proof](#verdicts).\n"
    ]
    for check in entry["checks"]:
        facts = _format_facts(
            check["evidence"].capitalize(),
            f"cases: {check['cases']:,}",
            None if check["applicable"] is None else f"hypothesis met: {check['applicable']:,}",
            check["detail"],
            check["detectable_defect"],
        )
        lines.append(f"- {format_text(check['summary'])}{facts}")
    lines += [f"- **Failed:** {format_text(failure)}" for failure in entry["failures"]]
    return "\n".join(lines)


def _render_false_variants(entry: Entry) -> str:
    if not entry["false_variants"]:
        return ""
    items, counterexamples = [], []
    for number, variant in enumerate(entry["false_variants"], start=1):
        outcome = "rejected" if variant["rejected"] else "NOT rejected"
        facts = _format_facts(variant["kind"].capitalize(), f"{outcome} by {variant['check']}")
        items.append(f"{number}. {format_text(variant['description'])}{facts}")
        counterexamples.append(f"{number}. {format_text(variant['counterexample'] or 'None.')}")
    return "\n\n".join(
        [
            "The checks also run on these false versions of the statement, and must reject each.",
            "\n".join(items),
            format_details("Show what refutes each", "\n".join(counterexamples)),
        ]
    )


def _render_errata(entry: Entry) -> str:
    items = [
        f"- **[{erratum['id']}: {format_text(erratum['title'])}](#{erratum['id'].lower()})** "
        f"{format_badge(erratum['severity'])}<br>{format_text(erratum['problem'])} "
        f"*Correction:* {format_text(erratum['correction'])}"
        for erratum in entry["errata"]
    ]
    text = "\n".join(items) or "None found in this statement."
    if links := format_erratum_links(entry["inherited_errata"]):
        text += f"\n\nIts proof uses steps that are corrected elsewhere: {links}."
    return text


def _render_connections(statement: Statement) -> str:
    dependents = [name for name, other in STATEMENTS.items() if statement.id in other.uses]
    operations = ", ".join(
        f"[`{name}`](#operation-{name})"
        for name, statement_ids in OPERATION_STATEMENTS.items()
        if statement.id in statement_ids
    )
    graph_url = f"index.html?dependencies.statement={statement.id}#figure-dependencies"
    return (
        f"- Uses: {format_statement_links(statement.uses) or 'no other statement'}.\n"
        f"- Used by: {format_statement_links(dependents) or 'no other statement'}.\n"
        + (f"- Operations in the port specification: {operations}.\n" if operations else "")
        + f'- <a href="{graph_url}">Show it in the dependency graph</a>.'
    )


def _render_source(statement: Statement) -> str:
    # Sphinx treats a path that starts with two slashes as absolute.
    path = Path(find_spec(statement.module).origin).as_posix().lstrip("/")
    return (
        f"({statement.id}-source)=\n## Source\n\n`{statement.module}`\n\n"
        f"```{{literalinclude}} //{path}\n:language: python\n:class: module no-search\n```\n"
    )
