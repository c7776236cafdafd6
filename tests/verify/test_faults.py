"""Each fault that is planted in the reference turns the right statement to `fails`."""

import inspect
import math
import types
from itertools import combinations

import pytest

from hgtref.paper.contractions import theorem1_cherry_picking as theorem1
from hgtref.paper.contractions.root_sets import GeneSearch
from hgtref.paper.distortions import def11_diluted_subtree as def11
from hgtref.paper.distortions import lemma03_conserved_subtrees as lemma3
from hgtref.paper.distortions import prop2_finding_copies as prop2
from hgtref.paper.distortions import theorem2_single_linkage as theorem2
from hgtref.paper.model import def01_species_phylogeny as def1
from hgtref.paper.model import def04_transfer_process as def4
from hgtref.paper.trees import numbers
from hgtref.verify import Evidence, Verdict, checks, naive, verify
from tests.cli.running import hgtref


def copy_function(function):
    return types.FunctionType(
        function.__code__, function.__globals__, kwdefaults=function.__kwdefaults__
    )


@pytest.fixture
def plant_fault(monkeypatch):
    """Redirect a function's code object, so that the fault reaches all importers."""

    def replace_function(function, replacement):
        name = f"_faulty_{function.__name__}"
        monkeypatch.setitem(function.__globals__, name, replacement)
        call = f"{name}(*args, **kwargs)"
        body = f"(yield from {call})" if inspect.isgeneratorfunction(function) else call
        redirect = eval(f"lambda *args, **kwargs: {body}")
        monkeypatch.setattr(function, "__code__", redirect.__code__)

    return replace_function


@pytest.fixture
def find_refutations(monkeypatch):
    """Verify one statement with its checks of one kind, and return those that refute it."""

    def run_checks(statement, evidence):
        kept = [c for c in checks.CHECKS if c.evidence == evidence or c.statement != statement]
        with monkeypatch.context() as patch:
            patch.setattr(checks, "CHECKS", kept)
            (result,) = verify([statement], jobs=1)
        assert (result.verdict, result.certified) == (Verdict.FAILS, False)
        return {check.name for check, outcome in result.checks if outcome.failure and outcome.cases}

    return run_checks


def test_rule_without_drops_fails_lemma3(plant_fault, find_refutations):
    plant_fault(def11.diluted_subtrees, lambda tree: iter([tree]))
    plant_fault(def11.is_diluted_subtree, lambda part, tree: part == tree)
    plant_fault(lemma3.compute_survival_probability, naive.compute_intact_probability)
    plant_fault(lemma3.advance_survival, lambda q, p: p**14 * q**8)
    assert "certify_survival" in find_refutations("lemma3", Evidence.CERTIFICATE)
    assert "check_uniform_bound" in find_refutations("lemma3", Evidence.EXACT)


def test_least_leaf_representative_fails_theorem2(plant_fault, find_refutations):
    plant_fault(prop2.match_join, lambda left, right, gene: left)
    assert "check_linkage_on_misleading_genes" in find_refutations("theorem2", Evidence.EXHAUSTIVE)


def test_exact_copies_fail_theorem1(monkeypatch, find_refutations):
    monkeypatch.setattr(GeneSearch, "match_join", naive.ExactSearch.match_join)
    assert "check_picking_on_misleading_genes" in find_refutations("theorem1", Evidence.EXHAUSTIVE)


def test_first_gene_tree_fails_theorem1_statistically(plant_fault, find_refutations):
    plant_fault(theorem1.pick_cherries, lambda genes, **_: types.SimpleNamespace(tree=genes[0]))
    assert "check_picking_recovery_rate" in find_refutations("theorem1", Evidence.STATISTICAL)


def test_first_gene_tree_fails_theorem2_statistically(plant_fault, find_refutations):
    plant_fault(
        theorem2.link_clusters,
        lambda genes, **_: theorem2.Linkage((genes[0].topology(),), (), None),
    )
    assert "check_linkage_recovery_rate" in find_refutations("theorem2", Evidence.STATISTICAL)


def test_donor_that_excludes_recipient_fails_def4(plant_fault, find_refutations):
    draw_transfers = copy_function(def4.draw_transfers)

    def draw_without_self_donors(*arguments):
        return tuple(e for e in draw_transfers(*arguments) if e.donor != e.recipient)

    plant_fault(def4.draw_transfers, draw_without_self_donors)
    assert "check_event_density" in find_refutations("def4", Evidence.STATISTICAL)


def test_mean_for_median_fails_lemma1(plant_fault, find_refutations):
    plant_fault(numbers.median, lambda values: math.fsum(items := list(values)) / len(items))
    assert "check_median_distances" in find_refutations("lemma1", Evidence.STATISTICAL)


def test_search_with_two_drops_fails_prop2(plant_fault, find_refutations):
    def join_placements(first, second, gene):
        root, dropped = gene.mrca(first.root, second.root), first.dropped + second.dropped
        is_valid = dropped <= 2 and root not in (first.root, second.root)
        return prop2.Placement(root, first.tips + second.tips, dropped) if is_valid else None

    plant_fault(prop2.join_placements, join_placements)
    assert "certify_search_step" in find_refutations("prop2", Evidence.CERTIFICATE)


def test_rule_with_two_drops_fails_claim2(plant_fault, find_refutations):
    def is_diluted_subtree(part, tree):
        tips = def11.get_descendants_at(tree, tree.root, 3)
        return any(set(part.nodes) == set(tree.nodes) - set(p) for p in combinations(tips, 2))

    plant_fault(def11.is_diluted_subtree, is_diluted_subtree)
    assert "certify_shared_tips" in find_refutations("claim2", Evidence.CERTIFICATE)


def test_verify_command_prints_shrunk_counterexample_and_exits_1(plant_fault):
    plant_fault(def1.is_ultrametric, lambda tree: True)
    status, output, _ = hgtref("verify", "def1", "--threads", 1)
    assert status == 1
    assert "fails" in output.splitlines()[1].split()
    assert "false for (a:1,b:1); and a\n" in output
