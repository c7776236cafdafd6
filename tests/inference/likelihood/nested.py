"""Trees as nested tuples of names, for brute forces that share no code with the estimator."""

from functools import cache
from itertools import combinations

from tests.io.trees import list_clades


def get_leaves(tree):
    return frozenset([tree]) if isinstance(tree, str) else frozenset().union(*map(get_leaves, tree))


def list_inner_nodes(tree):
    if isinstance(tree, str):
        return []
    return [tree, *(node for child in tree for node in list_inner_nodes(child))]


def get_clades(tree):
    return {get_leaves(node) for node in list_inner_nodes(tree)}


def get_bipartitions(tree):
    """Return the internal branches of the unrooted tree, each as the pair of its sides."""
    leaves = get_leaves(tree)
    return {
        frozenset((clade, leaves - clade))
        for clade in get_clades(tree)
        if 2 <= len(clade) <= len(leaves) - 2
    }


@cache
def list_rooted_trees(leaves):
    """Return every rooted binary tree on a frozenset of names."""
    first, *others = sorted(leaves)
    if not others:
        return [first]
    return [
        (left, right)
        for size in range(1, len(others) + 1)
        for chosen in map(frozenset, combinations(others, size))
        for left in list_rooted_trees(leaves - chosen)
        for right in list_rooted_trees(chosen)
    ]


def list_names(count):
    return [f"t{index:04}" for index in range(count)]


def draw_tree(names, generator):
    """Return a Yule tree, with a `random.Random`."""
    parts = list(names)
    while len(parts) > 1:
        pair = tuple(parts.pop(generator.randrange(len(parts))) for _ in range(2))
        parts.append(pair)
    return parts[0]


def restrict_tree(tree, names):
    if isinstance(tree, str):
        return tree if tree in names else None
    children = tuple(filter(None, (restrict_tree(child, names) for child in tree)))
    return children if len(children) > 1 else next(iter(children), None)


def contract_branches(tree, probability, generator):
    if isinstance(tree, str):
        return tree
    children = []
    for child in (contract_branches(child, probability, generator) for child in tree):
        is_contracted = not isinstance(child, str) and generator.random() < probability
        children += child if is_contracted else [child]
    return tuple(children)


def substitute_leaves(tree, subtrees):
    if isinstance(tree, str):
        return subtrees.get(tree, tree)
    return tuple(substitute_leaves(child, subtrees) for child in tree)


def is_displayed(gene, tree):
    """Return whether unrooted `tree`, on the leaves of `gene`, has every branch of `gene`."""
    return get_bipartitions(gene) <= get_bipartitions(restrict_tree(tree, get_leaves(gene)))


def format_trees(trees, annotate=lambda node: ""):
    """Return Newick, with `annotate(node)` after each node other than a root."""

    def format_node(node):
        if isinstance(node, str):
            return node
        return "(" + ",".join(format_node(child) + annotate(child) for child in node) + ")"

    return "".join(format_node(tree) + ";\n" for tree in trees)


def convert_to_nested(forest, index=0):
    parent, nodes = forest.parent[forest.nodes(index)], list_clades(forest, index)
    children = [[] for _ in nodes]
    for node in range(len(nodes) - 1, -1, -1):
        subtree = tuple(reversed(children[node])) or nodes[node][0]
        children[parent[node]].append(subtree)
    return subtree
