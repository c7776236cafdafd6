"""Convert an analysis to annotated trees, reconciled gene trees and a view for pictures."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hgtref._core.arrays import FloatArray
from hgtref.api.analysis import MAX_HIGHWAY_Q_VALUE, Analysis
from hgtref.api.clade_style import CladeStyle
from hgtref.forest import Forest
from hgtref.io.annotated_newick import format_annotated_newick
from hgtref.io.newick import format_newick
from hgtref.plot.tree_view import Arrow, TreeView

_SUPPORT_DECIMALS = 3
_PROBABILITY_DECIMALS = 6


def format_labelled_tree(tree: Forest) -> str:
    """Return Newick without a line break, with support as the labels of internal nodes."""
    return format_newick(replace(tree, support=tree.support.round(_SUPPORT_DECIMALS))).strip()


def format_annotated_tree(analysis: Analysis) -> str:
    """Return the annotated tree, with its own lengths."""
    tree = analysis.annotated_tree
    return format_annotated_newick(tree, analysis.node_ids, _build_annotations(analysis))


def format_dated_tree(analysis: Analysis) -> str:
    """Return the annotated tree, with lengths in relative time."""
    tree = analysis.dated_tree
    return format_annotated_newick(tree, analysis.node_ids, _build_annotations(analysis))


def iter_reconciliation_xml(analysis: Analysis) -> Iterator[str]:
    """Return the chunks of a recPhyloXML document with each usable gene."""
    from hgtref.io.recphyloxml import ReconciledTree, iter_recphyloxml

    reconciliation, genes = analysis.reconciliation, analysis.genes

    def iter_trees() -> Iterator[ReconciledTree]:
        for gene, input_index in enumerate(genes.family_indices.tolist()):
            history = reconciliation.build_gene_history(gene)
            columns = history.parent, history.event, history.species_node, history.is_transferred
            yield ReconciledTree(genes.origins[input_index], *(x.tolist() for x in columns))

    return iter_recphyloxml(analysis.annotated_tree, analysis.node_ids, iter_trees())


def list_highways(analysis: Analysis) -> list[Arrow]:
    """Return the significant highways, best first, or none without a reconciliation."""
    if not analysis.can_reconcile:
        return []
    highways = analysis.reconciliation.highways
    is_significant = highways.q_value <= MAX_HIGHWAY_Q_VALUE
    columns = highways.donor, highways.recipient, highways.count
    return [*map(Arrow, *(column[is_significant].tolist() for column in columns), strict=True)]


def build_tree_view(analysis: Analysis, style: CladeStyle) -> TreeView:
    """Return what the figure, the report and the iTOL files show."""
    return TreeView(
        analysis.annotated_tree,
        analysis.node_ids,
        "Support" if analysis.bootstrap is None else "Gene bootstrap",
        _describe_root(analysis),
        "substitutions per site" if analysis.has_estimated_lengths else "",
        list_highways(analysis),
        style.colour_groups,
        style.collapse_groups,
    )


def _describe_root(analysis: Analysis) -> str:
    if (analysis.annotated_tree.parent == 0).sum() != 2:
        return "unrooted"
    if analysis.root_source == "outgroup":
        return "rooted on the outgroup"
    if analysis.root_source == "given" or not analysis.can_reconcile:
        return "rooted"
    adjective = "inferred" if analysis.root.is_decisive else "uncertain"
    return f"{adjective} root, probability {analysis.root.probability:.2f}"


def _build_annotations(analysis: Analysis) -> dict[str, FloatArray]:
    annotations = {
        "support": analysis.annotated_tree.support.round(_SUPPORT_DECIMALS),
        "root_probability": np.round(analysis.root_probabilities, _PROBABILITY_DECIMALS),
    }
    if analysis.can_reconcile:
        annotations |= zip(("age", "age_lower", "age_upper"), analysis.ages, strict=True)
    return annotations
