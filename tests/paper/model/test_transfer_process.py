from collections import Counter
from fractions import Fraction

import pytest
from scipy.stats import poisson

from hgtref.errors import InputError
from hgtref.paper.model.def01_species_phylogeny import is_species_phylogeny
from hgtref.paper.model.def03_gene_tree import is_gene_tree
from hgtref.paper.model.def04_transfer_process import (
    Epoch,
    Segment,
    apply_transfers,
    contemporaries,
    draw_history,
    draw_transfers,
    find_closed_edges,
    list_epochs,
    total_weight,
)
from tests.paper.examples import EIGHT, FOUR, THREE, move, rng


def test_apply_transfers_splits_donor_and_moves_recipient():
    rates = dict.fromkeys(THREE.parent, 1) | {"b": 2, "c": 10}
    history = apply_transfers(THREE, [move("1.25", "b", "c")], rates)
    assert str(history.raw) == "((a:1):1,(b:1.5,c:7.5):12.5);"
    assert history.segment["b"] == Segment("b", 0.25, 1)
    assert history.segment["c"] == Segment("c", 1.25, 2)
    assert history.segment[history.raw.parent["c"]] == Segment("c", 0, 1.25)
    assert history.raw.parent["a"] == THREE.parent["a"]


def test_apply_transfers_runs_oldest_first():
    events = [move("1.75", "a", "b"), move("1.5", "b", "c")]
    history = apply_transfers(THREE, events)
    assert history.transfers == tuple(reversed(events))
    assert str(history.raw) == "(((a:0.25,b:0.25):0.25,c:0.5):1.5,():1);"
    assert str(history.gene_tree) == "((a:0.25,b:0.25):0.25,c:0.5);"
    assert not is_gene_tree(history.raw, THREE)


def test_apply_transfers_ignores_self_transfer():
    events = [move("0.5", "c", "c"), move("1.5", "a", "b")]
    assert apply_transfers(THREE, events[:1]).raw == THREE
    assert apply_transfers(THREE, events).raw == apply_transfers(THREE, events[1:]).raw
    assert find_closed_edges(THREE, events, donors=False) == {"a"}
    assert find_closed_edges(THREE, events, donors=True) == {"a", "b"}


@pytest.mark.parametrize(
    "events",
    [
        [move(1, "a", "c")],
        [move(1, "c", "ab")],
        [move("0.5", "ac", "c")],
        [move("0.5", "c", "abc")],
        [move("1.5", "a", "c"), move("1.5", "b", "c")],
    ],
)
def test_apply_transfers_rejects_invalid_events(events):
    with pytest.raises(InputError, match="strictly inside"):
        apply_transfers(THREE, events)


@pytest.mark.parametrize("rate", [0, -1, float("inf"), float("nan"), {"a": 1}])
def test_apply_transfers_rejects_invalid_substitution_rate(rate):
    with pytest.raises(InputError, match="rate"):
        apply_transfers(THREE, [], rate)


def test_draw_history_matches_backward_tracing():
    generator = rng()
    for _ in range(20):
        history = draw_history(EIGHT, Fraction(1, 2), generator, substitution_rate=3)
        assert is_gene_tree(history.gene_tree, EIGHT)
        assert is_species_phylogeny(history.gene_tree)
        for u, v in "ab", "ac", "dh":
            at, met = (u, v), EIGHT.depth[EIGHT.mrca(u, v)]
            for event in reversed(history.transfers):
                if event.time > met:
                    at = [min(event.donor) if leaf in event.recipient else leaf for leaf in at]
                    met = min(event.time, EIGHT.depth[EIGHT.mrca(*at)])
            assert history.gene_tree.distance(u, v) == 2 * 3 * (3 - met)


def test_draw_transfers_has_poisson_recipients_and_uniform_donors():
    rates = dict.fromkeys(THREE.parent, 0) | {"a": 300, "c": 600}
    assert total_weight(THREE, rates) == 1500
    events = draw_transfers(THREE, rates, rng())
    assert list(events) == sorted(events, key=lambda event: event.time)
    counts = Counter((min(e.recipient), "".join(sorted(e.donor)), e.time > 1) for e in events)
    means = {(r, d, True): rates[r] / 3 for r in "ac" for d in "abc"}
    means |= {("c", "c", False): 300, ("c", "ab", False): 300}
    assert counts.keys() == means.keys()
    for kind, mean in means.items():  # False alarms: under 1e-6 in all.
        low, high = poisson.interval(1 - 1e-7, mean)
        assert low <= counts[kind] <= high
    assert contemporaries(FOUR, 1.5) == list("abcd")


def test_list_epochs_gives_live_edges_between_speciations():
    cherry = THREE.mrca("a", "b")
    assert list_epochs(THREE) == [Epoch(0, 1, [cherry, "c"]), Epoch(1, 2, ["a", "b", "c"])]
