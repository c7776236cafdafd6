"""Proposition 4 for every node of a gene at once, in time O(n) for each node of the pattern.

A directed edge (p, r) of the gene represents the rooted tree beyond it: r and every node reachable
from r without passing p. For each pattern node, the search stores the directed edges beyond which
it can be embedded, for each position that it can have in a 3-ball: centre, child or grandchild.

The sets of a node follow from those of its children by two operations. `find_branchings` returns
the directed edges whose head has two distinct outgoing edges, one in each set, and
`extend_upstream` adds every directed edge that leads to one of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from hgtref.paper.distortions.def11_diluted_subtree import require_binary
from hgtref.paper.trees import Node, RootedTree, UnrootedTree

type DirectedEdge = tuple[Node, Node]
type DirectedEdges = frozenset[DirectedEdge]


@dataclass(frozen=True)
class Copies:
    """The embeddings of one pattern node in one gene.

    In a "complete" embedding no great-grandchild of the ball's centre is dropped below the node.
    In a "diluted" embedding one may be.
    """

    roots: frozenset[Node]
    """The gene nodes at which copies of the subtree below it are rooted."""
    centre: DirectedEdges
    complete_child: DirectedEdges
    diluted_child: DirectedEdges
    complete_grandchild: DirectedEdges
    diluted_grandchild: DirectedEdges


class GeneSearch:
    """The search of one unrooted gene for patterns that are built bottom up."""

    def __init__(self, gene: UnrootedTree) -> None:
        self.gene = gene
        self._outgoing: Mapping[Node, DirectedEdges] = {
            node: frozenset((node, other) for other in adjacent)
            for node, adjacent in gene.neighbours.items()
            if isinstance(node, int)
        }

    def find_branchings(self, left: DirectedEdges, right: DirectedEdges) -> set[DirectedEdge]:
        """Return the edges whose head has distinct outgoing edges in `left` and in `right`."""
        result = set()
        for head, outgoing in self._outgoing.items():
            if (lefts := outgoing & left) and (rights := outgoing & right):
                union = lefts | rights
                if len(union) == 1:
                    continue
                for reverse in outgoing:  # Each set needs its own edge, other than this one.
                    if lefts != {reverse} != rights and len(union) - (reverse in union) > 1:
                        result.add((reverse[1], head))
        return result

    def extend_upstream(self, edges: set[DirectedEdge]) -> DirectedEdges:
        """Return `edges`, with every directed edge that leads to one of them."""
        result = set(edges)
        queue = list(edges)
        visit_count: dict[Node, int] = {}
        for tail, head in queue:
            visit_count[tail] = visit_count.get(tail, 0) + 1
            if visit_count[tail] <= 2:  # Two outgoing edges already add every incoming edge.
                for predecessor in self.gene.neighbours[tail]:
                    if predecessor != head and (predecessor, tail) not in result:
                        result.add((predecessor, tail))
                        queue.append((predecessor, tail))
        return frozenset(result)

    def match_leaf(self, label: str) -> Copies:
        """Return the sets of a leaf: in every position, the edges directed towards it."""
        roots = {label} & self.gene.leaves
        towards = self.extend_upstream(
            {(n, leaf) for leaf in roots for n in self.gene.neighbours[leaf]}
        )
        return Copies(frozenset(roots), towards, towards, towards, towards, towards)

    def match_join(self, left: Copies, right: Copies) -> Copies:
        """Return the sets of a node, given those of its children."""
        at_root = self.find_branchings(left.diluted_child, right.complete_child)
        at_root |= self.find_branchings(left.complete_child, right.diluted_child)
        diluted = self.find_branchings(left.diluted_grandchild, right.complete_grandchild)
        diluted |= self.find_branchings(left.complete_grandchild, right.diluted_grandchild)
        return Copies(
            roots=frozenset(head for _, head in at_root),
            centre=self.extend_upstream(at_root),
            complete_child=self.extend_upstream(
                self.find_branchings(left.complete_grandchild, right.complete_grandchild)
            ),
            diluted_child=self.extend_upstream(diluted),
            complete_grandchild=self.extend_upstream(
                self.find_branchings(left.centre, right.centre)
            ),
            diluted_grandchild=left.centre | right.centre,
        )

    def match_pattern(self, pattern: RootedTree) -> Copies:
        """Return the sets of the root of a binary pattern."""
        require_binary(pattern)
        copies: dict[Node, Copies] = {}
        for node in reversed(pattern.nodes):
            if isinstance(node, str):
                copies[node] = self.match_leaf(node)
            else:
                copies[node] = self.match_join(*map(copies.pop, pattern.children[node]))
        return copies[pattern.root]


def unrooted_copy_roots(pattern: RootedTree, gene: UnrootedTree) -> frozenset[Node]:
    """Return each gene node at which a copy of a diluted subtree of `pattern` is rooted.

    >>> from hgtref.paper.trees import read_rooted, read_unrooted
    >>> gene = read_unrooted("((a,b),c,d);")
    >>> [len(unrooted_copy_roots(read_rooted(text), gene)) for text in ("(a,b);", "(a,c);")]
    [1, 2]
    """
    return GeneSearch(gene).match_pattern(pattern).roots
