"""The default store: one SQLite file, with an fsync for each batch."""

import asyncio
import contextlib
import json
import sqlite3
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from turnwire_actors import Changes, Lineage, Records
from turnwire_services.errors import StartupError, StoreError
from turnwire_services.store import sqlite_schema
from turnwire_services.store.base import SERVER_RECORDS, SWEEP_BUNDLES, SWEEP_BYTES, SWEEP_ROWS
from turnwire_services.store.entry_retention import OWNERS, SWEEP_ENTRY_ROWS, TURNS, OldEntries
from turnwire_services.store.lineage import after_restore
from turnwire_services.store.rows import MAX_NUMBER, NUMBER_BITS, Rows
from turnwire_services.store.sqlite_backup import Backups
from turnwire_services.store.sqlite_journal import Journal
from turnwire_services.store.sqlite_journal_reader import JournalReader
from turnwire_services.store.sqlite_reader import SqliteReader
from turnwire_services.store.sqlite_scrubber import Scrubber
from turnwire_services.store.sqlite_snapshot import SqliteSnapshot
from turnwire_services.store.sqlite_writes import OF_STATE, STATE, state_key, write, write_apart
from turnwire_services.store.syncing import Syncing

_OLDEST_SQLITE = (3, 35)
# A thread adds a third of a millisecond to a commit, and lets the loop read calls meanwhile. That
# pays when the disk is slow, when the batch is large, or when commits come back to back. A batch
# that only appends to the journal writes few pages, however many rows it has.
_SLOW_COMMIT_SECONDS = 0.002
_LARGE_COMMIT_SIZE = 64
_BUSY_GAP_SECONDS = 0.0005
_LONG_LOG_BYTES = 16 << 20


def _cut(rows: list[Any], most: int) -> tuple[list[Any], bool]:
    """The rows that one sweep takes, by the size that ends each, and whether more may follow."""
    for count, size in enumerate(accumulate(row[-1] for row in rows), start=1):
        if size >= SWEEP_BYTES:
            return rows[:count], True
    return rows, len(rows) == most


@dataclass(slots=True)
class Transaction:
    is_large: bool
    """Its sync is worth a thread."""


