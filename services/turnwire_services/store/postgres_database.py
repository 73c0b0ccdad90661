"""The connections to PostgreSQL. They have a thread, because the actors' reads cannot await."""

import asyncio
import concurrent.futures
import contextlib
import secrets
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import uvloop

from turnwire_services import fibers
from turnwire_services.errors import StoreError
from turnwire_services.shielding import shielded
from turnwire_services.store.postgres_connector import FAILURES, Connection, Connector, describe
from turnwire_services.store.postgres_pool import ReadPool
from turnwire_services.store.syncing import Syncing

if TYPE_CHECKING:
    from asyncpg import Record

T = TypeVar("T")
Purpose: TypeAlias = Literal["writes", "leases", "placement"]
"""Placement borrows the leases' connection, one statement at a time, so renewals never queue."""

CHANNEL = "turnwire"

# Bad data, a broken constraint, a deadlock, a full disk, a limit: the statement was rolled back.
_CLEAN_FAILURES = ("22", "23", "40", "53", "54")

_END_EARLIER_CONNECTIONS = """
    SELECT pg_terminate_backend(pid, $2) FROM pg_stat_activity
    WHERE application_name = $1 AND pid != pg_backend_pid()
"""


class Database:
    """Once anything is in doubt, every call fails at once, until `connect` is called again."""

    def __init__(self, url: str, seconds: float) -> None:
        self.name = f"turnwire {secrets.token_hex(8)}"
        """Marks this process's connections."""
        self.error = "not connected to PostgreSQL"
        self.on_news: Callable[[], None] = lambda: None
        """Another node has changed something, or the connections have failed."""
        self._seconds = seconds
        self._connector = Connector(url, self.name, max(seconds / 2, 2))
        self._connections: dict[Purpose, tuple[Connection, asyncio.Lock]] = {}
        self._readers: ReadPool | None = None
        self._in_use: set[Connection] = set()
        self._placing = asyncio.Lock()
        self._home = asyncio.get_running_loop()
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="postgres", daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._keep_alive(), self._loop)

    async def connect(self) -> None:
        await self._on_thread(self._connect())

    async def fetch(self, purpose: Purpose, sql: str, *values: object) -> "list[Record]":
        if purpose == "writes":
            write = asyncio.run_coroutine_threadsafe(self._fetch(purpose, sql, values), self._loop)
            with Syncing(partial(concurrent.futures.wait, [write])):
                return await shielded(asyncio.wrap_future(write))
        if purpose == "leases":
            return await self._on_thread(self._fetch(purpose, sql, values))
        async with self._placing:
            return await self._on_thread(self._fetch("leases", sql, values))

    def read(self, sql: str, *values: object, on: "Connection | None" = None) -> "list[Record]":
        """If it is slow, it suspends the caller's fiber. With no fiber, it blocks the loop."""
        reading = self._read(lambda connection: connection.fetch(sql, *values), on)
        return fibers.wait(asyncio.run_coroutine_threadsafe(reading, self._loop))

    async def read_aside(self, sql: str, *values: object) -> "list[Record]":
        """As `read`, for a caller that can await. It never blocks the loop."""
        return await self._on_thread(self._read(lambda one: one.fetch(sql, *values), None))

    def borrow(self) -> Future[Connection]:
        """One of the connections for reads, until it is given back."""

        async def borrow() -> Connection:
            readers = self._pool()
            await readers.make_spare()
            connection = await self._acquire(readers)
            readers.grow()
            return connection

        return asyncio.run_coroutine_threadsafe(borrow(), self._loop)

    async def begin_snapshot(self, on: Connection) -> None:
        sql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT"
        await self._on_thread(self._read(lambda connection: connection.execute(sql), on))

    def give_back(self, borrowed: Future[Connection]) -> None:
        async def end() -> None:
            with contextlib.suppress(StoreError):
                connection, readers = await asyncio.wrap_future(borrowed), self._pool()
                if connection in self._in_use:  # Its reader was abandoned in mid-query.
                    readers.discard(connection)
                elif not connection.is_closed():
                    await self._read(lambda connection: connection.execute("ROLLBACK"), connection)
                    readers.release(connection)

        asyncio.run_coroutine_threadsafe(end(), self._loop)

    async def disconnect(self, cause: str) -> None:
        async def drop() -> None:
            self._drop(cause)

        await self._on_thread(drop())

    async def close(self) -> None:
        async def finish() -> None:
            self._drop("the server is stopping")
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        await self._on_thread(finish())
        self._loop.call_soon_threadsafe(self._loop.stop)
        await asyncio.to_thread(self._thread.join)
        self._loop.close()

    async def _on_thread(self, work: Coroutine[Any, Any, T]) -> T:
        """A caller that leaves does not cancel it: that would leave a write in doubt."""
        return await shielded(
            asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))
        )

    async def _connect(self) -> None:
        opened: dict[Purpose, tuple[Connection, asyncio.Lock]] = {}
        purposes: tuple[Purpose, ...] = ("leases", "writes")
        try:
            with contextlib.ExitStack() as undo:
                for purpose in purposes:
                    connection = await self._connector.connect()
                    undo.callback(connection.terminate)
                    if not opened:
                        async with asyncio.timeout(self._seconds):
                            await self._settle(connection)
                    opened[purpose] = (connection, asyncio.Lock())
                readers = ReadPool(self._connector, await self._connector.connect())
                undo.pop_all()
        except (StoreError, *FAILURES) as error:
            self._avoid_if_silent(error)
            self.error = describe(error)
            raise StoreError(self.error) from None
        self._connections, self._readers, self.error = opened, readers, ""
        readers.grow(spare=True)

    async def _settle(self, connection: Connection) -> None:
        """Ends any commit that was left in doubt, so that it cannot land after a reload."""
        while await connection.fetch(_END_EARLIER_CONNECTIONS, self.name, 1000):
            pass
        await connection.add_listener(CHANNEL, lambda *_: self._tell())

    async def _fetch(
        self, purpose: Purpose, sql: str, values: tuple[object, ...]
    ) -> "list[Record]":
        connections = self._connections
        if not connections:
            raise StoreError(self.error)
        connection, lock = connections[purpose]
        try:
            async with lock, asyncio.timeout(self._seconds):
                return await connection.fetch(sql, *values)
        except FAILURES as error:
            cause = f"PostgreSQL failed: {describe(error)}"
            is_clean = getattr(error, "sqlstate", "").startswith(_CLEAN_FAILURES)
            if connections is self._connections and (connection.is_closed() or not is_clean):
                self._avoid_if_silent(error)
                self._drop(cause)
            raise StoreError(cause) from None

    def _pool(self) -> ReadPool:
        if not self._readers:
            raise StoreError(self.error)
        return self._readers

    async def _acquire(self, readers: ReadPool) -> Connection:
        if readers.has_idle():
            return await readers.acquire()
        try:
            async with asyncio.timeout(self._seconds):
                return await readers.acquire()
        except TimeoutError:
            raise StoreError("PostgreSQL failed: no connection was free in time") from None

    async def _read(
        self, query: Callable[[Connection], Awaitable[T]], on: "Connection | None"
    ) -> T:
        """A read leaves nothing in doubt, so one that is too slow costs only its connection."""
        readers = self._pool()
        connection = on or await self._acquire(readers)
        self._in_use.add(connection)
        try:
            async with asyncio.timeout(self._seconds):
                return await query(connection)
        except FAILURES as error:
            cause = f"PostgreSQL failed: {describe(error)}"
            is_clean = getattr(error, "sqlstate", "").startswith(_CLEAN_FAILURES)
            if isinstance(error, TimeoutError) or (on and not is_clean):
                readers.discard(connection)
            elif readers is self._readers and (connection.is_closed() or not is_clean):
                self._drop(cause)
            raise StoreError(cause) from None
        finally:
            self._in_use.discard(connection)
            if not on:
                readers.release(connection)

    async def _keep_alive(self) -> None:
        """Poolers, proxies and firewalls close idle connections, which would end the lease."""
        while True:
            await asyncio.sleep(self._seconds / 4)
            with contextlib.suppress(StoreError):  # The lease's keeper reports it.
                if self._connections and not self._connections["writes"][1].locked():
                    await self._fetch("writes", "SELECT", ())
                self._pool().shrink()
                for _ in self._pool().each_idle():
                    await self._read(lambda connection: connection.fetch("SELECT"), None)

    def _avoid_if_silent(self, error: BaseException) -> None:
        """After a failover, the next connection need not wait for the old host again."""
        if isinstance(error, TimeoutError):
            self._connector.prefer_next_host()

    def _drop(self, cause: str) -> None:
        self.error, dropped, self._connections = cause, self._connections, {}
        for connection, _ in dropped.values():
            connection.terminate()
        if self._readers:
            self._readers.terminate(cause)
        self._readers = None
        self._tell()

    def _tell(self) -> None:
        self._home.call_soon_threadsafe(self.on_news)
