"""Constructions for the operations on diluted subtrees.

Each uses a minimal diluted subtree, which drops as much as the rule allows. The loss of any one
of its leaves then changes the result, however deep the leaf is.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from hgtref.conform.cases.constructions.model import lengthen_last_leaf
from hgtref.conform.cases.constructions.registry import (
    DILUTION_DEPTH,
    LINEAR,
    QUADRATIC,
    Examples,
    register_builder,
)
from hgtref.conform.cases.interval_tree import Clade, IntervalTree
from hgtref.conform.json_values import Json

_CHECKPOINT_PERIOD = 3
_OUTGROUP = "u"


def _list_dropped_clades(tree: IntervalTree) -> list[Clade]:
    """Return the smallest great-grandchild of each checkpoint that is kept."""
    dropped, checkpoints = [], [tree.root]
    for checkpoint in checkpoints:
        generation = [checkpoint]
        for _ in range(_CHECKPOINT_PERIOD):
            generation = [child for node in generation for child in tree.children[node]]
        generation.sort(key=lambda node: node.size)
        dropped += generation[:1]
        checkpoints += generation[1:]
    return dropped


def _list_kept_leaves(tree: IntervalTree, dropped: Sequence[Clade]) -> list[int]:
    """Return the indices of the leaves outside `dropped`, in the order of their labels."""
    removed = {index for node in dropped for index in range(node.start, node.stop)}
    return sorted(set(range(len(tree.labels))) - removed, key=tree.labels.__getitem__)


def _keep_labels(tree: IntervalTree, indices: Collection[int]) -> IntervalTree:
    """Return `tree` with a suffix on all other labels, so that no pattern has them."""
    others = set(range(len(tree.labels))).difference(indices)
    return tree.relabel_leaves({index: f"{tree.labels[index]}x" for index in others})


def _iter_searches(
    tree: IntervalTree, dropped: Sequence[Clade]
) -> Iterator[tuple[str, IntervalTree, Clade, list[str] | None]]:
    """Yield a pattern, a gene tree, a node, and the only copy (rooted at that node) or None."""
    kept = _list_kept_leaves(tree, dropped)
    pattern = tree.serialize(lengths=False)
    yield pattern, _keep_labels(tree, kept), tree.root, [tree.labels[index] for index in kept]
    yield pattern, _keep_labels(tree, kept[:-1]), tree.root, None
    cherry = tree.get_cluster(tree.last_cherry)
    yield f"({','.join(cherry)});", tree, tree.last_cherry, cherry


def _get_node_name(tree: IntervalTree, node: Clade) -> list[str]:
    """Return the name of `node` once `_OUTGROUP`, the greatest label, is added above the root."""
    outside = min([*tree.labels[: node.start], *tree.labels[node.stop :], _OUTGROUP])
    return [outside, *(tree.least_label[child] for child in tree.children[node])]


@register_builder("is_diluted_subtree", LINEAR)
def _build_is_diluted_subtree(tree: IntervalTree) -> Examples:
    kept = [tree.labels[index] for index in _list_kept_leaves(tree, _list_dropped_clades(tree))]
    pattern = tree.serialize(lengths=False)
    yield {"pattern": pattern, "leaves": kept}, True
    yield {"pattern": pattern, "leaves": kept[:-1]}, False


def _build_rooted_search(
    get_result: Callable[[IntervalTree, Clade, list[str] | None], Json], tree: IntervalTree
) -> Examples:
    for pattern, gene_tree, root, copy in _iter_searches(tree, _list_dropped_clades(tree)):
        args = {"pattern": pattern, "tree": gene_tree.serialize(lengths=False)}
        yield args, get_result(gene_tree, root, copy)


register_builder("contains_diluted", LINEAR)(
    partial(_build_rooted_search, lambda tree, root, copy: copy is not None)
)
register_builder("diluted_root", LINEAR)(
    partial(_build_rooted_search, lambda tree, root, copy: copy and sorted(tree.get_cluster(root)))
)
register_builder("find_diluted", LINEAR)(
    partial(_build_rooted_search, lambda tree, root, copy: copy and sorted(copy))
)


def _iter_unrooted_searches(
    tree: IntervalTree, dropped: Sequence[Clade]
) -> Iterator[tuple[Json, list[str], list[str] | None]]:
    """Yield the arguments `pattern` and `tree`, a node's name, and the copy at it or None."""
    for pattern, gene_tree, root, copy in _iter_searches(tree, dropped):
        text = gene_tree.add_outgroup(_OUTGROUP).serialize(lengths=False)
        yield {"pattern": pattern, "tree": text}, _get_node_name(gene_tree, root), copy


