from itertools import combinations, permutations, product

import pytest

from hgtref.paper.contractions.root_sets import GeneSearch
from hgtref.paper.contractions.theorem1_cherry_picking import pick_cherries
from hgtref.paper.trees import read_unrooted
from tests.paper.examples import unrooted


def test_find_branchings_needs_two_distinct_outgoing_edges():
    gene = read_unrooted("(a,b,c,d);")
    (centre,) = gene.neighbours["a"]
    sets = [{(centre, x) for x in xs} for size in range(5) for xs in combinations("abcd", size)]
    for left, right in product(sets, repeat=2):
        expected = {
            (back, centre)
            for back, one, other in permutations("abcd", 3)
            if (centre, one) in left and (centre, other) in right
        }
        assert GeneSearch(gene).find_branchings(frozenset(left), frozenset(right)) == expected


@pytest.mark.parametrize(
    "genes",
    [
        pytest.param("(a,b,(c,d)); (c,d,e);", id="no voter has e"),
        pytest.param("(a,b,(c,d)); (a,b,(c,(d,e)));", id="the voters with e agree"),
        pytest.param(
            "(a,b,(c,d)); (a,b,(c,d)); (a,b,(c,(d,e))); ((a,e),b,(c,d)); (a,(b,e),(c,d));",
            id="most voters have e",
        ),
    ],
)
def test_pick_cherries_joins_despite_missing_species(genes):
    step = pick_cherries(unrooted(genes)).steps[0]
    assert step.first.leaves | step.second.leaves == {"a", "b"}
