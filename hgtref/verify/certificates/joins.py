"""Certificates of Lemmas 2 and 6, and of one step of Theorems 1 and 2."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product

from hgtref.paper.contractions import lemma06_initial_pruning as lemma6
from hgtref.paper.contractions.def14_pruning import is_pruning
from hgtref.paper.contractions.lemma05_median_graph_distances import graph_metric_is_accurate
from hgtref.paper.distortions import lemma02_building_truncation as lemma2
from hgtref.paper.distortions.lemma01_median_distances import metric_is_accurate
from hgtref.paper.distortions.theorem2_single_linkage import link_clusters
from hgtref.paper.model.def02_species_metric import is_metric_of, leaf_metric, ordered
from hgtref.paper.model.species_trees import taxon_names
from hgtref.paper.trees import Node, Number, RootedTree, UnrootedTree, join, read_rooted
from hgtref.paper.trees.unrooted import unroot
from hgtref.verify.check import CheckConfig, Outcome, certificate, change_constant, drop_hypothesis
from hgtref.verify.methods.enumeration import check_all_cases, list_unrooted_shapes
from hgtref.verify.methods.symbolic import SymbolicPath, check_all_reals

_TRIPLES = [read_rooted(text) for text in ("((a,b),c);", "((a,c),b);", "(a,(b,c));")]
_MAX_NEIGHBOURHOOD_TIPS = 6
"""The number of nodes at distance 2 from a node of a cubic tree."""


def _declare_species(path: SymbolicPath, topology: RootedTree) -> tuple[RootedTree, Number, Number]:
    """Return a dated triple, the age of its cherry and the length of its internal edge."""
    age, gap = path.declare_real("cherry_age"), path.declare_real("internal_edge")
    lengths = {
        node: gap if isinstance(node, int) else age + gap if parent == topology.root else age
        for node, parent in topology.parent.items()
    }
    return topology.with_lengths(lengths), age, gap


@certificate(
    "lemma2",
    conclusion="On any species tree, single linkage on an accurate estimate builds a truncation.",
    false_variants=[
        change_constant("Any ε < 1.1·μ·τ_min is allowed.", max_epsilon=Fraction(11, 10))
    ],
)
def certify_single_linkage(_: CheckConfig, max_epsilon: Fraction = Fraction(1, 2)) -> Outcome:
    """Check that the lemma holds on three leaves, for all real lengths, estimates, d0 and ε.

    z3 enumerates every execution path of `metric_is_accurate`, `build_truncation` and
    `is_truncation`. On each, the result is a truncation, and a pair that is not the cherry is
    beyond the stopping distance or strictly farther apart than the cherry.
    """

    def holds(path: SymbolicPath, topology: RootedTree) -> bool | None:
        species, age, gap = _declare_species(path, topology)
        threshold, epsilon = path.declare_real("d0"), path.declare_real("epsilon")
        estimate = {
            pair: path.declare_real("d_" + "".join(pair)) for pair in combinations("abc", 2)
        }
        if not (
            0 <= epsilon < threshold
            and epsilon < age * max_epsilon
            and epsilon < gap * max_epsilon
            and metric_is_accurate(estimate, species, threshold, epsilon)
        ):
            return None
        (cherry,) = (ordered(*leaves) for leaves in species.cluster.values() if len(leaves) == 2)
        return lemma2.conclusion_holds(estimate, species, threshold, epsilon) and all(
            distance > threshold - epsilon or distance > estimate[cherry]
            for pair, distance in estimate.items()
            if pair != cherry
        )

    return check_all_reals(_TRIPLES, holds, "execution paths, for the three rooted triples")


@certificate(
    "theorem2",
    conclusion="If the medians meet equations (2) and (3), every join of the algorithm is a clade, "
    "for any ε < μ·τ_min. Proposition 1, which gives those equations, is tested and not certified.",
    proves_statement=False,
    false_variants=[
        change_constant("Any ε < 1.1·μ·τ_min is allowed.", max_epsilon=Fraction(11, 10))
    ],
)
def certify_linkage_step(_: CheckConfig, max_epsilon: Fraction = Fraction(1)) -> Outcome:
    """Check that `link_clusters` joins the siblings first among three clusters, for all lengths.

    z3 enumerates every execution path, for all real times and every ε-distortion with ε < μ·τ_min.
    """

    def holds(path: SymbolicPath, topology: RootedTree) -> bool | None:
        species, age, gap = _declare_species(path, topology)
        epsilon = path.declare_real("epsilon")
        gene = topology.with_lengths(
            {
                node: path.declare_real("length_" + "".join(sorted(topology.cluster[node])))
                for node in topology.nodes[1:]
            }
        )
        is_small = 0 <= epsilon < age * max_epsilon and epsilon < gap * max_epsilon
        if not (is_small and is_metric_of(leaf_metric(species), gene, epsilon)):
            return None
        return link_clusters([gene]).tree == topology

    return check_all_reals(_TRIPLES, holds, "execution paths, for the three rooted triples")


def _list_neighbourhoods(min_taxa: int) -> list[UnrootedTree]:
    """Return the unrooted binary shapes that include every radius-2 neighbourhood of a node."""
    shapes = list_unrooted_shapes(_MAX_NEIGHBOURHOOD_TIPS)
    return [tree for tree in shapes if len(tree.leaves) >= min_taxa]


@certificate(
    "lemma6",
    conclusion="On any unrooted binary tree with four or more leaves, the pairs at estimated "
    "distance 2 are a pruning with two edges per cherry.",
    false_variants=[
        drop_hypothesis("Three species are allowed.", min_taxa=3),
        change_constant("The estimate is accurate only for d0 = 1.", max_distance=1),
    ],
)
def certify_cherries(_: CheckConfig, min_taxa: int = 4, max_distance: int = 2) -> Outcome:
    """Check that the lemma holds on every shape with 4 to 6 leaves, for all real estimates.

    z3 enumerates every execution path of `graph_metric_is_accurate`, `initial_pruning` and
    `is_pruning`. These shapes include every radius-2 neighbourhood of a node in a larger tree.
    """

    def holds(path: SymbolicPath, species: UnrootedTree) -> bool | None:
        pairs = combinations(sorted(species.leaves), 2)
        estimate = {pair: path.declare_real("d_" + "".join(pair)) for pair in pairs}
        if not graph_metric_is_accurate(estimate, species, max_distance):
            return None
        return lemma6.conclusion_holds(estimate, species)

    return check_all_reals(_list_neighbourhoods(min_taxa), holds, "execution paths")


def _iter_expansions(tree: UnrootedTree) -> Iterator[tuple[UnrootedTree, list[RootedTree]]]:
    """Yield `tree` with each leaf kept or replaced by a cherry, and the pruning of these parts."""
    leaves = sorted(tree.leaves)
    for is_cherry in product((False, True), repeat=len(leaves)):
        parts: dict[Node, RootedTree] = {
            leaf: join(*(RootedTree.of(leaf + name) for name in taxon_names(2)))
            if is_expanded
            else RootedTree.of(leaf)
            for leaf, is_expanded in zip(leaves, is_cherry, strict=True)
        }
        forest = list(parts.values())
        for node in reversed(tree.rooted.nodes):
            if children := tree.rooted.children[node]:
                parts[node] = join(*(parts[child] for child in children))
        yield unroot(parts[tree.rooted.root]), forest


@certificate(
    "theorem1",
    conclusion="If the medians meet equations (14) and (15), every step keeps a pruning, and the "
    "algorithm returns the unrooted tree. Proposition 3, which gives those equations, is tested "
    "and not certified.",
    proves_statement=False,
    false_variants=[change_constant("Roots at distance 3 are joined.", join_distance=3)],
)
def certify_picking_step(_: CheckConfig, join_distance: int = lemma6.CHERRY_DISTANCE) -> Outcome:
    """Check that joining two trees of a pruning keeps a pruning exactly if their roots are 2 apart.

    This covers every unrooted shape with 4 to 6 parts, each part a leaf or a cherry.
    """

    def holds(shape: UnrootedTree, species: UnrootedTree, forest: list[RootedTree]) -> bool:
        names = sorted(shape.leaves)
        for (first, left), (second, right) in combinations(zip(names, forest, strict=True), 2):
            joined = [join(left, right), *(part for part in forest if part not in (left, right))]
            is_joined = shape.distances_from(first)[second] == join_distance
            if is_pruning(joined, species) != is_joined:
                return False
        return True

    cases = (
        (shape, *expansion)
        for shape in _list_neighbourhoods(min_taxa=4)
        for expansion in _iter_expansions(shape)
    )
    return check_all_cases(cases, holds, "every pair of parts of each pruning")
