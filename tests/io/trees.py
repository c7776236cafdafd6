"""Small random trees, and brute-force functions of a forest to check the kernels against."""

from collections import Counter
from itertools import combinations

from hypothesis import strategies as st

from hgtref.io.newick import parse_newick

LETTERS = "abcdefghi"


@st.composite
def newicks(draw, labels, *, max_children=4, unary=False, lengths=False):
    """Draw one tree on these labels, without its semicolon."""

    def draw_length():
        return f":{draw(st.integers(1, 9))}.0" if lengths else ""

    parts = list(draw(st.permutations(labels)))
    while len(parts) > 1:
        size = draw(st.integers(2, min(max_children, len(parts))))
        if unary and draw(st.integers(0, 3)) == 3:
            size = 1
        index = draw(st.integers(0, len(parts) - size))
        parts[index : index + size] = [
            "(" + ",".join(p + draw_length() for p in parts[index : index + size]) + ")"
        ]
    return parts[0]


def forests(*, repeats=False, min_leaves=4, **options):
    labels = st.lists(
        st.sampled_from(LETTERS), min_size=min_leaves, max_size=12, unique=not repeats
    )
    trees = st.lists(
        labels.flatmap(lambda chosen: newicks(chosen, **options)), min_size=1, max_size=3
    )
    return trees.map(lambda texts: parse_newick(";".join(texts) + ";"))


def list_clades(forest, tree=0):
    """Return the list of names under each node."""
    parent, taxon = forest.parent[forest.nodes(tree)], forest.taxon[forest.nodes(tree)]
    clades = [[forest.names[t]] if t >= 0 else [] for t in taxon]
    for node in range(len(parent) - 1, 0, -1):
        clades[parent[node]] += clades[node]
    return clades


def list_bipartitions(forest, tree=0, keep=None):
    """Return the internal branches, each as the pair of its sides, on the names in `keep`."""
    sides = [frozenset(names).intersection(keep or names) for names in list_clades(forest, tree)]
    return {frozenset((s, sides[0] - s)) for s in sides if 2 <= len(s) <= len(sides[0]) - 2}


def compute_distances(forest, tree=0):
    clades, length = list_clades(forest, tree), forest.length[forest.nodes(tree)]
    return {
        (x, y): sum(
            size for side, size in zip(clades, length, strict=True) if (x in side) != (y in side)
        )
        for x, y in combinations(sorted(clades[0]), 2)
    }


def count_splits(forest, weights):
    """Return the weighted frequency of each (left, right) split around the nodes of degree 3."""
    frequencies = Counter()
    for tree, weight in enumerate(weights / weights.sum()):
        clades = [frozenset(names) for names in list_clades(forest, tree)]
        parent = forest.parent[forest.nodes(tree)]
        for node, clade in enumerate(clades):
            sides = [clades[child] for child in range(len(clades)) if parent[child] == node]
            sides += [clades[0] - clade] * (clade != clades[0])
            for pair in combinations(sides, 2) if len(sides) == 3 else ():
                frequencies[tuple(sorted(pair, key=min))] += weight
    return dict(frequencies)


def decode_distribution(distribution, names):
    """Check a distribution's invariants, and return its clade and split frequencies by name."""
    clades = [frozenset([names[taxon]]) for taxon in distribution.leaf_taxon]
    splits = {}
    for (parent, left, right), frequency in zip(
        distribution.splits, distribution.split_frequency, strict=True
    ):
        if parent == len(clades):
            clades.append(clades[left] | clades[right])
        assert left < right < parent == len(clades) - 1
        assert clades[parent] == clades[left] | clades[right]
        splits[tuple(sorted((clades[left], clades[right]), key=min))] = frequency
    assert distribution.clade_size.tolist() == sorted(map(len, clades)) == [*map(len, clades)]
    assert [clades[index] for index in distribution.complement] == [set(names) - c for c in clades]
    assert (len(splits), len(set(clades))) == (len(distribution.splits), len(clades))
    return dict(zip(clades, distribution.frequency, strict=True)), splits
