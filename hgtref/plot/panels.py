"""Draw trees side by side, with highlighted subtrees, marked nodes and transfer arrows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch

from hgtref.errors import InputError
from hgtref.paper.model.def04_transfer_process import Transfer, is_alive
from hgtref.paper.trees import Node, Number, RootedTree, UnrootedTree
from hgtref.plot.layout import compute_rooted_layout, compute_unrooted_layout
from hgtref.plot.picture import (
    BLUE,
    FONT_SIZE,
    GREEN,
    INK,
    ORANGE,
    PANEL_HEIGHT,
    PANEL_WIDTH,
    PURPLE,
    Picture,
)

MAX_LEAF_COUNT = 1024

_Point = tuple[float, float]
_CHARACTER_WIDTH = 0.65 * FONT_SIZE
"""Approximate width of a character, in points."""
_MAX_HORIZONTAL_LABEL_WIDTH = 3 * _CHARACTER_WIDTH
_OVERLAP_SCALE = 2
"""Enlarges a highlight that a later one covers, so that both colours are visible."""


@dataclass(frozen=True)
class Panel:
    """One tree and its annotations. A rooted tree is drawn with its root at the top."""

    tree: RootedTree | UnrootedTree
    """The tree."""
    title: str = ""
    """Text above the tree."""
    note: str = ""
    """Text below the tree."""
    lit: Sequence[RootedTree] = ()
    """Subtrees to highlight. They must use the node ids of `tree`."""
    colours: Sequence[str] = (BLUE, GREEN, PURPLE)
    """The highlight colours, cycled."""
    marks: Mapping[Node, str] = field(default_factory=dict)
    """Nodes to mark, each with its label."""
    transfers: Sequence[Transfer] = ()
    """Transfers on a dated tree, each drawn as an arrow from donor to recipient."""
    cut: Number | None = None
    """The depth of a horizontal line across a rooted tree."""
    lengths: bool = False
    """Whether to label the edges of a rooted tree with their lengths."""
    names: bool = True
    """Whether to label the leaves."""
    order: Sequence[str] = ()
    """The preferred leaf order. Defaults to sorted labels."""


def draw_trees(*panels: Panel, caption: str = "") -> Picture:
    """Draw the panels, two per row.

    Parameters
    ----------
    *panels : Panel
        One or more trees with their annotations.
    caption : str
        The figure caption.

    Raises
    ------
    InputError
        If there is no panel, a tree has over 1,024 leaves, or an annotation is not on its tree.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted, unroot
    >>> tree = read_rooted("((a,b),(c,d));")
    >>> draw_trees(Panel(tree, "Rooted"), Panel(unroot(tree), "Unrooted"))
    <Picture: Rooted; Unrooted>
    """
    if not panels:
        raise InputError("draw_trees requires at least one panel")
    for panel in panels:
        _validate_panel(panel)
    width, height = (max(sizes) for sizes in zip(*map(_compute_panel_size, panels), strict=True))
    picture = Picture(len(panels), caption, width, height)
    for index, panel in enumerate(panels):
        label_margin = _compute_label_margin(panel)
        note_margin = 22 if any(other.note for other in panels) else 4
        if isinstance(panel.tree, RootedTree):
            axes = picture.add_panel(index, panel.title, (8, note_margin + label_margin, 8, 36))
            _draw_rooted(axes, panel, panel.tree)
        else:
            axes = picture.add_panel(
                index,
                panel.title,
                (label_margin, note_margin + label_margin, label_margin, 24 + label_margin),
            )
            _draw_unrooted(axes, panel, panel.tree)
        axes.set_axis_off()
        note_offset = (0, -label_margin - 7)
        _draw_text(
            axes, panel.note, (0.5, 0), note_offset, xycoords="axes fraction", va="top", size=9
        )
    return picture


def _validate_panel(panel: Panel) -> None:
    tree = panel.tree
    if len(tree.leaves) > MAX_LEAF_COUNT:
        raise InputError(
            f"a panel holds at most {MAX_LEAF_COUNT:,} leaves, got {len(tree.leaves):,}"
        )
    graph = tree.graph
    if not all(
        node in graph for node in [*panel.marks, *(subtree.root for subtree in panel.lit)]
    ) or any(
        not graph.has_edge(parent, node)
        for subtree in panel.lit
        for node, parent in subtree.parent.items()
    ):
        raise InputError("Panel.marks and Panel.lit must use the node ids of Panel.tree")
    if panel.transfers and not (
        isinstance(tree, RootedTree)
        and all(
            edge in tree.node_of and is_alive(tree, tree.node_of[edge], transfer.time)
            for transfer in panel.transfers
            for edge in (transfer.recipient, transfer.donor)
        )
    ):
        raise InputError("Panel.transfers requires Panel.tree to be their dated species tree")


def _estimate_label_width(panel: Panel) -> float:
    return _CHARACTER_WIDTH * max(map(len, panel.tree.leaves), default=0) if panel.names else 0


def _has_rotated_labels(panel: Panel) -> bool:
    """Return True if the leaf labels are too long or too many to be horizontal."""
    label_width = _estimate_label_width(panel)
    return (
        label_width > _MAX_HORIZONTAL_LABEL_WIDTH
        or len(panel.tree.leaves) * (label_width + 3) > PANEL_WIDTH
    )


def _compute_label_margin(panel: Panel) -> float:
    return 6 + (
        _estimate_label_width(panel) if _has_rotated_labels(panel) else FONT_SIZE * panel.names
    )


def _compute_panel_size(panel: Panel) -> _Point:
    row = (FONT_SIZE + 2) * len(panel.tree.leaves) * panel.names
    label_margin = _compute_label_margin(panel)
    if isinstance(panel.tree, RootedTree):
        return max(PANEL_WIDTH, row + 16), PANEL_HEIGHT + max(0, label_margin - 30)
    diameter = max(row / math.pi, 160) + 2 * label_margin
    return max(PANEL_WIDTH, diameter), diameter + 46


def _draw_rooted(axes: Axes, panel: Panel, tree: RootedTree) -> None:
    positions = compute_rooted_layout(tree, panel.order or sorted(tree.leaves))
    axes.set(xlim=(0, 1), ylim=(max(depth for _, depth in positions.values()) or 1, 0))
    lines = {
        (parent, n): [positions[parent], (positions[n][0], positions[parent][1]), positions[n]]
        for n, parent in tree.parent.items()
    }
    _draw_edges(axes, panel, lines)
    unifurcations = (
        node for node in tree.nodes if isinstance(node, int) and len(tree.children[node]) < 2
    )
    _draw_dots(axes, [positions[node] for node in unifurcations], INK, 3.5)
    _draw_marks(axes, panel, positions)
    for leaf in sorted(tree.leaves) if panel.names else ():
        rotation = 90 * _has_rotated_labels(panel)
        _draw_text(
            axes,
            leaf,
            positions[leaf],
            (0, -5),
            va="top",
            rotation=rotation,
            **_get_label_style(panel, leaf),
        )
    for node, length in tree.length.items() if panel.lengths else ():
        middle = positions[node][0], positions[node][1] - float(length) / 2
        _draw_text(axes, f"{float(length):.3g}", middle, (4, 0), ha="left", size=8.5)
    if panel.cut is not None:
        axes.axhline(float(panel.cut), color=ORANGE, linestyle="--", linewidth=1.2)
    for transfer in panel.transfers:
        donor, recipient = (
            (positions[tree.node_of[edge]][0], float(transfer.time))
            for edge in (transfer.donor, transfer.recipient)
        )
        _draw_arrow(axes, donor, recipient, 1 if panel.names else 0.45)


def _draw_unrooted(axes: Axes, panel: Panel, tree: UnrootedTree) -> None:
    layout = compute_unrooted_layout(tree, panel.order or sorted(tree.leaves))
    positions = {node: (point.real, point.imag) for node, point in layout.items()}
    axes.set(xlim=(-1, 1), ylim=(-1, 1), aspect="equal")
    _draw_edges(axes, panel, {(u, v): [positions[u], positions[v]] for u, v in tree.graph.edges})
    _draw_dots(axes, [positions[node] for node in positions if isinstance(node, int)], INK, 3.5)
    _draw_marks(axes, panel, positions)
    for leaf in sorted(tree.leaves) if panel.names else ():
        x, y = positions[leaf]
        style, gap = _get_label_style(panel, leaf), 7 + _estimate_label_width(panel) / 2
        if _has_rotated_labels(panel):
            angle = math.degrees(math.atan2(y, x)) + 180 * (x < 0)
            style |= {"rotation": angle, "rotation_mode": "anchor"}
        _draw_text(axes, leaf, (x, y), (gap * x, gap * y), **style)


def _draw_edges(axes: Axes, panel: Panel, lines: Mapping[tuple[Node, Node], list[_Point]]) -> None:
    def add_lines(
        segments: list[list[_Point]], colour: str, width: float, alpha: float = 1
    ) -> None:
        collection = LineCollection(segments, colors=colour, linewidths=width, alpha=alpha)
        collection.set(capstyle="round", clip_on=False)
        axes.add_collection(collection, autolim=False)

    highlight_width = 3 if panel.names else 2
    add_lines(list(lines.values()), INK, 0.4 * highlight_width, 0.45 if panel.lit else 1)
    edge_sets = [
        {edge if edge in lines else edge[::-1] for edge in subtree.parent.items()}
        for subtree in panel.lit
    ]
    last_user = {edge: index for index, edges in enumerate(edge_sets) for edge in edges}
    for index, (edges, colour) in enumerate(zip(edge_sets, cycle(panel.colours))):
        add_lines([lines[edge] for edge in lines if edge in edges], colour, highlight_width)
        if shared := [lines[edge] for edge in lines if edge in edges and last_user[edge] > index]:
            add_lines(shared, colour, _OVERLAP_SCALE * highlight_width)


def _draw_marks(axes: Axes, panel: Panel, positions: Mapping[Node, _Point]) -> None:
    last_user = {subtree.root: index for index, subtree in enumerate(panel.lit)}
    for index, (subtree, colour) in enumerate(zip(panel.lit, cycle(panel.colours))):
        scale = _OVERLAP_SCALE if last_user[subtree.root] > index else 1
        _draw_dots(axes, [positions[subtree.root]], colour, scale * (7.5 if panel.names else 5))
    for node, label in panel.marks.items():
        if all(subtree.root != node for subtree in panel.lit):
            _draw_dots(axes, [positions[node]], INK, 6)
        _draw_text(axes, label, positions[node], (5, 4), ha="left", va="bottom", style="italic")


def _draw_arrow(axes: Axes, donor: _Point, recipient: _Point, scale: float) -> None:
    """Draw a transfer as an arc, to distinguish it from an edge, or a self-transfer as a dot."""
    _draw_dots(axes, [donor], ORANGE, 4.5 * scale)
    if span := recipient[0] - donor[0]:
        curvature = -math.copysign(min(0.3, 0.06 / abs(span)), span)
        arrow = FancyArrowPatch(donor, recipient, arrowstyle="-|>", shrinkA=0, shrinkB=0)
        arrow.set_mutation_scale(11 * scale)
        arrow.set_connectionstyle("arc3", rad=curvature)
        arrow.set(color=ORANGE, linewidth=1.4 * scale, zorder=4, clip_on=False)
        axes.add_artist(arrow)


def _get_label_style(panel: Panel, leaf: str) -> dict[str, Any]:
    return {"weight": "bold"} if any(leaf in subtree.leaves for subtree in panel.lit) else {}


def _draw_dots(axes: Axes, points: Iterable[_Point], colour: str, size: float) -> None:
    if columns := list(zip(*points, strict=True)):
        axes.plot(*columns, "o", color=colour, markersize=size, mew=0, zorder=3, clip_on=False)


def _draw_text(axes: Axes, text: str, point: _Point, offset: _Point, **style: Any) -> None:
    style = {"ha": "center", "va": "center", "size": FONT_SIZE, "color": INK, **style}
    axes.annotate(
        text,
        point,
        offset,
        textcoords="offset points",
        annotation_clip=False,
        parse_math=False,
        **style,
    )
