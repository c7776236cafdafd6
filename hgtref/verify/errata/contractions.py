"""Errata of §4, and of its use of §3."""

import math
from fractions import Fraction

from hgtref.paper.beyond.dependent_edges import dependent_conservation_bound
from hgtref.paper.contractions import lemma06_initial_pruning as lemma6
from hgtref.paper.contractions.def14_pruning import is_pruning, size
from hgtref.paper.contractions.lemma05_median_graph_distances import graph_metric
from hgtref.paper.contractions.prop4_unrooted_copies import find_copy_at, find_roots_by_brute_force
from hgtref.paper.contractions.theorem1_cherry_picking import pick_cherries
from hgtref.paper.distortions.lemma03_conserved_subtrees import is_conserved
from hgtref.paper.distortions.lemma04_root_uniqueness import copy_roots
from hgtref.paper.distortions.prop2_finding_copies import find_diluted_copy
from hgtref.paper.model.def04_transfer_process import Transfer, apply_transfers, find_closed_edges
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.model.def07_contraction import worst_contraction
from hgtref.paper.trees import RootedTree, read_rooted, read_unrooted, unroot
from hgtref.verify.errata.record import (
    Counterexample,
    ExampleTree,
    Interpretation,
    Severity,
    erratum,
)


@erratum(
    "E2",
    "prop3",
    Severity.GAP,
    where="The proof of Proposition 3, where it applies Lemma 4",
    title="In an unrooted gene a copy can have several roots",
    problem="Lemma 4 holds for rooted trees, but the proof applies it to unrooted ones. There a "
    "copy can be rooted at any node where another branch meets the path between its two halves.",
    correction="Each rooting of the gene gives at most one root, and all roots lie on one path. "
    "In Theorem 1 a gene votes on two trees only if each has exactly one root in it.",
    inherited_by="theorem1",
)
def count_unrooted_roots() -> Counterexample:
    """Find the roots of a cherry in an unrooted quartet, and in each of its rootings."""
    pattern, gene = read_rooted("(a,b);"), read_unrooted("((a,c),b,d);")
    roots = sorted(find_roots_by_brute_force(pattern, gene))
    rootings = [gene.rooted_at(node) for node in gene.neighbours if isinstance(node, int)]
    max_root_count = max(len(copy_roots(pattern, rooting)) for rooting in rootings)
    copies = [gene.rooted_at(root).spanning("ab") for root in roots]
    return Counterexample(
        f"Search for {pattern} in the unrooted tree {gene}",
        Interpretation(len(roots) <= 1, f"its copies have {len(roots)} roots"),
        Interpretation(max_root_count <= 1, f"no rooting gives more than {max_root_count}"),
        [
            ExampleTree(f"Copy {number}", gene, highlighted=[copy])
            for number, copy in enumerate(copies, start=1)
        ],
        "The path from a to b is a copy of their cherry, rooted at either internal node.",
    )


@erratum(
    "E3",
    "prop4",
    Severity.SLIP,
    where="The proof of Proposition 4",
    title="The search can answer for the wrong node",
    problem="Proposition 2 finds a copy anywhere below the node that it is given, while "
    "Proposition 4 promises one that is rooted at that node.",
    correction="Accept a copy only if its root is the queried node.",
    inherited_by="theorem1",
)
def query_node_above_copy() -> Counterexample:
    """Query a node that is adjacent to the root of the only copy."""
    pattern, gene = read_rooted("(a,b);"), read_unrooted("((a,b),c,d);")
    (node,) = gene.neighbours["c"]
    exists = node in find_roots_by_brute_force(pattern, gene)
    rootings = (gene.rooted_at(node, away_from=other) for other in gene.neighbours[node])
    printed = next(filter(None, (find_diluted_copy(pattern, tree) for tree in rootings)), None)
    adopted = find_copy_at(pattern, gene, node)
    return Counterexample(
        f"Query {pattern} at the node adjacent to c in {gene} No copy is rooted there.",
        Interpretation(
            (printed is not None) == exists, f"the search returns {printed or 'nothing'}"
        ),
        Interpretation(
            (adopted is not None) == exists, f"the search returns {adopted or 'nothing'}"
        ),
        [ExampleTree("Gene tree", gene, highlighted=[printed] if printed else [])],
        "Queried at the node adjacent to c, the published search returns this copy.",
    )


