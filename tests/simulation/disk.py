"""The real SQLite store, in memory, with commits that go wrong on demand."""

import sqlite3
import tempfile
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path

from turnwire_services.errors import StoreError
from turnwire_services.store.base import SERVER_RECORDS
from turnwire_services.store.sqlite import SqliteStore, Transaction
from turnwire_services.store.sqlite_journal import Journal
from turnwire_services.store.sqlite_reader import SqliteReader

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
        self.offered = {}
        """The batches of the latest commit, whether or not it went through."""
        self.writes = 0
        """How many transactions it has committed."""
        self._on_commit = on_commit
        self._journal.most_rows = 48  # So that a short run folds often.

    async def commit(self, batches):
        fault = self.struck = self.armed
        self.armed, self.offered = None, batches
        if fault not in (FAILED, CRASH_BEFORE):
            await super().commit(batches)
            self._on_commit()
        if fault:
            self.lose_memory()
            raise StoreError(fault) if fault in (FAILED, UNSURE) else Crash

    def names(self):
        """Those of `projects`, for a caller that cannot await."""
        return sorted(self._ids.keys() - {SERVER_RECORDS})

    def lose_memory(self):
        self._journal.roll_back()

    @contextmanager
    def folded(self):
        """Shows the tables as a restart would fold them, and leaves the journal as it was."""
        self.reader = partial(SqliteReader, self._connection, self._ids)
        self._connection.execute("SAVEPOINT looking")
        try:
            Journal(self._connection).fold()
            yield
        finally:
            del self.reader
            self._connection.execute("ROLLBACK TO looking")
            self._connection.execute("RELEASE looking")

    async def scrub(self):
        """A database in memory has no files."""
        self._scrubber.at = self._scrubber.goal

    def _connect(self):
        return sqlite3.connect(":memory:", isolation_level=None, cached_statements=256)

    async def _open_snapshot(self):
        """No second connection can reach a database in memory, so it gets a copy."""
        writes = self.writes
        await self._fold()
        self.writes = writes  # A fold changes nothing that can be read.
        self._connection.backup(copy := self._connect())
        return copy

    @asynccontextmanager
    async def _transaction(self, size):
        """The real one moves to a thread, depending on the time that it takes."""
        with self._rolling_back():
            if not self._connection.in_transaction:
                self._connection.execute("BEGIN")
            yield Transaction(is_large=False)
            self._connection.commit()
        self.writes += 1
