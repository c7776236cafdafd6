"""Copy the notebooks and the specification into the site, and build the archives to download.

Sphinx reads only files below its source directory, so all of these go to ignored directories there.
"""

import shutil
from pathlib import Path

from docutils import nodes
from hatchling.builders.sdist import SdistBuilder
from sphinx import addnodes
from sphinx.application import Sphinx


def prepare_files(app: Sphinx, config) -> None:
    docs_directory = Path(app.srcdir)
    for name in "notebooks", "spec", "archives":
        shutil.rmtree(docs_directory / name, ignore_errors=True)
    archive_directory = docs_directory / "archives"
    (sdist,) = SdistBuilder(str(docs_directory.parent)).build(directory=str(archive_directory))
    Path(sdist).rename(archive_directory / "hgtref-source.tar.gz")
    for name in "notebooks", "spec":
        ignored = shutil.ignore_patterns(".*", "__pycache__")
        shutil.copytree(docs_directory.parent / name, docs_directory / name, ignore=ignored)
    for name in "notebooks", "spec", "examples":
        shutil.make_archive(str(archive_directory / f"hgtref-{name}"), "zip", docs_directory, name)


def add_notebook_links(app: Sphinx, doctree: nodes.document) -> None:
    """Insert download links below a notebook's title."""
    docname = app.env.docname
    if not docname.startswith("notebooks/"):
        return

    def create_link(text: str, path: str) -> nodes.Node:
        return addnodes.download_reference("", "", nodes.inline(text, text), reftarget=path)

    paragraph = nodes.paragraph(classes=["no-search"])
    paragraph += create_link("This notebook", f"/{docname}.ipynb")
    paragraph += nodes.Text(" · ")
    paragraph += create_link("All notebooks, with their data", "/archives/hgtref-notebooks.zip")
    doctree.next_node(nodes.section).insert(1, paragraph)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", prepare_files)
    # Before priority 500, at which Sphinx collects the files to download.
    app.connect("doctree-read", add_notebook_links, priority=400)
    return {"parallel_read_safe": True}