@erratum(
    "E6",
    "prop3",
    Severity.GAP,
    where="The proof of Proposition 3, where it applies Lemma 3",
    title="A subtree with no recipient can still be contracted away",
    problem="Lemma 3 excludes only recipients. But a donor splits its edge in two, and both parts "
    "may be shorter than ε, so a contraction can lose an edge that received no transfer.",
    correction="For contractions, an edge is open if it has neither a recipient nor a donor.",
    inherited_by="theorem1",
)
def contract_donor_edge() -> Counterexample:
    """Place a donor in a conserved clade, and search the contraction for a copy of the clade."""
    species = read_rooted("(((a:1,b:1):1,(c:1,d:1):1):1,(e:2,f:2):1);")
    events = [Transfer(Fraction(3, 2), recipient=frozenset("e"), donor=frozenset("ab"))]
    history = apply_transfers(species, events)
    gene = worst_contraction(history.gene_tree, Fraction(3, 5))
    clade = subtree_below(species, species.mrca("a", "c"))
    has_copy = bool(find_roots_by_brute_force(clade, gene))

    def interpret_lemma(donors: bool) -> Interpretation:
        conserved = is_conserved(history, clade.root, donors=donors)
        return Interpretation(
            has_copy or not conserved,
            f"the clade abcd counts as {'conserved' if conserved else 'lost'}, "
            f"and has {'a' if has_copy else 'no'} copy",
        )

    return Counterexample(
        f"In {species} e receives a transfer from the middle of the edge above a and b. With "
        f"ε = 0.6 the contraction can be {gene}",
        interpret_lemma(donors=False),
        interpret_lemma(donors=True),
        [
            ExampleTree("Species tree", species, events, [clade]),
            ExampleTree("Gene tree", history.gene_tree),
            ExampleTree("0.6-contraction", gene),
        ],
        "The highlighted clade has no recipient, but the contraction loses its cherry a, b.",
    )


@erratum(
    "E11",
    "theorem1",
    Severity.FALSE,
    where="The problem statement and Theorem 1",
    title="Cherry picking cannot find the root",
    problem="The problem asks for the rooted topology, but neither the input nor the algorithm "
    "has a root. The model allows λ = 0, and then species trees that differ only in the root give "
    "the same input.",
    correction="Theorem 1 returns the unrooted topology.",
)
def reroot_species_tree() -> Counterexample:
    """Run the algorithm on transfer-free genes of two rootings of one tree."""
    trees = [read_rooted("((a:1,b:1):1,(c:1,d:1):1);"), read_rooted("(((a:1,b:1):1,c:2):1,d:3);")]
    genes = [worst_contraction(apply_transfers(tree, []).gene_tree, 0) for tree in trees]
    estimates = [pick_cherries([gene]).tree for gene in genes]
    return Counterexample(
        f"The species trees {trees[0]} and {trees[1]} at λ = 0.",
        Interpretation(genes[0] != genes[1], f"every gene of either is {genes[0]}"),
        Interpretation(
            estimates == [unroot(tree) for tree in trees],
            f"the algorithm returns {estimates[0]} for both",
        ),
        [
            ExampleTree("One species tree", trees[0]),
            ExampleTree("Another species tree", trees[1]),
            ExampleTree("Every gene of either", genes[0]),
        ],
        "Two rooted species trees give the same unrooted input.",
    )


