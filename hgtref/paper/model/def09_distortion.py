"""Definition 9 (Daskalakis and Roch, §2.2): an ε-distortion is a gene tree with inexact lengths.

It keeps the rooted topology, and each distance between two leaves is off by at most ε.

The distortions made here move nodes towards the root or away from it. If each node v rises by
s(v), the distance between leaves a and b grows by 2·s(MRCA) − s(a) − s(b).
"""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from hgtref.paper.model.def02_species_metric import is_metric_of, leaf_metric
from hgtref.paper.trees import Node, Number, RootedTree
from hgtref.paper.trees.numbers import uniform


def distort(gene: RootedTree, rise: Mapping[Node, Number]) -> RootedTree:
    """Raise each node by the given amount, but by no more than half of any edge that it touches.

    The cap keeps lengths from turning negative. A node that is not listed does not move.
    """
    capped = {}
    for node in gene.nodes:
        edges = [edge for edge in (node, *gene.children[node]) if edge != gene.root]
        max_shift = min((gene.length[edge] for edge in edges), default=0) * Fraction(1, 2)
        capped[node] = max(-max_shift, min(rise.get(node, 0), max_shift))
    return gene.with_lengths(
        {
            node: gene.length[node] + capped[parent] - capped[node]
            for node, parent in gene.parent.items()
        }
    )


def worst_distortion(gene: RootedTree, epsilon: Number) -> RootedTree:
    """Return an adversarial ε-distortion: siblings move apart, and cousins closer together.

    From the leaves up, internal nodes rise and sink by ε/2 in turn. The errors are the same
    in every gene, so no median removes them.

    >>> from fractions import Fraction
    >>> from hgtref.paper.trees import read_rooted
    >>> print(worst_distortion(read_rooted("((a:1,b:1):1,c:2);"), Fraction(1, 2)))
    ((a:1.25,b:1.25):0.5,c:1.75);
    """
    gene = gene.restricted(gene.leaves)
    rise: dict[Node, Number] = {}
    for node in reversed(gene.nodes):
        if child_nodes := gene.children[node]:
            has_raised_child = any(rise.get(child, 0) > 0 for child in child_nodes)
            rise[node] = epsilon * Fraction(-1 if has_raised_child else 1, 2)
    return distort(gene, rise)


def draw_distortion(gene: RootedTree, epsilon: Number, rng: np.random.Generator) -> RootedTree:
    """Move every node, leaves too, by an independent uniform amount of at most ε/4."""
    gene = gene.restricted(gene.leaves)
    max_shift = epsilon * Fraction(1, 4)
    return distort(gene, {node: uniform(-max_shift, max_shift, rng) for node in gene.nodes})


def is_distortion(observed: RootedTree, gene: RootedTree, epsilon: Number) -> bool:
    """Return True if `observed` has the gene's pruned topology, and its leaf metric to within ε."""
    return (
        observed.topology() == gene.restricted(gene.leaves).topology()
        and observed.has_lengths
        and all(length >= 0 for length in observed.length.values())
        and is_metric_of(leaf_metric(gene), observed, epsilon)
    )
