"""Keeps many tasks, or one long loop, from holding the event loop."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable
from itertools import islice
from typing import TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

_SECONDS_PER_PASS = 0.001
_REST_SECONDS = 0.001
_WAKES_PER_PASS = 16
_ITEMS_PER_PASS = 128
_pacers: "WeakKeyDictionary[asyncio.AbstractEventLoop, Pacer]" = WeakKeyDictionary()


def pacer() -> "Pacer":
    """The running loop's. All share it, so more streams or projects get no more of the loop."""
    if (loop := asyncio.get_running_loop()) not in _pacers:
        _pacers[loop] = Pacer()
    return _pacers[loop]


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """Gives the items, and lets other tasks run after every few."""
    for count, item in enumerate(items, 1):
        yield item
        if count % _ITEMS_PER_PASS == 0:
            await asyncio.sleep(0)
            await pacer().admit()


def in_passes(do: Callable[[T], object], items: Iterable[T]) -> None:
    """Does it to the first few now, and to a few more in each pass of the loop.

    It is for cleaning up, which must reach every item even if its task has been cancelled.
    """
    left = iter(items)
    some = list(islice(left, _ITEMS_PER_PASS))
    for item in some:
        do(item)
    if len(some) == _ITEMS_PER_PASS:
        asyncio.get_running_loop().call_soon(in_passes, do, left)


class Pacer:
    """A queue of tasks, which together get about a millisecond of each pass of the loop.

    An `asyncio.Event` would run all of its waiters in one pass, ahead of any response.
    """

    def __init__(self) -> None:
        self._queue: deque[asyncio.Future[None]] = deque()
        self._began: float | None = None
        self._is_scheduled = self._is_full = False

    def wake(self, sleepers: Iterable[asyncio.Future[None]]) -> None:
        """Resolves these futures, a few in each pass."""
        self._queue.extend(sleepers)
        if self._queue:
            self._schedule()

    async def admit(self) -> None:
        """Returns when the caller may do one short piece of work."""
        join, must_wait = self._queue.append, bool(self._queue)
        while must_wait or self._is_spent():
            join(admitted := asyncio.get_running_loop().create_future())
            self._schedule()
            await admitted
            join, must_wait = self._queue.appendleft, False  # It keeps its place from now on.

    def _is_spent(self) -> bool:
        if self._began is None:
            self._began = time.perf_counter()
            self._schedule()
            return False
        self._is_full = time.perf_counter() - self._began > _SECONDS_PER_PASS
        return self._is_full

    def _schedule(self) -> None:
        if not self._is_scheduled:
            self._is_scheduled = True
            asyncio.get_running_loop().call_soon(self._end_pass)

    def _end_pass(self) -> None:
        """gRPC needs a few passes to accept one call, so a full pass is followed by quick ones."""
        if self._is_full:
            asyncio.get_running_loop().call_later(_REST_SECONDS, self._next_pass)
        else:
            self._next_pass()

    def _next_pass(self) -> None:
        self._began, self._is_scheduled, self._is_full = None, False, False
        count = min(len(self._queue), _WAKES_PER_PASS)
        for sleeper in [self._queue.popleft() for _ in range(count)]:
            if not sleeper.done():
                sleeper.set_result(None)
        if count:
            self._schedule()
