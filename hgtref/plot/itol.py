"""Write a tree and its annotation files for the Interactive Tree Of Life (iTOL)."""

import math
import re
from collections.abc import Iterable, Sequence

from hgtref.io.annotated_newick import format_annotated_newick
from hgtref.plot.tree_view import (
    FOREGROUND,
    HIGHWAY_COLOUR,
    SUPPORT_CLASSES,
    TreeView,
    format_label,
    format_support,
    get_support_colour,
    lay_out_rows,
    list_group_bands,
)

FORMAT_VERSION = 1
FILE_NAMES = "tree.nwk", "labels.txt", "support.txt", "highways.txt", "taxonomy.txt"
# In an annotation file, `|` denotes an MRCA and `#` a comment, and there is no quoting.
_UNSAFE_IN_ID = re.compile(r"""[\s(),:;\[\]'"={}\\|#\x00-\x1f\x7f-\x9f]""")
_CIRCLE, _FILLED, _BRANCH_MIDPOINT, _SYMBOL_SIZE, _MAX_LINE_WIDTH = 2, 1, 0.5, 10, 6

type _Line = Sequence[object]


def format_itol_files(view: TreeView) -> dict[str, str]:
    """Return the text of each file, by name. `taxonomy.txt` needs colour groups."""
    ids, leaves = _make_safe_ids(view.node_ids), lay_out_rows(view.tree).tips
    labels = ((ids[leaf], format_label(view.node_ids[leaf])) for leaf in leaves.tolist())
    texts = [
        format_annotated_newick(view.tree, ids),
        _format_file("LABELS", [], labels),
        _format_support(view, ids),
        _format_highways(view, ids),
    ]
    if bands := list_group_bands(view, leaves):
        ranges = (
            (ids[leaf], "range", band.colour, format_label(band.name))
            for band in bands
            for leaf in leaves[band.start : band.stop].tolist()
        )
        texts.append(_format_file("TREE_COLORS", [], ranges))
    return dict(zip(FILE_NAMES, texts, strict=False))


def _format_support(view: TreeView, ids: list[str]) -> str:
    _, colours, class_labels = zip(*SUPPORT_CLASSES, strict=True)
    settings: list[_Line] = [
        ("DATASET_LABEL", view.support_title),
        ("COLOR", FOREGROUND),
        ("LEGEND_TITLE", view.support_title),
        ("LEGEND_SHAPES", *[_CIRCLE] * len(colours)),
        ("LEGEND_COLORS", *colours),
        ("LEGEND_LABELS", *class_labels),
        ("MAXIMUM_SIZE", _SYMBOL_SIZE),
    ]
    rows = (
        (node_id, _CIRCLE, _SYMBOL_SIZE, colour, _FILLED, _BRANCH_MIDPOINT, format_support(support))
        for node_id, support in zip(ids, view.tree.support.tolist(), strict=True)
        if not math.isnan(support)
        for colour in [get_support_colour(support)]
    )
    return _format_file("DATASET_SYMBOL", settings, rows)


def _format_highways(view: TreeView, ids: list[str]) -> str:
    settings: list[_Line] = [
        ("DATASET_LABEL", "Highways"),
        ("COLOR", HIGHWAY_COLOUR),
        ("DRAW_ARROWS", 1),
        ("MAXIMUM_LINE_WIDTH", _MAX_LINE_WIDTH),
    ]
    rows = (
        (ids[donor], ids[recipient], f"{count:.2f}", HIGHWAY_COLOUR, "normal", f"Highway {rank}")
        for rank, (donor, recipient, count) in enumerate(view.highways, 1)
    )
    return _format_file("DATASET_CONNECTION", settings, rows)


def _format_file(file_type: str, settings: list[_Line], rows: Iterable[_Line]) -> str:
    lines = ("\t".join(map(str, cells)) + "\n" for cells in (*settings, ["DATA"], *rows))
    return f"{file_type}\n#hgtref format_version {FORMAT_VERSION}\nSEPARATOR TAB\n{''.join(lines)}"


def _make_safe_ids(node_ids: Sequence[str]) -> list[str]:
    """Return distinct ids, with `_` for each unsafe character. A safe id is unchanged."""
    used_ids, safe_ids = set(node_ids), []
    for node, node_id in enumerate(node_ids):
        safe_id = _UNSAFE_IN_ID.sub("_", node_id)
        while safe_id != node_id and safe_id in used_ids:
            safe_id += f"_{node}"
        used_ids.add(safe_id)
        safe_ids.append(safe_id)
    return safe_ids
