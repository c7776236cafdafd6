"""The distance baseline: mean internode distances, then scikit-bio's `bme` and `nni`.

    python -m tests.benchmarks.internode GENES [-o TREE] [--threads N] [--plain]

This is ASTRID's method. By default it uses hgtref's Newick reader and a compiled, threaded loop for
the distances. With `--plain` it uses only scikit-bio, and needs every species in every gene.
"""

import argparse
from pathlib import Path

import numpy as np
from skbio import DistanceMatrix, TreeNode
from skbio.tree import bme, nni

from hgtref._core.arrays import NO_INDEX
from hgtref._core.jit import kernel
from hgtref._core.parallel import resolve_thread_count
from hgtref._core.threads import ThreadPool
from hgtref.forest.mrca import LEVEL, PARENT, GeneIndex
from hgtref.io.newick import parse_tree_list


@kernel
def sum_distances(first_gene, stop_gene, node_table, leaf_nodes):
    """Sum graph distances over a range of genes, into either of each pair's two matrix entries."""
    taxon_count = len(leaf_nodes)
    total = np.zeros((taxon_count, taxon_count), np.int32)
    mrca_level = np.zeros(taxon_count, np.int32)
    for gene in range(first_gene, stop_gene):
        order = np.argsort(leaf_nodes[:, gene])
        order = order[leaf_nodes[order, gene] != NO_INDEX].astype(np.uint32)
        level = np.empty(len(order), np.int32)
        for position in range(len(order)):
            node = leaf_nodes[order[position], gene]
            level[position] = node_table[node, LEVEL]
            while position > 0 and node > leaf_nodes[order[position - 1], gene]:
                node = node_table[node, PARENT]
            # `mrca_level[earlier]` is the level at which that leaf meets the current one.
            mrca_level[position - 1] = adjacent_level = node_table[node, LEVEL]
            row, own_level = total[order[position]], level[position]
            for earlier in range(position):
                mrca_level[earlier] = min(mrca_level[earlier], adjacent_level)
            for earlier in range(position):
                row[order[earlier]] += own_level + level[earlier] - 2 * mrca_level[earlier]
    return total


def compute_mean_distances(genes, threads=None):
    """Return the names and their mean distances. A pair that no gene has gets the largest."""
    with ThreadPool(threads) as pool:
        index = GeneIndex.build(genes, False, pool)
        cost = len(index.names) ** 2
        total = sum(
            pool.split(sum_distances, index.gene_count, cost, index.node_table, index.leaf_nodes)
        )
    present = (index.leaf_nodes != NO_INDEX).astype(np.float32)
    shared_counts = present @ present.T
    mean = (total + total.T) / np.maximum(shared_counts, 1)
    mean[shared_counts == 0] = mean.max()
    return index.names, mean


def compute_plain_distances(lines):
    """Return the names and mean distances with scikit-bio alone, for complete gene trees."""
    names, total = None, 0
    for line in lines:
        gene = TreeNode.read([line], format="newick", convert_underscores=False)
        gene.unroot()
        names = names or sorted(gene.subset())
        total += gene.cophenet(names, use_length=False).data
    return names, total / len(lines)


def infer_internode_tree(genes, threads=None):
    """Return the baseline's tree, as Newick."""
    return build_minimum_evolution_tree(*compute_mean_distances(genes, threads))


def build_minimum_evolution_tree(names, mean):
    matrix = DistanceMatrix(mean, names)
    return str(nni(bme(matrix), matrix))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genes", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("/dev/stdout"))
    parser.add_argument("--threads", type=int)
    parser.add_argument("--plain", action="store_true")
    options = parser.parse_args()
    if options.plain:
        tree = build_minimum_evolution_tree(
            *compute_plain_distances(options.genes.read_text().splitlines())
        )
    else:
        threads = resolve_thread_count(options.threads)
        genes = parse_tree_list(options.genes.read_bytes(), threads=threads).forest
        tree = infer_internode_tree(genes, threads)
    options.output.write_text(tree)
