"""The result of `infer` and `score`: a tree with support, its tables and its pictures."""

import math
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hgtref.api import exports, tables
from hgtref.api.analysis import MAX_HIGHWAY_Q_VALUE, Analysis, Root
from hgtref.api.clade_style import CladeStyle, TaxonomySource, load_clade_style
from hgtref.api.output_paths import OutputPaths, check_figure_path, is_matplotlib_installed
from hgtref.api.rows import Branch, Candidate, Event, Gene, Node, Transfer
from hgtref.errors import InputError
from hgtref.forest import Forest
from hgtref.io.output import Content
from hgtref.io.tables import iter_table_lines, iter_versioned_table_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["Branch", "Candidate", "Event", "Gene", "Node", "Result", "Root", "Transfer"]

MAX_DISPLAYED_SPECIES = 2000
"""A notebook displays a larger result as text."""

FileName = str | os.PathLike[str] | None


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A species tree with branch support. A notebook displays its figure.

    Tables are computed on first use, and `pandas.DataFrame` accepts each. `root`, `dated_tree`,
    `dated_newick`, `transfers`, `highways` and `events` raise `InputError` for the paper's methods
    and for a tree with a polytomy.
    """

    tree: Forest
    """The tree. Only `rooted`, an outgroup or the tree given to `score` roots it."""
    transfer_rate: float
    """The estimated transfers in one gene along one branch of the species tree."""
    is_rate_saturated: bool
    """Whether transfers are so frequent that `transfer_rate` is only a lower bound."""
    ils_probability: float
    """The fraction of gene branches attributed to ILS, or to errors that the genes do not mark."""
    notes: tuple[str, ...]
    """What was read, skipped or left unresolved."""
    candidates: list[Candidate]
    """A row for each species tree given to `score`. `tree` is the most likely."""
    _analysis: Analysis
    _style: CladeStyle
    _inputs: tuple[Path, ...]

    @cached_property
    def newick(self) -> str:
        """The tree as one line of Newick, with support as the labels of its internal nodes."""
        return exports.format_labelled_tree(self.tree)

    @cached_property
    def annotated_newick(self) -> str:
        """The tree that the tables refer to, with node ids as labels and values in NHX comments."""
        return exports.format_annotated_tree(self._analysis).strip()

    @property
    def root(self) -> Root:
        """The root that ages and transfers refer to, and how certain it is."""
        return self._analysis.root

    @property
    def dated_tree(self) -> Forest:
        """The rooted tree in relative time, with its root at age 1."""
        return self._get_rooted_analysis().dated_tree

    @cached_property
    def dated_newick(self) -> str:
        """`dated_tree`, in the format of `annotated_newick`."""
        return exports.format_dated_tree(self._get_rooted_analysis()).strip()

    @cached_property
    def branches(self) -> list[Branch]:
        """A row for each internal branch."""
        return tables.build_branch_rows(self._analysis)

    @cached_property
    def genes(self) -> list[Gene]:
        """A row for each input gene, in input order."""
        return tables.build_gene_rows(self._analysis)

    @cached_property
    def nodes(self) -> list[Node]:
        """A row for each node of the annotated tree, in preorder."""
        return tables.build_node_rows(self._analysis)

    @cached_property
    def transfers(self) -> list[Transfer]:
        """A row for each tested pair of donor and recipient branches, best first."""
        return tables.build_transfer_rows(self._get_rooted_analysis())

    @property
    def highways(self) -> list[Transfer]:
        """The rows of `transfers` with a q-value of at most 0.05."""
        return [row for row in self.transfers if row.q_value <= MAX_HIGHWAY_Q_VALUE]

    @cached_property
    def events(self) -> list[Event]:
        """A row for each inferred transfer of each gene."""
        return tables.build_event_rows(self._get_rooted_analysis())

    def with_taxonomy(
        self,
        taxonomy: TaxonomySource | None,
        *,
        color_by: str | None = None,
        collapse_by: str | None = None,
    ) -> Self:
        """Return this result with other groups in its pictures. The parameters are `infer`'s."""
        style = load_clade_style(taxonomy, color_by, collapse_by, self.tree.names)
        notes = (*(note for note in self.notes if note not in self._style.notes), *style.notes)
        return replace(self, notes=notes, _style=style)

    def figure(self) -> Figure:
        """Draw the annotated tree with its highways, and return the Matplotlib figure."""
        check_figure_path(None)
        from hgtref.plot.support_tree import draw_support_tree

        return draw_support_tree(exports.build_tree_view(self._analysis, self._style))

    def write(
        self,
        tree: FileName = None,
        *,
        branches: FileName = None,
        genes: FileName = None,
        nodes: FileName = None,
        transfers: FileName = None,
        events: FileName = None,
        candidates: FileName = None,
        annotated_tree: FileName = None,
        dated_tree: FileName = None,
        recphyloxml: FileName = None,
        report: FileName = None,
        plot: FileName = None,
        itol: FileName = None,
    ) -> None:
        """Write the requested outputs. Either all files are replaced, or none.

        Those whose path is `-` go to standard output, in the order of the parameters.

        Parameters
        ----------
        tree, annotated_tree, dated_tree
            Paths for `newick`, `annotated_newick` and `dated_newick`.
        branches, genes, nodes, transfers, events, candidates
            Paths for the tables.
        recphyloxml
            A path for one reconciled tree of each gene, in recPhyloXML.
        report
            A path for a self-contained HTML page.
        plot
            A path for the figure, ending in .svg, .pdf or .png.
        itol
            A directory for a tree and its iTOL annotation files. It is created if it is missing.

        Raises
        ------
        InputError
            If a path is not writable or is an input file, or this result cannot give an output.
        """
        names = tree, branches, genes, nodes, transfers, events, candidates, annotated_tree
        other_names = dated_tree, recphyloxml, report, plot, itol
        paths = OutputPaths(*(Path(name) if name else None for name in (*names, *other_names)))
        paths.check((*self._inputs, *self._style.input_files))
        paths.write(render_outputs(self, paths))

    def __str__(self) -> str:
        return self.newick

    def __repr__(self) -> str:
        rate = f", transfer rate {'≥ ' * self.is_rate_saturated}{self.transfer_rate:.2g}"
        counts = f"{len(self.tree.names):,} species, {len(self._analysis.genes.origins):,} genes"
        return f"<Result: {counts}{'' if math.isnan(self.transfer_rate) else rate}>"

    def _repr_svg_(self) -> str | None:
        if len(self.tree.names) > MAX_DISPLAYED_SPECIES or not is_matplotlib_installed():
            return None  # the notebook falls back on text
        return _render_figure(self, "svg").decode()

    def _get_rooted_analysis(self) -> Analysis:
        """Return the analysis, with a warning if its root is uncertain and no note says so."""
        if not self.root.is_decisive and self.root.note not in self.notes:
            warnings.warn(self.root.note, stacklevel=3)
        return self._analysis


