"""A dated species tree divided into cells: the parts of its branches within each time slice."""

import numpy as np

from hgtref._core.arrays import NO_INDEX, RecordArray
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.model import Parameters

CELL_DTYPE = np.dtype(
    [(name, "i4") for name in ("node", "slice", "parent", "sibling", "left", "right")]
    + [(name, "f8") for name in ("duration", "fraction", "age", "height", "lower_height")]
)
"""Cells are in preorder. Only the top cell of a branch has a `sibling`, and only the bottom cell
has a `right` child. `fraction` is the cell's part of its slice's duration. `age` and the expected
`height` of a gene node are those of its middle, and `lower_height` that of its lower end."""
SLICE_DTYPE = np.dtype([(name, "f8") for name in ("duration", "branch_count", "merge_count")])
"""`branch_count` is the mean over the slice, and `merge_count` the speciations on one lineage."""

_SLICE_WIDTH = 0.25
"""In `log(1 + age)`, with ages in mean branch durations: old nodes are dated less precisely."""
_MAX_SLICE_COUNT = 32
_FLOOR_DURATION = 0.02
"""Added to each branch, so that one of duration 0 can take part in transfers."""


def build_grid(tree: DatedTree, parameters: Parameters) -> tuple[RecordArray, RecordArray]:
    """Return the cells and the slices of `tree`. Cell 0 is a stem above the root."""
    span = np.log1p(tree.age[0])
    slice_count = min(int(np.ceil(span / _SLICE_WIDTH)), _MAX_SLICE_COUNT)
    bounds = np.expm1(np.linspace(0, span, slice_count + 1))
    upper_age = tree.age + tree.duration
    first, last = (bounds[1:-1].searchsorted(age, "right") for age in (tree.age, upper_age))
    counts = last - first + 1
    top, bottom = counts.cumsum() - counts, counts.cumsum() - 1

    cells = np.empty(counts.sum(), CELL_DTYPE)
    index, node = np.arange(len(cells)), np.repeat(np.arange(len(counts)), counts)
    cells["node"], cells["slice"] = node, last[node] - (index - top[node])
    cells["parent"], cells["left"] = index - 1, index + 1
    cells["sibling"] = cells["right"] = NO_INDEX
    cells["parent"][top[1:]] = bottom[tree.parent[1:]]
    cells["sibling"][top[1:]] = top[tree.sibling[1:]]
    cells["left"][bottom[tree.is_leaf]] = NO_INDEX
    cells["right"][bottom[~tree.is_leaf]] = top[tree.nodes["right"][~tree.is_leaf]]

    lower = np.maximum(tree.age[node], bounds[cells["slice"]])
    upper = np.minimum(upper_age[node], bounds[cells["slice"] + 1])
    cells["duration"] = np.maximum(upper - lower, 0) + _FLOOR_DURATION / counts[node]
    cells["fraction"] = cells["duration"] / np.diff(bounds)[cells["slice"]]
    cells["age"] = (lower + upper) / 2
    cells["height"] = parameters.compute_expected_height(cells["age"])
    cells["lower_height"] = parameters.compute_expected_height(lower)

    slices = np.empty(slice_count, SLICE_DTYPE)
    slices["duration"] = np.diff(bounds)
    slices["branch_count"] = np.bincount(cells["slice"], cells["fraction"])
    speciation_counts = np.bincount(first[~tree.is_leaf], minlength=slice_count)
    slices["merge_count"] = 2 * speciation_counts / slices["branch_count"]
    return cells, slices
