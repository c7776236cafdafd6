"""The forms in which the API accepts trees: paths, text, and other libraries' objects."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hgtref._core.progress import ProgressCallback, ignore_progress
from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, Forest
from hgtref.forest.editing import prune_and_suppress
from hgtref.forest.labels import concatenate_forests, drop_absent_names
from hgtref.io.adapters import convert_dendropy_tree, convert_networkx_graph
from hgtref.io.collection import Source, TreeCollection, collect_trees
from hgtref.io.discovery import expand_pattern, list_directory_entries
from hgtref.io.names import format_name_list
from hgtref.io.newick import ParsedTrees
from hgtref.io.reader import ReadOptions
from hgtref.io.text import STANDARD_INPUT

type TreeSource = str | os.PathLike[str] | Forest | object
"""A file, a directory, Newick or NEXUS text, a DendroPy or networkx tree, a `Forest`, a result of
`infer`, or any iterable of these."""

_TREE_TEXT = re.compile(r"\s*[(\[#]|.*[;\n]", re.DOTALL)


def load_trees(
    source: TreeSource,
    options: ReadOptions | None = None,
    progress: ProgressCallback = ignore_progress,
) -> tuple[TreeCollection, list[Path]]:
    """Return the genes in `source`, and the input files, which no output may replace."""
    sources = list(_iter_sources(source))
    collection = collect_trees(sources, options or ReadOptions(), progress)
    return collection, list_input_files(item for item in sources if isinstance(item, Path))


def load_tree(source: TreeSource) -> Forest:
    """Return the one tree in `source`, as `get_single_tree` does."""
    return get_single_tree(load_trees(source)[0])


def get_single_tree(collection: TreeCollection) -> Forest:
    """Return the one tree of `collection`, without unifurcations.

    Raises
    ------
    InputError
        If there are several trees, or a name is repeated.
    """
    if (count := len(collection.forest)) > 1:
        origin = collection.origins[0]
        problem = f"holds {count:,} trees, where one species tree is needed"
        raise InputError(problem, origin.rpartition(":")[0] or origin)
    return get_species_tree(collection, 0)


def get_species_tree(collection: TreeCollection, index: int) -> Forest:
    """Return tree `index` of `collection`, without unifurcations.

    Raises
    ------
    InputError
        If a name is repeated.
    """
    tree = collection.forest.select([index])
    copy_counts = np.bincount(tree.taxon[tree.taxon != INTERNAL_NODE], minlength=len(tree.names))
    if repeated := [tree.names[taxon] for taxon in np.flatnonzero(copy_counts > 1)]:
        problem = f"a species tree has each name once, but not {format_name_list(repeated)}"
        raise InputError(problem, collection.origins[index])
    return prune_and_suppress(tree)


def list_input_files(paths: Iterable[Path | None]) -> list[Path]:
    """Return the absolute paths of the files that `paths` denote, with directories expanded."""
    named = (Path("/dev/stdin") if path == STANDARD_INPUT else path for path in paths if path)
    matches = (match for path in named for match in expand_pattern(path))
    groups = (list_directory_entries(path) if path.is_dir() else [path] for path in matches)
    return [file.absolute() for files in groups for file in files]


def _iter_sources(source: Any) -> Iterator[Source]:
    if isinstance(source, str):
        is_text = (_TREE_TEXT.match(source) or not source) and not os.path.exists(source)  # noqa: PTH110
        yield from _iter_sources(source.encode(errors="replace") if is_text else Path(source))
    elif isinstance(source, os.PathLike):
        yield from expand_pattern(Path(source))
    elif isinstance(source, bytes):
        yield source
    elif isinstance(forest := getattr(source, "tree", source), Forest):
        yield ParsedTrees(drop_absent_names(forest), np.ones(len(forest)))
    elif hasattr(source, "preorder_node_iter"):
        yield convert_dendropy_tree(source)
    elif hasattr(source, "taxon_namespace") and isinstance(source, Iterable):  # a TreeList
        trees = [convert_dendropy_tree(tree) for tree in source]
        if trees:
            forest = concatenate_forests([tree.forest for tree in trees])
            yield ParsedTrees(forest, np.concatenate([tree.weights for tree in trees]))
    elif hasattr(source, "is_directed"):
        yield convert_networkx_graph(source)
    elif hasattr(source, "read") and hasattr(source, "closed"):
        text = source.read()
        yield text.encode(errors="replace") if isinstance(text, str) else text
    elif isinstance(source, Iterable) and not (
        isinstance(source, Mapping) or hasattr(source, "children")
    ):
        for item in source:
            yield from _iter_sources(item)
    else:
        raise InputError(
            f"cannot read trees from an object of type {type(source).__name__}: give a path, "
            "Newick text, a DendroPy or networkx tree, or a list of these"
        )
