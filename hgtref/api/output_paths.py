"""The paths of a result's output files, and the checks that precede any work on them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from hgtref.errors import InputError
from hgtref.io.output import STANDARD_OUTPUT, Content, check_outputs, write_files

FIGURE_FORMATS = ("svg", "pdf", "png")


@dataclass(frozen=True)
class OutputPaths:
    """The parameters of `Result.write`, in the order in which a shared stream receives them."""

    tree: Path | None = None
    branches: Path | None = None
    genes: Path | None = None
    nodes: Path | None = None
    transfers: Path | None = None
    events: Path | None = None
    candidates: Path | None = None
    annotated_tree: Path | None = None
    dated_tree: Path | None = None
    recphyloxml: Path | None = None
    report: Path | None = None
    plot: Path | None = None
    itol: Path | None = None
    """A directory."""

    @property
    def needs_reconciliation(self) -> bool:
        """Whether some output cannot be written without a root, ages and transfers."""
        return any((self.transfers, self.events, self.dated_tree, self.recphyloxml))

    @property
    def shows_root(self) -> bool:
        """Whether some output is on the rooted tree, if the method can infer a root."""
        optional = self.nodes, self.annotated_tree, self.report, self.plot, self.itol
        return self.needs_reconciliation or any(optional)

    def check(self, inputs: Iterable[Path], checkpoint: Path | None = None) -> None:
        """Raise `InputError` if an output cannot be written, or would replace one of `inputs`."""
        if self.plot:
            check_figure_path(self.plot)
        if checkpoint:
            check_checkpoint_path(checkpoint)
        paths = [*astuple(replace(self, itol=None)), checkpoint]
        if self.itol:
            from hgtref.plot.itol import FILE_NAMES

            if self.itol == STANDARD_OUTPUT or (self.itol.exists() and not self.itol.is_dir()):
                raise InputError("is not a directory, which the iTOL files need", str(self.itol))
            paths += (
                [self.itol / name for name in FILE_NAMES] if self.itol.exists() else [self.itol]
            )
        check_outputs(paths, inputs)

    def write(self, contents: Iterable[tuple[Path, Content]]) -> None:
        """Write `contents` as `write_files` does, in a new iTOL directory if that is missing."""
        if not self.itol or self.itol.exists():
            write_files(contents)
            return
        self.itol.mkdir()
        try:
            write_files(contents)
        finally:
            with suppress(OSError):  # succeeds only if nothing was written
                self.itol.rmdir()


def check_checkpoint_path(path: Path) -> None:
    """Raise `InputError` if `path` is a stream or a directory, which cannot be read back."""
    if path == STANDARD_OUTPUT or (path.exists() and not path.is_file()):
        raise InputError("a checkpoint must be a regular file", str(path))


def check_figure_path(path: Path | None) -> None:
    """Raise `InputError` if `path` has no figure format's suffix, or Matplotlib is missing."""
    if path and path.suffix[1:].lower() not in FIGURE_FORMATS:
        raise InputError("a figure's file name must end in .svg, .pdf or .png", str(path))
    if not is_matplotlib_installed():
        raise InputError("figures need Matplotlib: pip install matplotlib")


def is_matplotlib_installed() -> bool:
    """Return True if Matplotlib can be imported, without importing it."""
    return find_spec("matplotlib") is not None
