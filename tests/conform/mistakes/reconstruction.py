"""Mutants of the operations that reconstruct a species tree."""

import math
from collections import Counter
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, product

from hgtref.paper.contractions.root_sets import unrooted_copy_roots
from hgtref.paper.model.def02_species_metric import leaf_metric, ordered
from hgtref.paper.trees import RootedTree, join, unroot
from tests.conform.mistakes.copies import list_copy_leaves
from tests.conform.mistakes.model import compute_distance, get_sort_key, serialize_topology
from tests.conform.mistakes.registry import declare_mutations, register_mutants

MEDIAN = declare_mutations("""
    upper-median: The median of an even number of values is the upper middle one.
    averaged-median: The median of an even number of values is the mean of the middle two.
    mean: The mean is used in place of the median.
    absent-is-far: A gene that cannot vote votes for +∞.
""")
declare_mutations("""
    no-votes-is-zero: The median of no values is 0.
    last-tie: Among equally good pairs, the greatest goes first.
    e7-closest-pair: Erratum E7. Equation (5) takes the minimum over all pairs in a cluster.
    e7-farthest-pair: Erratum E7. Equation (5) takes the maximum over all pairs in a cluster.
    e8-same-tree-twice: Erratum E8. A truncation's condition on two trees is asked of one tree too.
    e8-positive-epsilon: Erratum E8. A truncation needs ε > 0.
    strict-reach: A distance exactly on the threshold counts as beyond it.
    reach-alone: The threshold leaves out ε.
    complete-linkage: The distance between clusters is that of their farthest pair.
    unfaithful: The trees of a truncation need only have the right leaves.
    cut-anywhere: A truncation may cut the tree at any heights.
    e14-positive-size: Erratum E14. A pruning must have at least one edge.
    clades-only: The trees of a pruning must be clades under one rooting.
    overlap: The trees of a pruning may share leaves.
    leaves-disjoint: The trees of an edge-disjoint pruning may not share a leaf.
    at-most-two: A median below 2 counts as siblings too.
    inherited-distances: Theorem 2 takes a cluster's distances from its leaves, not from copies.
    greatest-leaf: Theorem 2 measures from the greatest leaf in any copy.
    least-leaf-anyway: A subtree is located by its least leaf, with no search for a copy.
    unrestricted-pattern: A gene that lacks species is searched for the whole pattern.
    guesses: When no pair qualifies, the algorithm joins the least pair instead of stalling.
    e2-any-root-votes: Erratum E2. A gene with several roots votes with one of them.
    e11-rooted-result: Erratum E11. Theorem 1 goes on joining until one rooted tree is left.
    e11-three-cherries: Erratum E11. The pairs at distance 2 are taken to be disjoint.
    contested-cherry: Theorem 1 joins a pair although one of its trees has another partner.
    unconfirmed: Theorem 1 trusts a median of 2 although a third tree is absent from the voters.
    topologies-always: The median tree ignores lengths even when every gene has them.
    closest-pair-joined: The closest pair is joined, with no correction by the row sums.
    unresolved-votes: A gene that leaves a quartet unresolved votes for its first topology.
    first-shape-wins: A tied quartet goes to its first topology.
""")


