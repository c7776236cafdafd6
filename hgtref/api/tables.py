"""Build the rows of a result's tables."""

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.api.analysis import Analysis
from hgtref.api.node_ids import assign_node_ids, list_mrca_species
from hgtref.api.rows import Branch, Event, Gene, Node, Transfer
from hgtref.forest import Forest
from hgtref.forest.bipartitions import (
    count_conserved_branches,
    list_internal_branches,
    list_smaller_sides,
)
from hgtref.forest.editing import compute_subtree_extents
from hgtref.io.newick import quote_label

_MAX_EXACT_COUNT = 2**53


def build_branch_rows(analysis: Analysis) -> list[Branch]:
    """Return a row for each internal branch. None depends on the root."""
    from hgtref.inference.concordance import count_branch_votes, summarize_votes

    tree, weights = analysis.unrooted, analysis.genes.tree_weights
    _, nodes = list_internal_branches(tree)
    votes = count_branch_votes(tree, analysis.genes.trees, analysis.threads, weights=weights)
    quartets, *gene_counts = summarize_votes(tree, votes)
    if (weights == weights.round()).all() and weights.sum() < _MAX_EXACT_COUNT:
        gene_counts = [column.astype(np.int64) for column in gene_counts]
    bootstrap = np.full(len(quartets), np.nan) if analysis.bootstrap is None else analysis.bootstrap
    columns = (
        column[nodes].tolist() for column in (tree.support, bootstrap, *quartets.T, *gene_counts)
    )
    ids = assign_node_ids(tree, tree)
    alternatives = _describe_alternatives(tree, ids, votes)
    rows = zip(range(1, len(nodes) + 1), *columns, list_smaller_sides(tree, nodes), strict=True)
    return [
        Branch._make((*row, ids[node], *alternatives.get(node, (None, None))))
        for node, row in zip(nodes.tolist(), rows, strict=True)
    ]


def build_gene_rows(analysis: Analysis) -> list[Gene]:
    """Return a row for each input gene, in input order."""
    genes = analysis.genes
    counts = count_conserved_branches(analysis.unrooted, genes.trees)
    branch_counts, conserved_counts = map(genes.sum_by_family, counts)
    fractions = conserved_counts / np.where(branch_counts > 0, branch_counts, np.nan)
    estimates = np.full((4, len(genes.origins)), np.nan)
    if analysis.mobility is not None:
        estimates[:, genes.family_indices] = analysis.estimate.gene_transfers, *analysis.mobility
    columns = genes.species_counts.tolist(), fractions.tolist(), *estimates.tolist()
    rows = zip(genes.origins, *columns, strict=True)
    return [Gene(number, *row) for number, row in enumerate(rows, 1)]


def build_node_rows(analysis: Analysis) -> list[Node]:
    """Return a row for each node of the annotated tree, in preorder."""
    tree, ids = analysis.annotated_tree, analysis.node_ids
    ages = analysis.ages if analysis.can_reconcile else np.full((3, len(ids)), np.nan)
    numbers = tree.length, tree.support, analysis.root_probabilities, *ages
    rows = zip(
        ids,
        [None, *(ids[parent] for parent in tree.parent[1:].tolist())],
        compute_subtree_extents(tree).leaves.tolist(),
        list_mrca_species(tree),
        *(column.tolist() for column in numbers),
        strict=True,
    )
    return [*map(Node._make, rows)]


def build_transfer_rows(analysis: Analysis) -> list[Transfer]:
    """Return a row for each tested pair of donor and recipient, best first."""
    highways, ids = analysis.reconciliation.highways, analysis.node_ids
    species = list_mrca_species(analysis.annotated_tree)
    numbers = highways.count, highways.expected_count, highways.p_value, highways.q_value
    rows = zip(*(x.tolist() for x in (highways.donor, highways.recipient, *numbers)), strict=True)
    return [
        Transfer._make((ids[donor], ids[recipient], *values, species[donor], species[recipient]))
        for donor, recipient, *values in rows
    ]


def build_event_rows(analysis: Analysis) -> list[Event]:
    """Return a row for each inferred transfer, by gene and then by decreasing probability."""
    events, ids, genes = analysis.reconciliation.events, analysis.node_ids, analysis.genes
    order = np.lexsort((-events.probability, events.gene))
    gene_indices = genes.family_indices[events.gene]
    columns = gene_indices, events.donor, events.recipient, events.probability, events.age
    return [
        Event(gene + 1, genes.origins[gene], ids[donor], ids[recipient], probability, age)
        for gene, donor, recipient, probability, age in zip(
            *(column[order].tolist() for column in columns), strict=True
        )
    ]


def _describe_alternatives(
    tree: Forest, ids: list[str], votes: FloatArray
) -> dict[int, tuple[str, str]]:
    """Return the topologies of q2 and q3 for each branch that is not next to a polytomy."""
    children: list[list[int]] = [[] for _ in ids]
    for node, parent in enumerate(tree.parent[1:].tolist(), 1):
        children[parent].append(node)
    labels, alternatives = [*map(quote_label, ids)], {}
    for node, parent in enumerate(tree.parent[1:].tolist(), 1):
        if len(children[node]) != 2 or len(children[parent]) != (2 if parent else 3):
            continue
        upper = [other for other in children[parent] if other != node] + [parent]
        a, b, c, d = (labels[neighbour] for neighbour in (*children[node], *upper[:2]))
        first, second = f"({a},{c}),({b},{d})", f"({b},{c}),({a},{d})"
        alternatives[node] = (
            (first, second) if votes[node, 1] >= votes[node, 2] else (second, first)
        )
    return alternatives
