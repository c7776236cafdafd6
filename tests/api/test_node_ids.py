import numpy as np
import pytest

import hgtref
from hgtref.api.inputs import load_tree
from hgtref.api.node_ids import assign_node_ids, copy_lengths, list_mrca_species
from hgtref.forest.editing import reroot_trees
from hgtref.forest.rooting import unroot_tree
from hgtref.io.newick import format_newick
from tests.io.trees import list_clades


def test_assign_node_ids_names_each_branch_alike_under_every_root():
    unrooted = unroot_tree(load_tree(hgtref.simulate(12, 1, 0, seed=3).species))
    species = set(unrooted.names)
    clades = dict(
        zip(assign_node_ids(unrooted, unrooted), map(set, list_clades(unrooted)), strict=True)
    )
    for node in range(1, len(unrooted.parent)):
        rooted = reroot_trees(unrooted, np.array([node]), on_branch=True)
        ids = assign_node_ids(unrooted, rooted)
        assert set(ids) == {*clades, "n10"}
        assert ids[0] == "n0"
        assert rooted.parent[ids.index("n10")] == 0
        for node_id, clade in zip(ids, map(set, list_clades(rooted)), strict=True):
            assert node_id == "n10" or clades[node_id] in (clade, species - clade)


def test_assign_node_ids_avoids_species_names():
    tree = unroot_tree(load_tree("((N1,nn2),(c,d),e);"))
    assert {"nnn0", "nnn1", "nnn2"} < set(assign_node_ids(tree, tree))


@pytest.mark.parametrize(
    ("unrooted", "expected"),
    [
        ("((a:1,b:1):4,c:3,d:3);", "((a:1.0,b:1.0):3.0,(c:3.0,d:3.0):1.0);\n"),
        ("((a:1,b:1):20,c:50,d:50);", "((a:1.0,b:1.0):19.0,(c:50.0,d:50.0):1.0);\n"),
    ],
)
def test_copy_lengths_balances_the_root(unrooted, expected):
    assert format_newick(copy_lengths(load_tree(unrooted), load_tree("((a,b),(c,d));"))) == expected


def test_copy_lengths_ignores_branches_that_a_polytomy_lacks():
    tree = copy_lengths(load_tree("((a:1,b:2):3,(c:4,d:5):6,e:7);"), load_tree("((a,b),c,d,e);"))
    assert format_newick(tree) == "((a:1.0,b:2.0):3.0,c:4.0,d:5.0,e:7.0);\n"


def test_list_mrca_species_spans_two_children():
    species = list_mrca_species(load_tree("(((a,b),d),c);"))
    assert species[:4] == [("a", "c"), ("a", "d"), ("a", "b"), ("a",)]
