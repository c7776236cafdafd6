"""Running kernels on several cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import Any, Self

from hgtref._core.parallel import resolve_thread_count

MIN_TASK_NANOSECONDS = 200_000
"""The minimum duration of a task that is worth submitting to another thread."""


class ThreadPool:
    """A pool of threads, which are started only when there is work for more than one."""

    def __init__(self, threads: int | None = None) -> None:
        self.count = resolve_thread_count(threads)
        self._pool = ThreadPoolExecutor(self.count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def submit[Result](self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """Start `function(*arguments)` on a thread."""
        return self._pool.submit(function, *arguments)

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Return the function's result for each item."""
        if min(self.count, len(items)) <= 1:
            return [function(item) for item in items]
        return list(self._pool.map(function, items))

    def split[Result](
        self, function: Callable[..., Result], size: int, cost: float, *arguments: Any
    ) -> list[Result]:
        """Call `function(start, stop, *arguments)` on consecutive parts of `range(size)`.

        `cost` is the approximate number of nanoseconds per item, and sets the number of parts.
        """
        part_count = max(1, min(self.count, size, int(size * cost / MIN_TASK_NANOSECONDS)))
        local_range, *other_ranges = pairwise(
            size * part // part_count for part in range(part_count + 1)
        )
        futures = [self._pool.submit(function, *bounds, *arguments) for bounds in other_ranges]
        return [function(*local_range, *arguments), *(future.result() for future in futures)]
