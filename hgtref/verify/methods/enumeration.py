"""Every small tree, and every pair of small trees up to relabelling the leaves."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, reduce
from itertools import combinations, combinations_with_replacement, permutations
from string import ascii_lowercase

from hgtref.paper.trees import Cluster, Node, RootedTree, UnrootedTree, read_rooted, unroot
from hgtref.verify.check import Outcome
from hgtref.verify.methods.describe import describe_case

type _Masks = frozenset[int]
"""A tree as its clusters, each with one bit for each leaf."""


def check_all_cases[*Case](
    cases: Iterable[tuple[*Case]], holds: Callable[[*Case], bool | None], scope: str
) -> Outcome:
    """Try the cases in order, up to the first that fails.

    `holds` returns None for a case that does not meet the hypothesis. `scope` describes the cases.
    """
    case_count = applicable_count = 0
    for case in cases:
        verdict = holds(*case)
        case_count += 1
        applicable_count += verdict is not None
        if verdict is not None and not verdict:
            return Outcome(case_count, describe_case(case), detail=scope)
    applicable = applicable_count if applicable_count < case_count else None
    return Outcome(case_count, applicable=applicable, detail=scope)


@cache
def _list_templates(leaf_count: int, polytomies: bool) -> list[str]:
    """Return each shape once, with {} for every leaf."""
    if leaf_count == 1:
        return ["{}"]
    smaller = [
        (size, text) for size in range(1, leaf_count) for text in _list_templates(size, polytomies)
    ]
    forests: list[tuple[tuple[int, str], ...]] = [*combinations_with_replacement(smaller, 2)]
    templates = []
    for forest in forests:
        remaining = leaf_count - sum(size for size, _ in forest)
        if not remaining:
            templates.append("(" + ",".join(text for _, text in forest) + ")")
        elif polytomies:
            later = smaller[smaller.index(forest[-1]) :]
            forests += [(*forest, tree) for tree in later if tree[0] <= remaining]
    return templates


def list_shapes(max_leaves: int, *, polytomies: bool = False) -> list[RootedTree]:
    """Return one rooted tree of each shape with up to `max_leaves` leaves, smallest first.

    >>> print(*list_shapes(3, polytomies=True))
    a; (a,b); (a,(b,c)); (a,b,c);
    """
    texts = (
        text for size in range(1, max_leaves + 1) for text in _list_templates(size, polytomies)
    )
    return [read_rooted(text.format(*ascii_lowercase) + ";") for text in texts]


def list_unrooted_shapes(max_leaves: int, *, polytomies: bool = False) -> list[UnrootedTree]:
    """Return one unrooted tree of each shape with up to `max_leaves` leaves, smallest first."""

    def encode_shape(tree: RootedTree) -> str:
        text: dict[Node, str] = {}
        for node in reversed(tree.nodes):
            text[node] = "(" + "".join(sorted(text[child] for child in tree.children[node])) + ")"
        return text[tree.root]

    by_shape = {}
    for tree in map(unroot, list_shapes(max_leaves, polytomies=polytomies)):
        rootings = [tree.rooted_at(node) for node in tree.neighbours if isinstance(node, int)]
        by_shape[min(map(encode_shape, rootings or [tree.rooted]))] = tree
    return list(by_shape.values())


def _to_mask(cluster: Cluster) -> int:
    return sum(1 << ascii_lowercase.index(leaf) for leaf in cluster)


@cache
def _list_binary_trees(leaves: str) -> dict[_Masks, str]:
    """Return every rooted binary tree on exactly these leaves."""
    full_mask = _to_mask(frozenset(leaves))
    if len(leaves) == 1:
        return {frozenset([full_mask]): leaves}
    return {
        left | right | {full_mask}: f"({left_text},{right_text})"
        for size in range(1, len(leaves))
        for side in combinations(leaves[1:], size)
        for left, left_text in _list_binary_trees(
            "".join(x for x in leaves if x not in side)
        ).items()
        for right, right_text in _list_binary_trees("".join(side)).items()
    }


@cache
def _list_patterns(label_count: int) -> dict[_Masks, RootedTree]:
    """Return every rooted binary tree on any of the first `label_count` letters, smallest first."""
    letters = ascii_lowercase[:label_count]
    subsets = ("".join(s) for size in range(label_count) for s in combinations(letters, size + 1))
    return {
        m: read_rooted(f"{text};") for s in subsets for m, text in _list_binary_trees(s).items()
    }


@cache
def _list_relabellings(label_count: int) -> list[list[int]]:
    """Return, for each permutation of the labels, the image of each mask."""
    return [
        reduce(lambda table, bit: table + [mask | 1 << bit for mask in table], order, [0])
        for order in permutations(range(label_count))
    ]


def _list_invariant_sets(tree: RootedTree | UnrootedTree) -> list[Cluster]:
    """Return sets of leaves that a relabelling preserves if and only if it preserves the tree."""
    if isinstance(tree, RootedTree):
        return [*tree.cluster.values()]
    return [tree.leaves, *tree.splits, *(tree.leaves - split for split in tree.splits)]


def iter_tree_pairs[Gene: (RootedTree, UnrootedTree)](
    genes: Iterable[Gene], label_count: int
) -> Iterator[tuple[RootedTree, Gene]]:
    """Yield each gene with every binary pattern, on at most `label_count` labels in all.

    One pattern is taken from each orbit under the automorphisms of the gene. So with
    one gene of each shape, this is every pair up to relabelling, once. Either may lack some leaves.

    >>> print(*(tree for tree, _ in iter_tree_pairs([read_rooted("(a,b);")], label_count=3)))
    a; c; (a,b); (a,c); ((a,c),b); ((a,b),c);
    """
    for gene in genes:
        masks = set(map(_to_mask, _list_invariant_sets(gene)))
        automorphisms = [
            image
            for image in _list_relabellings(label_count)
            if all(image[mask] in masks for mask in masks)
        ]
        seen: set[_Masks] = set()
        for clusters, pattern in _list_patterns(label_count).items():
            if clusters not in seen:
                seen.update(frozenset(map(image.__getitem__, clusters)) for image in automorphisms)
                yield pattern, gene
