"""Time the reading of a 50 MB file beside TreeSwift: `python -m tests.benchmarks.reading`.

Both read the same file from disk, in CPU seconds of one process.
"""

import tempfile
import time
from pathlib import Path

import treeswift

import hgtref
from hgtref.api.inputs import load_trees
from hgtref.io.newick import format_newick
from tests.benchmarks.timing import print_table

FILE_MEGABYTES, TAXON_COUNT, REPEAT_COUNT = 50, 200, 3


def write_gene_trees(path, has_lengths):
    """Write simulated trees, with lengths of 17 digits or none, up to `FILE_MEGABYTES`."""
    with path.open("w") as file:
        seed = 0
        while file.tell() < FILE_MEGABYTES * 1e6:
            seed += 1
            gene_trees = hgtref.simulate(TAXON_COUNT, 100, 0.1, seed=seed).genes
            file.write(format_newick(gene_trees, lengths=has_lengths))


def measure_reader(read_trees, path):
    """Return the least CPU seconds of `REPEAT_COUNT` calls, and the number of trees read."""
    times = []
    for _ in range(REPEAT_COUNT):
        start = time.process_time()
        tree_count = len(read_trees(path))
        times.append(time.process_time() - start)
    return min(times), tree_count


def iter_rows(path):
    for title, has_lengths in ("With lengths", True), ("Topologies", False):
        write_gene_trees(path, has_lengths)
        baseline_seconds, expected_count = measure_reader(treeswift.read_tree_newick, str(path))
        seconds, tree_count = measure_reader(lambda path: load_trees(path)[0].forest, path)
        assert tree_count == expected_count
        times = f"{baseline_seconds:.1f}", f"{seconds:.2f}", f"{baseline_seconds / seconds:.0f}"
        yield title, f"{path.stat().st_size / 1e6:.0f}", *times


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        header = "Trees", "MB", "TreeSwift, s", "hgtref, s", "Ratio"
        print_table(header, iter_rows(Path(directory) / "genes.nwk"))
