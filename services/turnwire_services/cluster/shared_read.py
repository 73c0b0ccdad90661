"""Keeps a burst of calls that all need one read of the database from making it once each."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from turnwire_services.engine.pacer import pacer
from turnwire_services.shielding import shielded

T = TypeVar("T")


class SharedRead(Generic[T]):
    """One read runs at a time. Those who come meanwhile share the next, so none gets stale news."""

    def __init__(self, read: Callable[[], Awaitable[T]]) -> None:
        self._read = read
        self._reading = asyncio.Lock()
        self._next: asyncio.Task[T] | None = None

    async def result(self) -> T:
        """The caller must not change it."""
        if not self._next:
            self._next = asyncio.create_task(self._run())
            return await shielded(self._next)
        result = await shielded(self._next)
        await pacer().admit()  # After a slow read, thousands would go on in one pass of the loop.
        return result

    async def _run(self) -> T:
        async with self._reading:
            self._next = None
            return await self._read()
