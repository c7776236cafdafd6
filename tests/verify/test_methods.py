from collections import Counter
from fractions import Fraction
from itertools import permutations

import pytest

from hgtref.paper.impossibility.theorem3_coupling import twin_trees
from hgtref.paper.model.def04_transfer_process import apply_transfers
from hgtref.paper.trees import read_rooted, read_unrooted
from hgtref.strategies import CoupledHistory
from hgtref.verify.check import CheckConfig, InconclusiveError
from hgtref.verify.methods.describe import format_value
from hgtref.verify.methods.enumeration import iter_tree_pairs, list_shapes, list_unrooted_shapes
from hgtref.verify.methods.statistics import (
    claim_at_least,
    claim_exactly,
    run_binomial_tests,
)
from tests.paper.examples import THREE, move

CONFIG = CheckConfig(seed=0, thorough=False, significance_level=1e-6)


def count_by_size(trees):
    return list(Counter(len(tree.leaves) for tree in trees).values())


def test_shape_counts_match_known_sequences():
    assert count_by_size(list_shapes(8)) == [1, 1, 1, 2, 3, 6, 11, 23]
    assert count_by_size(list_shapes(7, polytomies=True)) == [1, 1, 2, 5, 12, 33, 90]
    assert count_by_size(list_unrooted_shapes(8)) == [1, 1, 1, 1, 1, 2, 2, 4]
    assert count_by_size(list_unrooted_shapes(7, polytomies=True)) == [1, 1, 1, 2, 3, 7, 13]


def test_tree_pair_counts_match_tanglegrams():
    same = (
        gene
        for pattern, gene in iter_tree_pairs(list_shapes(5), 5)
        if pattern.leaves == gene.leaves
    )
    assert count_by_size(same) == [1, 1, 2, 13, 114]


@pytest.mark.parametrize("genes", [list_shapes, list_unrooted_shapes])
def test_tree_pairs_cover_each_orbit_once(genes):
    def renamed(tree, order):
        text = str(tree).translate(str.maketrans("abcd", "".join(order)))
        return str(
            read_rooted(text) if genes is list_shapes or tree is pattern else read_unrooted(text)
        )

    orbits = []
    for pattern, gene in iter_tree_pairs(genes(4, polytomies=True), 4):
        orbits += {(renamed(pattern, o), renamed(gene, o)) for o in permutations("abcd")}
    patterns = 4 + 6 + 4 * 3 + 15
    labelled = 4 + 6 + 4 * 4 + 26 if genes is list_shapes else 4 + 6 + 4 + 4
    assert len(orbits) == len(set(orbits)) == patterns * labelled


def test_binomial_test_rejects_only_claimed_side():
    often = [True] * 900 + [False] * 100
    assert run_binomial_tests(CONFIG, 1000, [claim_at_least("it", often, 0.5)]).failure is None
    assert (
        "900 of 1000"
        in run_binomial_tests(CONFIG, 1000, [claim_at_least("it", often, 0.99)]).failure
    )
    assert (
        "p = 0.5" in run_binomial_tests(CONFIG, 1000, [claim_exactly("it", 900, 1000, 0.5)]).failure
    )


@pytest.mark.parametrize(("runs", "bound"), [(5, 0.9), (1000, 0)])
def test_binomial_test_raises_when_underpowered(runs, bound):
    with pytest.raises(InconclusiveError, match="too few trials"):
        run_binomial_tests(CONFIG, runs, [claim_at_least("it", [True] * runs, bound)])


def test_format_value_writes_newick_and_events():
    events = (move("3/2", "b", "c"),)
    assert format_value(apply_transfers(THREE, events)) == (
        "((a:1,b:1):1,c:2); with [{b} from {c} at time 1.5], giving (a:2,(b:0.5,c:0.5):1.5);"
    )
    assert format_value(CoupledHistory(twin_trees(1), ())) == "the twins on 8 species with []"
    assert format_value({("a", "b"): Fraction(1, 3)}) == "{[a, b]: 1/3}"
