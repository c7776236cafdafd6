"""The HTML report, opened as a file in Chromium with the network off."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import hgtref
from hgtref.api.inputs import load_tree
from hgtref.api.node_ids import assign_node_ids
from hgtref.forest.rooting import unroot_tree
from hgtref.plot.report import MAX_TABLE_ROWS, ReportContent, ReportTable, format_report
from hgtref.plot.tree_view import Arrow, TreeView
from tests.api.highway_case import (
    SPECIAL_NAMES,
    TAXONOMY,
    get_topologies,
    infer_case,
    infer_special_names,
)

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_report(browser, tmp_path):
    """Yield a function that opens a report. Any error, dialog or other request fails the test."""
    path, faults = tmp_path / "report.html", []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))

        def open_page(source):
            if isinstance(source, ReportContent):
                path.write_text(format_report(source), encoding="utf-8")
            else:
                source.write(report=path)
            page.goto(path.as_uri())
            return page

        yield open_page
    assert faults == []


def read_column(page, table, column):
    return page.locator(f"#{table} tbody td:nth-child({column})").all_text_contents()


def test_report_shows_the_tree_and_links_highways_to_it(open_report):
    result = infer_case().with_taxonomy(TAXONOMY)
    page = open_report(result)
    assert sorted(page.locator(".name").all_text_contents()) == sorted(TAXONOMY)
    expect(page.locator(".highway")).to_have_count(len(result.highways))
    expect(page.locator(".band")).to_have_count(6)
    page.locator("#highways tbody button").first.click()
    expect(page.locator("#selection")).to_contain_text("2 species: a, b")
    branch = page.locator(".target.selected").evaluate("(path) => path.getPointAtLength(0).y")
    assert page.locator(".highway").first.evaluate("(path) => path.getPointAtLength(0).y") == branch
    page.get_by_label("Highways").uncheck()
    expect(page.locator(".highway")).to_have_count(0)
    expect(page.locator("#input")).to_contain_text("Read 200 gene trees")
    expect(page.locator("#methods")).to_contain_text("The root was inferred")


def test_report_dated_scale_aligns_the_leaves(open_report):
    page = open_report(infer_case())
    page.get_by_label("Scale").select_option("Dated")
    assert (
        len(set(page.locator(".name").evaluate_all("(all) => all.map((x) => x.getAttribute('x'))")))
        == 1
    )
    expect(page.locator("#scale-bar")).to_contain_text("relative age")


def test_report_tables_sort_numerically_filter_and_paginate(open_report):
    page = open_report(infer_case())
    section = page.locator("#genes")
    for _ in range(2):
        section.get_by_role("button", name="gene", exact=True).click()
    assert read_column(page, "genes", 1)[:2] == ["200", "199"]
    section.get_by_role("button", name="Next").click()
    assert read_column(page, "genes", 1)[0] == "185"
    section.get_by_label("Filter").fill(infer_case().genes[122].source)
    assert read_column(page, "genes", 1) == ["123"]


def test_report_keeps_labels_as_text(open_report):
    result = replace(infer_special_names(), notes=("<i>note</i>",))
    page = open_report(result)
    assert set(SPECIAL_NAMES.values()) < set(page.locator(".name").all_text_contents())
    page.get_by_label("Find").fill("onerror")
    expect(page.locator("#selection")).to_contain_text(SPECIAL_NAMES["a"])
    expect(page.locator("#drawing")).to_contain_text("<b>True</b>")
    expect(page.locator("#input")).to_contain_text("<i>note</i>")
    expect(page.locator("img, b, i")).to_have_count(0)


def test_report_of_a_topology_claims_no_root_or_highway(open_report):
    page = open_report(hgtref.infer(get_topologies(), method="median"))
    assert page.locator("#scale option").all_text_contents() == ["Cladogram"]
    expect(page.locator("#highways, #events")).to_have_count(0)
    expect(page.locator("#summary")).to_contain_text("unrooted")
    expect(page.locator("#methods")).to_contain_text("gene concordance factor")


def test_report_of_1000_taxa_finds_a_species_and_fits_the_window(open_report):
    tree = load_tree(hgtref.simulate(1000, 1, 0, seed=1).species)
    tree = replace(tree, support=np.where(tree.taxon < 0, 0.9, np.nan))
    view = TreeView(tree, assign_node_ids(unroot_tree(tree), tree), highways=[Arrow(5, 1900, 9.0)])
    rows = [(index, np.nan if index == 0 else 1 / index) for index in range(MAX_TABLE_ROWS + 1)]
    table = ReportTable("rows", "Rows", "", ["index", "value"], rows)
    page = open_report(ReportContent(view, None, [], [table], "", [], ""))
    expect(page.locator(".name")).to_have_count(1000)
    page.get_by_label("Find").fill(tree.names[tree.taxon[-1]])
    page.locator("#viewport").scroll_into_view_if_needed()
    expect(page.locator(".name.selected")).to_be_in_viewport()
    page.get_by_label("Fit to window").check()
    assert page.locator("#viewport").evaluate("(box) => box.scrollHeight <= box.clientHeight")
    expect(page.locator("#rows")).to_contain_text("first 20,000 of 20,001 rows")
    page.get_by_role("button", name="value").click()
    assert read_column(page, "rows", 2)[0] == "5.0e-5"  # the missing value is last
