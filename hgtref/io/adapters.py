"""Convert DendroPy and networkx trees to a `Forest`, without importing either library."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from hgtref.errors import InputError
from hgtref.forest import INTERNAL_NODE, NO_PARENT, Forest
from hgtref.forest.editing import NodeTable, build_preorder_forest
from hgtref.forest.labels import relabel_taxa
from hgtref.io.newick import ParsedTrees


class _NodeRow(NamedTuple):
    node: Any
    parent: Any
    name: Any
    length: Any
    support: Any


def convert_dendropy_tree(tree: Any) -> ParsedTrees:
    """Return a DendroPy tree with its weight. Internal node labels are support values."""
    rows = (
        _NodeRow(
            node,
            node.parent_node,
            node.taxon.label if node.taxon is not None else node.label,
            node.edge_length,
            node.label,
        )
        for node in tree.preorder_node_iter()
    )
    weight = 1.0 if tree.weight is None else float(tree.weight)
    if not 0 <= weight < math.inf:
        raise InputError(f"a tree weight must be a non-negative number, got {weight}")
    return ParsedTrees(_build_forest(rows), np.array([weight]))


def convert_networkx_graph(graph: Any) -> ParsedTrees:
    """Return a networkx tree. A leaf's name is its `name` or `label` attribute, or else itself.

    Raises
    ------
    InputError
        If `graph` is neither an arborescence nor an undirected tree with at least three nodes.
    """
    not_a_tree = InputError("this graph is not a tree, with any edges directed away from one root")
    if graph.is_multigraph() or graph.number_of_edges() != len(graph) - 1:
        raise not_a_tree
    if not graph.is_directed() and len(graph) == 2:
        raise InputError("an undirected tree needs at least three leaves")
    root = min(graph, key=graph.in_degree) if graph.is_directed() else max(graph, key=graph.degree)
    edges, visited = [(None, root)], {root}
    for _, node in edges:  # breadth first: the list grows during the loop
        children = [child for child in graph.adj[node] if child not in visited]
        visited.update(children)
        edges += ((node, child) for child in children)
    if len(visited) != len(graph):
        raise not_a_tree
    rows = []
    for parent, node in edges:
        attributes, edge = graph.nodes[node], graph.get_edge_data(parent, node, {})
        name = attributes.get("name", attributes.get("label", getattr(node, "name", node)))
        length = edge.get("length", edge.get("weight"))
        rows.append(_NodeRow(node, parent, name, length, edge.get("support")))
    return ParsedTrees(_build_forest(rows), np.ones(1))


def _build_forest(rows: Iterable[_NodeRow]) -> Forest:
    nodes, parents, names, lengths, supports = zip(*rows, strict=True)
    index_by_node = {node: index for index, node in enumerate(nodes)}
    parent = np.array([index_by_node.get(node, NO_PARENT) for node in parents])
    leaves = np.setdiff1d(np.arange(len(nodes)), parent)
    labels = ["" if names[leaf] is None else str(names[leaf]) for leaf in leaves]
    if not all(label.strip() and not re.search(r"[\r\n]", label) for label in labels):
        raise InputError("each leaf needs a name, on one line")
    taxon = np.full(len(nodes), INTERNAL_NODE, np.int32)
    taxon[leaves] = np.arange(len(leaves))
    length, support = (np.array([*map(_parse_number, values)]) for values in (lengths, supports))
    support[leaves] = math.nan
    table = NodeTable(parent, taxon, length, support)
    return relabel_taxa(build_preorder_forest((), table, np.arange(len(nodes))), labels)


def _parse_number(value: Any) -> float:
    """Return a length or support value, or NaN. Of IQ-TREE's `80.1/95`, the last is used."""
    try:
        return float(value.rpartition("/")[2] if isinstance(value, str) else value)
    except TypeError, ValueError:
        return math.nan
