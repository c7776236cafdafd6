"""Check sample summaries against brute-force counts of bipartitions and splits."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hgtref.errors import InputError
from hgtref.forest.consensus import summarize_sample
from hgtref.forest.distribution import TRIPARTITIONS_PER_LEAF, restrict_distribution
from hgtref.forest.editing import compute_subtree_extents, restrict_to_taxa, sort_children
from hgtref.io.newick import format_newick, parse_newick
from tests.io.trees import count_splits, decode_distribution, list_bipartitions, newicks

few_examples = settings(max_examples=60, deadline=None)


def samples(**options):
    trees = st.lists(newicks("abcdefg", **options), min_size=2, max_size=6)
    return trees.map(lambda texts: parse_newick(";".join(texts)))


def make_weights(trees):
    return 1.0 + np.arange(len(trees)) % 3


@pytest.mark.interpreted
@few_examples
@given(samples(max_children=2))
def test_summarize_sample_counts_every_split(trees):
    weights = make_weights(trees)
    consensus, distribution, _ = summarize_sample(trees, weights)
    expected = count_splits(trees, weights)
    frequency, split_frequency = decode_distribution(distribution, trees.names)
    assert split_frequency == pytest.approx(expected)
    for clade, value in frequency.items():
        total = sum(count for (a, b), count in expected.items() if a | b == clade)
        assert value == pytest.approx(total if len(clade) > 1 else 1)
    assert distribution.leaf_taxon.tolist() == consensus.taxon[consensus.taxon >= 0].tolist()


@pytest.mark.interpreted
@few_examples
@given(samples(unary=True, max_children=3))
def test_summarize_sample_gives_the_majority_consensus_despite_polytomies(trees):
    weights, totals = make_weights(trees), Counter()
    for tree, weight in enumerate(weights):
        totals.update(dict.fromkeys(list_bipartitions(trees, tree), weight))
    consensus, distribution, _ = summarize_sample(trees, weights)
    majority = {key for key, total in totals.items() if 2 * total > weights.sum()}
    assert list_bipartitions(consensus) == majority
    assert set(consensus.support[~np.isnan(consensus.support)].round(9)) == {
        (totals[key] / weights.sum()).round(9) for key in majority
    }
    if distribution:
        observed = count_splits(trees, weights)
        assert decode_distribution(distribution, trees.names)[1].keys() <= observed.keys()
    else:
        assert all(len(list_bipartitions(trees, tree)) < 4 for tree in range(len(trees)))


@pytest.mark.interpreted
@few_examples
@given(samples(max_children=2), st.sets(st.integers(0, 6), min_size=4))
def test_restrict_distribution_equals_the_distribution_of_restricted_trees(trees, taxa):
    is_kept, weights = np.isin(np.arange(7), list(taxa)), make_weights(trees)
    new_taxon = np.where(is_kept, is_kept.cumsum() - 1, -1).astype(np.int32)
    actual = restrict_distribution(summarize_sample(trees, weights).distribution, new_taxon)
    restricted = restrict_to_taxa(trees, is_kept)
    expected = summarize_sample(restricted, weights).distribution
    for actual_values, expected_values in zip(
        *(decode_distribution(d, restricted.names) for d in (actual, expected)), strict=True
    ):
        assert actual_values == pytest.approx(expected_values)


def test_summarize_sample_prunes_a_diffuse_sample_to_a_closed_set():
    rng, texts = random.Random(0), []
    for _ in range(500):
        parts = [f"t{leaf}" for leaf in range(30)]
        while len(parts) > 1:
            rng.shuffle(parts)
            parts.append(f"({parts.pop()},{parts.pop()})")
        texts.append(parts[0])
    trees = parse_newick(";".join(texts + texts[:1] * 50))
    distribution = summarize_sample(trees, np.ones(len(trees))).distribution
    assert len(distribution.splits) <= 3 * (TRIPARTITIONS_PER_LEAF + 1) * 30
    splits = decode_distribution(distribution, trees.names)[1]
    assert count_splits(trees.select([0]), np.ones(1)).keys() <= splits.keys()


@pytest.mark.interpreted
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("((a:1,b:1):1,c:1,d:1);((a:3,b:1):2,c:1,d:5);", {"a:2.0", "d:3.0", ")1.0:1.5"}),
        (
            "(((a:1,b:1):1,c:2):1,(d:1,e:1):2);((e:3,d:3):2,(c:2,(b:1,a:1):1):3);",
            {"c:2.0)1.0:2.0", "(d:2.0,e:2.0)1.0:2.0"},
        ),
        ("(a:4,(b:1,(c:1,d:1):1):1);(a:6,(b:1,(c:1,d:1):1):3);", {"a:5.0", "):2.0"}),
    ],
)
def test_summarize_sample_averages_lengths_and_keeps_a_common_root(text, expected):
    consensus = summarize_sample(parse_newick(text), np.ones(2)).consensus
    newick = format_newick(sort_children(consensus, compute_subtree_extents(consensus).first_taxon))
    assert all(part in newick for part in expected), newick


@pytest.mark.interpreted
@pytest.mark.parametrize("other", ["(a,b,c)", "(a,b,c,c)", "(a,b,c,d,d,d,(a,a),(b,b))"])
def test_summarize_sample_rejects_unequal_leaf_sets(other):
    with pytest.raises(InputError, match="same leaves"):
        summarize_sample(parse_newick(f"((a,b),c,d);{other};"), np.ones(2))
