"""Sphinx configuration. Build with `python -m sphinx -W docs docs/_build/html`."""

import sys
from pathlib import Path

import hgtref

sys.path.insert(0, str(Path(__file__).parent / "_ext"))

project = "hgtref"
release = hgtref.__version__
extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
    "myst_nb",
    "command_line",
    "docstring_types",
    "downloads",
    "glossary_links",
    "live_figures",
    "run_blocks",
    "search_text",
    "specification",
    "statement_pages",
]
exclude_patterns = ["_build", "examples", "js"]
default_role = "code"
# Quotes and ellipses only: converting dashes would turn `--taxa` into an en dash.
smartquotes_action = "qe"

myst_enable_extensions = ["colon_fence", "deflist", "dollarmath"]
myst_heading_anchors = 3

nb_execution_mode = "auto"
nb_execution_raise_on_error = True
nb_execution_timeout = 600
nb_merge_streams = True
nb_code_prompt_show = "Show the code"
nb_code_prompt_hide = "Hide the code"

autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "hgtref"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_favicon = "_static/icon.svg"
html_show_copyright = False
html_copy_source = False
