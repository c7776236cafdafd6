"""Time and accuracy on published gene trees.

A data set is a directory with `genes.nwk` or `genes.nwk.gz`, and optionally `reference.nwk`,
`map.txt` and `taxonomy.tsv`.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import hgtref
from hgtref.api.inputs import load_tree
from tests.benchmarks import tools
from tests.benchmarks.taxonomy import count_broken_groups, read_taxonomy
from tests.benchmarks.timing import (
    TIMING_HEADER,
    CommandError,
    measure_command,
    measure_commands,
    print_table,
)

SUBSET_STRIDE, SUBSET_COUNT = 10, 4


def find_datasets(paths):
    """Return the data sets among `paths` and their subdirectories."""
    patterns = "genes.nwk", "genes.nwk.gz", "*/genes.nwk", "*/genes.nwk.gz"
    matches = (
        file for path in paths for pattern in patterns for file in sorted(path.glob(pattern))
    )
    return list(dict.fromkeys(file.parent for file in matches))


def describe_tree(dataset, tree_path):
    """Return cells for the reference's branches that a tree lacks, and the groups it breaks."""
    cells = ["", ""]
    if (dataset / "reference.nwk").exists():
        comparison = hgtref.compare(dataset / "reference.nwk", tree_path)
        cells[0] = f"{comparison.missing} of {comparison.missing + comparison.shared}"
    if (dataset / "taxonomy.tsv").exists():
        taxonomy = read_taxonomy(dataset / "taxonomy.tsv")
        cells[1] = "{} of {}".format(*count_broken_groups(tree_path, taxonomy))
    return cells


def iter_dataset_rows(dataset, directory, options):
    jobs = tools.prepare_jobs(tools.read_gene_trees(dataset), directory, options)
    hgtref_timing = timeout_seconds = None
    for tool, job in jobs.items():
        try:
            timing = measure_commands({tool: job.command}, options.repeats, timeout_seconds)[tool]
        except CommandError as error:
            print(error, file=sys.stderr)
            yield [dataset.name, tool, "failed", *[""] * 5]
            if tool == "hgtref":
                return
            continue
        if tool == "hgtref":
            hgtref_timing, timeout_seconds = timing, timing.seconds * options.timeout_ratio
        cells = ["", ""] if timing.is_timed_out else describe_tree(dataset, job.tree_path)
        yield [
            dataset.name,
            tool,
            *timing.format_cells(),
            timing.format_ratio(hgtref_timing),
            *cells,
        ]
    if (dataset / "reference.nwk").exists() and (dataset / "taxonomy.tsv").exists():
        broken_groups = describe_tree(dataset, dataset / "reference.nwk")[1]
        yield [dataset.name, "Reference", *[""] * 5, broken_groups]


def measure_datasets(_, options):
    """The default method beside the baselines, on each data set of --data."""

    def iter_rows():
        for dataset in find_datasets(options.data):
            with tempfile.TemporaryDirectory() as directory:
                yield from iter_dataset_rows(dataset, Path(directory), options)

    columns = "Over hgtref", "Reference branches missing", "Taxonomic groups broken"
    print_table(["Data set", "Program", *TIMING_HEADER, *columns], iter_rows())


def infer_subset_trees(dataset, options):
    """Return each tool's trees from disjoint subsets of the genes."""
    lines, trees = tools.read_gene_trees(dataset).splitlines(keepends=True), defaultdict(list)
    for offset in range(SUBSET_COUNT):
        with tempfile.TemporaryDirectory() as directory:
            newick = "".join(lines[offset::SUBSET_STRIDE])
            for tool, job in tools.prepare_jobs(newick, Path(directory), options).items():
                measure_command(job.command)
                trees[tool].append(load_tree(job.tree_path))
    return trees


def measure_tenths(_, options):
    """Four disjoint tenths of the genes of each data set of --data that has a taxonomy.

    Broken groups are summed over the four trees, and differing branches over their six pairs.
    """

    def iter_rows():
        broken_totals, differing_totals = Counter(), Counter()
        for dataset in find_datasets(options.data):
            if not (dataset / "taxonomy.tsv").exists():
                continue
            taxonomy = read_taxonomy(dataset / "taxonomy.tsv")
            for tool, trees in infer_subset_trees(dataset, options).items():
                broken = sum(count_broken_groups(tree, taxonomy)[0] for tree in trees)
                differing = sum(hgtref.compare(*pair).missing for pair in combinations(trees, 2))
                broken_totals[tool] += broken
                differing_totals[tool] += differing
                yield dataset.name, tool, broken, differing
        for tool, broken in broken_totals.items():
            yield "All", tool, broken, differing_totals[tool]

    header = "Data set", "Program", "Taxonomic groups broken", "Branches that differ"
    print_table(header, iter_rows())
