"""Seeded patterns and gene trees for the tests of deeper dilution."""

from itertools import count

from hgtref.paper.trees import RootedTree, read_rooted


def build_complete_tree(height):
    """Return a complete tree with unit edges, whose labels sort from left to right."""
    texts = [f"t{index:03}" for index in range(2**height)]
    while len(texts) > 1:
        texts = [
            f"({left}:1,{right}:1)" for left, right in zip(texts[::2], texts[1::2], strict=True)
        ]
    return read_rooted(texts[0] + ";")


def draw_pattern(leaf_count, rng):
    """Return a Yule topology with shuffled labels."""
    texts = [f"t{index:03}" for index in range(leaf_count)]
    while len(texts) > 1:
        rng.shuffle(texts)
        texts.append(f"({texts.pop()},{texts.pop()})")
    return read_rooted(texts[0] + ";")


def draw_gene(pattern, rng):
    """Return the pattern with an outgroup, after SPR moves, contractions and leaf deletions."""
    new_nodes = count(1000)
    root = next(new_nodes)
    parent = {**pattern.parent, pattern.root: root, "outgroup": root}
    for _ in range(rng.randrange(4)):
        pruned, target = rng.sample(list(parent), 2)
        ancestor = target
        while ancestor not in (root, pruned):
            ancestor = parent[ancestor]
        if ancestor == root:
            attachment = next(new_nodes)
            parent |= {attachment: parent[target], target: attachment, pruned: attachment}
    tree = RootedTree.of(root, [(above, node, None) for node, above in parent.items()])
    leaves = [leaf for leaf in sorted(tree.leaves) if leaf == "outgroup" or rng.random() > 0.03]
    tree = tree.restricted(leaves)
    return tree.spliced({n for n in tree.nodes[1:] if n not in leaves and rng.random() < 0.03})
