"""The text and the tables of the HTML report."""

import math
import os
from typing import TYPE_CHECKING

from hgtref import __version__
from hgtref.api.analysis import MAX_HIGHWAY_Q_VALUE, Analysis
from hgtref.api.rows import Branch, Candidate, Event, Gene, Node, Transfer
from hgtref.io.names import format_count, format_name_list
from hgtref.plot.report import ReportContent, ReportTable
from hgtref.plot.tree_view import SUPPORT_CLASSES, TreeView

if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from hgtref.api.result import Result

MIN_EVENT_PROBABILITY = 0.5
_NODE_COLUMNS = "node", "parent", "donor", "recipient"
_HIGH_SUPPORT = SUPPORT_CLASSES[0][0]
_PAPER = (
    "Daskalakis and Roch (Species Trees are Recoverable from Unrooted Gene Tree Topologies Under a "
    "Constant Rate of Horizontal Gene Transfer)"
)
_METHOD_DESCRIPTIONS = {
    "auto": "an approximate likelihood of the gene trees under horizontal gene transfer",
    "theorem1": f"the algorithm of Theorem 1 of {_PAPER}",
    "theorem2": f"the algorithm of Theorem 2 of {_PAPER}",
    "quartets": "the plurality topology of each quartet",
    "median": "the median distance between each pair of species",
}


def build_report_content(
    result: Result, analysis: Analysis, view: TreeView, input_files: Sequence[Path]
) -> ReportContent:
    """Return the report of `result`. It names input files without their directories."""
    return ReportContent(
        view,
        analysis.ages if analysis.can_reconcile else None,
        _build_summary(result, analysis, view),
        _build_tables(result, analysis),
        format_name_list([path.name for path in input_files]),
        result.notes,
        _describe_methods(analysis),
    )


def _build_summary(result: Result, analysis: Analysis, view: TreeView) -> list[tuple[str, str]]:
    column = "support" if analysis.bootstrap is None else "bootstrap"
    high_count = sum(round(getattr(row, column), 3) >= _HIGH_SUPPORT for row in result.branches)
    used_count, gene_count = len(analysis.genes.families), len(analysis.genes.origins)
    summary = [
        ("Species", f"{len(view.tree.names):,}"),
        ("Genes used", f"{used_count:,} of {gene_count:,}"),
        (
            f"{view.support_title} ≥ {_HIGH_SUPPORT}",
            f"{high_count:,} of {len(result.branches):,} branches",
        ),
        ("Root", view.root_caption),
    ]
    if not math.isnan(result.transfer_rate):
        bound = "at least " if result.is_rate_saturated else ""
        summary.append(("Transfer rate", f"{bound}{result.transfer_rate:.2g} per gene and branch"))
    if not math.isnan(result.ils_probability):
        summary.append(("ILS or gene tree error", f"{result.ils_probability:.0%} of gene branches"))
    if analysis.can_reconcile:
        summary.append((f"Highways at q ≤ {MAX_HIGHWAY_Q_VALUE}", f"{len(view.highways):,}"))
    return summary


def _build_tables(result: Result, analysis: Analysis) -> list[ReportTable]:
    tables = []
    if len(result.candidates) > 1:
        caption = "The other sections describe the candidate with the highest likelihood."
        tables.append(
            _build_table("Candidates", caption, Candidate._fields[:-1], result.candidates)
        )
    if analysis.can_reconcile:
        caption = (
            f"{format_count(len(result.highways), 'pair')} of branches had more transfers than "
            f"expected, at a false discovery rate of {MAX_HIGHWAY_Q_VALUE:.0%}. A branch is named "
            "by the node under it."
        )
        tables.append(_build_table("Highways", caption, Transfer._fields, result.highways))
    caption = (
        "q1 is the fraction of gene quartets that agree with a branch, and q2 and q3 are those of "
        "the two alternatives. Under frequent transfer, a true branch can have more genes against "
        "it than for it."
    )
    columns = ["node", *(name for name in Branch._fields[1:] if name != "node")]
    if analysis.bootstrap is None:
        columns.remove("bootstrap")
    tables.append(_build_table("Branches", caption, columns, result.branches))
    caption = "Mobility is a gene's transfer rate relative to the mean, with its 95% interval."
    tables.append(_build_table("Genes", caption, Gene._fields, result.genes))
    if analysis.can_reconcile:
        caption = f"The transfers of single genes with probability {MIN_EVENT_PROBABILITY} or more."
        events = [row for row in result.events if row.probability >= MIN_EVENT_PROBABILITY]
        tables.append(_build_table("Events", caption, Event._fields, events))
        caption = "Ages are relative to the root's, with 95% intervals."
        columns = [*(name for name in Node._fields if name != "mrca_of"), "mrca_of"]
        tables.append(_build_table("Nodes", caption, columns, result.nodes))
    return tables


def _build_table(
    title: str, caption: str, columns: Sequence[str], rows: Sequence[object]
) -> ReportTable:
    """Select `columns`, and remove the directory from the sources if they all have the same one."""
    cells = [[getattr(row, name) for name in columns] for row in rows]
    if "source" in columns:
        index = columns.index("source")
        directories = {row[index].rpartition(os.sep)[0] for row in cells}
        for row in cells if len(directories) == 1 else []:
            row[index] = row[index].rpartition(os.sep)[2]
    node_columns = [name for name in columns if name in _NODE_COLUMNS]
    return ReportTable(title.lower(), title, caption, columns, cells, node_columns)


def _describe_methods(analysis: Analysis) -> str:
    """Return a paragraph for a paper, which states only what this run did."""
    data = (
        f"{format_count(len(analysis.genes.families), 'gene tree')} on "
        f"{len(analysis.tree.names):,} species with hgtref {__version__}, using "
        f"{_METHOD_DESCRIPTIONS[analysis.method]}."
    )
    action = (
        "A given species tree was scored against"
        if analysis.is_scored
        else "The species tree was inferred from"
    )
    sentences = [f"{action} {data}"]
    if analysis.bootstrap is not None:
        replicates = format_count(analysis.replicate_count, "gene bootstrap replicate")
        sentences.append(f"Branch support is the fraction of {replicates} that have the branch.")
    elif analysis.method == "auto":
        sentences.append("Branch support is an approximate probability under the same model.")
    else:
        sentences.append("Branch support is the gene concordance factor.")
    if analysis.has_estimated_lengths:
        sentences.append(
            "Branch lengths, in substitutions per site, were estimated from the vertically "
            "inherited parts of the gene trees."
        )
    if analysis.root_source == "outgroup":
        sentences.append("The tree was rooted on an outgroup.")
    elif analysis.root_source == "given":
        sentences.append("The root of the given tree was kept.")
    elif analysis.can_reconcile:
        root = analysis.root
        sentences.append(
            f"The root was inferred from the gene trees (probability {root.probability:.2f}; "
            f"{format_count(len(root.credible_set), 'branch', 'branches')} in the 95% set)."
        )
    if analysis.can_reconcile:
        sentences.append(
            "Relative node ages and transfers were estimated by reconciling each gene tree with "
            "the rooted tree. Highways are pairs of branches with an excess of transfers, at a "
            f"false discovery rate of {MAX_HIGHWAY_Q_VALUE:.0%}."
        )
    return " ".join(sentences)
