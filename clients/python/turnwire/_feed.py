"""The iterator that `receive` and `watch` return."""

import asyncio
from typing import Generic, Protocol, Self, TypeVar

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
        self._loop: asyncio.AbstractEventLoop | None = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
        return await self._source.next()

    async def aclose(self) -> None:
        self._source.stop()
        await self._source.stopped()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def __del__(self) -> None:
        if self._loop is not None:
            # The collector may run this on any thread, and in the middle of anything.
            call_from_thread(self._loop, self._source.stop)
