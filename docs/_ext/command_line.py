"""The command-line reference, generated from the commands' definitions."""

from sphinx.application import Sphinx

from hgtref.cli import build_app

_MARKER = "<!-- commands -->"


def insert_commands(app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace the marker with the list of commands and a section for each."""
    if docname == "reference/command-line":
        _, commands = build_app().generate_docs(output_format="markdown").split("**Commands**:")
        source[0] = source[0].replace(_MARKER, commands)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", insert_commands)
    return {"parallel_read_safe": True}
