"""The input and output options that `infer` and `score` share."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from hgtref.api.options import DEFAULT_BRANCH_LENGTHS, BranchLengths
from hgtref.cli.console import print_note
from hgtref.errors import InputError

if TYPE_CHECKING:
    from hgtref._core.progress import ProgressCallback
    from hgtref.api.output_paths import OutputPaths
    from hgtref.api.result import Result
    from hgtref.io.output import Content

_INPUT, _TREES = Group("Input", sort_key=1), Group("Trees", sort_key=2)
_TABLES, _PICTURES = Group("Tables", sort_key=3), Group("Pictures", sort_key=4)
_STANDARD_STREAM = Path("-")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """What to read and write."""

    input: Annotated[list[Path], Parameter(alias="-i", group=_INPUT, show_default=False)] = field(
        default_factory=list
    )
    """Gene trees, as an option."""
    map: Annotated[Path | None, Parameter(alias="-a", group=_INPUT)] = None
    """A file that maps leaf names to species, as for ASTRAL, ASTER or Asteroid."""
    species_pattern: Annotated[str | None, Parameter(group=_INPUT)] = None
    """A regular expression whose group 1 is the species in each leaf name, in place of a map."""
    samples: Annotated[bool, Parameter(group=_INPUT, show_default=False)] = False
    """Read each file as a sample of trees for one gene."""
    burn_in: Annotated[float | None, Parameter(group=_INPUT)] = None
    """The fraction to discard from the start of each MCMC run. Defaults to 0.25."""
    collapse_below: Annotated[float | None, Parameter(group=_INPUT)] = None
    """Contract gene tree branches with less support than this."""
    output: Annotated[Path | None, Parameter(alias="-o", group=_TREES)] = None
    """A file for the tree, in place of standard output."""
    outgroup: Annotated[list[str], Parameter(group=_TREES, show_default=False)] = field(
        default_factory=list
    )
    """Root on these species: A or A,B."""
    rooted: Annotated[bool, Parameter(group=_TREES, show_default=False)] = False
    """Print the tree with its inferred root. An outgroup overrides this."""
    branch_lengths: Annotated[BranchLengths, Parameter(group=_TREES)] = DEFAULT_BRANCH_LENGTHS
    """Lengths in substitutions per site: if possible and not given; required; or omitted."""
    dated_tree: Annotated[Path | None, Parameter(group=_TREES)] = None
    """A file for the rooted tree in relative time, with node ids and age intervals."""
    annotated_tree: Annotated[Path | None, Parameter(group=_TREES)] = None
    """A file for the rooted tree with the tables' node ids, in NHX, for ggtree and ETE."""
    recphyloxml: Annotated[Path | None, Parameter(group=_TREES)] = None
    """A file for the reconciled gene trees, in recPhyloXML."""
    branch_table: Annotated[Path | None, Parameter(group=_TABLES)] = None
    """A file for each branch's support, quartet frequencies and gene concordance."""
    gene_table: Annotated[Path | None, Parameter(group=_TABLES)] = None
    """A file for each gene's transfers, mobility and fraction of conserved branches."""
    node_table: Annotated[Path | None, Parameter(group=_TABLES)] = None
    """A file for each node's species, age and root probability."""
    transfer_table: Annotated[Path | None, Parameter(group=_TABLES)] = None
    """A file for the transfers between each donor and recipient, with a test for highways."""
    event_table: Annotated[Path | None, Parameter(group=_TABLES)] = None
    """A file for each inferred transfer of each gene."""
    report: Annotated[Path | None, Parameter(group=_PICTURES)] = None
    """A file for a self-contained HTML page with the tree and all tables."""
    plot: Annotated[Path | None, Parameter(group=_PICTURES)] = None
    """A file for a figure of the tree and its highways: .svg, .pdf or .png."""
    itol: Annotated[Path | None, Parameter(group=_PICTURES)] = None
    """A directory for the tree and its iTOL annotation files."""
    taxonomy: Annotated[Path | None, Parameter(group=_PICTURES)] = None
    """A table of species with a column for each rank, or GTDB lineages, to colour clades."""
    color_by: Annotated[str | None, Parameter(group=_PICTURES)] = None
    """The rank that colours clades. Defaults to the one with the most groups, up to 12."""
    collapse_by: Annotated[str | None, Parameter(group=_PICTURES)] = None
    """The rank whose clades the figure draws as one row each."""

    def build_output_paths(self, candidate_table: Path | None = None) -> OutputPaths:
        """Return the requested outputs. The tree is always one."""
        from hgtref.api.output_paths import OutputPaths

        if self.taxonomy and not (self.plot or self.report or self.itol):
            raise InputError(
                "--taxonomy affects only --plot, --report and --itol: give one of them"
            )
        if self.collapse_by and not self.plot:
            raise InputError("--collapse-by affects only --plot, which is not given")
        return OutputPaths(
            tree=self.output or _STANDARD_STREAM,
            branches=self.branch_table,
            genes=self.gene_table,
            nodes=self.node_table,
            transfers=self.transfer_table,
            events=self.event_table,
            candidates=candidate_table,
            annotated_tree=self.annotated_tree,
            dated_tree=self.dated_tree,
            recphyloxml=self.recphyloxml,
            report=self.report,
            plot=self.plot,
            itol=self.itol,
        )

    def build_arguments(
        self,
        genes: tuple[Path, ...],
        outputs: OutputPaths,
        *,
        species_tree: Path | None = None,
        checkpoint: Path | None = None,
    ) -> dict[str, Any]:
        """Check the output paths, and return the arguments common to `infer` and `score`."""
        from hgtref.api.inputs import list_input_files

        paths = [*genes, *self.input]
        if not paths and sys.stdin.isatty():
            raise InputError("no gene trees were given: name a file or directory, or see --help")
        paths = paths or [_STANDARD_STREAM]
        outputs.check(list_input_files([*paths, self.map, self.taxonomy, species_tree]), checkpoint)
        return {
            "genes": paths,
            "species_map": self.map,
            "species_pattern": self.species_pattern,
            "samples": self.samples,
            "burn_in": self.burn_in,
            "outgroup": self.outgroup,
            "rooted": self.rooted,
            "reconcile": outputs.needs_reconciliation,
            "branch_lengths": self.branch_lengths,
            "taxonomy": self.taxonomy,
            "color_by": self.color_by,
            "collapse_by": self.collapse_by,
            "collapse_below": self.collapse_below,
        }


def prepare_outputs(
    result: Result, outputs: OutputPaths, progress: ProgressCallback
) -> list[tuple[Path, Content]]:
    """Compute the outputs while the progress display runs, with a note on any root they show."""
    from hgtref.api.result import add_root_note, render_outputs

    progress("Outputs", 0)
    if outputs.shows_root:
        result, notes = add_root_note(result)
        for text in notes:
            print_note(text)
    return render_outputs(result, outputs)


DEFAULT_FILE_OPTIONS = FileOptions()