class SqliteStore:
    name = "sqlite"
    is_pressed = False
    format_version = len(sqlite_schema.MIGRATIONS)

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StartupError(f"SQLite {sqlite3.sqlite_version} is too old: 3.35 is needed")
        self._path = path
        self._commit_seconds = self._committed_at = 0.0
        self._syncer = ThreadPoolExecutor(1, "turnwire-commit")
        self._swept_to: dict[str, int] = {}
        self._entries_swept_to: dict[str, int] = {}
        try:
            path.touch(mode=0o600) if not path.exists() else None
            self._backups = Backups(path.parent, self._connect)
            with contextlib.ExitStack() as undo:
                self._connection = undo.enter_context(contextlib.closing(self._connect()))
                self._journal = Journal(self._connection)
                self._scrubber = Scrubber(self._connection, path)
                self._prepare()
                undo.pop_all()
        except (sqlite3.Error, OSError, StoreError) as error:
            remedy = "free some space, or restore a backup if it is damaged"
            raise StartupError(f"cannot open the database {path}: {error}; {remedy}") from None

    async def projects(self) -> list[str]:
        return sorted(self._ids.keys() - {SERVER_RECORDS})

    def reader(self, project: str) -> SqliteReader:
        return JournalReader(self._connection, self._ids, project, self._journal)

    def snapshot(self) -> SqliteSnapshot:
        return SqliteSnapshot(self._open_snapshot, self._ids)

    async def commit(self, batches: Mapping[str, Changes]) -> None:
        if self.is_pressed:
            self._backups.make_way()
        rows, founded = Rows(), {}
        size = sum(changes.size for changes in batches.values())
        scrub = any(changes.scrub for changes in batches.values())
        # After a read has folded the journal, the tables' pages will be written anyway.
        may_wait = not (scrub or self._connection.in_transaction)
        async with self._transaction(size) as transaction:
            for name, changes in batches.items():
                if name not in self._ids:
                    sql = "INSERT INTO projects (name) VALUES (?) RETURNING id"
                    ((founded[name],),) = self._connection.execute(sql, (name,)).fetchall()
                rows.add(founded[name] if name in founded else self._ids[name], changes)
            has_apart = write_apart(self._connection, rows)
            if not (may_wait and self._journal.append(rows, size, self.is_pressed)):
                self._journal.write_through(rows)
            elif not (has_apart or self.is_pressed or rows.run_ends):
                # Lone responses, and a flow's acknowledgements, gain from being read meanwhile.
                transaction.is_large = False
            if scrub:
                self._connection.execute("INSERT OR IGNORE INTO scrubbing VALUES (1)")
        self._ids.update(founded)
        if scrub:
            self._scrubber.begin()
            with contextlib.suppress(StoreError):  # The commit stands, and a later step reports it.
                await self.scrub()

    def scrubbed(self) -> Callable[[], bool]:
        goal = self._scrubber.goal
        return lambda: self._scrubber.at >= goal

    async def scrub(self) -> None:
        if self.scrubbed()():
            return
        await self._fold()
        try:
            await self._aside(self._scrubber.step)
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"{self._path.name} cannot be scrubbed: {error}") from error

    async def sweep(self, project: str, cutoff: float) -> bool:
        """Entries come last, since they stay for as long as their messages and turns."""
        if project not in self._entries_swept_to and await self._sweep_subjects(project, cutoff):
            return True
        return await self._sweep_entries(project, cutoff)

    async def _sweep_entries(self, project: str, cutoff: float) -> bool:
        id = self._ids[project]
        base = id << NUMBER_BITS
        execute, each = self._connection.execute, "(SELECT value FROM json_each(?2))"
        of_sort = f"FROM records WHERE project = ?1 AND key IN {each} AND sort = ?3"
        async with self._transaction(SWEEP_ROWS):
            self._journal.fold()
            page = execute(
                "SELECT key, at, session, heads, length(data) FROM entries "
                f"WHERE key > ? AND key <= ? ORDER BY key LIMIT {SWEEP_ENTRY_ROWS}",
                (self._entries_swept_to.pop(project, base), base + MAX_NUMBER),
            ).fetchall()
            old = OldEntries(page, cutoff)
            stored = execute(
                f"SELECT value FROM {each} WHERE EXISTS (SELECT 1 FROM messages WHERE key = ?1 + "
                "value) OR (SELECT key + size * (members = '') FROM runs WHERE key <= ?1 + value "
                "ORDER BY key DESC LIMIT 1) > ?1 + value",
                (base, json.dumps(list(old.messages))),
            ).fetchall()
            turns = json.dumps(list(map(str, old.turns)))
            stored += execute(f"SELECT key {of_sort}", (id, turns, TURNS)).fetchall()
            owners = execute(f"SELECT data {of_sort}", (id, json.dumps(list(old.sessions)), OWNERS))
            gone = old.unneeded((int(key) for (key,) in stored), (data for (data,) in owners))
            sql = "DELETE FROM entries WHERE key IN (SELECT value FROM json_each(?))"
            execute(sql, (json.dumps(gone),))
        if old.more:
            self._entries_swept_to[project] = old.last_key
        return old.more

    async def _sweep_subjects(self, project: str, cutoff: float) -> bool:
        id = self._ids[project]
        base = id << NUMBER_BITS
        execute = self._connection.execute
        async with self._transaction(SWEEP_ROWS):
            self._journal.fold()
            # Keys are in order of acceptance, so old history needs no index of its own.
            page = execute(
                "SELECT key, enqueued_at < ? OR queue != 0 OR terms != x'', "
                "size * (queue = 0 AND ended_at < ?) FROM messages "
                f"WHERE key > ? AND key <= ? ORDER BY key LIMIT {SWEEP_ROWS}",
                (cutoff, cutoff, start := self._swept_to.get(project, base), base + MAX_NUMBER),
            ).fetchall()
            page, more = _cut(page, SWEEP_ROWS)
            end = page[-1][0] if page else start
            # A message sent for a request is kept as long as that request: its key must last.
            large = execute(
                "DELETE FROM messages WHERE key > ? AND key <= ? AND queue = 0 AND ended_at < ? "
                "AND NOT EXISTS (SELECT 1 FROM messages served WHERE served.key = ? + "
                "messages.scope AND (served.queue != 0 OR served.ended_at >= ?)) "
                "RETURNING key, body IS NULL",
                (start, end, cutoff, base, cutoff),
            ).fetchall()
            for key in [key for key, apart in large if apart]:
                execute("DELETE FROM bodies WHERE key = ?", (key,))
            runs = execute(
                "SELECT key, length(mail) FROM runs INDEXED BY run_progress CROSS JOIN run_mail "
                "USING (key) WHERE project = ? AND in_hand = 0 AND waiting = 0 AND ended_at < ? "
                f"LIMIT {SWEEP_BUNDLES}",
                (id, cutoff),
            ).fetchall()
            runs, more_runs = _cut(runs, SWEEP_BUNDLES)
            records = execute(
                "SELECT rowid, sort, key, "
                f"coalesce((SELECT length(data) {OF_STATE}), length(data)) "
                "FROM records INDEXED BY ended "
                f"WHERE project = ? AND ended_at != 0 AND ended_at < ? LIMIT {SWEEP_ROWS}",
                (id, cutoff),
            ).fetchall()
            records, more_records = _cut(records, SWEEP_ROWS)
            states = [(state_key(id, key),) for _, sort, key, _ in records if sort == STATE]
            gone = {"runs": runs, "run_mail": runs, "records": records, "states": states}
            for table, rows in gone.items():
                sql = f"DELETE FROM {table} WHERE rowid IN (SELECT value FROM json_each(?))"
                execute(sql, (json.dumps([row[0] for row in rows]),))
        more = more and any(old for _, old, _ in page)
        self._swept_to[project] = end if more else base
        return more or more_records or more_runs

    def backup(self) -> AsyncGenerator[bytes, None]:
        return self._backups.take()

    async def close(self) -> None:
        with contextlib.suppress(StoreError, sqlite3.Error):  # The journal can wait for a start.
            await self._fold()
        self._syncer.shutdown()
        self._connection.close()
        self._scrubber.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self._path, isolation_level=None, check_same_thread=False, cached_statements=256
        )

    async def _open_snapshot(self) -> sqlite3.Connection:
        await self._fold()
        # Snapshots in quick succession would keep the log from ever starting again.
        with contextlib.suppress(StoreError):
            await self.scrub()
        if Path(f"{self._path}-wal").stat().st_size > _LONG_LOG_BYTES:
            checkpoint = partial(self._connection.executescript, "PRAGMA wal_checkpoint(PASSIVE)")
            await self._aside(checkpoint)
        return self._connect()

    def _prepare(self) -> None:
        version = sqlite_schema.check_format(self._connection, self._path)
        if version and self._connection.execute("PRAGMA journal_mode").fetchone() == ("delete",):
            if version > 1:
                self._journal.fold()
                self._connection.commit()
            self._note_restore()
        self._connection.executescript(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; "
            "PRAGMA secure_delete = ON; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; "
            "PRAGMA cache_size = -8192; PRAGMA journal_size_limit = 67108864; "
            "PRAGMA temp_store = FILE; "  # A migration may need more room than memory has.
            "PRAGMA wal_autocheckpoint = 256;"  # Responses wait for a checkpoint, so it is short.
        )
        sqlite_schema.migrate(self._connection, version)
        self._connection.execute("PRAGMA temp_store = MEMORY")
        if self._connection.execute("SELECT 1 FROM scrubbing").fetchall():
            self._scrubber.begin()
        self._journal.load()
        self._ids: dict[str, int] = dict(self._connection.execute("SELECT name, id FROM projects"))

    def _note_restore(self) -> None:
        """A served file has a write-ahead log, and a backup has none until it is first opened.

        The restore is committed before that difference goes, so that a kill cannot hide it.
        """
        execute = self._connection.execute
        execute("INSERT OR IGNORE INTO projects (name) VALUES (?)", (SERVER_RECORDS,))
        ids = dict(execute("SELECT name, id FROM projects"))
        records = Records(SqliteReader(self._connection, ids, SERVER_RECORDS), Changes())
        records.put(after_restore(records.get(Lineage, "") or Lineage(), time.time()))
        rows = Rows()
        rows.add(ids[SERVER_RECORDS], records.changes)
        write(self._connection, rows)

    async def _fold(self) -> None:
        """Commits all that the journal has, for what uses the tables through another door."""
        if self._journal.unfolded.bytes or self._connection.in_transaction:
            async with self._transaction(_LARGE_COMMIT_SIZE):
                self._journal.fold()

    @contextlib.asynccontextmanager
    async def _transaction(self, size: int) -> AsyncIterator[Transaction]:
        is_busy = time.perf_counter() - self._committed_at < _BUSY_GAP_SECONDS
        with self._rolling_back():
            if not self._connection.in_transaction:
                self._connection.execute("BEGIN IMMEDIATE")
            yield (transaction := Transaction(size >= _LARGE_COMMIT_SIZE))
            if is_busy or transaction.is_large or self._commit_seconds > _SLOW_COMMIT_SECONDS:
                await self._aside(self._sync)
            else:
                self._sync()
        self._committed_at = time.perf_counter()

    async def _aside(self, write: Callable[[], object]) -> None:
        """Runs it in the store's thread. Every response waits for it."""

        def run() -> None:
            try:
                write()
            finally:
                ended.set()

        with Syncing((ended := threading.Event()).wait):
            await asyncio.get_running_loop().run_in_executor(self._syncer, run)

    def _sync(self) -> None:
        started = time.perf_counter()
        self._connection.execute("COMMIT")
        self._commit_seconds += (time.perf_counter() - started - self._commit_seconds) / 16

    @contextlib.contextmanager
    def _rolling_back(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._journal.roll_back()
            if isinstance(error, sqlite3.Error):
                raise StoreError(f"{self._path.name} cannot be written: {error}") from error
            raise
