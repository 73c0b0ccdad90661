"""The connections to PostgreSQL. They have a thread, because the actors' reads cannot await."""

import asyncio
import contextlib
import secrets
import threading
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import uvloop

from turnwire_services.errors import StoreError
from turnwire_services.store.postgres_connector import FAILURES, Connection, Connector, describe

if TYPE_CHECKING:
    from asyncpg import Record

T = TypeVar("T")
Purpose: TypeAlias = Literal["writes", "reads", "leases"]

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
        self._home = asyncio.get_running_loop()
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="postgres", daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._keep_alive(), self._loop)

    async def connect(self) -> None:
        await self._on_thread(self._connect())

    async def fetch(self, purpose: Purpose, sql: str, *values: object) -> "list[Record]":
        return await self._on_thread(self._fetch(purpose, sql, values))

    def read(self, sql: str, *values: object) -> "list[Record]":
        """Blocks the caller's loop."""
        reading = self._fetch("reads", sql, values)
        return asyncio.run_coroutine_threadsafe(reading, self._loop).result()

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
        done = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))
        done.add_done_callback(lambda _: done.cancelled() or done.exception())
        return await asyncio.shield(done)

    async def _connect(self) -> None:
        opened: dict[Purpose, tuple[Connection, asyncio.Lock]] = {}
        purposes: tuple[Purpose, ...] = ("leases", "writes", "reads")
        try:
            with contextlib.ExitStack() as undo:
                for purpose in purposes:
                    connection = await self._connector.connect()
                    undo.callback(connection.terminate)
                    if not opened:
                        async with asyncio.timeout(self._seconds):
                            await self._settle(connection)
                    opened[purpose] = (connection, asyncio.Lock())
                undo.pop_all()
        except (StoreError, *FAILURES) as error:
            self._avoid_if_silent(error)
            self.error = describe(error)
            raise StoreError(self.error) from None
        self._connections, self.error = opened, ""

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

    async def _keep_alive(self) -> None:
        """Poolers, proxies and firewalls close idle connections, which would end the lease."""
        purposes: tuple[Purpose, ...] = ("writes", "reads")
        while True:
            await asyncio.sleep(self._seconds / 4)
            for purpose in purposes:
                if self._connections and not self._connections[purpose][1].locked():
                    with contextlib.suppress(StoreError):  # The lease's keeper reports it.
                        await self._fetch(purpose, "SELECT", ())

    def _avoid_if_silent(self, error: BaseException) -> None:
        """After a failover, the next connection need not wait for the old host again."""
        if isinstance(error, TimeoutError):
            self._connector.prefer_next_host()

    def _drop(self, cause: str) -> None:
        self.error, dropped, self._connections = cause, self._connections, {}
        for connection, _ in dropped.values():
            connection.terminate()
        self._tell()

    def _tell(self) -> None:
        self._home.call_soon_threadsafe(self.on_news)
