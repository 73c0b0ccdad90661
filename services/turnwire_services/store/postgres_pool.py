"""The connections for reads. There are two, and more while any is kept waiting."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Iterator

from turnwire_services.errors import StoreError
from turnwire_services.store.postgres_connector import Connection, Connector

MOST_CONNECTIONS = 6
_FEWEST = 2
"""One project's long work often has one in use, when another's response needs to read."""
KEEP_SECONDS = 60.0
"""A login takes as much CPU as a hundred reads, so a spare connection is kept for a while."""
_CLOSE_SECONDS = 1.0
_SPARE_SECONDS = 0.25


class ReadPool:
    """If the database or a pooler allows no more connections, reads share those that it has."""

    def __init__(self, connector: Connector, first: Connection) -> None:
        self._connector = connector
        self._all, self._idle = {first}, [first]
        self._waiting: deque[asyncio.Future[Connection]] = deque()
        self._growing: asyncio.Task[None] | None = None
        self._closing: set[asyncio.Task[None]] = set()
        self._error = ""
        self._all_busy_at = 0.0

    async def acquire(self) -> Connection:
        if len(self._idle) <= 1:
            self._all_busy_at = time.monotonic()
        if self._idle:
            return self._idle.pop()
        self._waiting.append(waiting := asyncio.get_running_loop().create_future())
        self.grow()
        try:
            connection: Connection = await waiting
        except asyncio.CancelledError:
            if not waiting.cancelled() and not waiting.exception():
                self.release(waiting.result())
            raise
        return connection

    def release(self, connection: Connection) -> None:
        if connection not in self._all:
            return
        while self._waiting:
            if not (waiting := self._waiting.popleft()).done():
                waiting.set_result(connection)
                return
        self._idle.append(connection)

    def discard(self, connection: Connection) -> None:
        """Closing it in good order lets the driver cancel a query that is still running."""
        self._all.discard(connection)
        self._closing.add(closing := asyncio.create_task(_close(connection)))
        closing.add_done_callback(self._closing.discard)
        if self._waiting:
            self.grow()

    def grow(self, *, spare: bool = False) -> None:
        """Begins to open another if none is idle, or with `spare` if only one is."""
        has_room = len(self._idle) <= spare and len(self._all) < MOST_CONNECTIONS
        if has_room and not (self._growing or self._error):
            self._all_busy_at = time.monotonic()
            self._growing = asyncio.create_task(self._grow())

    async def make_spare(self) -> None:
        """Gives a second idle one a moment to open, so that a long read need not take the last."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SPARE_SECONDS):
                self.grow(spare=True)
                while self._growing and len(self._idle) <= 1:
                    await asyncio.wait([self._growing])
                    self.grow(spare=True)  # Another long read may have waited for the same one.

    def shrink(self) -> None:
        """Closes an idle connection, if they have not all been needed for a while."""
        if len(self._idle) > _FEWEST and time.monotonic() - self._all_busy_at > KEEP_SECONDS:
            self.discard(self._idle.pop(0))

    def each_idle(self) -> Iterator[None]:
        """Makes each idle connection in turn the next to be acquired."""
        for _ in range(len(self._idle)):
            if self._idle:
                self._idle.append(self._idle.pop(0))
                yield

    def has_idle(self) -> bool:
        return bool(self._idle)

    def terminate(self, cause: str) -> None:
        self._error = cause
        if self._growing:
            self._growing.cancel()
        for connection in self._all:
            connection.terminate()
        for waiting in self._waiting:
            if not waiting.done():
                waiting.set_exception(StoreError(cause))
        self._all, self._idle, self._waiting = set(), [], deque()

    async def _grow(self) -> None:
        try:
            connection = await self._connector.connect_again()
        except StoreError:
            await asyncio.sleep(_CLOSE_SECONDS)  # Asking again at once would be refused again.
        else:
            self._all.add(connection)
            self.release(connection)
        self._growing = None
        if any(not waiting.done() for waiting in self._waiting):
            self.grow()


async def _close(connection: Connection) -> None:
    try:
        with contextlib.suppress(Exception):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await connection.close()
    finally:
        connection.terminate()
