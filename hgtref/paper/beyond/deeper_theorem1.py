"""Proposition 4 and Theorem 1 with deeper dilution.

A gene votes only on patterns that have exactly one root in it (erratum E2). Deeper dilution does
not carry over as it stands: at depth 5 a conserved subtree can have two roots, as
`two_roots` shows. It carries over with one change: a copy of a pattern is a copy of a
diluted subtree of each of its two children, on different branches of the copy's root.

Two such copies share a leaf under each grandchild. So the image of a child, which is the median of
two shared leaves under it and one under its sibling, is the same in both, and the roots are the
internal nodes of the path between the two images. If both children have an open diluted subtree and
their own edges are open, that path has one internal node, as Proposition 3 needs. An edge is open
if it has neither a recipient nor a donor (E6), so the caveat of E12 applies here too.

The search keeps a weight for each directed edge (tail, head) of the gene tree: that of the heaviest
agreeing set of tips in the rooted tree that starts at head and does not contain tail.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import itemgetter

from hgtref.paper.beyond.deeper_dilution import is_majority, iter_diluted_copies, validate_depth
from hgtref.paper.contractions import theorem1_cherry_picking
from hgtref.paper.distortions.def11_diluted_subtree import require_binary
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.trees import Node, RootedTree, UnrootedTree

type DirectedEdge = tuple[Node, Node]
type EdgeWeights = Mapping[DirectedEdge, int]


@dataclass(frozen=True)
class Copies:
    """The search state of one pattern node in one gene tree."""

    roots: frozenset[Node]
    """The gene nodes at which copies of the pattern are rooted."""
    weights: Sequence[EdgeWeights]
    """Entry j holds the positive weights when the tips are j levels below the node.

    In entry 0 the node is itself a checkpoint, of weight 1.
    """


@dataclass(frozen=True)
class GeneSearch:
    """The search of one unrooted gene tree, for patterns that are built from the leaves up."""

    gene: UnrootedTree
    depth: int

    def match_leaf(self, label: str) -> Copies:
        """Return the state of a pattern that is one leaf."""
        present = self.gene.leaves & {label}
        edges = [(tail, leaf) for leaf in present for tail in self.gene.neighbours[leaf]]
        weights = [self._propagate((edge, 2**j) for edge in edges) for j in range(self.depth)]
        return Copies(present, weights)

    def match_join(self, left: Copies, right: Copies) -> Copies:
        """Return the state of a pattern node, given those of its children."""
        majorities = (
            {edge: weight for edge, weight in side.items() if is_majority(weight, self.depth)}
            for side in (left.weights[-1], right.weights[-1])
        )
        weights = [self._propagate((edge, 1) for edge, _ in self._iter_joins(*majorities))]
        for j in range(self.depth - 1):  # Between checkpoints, either child may be dropped.
            sides = left.weights[j], right.weights[j]
            joins = self._iter_joins(*sides)
            weights.append(self._propagate(chain(joins, *(side.items() for side in sides))))
        roots = (head for (_, head), _ in self._iter_joins(left.weights[0], right.weights[0]))
        return Copies(frozenset(roots), weights)

    def _iter_joins(
        self, left: EdgeWeights, right: EdgeWeights
    ) -> Iterator[tuple[DirectedEdge, int]]:
        """Yield each edge whose head has the two sides on two other edges, with their weight."""
        for (head, to_left), left_weight in left.items():
            others = [node for node in self.gene.neighbours[head] if node != to_left]
            for to_right in others:
                if (head, to_right) in right:
                    weight = left_weight + right[head, to_right]
                    yield from (((tail, head), weight) for tail in others if tail != to_right)

    def _propagate(self, sources: Iterable[tuple[DirectedEdge, int]]) -> EdgeWeights:
        """Give each edge the greatest weight of any source edge that it leads to."""
        weights: dict[DirectedEdge, int] = {}
        for source, weight in sorted(sources, key=itemgetter(1), reverse=True):
            stack = [source]
            while stack:
                tail, head = edge = stack.pop()
                if edge not in weights:
                    weights[edge] = weight
                    stack += ((node, tail) for node in self.gene.neighbours[tail] if node != head)
        return weights


def find_copy_roots(pattern: RootedTree, gene: UnrootedTree, depth: int) -> frozenset[Node]:
    """Return each node of `gene` at which a copy of `pattern` is rooted.

    Raises
    ------
    InputError
        If `pattern` is not binary, or `depth` is less than 1.

    Examples
    --------
    >>> from hgtref.paper.trees import read_rooted, read_unrooted
    >>> gene = read_unrooted("((a,b),c,d);")
    >>> [len(find_copy_roots(read_rooted(text), gene, 5)) for text in ("(a,b);", "(a,c);")]
    [1, 2]
    """
    require_binary(pattern)
    validate_depth(depth)
    search = GeneSearch(gene, depth)
    copies: dict[Node, Copies] = {}
    for node in reversed(pattern.nodes):
        children = map(copies.pop, pattern.children[node])
        copies[node] = (
            search.match_leaf(node) if isinstance(node, str) else search.match_join(*children)
        )
    return copies[pattern.root].roots


def find_roots_by_brute_force(pattern: RootedTree, gene: UnrootedTree, depth: int) -> set[Node]:
    """Return what `find_copy_roots` does, by trying every diluted subtree at every node."""
    if isinstance(pattern.root, str):
        return set(pattern.leaves & gene.leaves)
    children = [subtree_below(pattern, child) for child in pattern.children[pattern.root]]
    roots: set[Node] = set()
    for root in gene.neighbours.keys() - gene.leaves:
        branches = [gene.rooted_at(node, away_from=root) for node in gene.neighbours[root]]
        lefts, rights = (
            {branch.root for branch in branches if any(iter_diluted_copies(child, branch, depth))}
            for child in children
        )
        if any(left != right for left in lefts for right in rights):
            roots.add(root)
    return roots


def pick_cherries(genes: Sequence[UnrootedTree], depth: int) -> theorem1_cherry_picking.Picking:
    """Run Theorem 1's algorithm with checkpoints `depth` levels apart.

    Parameters
    ----------
    genes : sequence of UnrootedTree
        Unrooted gene tree topologies.
    depth : int
        The dilution depth, at least 1.
    """
    validate_depth(depth)
    return theorem1_cherry_picking.pick_cherries(
        genes, make_search=partial(GeneSearch, depth=depth)
    )
