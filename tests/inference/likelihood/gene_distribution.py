"""The distribution of one gene's rooted tree, by enumeration of all rooted binary trees."""

from collections import Counter
from itertools import combinations
from math import prod

from hgtref.io.newick import parse_newick
from tests.inference.likelihood.nested import (
    convert_to_nested,
    get_bipartitions,
    get_leaves,
    list_inner_nodes,
    list_rooted_trees,
)
from tests.io.trees import list_clades


def get_split(node):
    return frozenset(map(get_leaves, node))


def list_tripartitions(tree):
    """Return the sides around each node of the unrooted tree."""
    leaves = get_leaves(tree)
    nodes = [get_split(node) | {leaves - get_leaves(node)} for node in list_inner_nodes(tree)]
    return [sides for node in nodes if len(sides := node - {frozenset()}) > 2]


def compute_yule_weight(tree):
    return prod(1 / (len(get_leaves(node)) - 1) for node in list_inner_nodes(tree))


def compute_split_probabilities(weights):
    """Return the marginal probability of each split, from the weight of each rooted tree."""
    probabilities, total = Counter(), sum(weights.values())
    for tree, weight in weights.items():
        for node in list_inner_nodes(tree) if weight else ():
            probabilities[get_split(node)] += weight / total
    return dict(probabilities)


def list_windows(tree, uncertainty, settings):
    """Return the subtrees around each uncertain branch, with its uncertainty."""
    return [
        (window, uncertainty[branch])
        for first, second in combinations(list_tripartitions(tree), 2)
        for branch in uncertainty
        if len(branch & first) == len(branch & second) == 1 and branch <= first | second
        if uncertainty[branch] >= settings.min_uncertainty
        if len(window := (first | second) - branch) <= 5
    ]


def is_resolution(sides, window):
    return all(any(subtree <= side for side in sides) for subtree in window)


def weigh_by_support(tree, uncertainty, settings):
    """Weigh the trees whose nodes all resolve a node or an uncertain branch of `tree`.

    A branch that is random with probability u is right with 1 - 2u/3, and each NNI with u/3.
    """
    windows = list_tripartitions(tree)
    windows += [window for window, _ in list_windows(tree, uncertainty, settings)]
    odds = {branch: (1 - 2 * value / 3) / (value / 3) for branch, value in uncertainty.items()}
    return {
        rooted: compute_yule_weight(rooted)
        * prod(odds.get(branch, 1) for branch in get_bipartitions(rooted))
        for rooted in list_rooted_trees(get_leaves(tree))
        if all(
            any(is_resolution(sides, window) for window in windows)
            for sides in list_tripartitions(rooted)
        )
    }


def weigh_by_sample(sample):
    """Weigh trees by the conditional clade probabilities of a sample of unrooted binary trees."""
    leaves = get_leaves(sample[0])
    node_counts = Counter(sides for tree in sample for sides in list_tripartitions(tree))

    def count_branch(clade):
        return sum(count for sides, count in node_counts.items() if leaves - clade in sides)

    weights = {}
    for rooted in list_rooted_trees(leaves):
        weight = compute_yule_weight(rooted) * count_branch(max(get_split(rooted), key=len))
        for node in list_inner_nodes(rooted)[1:]:
            count = node_counts[get_split(node) | {leaves - get_leaves(node)}]
            weight *= count and count / count_branch(get_leaves(node))
        weights[rooted] = weight
    return weights


def weigh_by_clock(newick, settings):
    """Weigh the rootings of an unrooted binary tree by independent contrasts.

    Also return the height of each split, in units of the mean branch length.
    """
    forest = parse_newick(newick)
    tree, stems = convert_to_nested(forest), {}
    leaves = get_leaves(tree)
    for clade, length in zip(list_clades(forest)[1:], forest.length[1:], strict=True):
        stems[frozenset(clade)] = stems[leaves - set(clade)] = length / forest.length[1:].mean()
    heights, contrasts = {}, {}

    def estimate_height(node):
        if isinstance(node, str):
            return 0, settings.leaf_height_variance
        (left, left_variance), (right, right_variance) = map(estimate_height, node)
        left_stem, right_stem = (stems[get_leaves(child)] for child in node)
        if get_leaves(node) == leaves:
            left_stem = min(max((right + right_stem - left) / 2, 0), right_stem)
            right_stem -= left_stem
        left, left_variance = left + left_stem, left_variance + left_stem
        right, right_variance = right + right_stem, right_variance + right_stem
        precision = 1 / left_variance + 1 / right_variance
        heights[get_split(node)] = (left / left_variance + right / right_variance) / precision
        contrasts[get_split(node)] = abs(left - right) / (left_variance + right_variance) ** 0.5
        return heights[get_split(node)], 1 / precision

    branches = get_bipartitions(tree)
    rootings = [each for each in list_rooted_trees(leaves) if get_bipartitions(each) == branches]
    for rooted in rootings:
        estimate_height(rooted)
    small = [value for split, value in contrasts.items() if 2 * sum(map(len, split)) <= len(leaves)]
    prior_count = settings.clock_prior_count
    mean_contrast = (sum(small) + prior_count) / (len(small) + prior_count)
    variance = settings.clock_variance_scale * mean_contrast**2
    return {
        rooted: compute_yule_weight(rooted)
        * (stems[get_leaves(rooted[0])] + settings.root_stem_offset)
        * prod(
            (1 + contrasts[get_split(node)] ** 2 / variance / 5) ** -3
            for node in list_inner_nodes(rooted)
        )
        for rooted in rootings
    }, heights
