from collections import Counter
from itertools import combinations

import pytest

from hgtref.errors import InputError
from hgtref.paper.baselines.median_distances import median_tree
from hgtref.paper.baselines.quartet_plurality import compute_separation_metric, plurality_tree
from hgtref.paper.model.species_trees import balanced_tree
from hgtref.paper.trees import unroot
from tests.paper.examples import draw_tree, rng, rooted


def test_baselines_return_majority_topology():
    generator = rng()
    for taxa in range(1, 14):
        true, other = (draw_tree("abcdefghijklm"[:taxa], generator) for _ in range(2))
        genes = [other, true, true]
        dated = [g.with_lengths({n: generator.random() + 0.1 for n in g.nodes}) for g in genes[:2]]
        assert median_tree(genes) == unroot(true)
        assert median_tree([*dated, dated[1]]) == unroot(true)
        assert plurality_tree([unroot(gene) for gene in genes]) == unroot(true)


def test_median_tree_uses_lengths_only_if_all_genes_have_them():
    genes = rooted("((a:1,c:1):9,b:1,d:1); ((a:1,b:1):1,c:1,d:1); ((a:20,b:20):1,c:20,d:20);")
    assert str(median_tree(genes)) == "(a,(b,d),c);"
    assert str(median_tree([genes[0].topology(), *genes[1:]])) == "(a,b,(c,d));"


def test_median_tree_separates_unobserved_pairs_and_breaks_ties_by_label():
    assert str(median_tree(rooted("(a:1,c:1); (b:1,d:1); (a:5,b:5);"))) == "(a,(b,d),c);"
    assert str(median_tree(rooted("a; b; c; d;"))) == "(a,b,(c,d));"


def test_separation_metric_matches_brute_force_votes():
    generator = rng()
    labels = [generator.choice(list("abcdefg"), 6, replace=False).tolist() for _ in range(7)]
    genes = [draw_tree(some, generator, polytomies=0.3) for some in labels]
    expected = Counter()
    for four in map(frozenset, combinations("abcdefg", 4)):
        shown = (unroot(gene.restricted(four)).splits for gene in genes if four <= gene.leaves)
        ranked = Counter(split for splits in shown for split in splits).most_common()
        winners = [split for split, votes in ranked if votes == ranked[0][1]]
        for u, v in combinations(sorted(four), 2):
            expected[u, v] += 3 * (len(winners[0] & {u, v}) == 1) if len(winners) == 1 else 2
    assert compute_separation_metric([unroot(gene) for gene in genes]) == expected


def test_plurality_tree_rejects_too_many_taxa():
    with pytest.raises(InputError, match="at most 256 species, not 257"):
        plurality_tree([unroot(balanced_tree(257))])


def test_plurality_tree_accepts_max_taxa(monkeypatch):
    monkeypatch.setattr("hgtref.paper.baselines.quartet_plurality.MAX_TAXA", 4)
    genes = [unroot(balanced_tree(4))]
    assert plurality_tree(genes) == genes[0]
