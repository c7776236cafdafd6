"""Run many independent jobs, on this machine's cores or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from hgtref.errors import InputError

CONNECT_TIMEOUT_SECONDS = 10.0


def resolve_thread_count(requested: int | None = None) -> int:
    """Return `requested`, or else the number of cores that this process may use."""
    if requested is None:
        return os.process_cpu_count() or 1
    if requested < 1:
        raise InputError(f"threads must be at least 1, got {requested}")
    return requested


def map_in_order[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    threads: bool = False,
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, as the results arrive.

    The work runs in `jobs` processes (by default one for each core), in as many threads if
    `threads` is set, or on the Dask cluster whose `scheduler` address is given.

    >>> list(map_in_order(abs, [-1, 2, -3], jobs=1))
    [1, 2, 3]
    """
    import joblib

    calls = (joblib.delayed(function)(item) for item in items)
    with ExitStack() as stack:
        if scheduler is None:
            backend, jobs = "threading" if threads else "loky", resolve_thread_count(jobs)
        else:
            stack.enter_context(connect_to_scheduler(scheduler))
            backend, jobs = "dask", -1
        with joblib.parallel_config(backend=backend):
            runner = joblib.Parallel(n_jobs=jobs, return_as="generator")
        yield from runner(calls)


def connect_to_scheduler(scheduler: str) -> Any:
    """Return a Dask client for the cluster at the address `scheduler`.

    Raises
    ------
    InputError
        If Dask is not installed, or the scheduler does not respond or has no workers.
    """
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('a scheduler needs Dask: pip install ".[dask]"') from error
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler responds at {scheduler}: {error}") from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_SECONDS)
    except TimeoutError as error:
        client.close()  # type: ignore[no-untyped-call]
        raise InputError(
            f"the Dask scheduler at {scheduler} has no workers: start one with "
            f"`dask worker {scheduler}`"
        ) from error
    return client
