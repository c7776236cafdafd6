"""Add links to the pages of `spec/`, which are plain Markdown that also ships in the wheel."""

import json
import re
from pathlib import Path

from sphinx.application import Sphinx

from hgtref.verify import STATEMENTS
from hgtref.verify.errata import ERRATA

_SPEC_DIRECTORY = Path(__file__).parents[2] / "spec"
_PAGE_NAMES = sorted(path.name for path in _SPEC_DIRECTORY.glob("*.md"))
_MANIFEST = json.loads((_SPEC_DIRECTORY / "manifest.json").read_text(encoding="utf-8"))
OPERATION_STATEMENTS: dict[str, list[str]] = _MANIFEST["statements"]
"""The ids of the statements that each operation implements."""

_TARGETS = (
    {statement.label: f"/statements/{name}.md" for name, statement in STATEMENTS.items()}
    | {name: f"#{name.lower()}" for name in ERRATA}
    | {f"`{name}`": name for name in _PAGE_NAMES}
    | {f"`{name}`": f"#operation-{name}" for name in OPERATION_STATEMENTS}
)
# Code blocks, headings and existing links match too, so that their contents are left alone.
_REFERENCE = re.compile(
    r"```.*?```|^#[^\n]*|\[[^][]*\]\([^)]*\)|`[^`]*`|\bE\d+\b|\b[A-Z][a-z]+\s\d+\b",
    re.MULTILINE | re.DOTALL,
)


def _link_reference(match: re.Match[str]) -> str:
    target = _TARGETS.get(match[0].replace("\n", " "))
    return f"[{match[0]}]({target})" if target else match[0]


def _expand_operation_heading(match: re.Match[str]) -> str:
    name = match[1]
    links = [
        f"[{STATEMENTS[statement_id].label}](/statements/{statement_id}.md)"
        for statement_id in OPERATION_STATEMENTS[name]
    ]
    links.append(f"{{download}}`test vectors <vectors/{name}.jsonl>`")
    return f"(operation-{name})=\n{match[0]}\n\n<small>{' · '.join(links)}</small>"


def add_links(app: Sphinx, docname: str, source: list[str]) -> None:
    if not docname.startswith("spec/"):
        # A link that is right in the repository leads to the site's copy.
        source[0] = re.sub(r"\]\((?:\.\./)+spec/", "](/spec/", source[0])
        return
    source[0] = _REFERENCE.sub(_link_reference, source[0])
    if docname == "spec/operations":
        source[0] = re.sub(r"(?m)^### `(\w+)`$", _expand_operation_heading, source[0])
    elif docname == "spec/README":
        entries = "\n".join(name for name in _PAGE_NAMES if name != "README.md")
        source[0] += (
            "\n{download}`The specification with its schemas and vectors "
            f"</archives/hgtref-spec.zip>`\n\n```{{toctree}}\n:hidden:\n\n{entries}\n```\n"
        )


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", add_links)
    return {"parallel_read_safe": True}
