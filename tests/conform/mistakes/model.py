"""Mutants of the operations on trees, transfers, contractions and distortions."""

from fractions import Fraction
from itertools import combinations, count

from hgtref.conform.json_values import write_number
from hgtref.conform.reference.model import resolve_edge_rates
from hgtref.paper.model.def02_species_metric import leaf_metric
from hgtref.paper.model.def07_contraction import contract as collapse
from hgtref.paper.trees import RootedTree, unroot
from tests.conform.mistakes.registry import declare_mutations, register_mutants

PHYLOGENY = declare_mutations("""
    any-depths: A species tree's leaves may be at different depths.
    any-degree: A species tree need not be binary.
    zero-times: An edge of a species tree may have length 0.
    equal-edges: Ultrametric is taken to mean that sibling edges are equally long.
""")
DISTANCE = declare_mutations("""
    clocklike-genes: A distance is twice the length from one leaf to the MRCA, as if ultrametric.
    through-the-root: A distance adds the two depths, without subtracting the part that they share.
""")
ISOMORPHISM = declare_mutations("""
    unary-nodes-count: Nodes with one parent and one child are not suppressed.
    unary-root-suppressed: A root with one child is suppressed too.
    root-ignored: Rooted trees are compared as unrooted ones.
    lengths-count: Trees with different lengths count as different.
    shapes-only: Trees are compared without their labels.
""")
TRANSFER = declare_mutations("""
    donor-moves: The donor's subtree moves to the recipient.
    listed-order: Transfers are applied in the order listed, not oldest first.
    time-from-present: A transfer's time is used as an age in the new lengths.
    donor-rate: The rest of the recipient's edge takes the donor's substitution rate.
    no-rates: Edge rates are ignored.
    self-transfer-node: A transfer within one edge leaves a node on it.
""")
PRUNING = declare_mutations("""
    e5-unpruned: Erratum E5. The raw outcome of the process is taken for the gene tree.
    stem-kept: Pruning keeps a root that has one child.
    lengths-not-added: Suppressing a node keeps only the lower of its two lengths.
""")
SPLITS = declare_mutations("""
    clusters-as-splits: A split is named by the leaves below it, not by its side without the least.
    root-edges-apart: The two edges at a root of degree 2 count as two edges of the unrooted tree.
""")
CONTRACTION = declare_mutations("""
    strict-epsilon: A length or an error of exactly ε counts as too large.
    short-pieces: A path through nodes of degree 2 collapses if any one of its edges is short.
    everything-collapses: Any inner edge may collapse, whatever its length.
""")
declare_mutations("""
    all-must-collapse: A contraction must collapse every short edge.
    new-splits: A contraction may have splits that the gene lacks.
    pruned-too-soon: The raw outcome is pruned as it is made.
    no-cap: A node may move by more than half of an edge that it touches.
    all-rise: Every inner node rises, and none sinks.
    full-epsilon: Nodes move by ε, not ε/2.
    error-by-edge: A distortion bounds the error of each edge, not of each path between leaves.
    any-topology: A distortion may change the rooted topology.
    one-sided-error: Only distances that grew count as errors.
""")


def serialize_topology(tree, labels=True):
    text = {}
    for node in reversed(tree.nodes):
        below = sorted(text[child] for child in tree.children[node])
        text[node] = f"({','.join(below)})" if below else str(node) * labels
    return text[tree.root]


def get_sort_key(mutation):
    """Return the key by which numbers are sorted."""
    return lambda number: str(write_number(number)) if mutation == "text-order" else number


def is_within(mutation, error, epsilon):
    return error < epsilon if mutation == "strict-epsilon" else error <= epsilon


def compute_distance(mutation, tree, u, v):
    upper, down = (tree.distance(leaf, tree.mrca(u, v)) for leaf in (u, v))
    mutated = {"clocklike-genes": 2 * upper, "through-the-root": tree.depth[u] + tree.depth[v]}
    return mutated.get(mutation, upper + down)


@register_mutants(*PHYLOGENY)
def is_species_phylogeny(mutation, tree):
    if len(tree.leaves) < 2 or not tree.has_lengths:
        return False
    level = len({tree.depth[leaf] for leaf in tree.leaves}) == 1
    if mutation == "equal-edges":
        level = all(len({tree.length[n] for n in below}) < 2 for below in tree.children.values())
    return (
        (level or mutation == "any-depths")
        and (tree.is_binary or mutation == "any-degree")
        and (all(tree.length.values()) or mutation == "zero-times")
    )


@register_mutants(*DISTANCE)
def leaf_distances(mutation, tree):
    return {
        pair: compute_distance(mutation, tree, *pair)
        for pair in combinations(sorted(tree.leaves), 2)
    }


@register_mutants(*ISOMORPHISM)
def leafsomorphic(mutation, first, second):
    def get_canonical_form(tree):
        match mutation:
            case "unary-nodes-count":
                return serialize_topology(tree)
            case "unary-root-suppressed":
                return serialize_topology(tree.restricted(tree.leaves))
            case "root-ignored":
                return unroot(tree)
            case "lengths-count":
                return tree.suppressed()
        return serialize_topology(tree.suppressed(), labels=mutation != "shapes-only")

    return get_canonical_form(first) == get_canonical_form(second)


