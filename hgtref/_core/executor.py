"""Run one function on many long-lived items, on local threads or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Self
from uuid import uuid4

from hgtref._core.parallel import connect_to_scheduler
from hgtref._core.threads import ThreadPool

_PENDING_PER_THREAD = 2


class Executor:
    """Local threads, and the cluster at the address `scheduler` if one is given.

    After the context has ended, items that were shared can still be mapped, on local threads.
    """

    def __init__(self, threads: int | None, scheduler: str | None = None) -> None:
        self.pool = ThreadPool(threads)
        self._client = connect_to_scheduler(scheduler) if scheduler else None

    def __reduce__(self) -> tuple[type[Self], tuple[int]]:
        return type(self), (self.pool.count,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.__exit__()
        self.pool = ThreadPool(self.pool.count)
        if self._client:
            self._client.close()
            self._client = None

    def share[Item](self, items: Sequence[Item]) -> list[tuple[Item, Any]]:
        """Return each item with its handle on the cluster, if there is one.

        An item is a task there, not scattered data, so it is restored if its worker is lost.
        """
        if not self._client:
            return [(item, None) for item in items]
        return [
            (item, self._client.submit(_Holder(item).get, key=f"block-{uuid4()}")) for item in items
        ]

    def map[Item, Argument, Result](
        self,
        function: Callable[[Item, Argument], Result],
        items: Sequence[tuple[Item, Any]],
        argument: Argument,
    ) -> Iterator[Result]:
        """Yield `function(item, argument)` for each shared item, in order."""
        if self._client:
            shared = self.share([argument])[0][1]
            futures = [
                self._client.submit(function, handle, shared, pure=False) for _, handle in items
            ]
            yield from (future.result() for future in futures)
        elif self.pool.count == 1:
            yield from (function(item, argument) for item, _ in items)
        else:
            pending = deque[Future[Result]]()
            for item, _ in items:
                pending.append(self.pool.submit(function, item, argument))
                if len(pending) > _PENDING_PER_THREAD * self.pool.count:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)


class _Holder[Item]:
    """Hides an item from Dask, which would otherwise take its tuples for tasks."""

    def __init__(self, item: Item) -> None:
        self._item = item

    def get(self) -> Item:
        return self._item
