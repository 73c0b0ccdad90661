"""The iterator that `receive` and `watch` return."""

import asyncio
import weakref
from typing import Generic, Protocol, Self, TypeVar

from turnwire._forks import ProcessOwner
from turnwire._threads import call_from_thread

T = TypeVar("T", covariant=True)


class Source(Protocol[T]):
    async def next(self) -> T: ...

    def stop(self) -> None: ...

    async def stopped(self) -> None: ...


class Feed(Generic[T]):
    """An async iterator that closes when it is dropped, as by `break`, or by `aclose()`.

    Unlike a generator, it can still be used after a wait for its next item has timed out.
    """

    def __init__(self, source: Source[T]) -> None:
        self._source = source
        self._started = False
        self._process = ProcessOwner()
        self._process.claim()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        self._process.claim()
        if not self._started:
            self._started = True
            # Unlike `__del__`, a finalizer keeps the source alive. Without that, the collector
            # could destroy the source's task along with the feed, before it has been stopped.
            loop = asyncio.get_running_loop()
            weakref.finalize(self, _dropped, self._source, loop, self._process).atexit = False
        try:
            return await self._source.next()
        finally:
            del self  # A traceback that someone keeps must not keep the feed open.

    async def aclose(self) -> None:
        if not self._process.is_another:
            self._source.stop()
            await self._source.stopped()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def _dropped(source: Source[object], loop: asyncio.AbstractEventLoop, owner: ProcessOwner) -> None:
    if not owner.is_another:
        # The collector may run this on any thread, and in the middle of anything.
        call_from_thread(loop, source.stop)
