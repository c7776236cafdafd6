"""Render a result as one self-contained HTML page. Imports no Matplotlib."""

import base64
import hashlib
import math
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2

from hgtref._core.arrays import FloatArray
from hgtref.io.names import format_name_list
from hgtref.io.tables import Cell
from hgtref.plot.tree_view import (
    SUPPORT_CLASSES,
    TreeView,
    compute_cladogram_depths,
    compute_depths,
    format_support,
    get_support_colour,
    has_lengths,
    lay_out_rows,
    list_group_bands,
)

FORMAT_VERSION = 1
MAX_TABLE_ROWS = 20_000
"""A table shows only its first rows, which bounds the page's size."""
_SIGNIFICANT_DIGITS = 4
_MAX_LISTED_SPECIES = 4


class ReportTable(NamedTuple):
    """A sortable table."""

    key: str
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    node_columns: Sequence[str] = ()
    """The columns of node ids, which link to the tree."""


class ReportContent(NamedTuple):
    """Everything that the page shows. All text is escaped when it is rendered."""

    view: TreeView
    ages: tuple[FloatArray, FloatArray, FloatArray] | None
    """Each node's age, and the bounds of its interval."""
    summary: Sequence[tuple[str, str]]
    tables: Sequence[ReportTable]
    input_files: str
    notes: Sequence[str]
    methods: str


def format_report(content: ReportContent) -> str:
    """Return the page. Its content security policy allows its own script and style, and no URL."""
    template, style, script = (
        files("hgtref.plot").joinpath("report_page", name).read_text(encoding="utf-8")
        for name in ("page.html", "style.css", "script.js")
    )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    tables = {
        table.key: {
            "header": table.header,
            "nodeColumns": table.node_columns,
            "rows": [[*map(_encode_cell, row)] for row in table.rows[:MAX_TABLE_ROWS]],
        }
        for table in content.tables
    }
    page = environment.from_string(template).render(
        content=content,
        data={"tree": _encode_tree(content), "tables": tables},
        support_classes=SUPPORT_CLASSES,
        max_table_rows=MAX_TABLE_ROWS,
        format_version=FORMAT_VERSION,
        style=style,
        script=script,
        style_hash=_compute_hash(style),
        script_hash=_compute_hash(script),
    )
    return page + "\n"


def _encode_tree(content: ReportContent) -> dict[str, Any]:
    view, tree = content.view, content.view.tree
    rows, support = lay_out_rows(tree), tree.support.tolist()
    scales = []
    if has_lengths(tree):
        scales.append(("Phylogram", view.length_unit, compute_depths(tree)))
    if content.ages:
        scales.append(("Dated", "relative age", content.ages[0][0] - content.ages[0]))
    scales.append(("Cladogram", "", compute_cladogram_depths(tree)))
    return {
        "ids": view.node_ids,
        "parent": tree.parent.tolist(),
        "y": rows.y.tolist(),
        "leaves": rows.tips.tolist(),
        "length": _encode_array(tree.length),
        "support": [None if math.isnan(value) else format_support(value) for value in support],
        "colour": [*map(get_support_colour, support)],
        "ages": content.ages and [*map(_encode_array, content.ages)],
        "scales": [
            {"name": name, "unit": unit, "depth": _encode_array(depths)}
            for name, unit, depths in scales
        ],
        "bands": [band._asdict() for band in list_group_bands(view, rows.tips)],
        "highways": [[*map(_encode_cell, highway)] for highway in view.highways],
    }


def _encode_array(values: FloatArray) -> list[object]:
    return [*map(_encode_cell, values.tolist())]


def _encode_cell(value: Cell) -> object:
    if isinstance(value, float):
        return float(f"{value:.{_SIGNIFICANT_DIGITS}g}") if math.isfinite(value) else None
    return format_name_list(value, ", ", _MAX_LISTED_SPECIES) if isinstance(value, tuple) else value


def _compute_hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
