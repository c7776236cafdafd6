"""Markdown fragments for the statements, verdicts and errata of `hgtref.verify`."""

import re
from collections.abc import Iterable

from hgtref.verify import STATEMENTS


def format_text(text: str) -> str:
    """Return Markdown for plain text, in which Newick trees and backquoted names are code."""
    parts = re.split(r"(\([\w(),:./]+;|`[^`]+`)", " ".join(text.split()))
    return "".join(
        f"`{part.strip('`')}`" if index % 2 else _escape(part) for index, part in enumerate(parts)
    )


def _escape(text: str) -> str:
    """Escape Markdown, and typeset subscripts and superscripts such as λ_max and n^(1/6)."""
    text = re.sub(r"([\\`*_|<>\[\]$&{}])", r"\\\1", text)
    text = re.sub(r"(?<=[Α-ω])\\_([a-z]+)", r"<sub>\1</sub>", text)
    return re.sub(r"\^\(([^()]*)\)", r"<sup>\1</sup>", text)


def get_css_class(label: str) -> str:
    return label.replace(" ", "-")


def format_badge(label: str) -> str:
    """Return a verdict or a severity as a coloured badge."""
    return f'<span class="verdict {get_css_class(label)}">{label}</span>'


def format_statement_links(statement_ids: Iterable[str]) -> str:
    return ", ".join(f"[{STATEMENTS[name].label}](/statements/{name}.md)" for name in statement_ids)


def format_erratum_links(erratum_ids: Iterable[str]) -> str:
    return ", ".join(f"[{name}](#{name.lower()})" for name in erratum_ids)


def format_details(summary: str, markdown: str) -> str:
    """Return a collapsed block."""
    opening = f'<details class="folded no-search"><summary>{summary}</summary>'
    return f"{opening}\n\n{markdown}\n\n</details>\n"
