from itertools import product

import pytest

from hgtref.errors import InputError
from hgtref.paper.distortions import claim2_shared_paths as claim2
from hgtref.paper.distortions.def11_diluted_subtree import diluted_subtrees, is_diluted_subtree
from hgtref.paper.distortions.def12_diluted_containment import (
    contains_diluted,
    diluted_copies,
    is_diluted_copy,
)
from hgtref.paper.distortions.def13_three_ball import (
    almost_three_balls,
    is_almost_three_ball,
    three_ball,
)
from hgtref.paper.distortions.lemma04_root_uniqueness import copy_roots, root_is_unique
from hgtref.paper.distortions.prop2_finding_copies import (
    copy_leaves,
    find_diluted_copy,
    match_pattern,
)
from hgtref.paper.model.def05_real_subtree import iter_real_subtrees
from hgtref.paper.model.species_trees import balanced_tree, caterpillar_tree
from hgtref.paper.trees import read_rooted
from tests.paper.examples import EIGHT, THREE, pattern_gene_pairs, rooted

CATERPILLAR = read_rooted("((((((a,b),c),d),e),f),g);")


@pytest.mark.parametrize(("tree", "count"), [(EIGHT, 9), (CATERPILLAR, 7), (THREE, 1)])
def test_diluted_subtrees_match_definition(tree, count):
    listed = list(diluted_subtrees(tree))
    assert len(listed) == count
    assert set(listed) == {
        part for part in iter_real_subtrees(tree) if is_diluted_subtree(part, tree)
    }


def test_diluted_copy_can_be_small_and_needs_binary_pattern():
    assert contains_diluted(CATERPILLAR, read_rooted("((e,f),g);"))
    assert not is_diluted_subtree(read_rooted("((a,c),b);"), THREE)
    with pytest.raises(InputError, match="binary"):
        find_diluted_copy(read_rooted("(a,b,c);"), THREE)


def test_diluted_copies_match_is_diluted_copy():
    for pattern, gene in pattern_gene_pairs(40, seed=1):
        if len(gene.leaves) < 8:
            copies = {
                part for part in iter_real_subtrees(gene) if is_diluted_copy(part, pattern, gene)
            }
            assert copies == set(diluted_copies(pattern, gene))
    assert not is_diluted_copy(THREE, THREE, EIGHT)


def test_find_diluted_copy_never_resolves_polytomy():
    assert find_diluted_copy(THREE, read_rooted("(a,b,c);")) is None
    assert str(find_diluted_copy(THREE, read_rooted("((a,b,x),y,c);"))) == "((a,b),c);"


def test_match_pattern_agrees_with_brute_force():
    found = 0
    for pattern, gene in pattern_gene_pairs(300, seed=2):
        copies = list(diluted_copies(pattern, gene))
        match, witness = match_pattern(pattern, gene), find_diluted_copy(pattern, gene)
        leaves = {leaf for copy in copies for leaf in copy.leaves}
        assert copy_roots(pattern, gene) == {match.root} - {None}
        assert copy_leaves(match, every_copy=True) == leaves
        assert match.leaf == min(leaves, default=None)
        assert witness in (copies or [None])
        assert root_is_unique(pattern, gene)
        found += bool(copies)
    assert 50 < found < 250


@pytest.mark.parametrize("tree", [balanced_tree(128), caterpillar_tree(1200)])
def test_find_diluted_copy_handles_large_trees(tree):
    assert is_diluted_copy(find_diluted_copy(tree, tree), tree, tree)


def test_almost_three_balls_drop_at_most_one_tip():
    balls = almost_three_balls(CATERPILLAR, CATERPILLAR.root)
    assert [str(ball) for ball in balls] == ["(((e,()),f),g);", "(((e),f),g);", "((f,(())),g);"]
    assert balls[0] == three_ball(CATERPILLAR, CATERPILLAR.root)
    assert all(is_almost_three_ball(ball, CATERPILLAR, CATERPILLAR.root) for ball in balls)
    assert not is_almost_three_ball(CATERPILLAR, CATERPILLAR, CATERPILLAR.root)
    assert not is_almost_three_ball(EIGHT.spanning("abcdeg"), EIGHT, EIGHT.root)
    assert not is_almost_three_ball(THREE.spanning("ac"), THREE, THREE.root)


def test_shared_leaves_cover_both_children():
    for first, second in product(diluted_subtrees(CATERPILLAR), repeat=2):
        assert claim2.hypothesis_holds(CATERPILLAR, first, second)
        assert claim2.conclusion_holds(CATERPILLAR, first, second)
    assert claim2.shared_leaves(EIGHT, EIGHT.spanning("abdfh"), EIGHT.spanning("bdfh")) == (
        "b",
        "f",
    )
    apart = EIGHT.spanning("ae"), EIGHT.spanning("be")
    for case in (EIGHT, *apart), rooted("a; a; a;"):
        assert not claim2.hypothesis_holds(*case)
        assert not claim2.conclusion_holds(*case)
