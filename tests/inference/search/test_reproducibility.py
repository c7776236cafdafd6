"""One inference gives the same bytes on any threads or cluster, and its fit can be pickled."""

import pickle

import pytest

from hgtref.api.methods import run_method
from hgtref.inference.search.driver import infer_species_tree
from tests._core.test_executor import remove_worker, start_cluster
from tests.inference.likelihood.cases import load_genes
from tests.inference.likelihood.nested import format_trees
from tests.inference.search.datasets import serialize_estimate, simulate_topologies
from tests.io.trees import list_bipartitions


@pytest.fixture(scope="module")
def genes():
    """Enough single-copy genes for several blocks, and enough families to use copy numbers."""
    _, trees = simulate_topologies(30, 220, 0.5, 0, 24)
    return load_genes(format_trees([*trees[:200], *zip(trees[200:], trees, strict=False)]))


@pytest.fixture(scope="module")
def estimate(genes):
    estimate = infer_species_tree(genes, threads=1)
    assert len(estimate.fit.model.blocks) >= 4
    assert estimate.fit.model.copy_numbers
    return estimate


@pytest.mark.parametrize("threads", [2, 7])
def test_infer_gives_same_bytes_for_any_thread_count(genes, estimate, threads):
    result = run_method(genes, "auto", threads=threads).estimate
    assert serialize_estimate(result) == serialize_estimate(estimate)


def test_infer_on_cluster_gives_same_bytes_despite_lost_worker(genes, estimate):
    with start_cluster() as cluster:
        survivor, counts = cluster.workers[1], []

        def remove_worker_during_search(stage, _):
            if stage == "SPR search" and not counts:
                counts.extend(worker.state.executed_count for worker in cluster.workers.values())
                remove_worker(cluster, 0)

        address, progress = cluster.scheduler_address, remove_worker_during_search
        result = run_method(genes, "auto", threads=1, scheduler=address, progress=progress).estimate
        assert min(counts) > 0
        assert survivor.state.executed_count > counts[1] + len(estimate.fit.model.blocks)
    assert serialize_estimate(result) == serialize_estimate(estimate)
    assert_same_pass(pickle.loads(pickle.dumps(result.fit)), estimate.fit)


def assert_same_pass(fit, expected):
    result = fit.model.evaluate(fit.tree, fit.parameters)
    assert result.genes.tobytes() == expected.result.genes.tobytes()
    assert fit.support.tobytes() == expected.support.tobytes()


def test_fit_evaluates_same_likelihood_after_pickling(estimate):
    assert_same_pass(pickle.loads(pickle.dumps(estimate.fit)), estimate.fit)


def test_infer_without_support_gives_same_topology(genes, estimate):
    result = infer_species_tree(genes, threads=1, has_support=False)
    assert list_bipartitions(result.tree) == list_bipartitions(estimate.tree)
