import random
from itertools import combinations

import pytest

from hgtref.errors import InputError
from hgtref.paper.beyond import deeper_survival, deeper_theorem1, deeper_theorem2
from hgtref.paper.beyond.deeper_dilution import (
    compute_tip_weights,
    is_diluted_subtree,
    iter_diluted_copies,
    iter_diluted_subtrees,
)
from hgtref.paper.trees import read_rooted, unroot
from tests.paper.beyond.trees import build_complete_tree, draw_pattern

CHERRY = read_rooted("(a:1,b:1);")


@pytest.mark.parametrize(
    ("height", "depth", "expected"),
    [(3, 1, 1), (3, 2, 1), (3, 3, (4 + 1) ** 2), (3, 5, (4 + 1) ** 2), (4, 3, (4 + 1) ** 2)],
)
def test_diluted_subtrees_are_counted_by_majorities(height, depth, expected):
    subtrees = list(iter_diluted_subtrees(build_complete_tree(height), depth))
    assert len(subtrees) == len(set(subtrees)) == expected


def test_tip_weights_halve_at_each_level():
    tree = read_rooted("((((((a,b),c),d),e),f),g);")
    weights = compute_tip_weights(tree, tree.mrca("a", "f"), 4)
    assert weights == {"f": 4, "e": 2, "d": 1, tree.mrca("a", "c"): 1}
    assert compute_tip_weights(tree, "g", 4) == {"g": 8}


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(4))
def test_definition_accepts_exactly_the_enumerated_subtrees(depth, seed):
    tree = draw_pattern(8, random.Random(seed))
    subsets = (leaves for size in range(1, 9) for leaves in combinations(sorted(tree.leaves), size))
    candidates = (tree.spanning(leaves, tree.root) for leaves in subsets)
    accepted = {part for part in candidates if is_diluted_subtree(part, tree, depth)}
    assert accepted == set(iter_diluted_subtrees(tree, depth))
    for first, second in combinations(accepted, 2):
        for child in tree.children[tree.root]:
            assert first.leaves & second.leaves & tree.cluster[child]


def test_definition_applies_at_lower_checkpoints():
    tree = build_complete_tree(4)
    part = tree.spanning(tree.leaves - {"t000"})
    assert [is_diluted_subtree(part, tree, depth) for depth in (3, 4)] == [False, True]


def test_definition_requires_the_root_and_a_real_subtree():
    tree = build_complete_tree(3)
    assert not is_diluted_subtree(tree.spanning(["t000", "t001"]), tree, 3)
    assert not is_diluted_subtree(
        tree.induced(tree.root, tree.parent.keys() - tree.leaves), tree, 3
    )


@pytest.mark.parametrize(
    ("gene", "expected"),
    [
        ("(((a,b),c),d);", {"abcd", "acd", "bcd"}),
        ("((a,c),(b,d));", {"acd"}),
        ("((b,c),d);", {"bcd"}),
        ("((a,b),c,d);", set()),
    ],
)
def test_copies_keep_the_pattern_topology(gene, expected):
    copies = iter_diluted_copies(read_rooted("(((a,b),c),d);"), read_rooted(gene), 3)
    assert {"".join(sorted(copy.leaves)) for copy in copies} == expected


@pytest.mark.parametrize(
    "call",
    [
        lambda depth: is_diluted_subtree(CHERRY, CHERRY, depth),
        lambda depth: next(iter_diluted_subtrees(CHERRY, depth)),
        lambda depth: deeper_survival.has_open_diluted_subtree(CHERRY, CHERRY.root, (), depth),
        lambda depth: deeper_survival.compute_checkpoint_survival(1, 1, depth),
        lambda depth: deeper_survival.compute_survival_bound(0, depth, levels=1),
        lambda depth: deeper_theorem2.link_clusters([CHERRY], depth),
        lambda depth: deeper_theorem2.match_pattern(CHERRY, CHERRY, depth),
        lambda depth: deeper_theorem1.pick_cherries([unroot(CHERRY)], depth),
        lambda depth: deeper_theorem1.find_copy_roots(read_rooted("a;"), unroot(CHERRY), depth),
    ],
)
def test_depth_must_be_positive(call):
    assert call(1)
    with pytest.raises(InputError, match=r"depth.*got 0"):
        call(0)


@pytest.mark.parametrize(
    "call",
    [
        lambda tree: is_diluted_subtree(tree, tree, 3),
        lambda tree: next(iter_diluted_subtrees(tree, 3)),
        lambda tree: deeper_theorem2.find_copy_root(tree, tree, 3),
        lambda tree: deeper_theorem1.find_copy_roots(tree, unroot(tree), 3),
    ],
)
def test_pattern_must_be_binary(call):
    with pytest.raises(InputError, match="binary"):
        call(read_rooted("(a,b,c);"))
