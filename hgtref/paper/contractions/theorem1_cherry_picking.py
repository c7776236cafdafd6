"""Theorem 1 (Daskalakis and Roch, §2.2 and §4.4): the species tree from unrooted topologies alone.

Keep a pruning, which starts as the leaves. Find two of its trees whose roots are at median graph
distance 2, join them, and locate the new root in each gene by its diluted copies. With
ε < τ_min·μ_min and a small constant rate of transfer, O(log n) genes suffice.

Uses Propositions 3 and 4, Lemma 6 and Definition 14. The result is unrooted (erratum E11), so it is
complete once three trees remain, and the paper's last join needs no vote.

Choices that the paper leaves open:

- A gene votes on a pair only if each of the two trees has exactly one root in it (E2).
- Medians are lower medians, and the smallest pair of names goes first (see `agglomeration`).
- A pair is not joined while one of its trees has a second candidate sibling. Under the paper's
  event that never happens; it does when genes are evenly split, or unresolved.
- When no pair can be joined, the algorithm terminates early and returns the current pruning.

Beyond the paper, a gene may lack species, and votes where it can:

- It is searched for each tree restricted to the species that it has.
- Missing species shorten paths, so a median of 2 might only mean that whatever lies between the
  two roots is missing from half of the voters. So for each other tree that is wholly missing from
  at least half of them, the voters that do have it, if any, must also give a median of 2.

On complete genes these two rules do nothing.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Protocol

from hgtref._core.termination import TerminationReason
from hgtref.paper.contractions.lemma06_initial_pruning import CHERRY_DISTANCE
from hgtref.paper.contractions.prop3_deep_graph_distances import compute_percolation_error
from hgtref.paper.contractions.root_sets import GeneSearch
from hgtref.paper.distortions.agglomeration import Step, taxa_of
from hgtref.paper.distortions.concentration import all_medians_bound
from hgtref.paper.model.def02_species_metric import Pair
from hgtref.paper.model.def08_bounded_rates import Bounds
from hgtref.paper.trees import Node, RootedTree, UnrootedTree, join, unroot
from hgtref.paper.trees.numbers import median


@dataclass(frozen=True)
class Picking:
    """The outcome of the algorithm."""

    pruning: tuple[RootedTree, ...]
    """The trees at the end, in order of their names: at most three, unless it terminated early."""
    steps: tuple[Step, ...]
    """The joins, in order."""
    stall: TerminationReason | None
    """The reason for early termination, or None."""

    @property
    def tree(self) -> UnrootedTree:
        """The trees of the pruning joined at one node (step 3), which may be a polytomy."""
        return unroot(join(*self.pruning))

    @property
    def branches(self) -> int:
        """The number of internal branches in an unrooted binary tree on these species."""
        return max(sum(len(tree.leaves) for tree in self.pruning) - 3, 0)

    @property
    def resolved(self) -> int:
        """The number of internal branches in `tree`."""
        return len(self.steps)


class RootSet(Protocol):
    """The result of searching one gene for one tree of the pruning."""

    @property
    def roots(self) -> Collection[Node]:
        """The gene nodes at which a copy is rooted."""


class RootSearch(Protocol):
    """The search of step 2(d) in one gene. `GeneSearch` is the paper's."""

    def match_leaf(self, label: str, /) -> RootSet:
        """Return the result for a leaf."""

    def match_join(self, left: Any, right: Any, /) -> RootSet:
        """Return the result for a node, given those for its children."""


type _SearchFactory = Callable[[UnrootedTree], RootSearch]


@dataclass(frozen=True)
class _Part:
    """One tree of the pruning."""

    tree: RootedTree
    copies: Mapping[int, RootSet]
    """For each gene that has any of the tree's species."""

    @cached_property
    def roots(self) -> Mapping[int, Node]:
        """The root, in each gene that has exactly one."""
        return {i: root for i, c in self.copies.items() if len(c.roots) == 1 for root in c.roots}


