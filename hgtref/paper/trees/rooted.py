"""Rooted, leaf-labelled trees, with or without edge lengths."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import networkx as nx

from hgtref.errors import InputError
from hgtref.paper.trees.numbers import Number, number_text

type Node = str | int
"""A leaf is its label. Any other node is an integer, which means something only in its tree."""
type Cluster = frozenset[str]
"""The leaves below a node: the portable name of that node, and of the edge above it."""
type Edge = tuple[Node, Node, Number | None]
"""A parent, a child, and the length between them if there is one."""

PLAIN_LABEL = r"[A-Za-z0-9_.\-]+"


@dataclass(frozen=True, eq=False, repr=False)
class RootedTree:
    """An immutable rooted tree. Build one with `read_rooted`, `RootedTree.of` or `join`.

    An edge is named by its lower node. Children are ordered by their smallest leaf label. Trees
    are equal when they have the same topology, labels and lengths, whatever their internal nodes'
    ids. A tree derived from another keeps the ids of the nodes that they share.

    >>> tree = RootedTree.of(0, [(0, "c", 2), (0, 1, 1), (1, "b", 1), (1, "a", 1)])
    >>> print(tree)
    ((a:1,b:1):1,c:2);
    >>> tree.mrca("a", "b"), tree.distance("a", "c")
    (1, 4)
    """

    graph: nx.DiGraph[Node]
    root: Node

    @classmethod
    def of(cls, root: Node, edges: Iterable[Edge] = ()) -> RootedTree:
        """Build a tree from its edges.

        Parameters
        ----------
        root : str or int
            The root node.
        edges : iterable of (parent, child, length)
            The edges, in any order. A length may be None.

        Raises
        ------
        InputError
            If the edges do not form a tree below `root`, or a leaf has children.
        """
        graph: nx.DiGraph[Node] = nx.DiGraph()
        graph.add_node(root)
        seen = {root}
        for parent, child, length in edges:
            if child in seen:
                raise InputError(f"{child!r} appears twice in one tree")
            if isinstance(parent, str):
                raise InputError(f"the leaf {parent!r} cannot have children")
            seen.add(child)
            graph.add_edge(parent, child, length=length)
        tree = cls(nx.freeze(graph), root)
        if len(tree.children) != len(graph):
            raise InputError("`edges` has nodes that are not reachable from `root`")
        return tree

    @cached_property
    def children(self) -> Mapping[Node, tuple[Node, ...]]:
        """Each node's children, in canonical order; those with no leaf below come last."""
        successors = dict(self.graph.adjacency())
        level_order = [self.root]
        for node in level_order:
            level_order.extend(successors[node])
        children: dict[Node, tuple[Node, ...]] = {}
        key: dict[Node, tuple[bool, str]] = {}
        for node in reversed(level_order):
            children[node] = child_nodes = tuple(sorted(successors[node], key=key.__getitem__))
            key[node] = key[child_nodes[0]] if child_nodes else (isinstance(node, int), str(node))
        return children

    @cached_property
    def parent(self) -> Mapping[Node, Node]:
        """The parent of each node but the root."""
        return {child: node for node, child_nodes in self.children.items() for child in child_nodes}

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """Every node, in preorder: reversed, each comes after its descendants."""
        return tuple(self.descendants(self.root))

    @cached_property
    def leaves(self) -> Cluster:
        """The leaf labels."""
        return frozenset(node for node in self.children if isinstance(node, str))

    @cached_property
    def length(self) -> Mapping[Node, Number]:
        """The length of the edge above each node that has one."""
        edges: Iterable[Edge] = self.graph.edges(data="length")
        return {child: length for _, child, length in edges if length is not None}

    @property
    def has_lengths(self) -> bool:
        """Whether every edge has a length."""
        return len(self.length) == len(self.parent)

    @property
    def is_binary(self) -> bool:
        """Whether every node but the leaves has two children."""
        return all(
            isinstance(n, str) or len(child_nodes) == 2 for n, child_nodes in self.children.items()
        )

    @cached_property
    def level(self) -> Mapping[Node, int]:
        """The number of edges from the root to each node."""
        level = {self.root: 0}
        for node in self.nodes[1:]:
            level[node] = level[self.parent[node]] + 1
        return level

    @cached_property
    def depth(self) -> Mapping[Node, Number]:
        """The length of the path from the root to each node."""
        if not self.has_lengths:
            raise InputError("the tree needs a length on every branch")
        depth: dict[Node, Number] = {self.root: 0}
        for node in self.nodes[1:]:
            depth[node] = depth[self.parent[node]] + self.length[node]
        return depth

    @cached_property
    def cluster(self) -> Mapping[Node, Cluster]:
        """The leaves below each node (A_v)."""
        cluster: dict[Node, Cluster] = {}
        for node in reversed(self.nodes):
            own_label = frozenset([node] if isinstance(node, str) else [])
            cluster[node] = own_label.union(*(cluster[child] for child in self.children[node]))
        return cluster

    @cached_property
    def node_of(self) -> Mapping[Cluster, Node]:
        """The lowest node with each cluster."""
        return {self.cluster[node]: node for node in self.nodes}

    @cached_property
    def _span(self) -> Mapping[Node, range]:
        """The positions in `nodes` of each node's descendants."""
        span: dict[Node, range] = {}
        for position, node in reversed(list(enumerate(self.nodes))):
            child_nodes = self.children[node]
            span[node] = range(
                position, span[child_nodes[-1]].stop if child_nodes else position + 1
            )
        return span

    def descendants(self, node: Node) -> Iterator[Node]:
        """Yield a node and everything below it, in preorder."""
        stack = [node]
        while stack:
            yield (node := stack.pop())
            stack.extend(reversed(self.children[node]))

    def edges(self) -> list[Edge]:
        """Return the edges, in preorder."""
        return [(self.parent[node], node, self.length.get(node)) for node in self.nodes[1:]]

    def is_ancestor(self, upper: Node, lower: Node) -> bool:
        """Return True if `upper` is on the path from the root to `lower`, ends included."""
        return self._span[lower].start in self._span[upper]

    def mrca(self, node: Node, *others: Node) -> Node:
        """Return the most recent common ancestor of the nodes."""
        for other in others:
            while not self.is_ancestor(node, other):
                node = self.parent[node]
        return node

    def path(self, first: Node, second: Node) -> list[Node]:
        """Return the edges between two nodes (p(u, v)): up from `first`, then up from `second`."""
        ancestor = self.mrca(first, second)
        edges = []
        for node in first, second:
            while node != ancestor:
                edges.append(node)
                node = self.parent[node]
        return edges

    def distance(self, first: Node, second: Node) -> Number:
        """Return the length of the path between two nodes."""
        ancestor = self.depth[self.mrca(first, second)]
        return (self.depth[first] - ancestor) + (self.depth[second] - ancestor)

    def induced(self, root: Node, nodes: Iterable[Node]) -> RootedTree:
        """Return the subtree on `root` and the given nodes, which must be connected to it."""
        descendants = (node for node in nodes if node != root)
        return RootedTree.of(root, ((self.parent[n], n, self.length.get(n)) for n in descendants))

    def spanning(self, nodes: Collection[Node], root: Node | None = None) -> RootedTree:
        """Return the paths from `root`, by default the nodes' MRCA, down to the nodes (T|L)."""
        root = self.mrca(*nodes) if root is None else root
        retained = {root: None}
        for node in nodes:
            while node not in retained:
                retained[node] = None
                node = self.parent[node]
        return self.induced(root, retained)

    def spliced(self, removed: Collection[Node]) -> RootedTree:
        """Return the tree without some internal nodes, whose children keep their depth."""
        parent_edge: dict[Node, tuple[Node, Number | None]] = {}
        for parent, node, length in self.edges():
            if parent in removed:
                parent, parent_length = parent_edge[parent]
                length = None if length is None or parent_length is None else parent_length + length
            parent_edge[node] = parent, length
        retained = (
            (parent, node, length)
            for node, (parent, length) in parent_edge.items()
            if node not in removed
        )
        return RootedTree.of(self.root, retained)

    def suppressed(self) -> RootedTree:
        """Return the tree without the nodes that have one parent and one child."""
        unifurcations = {node for node in self.parent if len(self.children[node]) == 1}
        return self.spliced(unifurcations) if unifurcations else self

    def restricted(self, leaves: Collection[str]) -> RootedTree:
        """Return the tree that some leaves span, with only its branching nodes."""
        return self.spanning(leaves).suppressed()

    def with_lengths(self, lengths: Mapping[Node, Number]) -> RootedTree:
        """Return the same tree with these lengths, and no others."""
        return RootedTree.of(
            self.root, ((parent, n, lengths.get(n)) for n, parent in self.parent.items())
        )

    def topology(self) -> RootedTree:
        """Return the same tree without lengths."""
        return self.with_lengths({})

    def newick(
        self, *, lengths: bool = True, children: Mapping[Node, Sequence[Node]] | None = None
    ) -> str:
        """Return the tree in Newick. A dead end is written `()`.

        Parameters
        ----------
        lengths : bool
            Whether to write edge lengths.
        children : mapping, optional
            The children of each internal node, in output order. Defaults to the canonical order.
        """
        children = children or self.children
        tokens: list[str] = []
        stack = [(self.root, False)]
        while stack:
            node, is_closing = stack.pop()
            if not is_closing and tokens and tokens[-1] != "(":
                tokens.append(",")
            if not is_closing and isinstance(node, int):
                tokens.append("(")
                stack.append((node, True))
                stack.extend((child, False) for child in reversed(children[node]))
                continue
            tokens.append(_format_label(node) if isinstance(node, str) else ")")
            if lengths and node in self.length:
                tokens.append(f":{number_text(self.length[node])}")
        return "".join(tokens) + ";"

    @cached_property
    def _identity(self) -> tuple[str, tuple[Number, ...]]:
        lengths = tuple(self.length.get(node, math.inf) for node in self.nodes)
        return self.newick(lengths=False), lengths

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RootedTree) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __str__(self) -> str:
        return self.newick()

    def __repr__(self) -> str:
        return f"read_rooted({self.newick()!r})"


def _format_label(label: str) -> str:
    return label if re.fullmatch(PLAIN_LABEL, label) else "'" + label.replace("'", "''") + "'"


def join(*trees: RootedTree) -> RootedTree:
    """Return the trees, their internal nodes given new ids, as the children of a new root.

    >>> print(join(RootedTree.of("c"), join(RootedTree.of("b"), RootedTree.of("a"))))
    ((a,b),c);
    """
    node_ids = count()
    root = next(node_ids)
    edges: list[Edge] = []
    for tree in trees:
        new_id: dict[Node, Node] = {
            n: n if isinstance(n, str) else next(node_ids) for n in tree.nodes
        }
        edges.append((root, new_id[tree.root], None))
        edges.extend(
            (new_id[parent], new_id[child], length) for parent, child, length in tree.edges()
        )
    return RootedTree.of(root, edges)
