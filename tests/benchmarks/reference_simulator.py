"""Simulate with `hgtref.paper`, as `hgtref simulate --species` does with `hgtref.simulation`.

python -m tests.benchmarks.reference_simulator SPECIES GENES RATE > genes.nwk
"""

import sys
from pathlib import Path

import numpy as np

from hgtref.paper.model.def04_transfer_process import draw_history
from hgtref.paper.trees import RootedTree, read_rooted

if __name__ == "__main__":
    path, gene_count, rate = sys.argv[1:]
    exact_tree = read_rooted(Path(path).read_text().strip())
    # Floats, as in the port: exact fractions would slow the reference and inflate the ratio.
    edges = (
        (parent, node, float(exact_tree.length[node])) for node, parent in exact_tree.parent.items()
    )
    species_tree, rng = RootedTree.of(exact_tree.root, edges), np.random.default_rng(1)
    for _ in range(int(gene_count)):
        print(draw_history(species_tree, float(rate), rng).gene_tree)
