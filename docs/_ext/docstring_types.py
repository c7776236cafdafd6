"""Qualify the class names in docstring types, since several modules define a `Result`."""

import re

from sphinx.application import Sphinx


def qualify_types(app: Sphinx, kind, name, documented, options, lines: list[str]) -> None:
    namespace = getattr(documented, "__globals__", {})

    def qualify_name(match: re.Match[str]) -> str:
        module_name = getattr(namespace.get(match[0]), "__module__", "")
        return f"~{module_name}.{match[0]}" if module_name.startswith("hgtref.") else match[0]

    for index, line in enumerate(lines):
        if line.startswith((":rtype:", ":type ")) and "`" not in line:
            lines[index] = re.sub(r"(?<![\w.])[A-Z]\w+", qualify_name, line)


def setup(app: Sphinx) -> dict[str, bool]:
    # After Napoleon, at priority 500, has converted the sections to fields.
    app.connect("autodoc-process-docstring", qualify_types, priority=600)
    return {"parallel_read_safe": True}