class _Pruning:
    """The algorithm's state: the trees by name, and the votes on each pair whose median is 2."""

    def __init__(self, genes: Sequence[UnrootedTree], make_search: _SearchFactory) -> None:
        """Start from the leaves (step 1)."""
        self.genes = genes
        self.searches = [make_search(gene) for gene in genes]
        self.parts: dict[str, _Part] = {}
        self.candidates: dict[str, dict[str, dict[int, int]]] = {}
        for taxon in taxa_of(genes):
            gene_indices = (i for i, gene in enumerate(genes) if taxon in gene.leaves)
            copies = {i: self.searches[i].match_leaf(taxon) for i in gene_indices}
            self.add_part(_Part(RootedTree.of(taxon), copies))

    def is_confirmed(self, first: str, second: str, incomplete: Sequence[_Part]) -> bool:
        """Return True if a median of 2 also holds among the voters that have each rare tree."""
        votes = self.candidates[first][second]
        for part in incomplete:
            subset_votes = [vote for index, vote in votes.items() if index in part.copies]
            if 0 < 2 * len(subset_votes) <= len(votes) and median(subset_votes) != CHERRY_DISTANCE:
                return False
        return True

    def choose_pair(self) -> Pair | TerminationReason:
        """Return the next pair to join, or the reason why there is none (step 2(a))."""
        incomplete = [part for part in self.parts.values() if len(part.copies) < len(self.searches)]

        @cache
        def get_siblings(name: str) -> list[str]:
            return [
                other
                for other in self.candidates[name]
                if self.is_confirmed(name, other, incomplete)
            ]

        for name in sorted(self.parts):
            if len(get_siblings(name)) == 1 and get_siblings(get_siblings(name)[0]) == [name]:
                return name, get_siblings(name)[0]
        return (
            TerminationReason.AMBIGUOUS
            if any(map(get_siblings, self.parts))
            else TerminationReason.NO_CHERRY
        )

    def join_pair(self, first: str, second: str) -> Step:
        """Replace two trees by their join (steps 2(b) to 2(d))."""
        voter_count = len(self.candidates[first][second])
        left, right = self.remove_part(first), self.remove_part(second)
        copies = {**left.copies, **right.copies}  # A gene with only one side keeps that side's.
        for index in left.copies.keys() & right.copies.keys():
            copies[index] = self.searches[index].match_join(left.copies[index], right.copies[index])
        self.add_part(_Part(join(left.tree, right.tree), copies))
        return Step(left.tree, right.tree, CHERRY_DISTANCE, voter_count)

    def remove_part(self, name: str) -> _Part:
        """Remove a tree and the votes on it."""
        for other in self.candidates.pop(name):
            del self.candidates[other][name]
        return self.parts.pop(name)

    def add_part(self, new_part: _Part) -> None:
        """Insert a tree, and compute its root's distance to every other root (step 2(e))."""
        name = min(new_part.tree.leaves)
        distances = {i: self.genes[i].distances_from(r) for i, r in new_part.roots.items()}
        self.candidates[name] = {}
        for other, part in self.parts.items():
            votes = {i: distances[i][root] for i, root in part.roots.items() if i in distances}
            if median(votes.values()) == CHERRY_DISTANCE:
                self.candidates[name][other] = self.candidates[other][name] = votes
        self.parts[name] = new_part


def pick_cherries(
    genes: Sequence[UnrootedTree], *, make_search: _SearchFactory = GeneSearch
) -> Picking:
    """Reconstruct the unrooted species tree from unrooted gene tree topologies.

    Parameters
    ----------
    genes : sequence of UnrootedTree
        Contracted gene trees (Definition 7).
    make_search : callable
        Builds the search of step 2(d) for one gene. Defaults to Proposition 4.

    Raises
    ------
    InputError
        If `genes` is empty.

    Examples
    --------
    The first gene misplaces b, and the second d:

    >>> from hgtref.paper.trees import read_unrooted
    >>> texts = ["(a,c,(d,(b,e)));", "((a,d),b,(c,e));", "(a,b,(c,(d,e)));"]
    >>> print(pick_cherries([read_unrooted(text) for text in texts]).stall)
    no two of the remaining subtrees are siblings in at least half of their genes
    >>> print(pick_cherries([read_unrooted(text) for text in texts + 2 * texts[2:]]).tree)
    (a,b,(c,(d,e)));
    """
    pruning = _Pruning(genes, make_search)
    steps = []
    reason = None
    while len(pruning.parts) > 3 and reason is None:  # Step 2.
        choice = pruning.choose_pair()
        if isinstance(choice, TerminationReason):
            reason = choice
        else:
            steps.append(pruning.join_pair(*choice))
    trees = tuple(pruning.parts[name].tree for name in sorted(pruning.parts))
    return Picking(trees, tuple(steps), reason)


def is_recovered(species: RootedTree, genes: Sequence[UnrootedTree]) -> bool:
    """Return True if the theorem's event holds: the algorithm returns the unrooted topology."""
    return pick_cherries(genes).tree == unroot(species)


def vote_error_bound(bounds: Bounds, levels: int | None = None) -> float:
    """Return Proposition 3's `compute_percolation_error` at d0 = 2."""
    return compute_percolation_error(bounds, CHERRY_DISTANCE, levels)


def median_count(taxon_count: int) -> int:
    """Return how many medians the union bound covers: one for each pair of full subtrees."""
    return math.comb(2 * (2 * taxon_count - 3), 2)


def compute_recovery_bound(
    bounds: Bounds, taxon_count: int, gene_count: int, levels: int | None = None
) -> float:
    """Return the paper's argument's lower bound on the probability of `is_recovered`.

    It shares the assumption of `compute_percolation_error`. `levels` is as in Lemma 3.
    """
    return all_medians_bound(
        vote_error_bound(bounds, levels), gene_count, median_count(taxon_count)
    )
