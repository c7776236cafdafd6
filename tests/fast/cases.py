"""Hypothesis strategies for gene trees with SPR moves, missing species, polytomies and ties."""

import random

from hypothesis import strategies as st

from hgtref.io.newick import parse_newick


def draw_binary_tree(labels, rng):
    """Return a Yule topology as nested lists."""
    trees = list(labels)
    while len(trees) > 1:
        rng.shuffle(trees)
        trees.append([trees.pop(), trees.pop()])
    return trees[0]


def remove_leaves(tree, labels):
    """Return the tree without `labels`. Unifurcations stay, as both implementations accept them."""
    if isinstance(tree, str):
        return None if tree in labels else tree
    return [kept for child in tree if (kept := remove_leaves(child, labels))] or None


def apply_spr_move(tree, labels, rng):
    """Move one leaf or clade to a random branch."""
    pruned = tree
    while isinstance(pruned, list) and (pruned is tree or rng.random() < 0.85):
        pruned = rng.choice(pruned)
    rest = remove_leaves(tree, {label for label in labels if repr(label) in repr(pruned)})
    if rest is None:
        return tree

    def regraft(node):
        if isinstance(node, str) or rng.random() < 0.2:
            return [node, pruned]
        index = rng.randrange(len(node))
        return [*node[:index], regraft(node[index]), *node[index + 1 :]]

    return regraft(rest)


def format_tree(tree, rng, contraction_probability=0.0, draw_length=None):
    """Return Newick text, with internal branches contracted at random."""

    def format_subtrees(node, is_root=False):
        suffix = f":{draw_length()}" if draw_length and not is_root else ""
        if isinstance(node, str):
            return [node + suffix]
        children = [text for child in node for text in format_subtrees(child)]
        if not is_root and rng.random() < contraction_probability:
            return children
        return [f"({','.join(children)}){suffix}"]

    return format_subtrees(tree if isinstance(tree, list) else [tree], is_root=True)[0] + ";"


@st.composite
def patterns_and_genes(draw, lengths=False, max_taxa=24, max_genes=7):
    """Draw a clade of a species tree and some gene trees, as Newick text."""
    labels = [f"s{number}" for number in range(draw(st.integers(1, max_taxa)))]
    max_moves = draw(st.sampled_from([0, 1, 2, 6]))
    missing_probability = draw(st.sampled_from([0, 0, 0.1, 0.5]))
    contraction_probability = draw(st.sampled_from([0, 0, 0.05, 0.4]))
    rng = random.Random(draw(st.integers(0, 2**32)))
    length_samplers = [
        lambda: 1,
        lambda: rng.choice([0, 0.1, 0.2, 0.3]),
        lambda: rng.uniform(-0.1, 1),
    ]
    draw_length = draw(st.sampled_from(length_samplers)) if lengths else None
    species = draw_binary_tree(labels, rng)
    genes = []
    for _ in range(draw(st.integers(1, max_genes))):
        gene = species
        for _ in range(rng.randint(0, max_moves)):
            gene = apply_spr_move(gene, labels, rng)
        missing = {label for label in labels if rng.random() < missing_probability}
        gene = remove_leaves(gene, missing) or labels[0]
        genes.append(format_tree(gene, rng, contraction_probability, draw_length))
    clade = species
    while isinstance(clade, list) and rng.random() < 0.4:
        clade = rng.choice(clade)
    return (clade + ";" if isinstance(clade, str) else format_tree(clade, rng)), "\n".join(genes)


def forests(**options):
    """Return a strategy for the gene trees of `patterns_and_genes`."""
    return patterns_and_genes(**options).map(lambda case: parse_newick(case[1]))
