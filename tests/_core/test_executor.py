import pickle
import threading

import pytest
from distributed import LocalCluster, get_worker

from hgtref._core.executor import Executor

TIMEOUT_SECONDS = 30


def start_cluster():
    """Return a cluster of two workers, in this process and on the loopback interface."""
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


def remove_worker(cluster, name):
    """Close a worker without retiring it, so that the data that only it holds are lost."""
    cluster.sync(cluster.workers[name].close)


def describe_call(item, argument):
    return item, argument, get_worker().name


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, 40])
def test_map_yields_results_in_order(threads, count):
    with Executor(threads) as executor:
        results = list(executor.map(pow, executor.share(range(count)), 2))
    assert results == [item**2 for item in range(count)]


def test_map_keeps_order_when_later_item_finishes_first():
    def wait_for_second_item(item, event):
        return event.set() if item else event.wait(TIMEOUT_SECONDS)

    with Executor(2) as executor:
        results = executor.map(wait_for_second_item, executor.share([0, 1]), threading.Event())
        assert list(results) == [True, None]


@pytest.mark.parametrize("threads", [1, 2])
def test_map_raises_error_of_function(threads):
    with Executor(threads) as executor, pytest.raises(ZeroDivisionError):
        list(executor.map(pow, executor.share([1, 0, 2]), -1))


def test_map_on_cluster_restores_items_of_lost_worker():
    items = [(abs, -index) for index in range(12)]  # Dask's legacy notation for a task
    with start_cluster() as cluster, Executor(2, cluster.scheduler_address) as executor:
        shared = executor.share(items)
        before = list(executor.map(describe_call, shared, (abs, -1)))
        assert [row[:2] for row in before] == [(item, (abs, -1)) for item in items]
        assert {row[2] for row in before} == {0, 1}
        remove_worker(cluster, 0)
        assert list(executor.map(describe_call, shared, 5)) == [(item, 5, 1) for item in items]
        copy = pickle.loads(pickle.dumps(executor))
    for local in (executor, copy):
        assert list(local.map(tuple.__getitem__, shared, 1)) == [-index for index in range(12)]
