import numpy as np
import pytest

from hgtref.inference.likelihood.settings import Settings
from hgtref.inference.likelihood.uncertainty import (
    NO_LENGTH,
    ErrorModel,
    compute_uncertainty,
    normalize_gene_trees,
)
from hgtref.io.newick import parse_newick
from tests.io.trees import compute_distances, list_bipartitions

pytestmark = pytest.mark.interpreted


def normalize(newick):
    return normalize_gene_trees(parse_newick(newick), Settings())


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([(0.2, 1)], [0.2, 1]),
        ([(20, 100)], [0.2, 1]),
        ([(0, 1.5)], [0, 0.015]),
        ([(0.2, 0.9), (20, 90)], [0.2, 0.9, 0.2, 0.9]),
        ([(1000, 1000), (1000, 200), (80, 40)], [1, 1, 1, 0.2, 0.08, 0.04]),
        ([(1000, 200), (1000, 700)], [1, 0.2, 1, 0.7]),
        ([(100, 90), (100, 100), (100, 80), (1, 0)], [1, 0.9, 1, 1, 1, 0.8, 0.01, 0]),
        ([(101, 102), (6, 7)], []),
        ([(5000, 3)], []),
        ([(-1, 0.5)], [0.5]),
    ],
)
def test_normalize_gene_trees_recognizes_support_scale(labels, expected):
    trees, _ = normalize("".join(f"((a,b){left},c,(d,e){right});" for left, right in labels))
    assert trees.support[~np.isnan(trees.support)].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "newick",
    [
        "((a:1,b:2)80:3,c:4,(d:5,e:6)60:7);",
        "((a:1,b:2)80:0,(c:4,(d:5,e:6)60:7):3);",
        "((a:1,b:2):3,(c:4,(d:5,e:6)60:7)80:0)1:9;",
        "(c:1,((a:1,b:2)80:3,(d:5,e:6)60:7)100:3);",
        "(((a:1,b:2)80:3,(d:5,e:6)60:7):4,c:0);",
    ],
)
def test_normalize_gene_trees_gives_same_unrooted_tree_for_any_root(newick):
    trees, mean_lengths = normalize(newick)
    expected = parse_newick("((a:0.25,b:0.5):0.75,c:1,(d:1.25,e:1.5):1.75);")
    assert (mean_lengths.tolist(), len(trees.parent)) == ([4], 8)
    assert compute_distances(trees) == pytest.approx(compute_distances(expected))
    is_inner = (trees.taxon < 0) & (trees.parent >= 0)
    assert sorted(trees.support[is_inner]) == [0.6, 0.8]


@pytest.mark.parametrize(
    ("length", "other", "branch_count"),
    [(0, 0.1, 1), (-1, 0.1, 1), (1e-6, 0.1, 1), (1e-6, 1e-4, 1), (1e-3, 0.1, 2), (1e-6, 2e-6, 2)],
)
def test_normalize_gene_trees_contracts_branch_of_about_zero_length(length, other, branch_count):
    trees, _ = normalize(f"((a:x,b:x):{length},c:x,(d:x,e:x):x);".replace("x", str(other)))
    assert len(list_bipartitions(trees)) == branch_count


@pytest.mark.parametrize("newick", ["((a:1,b:1):1,c:1,d:1);", "((a:1,b:2),c:1,d:1);"])
def test_normalize_gene_trees_discards_placeholder_and_incomplete_lengths(newick):
    trees, mean_lengths = normalize(newick)
    assert np.isnan(mean_lengths).all()
    assert set(trees.length) == {NO_LENGTH}
    assert len(list_bipartitions(trees)) == 1


def test_compute_uncertainty_combines_ils_support_and_length():
    trees, _ = normalize(
        "((a,b),c,d); ((a,b)75,c,d); ((a:2,b:2):1,c:2,d:3); ((a:2,b:2)75:1,c:2,d:3);"
    )
    uncertainty = compute_uncertainty(trees, ErrorModel(0.1, 0.5, 0.25))[trees.start[:-1] + 1]
    assert uncertainty == pytest.approx(0.1 + 0.9 * np.array([0, 0.5, np.exp(-2), np.exp(-2) / 2]))
