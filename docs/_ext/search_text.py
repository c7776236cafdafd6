"""Give each formula a plain-text form in `data-text`, which search snippets show instead of TeX."""

import html
import re

from pylatexenc.latex2text import LatexNodes2Text
from sphinx.application import Sphinx

_FORMULA = re.compile(r'(<(?:span|div) class="math [^>]*)(>\s*\\[(\[]([^<]*)\\[)\]])')
_CONVERTER = LatexNodes2Text()


def add_formula_text(app: Sphinx, page_name, template_name, context, doctree) -> None:
    def add_attribute(match: re.Match[str]) -> str:
        text = _CONVERTER.latex_to_text(f"${html.unescape(match[3])}$")
        return f'{match[1]} data-text="{html.escape(text)}"{match[2]}'

    if "body" in context:
        context["body"] = _FORMULA.sub(add_attribute, context["body"])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", add_formula_text)
    return {"parallel_read_safe": True}
