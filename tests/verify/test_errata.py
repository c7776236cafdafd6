import pytest

from hgtref.paper.distortions.def12_diluted_containment import contains_diluted
from hgtref.paper.distortions.prop2_finding_copies import copy_leaves, match_pattern
from hgtref.paper.model.def04_transfer_process import apply_transfers, draw_transfers
from hgtref.paper.model.def05_real_subtree import subtree_below
from hgtref.paper.model.species_trees import balanced_tree
from hgtref.verify.check import CheckConfig
from hgtref.verify.errata import ERRATA, Severity
from hgtref.verify.errata.printed_search import search_as_published
from hgtref.verify.errata.uneven_heights import compute_failure_lower_bound
from hgtref.verify.methods.enumeration import iter_tree_pairs, list_shapes
from hgtref.verify.methods.statistics import claim_at_least, run_binomial_tests
from tests.paper.examples import rng


@pytest.mark.parametrize("erratum", ERRATA.values(), ids=ERRATA)
def test_counterexample_refutes_printed_text_and_confirms_correction(erratum):
    example = erratum.counterexample()
    assert (example.printed.holds, example.adopted.holds) == (False, True)
    assert example.trees
    assert ";" not in example.caption


def test_errata_are_charged_to_statement_at_fault():
    by_severity = {severity: set() for severity in Severity}
    for erratum in ERRATA.values():
        by_severity[erratum.severity].update(erratum.statements)
    assert by_severity[Severity.FALSE] == {"prop1", "theorem1"}
    assert by_severity[Severity.GAP] == {"prop3"}
    assert set().union(*by_severity.values()).isdisjoint({"lemma3", "lemma4", "theorem2"})


def test_published_search_is_correct_with_fixed_subset_size():
    for pattern, gene in iter_tree_pairs(list_shapes(5), 5):
        found = search_as_published(pattern, gene, get_subset_size=lambda count: max(count - 1, 0))
        assert found == contains_diluted(pattern, gene)


def test_published_search_succeeds_at_every_third_height():
    trees = (balanced_tree(2**height) for height in range(1, 7))
    found = [
        search_as_published(tree, tree, get_subset_size=lambda count: count - 1) for tree in trees
    ]
    assert found == [False, False, True, False, False, True]


def test_uneven_heights_fail_as_often_as_bounded():
    """Count only failures of the distance, in genes that do have a copy."""
    rate, height, generator = 0.02, 3, rng()
    species = balanced_tree(2 ** (height + 1), 1.0)
    pattern, leaf = subtree_below(species, species.children[species.root][0]), "t16"

    def is_too_close(transfers):
        if not any(leaf in event.recipient for event in transfers):
            return False
        gene = apply_transfers(species, transfers).gene_tree
        copied = copy_leaves(match_pattern(pattern, gene), every_copy=True)
        return any(gene.distance(leaf, other) <= height for other in copied)

    runs = [is_too_close(draw_transfers(species, rate, generator)) for _ in range(4000)]
    claim = claim_at_least("too close", runs, compute_failure_lower_bound(rate, height))
    assert (
        run_binomial_tests(
            CheckConfig(0, False, significance_level=1e-6), len(runs), [claim]
        ).failure
        is None
    )
