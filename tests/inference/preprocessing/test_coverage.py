from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hgtref.inference.preprocessing.coverage import find_largest_component
from hgtref.io.newick import parse_newick

taxon_sets = st.lists(
    st.sets(st.sampled_from("abcdefghijkl"), min_size=4, max_size=5), min_size=1, max_size=8
)


@pytest.mark.interpreted
@settings(max_examples=200, deadline=None)
@given(taxon_sets)
def test_find_largest_component_matches_pairwise_merging(sets):
    trees = parse_newick("".join(f"({','.join(sorted(taxa))});" for taxa in sets))
    while pair := next(((a, b) for a, b in combinations(sets, 2) if len(a & b) >= 3), None):
        sets = [taxa for taxa in sets if taxa not in pair] + [pair[0] | pair[1]]
    component = set(np.array(trees.names)[find_largest_component(trees)])
    assert component in sets
    assert len(component) == max(map(len, sets))


def test_find_largest_component_follows_a_long_chain():
    starts = np.random.default_rng(0).permutation(50_000)
    trees = parse_newick("".join(f"((t{i},t{i + 1}),t{i + 2},t{i + 3});" for i in starts))
    assert find_largest_component(trees).all()
