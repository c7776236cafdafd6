"""Interactive figures, which `docs/js/figures` implements.

`{live} NAME` takes a `:title:`, a `:hint:` and the code of a static figure, which is shown when
JavaScript is off. ``{preset}`text <NAME?parameter=value&...>``` links to a state of that figure.
"""

from html import escape
from pathlib import Path
from typing import ClassVar
from urllib.parse import parse_qsl, urlencode

from docutils import nodes
from docutils.parsers.rst import directives
from run_blocks import Example, create_html_node
from script_bundle import bundle_modules
from sphinx.application import Sphinx
from sphinx.util.docutils import ReferenceRole

_SCRIPT_NAME = "figures.js"


class LiveFigure(Example):
    """The element that a figure is mounted on, with its static fallback."""

    required_arguments = 1
    option_spec: ClassVar = dict.fromkeys(["title", "hint"], directives.unchanged_required)

    def arrange_nodes(self, source, output, results):
        (name,) = self.arguments
        title, hint = (escape(self.options[key]) for key in ("title", "hint"))
        opening = (
            f'<div class="live" id="figure-{name}" data-widget="{name}" role="group" '
            f'aria-label="{title}"><p class="hint no-search"><strong>{title}.</strong> {hint}</p>'
            '<div class="fallback">'
        )
        return [create_html_node(opening), *results, *output, create_html_node("</div></div>")]


class PresetRole(ReferenceRole):
    """A link to a state of a figure on the same page."""

    def run(self):
        name, _, query = self.target.partition("?")
        pairs = parse_qsl(query, keep_blank_values=True)
        query = urlencode({f"{name}.{key}": value for key, value in pairs})
        uri = f"?{query}#figure-{name}"
        return [nodes.reference(self.rawtext, self.title, refuri=uri, classes=["preset"])], []


def write_script(app: Sphinx) -> None:
    path = Path(app.outdir, "_static", _SCRIPT_NAME)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(bundle_modules(Path(app.srcdir, "js")), encoding="utf-8")


def add_script(app: Sphinx, page_name, template_name, context, doctree) -> None:
    if page_name == "search" or "data-widget=" in context.get("body", ""):
        app.add_js_file(_SCRIPT_NAME, loading_method="defer")


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("live", LiveFigure)
    app.add_role("preset", PresetRole())
    app.add_css_file("figures.css")
    app.connect("builder-inited", write_script)
    app.connect("html-page-context", add_script)
    return {"parallel_read_safe": True}
