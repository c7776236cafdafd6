"""Hypothesis strategies for the paper's objects, as the types of `hgtref.paper`.

Every value is built to be valid, and shrinks towards a few leaves named a, b, c, with integer
times. Times are exact fractions. Their denominators are powers of two, so floats hold them exactly
too.

>>> from hypothesis import find
>>> print(find(species_trees(), lambda tree: len(tree.leaves) >= 3))
((a:1,b:1):1,c:2);
"""

from hgtref.strategies.coupling import CoupledHistory, coupled_histories
from hgtref.strategies.models import Model, bounded_models, gene_trees, histories, transfer_lists
from hgtref.strategies.observations import contractions, distortions
from hgtref.strategies.runner import SearchResult, find_counterexample
from hgtref.strategies.subtrees import diluted_subtrees, pattern_gene_pairs, prunings
from hgtref.strategies.trees import rooted_trees, species_trees, unrooted_trees

__all__ = [
    "CoupledHistory",
    "Model",
    "SearchResult",
    "bounded_models",
    "contractions",
    "coupled_histories",
    "diluted_subtrees",
    "distortions",
    "find_counterexample",
    "gene_trees",
    "histories",
    "pattern_gene_pairs",
    "prunings",
    "rooted_trees",
    "species_trees",
    "transfer_lists",
    "unrooted_trees",
]
