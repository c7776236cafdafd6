"""Code blocks that run during the build, so that no output or figure can be stale.

`{example}` shows its code and what it prints. `{computed}` collapses its code. Both render the
value of their last expression: a `Picture`, a list of them as a stepper, or a string as Markdown.

The blocks of one page share a namespace, in which `DOCS` is the site's source directory. They run
in the Sphinx process, since a Jupyter kernel per page would dominate the build time.
"""

import ast
import io
import traceback
from contextlib import redirect_stdout
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

import hgtref
from hgtref.plot import Picture

_SOURCE_PATHS = [
    path
    for package in ("paper", "plot")
    for path in Path(hgtref.__file__).with_name(package).rglob("*.py")
]


def create_html_node(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")


def execute_block(code: str, namespace: dict[str, object]) -> tuple[str, object]:
    """Return what `code` prints, and the value of its last statement if that is an expression."""
    module = ast.parse(code)
    last_statement = module.body.pop() if isinstance(module.body[-1], ast.Expr) else None
    value = None
    with redirect_stdout(io.StringIO()) as stdout:
        exec(compile(module, "<block>", "exec"), namespace)
        if isinstance(last_statement, ast.Expr):
            expression = ast.Expression(last_statement.value)
            value = eval(compile(expression, "<block>", "eval"), namespace)
    return stdout.getvalue(), value


class Example(SphinxDirective):
    """Code, with its output below it."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        self.assert_has_content()
        code = "\n".join(self.content)
        for path in _SOURCE_PATHS:
            self.env.note_dependency(path)
        try:
            namespace = self.env.current_document.setdefault("namespace", {"DOCS": self.env.srcdir})
            stdout, value = execute_block(code, namespace)
            results = self.render_value(value)
        except Exception:
            raise self.error(traceback.format_exc()) from None
        output = nodes.literal_block(stdout, stdout, language="none", classes=["printed"])
        source = nodes.literal_block(code, code, language="python")
        return self.arrange_nodes(source, [output] if stdout else [], results)

    def render_value(self, value: object) -> list[nodes.Node]:
        if value is None:
            return []
        if isinstance(value, str):
            return self.parse_text_to_nodes(value)
        if isinstance(value, Picture):
            return [create_html_node(value.html())]
        if isinstance(value, list):
            element_id = f"figure-stepper{self.env.new_serialno('stepper') + 1}"
            opening = f'<div class="live stepper" id="{element_id}" data-widget="stepper">'
            return [create_html_node(f"{opening}{''.join(map(Picture.html, value))}</div>")]
        raise TypeError(f"a block must end in a Picture, a list, a str or None, got {value!r}")

    def arrange_nodes(
        self, source: nodes.Node, output: list[nodes.Node], results: list[nodes.Node]
    ) -> list[nodes.Node]:
        return [nodes.container("", source, *output, classes=["example"]), *results]


class Computed(Example):
    """A result, with its code collapsed below it."""

    def arrange_nodes(self, source, output, results):
        opening = '<details class="folded no-search"><summary>Show the code</summary>'
        return [
            *results,
            *output,
            create_html_node(opening),
            source,
            create_html_node("</details>"),
        ]


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("example", Example)
    app.add_directive("computed", Computed)
    return {"parallel_read_safe": True}
