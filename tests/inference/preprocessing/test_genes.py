from dataclasses import replace

import numpy as np
import pytest

from hgtref.api.inputs import load_trees
from hgtref.forest.labels import relabel_taxa
from hgtref.inference.preprocessing.genes import preprocess_gene_trees
from hgtref.inference.preprocessing.weights import MAX_COPIES, count_tree_copies
from hgtref.io.newick import parse_newick
from tests.io.trees import decode_distribution, list_clades

SAMPLE = "#NEXUS begin trees; tree gen.0 = ((a,b),c,(d,e)); tree gen.9 = ((a,c),b,(d,e)); end;"
FAMILY = "[&W 3](((a,b),(c,d)),((a,c),(b,d)));"


@pytest.fixture
def genes():
    collection = load_trees(["(a,b,c);", FAMILY, SAMPLE, "((a,b),(d,e));"])[0]
    return preprocess_gene_trees(collection, None, print)


def test_preprocess_gene_trees_keeps_whole_families_with_weights_and_samples(genes):
    assert genes.family_indices.tolist() == [1, 2, 3]
    assert [len(list_clades(genes.families, index)[0]) for index in range(3)] == [8, 5, 4]
    assert [sample and sample.tree_count for sample in genes.distributions] == [None, 2, None]
    assert (genes.weights.tolist(), genes.tree_weights.tolist()) == ([3, 1, 1], [3, 3, 1, 1])


def test_preprocess_gene_trees_labels_distributions_by_species():
    collection = load_trees(["((x,y),z,a);", SAMPLE])[0]
    forest = relabel_taxa(collection.forest, "DCBAAABC")
    sample = preprocess_gene_trees(replace(collection, forest=forest), None, print).distributions[1]
    cherries = sample.splits[sample.clade_size[sample.splits[:, 0]] == 2, 1:]
    pairs = {"".join(sorted(forest.names[t] for t in sample.leaf_taxon[row])) for row in cherries}
    assert pairs == {"AA", "CD", "BD"}


def test_gene_set_resample_repeats_whole_families(genes):
    replicate = genes.resample(np.array([2, 1, 0]))
    assert replicate.family.tolist() == [0, 0, 1, 1, 2]
    assert replicate.tree_weights.tolist() == [3, 3, 3, 3, 1]
    assert replicate.distributions[2] is genes.distributions[1]
    clades = [list_clades(replicate.trees, index) for index in range(5)]
    assert clades == [list_clades(genes.trees, index) for index in (0, 1, 0, 1, 2)]


def test_gene_set_relabel_and_restrict_keep_distributions_consistent(genes):
    restricted = genes.relabel("zbcde").restrict(np.array([True, True, True, False, True]))
    assert (restricted.families.names, restricted.family_indices.tolist()) == (
        tuple("bcdz"),
        [1, 2],
    )
    frequency, _ = decode_distribution(restricted.distributions[1], restricted.families.names)
    assert (frequency[frozenset("zb")], frequency[frozenset("zc")]) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([0.96, 0.02, 0.02], [48, 1, 1]),
        ([2, 3, 2], [2, 3, 2]),
        ([1, 1e-9, 1], [MAX_COPIES, 1, MAX_COPIES]),
    ],
)
def test_count_tree_copies_is_proportional_to_weights(weights, expected):
    assert count_tree_copies(parse_newick("(a,b);" * 3), np.array(weights)).tolist() == expected
