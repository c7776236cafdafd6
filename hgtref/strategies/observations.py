"""Contractions and distortions: the inputs of the two algorithms."""

from fractions import Fraction

from hypothesis import strategies as st

from hgtref.paper.model.def07_contraction import contract, short_splits
from hgtref.paper.model.def09_distortion import distort
from hgtref.paper.trees import Number, RootedTree, UnrootedTree
from hgtref.strategies.models import gene_trees
from hgtref.strategies.trees import draw_if_strategy

_GENES = gene_trees()
_SHIFT_FRACTIONS = st.sampled_from([Fraction(n, 2) for n in (0, 2, -2, 1, -1)])


@st.composite
def contractions(
    draw: st.DrawFn, gene: RootedTree | st.SearchStrategy[RootedTree] = _GENES, epsilon: Number = 1
) -> UnrootedTree:
    """Generate the ε-contractions of a gene tree (Definition 7)."""
    tree = draw_if_strategy(draw, gene)
    return contract(tree, [split for split in short_splits(tree, epsilon) if draw(st.booleans())])


@st.composite
def distortions(
    draw: st.DrawFn, gene: RootedTree | st.SearchStrategy[RootedTree] = _GENES, epsilon: Number = 1
) -> RootedTree:
    """Generate some ε-distortions of a gene tree (Definition 9), often with errors of ±ε."""
    tree = draw_if_strategy(draw, gene)
    tree = tree.restricted(tree.leaves)
    # A distance changes by twice the rise of the MRCA, less the rises of the two leaves.
    leaf_shift = epsilon * Fraction(draw(st.integers(0, 1)), 4)
    internal_shift = epsilon * Fraction(1, 2) - leaf_shift
    max_shift = {node: leaf_shift if node in tree.leaves else internal_shift for node in tree.nodes}
    return distort(
        tree, {node: limit * draw(_SHIFT_FRACTIONS) for node, limit in max_shift.items() if limit}
    )
