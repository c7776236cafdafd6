"""Missing data and gene tree estimation error."""

import numpy as np
from numpy.random import Generator

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int32Array
from hgtref._core.jit import kernel
from hgtref.forest import INTERNAL_NODE
from hgtref.simulation.genealogy import Genealogies
from hgtref.simulation.species import DatedTree

MIN_SPECIES_COUNT = 4
"""A gene keeps at least this many species: the fewest on which unrooted topologies differ."""


def draw_sampled_species(
    locus_tree: DatedTree, gene_count: int, missing_probability: float, rng: Generator
) -> BoolArray:
    """Return `is_sampled[gene, taxon]`. Each species of `locus_tree` is missing independently."""
    is_sampled = np.ones((gene_count, len(locus_tree.names)), np.bool_)
    if missing_probability > 0:
        taxa = np.unique(locus_tree.taxon[locus_tree.taxon != INTERNAL_NODE])
        uniforms = rng.random((gene_count, len(taxa)))
        min_count = min(MIN_SPECIES_COUNT, len(taxa))
        max_threshold = np.partition(uniforms, -min_count, axis=1)[:, -min_count, np.newaxis]
        is_sampled[:, taxa] = uniforms >= np.minimum(max_threshold, missing_probability)
    return is_sampled


def apply_nni_errors(trees: Genealogies, scale: float, rng: Generator) -> None:
    """Apply an NNI to each internal branch with probability exp(-length / `scale`), in place.

    The branches are those of the unrooted tree, and each keeps its length.
    """
    _apply_nni_errors(trees.children, trees.length, trees.root, float(scale), rng)


@kernel
def _apply_nni_errors(
    children: Int32Array, length: FloatArray, root: Int32Array, scale: float, rng: Generator
) -> None:
    leaf_count = children.shape[1] + 1
    parent = np.full(2 * leaf_count - 1, NO_INDEX, np.int32)
    for gene in range(len(root)):
        for node in range(leaf_count, root[gene] + 1):
            for side in range(2):
                parent[children[gene, node - leaf_count, side]] = node
        for node in range(leaf_count, root[gene]):
            neighbour = parent[node]
            neighbour_side = int(children[gene, neighbour - leaf_count, 0] == node)
            branch_length = length[gene, node]
            if neighbour == root[gene]:
                # The root's two branches are one unrooted branch: visit it once, if it is internal.
                neighbour = children[gene, neighbour - leaf_count, neighbour_side]
                neighbour_side = 0
                if neighbour < node:
                    continue
                branch_length += length[gene, neighbour]
            if rng.random() < np.exp(-branch_length / scale):
                side = int(rng.random() * 2)
                own_child = children[gene, node - leaf_count, side]
                neighbour_child = children[gene, neighbour - leaf_count, neighbour_side]
                children[gene, node - leaf_count, side] = neighbour_child
                children[gene, neighbour - leaf_count, neighbour_side] = own_child
                parent[neighbour_child], parent[own_child] = node, neighbour
