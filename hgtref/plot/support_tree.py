"""Draw a species tree with its support values, highways and taxonomic groups."""

import io
import math
import warnings
from collections import defaultdict
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.textpath import text_to_path

from hgtref._core.arrays import FloatArray
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.plot.tree_view import (
    FOREGROUND,
    HIGHWAY_COLOUR,
    SUPPORT_CLASSES,
    GroupBand,
    RowLayout,
    TreeView,
    compute_clade_groups,
    compute_cladogram_depths,
    compute_depths,
    format_label,
    format_support,
    get_support_colour,
    has_lengths,
    lay_out_rows,
    list_group_bands,
)

MAX_HIGHWAYS = 10
"""The figure shows only the best highways, since more arrows would hide the tree."""

# Sizes are in points, which are also the data units, so font sizes do not depend on the tree size.
_NAME_FONT_SIZE, _SUPPORT_FONT_SIZE, _LEGEND_FONT_SIZE = 9.0, 6.5, 7.0
_ROW_HEIGHT, _LEGEND_HEIGHT, _SCALE_BAR_HEIGHT, _MARGIN = 13.0, 26.0, 18.0, 10.0
_NAME_OFFSET, _SUPPORT_OFFSET, _SUPPORT_WIDTH, _SUPPORT_HEIGHT = 4.0, 2.0, 16.0, 7.5
_MIN_BRANCH_WIDTH, _MIN_TREE_WIDTH, _PHYLOGRAM_WIDTH, _MIN_FIGURE_WIDTH = 22.0, 160.0, 420.0, 400.0
_BAND_OPACITY, _STRIP_WIDTH, _TRIANGLE_HALF_HEIGHT = 0.25, 5.0, 5.5
_MAX_ARROW_WIDTH, _MIN_ARROW_WIDTH, _ARROW_HEAD_SIZE, _ARROW_OPACITY = 3.0, 0.8, 11.0, 0.8
_ARROW_CURVATURE, _MAX_ARROW_BULGE = 0.25, 60.0
_MAX_SCALE_BAR_FRACTION, _BOX_OPACITY = 0.25, 0.85
_FONT_SUBSTITUTION_FACTOR = 1.05
"""Allowance for an SVG viewer whose font is wider than Matplotlib's."""
_POINTS_PER_INCH, _DOTS_PER_INCH = 72, 200
_MAX_PIXEL_COUNT, _MAX_SIDE_PIXELS = 60e6, 60_000


def draw_support_tree(view: TreeView) -> Figure:
    """Draw a phylogram, or a cladogram if the tree lacks a branch length.

    Parameters
    ----------
    view : TreeView
        The tree and its annotations. Branches whose support is NaN are unlabelled.

    Returns
    -------
    Figure
        A figure with one row for each species or collapsed clade, in which no labels overlap.
    """
    tree, is_scaled = view.tree, has_lengths(view.tree)
    rows = lay_out_rows(tree, view.collapse_groups)
    depths = compute_depths(tree) if is_scaled else compute_cladogram_depths(tree)
    max_depth = float(depths.max())
    scale = _PHYLOGRAM_WIDTH / max_depth
    if not is_scaled:
        scale = max(_MIN_BRANCH_WIDTH, _MIN_TREE_WIDTH / max_depth)
    x, y = depths * scale, rows.y * _ROW_HEIGHT
    tip_x = x.copy()  # a collapsed clade extends to its farthest leaf
    np.maximum.at(tip_x, rows.visible_node, x)
    names, bands = _list_tip_names(view, rows), list_group_bands(view, rows.tips)
    support_x = _place_support_labels(tree, rows, x, y)

    left = min(0, min(support_x.values(), default=0) - _SUPPORT_WIDTH) - _MARGIN
    strip_x = max((tip_x[rows.tips] + _measure_widths(names)).tolist()) + 2 * _NAME_OFFSET
    band_widths = _measure_widths([format_label(band.name) for band in bands])
    right = strip_x + (band_widths + _STRIP_WIDTH + _NAME_OFFSET).max(initial=0) + _MARGIN
    right, tree_height = max(right, left + _MIN_FIGURE_WIDTH), len(names) * _ROW_HEIGHT
    bottom = tree_height + is_scaled * _SCALE_BAR_HEIGHT + _LEGEND_HEIGHT + _MARGIN
    size_inches = (right - left) / _POINTS_PER_INCH, (bottom + _MARGIN) / _POINTS_PER_INCH
    figure = Figure(figsize=size_inches, facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(left, right), ylim=(bottom, -_MARGIN))
    axes.set_axis_off()

    _draw_bands(axes, bands, x[rows.tips], strip_x)
    _draw_branches(axes, tree, rows, x, y, tip_x)
    for tip, name in zip(rows.tips, names, strict=True):
        _draw_text(axes, tip_x[tip] + _NAME_OFFSET, y[tip], name, _NAME_FONT_SIZE)
    _draw_support_labels(axes, tree, support_x, x, y)
    _draw_highways(axes, view, rows, x, y, tip_x)
    if is_scaled:
        _draw_scale_bar(axes, scale, tree_height + _SCALE_BAR_HEIGHT / 2, view.length_unit)
    _draw_legend(axes, view, is_scaled)
    return figure


