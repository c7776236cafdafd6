"""Errata of §3."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import combinations, combinations_with_replacement

from hgtref.paper.distortions import prop1_deep_distances as prop1
from hgtref.paper.distortions.claim1_clear_path import clear_path_bound, path_is_clear
from hgtref.paper.distortions.def10_truncation import is_truncation
from hgtref.paper.distortions.def12_diluted_containment import contains_diluted
from hgtref.paper.distortions.lemma02_building_truncation import (
    build_truncation,
    predicted_clusters,
)
from hgtref.paper.distortions.lemma03_conserved_subtrees import is_conserved
from hgtref.paper.distortions.prop2_finding_copies import find_diluted_copy
from hgtref.paper.model.def02_species_metric import leaf_metric
from hgtref.paper.model.def04_transfer_process import Transfer, apply_transfers
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval
from hgtref.paper.model.species_trees import balanced_tree
from hgtref.paper.trees import Cluster, Number, read_rooted
from hgtref.verify.errata.printed_search import search_as_published
from hgtref.verify.errata.record import (
    UNCHECKED_SYMBOL,
    Counterexample,
    ExampleTree,
    Interpretation,
    Severity,
    erratum,
)
from hgtref.verify.errata.uneven_heights import compute_failure_lower_bound


@erratum(
    "E1",
    "prop2",
    Severity.SLIP,
    where="The proof of Proposition 2, step 3",
    title="The search misses a tree in itself",
    problem="Let G be the set of great-grandchildren of a pattern node. Step 3 tries to match the "
    "subsets of G of size exactly |G| − 1. If G is empty there is no such subset, so the node is "
    "never matched. The statement also asks for equal leaf sets, which its callers do not have.",
    correction="Try the subsets of size max(|G| − 1, 0). The gene may have other leaves too, and a "
    "polytomy in it is never resolved to make a match.",
    inherited_by="prop4 theorem1 theorem2",
)
def search_cherry_in_itself() -> Counterexample:
    """Run the published and the corrected search on a cherry."""
    tree = read_rooted("(a,b);")
    exists = contains_diluted(tree, tree)
    printed = search_as_published(tree, tree, get_subset_size=lambda count: count - 1)
    adopted = find_diluted_copy(tree, tree)
    return Counterexample(
        f"Search for {tree} in itself.",
        Interpretation(printed == exists, f"the search finds {'a' if printed else 'no'} copy"),
        Interpretation((adopted is not None) == exists, f"the search finds {adopted}"),
        [ExampleTree("Pattern", tree), ExampleTree("Gene tree", tree, highlighted=[tree])],
        "The root has no great-grandchildren, so the published search misses the highlighted copy.",
    )


def _format_clusters(clusters: Iterable[Cluster]) -> str:
    names = sorted("".join(sorted(cluster)) for cluster in clusters if len(cluster) > 1)
    return "{" + ", ".join(names) + "}"


@erratum(
    "E7",
    "lemma2",
    Severity.SLIP,
    where="The proof of Lemma 2, equation (5)",
    title="Equation (5) names the wrong clusters",
    problem="Equation (5) says that single linkage builds exactly the clusters of the species tree "
    "in which the minimum estimated distance between two leaves is at most d0 − ε. But one close "
    "pair then admits every cluster that contains it, up to the whole tree. The maximum is wrong "
    "too: it excludes clusters that single linkage builds.",
    correction="Take the minimum over the pairs that have one leaf under each of the cluster's two "
    "children.",
    inherited_by="theorem2",
)
def evaluate_equation_5() -> Counterexample:
    """Compare three forms of equation (5) with single linkage, at two thresholds."""
    species, epsilon = read_rooted("((a:1,b:1):1,c:2);"), Fraction(1, 5)
    gene = read_rooted("((a:0.8,b:1.2):1,c:2);")
    estimate = leaf_metric(gene)

    def run_linkage(threshold: int) -> str:
        forest = build_truncation(estimate, threshold + epsilon, epsilon)
        return _format_clusters(cluster for tree in forest for cluster in tree.cluster.values())

    def select_clusters(extremum: Callable[[Iterable[Number]], Number], threshold: int) -> str:
        return _format_clusters(
            cluster
            for cluster in species.cluster.values()
            if len(cluster) > 1
            and extremum(estimate[pair] for pair in combinations(sorted(cluster), 2)) <= threshold
        )

    expected = [run_linkage(3), run_linkage(4)]
    by_minimum, by_maximum = select_clusters(min, 3), select_clusters(max, 4)
    corrected = [
        _format_clusters(predicted_clusters(estimate, species, threshold + epsilon, epsilon))
        for threshold in (3, 4)
    ]
    return Counterexample(
        f"For {species} the distorted gene {gene} gives the estimates 2, 3.8 and 4.2. Single "
        f"linkage builds {expected[0]} up to distance 3, and {expected[1]} up to 4.",
        Interpretation(
            by_minimum == expected[0] or by_maximum == expected[1],
            f"the minimum gives {by_minimum} at 3, and the maximum {by_maximum} at 4",
        ),
        Interpretation(corrected == expected, f"it gives {corrected[0]} and {corrected[1]}"),
        [
            ExampleTree("Species tree", species),
            ExampleTree("Distorted gene tree", gene, highlighted=[gene.spanning("ab")]),
        ],
        "The close pair a, b is in the root's cluster too, so the minimum admits that cluster.",
    )


@erratum(
    "E8",
    "def10",
    Severity.TYPO,
    where="Definition 10",
    title="No forest is a truncation",
    problem="The condition on the MRCAs of trees i and j is required for i ≤ j, and for i = j it "
    "says that a node differs from itself. Also, ε > 0 excludes the exact input that Theorem 2 "
    "allows.",
    correction="Require it for i < j, and allow ε = 0.",
    note=UNCHECKED_SYMBOL,
)
def truncate_cherry() -> Counterexample:
    """Test the two leaves of a cherry against both forms of the definition."""
    species = read_rooted("(a:1,b:1);")
    forest = [species.spanning("a"), species.spanning("b")]
    pairs = combinations_with_replacement([tree.root for tree in forest], 2)
    violations = [f"({u}, {v})" for u, v in pairs if species.mrca(u, v) in (u, v)]
    adopted = is_truncation(forest, species, reach=1, epsilon=0)
    return Counterexample(
        f"Truncate {species} at D = 1, into its two leaves.",
        Interpretation(not violations, f"the condition fails for {' and '.join(violations)}"),
        Interpretation(adopted, f"the leaves are {'a' if adopted else 'no'} (1, 0)-truncation"),
        [ExampleTree("Species tree", species, highlighted=forest)],
        "Each leaf is one tree of the forest, and fails the printed condition against itself.",
    )


@erratum(
    "E9",
    "prop1",
    Severity.FALSE,
    where="Proposition 1, long distances",
    title="The long-distance bound fails for nodes at very different heights",
    problem="Traced back to the height of a deep node, a leaf's lineage has a long time in which "
    "to be transferred from that node's diluted subtree. However small the rate, a tall enough "
    "tree gives this a constant probability.",
    correction="The heights of the two nodes differ by at most a constant. Theorem 2 needs "
    "τ_max + ε/μ.",
    inherited_by="theorem2",
)
def transfer_into_distant_leaf() -> Counterexample:
    """Build a gene tree that violates the bound, and bound the probability of such genes."""
    species, max_distance, leaf = balanced_tree(16), 2, "t16"
    node = species.children[species.root][0]
    events = [Transfer(Fraction(7, 2), recipient=frozenset([leaf]), donor=frozenset(["t01"]))]
    history = apply_transfers(species, events)
    gene, pattern = history.gene_tree, subtree_below(species, node)
    is_violated = is_conserved(history, node) and not prop1.copies_are_accurate(
        species, node, leaf, gene, max_distance, epsilon=0
    )
    rates, allowed_error = (1e-3, 1e-4, 1e-5), 0.03
    printed = [compute_failure_lower_bound(rate, height=round(0.7 / rate)) for rate in rates]
    adopted = [
        prop1.gene_error_bound(Bounds(Interval(1, 1), Interval(0, rate)), max_distance)
        for rate in rates
    ]
    return Counterexample(
        "In the complete unit tree with H + 1 levels, take one child of the root and a leaf under "
        f"the other, with d0 = 2 and η = {allowed_error}. The bound is H + 2. For H = 3, one "
        f"transfer puts the leaf at distance {gene.distance(leaf, 't01')} from a conserved copy. "
        "Now let H = 0.7/λ, for λ = 0.001, 0.0001 and 0.00001.",
        Interpretation(
            not is_violated or min(printed) <= allowed_error,
            "a gene fails with probability at least " + ", ".join(f"{p:.3f}" for p in printed),
        ),
        Interpretation(
            max(adopted) <= allowed_error and not prop1.hypothesis_holds(species, node, leaf, 2),
            "for nodes of similar height it is at most " + ", ".join(f"{p:.2g}" for p in adopted),
        ),
        [
            ExampleTree("Species tree", species, events, [pattern]),
            ExampleTree("Gene tree", gene, highlighted=[gene.spanning(pattern.leaves)]),
        ],
        "The highlighted clade is conserved, yet the distant leaf t16 ends up next to t01.",
    )


@erratum(
    "E13",
    "claim1",
    Severity.TYPO,
    where="Claim 1",
    title="The claim allows δ* = 0",
    problem="It is stated for all δ* < 1. At δ* = 0 it says that a path has no transfer with "
    "probability 1, which no positive rate gives.",
    correction="It holds for all δ* > 0.",
    note=UNCHECKED_SYMBOL,
)
def transfer_onto_short_path() -> Counterexample:
    """Sum the rates of the transfers that touch one edge."""
    species, rate = read_rooted("(a:1,b:1);"), 1e-9
    histories = [
        apply_transfers(species, [Transfer(Fraction(1, 2), frozenset(recipient), frozenset(donor))])
        for recipient in "ab"
        for donor in "ab"
    ]
    touching = [h for h in histories if not path_is_clear(h.transfers, frozenset("a"), 0, 1)]
    clear = math.exp(-len(touching) * rate / 2)  # Each recipient and donor pair has rate λ/2.
    bound = clear_path_bound(rate, duration=1)
    return Counterexample(
        f"The edge above a in {species} at λ = 1e-9.",
        Interpretation(clear >= 1, f"it has a transfer with probability {1 - clear:.1g}, not 0"),
        Interpretation(clear >= bound, f"the claim holds for δ* = {1 - bound:.1g}"),
        [
            ExampleTree("Species tree", species, touching[0].transfers),
            ExampleTree("Gene tree", touching[0].gene_tree),
        ],
        "This history has positive probability at every positive rate.",
    )