@register_builder("unrooted_diluted_roots", LINEAR)
def _build_unrooted_diluted_roots(tree: IntervalTree) -> Examples:
    for args, name, copy in _iter_unrooted_searches(tree, _list_dropped_clades(tree)):
        yield args, [name] if copy else []


@register_builder("find_diluted_at", LINEAR)
def _build_find_diluted_at(tree: IntervalTree) -> Examples:
    for args, name, copy in _iter_unrooted_searches(tree, _list_dropped_clades(tree)):
        yield args | {"node": name}, copy and sorted(copy)


@register_builder("is_conserved", LINEAR)
def _build_is_conserved(tree: IntervalTree) -> Examples:
    """Close every dropped edge by a transfer from an outgroup, and then one more edge."""
    tree = tree.scale_heights(len(tree.labels))  # Leaves room for a distinct time per transfer.
    species_tree, dropped = tree.add_outgroup(_OUTGROUP), _list_dropped_clades(tree)
    present = species_tree.root.height
    transfers = [
        {
            "time": present - node.height - offset,
            "recipient": tree.get_cluster(node),
            "donor": [_OUTGROUP],
        }
        for offset, node in enumerate(dropped, start=2)
    ]
    last_leaf = [tree.labels[_list_kept_leaves(tree, dropped)[-1]]]
    into_leaf = {"time": present - 1, "recipient": last_leaf, "donor": [_OUTGROUP]}
    from_leaf = {"time": present - 1, "recipient": [_OUTGROUP], "donor": last_leaf}
    args = {"species": species_tree.serialize(), "node": list(tree.labels)}
    for extra, distortions, contractions in (
        ([], True, True),
        ([into_leaf], False, False),
        ([from_leaf], True, False),
    ):
        result = {"distortions": distortions, "contractions": contractions}
        yield args | {"transfers": transfers + extra}, result


@register_builder("deep_distance", QUADRATIC)
def _build_deep_distance(tree: IntervalTree) -> Examples:
    first, second = tree.children[tree.root]
    height_difference = abs(first.height - second.height)
    args = {
        "species": tree.serialize(),
        "first": tree.get_cluster(first),
        "second": tree.get_cluster(second),
        "reach": 2 * tree.root.height,
        "epsilon": 0,
    }
    for gene_tree, max_time, result in (
        (tree, height_difference, {"applies": True, "accurate": True}),
        (lengthen_last_leaf(tree), 0, {"applies": not height_difference, "accurate": False}),
    ):
        yield args | {"gene": gene_tree.serialize(), "max_time": max_time}, result


def _list_dropped_tips(tree: IntervalTree, roots: Sequence[Clade]) -> list[Clade]:
    """Return as many tips as deeper dilution can drop below `roots`, the smallest ones first."""
    dropped, checkpoints = [], list(roots)
    for checkpoint in checkpoints:
        for child in tree.children[checkpoint]:
            weights = {child: 2 ** (DILUTION_DEPTH - 1)}
            for _ in range(DILUTION_DEPTH - 1):
                weights = {
                    tip: weight // (len(tree.children[node]) or 1)
                    for node, weight in weights.items()
                    for tip in tree.children[node] or [node]
                }
            slack = 2 ** (DILUTION_DEPTH - 2) - 1
            for tip in sorted(weights, key=lambda node: node.size):
                if weights[tip] <= slack:
                    slack -= weights[tip]
                    dropped.append(tip)
                else:
                    checkpoints.append(tip)
    return dropped


@register_builder("is_deeper_diluted_subtree", LINEAR)
def _build_is_deeper_diluted_subtree(tree: IntervalTree) -> Examples:
    kept = [tree.labels[i] for i in _list_kept_leaves(tree, _list_dropped_tips(tree, [tree.root]))]
    args = {"pattern": tree.serialize(lengths=False), "depth": DILUTION_DEPTH}
    yield args | {"leaves": kept}, True
    yield args | {"leaves": kept[:-1]}, False
    yield args | {"leaves": list(tree.labels)}, True


@register_builder("deeper_diluted_root", LINEAR)
def _build_deeper_diluted_root(tree: IntervalTree) -> Examples:
    for pattern, gene_tree, root, copy in _iter_searches(
        tree, _list_dropped_tips(tree, [tree.root])
    ):
        args = {"pattern": pattern, "tree": gene_tree.serialize(lengths=False)}
        yield args | {"depth": DILUTION_DEPTH}, copy and sorted(gene_tree.get_cluster(root))


@register_builder("deeper_unrooted_roots", LINEAR)
def _build_deeper_unrooted_roots(tree: IntervalTree) -> Examples:
    dropped = _list_dropped_tips(tree, tree.children[tree.root])
    for args, name, copy in _iter_unrooted_searches(tree, dropped):
        yield args | {"depth": DILUTION_DEPTH}, [name] if copy else []
