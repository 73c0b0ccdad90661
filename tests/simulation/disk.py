"""The real SQLite store, in memory, with commits that go wrong on demand."""

import sqlite3
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from turnwire_services.errors import StoreError
from turnwire_services.store.sqlite import SqliteStore

FAILED, UNSURE = "failed commit", "commit that only reports failure"
CRASH_BEFORE, CRASH_AFTER = "crash before a commit", "crash after a commit"
FAULTS = (FAILED, UNSURE, CRASH_BEFORE, CRASH_AFTER)


class Crash(BaseException):
    """The server's process is gone, so none of its handlers may catch this."""


class Disk(SqliteStore):
    def __init__(self, on_commit):
        super().__init__(Path(tempfile.gettempdir()))  # It exists, so no file is made.
        self.connection = self._connection
        self.armed = None
        """The fault that the next commit will meet."""
        self.struck = None
        self._on_commit = on_commit

    async def commit(self, batches):
        fault = self.struck = self.armed
        self.armed = None
        if fault not in (FAILED, CRASH_BEFORE):
            await super().commit(batches)
            self._on_commit()
        if fault:
            raise StoreError(fault) if fault in (FAILED, UNSURE) else Crash

    async def scrub(self):
        """A database in memory has no files."""
        self._scrubber.at = self._scrubber.goal

    def _connect(self):
        return sqlite3.connect(":memory:", isolation_level=None, cached_statements=256)

    async def _open_snapshot(self):
        """No second connection can reach a database in memory, so it gets a copy."""
        self._connection.backup(copy := self._connect())
        return copy

    @asynccontextmanager
    async def _transaction(self, size):
        """The real one moves to a thread, depending on the time that it takes."""
        with self._connection:
            self._connection.execute("BEGIN")
            yield
