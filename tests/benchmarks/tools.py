"""The command lines of hgtref and of the baseline methods."""

import gzip
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import hgtref
from hgtref.forest import INTERNAL_NODE
from hgtref.forest.labels import flag_repeated_leaves, relabel_taxa
from hgtref.io.newick import format_newick, parse_newick
from tests.benchmarks.speciesrax import prepare_speciesrax
from tests.benchmarks.timing import HGTREF, REPOSITORY, measure_command

BASELINES = {
    "astral4": "ASTRAL-IV",
    "astral-pro3": "ASTRAL-Pro3",
    "wastral": "wASTRAL",
    "tree-qmc": "TREE-QMC",
    "tree-qmc-hybrid": "TREE-QMC hybrid",
    "speciesrax": "SpeciesRax",
    "internode": "Internode",
}
"""The title of each baseline method, by its identifier in options and in `peers.tsv`."""
QUARTET_METHODS = "ASTRAL-IV", "ASTRAL-Pro3", "wASTRAL", "TREE-QMC", "TREE-QMC hybrid"


class Job(NamedTuple):
    command: list
    tree_path: Path


def add_tool_arguments(parser):
    group = parser.add_argument_group("baseline methods", "Each runs if its executable is given.")
    for option, description in [
        ("--astral", "ASTER's astral4, for single-copy genes"),
        ("--astral-pro", "ASTER's astral-pro3, for multi-copy genes"),
        ("--wastral", "ASTER's wastral, for genes with lengths or support"),
        ("--tree-qmc", "tree-qmc, for single-copy genes; also run as hybrid if they have support"),
        ("--generax", "generax, for SpeciesRax"),
    ]:
        group.add_argument(option, type=_parse_executable, metavar="PATH", help=description)
    group.add_argument("--internode", action="store_true", help="run the distance baseline")
    group.add_argument("--skip", nargs="+", choices=BASELINES, default=[], metavar="METHOD")
    group.add_argument("--threads", type=int, default=1, help="for each tool that has threads")


def _parse_executable(text):
    if not Path(text).is_file():
        raise ValueError(text)
    return Path(text).absolute()


def read_gene_trees(directory):
    """Return the text of `genes.nwk[.gz]`, with leaves renamed by `map.txt` if there is one."""
    if (directory / "genes.nwk").exists():
        newick = (directory / "genes.nwk").read_text()
    else:
        newick = gzip.decompress((directory / "genes.nwk.gz").read_bytes()).decode()
    if not (directory / "map.txt").exists():
        return newick
    species_of = dict(map(str.split, (directory / "map.txt").read_text().splitlines()))
    trees = parse_newick(newick)
    trees = relabel_taxa(trees, [species_of[name] for name in trees.names])
    if (trees.support > 100).any():  # the labels are node numbers
        trees = replace(trees, support=np.full(len(trees.support), np.nan))
    return format_newick(trees)


def build_infer_job(genes_path, tree_path, thread_count, *arguments):
    options = "--threads", thread_count, "-o", tree_path, *arguments
    return Job([*HGTREF, "infer", genes_path, *options], tree_path)


def build_internode_job(genes_path, tree_path, thread_count, *arguments):
    module = sys.executable, "-m", "tests.benchmarks.internode"
    options = "--threads", thread_count, "-o", tree_path, *arguments
    return Job([*module, genes_path, *options], tree_path)


def prepare_jobs(newick, directory, options):
    """Write the gene trees into `directory`, and return the `Job` of each tool that suits them.

    hgtref is first. The baselines compute no support, and TREE-QMC and SpeciesRax use one thread.
    """
    genes_path, trees = directory / "genes.nwk", parse_newick(newick)
    genes_path.write_text(newick)
    is_multi_copy = flag_repeated_leaves(trees).any()
    has_lengths, has_support = np.isfinite(trees.length).any(), np.isfinite(trees.support).any()
    support_scale = "-S" if (trees.support > 1).any() else "-L"
    aster_options = ["-u", 0, "-t", options.threads]
    commands = {}
    if options.astral and not is_multi_copy:
        commands["astral4"] = [options.astral, *aster_options]
    if options.astral_pro and is_multi_copy:
        commands["astral-pro3"] = [options.astral_pro, *aster_options, "-e", 1]  # polytomies
    if options.wastral and (has_lengths or has_support):
        mode = 1 if has_lengths and has_support else 2 if has_support else 3
        commands["wastral"] = [options.wastral, *aster_options, support_scale, "--mode", mode]
    if options.tree_qmc and not is_multi_copy:
        commands["tree-qmc"] = [options.tree_qmc]
        if has_lengths and has_support:
            commands["tree-qmc-hybrid"] = [options.tree_qmc, "--hybrid", support_scale]
    jobs = {
        name: Job([*command, "-i", genes_path, "-o", directory / name], directory / name)
        for name, command in commands.items()
    }
    if options.generax and "speciesrax" not in options.skip:
        jobs["speciesrax"] = Job(
            *prepare_speciesrax(options.generax, genes_path, directory / "rax")
        )
    if options.internode and not is_multi_copy:
        jobs["internode"] = build_internode_job(
            genes_path, directory / "internode", options.threads
        )
    return {"hgtref": build_infer_job(genes_path, directory / "hgtref", options.threads)} | {
        BASELINES[name]: job for name, job in jobs.items() if name not in options.skip
    }


def compile_kernels(directory, options):
    """Run `hgtref infer` on small inputs of each kind, so that no measured run has to compile."""
    families = hgtref.simulate(12, 20, 0.2, duplication=0.1, loss=0.1, sorting=0.2).genes
    support = np.where(families.taxon == INTERNAL_NODE, np.cos(families.parent) ** 2, np.nan)
    inputs = (
        read_gene_trees(REPOSITORY / "docs" / "examples"),
        format_newick(replace(families, support=support)),
        "((a,b),c,d,(e,f));\n((a,b,c),d,(e,f));\n",
    )
    genes_path, tree_path = directory / "warm-up.nwk", directory / "warm-up.tree"
    for newick in inputs:
        genes_path.write_text(newick)
        measure_command(build_infer_job(genes_path, tree_path, options.threads).command)
    if options.internode:
        genes_path.write_text(inputs[0])
        measure_command(build_internode_job(genes_path, tree_path, options.threads).command)