def add_root_note(result: Result) -> tuple[Result, list[str]]:
    """Return `result` with the note on its root, if it can have one, and the notes added."""
    if not result._analysis.can_reconcile or result.root.note in result.notes:
        return result, []
    return replace(result, notes=(*result.notes, result.root.note)), [result.root.note]


def render_outputs(result: Result, paths: OutputPaths) -> list[tuple[Path, Content]]:
    """Return the content of each file of `paths`. Tables and XML are formatted as they are read."""
    return list(_iter_outputs(result, paths))


def _iter_outputs(result: Result, paths: OutputPaths) -> Iterator[tuple[Path, Content]]:
    if paths.candidates and not result.candidates:
        raise InputError("only score gives a candidate table")
    if paths.tree:
        yield paths.tree, result.newick + "\n"
    if paths.branches:
        yield paths.branches, iter_table_lines(Branch._fields, result.branches)
    if paths.genes:
        yield paths.genes, iter_table_lines(Gene._fields, result.genes)
    if paths.nodes:
        yield paths.nodes, iter_versioned_table_lines(Node._fields, result.nodes)
    if paths.transfers:
        yield paths.transfers, iter_versioned_table_lines(Transfer._fields, result.transfers)
    if paths.events:
        yield paths.events, iter_versioned_table_lines(Event._fields, result.events)
    if paths.candidates:
        yield paths.candidates, iter_versioned_table_lines(Candidate._fields, result.candidates)
    if paths.annotated_tree:
        yield paths.annotated_tree, result.annotated_newick + "\n"
    if paths.dated_tree:
        yield paths.dated_tree, result.dated_newick + "\n"
    if paths.recphyloxml:
        yield paths.recphyloxml, exports.iter_reconciliation_xml(result._get_rooted_analysis())
    if paths.report:
        from hgtref.api.report import build_report_content
        from hgtref.plot.report import format_report

        view = exports.build_tree_view(result._analysis, result._style)
        noted, inputs = add_root_note(result)[0], (*result._inputs, *result._style.input_files)
        yield (
            paths.report,
            format_report(build_report_content(noted, result._analysis, view, inputs)),
        )
    if paths.plot:
        yield paths.plot, _render_figure(result, paths.plot.suffix[1:].lower())
    if paths.itol:
        from hgtref.plot.itol import format_itol_files

        view = exports.build_tree_view(result._analysis, result._style)
        for name, text in format_itol_files(view).items():
            yield paths.itol / name, text


def _render_figure(result: Result, file_format: str) -> bytes:
    figure = result.figure()
    from hgtref.plot.support_tree import render_figure

    return render_figure(figure, file_format)
