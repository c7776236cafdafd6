"""Sharing work among threads."""

import threading

import pytest

from hgtref._core.threads import MIN_TASK_NANOSECONDS, ThreadPool


def echo_arguments(start, stop, tag):
    return start, stop, tag


@pytest.mark.parametrize(
    ("size", "cost", "bounds"),
    [
        (10, MIN_TASK_NANOSECONDS, [(0, 3), (3, 6), (6, 10)]),
        (10, MIN_TASK_NANOSECONDS / 5, [(0, 5), (5, 10)]),
        (10, 1, [(0, 10)]),
        (2, 100 * MIN_TASK_NANOSECONDS, [(0, 1), (1, 2)]),
        (0, MIN_TASK_NANOSECONDS, [(0, 0)]),
    ],
)
def test_split_sizes_parts_by_cost(size, cost, bounds):
    with ThreadPool(3) as pool:
        assert pool.split(echo_arguments, size, cost, "tag") == [(*each, "tag") for each in bounds]


def test_thread_pool_runs_tasks_concurrently():
    barrier = threading.Barrier(3, timeout=60)
    with ThreadPool(3) as pool:
        assert sorted(pool.split(lambda *_: barrier.wait(), 3, MIN_TASK_NANOSECONDS)) == [
            0,
            1,
            2,
        ]
        assert pool.map(lambda item: (barrier.wait(), item)[1], "abc") == ["a", "b", "c"]


def test_thread_pool_of_one_uses_calling_thread():
    with ThreadPool(1) as pool:
        used = pool.map(lambda _: threading.current_thread(), range(3))
        used += pool.split(lambda *_: threading.current_thread(), 3, MIN_TASK_NANOSECONDS)
    assert set(used) == {threading.current_thread()}


def test_thread_pool_propagates_exception_and_joins_threads():
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError), ThreadPool(2) as pool:
        pool.split(lambda start, stop: 1 / (1 - start), 2, MIN_TASK_NANOSECONDS)
    assert set(threading.enumerate()) <= before
