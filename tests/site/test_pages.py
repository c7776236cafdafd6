"""The site's pages, search and downloads."""

import re
import tarfile
import zipfile
from pathlib import Path

import pytest

from hgtref.verify import STATEMENTS
from hgtref.verify.errata import ERRATA

REPOSITORY = Path(__file__).parents[2]
# MathJax reports an unknown command by typesetting it in red.
LIST_MATH_ERRORS = """() => [
    ...document.querySelectorAll("mjx-merror, mjx-mtext[style*='red']"),
    ...[...document.querySelectorAll(".math")].filter(m => !m.querySelector("mjx-container")),
].map(element => element.textContent)"""


def read_article(site, name):
    html = (site / f"{name}.html").read_text(encoding="utf-8")
    return html[html.index("<article") : html.index("</article>")]


def list_downloads(site, name):
    """Return the files that a page offers for download, by name."""
    links = re.findall(r'href="[./]*(_downloads/[^"]+)"', read_article(site, name))
    return {Path(link).name: site / link for link in links}


def test_pages_typeset_math_and_fit_phone_width(phone, site):
    formula_count = 0
    for path in sorted(site.rglob("*.html")):
        name = path.relative_to(site).as_posix()
        if name.startswith("_downloads/"):
            continue
        phone.goto(name)
        phone.evaluate("window.MathJax?.startup.promise")
        assert phone.evaluate(LIST_MATH_ERRORS) == [], name
        assert phone.evaluate("document.documentElement.scrollWidth") <= 375, name
        formula_count += phone.locator("mjx-container").count()
    assert formula_count > 300


@pytest.mark.parametrize("statement", STATEMENTS.values(), ids=STATEMENTS)
def test_statement_page_shows_all_evidence(site, statement):
    html = read_article(site, f"statements/{statement.id}")
    sections = dict(re.findall(r"(?s)<h2>([\w ]+)(.*?)</section>", html))
    assert {"Statement", "Idea", "Example", "Checks", "Errata", "Connections"} <= set(sections)
    assert statement.module in sections["Source"]
    assert 'class="hgtref-picture"' in html
    certificate_count = sum(check.scope is not None for check in statement.checks)
    assert sections.get("Certificate", "").count("<small>") == certificate_count
    assert sections["Checks"].count("<small>") == len(statement.checks) - certificate_count
    variant_count = sum(len(check.false_variants) for check in statement.checks)
    assert sections.get("False variants", "").count(" rejected by ") == variant_count
    for erratum in statement.errata:
        assert f"errata.html#{erratum.id.lower()}" in sections["Errata"]
        assert erratum.severity in sections["Errata"]


def test_statement_page_links_first_use_of_glossary_terms(page):
    page.goto("statements/lemma4.html")
    assert page.locator("a.glossary-link", has_text="leafsomorphic").count() == 1
    page.locator(".statement a", has_text="real subtree").click()
    page.wait_for_url("**/glossary.html#term-real-subtree")
    assert "Definition 5" in page.locator(":target + dd").inner_text()


def test_errata_page_has_summary_row_and_figure_for_each_erratum(page):
    page.goto("errata.html")
    for name, erratum in ERRATA.items():
        assert erratum.severity in page.locator("tr", has_text=f"{name}:").inner_text()
        assert (
            page.locator(f"#{name.lower()}")
            .locator("xpath=ancestor-or-self::section[1]")
            .locator(".hgtref-picture svg")
            .count()
            > 0
        ), name


def test_specification_and_statements_link_to_each_other(page):
    page.goto("statements/def12.html")
    page.locator("#connections").get_by_role("link", name="contains_diluted").click()
    page.wait_for_url("**/spec/operations.html#*")
    section = page.locator("section", has=page.locator("> h3", has_text="contains_diluted"))
    section.get_by_role("link", name="Definition 12").first.click()
    page.wait_for_url("**/statements/def12.html")


def test_downloads_contain_notebooks_with_data_and_examples(site):
    downloads = list_downloads(site, "downloads")
    for directory in REPOSITORY / "notebooks", REPOSITORY / "docs" / "examples":
        paths = [
            path for path in directory.rglob("*.*") if "/." not in f"/{path.relative_to(directory)}"
        ]
        assert paths
        with zipfile.ZipFile(downloads[f"hgtref-{directory.name}.zip"]) as archive:
            for path in paths:
                assert (
                    archive.read(path.relative_to(directory.parent).as_posix()) == path.read_bytes()
                )
                assert path.name in downloads
    for path in REPOSITORY.glob("notebooks/*.ipynb"):
        notebook = list_downloads(site, f"notebooks/{path.stem}")[path.name]
        assert notebook.read_bytes() == path.read_bytes()


def test_source_archive_has_sources_and_no_build_output(site):
    with tarfile.open(list_downloads(site, "downloads")["hgtref-source.tar.gz"]) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"pyproject.toml", "hgtref/__init__.py", "spec/manifest.json", "docs/conf.py"} <= names
    assert not [name for name in names if re.search("node_modules|/_build/|docs/archives", name)]


def test_command_line_page_keeps_double_hyphens(site):
    html = read_article(site, "reference/command-line")
    assert "--taxa" in html
    assert not re.findall(r"\s[–—][a-z]+", html)


@pytest.mark.parametrize("name", ["guide/quartets.html", "guide/diluted.html"])
def test_figure_text_follows_theme(page, name):
    page.goto(name)
    for scheme, is_light in ("light", False), ("dark", True):
        page.emulate_media(color_scheme=scheme)
        fills = page.locator(".hgtref-picture text, .panel text.small").evaluate_all(
            "texts => texts.map(text => getComputedStyle(text).fill)"
        )
        assert {int(re.search(r"\d+", fill)[0]) > 128 for fill in fills} == {is_light}


def test_search_ranks_each_statement_first_for_its_label(page):
    for name, statement in STATEMENTS.items():
        page.goto(f"search.html?q={statement.label}")
        first_link = page.locator("#search-results li a").first
        assert first_link.get_attribute("href").startswith(f"statements/{name}.html")


def test_search_snippets_show_formulas_as_text(create_page, server_url):
    page = create_page(server_url)
    page.goto("search.html?q=contractions")
    page.locator("#search-results h2", has_text="Search Results").wait_for()
    page.wait_for_load_state("networkidle")
    snippets = " ".join(page.locator("#search-results .context").all_inner_texts())
    assert re.search("[ϵε]", snippets)
    assert "\\" not in snippets
