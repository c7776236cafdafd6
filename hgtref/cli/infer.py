"""`hgtref infer`."""

from pathlib import Path

from hgtref.api.options import DEFAULT_BOOTSTRAP, DEFAULT_METHOD, DEFAULT_SEED, Method
from hgtref.cli.console import display_progress, print_note
from hgtref.cli.options import DEFAULT_FILE_OPTIONS, FileOptions, prepare_outputs


def infer(
    *genes: Path,
    files: FileOptions = DEFAULT_FILE_OPTIONS,
    method: Method = DEFAULT_METHOD,
    dilution_depth: int | None = None,
    bootstrap: int = DEFAULT_BOOTSTRAP,
    seed: int = DEFAULT_SEED,
    threads: int | None = None,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
) -> None:
    """Infer a species tree from gene trees.

    Parameters
    ----------
    genes
        Newick, NEXUS or ALE files, compressed or not, or directories. Defaults to standard input.
    method
        The likelihood estimator, one of the paper's two algorithms, or one of its two baselines.
    dilution_depth
        Levels between the checkpoints of a diluted subtree, for theorem1 and theorem2. Defaults to
        the paper's rule.
    bootstrap
        Label the branches from this many gene bootstrap replicates.
    seed
        The seed of the bootstrap. Nothing else is random.
    threads
        The thread count. Defaults to the number of cores.
    scheduler
        The address of a Dask scheduler to spread the genes, or the bootstrap replicates, over.
    checkpoint
        A file in which the search saves its state. The same command resumes from it.
    """
    with display_progress() as progress:
        from hgtref.api import inference

        outputs = files.build_output_paths()
        result = inference.infer(
            **files.build_arguments(genes, outputs, checkpoint=checkpoint),
            method=method,
            dilution_depth=dilution_depth,
            bootstrap=bootstrap,
            seed=seed,
            threads=threads,
            scheduler=scheduler,
            checkpoint=checkpoint,
            on_note=print_note,
            on_progress=progress,
        )
        contents = prepare_outputs(result, outputs, progress)
    outputs.write(contents)
