"""SPR positions, broken branches, support and medians, against trees that are really moved."""

from collections import defaultdict
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from hgtref.inference.likelihood.regrafting import MIDDLE_AGE
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.search.fit import flag_allowed_moves
from hgtref.inference.search.placement import Placements
from hgtref.inference.search.spr import Moves, apply_moves, find_moves
from hgtref.inference.search.support import compute_support, list_broken_branches
from tests.inference.likelihood.cases import (
    build_plan,
    convert_dated_tree,
    draw_dated_tree,
    move_subtree,
)
from tests.inference.likelihood.nested import get_bipartitions, get_clades, list_names
from tests.io.trees import list_clades

pytestmark = pytest.mark.interpreted
ANY_AGE = Settings(age_slack=1e3)
SHAPES = [(4, 0), (4, 1), (4, 5), (5, 0), (5, 3), (6, 1), (7, 2), (8, 3), (9, 4), (11, 5)]
for_each_shape = pytest.mark.parametrize(("taxon_count", "seed"), SHAPES)


@cache
def build_case(taxon_count, seed):
    """Return a tree, all its positions with random odds, and the nested tree that each gives."""
    tree = draw_dated_tree(taxon_count, seed)
    plan, subtrees = build_plan(tree, ANY_AGE)
    odds = np.exp(np.random.default_rng(seed).normal(-1, 2, len(subtrees)))
    odds[plan.positions["distance"] == 0] = 1 / 2
    placements = Placements(plan, subtrees, odds, odds, plan.positions["ages"][:, MIDDLE_AGE])
    moved = [
        convert_dated_tree(move_subtree(tree, subtree, target, 0))[0]
        for subtree, target in zip(subtrees, plan.positions["node"], strict=True)
    ]
    return tree, placements, moved


def list_node_clades(tree):
    names = tuple(list_names(len(tree.leaf_nodes)))
    return [frozenset(clade) for clade in list_clades(tree.to_forest(names))]


def list_node_branches(tree):
    clades = list_node_clades(tree)
    return [frozenset((clade, clades[0] - clade)) for clade in clades]


@for_each_shape
def test_plan_lists_each_branch_outside_subtree_once(taxon_count, seed):
    tree, placements, moved = build_case(taxon_count, seed)
    clades, positions = list_node_clades(tree), placements.plan.positions
    for subtree in range(1, len(clades)):
        expected = [node for node, clade in enumerate(clades) if not clade <= clades[subtree]]
        assert sorted(positions["node"][placements.subtree == subtree]) == expected
    is_unchanged = [get_clades(each) <= set(clades) for each in moved]
    assert is_unchanged == (positions["distance"] == 0).tolist()


@for_each_shape
def test_plan_reaches_target_beyond_radius(taxon_count, seed):
    tree, placements, _ = build_case(taxon_count, seed)
    targets = np.full(len(tree.age), -1, np.int32)
    order = np.random.default_rng(seed).permutation(len(placements.subtree))
    targets[placements.subtree[order]] = placements.plan.positions["node"][order]
    plan, subtrees = build_plan(tree, ANY_AGE, 0, targets)
    for subtree in range(1, len(targets)):
        assert targets[subtree] in plan.positions["node"][subtrees == subtree]


@for_each_shape
def test_list_broken_branches_gives_lost_bipartitions(taxon_count, seed):
    tree, (plan, subtrees, *_), moved = build_case(taxon_count, seed)
    broken, branches = list_broken_branches(tree, plan, subtrees), list_node_branches(tree)
    original, paths = get_bipartitions(convert_dated_tree(tree)[0]), []
    for row, source in enumerate(plan.positions["source"]):
        path = paths[plan.start[subtrees[row]] + source] if source >= 0 else []
        paths.append(path + [branches[broken[row]]] * int(broken[row] >= 0))
        assert set(paths[row]) == original - get_bipartitions(moved[row]), row
        assert len(paths[row]) == len(set(paths[row]))


