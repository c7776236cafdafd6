"""What a picture of a species tree shows, and where. Imports no Matplotlib.

The figure, the HTML report and the iTOL files all draw a `TreeView`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from hgtref._core.arrays import FloatArray, Int64Array
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest

FOREGROUND, HIGHWAY_COLOUR = "#222222", "#aa3377"
SUPPORT_CLASSES = (
    (0.95, FOREGROUND, "≥ 0.95"),
    (0.7, "#0072b2", "0.70–0.95"),
    (0.0, "#d55e00", "< 0.70"),
)
"""The minimum support, colour and legend label of each class, in a colour-blind-safe palette."""
GROUP_COLOURS = (
    *("#77aadd", "#ee8866", "#44bb99", "#eedd88", "#b8a1d9", "#99ddff"),
    *("#bbcc33", "#ffaabb", "#c9a27e", "#aaaaaa", "#66cccc", "#e6b84f"),
)
"""Repeated if there are more groups. Each group is also labelled by name."""
_MAX_NAME_LENGTH = 120
_MIXED_GROUPS = object()


class Arrow(NamedTuple):
    """A highway between the branches above two nodes."""

    donor: int
    recipient: int
    transfer_count: float


@dataclass(frozen=True, eq=False)
class TreeView:
    """A species tree with its annotations."""

    tree: Forest
    node_ids: Sequence[str]
    support_title: str = "Support"
    root_caption: str = "unrooted"
    length_unit: str = ""
    highways: Sequence[Arrow] = ()
    """The significant highways, best first."""
    colour_groups: Sequence[str] | None = None
    """The group that colours each taxon, or an empty string."""
    collapse_groups: Sequence[str] | None = None
    """The group of each taxon, whose clades are drawn as one row each."""


class RowLayout(NamedTuple):
    """The vertical layout of a tree. A tip is a visible leaf or a collapsed clade."""

    tips: Int64Array
    """The node of each row."""
    visible_node: Int64Array
    """Each node itself, or the collapsed clade that hides it."""
    y: FloatArray
    """In rows, from 0.5. An internal node is midway between its outermost children."""


class GroupBand(NamedTuple):
    """Consecutive rows of one group."""

    name: str
    colour: str
    start: int
    stop: int


def has_lengths(tree: Forest) -> bool:
    """Return True if every branch has a finite length, and some length is positive."""
    return bool(np.isfinite(tree.length[1:]).all() and (tree.length[1:] > 0).any())


def compute_depths(tree: Forest) -> FloatArray:
    """Return each node's distance from the root. A negative length counts as 0."""
    parents, depths = tree.parent.tolist(), [0.0, *tree.length[1:].clip(0).tolist()]
    for node in range(1, len(parents)):
        depths[node] += depths[parents[node]]
    return np.array(depths)


def compute_cladogram_depths(tree: Forest) -> FloatArray:
    """Return depths in branches that align the leaves."""
    parents, heights = tree.parent.tolist(), [0.0] * len(tree.parent)
    for node in range(len(parents) - 1, 0, -1):
        heights[parents[node]] = max(heights[parents[node]], heights[node] + 1)
    return np.array([heights[0] - height for height in heights])


def compute_clade_groups(tree: Forest, taxon_groups: Sequence[str] | None) -> list[str]:
    """Return the group of each node that is the MRCA of members of one group only, or `""`.

    A species without a group does not interrupt a clade.
    """
    if taxon_groups is None:
        return [""] * len(tree.parent)
    parents, taxa = tree.parent.tolist(), tree.taxon.tolist()
    groups: list[object] = ["" if taxon == INTERNAL_NODE else taxon_groups[taxon] for taxon in taxa]
    is_mrca = [taxon != INTERNAL_NODE for taxon in taxa]
    for node in range(len(parents) - 1, 0, -1):
        parent = parents[node]
        if groups[node] and groups[parent]:
            is_mrca[parent] = True
            groups[parent] = groups[node] if groups[node] == groups[parent] else _MIXED_GROUPS
        elif groups[node]:
            groups[parent] = groups[node]
    pairs = zip(groups, is_mrca, strict=True)
    return [group if flag and isinstance(group, str) else "" for group, flag in pairs]


def lay_out_rows(tree: Forest, collapse_groups: Sequence[str] | None = None) -> RowLayout:
    """Give a row to each leaf, or to each maximal clade of one of `collapse_groups`."""
    parents, node_count = tree.parent.tolist(), len(tree.parent)
    is_tip = (tree.taxon != INTERNAL_NODE).tolist()
    visible_node = list(range(node_count))
    for node, group in enumerate(compute_clade_groups(tree, collapse_groups)):
        if parents[node] != NO_PARENT and is_tip[parents[node]]:
            visible_node[node] = visible_node[parents[node]]
            is_tip[node] = True
        elif group and node:
            is_tip[node] = True
    tips = [node for node in range(node_count) if is_tip[node] and visible_node[node] == node]
    min_y, max_y = [np.inf] * node_count, [-np.inf] * node_count
    for row, tip in enumerate(tips):
        min_y[tip] = max_y[tip] = row + 0.5
    for node in range(node_count - 1, 0, -1):
        if visible_node[node] == node:
            y, parent = (min_y[node] + max_y[node]) / 2, parents[node]
            min_y[parent], max_y[parent] = min(min_y[parent], y), max(max_y[parent], y)
    y_values = [(min_y[node] + max_y[node]) / 2 for node in visible_node]
    return RowLayout(np.array(tips), np.array(visible_node), np.array(y_values))


def list_group_bands(view: TreeView, tips: Int64Array) -> list[GroupBand]:
    """Return the runs of `tips` in one colour group. Colours are assigned from the top row down."""
    groups = compute_clade_groups(view.tree, view.colour_groups)
    bands, start = [], 0
    colours: dict[str, str] = {}
    for name, run in groupby(groups[tip] for tip in tips.tolist()):
        stop = start + len(list(run))
        if name:
            colour = colours.setdefault(name, GROUP_COLOURS[len(colours) % len(GROUP_COLOURS)])
            bands.append(GroupBand(name, colour, start, stop))
        start = stop
    return bands


def get_support_colour(support: float) -> str:
    """Return the colour of the support class, or the foreground colour for NaN."""
    rounded = round(support, 3)
    colours = (colour for min_support, colour, _ in SUPPORT_CLASSES if rounded >= min_support)
    return next(colours, FOREGROUND)


def format_support(support: float) -> str:
    """Round down to two decimals, so that a label never shows a higher class than its colour."""
    return f"{round(support * 1000) // 10 / 100:.2f}"


def format_label(name: str) -> str:
    """Replace control characters, which XML forbids, and truncate to `_MAX_NAME_LENGTH`."""
    name = re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", name)
    return name if len(name) <= _MAX_NAME_LENGTH else name[: _MAX_NAME_LENGTH - 1] + "…"
