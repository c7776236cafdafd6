import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hgtref.errors import InputError
from hgtref.forest.editing import count_children, prune_and_suppress, reroot_trees, restrict_to_taxa
from hgtref.forest.rooting import root_on_outgroup, unroot_tree
from hgtref.inference.preprocessing.collapse import collapse_low_support
from hgtref.io.newick import format_newick, parse_newick
from tests.io.trees import compute_distances, forests, list_bipartitions, list_clades

pytestmark = pytest.mark.interpreted
few_examples = settings(max_examples=50, deadline=None)


@few_examples
@given(forests(unary=True, lengths=True), st.data())
def test_restrict_to_taxa_preserves_bipartitions_and_distances(forest, data):
    keep = data.draw(st.sets(st.sampled_from(forest.names), min_size=1))
    restricted = restrict_to_taxa(forest, np.isin(forest.names, list(keep)))
    remaining = [tree for tree in range(len(forest)) if keep & set(list_clades(forest, tree)[0])]
    assert len(restricted) == len(remaining)
    assert 1 not in count_children(restricted)
    for new, old in enumerate(remaining):
        assert list_bipartitions(restricted, new) == list_bipartitions(forest, old, keep)
        assert compute_distances(restricted, new).items() <= compute_distances(forest, old).items()


@few_examples
@given(forests(lengths=True), st.booleans(), st.data())
def test_reroot_trees_preserves_the_unrooted_tree(forest, on_branch, data):
    allowed = forest.parent >= 0 if on_branch else forest.taxon < 0
    choices = [np.flatnonzero(allowed[forest.nodes(tree)]).tolist() for tree in range(len(forest))]
    nodes = forest.start[:-1] + [data.draw(st.sampled_from(choice)) for choice in choices]
    rerooted = reroot_trees(forest, nodes, on_branch=on_branch)
    for tree in range(len(forest)):
        assert (list_bipartitions(rerooted, tree), compute_distances(rerooted, tree)) == (
            list_bipartitions(forest, tree),
            compute_distances(forest, tree),
        )
        assert format_newick(unroot_tree(rerooted.select([tree]))) == format_newick(
            unroot_tree(forest.select([tree]))
        )


@pytest.mark.parametrize(
    ("outgroup", "expected", "misplaced"),
    [
        ("ab", "((a,b)1.0,(c,(d,(e,f)3.0)2.0)1.0);", []),
        ("abcd", "((e,f)3.0,(d,(c,(a,b)1.0)2.0)3.0);", []),
        ("e", "(e,(f,(d,(c,(a,b)1.0)2.0)3.0));", []),
        ("abf", "((a,b)1.0,(c,(d,(e,f)3.0)2.0)1.0);", ["f"]),
    ],
)
def test_root_on_outgroup_keeps_support_on_its_branch(outgroup, expected, misplaced):
    tree = parse_newick("(((a,b)1,c)2,d,(e,f)3);")
    rooted, actual = root_on_outgroup(tree, np.isin(tree.names, list(outgroup)))
    assert (format_newick(rooted).strip(), actual) == (expected, misplaced)


def test_prune_and_suppress_keeps_the_support_of_a_unifurcation():
    assert (
        format_newick(prune_and_suppress(parse_newick("((((a,b))7,(c)8));"))) == "((a,b)7.0,c);\n"
    )


@pytest.mark.parametrize(
    ("text", "expected", "count"),
    [
        ("(((a,b)9,c)10,(d,e),f);", "((a,b,c),(d,e),f);", 1),
        ("(((a,b)90,c)5,(d,e));", "((a,b),c,d,e);", 1),
        ("((((a,b)1,c)2,d)3,e,f)1;", "(a,b,c,d,e,f);", 3),
    ],
)
def test_collapse_low_support_treats_the_root_branches_as_one(text, expected, count):
    trees, actual = collapse_low_support(parse_newick(text), 10, ["file"])
    assert (format_newick(trees, support=False).strip(), actual) == (expected, count)


@pytest.mark.parametrize(
    ("text", "threshold", "message"),
    [
        ("((a,b),c,d);", 10, "no gene tree has support"),
        ("((a,b)90,c,d);", -1, "at least 0"),
        ("((a,b)90,c,d);", 0.5, "is a fraction"),
        ("((a,b)1,c,d);", 50, "first: .* 0 to 1"),
        ("((a,b)90,c,d);((a,b)0.9,(c,d)0.8,e);", 50, "second: .* 0 to 1"),
    ],
)
def test_collapse_low_support_rejects_a_threshold_on_another_scale(text, threshold, message):
    with pytest.raises(InputError, match=message):
        collapse_low_support(parse_newick(text), threshold, ["first", "second"])