@register_mutants(*TRANSFER, "pruned-too-soon")
def raw_history(mutation, species, transfers, edge_rates):
    rate = resolve_edge_rates(species, 1, [] if mutation == "no-rates" else edge_rates)
    parent, time, new_nodes = dict(species.parent), dict(species.depth), count(10**6)
    for event in (
        transfers
        if mutation == "listed-order"
        else sorted(transfers, key=lambda e: get_sort_key(mutation)(e.time))
    ):
        recipient, donor = species.node_of[event.recipient], species.node_of[event.donor]
        if mutation == "donor-moves":
            recipient, donor = donor, recipient
        if recipient == donor and mutation != "self-transfer-node":
            continue
        new_node = next(new_nodes)
        parent[new_node], rate[new_node], time[new_node] = parent[donor], rate[donor], event.time
        parent[donor] = parent[recipient] = new_node
        if mutation == "time-from-present":
            time[new_node] = max(species.depth.values()) - event.time
        if mutation == "donor-rate":
            rate[recipient] = rate[donor]
    edges = (
        (upper, node, (time[node] - time[upper]) * rate[node]) for node, upper in parent.items()
    )
    raw = RootedTree.of(species.root, edges)
    return prune(None, raw) if mutation == "pruned-too-soon" else raw


@register_mutants(*PRUNING)
def prune(mutation, history):
    if mutation == "e5-unpruned":
        return history
    tree = history.spanning(history.leaves, history.root if mutation == "stem-kept" else None)
    tree = tree.suppressed()
    return tree.with_lengths(history.length) if mutation == "lengths-not-added" else tree


@register_mutants(*TRANSFER[:-1], *PRUNING)
def apply_transfers(mutation, species, transfers, edge_rates):
    return prune(mutation, raw_history(mutation, species, transfers, edge_rates))


def collect_split_lengths(tree):
    """Return, for each split, the lengths of the edges of the rooted tree that make it up."""
    lengths_by_split = {}
    for node in tree.parent:
        below = tree.cluster[node]
        if 1 < len(below) < len(tree.leaves) - 1:
            side = tree.leaves - below if min(tree.leaves) in below else below
            lengths_by_split.setdefault(side, []).append(tree.length.get(node))
    return lengths_by_split


def find_short_splits(mutation, gene, epsilon):
    combine_lengths = min if mutation == "short-pieces" else sum
    return {
        split
        for split, lengths in collect_split_lengths(gene).items()
        if is_within(mutation, combine_lengths(lengths), epsilon)
        or mutation == "everything-collapses"
    }


@register_mutants(*CONTRACTION)
def contract(mutation, gene, epsilon):
    return collapse(gene, find_short_splits(mutation, gene, epsilon))


@register_mutants(*CONTRACTION, "all-must-collapse", "new-splits")
def is_contraction(mutation, observed, gene, epsilon):
    splits, short = set(collect_split_lengths(gene)), find_short_splits(mutation, gene, epsilon)
    contracted = splits - observed.splits
    return (
        observed.leaves == gene.leaves
        and (observed.splits <= splits or mutation == "new-splits")
        and (contracted == short if mutation == "all-must-collapse" else contracted <= short)
    )


@register_mutants("no-cap", "all-rise", "full-epsilon")
def distort(mutation, gene, epsilon):
    gene = prune(None, gene)
    step = epsilon if mutation == "full-epsilon" else epsilon / 2
    sign, rise = {}, dict.fromkeys(gene.leaves, 0)
    for node in reversed(gene.nodes):
        if below := gene.children[node]:
            sinks = any(sign.get(child) == 1 for child in below) and mutation != "all-rise"
            sign[node] = -1 if sinks else 1
            max_shift = Fraction(min(gene.length[n] for n in (node, *below) if n != gene.root), 2)
            rise[node] = sign[node] * (step if mutation == "no-cap" else min(step, max_shift))
    return gene.with_lengths(
        {n: gene.length[n] + rise[upper] - rise[n] for upper, n, _ in gene.edges()}
    )


@register_mutants("strict-epsilon", "error-by-edge", "any-topology", "one-sided-error")
def is_distortion(mutation, observed, gene, epsilon):
    gene = prune(None, gene)
    if observed.leaves != gene.leaves or (
        serialize_topology(observed) != serialize_topology(gene) and mutation != "any-topology"
    ):
        return False
    observed_distances, true_distances = leaf_metric(observed), leaf_metric(gene)
    if mutation == "error-by-edge":
        observed_distances, true_distances = (
            {t.cluster[n]: t.length[n] for n in t.parent} for t in (observed, gene)
        )
    errors = [observed_distances[key] - true_distances[key] for key in true_distances]
    return all(
        is_within(mutation, e if mutation == "one-sided-error" else abs(e), epsilon) for e in errors
    )