def compute_median(mutation, votes):
    """Return the median of the genes' votes, where None is an abstention."""
    values = sorted(math.inf if v is None else v for v in votes)
    if mutation != "absent-is-far":
        values = values[: len(values) - votes.count(None)]
    if not values:
        return 0 if mutation == "no-votes-is-zero" else math.inf
    values.sort(key=get_sort_key(mutation))
    low, high = values[(len(values) - 1) // 2], values[len(values) // 2]
    if mutation == "mean":
        return Fraction(sum(values), len(values))
    return {"upper-median": high, "averaged-median": (low + high) / 2}.get(mutation, low)


def list_labels(genes):
    return sorted({leaf for gene in genes for leaf in gene.leaves})


def compute_medians(mutation, genes, measure):
    return {
        (u, v): compute_median(
            mutation, [measure(g, u, v) if {u, v} <= g.leaves else None for g in genes]
        )
        for u, v in combinations(list_labels(genes), 2)
    }


def select_best_pair(mutation, scores):
    """Return the pair with the least score."""
    best = min(scores.values(), key=get_sort_key(mutation))
    return (max if mutation == "last-tie" else min)(pair for pair in scores if scores[pair] == best)


def make_singletons(labels):
    return {label: RootedTree.of(label) for label in labels}


def join_trees(forest, first, second):
    forest[first] = join(forest[first], forest.pop(second))
    return first, second


@register_mutants(*MEDIAN, "no-votes-is-zero", "clocklike-genes")
def median_distances(mutation, genes):
    return compute_medians(
        mutation, genes, lambda gene, u, v: compute_distance(mutation, gene, u, v)
    )


@register_mutants(*MEDIAN, "no-votes-is-zero")
def median_graph_distances(mutation, genes):
    return compute_medians(mutation, genes, lambda gene, u, v: gene.distances_from(u)[v])


@register_mutants(*MEDIAN, "at-most-two", "e11-three-cherries")
def cherries(mutation, genes):
    sibling_distances = (1, 2) if mutation == "at-most-two" else (2,)
    pairs = []
    for pair, value in median_graph_distances(mutation, genes).items():
        if value in sibling_distances and not (
            mutation == "e11-three-cherries" and set(pair) & set(sum(pairs, ()))
        ):
            pairs.append(pair)
    return pairs


def is_near(mutation, value, reach, epsilon):
    threshold = reach if mutation == "reach-alone" else reach - epsilon
    return value < threshold if mutation == "strict-reach" else value <= threshold


@register_mutants(
    "e8-same-tree-twice",
    "e8-positive-epsilon",
    "strict-reach",
    "reach-alone",
    "unfaithful",
    "cut-anywhere",
)
def is_truncation(mutation, forest, species, reach, epsilon):
    if sorted(leaf for tree in forest for leaf in tree.leaves) != sorted(species.leaves):
        return False
    if mutation == "e8-same-tree-twice" or (mutation == "e8-positive-epsilon" and epsilon == 0):
        return False
    tree_of = {leaf: tree for tree in forest for leaf in tree.leaves}
    conditions = (
        is_near(mutation, d, reach, 0)
        if tree_of[u] is tree_of[v]
        else not is_near(mutation, d, reach, 2 * epsilon)
        for (u, v), d in leaf_metric(species).items()
    )
    faithful = (
        serialize_topology(t.suppressed()) == serialize_topology(species.restricted(t.leaves))
        for t in forest
    )
    return (
        reach > epsilon
        and all(tree.leaves in species.node_of for tree in forest)
        and (mutation == "cut-anywhere" or all(conditions))
        and (mutation == "unfaithful" or all(faithful))
    )


def list_cross_distances(distances, first, second):
    return [distances[ordered(u, v)] for u, v in product(first, second)]


@register_mutants("strict-reach", "reach-alone", "complete-linkage", "last-tie")
def build_truncation(mutation, distances, reach, epsilon):
    forest = make_singletons(sorted({label for pair in distances for label in pair}))
    link = max if mutation == "complete-linkage" else min
    while len(forest) > 1:
        scores = {
            (a, b): link(list_cross_distances(distances, forest[a].leaves, forest[b].leaves))
            for a, b in combinations(forest, 2)
        }
        if not is_near(mutation, min(scores.values()), reach, epsilon):
            break
        join_trees(forest, *select_best_pair(mutation, scores))
    return forest.values()


@register_mutants("e7-closest-pair", "e7-farthest-pair", "strict-reach", "reach-alone")
def truncation_clusters(mutation, distances, species, reach, epsilon):
    def compute_width(node):
        inside = [distances[pair] for pair in combinations(sorted(species.cluster[node]), 2)]
        right = min(
            list_cross_distances(distances, *(species.cluster[n] for n in species.children[node]))
        )
        return {"e7-closest-pair": min(inside), "e7-farthest-pair": max(inside)}.get(
            mutation, right
        )

    return [
        species.cluster[node]
        for node in species.nodes
        if isinstance(node, str) or is_near(mutation, compute_width(node), reach, epsilon)
    ]


@register_mutants("e14-positive-size", "clades-only", "overlap", "shapes-only", "unfaithful")
def is_pruning(mutation, forest, species):
    def get_canonical_form(tree):
        return (
            tree.leaves
            if mutation == "unfaithful"
            else serialize_topology(tree, labels=mutation != "shapes-only")
        )

    sides = {
        get_canonical_form(side)
        for node, others in species.neighbours.items()
        for side in (species.rooted_at(node, away_from=neighbour) for neighbour in others)
        if side.is_binary
        and not (mutation == "clades-only" and min(species.leaves) in side.leaves and side.parent)
    }
    leaves = [leaf for tree in forest for leaf in tree.leaves]
    return (
        all(get_canonical_form(tree) in sides for tree in forest)
        and (len(leaves) == len(set(leaves)) or mutation == "overlap")
        and (any(tree.parent for tree in forest) or mutation != "e14-positive-size")
    )


@register_mutants("leaves-disjoint", "clades-only", "overlap", "unfaithful")
def is_edge_disjoint_pruning(mutation, forest, species):
    with_edges = [tree for tree in forest if tree.parent or mutation == "leaves-disjoint"]
    return is_pruning(mutation, with_edges, species) and all(
        is_pruning(mutation, [tree], species) for tree in forest
    )


@lru_cache(2**12)
def restrict_tree(tree, labels):
    shared = tree.leaves & labels
    return tree.restricted(shared) if shared else None


def list_patterns(mutation, tree, genes):
    whole = mutation == "unrestricted-pattern"
    return [tree if whole else restrict_tree(tree, gene.leaves) for gene in genes]


@register_mutants(
    *MEDIAN,
    "last-tie",
    "inherited-distances",
    "greatest-leaf",
    "least-leaf-anyway",
    "unrestricted-pattern",
    "guesses",
)
def theorem2(mutation, genes, list_copy_leaves=list_copy_leaves):
    forest, joins = make_singletons(list_labels(genes)), []
    between_leaves = median_distances(None, genes) if mutation == "inherited-distances" else None

    def find_representative(pattern, gene):
        if pattern and mutation == "least-leaf-anyway":
            return min(pattern.leaves)
        candidates = list_copy_leaves(pattern, gene) if pattern else []
        return (max if mutation == "greatest-leaf" else min)(candidates, default=None)

    @lru_cache(None)
    def list_representatives(tree):
        return list(
            map(find_representative, list_patterns(mutation, tree, genes), genes, strict=True)
        )

    @lru_cache(None)
    def compute_score(tree_a, tree_b):
        if between_leaves:
            return min(list_cross_distances(between_leaves, tree_a.leaves, tree_b.leaves))
        pairs = zip(genes, list_representatives(tree_a), list_representatives(tree_b), strict=True)
        return compute_median(
            mutation, [gene.distance(u, v) if u and v else None for gene, u, v in pairs]
        )

    while len(forest) > 1:
        scores = {(a, b): compute_score(forest[a], forest[b]) for a, b in combinations(forest, 2)}
        if min(scores.values()) == math.inf and mutation != "guesses":
            return {"tree": join(*forest.values()), "joins": joins, "stall": "no_votes"}
        joins.append(join_trees(forest, *select_best_pair(mutation, scores)))
    return {"tree": forest.popitem()[1], "joins": joins, "stall": None}


@lru_cache(2**12)
def list_root_distances(find_roots, pattern, gene):
    """Return each root of a pattern, as its distances to the gene's leaves."""
    labels = sorted(gene.leaves)
    tables = (gene.distances_from(root) for root in find_roots(pattern, gene))
    return sorted([table[label] for label in labels] for table in tables)


@register_mutants(
    *MEDIAN,
    "last-tie",
    "at-most-two",
    "unrestricted-pattern",
    "guesses",
    "e2-any-root-votes",
    "e11-rooted-result",
    "contested-cherry",
    "unconfirmed",
)
def theorem1(mutation, genes, find_roots=unrooted_copy_roots):
    forest, joins, stall = make_singletons(list_labels(genes)), [], None
    sibling_distances = (0, 1, 2) if mutation == "at-most-two" else (2,)

    @lru_cache(None)
    def list_unique_roots(tree):
        pairs = zip(list_patterns(mutation, tree, genes), genes, strict=True)
        candidates = [
            list_root_distances(find_roots, pattern, gene) if pattern else []
            for pattern, gene in pairs
        ]
        return [
            r[0] if len(r) == 1 or (r and mutation == "e2-any-root-votes") else None
            for r in candidates
        ]

    def are_siblings(tree_a, tree_b):
        # Some leaf lies beyond either node, so their distance is the largest gap in distances.
        votes = [
            max(abs(x - y) for x, y in zip(u, v, strict=True)) if u and v else None
            for u, v in zip(list_unique_roots(tree_a), list_unique_roots(tree_b), strict=True)
        ]
        if compute_median(mutation, votes) not in sibling_distances:
            return False
        voters = [(g, vote) for g, vote in zip(genes, votes, strict=True) if vote is not None]
        subsets = ([v for g, v in voters if g.leaves & third.leaves] for third in forest.values())
        scarce = [votes for votes in subsets if 0 < 2 * len(votes) <= len(voters)]
        return mutation == "unconfirmed" or all(
            compute_median(mutation, votes) in sibling_distances for votes in scarce
        )

    while len(forest) > 3 and not stall:
        pairs = [(a, b) for a, b in combinations(forest, 2) if are_siblings(forest[a], forest[b])]
        partners = Counter(name for pair in pairs for name in pair)
        sole = [(a, b) for a, b in pairs if partners[a] == partners[b] == 1]
        choices = {"contested-cherry": pairs, "guesses": sole or [list(forest)[:2]]}.get(
            mutation, sole
        )
        if choices:
            joins.append(join_trees(forest, *(max if mutation == "last-tie" else min)(choices)))
        else:
            stall = "ambiguous" if pairs else "no_cherry"
    while len(forest) > 1 and not stall and mutation == "e11-rooted-result":
        joins.append(join_trees(forest, *list(forest)[:2]))
    return {"tree": unroot(join(*forest.values())), "joins": joins, "stall": stall}


def join_neighbours(mutation, labels, distances):
    forest, d = make_singletons(labels), dict(distances)
    while len(forest) > 3:
        total = {a: sum(list_cross_distances(d, [a], forest.keys() - {a})) for a in forest}
        weight = mutation != "closest-pair-joined"
        scores = {
            (a, b): (len(forest) - 2) * d[a, b] - weight * (total[a] + total[b])
            for a, b in combinations(forest, 2)
        }
        a, b = join_trees(forest, *select_best_pair(mutation, scores))
        for c in forest.keys() - {a}:
            d[ordered(a, c)] = (sum(list_cross_distances(d, [a, b], [c])) - d[a, b]) / 2
    return unroot(join(*forest.values()))


@register_mutants(
    *MEDIAN, "no-votes-is-zero", "last-tie", "topologies-always", "closest-pair-joined"
)
def median_tree(mutation, genes):
    if all(gene.has_lengths for gene in genes) and mutation != "topologies-always":
        values = median_distances(mutation, genes)
    else:
        values = median_graph_distances(mutation, [unroot(gene) for gene in genes])
    largest = max((value for value in values.values() if value < math.inf), default=0)
    return join_neighbours(
        mutation, list_labels(genes), {p: min(v, largest) for p, v in values.items()}
    )


@register_mutants("unresolved-votes", "first-shape-wins", "last-tie", "closest-pair-joined")
def quartet_tree(mutation, genes):
    labels = list_labels(genes)
    separation = dict.fromkeys(combinations(labels, 2), 0)
    for a, *others in combinations(labels, 4):
        quartet, votes = {a, *others}, dict.fromkeys(others, 0)
        for gene in (gene for gene in genes if quartet <= gene.leaves):
            sides = [side for split in gene.splits if len(side := split & quartet) == 2]
            if sides:
                votes[max(sides[0] if a in sides[0] else quartet - sides[0])] += 1
            elif mutation == "unresolved-votes":
                votes[others[0]] += 1
        best = [partner for partner in others if votes[partner] == max(votes.values())]
        decided = len(best) == 1 or mutation == "first-shape-wins"
        for u, v in combinations(sorted(quartet), 2):
            separation[u, v] += 3 * len({u, v} & {a, best[0]}) % 6 if decided else 2
    return join_neighbours(mutation, labels, separation)
