"""Trees and events that the reference's tests share."""

from fractions import Fraction

import numpy as np

from hgtref.paper.model.def04_transfer_process import Transfer
from hgtref.paper.model.def08_bounded_rates import Bounds, Interval
from hgtref.paper.trees import RootedTree, join, read_rooted, read_unrooted

THREE = read_rooted("((a:1,b:1):1,c:2);")
FOUR = read_rooted("((a:1,b:1):1,(c:1,d:1):1);")
EIGHT = read_rooted("(((a:1,b:1):1,(c:1,d:1):1):1,((e:1,f:1):1,(g:1,h:1):1):1);")
BOUNDS = Bounds(Interval(1, 2), Interval(0, 0.0005), Interval(4, 5))


def rng(seed=0):
    return np.random.default_rng(seed)


def rooted(texts):
    return [read_rooted(text) for text in texts.split()]


def unrooted(texts):
    return [read_unrooted(text) for text in texts.split()]


def move(time, recipient, donor):
    return Transfer(Fraction(time), frozenset(recipient), frozenset(donor))


def draw_tree(labels, generator, polytomies=0.0):
    trees = [RootedTree.of(label) for label in sorted(labels)]
    while len(trees) > 1:
        count = min(len(trees), 2 + (generator.random() < polytomies))
        trees.append(join(*(trees.pop(generator.integers(len(trees))) for _ in range(count))))
    return trees[0]


def perturb_tree(tree, generator):
    """Return the tree with up to two leaves moved, maybe one added, and maybe an edge collapsed."""
    for leaf in generator.choice([*sorted(tree.leaves), "z"], generator.integers(3)).tolist():
        if rest := tree.leaves - {leaf}:
            tree = join(tree.restricted(rest))
            below = tree.nodes[generator.integers(1, len(tree.nodes))]
            edges = [(-1 if node == below else up, node, None) for up, node, _ in tree.edges()]
            tree = RootedTree.of(0, [*edges, (tree.parent[below], -1, None), (-1, leaf, None)])
            tree = tree.restricted(tree.leaves)
    return tree.spliced(
        [n for n in tree.parent if isinstance(n, int) and generator.random() < 0.05]
    )


def pattern_gene_pairs(count, seed):
    generator = rng(seed)
    for _ in range(count):
        pattern = draw_tree("abcdefghijk"[: generator.integers(1, 12)], generator)
        yield pattern, perturb_tree(pattern, generator)
