"""Operations on the leaf labels of forests: relabelling, concatenation and repeats."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, Int32Array, Int64Array
from hgtref._core.jit import kernel
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.editing import restrict_to_taxa


def relabel_taxa(forest: Forest, names: Sequence[str]) -> Forest:
    """Return `forest` with `names[i]` for its taxon `i`. Equal names become one taxon."""
    distinct_names = sorted(dict.fromkeys(names))
    taxon_by_name = {name: taxon for taxon, name in enumerate(distinct_names)}
    taxon = _map_taxa(forest, names, taxon_by_name)
    return replace(forest, names=tuple(distinct_names), taxon=taxon)


def concatenate_forests(forests: Sequence[Forest]) -> Forest:
    """Return the trees of all `forests`, in order, over the union of their names."""
    if len(forests) == 1:
        return forests[0]
    names = sorted({name for forest in forests for name in forest.names})
    taxon_by_name = {name: taxon for taxon, name in enumerate(names)}
    node_counts = np.concatenate([[0], *(np.diff(forest.start) for forest in forests)])
    return Forest(
        tuple(names),
        np.cumsum(node_counts),
        np.concatenate([forest.parent for forest in forests]),
        np.concatenate([_map_taxa(forest, forest.names, taxon_by_name) for forest in forests]),
        np.concatenate([forest.length for forest in forests]),
        np.concatenate([forest.support for forest in forests]),
    )


def flag_present_taxa(forest: Forest) -> BoolArray:
    """Flag the names that occur in some tree."""
    is_present = np.zeros(len(forest.names) + 1, np.bool_)
    is_present[forest.taxon] = True
    return is_present[:INTERNAL_NODE]


def drop_absent_names(forest: Forest) -> Forest:
    """Return `forest` without the names that occur in no tree."""
    is_present = flag_present_taxa(forest)
    return forest if is_present.all() else restrict_to_taxa(forest, is_present)


def flag_repeated_leaves(forest: Forest) -> BoolArray:
    """Flag each leaf whose taxon occurs earlier in the preorder of its tree."""
    is_repeat = np.zeros(len(forest.taxon), np.bool_)
    _flag_repeats(forest.start, forest.taxon, np.full(len(forest.names), NO_INDEX), is_repeat)
    return is_repeat


def _map_taxa(forest: Forest, names: Sequence[str], taxon_by_name: dict[str, int]) -> Int32Array:
    return np.array([*map(taxon_by_name.get, names), INTERNAL_NODE], np.int32)[forest.taxon]


@kernel
def _flag_repeats(
    start: Int64Array, taxon: Int32Array, last_tree: Int64Array, is_repeat: BoolArray
) -> None:
    for tree in range(len(start) - 1):
        for node in range(start[tree], start[tree + 1]):
            if taxon[node] != INTERNAL_NODE:
                is_repeat[node] = last_tree[taxon[node]] == tree
                last_tree[taxon[node]] = tree
