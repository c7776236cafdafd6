"""`hgtref score`."""

from pathlib import Path

from hgtref.cli.console import display_progress, print_note
from hgtref.cli.options import DEFAULT_FILE_OPTIONS, FileOptions, prepare_outputs


def score(
    tree: Path,
    /,
    *genes: Path,
    files: FileOptions = DEFAULT_FILE_OPTIONS,
    candidate_table: Path | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Compute the support that gene trees give to a species tree.

    Parameters
    ----------
    tree
        A file with a species tree, or with several candidates to test against the most likely.
    genes
        Newick, NEXUS or ALE files, compressed or not, or directories. Defaults to standard input.
    candidate_table
        A file for each candidate tree's log-likelihood and test.
    threads
        The thread count. Defaults to the number of cores.
    scheduler
        The address of a Dask scheduler to spread the genes over.
    """
    with display_progress() as progress:
        from hgtref.api import inference

        outputs = files.build_output_paths(candidate_table)
        result = inference.score(
            tree,
            **files.build_arguments(genes, outputs, species_tree=tree),
            threads=threads,
            scheduler=scheduler,
            on_note=print_note,
            on_progress=progress,
        )
        contents = prepare_outputs(result, outputs, progress)
    outputs.write(contents)