@for_each_shape
def test_flag_allowed_moves_keeps_fixed_branches(taxon_count, seed):
    tree, placements, moved = build_case(taxon_count, seed)
    original, branches = get_bipartitions(convert_dated_tree(tree)[0]), list_node_branches(tree)
    fixed = set(branches[1::3]) & original
    is_free = np.array([branch not in fixed for branch in branches])
    for flags, kept in ((is_free, fixed), (None, original)):
        expected = [kept <= get_bipartitions(each) for each in moved]
        assert flag_allowed_moves(tree, placements, flags).tolist() == expected


@for_each_shape
def test_compute_support_counts_each_nni_neighbour_once(taxon_count, seed):
    tree, placements, moved = build_case(taxon_count, seed)
    original, odds_by_tree = get_bipartitions(convert_dated_tree(tree)[0]), defaultdict(list)
    for each, odds in zip(moved, placements.odds, strict=True):
        odds_by_tree[frozenset(get_bipartitions(each))].append(odds)
    support = compute_support(tree, placements)
    for node, branch in enumerate(list_node_branches(tree)):
        if branch in original:
            against = sum(
                max(odds) if len(original - other) == 1 else sum(odds)
                for other, odds in odds_by_tree.items()
                if branch not in other
            )
            assert support[node] == pytest.approx(1 / (1 + against)), node


@for_each_shape
def test_find_moves_minimizes_expected_false_clades(taxon_count, seed):
    tree, placements, moved = build_case(taxon_count, seed)
    moves, clades = find_moves(placements, 0.05, None), list(map(get_clades, moved))
    for subtree in range(1, len(tree.age)):
        rows = np.flatnonzero(placements.subtree == subtree)
        distances = [[len(clades[row] - clades[truth]) for truth in rows] for row in rows]
        risk = np.average(distances, axis=1, weights=placements.odds[rows])
        if risk[0] - risk.min() > 0.05:
            assert moves.benefit[subtree] == pytest.approx(risk[0] - risk.min())
            assert risk[moves.position[subtree] - rows[0]] == pytest.approx(risk.min())
        else:
            assert moves.position[subtree] == -1


def build_moves(placements, rows):
    """Return the moves to `rows`, in descending order of benefit."""
    count = len(placements.plan.start) - 1
    moves = Moves(np.full(count, -1), np.zeros(count))
    moves.position[placements.subtree[rows]] = rows
    moves.benefit[placements.subtree[rows]] = np.arange(len(rows), 0, -1)
    return moves


@pytest.mark.parametrize(("taxon_count", "seed"), SHAPES[:7])
def test_apply_moves_makes_each_single_move(taxon_count, seed):
    tree, placements, moved = build_case(taxon_count, seed)
    for row in np.flatnonzero(placements.plan.positions["distance"]):
        result, is_touched = apply_moves(tree, placements, build_moves(placements, [row]))
        assert get_clades(convert_dated_tree(result)[0]) == get_clades(moved[row])
        assert (result.duration[1:] > 0).all()
        assert (tree.taxon[result.identifier] == result.taxon).all()
        assert is_touched[placements.subtree[row]]


def test_apply_moves_combines_only_independent_moves():
    """The result has the clade changes of the best move, and all or none of each other move's."""
    tree, placements, moved = build_case(14, 0)
    original, generator = get_clades(convert_dated_tree(tree)[0]), np.random.default_rng(0)
    candidates = np.flatnonzero(np.isin(placements.plan.positions["distance"], (1, 2)))
    applied_counts = set()
    for _ in range(60):
        rows = generator.choice(candidates, 4)
        rows = rows[np.sort(np.unique(placements.subtree[rows], return_index=True)[1])]
        result, _ = apply_moves(tree, placements, build_moves(placements, rows))
        best, *others = (get_clades(moved[row]) ^ original for row in rows)
        changes = get_clades(convert_dated_tree(result)[0]) ^ original
        counts = [
            count
            for count in range(len(rows))
            for chosen in combinations(others, count)
            if best.union(*chosen) == changes
        ]
        applied_counts.add(min(counts, default=None))
    assert {0, 1} <= applied_counts
    assert None not in applied_counts
