"""The generated parts of the errata page: a summary table, and a section for each erratum."""

import inspect
from collections.abc import Callable

from registry_markdown import format_badge, format_details, format_statement_links, format_text

from hgtref.paper.trees import RootedTree
from hgtref.plot import Panel, draw_trees
from hgtref.verify.errata import ERRATA, Counterexample, Erratum, Severity

_MAX_LEAVES_WITH_LENGTHS = 8
_MAX_LEAVES_WITH_NAMES = 32


def render_errata_summary() -> str:
    """Return a table of the errata, most severe first."""
    rows = [
        f"| [{erratum.id}: {format_text(erratum.title)}](#{erratum.id.lower()}) "
        f"| {format_badge(severity)} | {format_statement_links(erratum.statements)} |"
        for severity in Severity
        for erratum in ERRATA.values()
        if erratum.severity == severity
    ]
    return "\n".join(["| Erratum | Severity | Statement |", "|---|---|---|", *rows, ""])


def render_errata() -> str:
    return "\n".join(map(_render_erratum, ERRATA.values()))


def _render_erratum(erratum: Erratum) -> str:
    example = erratum.counterexample()
    facts = [format_badge(erratum.severity), format_statement_links(erratum.statements)]
    if erratum.inherited_by:
        facts.append(f"inherited by {format_statement_links(erratum.inherited_by)}")
    paragraphs = [
        f"({erratum.id.lower()})=\n## {erratum.id}: {format_text(erratum.title)}",
        " · ".join(filter(None, facts)),
        f"*{format_text(erratum.where)}.* {format_text(erratum.problem)}",
        f"**Correction.** {format_text(erratum.correction)}",
        format_text(erratum.note),
        f":::counterexample\n**Counterexample.** {format_text(example.instance)}\n\n"
        f"- As printed, {format_text(example.printed.observed)}\n"
        f"- As corrected, {format_text(example.adopted.observed)}\n:::",
        _render_figure(example) if example.trees else "",
        format_details("Show the code", f"```python\n{_get_source(erratum.counterexample)}```"),
    ]
    return "\n\n".join(paragraphs)


def _render_figure(example: Counterexample) -> str:
    panels = [
        Panel(
            entry.tree,
            entry.title,
            lit=entry.highlighted,
            transfers=entry.transfers,
            names=len(entry.tree.leaves) <= _MAX_LEAVES_WITH_NAMES,
            lengths=isinstance(entry.tree, RootedTree)
            and len(entry.tree.leaves) <= _MAX_LEAVES_WITH_LENGTHS,
        )
        for entry in example.trees
    ]
    return f"```{{raw}} html\n{draw_trees(*panels, caption=example.caption).html()}\n```"


def _get_source(function: Callable[..., object]) -> str:
    """Return the source of a function without its decorators."""
    source = inspect.getsource(function)
    return source[source.index(f"def {function.__name__}(") :]
