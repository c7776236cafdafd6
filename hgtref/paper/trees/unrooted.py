"""Unrooted, leaf-labelled topologies."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import networkx as nx

from hgtref.paper.trees.rooted import Cluster, Edge, Node, RootedTree


@dataclass(frozen=True, eq=False, repr=False)
class UnrootedTree:
    """An immutable topology with no node of degree 2. Build one with `unroot` or `read_unrooted`.

    Trees are equal when they have the same leaves and splits.
    """

    graph: nx.Graph[Node]

    @cached_property
    def leaves(self) -> Cluster:
        """The leaf labels."""
        return frozenset(node for node in self.graph if isinstance(node, str))

    @cached_property
    def neighbours(self) -> Mapping[Node, tuple[Node, ...]]:
        """The nodes adjacent to each node."""
        return {node: tuple(adjacent) for node, adjacent in self.graph.adjacency()}

    @cached_property
    def rooted(self) -> RootedTree:
        """The canonical rooting: at the node adjacent to the smallest leaf."""
        if len(self.leaves) == 2:
            return RootedTree.of(0, [(0, leaf, None) for leaf in self.leaves])
        least_leaf = min(self.leaves)
        return self.rooted_at(next(iter(self.neighbours[least_leaf]), least_leaf))

    @cached_property
    def splits(self) -> frozenset[Cluster]:
        """The internal edges, each named by the leaves on the side without the smallest leaf."""
        tree = self.rooted
        return frozenset(tree.cluster[node] for node in tree.parent if isinstance(node, int))

    def distances_from(self, node: Node) -> Mapping[Node, int]:
        """Return the graph distance from one node to each node."""
        return nx.single_source_shortest_path_length(self.graph, node)

    def rooted_at(self, root: Node, away_from: Node | None = None) -> RootedTree:
        """Return the tree rooted at `root`, without the branch towards `away_from`."""
        edges: list[Edge] = []
        queue = [(root, away_from)]
        for node, parent in queue:
            for child in self.neighbours[node]:
                if child != parent:
                    edges.append((node, child, None))
                    queue.append((child, node))
        return RootedTree.of(root, edges)

    def newick(self) -> str:
        """Return the text of the canonical rooting."""
        return self.rooted.newick()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UnrootedTree) and self.rooted == other.rooted

    def __hash__(self) -> int:
        return hash(self.rooted)

    def __str__(self) -> str:
        return self.newick()

    def __repr__(self) -> str:
        return f"read_unrooted({self.newick()!r})"


def unroot(tree: RootedTree) -> UnrootedTree:
    """Return the unrooted topology, without lengths, dead ends or nodes of degree 2.

    >>> from hgtref.paper.trees import read_rooted
    >>> print(unroot(read_rooted("((d,c),(b,a));")))
    (a,b,(c,d));
    """
    tree = tree.restricted(tree.leaves)
    graph: nx.Graph[Node] = nx.Graph()
    graph.add_node(tree.root)
    graph.add_edges_from((tree.parent[node], node) for node in tree.nodes[1:])
    if len(root_children := tree.children[tree.root]) == 2:
        graph.remove_node(tree.root)
        graph.add_edge(root_children[0], root_children[1])
    return UnrootedTree(nx.freeze(graph))
