"""The posterior probability of each branch, against the trees that are one SPR move away."""

import numpy as np

from hgtref._core.arrays import NO_INDEX, BoolArray, FloatArray, Int64Array
from hgtref.inference.likelihood.dated_tree import DatedTree
from hgtref.inference.likelihood.evaluation import PassResult
from hgtref.inference.likelihood.regrafting import RegraftPlan
from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.search.placement import Placements, convert_to_log_odds
from hgtref.inference.search.spr import sum_beyond


def list_broken_branches(tree: DatedTree, plan: RegraftPlan, subtree: Int64Array) -> Int64Array:
    """Return the branch that each position breaks and its source does not, or `NO_INDEX`.

    The branch through the root goes by the root's first child.
    """
    positions, parent = plan.positions, tree.parent
    source = positions[plan.start[subtree] + np.maximum(positions["source"], 0)]
    # A step down passes the source's branch, and a step up passes the previous ancestor's.
    is_side_step = source["is_ancestor"] > positions["is_ancestor"]
    broken = np.where(is_side_step | (positions["distance"] == 0), NO_INDEX, source["node"])
    # Only a step down from a child of the root passes that branch, and only from its other side.
    is_at_root = (broken != NO_INDEX) & (parent[broken] == 0)
    is_passed = (positions["is_ancestor"] == 0) & (parent[subtree] != 0)
    return np.where(is_at_root, np.where(is_passed, 1, NO_INDEX), broken).astype(np.int64)


def compute_support(tree: DatedTree, placements: Placements) -> FloatArray:
    """Return the support of the branch above each node.

    The odds against a branch are summed over the distinct trees that lack it. Several moves give
    each of its two NNI neighbours, and the one with the largest odds stands for them.
    """
    plan, subtree, odds = placements.plan, placements.subtree, placements.odds
    broken = list_broken_branches(tree, plan, subtree)
    broken_counts = count_along_paths(plan, subtree, broken != NO_INDEX)
    is_far, against = broken_counts > 1, np.zeros(len(tree.age))
    rows = np.flatnonzero(broken != NO_INDEX)
    np.add.at(against, broken[rows], sum_beyond(plan, odds * is_far)[rows])

    rows = np.flatnonzero(broken_counts == 1)
    branch = count_along_paths(plan, subtree, np.where(broken == NO_INDEX, 0, broken))[rows]
    # An NNI neighbour is told by whether it joins the first of the two subtrees on each side.
    mover, target = subtree[rows], plan.positions["node"][rows]
    is_first_mover = _flag_first_of_side(tree, mover, branch)
    is_first_target = (
        _flag_first_of_side(tree, target, branch) > plan.positions["is_ancestor"][rows]
    )
    neighbours = np.zeros((len(against), 2))
    np.maximum.at(neighbours, (branch, (is_first_mover == is_first_target).astype(int)), odds[rows])
    support = 1 / (1 + against + neighbours.sum(axis=1))
    support[tree.sibling[1]] = support[1]
    return support


def apply_rival_tests(
    support: FloatArray,
    tree: DatedTree,
    placements: Placements,
    result: PassResult,
    settings: Settings,
) -> FloatArray:
    """Return `support` limited by a sign test against each subtree's most frequent other sibling.

    When the genes are divided between two trees that are several moves apart, each single move
    lowers the likelihood, and the neighbouring trees show no doubt.
    """
    plan, subtree = placements.plan, placements.subtree
    present, rival = result.siblings["present"], result.siblings["target"]
    is_frequent = rival >= settings.min_rival_fraction * result.nodes["gene_count"]
    score = (present - rival) / np.sqrt(np.maximum(present + rival, 1))
    probability = 1 / (1 + np.exp(-convert_to_log_odds(score, settings)))
    is_target = (plan.positions["node"] == plan.target[subtree]) & is_frequent[subtree]
    broken = list_broken_branches(tree, plan, subtree)
    rows = np.flatnonzero((sum_beyond(plan, is_target.astype(float)) > 0) & (broken != NO_INDEX))
    limit = np.ones(len(tree.age))
    np.minimum.at(limit, broken[rows], probability[subtree[rows]])
    support = np.minimum(support, limit)
    support[tree.sibling[1]] = support[1]
    return support


def _flag_first_of_side(tree: DatedTree, node: Int64Array, branch: Int64Array) -> BoolArray:
    """Flag first children below `branch` or across the root, and otherwise the branch's sibling."""
    is_below = (tree.parent[node] == branch) | (tree.parent[branch] == 0)
    is_first = np.where(is_below, node == tree.parent[node] + 1, node == tree.sibling[branch])
    return np.asarray(is_first)


def count_along_paths(
    plan: RegraftPlan, subtree: Int64Array, values: BoolArray | Int64Array
) -> Int64Array:
    """Return the sum of `values` over each position and those through which it is reached."""
    totals, distance = values.astype(np.int64), plan.positions["distance"]
    source = plan.start[subtree] + plan.positions["source"]
    depth = 2 * distance + (plan.positions["is_ancestor"] == 0)
    for level in np.unique(depth[distance > 0]):
        rows = np.flatnonzero(depth == level)
        totals[rows] += totals[source[rows]]
    return totals