def render_figure(figure: Figure, file_format: str) -> bytes:
    """Serialize a figure reproducibly, with editable text and no timestamp.

    Parameters
    ----------
    figure : Figure
        The figure to serialize.
    file_format : {"svg", "pdf", "png"}
        The output format. The resolution of a large PNG is reduced to bound its memory.

    Returns
    -------
    bytes
        The file contents.
    """
    width, height = figure.get_size_inches()
    dpi = min(
        _DOTS_PER_INCH,
        math.sqrt(_MAX_PIXEL_COUNT / (width * height)),
        _MAX_SIDE_PIXELS / max(width, height),
    )
    metadata = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
    buffer = io.BytesIO()
    settings: dict[Any, Any] = {
        "svg.fonttype": "none",
        "svg.hashsalt": "hgtref",
        "pdf.fonttype": 42,
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        if file_format == "svg":  # The SVG viewer supplies the fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=file_format, dpi=dpi, metadata=metadata)
    return buffer.getvalue()


def _list_tip_names(view: TreeView, rows: RowLayout) -> list[str]:
    """Return each row's species, or its group and number of species."""
    tree, groups = view.tree, compute_clade_groups(view.tree, view.collapse_groups)
    leaf_counts = np.bincount(rows.visible_node[tree.taxon != INTERNAL_NODE])
    return [
        f"{format_label(groups[tip])} ({leaf_counts[tip]:,})"
        if tree.taxon[tip] == INTERNAL_NODE
        else format_label(tree.names[tree.taxon[tip]])
        for tip in rows.tips.tolist()
    ]


def _place_support_labels(
    tree: Forest, rows: RowLayout, x: FloatArray, y: FloatArray
) -> dict[int, float]:
    """Return the right edge of each label: at its node, or to the left of a label in the way."""
    nodes = np.flatnonzero(~np.isnan(tree.support) & (rows.visible_node == np.arange(len(x))))
    label_x: dict[int, float] = {}
    nodes_by_line: dict[int, list[int]] = defaultdict(list)
    for node in nodes[np.argsort(-x[nodes], kind="stable")].tolist():
        line = int(y[node] // _SUPPORT_HEIGHT)
        limits = [
            label_x[other] - _SUPPORT_WIDTH
            for other in (*nodes_by_line[line - 1], *nodes_by_line[line], *nodes_by_line[line + 1])
            if abs(y[other] - y[node]) < _SUPPORT_HEIGHT
        ]
        label_x[node] = min([x[node] - _SUPPORT_OFFSET, *limits])
        nodes_by_line[line].append(node)
    return label_x


def _draw_support_labels(
    axes: Axes, tree: Forest, label_x: dict[int, float], x: FloatArray, y: FloatArray
) -> None:
    """Draw each label, on a white box if it is wider than its branch and so crosses a line."""
    boxes = []
    for node, right in label_x.items():
        label, colour = format_support(tree.support[node]), get_support_colour(tree.support[node])
        left, baseline = right - _SUPPORT_WIDTH, y[node] - _SUPPORT_OFFSET
        axes.text(right, baseline, label, size=_SUPPORT_FONT_SIZE, ha="right", color=colour)
        if left < x[tree.parent[node]]:
            top = baseline - _SUPPORT_FONT_SIZE
            boxes.append([(left, top), (right, top), (right, baseline), (left, baseline)])
    axes.add_collection(PolyCollection(boxes, facecolors="white", alpha=_BOX_OPACITY, zorder=2.1))


def _draw_branches(
    axes: Axes, tree: Forest, rows: RowLayout, x: FloatArray, y: FloatArray, tip_x: FloatArray
) -> None:
    nodes = np.flatnonzero(rows.visible_node == np.arange(len(x)))[1:]
    edges = list(zip(nodes, tree.parent[nodes], strict=True))
    connectors = [[(x[parent], y[parent]), (x[parent], y[node])] for node, parent in edges]
    branches = [[(x[parent], y[node]), (x[node], y[node])] for node, parent in edges]
    colours = [get_support_colour(value) for value in tree.support[nodes].tolist()]
    axes.add_collection(
        LineCollection(connectors, colors=FOREGROUND, linewidths=0.9, capstyle="projecting")
    )
    axes.add_collection(LineCollection(branches, colors=colours, linewidths=1.1))
    triangles = [
        [(x[tip], y[tip]), *((tip_x[tip], y[tip] + s * _TRIANGLE_HALF_HEIGHT) for s in (-1, 1))]
        for tip in rows.tips[tree.taxon[rows.tips] == INTERNAL_NODE]
    ]
    axes.add_collection(
        PolyCollection(triangles, facecolors="#dddddd", edgecolors=FOREGROUND, linewidths=0.7)
    )


def _draw_bands(axes: Axes, bands: list[GroupBand], row_x: FloatArray, strip_x: float) -> None:
    """Shade each group's rows, and name the group beside a strip of its colour."""
    for name, colour, start, stop in bands:
        left, top, height = (
            row_x[start:stop].min(),
            start * _ROW_HEIGHT,
            (stop - start) * _ROW_HEIGHT,
        )
        style: dict[str, Any] = {"facecolor": colour, "zorder": 0}
        axes.add_artist(
            Rectangle((left, top), strip_x - left, height, alpha=_BAND_OPACITY, **style)
        )
        axes.add_artist(Rectangle((strip_x, top), _STRIP_WIDTH, height, **style))
        label_x = strip_x + _STRIP_WIDTH + _NAME_OFFSET
        _draw_text(axes, label_x, top + height / 2, format_label(name), _NAME_FONT_SIZE)


def _draw_highways(
    axes: Axes, view: TreeView, rows: RowLayout, x: FloatArray, y: FloatArray, tip_x: FloatArray
) -> None:
    """Draw an arrow between the branches' midpoints, with a width in proportion to its count."""
    is_hidden = rows.visible_node != np.arange(len(x))
    anchor_x = np.where(is_hidden, (x + tip_x)[rows.visible_node], x + x[view.tree.parent]) / 2
    highways = view.highways[:MAX_HIGHWAYS]
    max_count = max((highway.transfer_count for highway in highways), default=0)
    for rank, (donor, recipient, count) in enumerate(highways, 1):
        if rows.visible_node[donor] == rows.visible_node[recipient]:
            continue
        start, end = (anchor_x[donor], y[donor]), (anchor_x[recipient], y[recipient])
        curvature = min(_ARROW_CURVATURE, _MAX_ARROW_BULGE / max(math.dist(start, end), 1))
        arrow = FancyArrowPatch(
            start,
            end,
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={math.copysign(curvature, start[1] - end[1])}",
            mutation_scale=_ARROW_HEAD_SIZE,
            linewidth=max(_MIN_ARROW_WIDTH, _MAX_ARROW_WIDTH * count / max_count),
            color=HIGHWAY_COLOUR,
            alpha=_ARROW_OPACITY,
            shrinkA=0,
            shrinkB=0,
            zorder=2.5,
            gid=f"highway-{rank}",
        )
        axes.add_artist(arrow)
        axes.plot(*start, "o", color=HIGHWAY_COLOUR, markersize=_MAX_ARROW_WIDTH + 1)


def _draw_scale_bar(axes: Axes, scale: float, y: float, unit: str) -> None:
    """Draw a bar whose length is 1, 2 or 5 times a power of ten."""
    max_length = _MAX_SCALE_BAR_FRACTION * _PHYLOGRAM_WIDTH / scale
    power = 10.0 ** math.floor(math.log10(max_length))
    length = power * max((step for step in (2, 5) if step * power <= max_length), default=1)
    axes.plot([0, length * scale], [y, y], color=FOREGROUND, linewidth=1.1, gid="scale-bar")
    label = f"{length:g} {unit}".strip()
    _draw_text(axes, length * scale + _NAME_OFFSET, y, label, _LEGEND_FONT_SIZE)


def _draw_legend(axes: Axes, view: TreeView, is_scaled: bool) -> None:
    handles = [Line2D([], [], color=colour, label=label) for _, colour, label in SUPPORT_CLASSES]
    if (count := len(view.highways)) > 0:
        label = "Highway" if count <= MAX_HIGHWAYS else f"Best {MAX_HIGHWAYS} of {count:,} highways"
        handles.append(Line2D([], [], color=HIGHWAY_COLOUR, marker=">", markersize=4, label=label))
    scale_caption = "" if is_scaled else "; branches not to scale"
    axes.legend(
        handles=handles,
        title=f"{view.support_title} ({view.root_caption}{scale_caption})",
        loc="lower left",
        alignment="left",
        ncols=len(handles),
        fontsize=_LEGEND_FONT_SIZE,
        title_fontsize=_LEGEND_FONT_SIZE,
        frameon=False,
    )


def _draw_text(axes: Axes, x: float, y: float, text: str, size: float) -> None:
    axes.text(x, y, text, size=size, va="center_baseline", parse_math=False)


def _measure_widths(names: list[str]) -> FloatArray:
    """Return the width of each name in points, as the sum of its characters' widths."""
    font = FontProperties(size=_NAME_FONT_SIZE)
    # Missing glyphs are reported by `render_figure`, for the formats that they affect.
    with warnings.catch_warnings(action="ignore"):
        widths = {
            character: text_to_path.get_text_width_height_descent(character, font, False)[0]
            for character in set("".join(names))
        }
    totals = [sum(map(widths.__getitem__, name)) for name in names]
    return np.array([_FONT_SUBSTITUTION_FACTOR * total for total in totals])