@erratum(
    "E12",
    "prop3",
    Severity.GAP,
    where="The proof of Proposition 3",
    title="Once donors count, edges are not independent",
    problem="The proof treats open edges as a percolation, where each edge is independent of the "
    "others. But contractions need edges free of donors too (E6), and one transfer closes two "
    "edges at once.",
    correction="Any m edges are all closed with probability at most (2a)^(m/2), where "
    "a = λ_max·τ_max. That gives Lemma 3 without independence, for a up to 8.1e-7.",
    inherited_by="theorem1",
)
def close_two_edges() -> Counterexample:
    """Enumerate the transfers of one epoch, and sum the rates of those that close two edges."""
    species, rate = read_rooted("((a:1,b:1):1,(c:1,d:1):1);"), 1e-8
    histories = {
        recipient + donor: apply_transfers(
            species, [Transfer(Fraction(3, 2), frozenset(recipient), frozenset(donor))]
        )
        for recipient in "abcd"
        for donor in "abcd"
    }
    closed_sets = [find_closed_edges(species, h.transfers, donors=True) for h in histories.values()]

    def compute_closing_probability(edges: str) -> float:
        """Return the probability that any of `edges` closes. Each transfer has rate λ/4."""
        return -math.expm1(-rate / 4 * sum(not closed.isdisjoint(edges) for closed in closed_sets))

    first, second, either = map(compute_closing_probability, ("a", "c", "ac"))
    both, product = first + second - either, first * second
    loss_probability = 1 - dependent_conservation_bound(rate)
    return Counterexample(
        f"The edges above a and c in {species} at λ = 1e-8.",
        Interpretation(
            both <= product, f"both close with probability {both:.1g}, not {product:.1g}"
        ),
        Interpretation(
            both <= 2 * rate and either <= loss_probability < 1,
            f"that is at most 2a = {2 * rate:.1g}, and any node is conserved with probability "
            f"at least {1 - loss_probability:.3f}",
        ),
        [
            ExampleTree("Species tree", species, histories["ac"].transfers),
            ExampleTree("Gene tree", histories["ac"].gene_tree),
        ],
        "One transfer closes the edges above both a and c.",
    )


@erratum(
    "E14",
    "def14",
    Severity.TYPO,
    where="Definition 14",
    title="The first pruning is not a pruning",
    problem="The definition requires D > 0, but the proof of Theorem 1 starts from a 0-pruning.",
    correction="Allow D = 0.",
)
def prune_to_leaves() -> Counterexample:
    """Test the initial state of Theorem 1 against the definition."""
    species = read_unrooted("(a,b,(c,d));")
    forest = [RootedTree.of(leaf) for leaf in sorted(species.leaves)]
    is_valid, edge_count = is_pruning(forest, species), size(forest)
    return Counterexample(
        f"The four leaves of {species} as in step 1 of Theorem 1.",
        Interpretation(is_valid and edge_count > 0, f"they have D = {edge_count} edges"),
        Interpretation(is_valid, f"they are {'a' if is_valid else 'no'} {edge_count}-pruning"),
        [ExampleTree("Species tree", species, highlighted=forest)],
        "The initial forest has four trees and no edge.",
    )


@erratum(
    "E15",
    "lemma6",
    Severity.TYPO,
    where="Lemma 6",
    title="The cherries of three species overlap",
    problem="In the unrooted tree on three species all three pairs are cherries. They share edges, "
    "so they are not a pruning.",
    correction="Lemma 6 needs four species or more.",
)
def pick_three_cherries() -> Counterexample:
    """Build the initial pruning of three species."""
    species = read_unrooted("(a,b,c);")
    metric = graph_metric(species)
    cherries = " ".join(map(str, lemma6.initial_pruning(metric)))
    is_excluded = not lemma6.hypothesis_holds(metric, species)
    return Counterexample(
        f"The unrooted species tree {species} with exact distances.",
        Interpretation(lemma6.conclusion_holds(metric, species), f"the forest is {cherries}"),
        Interpretation(is_excluded, f"the lemma {'does not apply' if is_excluded else 'applies'}"),
        [
            ExampleTree(
                f"The cherry {', '.join(pair)}",
                species,
                highlighted=[species.rooted.spanning(pair)],
            )
            for pair in ("ab", "bc")
        ],
        "Two of the three cherries. They share the edge to b.",
    )
