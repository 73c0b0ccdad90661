"""SQLite as it was at one moment: a second connection, in a read transaction."""

import sqlite3
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from functools import partial

from turnwire_services.errors import StoreError
from turnwire_services.fibers import spend
from turnwire_services.store.sqlite_reader import SqliteReader

_INSTRUCTIONS, _EFFORT = 10_000, 20
"""A long query spends this effort for this many of SQLite's instructions, so it too is sliced."""


class SqliteSnapshot:
    def __init__(
        self, connect: Callable[[], Awaitable[sqlite3.Connection]], ids: Mapping[str, int]
    ) -> None:
        self.opened: Future[None] = Future()
        self.opened.set_result(None)
        self._connect = connect
        self._ids = ids
        self._connection: sqlite3.Connection | None = None

    async def take(self) -> None:
        try:
            connection = self._connection = await self._connect()
            connection.execute("BEGIN")
            connection.execute(
                "SELECT 1 FROM projects LIMIT 1"
            ).fetchall()  # The first read counts.
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"the database cannot be read: {error}") from error
        connection.set_progress_handler(partial(spend, _EFFORT), _INSTRUCTIONS)

    def reader(self, project: str) -> SqliteReader:
        assert self._connection
        return SqliteReader(self._connection, self._ids, project)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
