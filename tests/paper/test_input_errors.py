"""Invalid arguments raise `InputError`, with a lower-case message that names the cause."""

import math
import re

import pytest

from hgtref.errors import InputError
from hgtref.paper.contractions.prop3_deep_graph_distances import roots_are_accurate
from hgtref.paper.distortions.agglomeration import taxa_of
from hgtref.paper.distortions.def11_diluted_subtree import require_binary
from hgtref.paper.distortions.theorem2_single_linkage import link_clusters
from hgtref.paper.impossibility.theorem3_coupling import twin_trees
from hgtref.paper.model.def01_species_phylogeny import require_species_phylogeny
from hgtref.paper.model.def04_transfer_process import apply_transfers, get_edge_rates
from hgtref.paper.model.def07_contraction import short_splits
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval
from hgtref.paper.model.species_trees import bounded_tree, taxon_names
from hgtref.paper.trees import RootedTree, read_rooted, unroot
from tests.paper.examples import FOUR, THREE, move, rng, rooted

STAR = read_rooted("(a,b,c);")
INFINITE = RootedTree.of(0, [(0, "a", math.inf), (0, "b", math.inf)])

CASES = [
    (RootedTree.of, (0, [(1, "a", None)]), "reachable"),
    (taxon_names, (1,), "taxa=1"),
    (roots_are_accurate, (unroot(FOUR), *rooted("(a,c); b;"), unroot(FOUR), 2), "disjoint"),
    (taxa_of, ([],), "`genes`"),
    (require_binary, (STAR,), "`pattern`"),
    (link_clusters, ([THREE, STAR],), "gene tree 2 .*lengths.*Theorem 1"),
    (twin_trees, (0,), "`height`.*0"),
    (require_species_phylogeny, (STAR,), "binary"),
    (require_species_phylogeny, (INFINITE,), "positive time"),
    (require_species_phylogeny, (read_rooted("(a:1,b:2);"),), "ultrametric"),
    (get_edge_rates, (THREE, -1), "`rates`"),
    (apply_transfers, (THREE, [move(1, "a", "c")]), "`transfers`"),
    (apply_transfers, (THREE, [], 0), "`substitution_rate`"),
    (short_splits, (STAR, 1), "`gene`.*length"),
    (Interval, (0, math.inf), r"\[0, inf\]"),
    (Bounds, (Interval(0, 1), Interval(0, 1)), "`time.low`"),
    (bounded_tree, (4, Interval(0, 1), rng()), "`time.low`"),
]


@pytest.mark.parametrize(("function", "arguments", "cause"), CASES)
def test_input_error_names_cause(function, arguments, cause):
    with pytest.raises(InputError, match=cause) as error:
        function(*arguments)
    assert re.match(r"`?[a-z]", str(error.value))
