"""Fill in the parts of the site that come from the registry and from a run of `hgtref verify`.

A page in `statements/` holds only its prose and examples, and gets its other sections here.
Elsewhere, a line `<!-- registry: NAME -->` is replaced with one of `_RENDERERS`. With
`-D verify_report=FILE`, saved output of `hgtref verify --json` replaces the run.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from dependency_graph import render_graph
from errata_sections import render_errata, render_errata_summary
from registry_markdown import format_badge, format_erratum_links
from sphinx.application import Sphinx
from sphinx.config import Config
from statement_sections import Entry, format_verdict, render_statement_page

from hgtref.verify import STATEMENTS, verify

type Report = Mapping[str, Entry]

_SECTION_TITLES = {
    "model": "The model (§2)",
    "distortions": "Recovery with branch lengths (§3)",
    "contractions": "Recovery from topologies (§4)",
    "impossibility": "Impossibility (§5)",
}


def _render_graph(report: Report) -> str:
    verdicts = {name: entry["verdict"] for name, entry in report.items()}
    legend = " ".join(map(format_badge, sorted(set(verdicts.values()))))
    return f"{legend}\n\n```{{raw}} html\n{render_graph(verdicts)}\n```\n"


def _render_tables(report: Report) -> str:
    lines, page_names = [], []
    for package, title in _SECTION_TITLES.items():
        lines += [f"\n## {title}\n", "| Statement | Verdict | Errata |", "|---|---|---|"]
        for name, statement in STATEMENTS.items():
            if statement.module.startswith(f"hgtref.paper.{package}."):
                page_names.append(name)
                lines.append(
                    f"| [{statement.label}: {statement.title}]({name}.md) "
                    f"| {format_verdict(report[name])} "
                    f"| {format_erratum_links(erratum.id for erratum in statement.errata)} |"
                )
    return "\n".join([*lines, "\n```{toctree}\n:hidden:\n", *page_names, "```\n"])


def _render_tally(report: Report) -> str:
    """Count the verdicts on the results. Definitions claim nothing, so they are left out."""
    entries = [entry for name, entry in report.items() if not STATEMENTS[name].is_definition]
    counts = sorted(Counter(entry["verdict"] for entry in entries).items())
    verdicts = ", ".join(f"{count} {format_badge(verdict)}" for verdict, count in counts)
    certified_count = sum(entry["certified"] for entry in entries)
    return (
        f"Verdicts on its {len(entries)} results in this build: {verdicts}. "
        f"{certified_count} are also {format_badge('certified')} for trees of every size."
    )


_RENDERERS = {
    "graph": _render_graph,
    "tables": _render_tables,
    "tally": _render_tally,
    "errata": lambda _: render_errata(),
    "errata_summary": lambda _: render_errata_summary(),
}


def load_report(app: Sphinx, config: Config) -> None:
    """Store the report in `config`, so that Sphinx rebuilds the pages when it changes."""
    if config.verify_report:
        text = Path(config.verify_report).read_text(encoding="utf-8")
    else:
        text = json.dumps([result.as_json() for result in verify()])
    config.verify_results = {entry["id"]: entry for entry in json.loads(text)}


def expand_page(app: Sphinx, docname: str, source: list[str]) -> None:
    report = app.config.verify_results
    directory, _, name = docname.partition("/")
    if directory == "statements" and name in STATEMENTS:
        source[0] = render_statement_page(STATEMENTS[name], report[name], source[0])
    marker = r"(?m)^<!-- registry: (\w+) -->$"
    source[0] = re.sub(marker, lambda match: _RENDERERS[match[1]](report), source[0])


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("verify_report", "", "")
    app.add_config_value("verify_results", {}, "env")
    app.connect("config-inited", load_report)
    app.connect("source-read", expand_page)
    return {"parallel_read_safe": True}
