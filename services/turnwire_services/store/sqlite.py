"""The default store: one SQLite file, with an fsync for each batch."""

import asyncio
import contextlib
import json
import sqlite3
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain
from pathlib import Path

from turnwire_actors.kernel.batch import Batch
from turnwire_services.errors import StartupError, StoreError
from turnwire_services.store import sqlite_schema
from turnwire_services.store.base import SERVER_RECORDS
from turnwire_services.store.rows import CHANGING, FIXED, MAX_NUMBER, NUMBER_BITS, Row, Rows
from turnwire_services.store.sqlite_shelf import SqliteShelf

_OLDEST_SQLITE = (3, 35)
_ROWS_PER_STATEMENT = (128, 32, 8, 4, 2, 1)
_ALIKE_ROWS = 8
_SWEEP_ROWS = 1000
_BACKUP_CHUNK_BYTES = 1 << 20
# A thread adds a third of a millisecond to a commit, and lets the loop read calls meanwhile. That
# pays when the disk is slow, when the batch is large, or when commits come back to back.
_SLOW_COMMIT_SECONDS = 0.002
_LARGE_COMMIT_ROWS = 64
_BUSY_GAP_SECONDS = 0.0005

_SET = ", ".join(f"{name} = v.column{n}" for n, name in enumerate(CHANGING[1:], start=2))
_SAME_RECORD = "(project, sort, key) = (v.column1, v.column2, v.column3)"
_CHANGE_ALIKE = (
    f"UPDATE messages SET {' = ?, '.join(CHANGING[1:])} = ? "
    "WHERE key IN (SELECT value FROM json_each(?))"
)
_WRITES = {
    "new": f"INSERT INTO messages ({', '.join(CHANGING + FIXED)}) VALUES {{}}",
    "changed": f"UPDATE messages SET {_SET} FROM (VALUES {{}}) v WHERE key = v.column1",
    "bodies": "INSERT INTO bodies VALUES {}",
    "records": (
        "INSERT INTO records (project, sort, key, data, ended_at) VALUES {} "
        "ON CONFLICT DO UPDATE SET data = excluded.data, ended_at = excluded.ended_at"
    ),
    "deleted": (
        "DELETE FROM records WHERE rowid IN "
        f"(SELECT records.rowid FROM (VALUES {{}}) v CROSS JOIN records ON {_SAME_RECORD})"
    ),
    "retired": f"UPDATE records SET ended_at = v.column4 FROM (VALUES {{}}) v WHERE {_SAME_RECORD}",
}


@cache
def _statement(write: str, rows: int, columns: int) -> str:
    return _WRITES[write].format(", ".join([f"({', '.join('?' * columns)})"] * rows))


class SqliteStore:
    name = "sqlite"
    format_version = len(sqlite_schema.MIGRATIONS)

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StartupError(f"SQLite {sqlite3.sqlite_version} is too old: 3.35 is needed")
        self._path = path
        self._commit_seconds = self._committed_at = 0.0
        self._syncer = ThreadPoolExecutor(1, "turnwire-commit")
        self._swept_to: dict[str, int] = {}
        try:
            path.touch(mode=0o600) if not path.exists() else None
            with contextlib.ExitStack() as undo:
                self._connection = undo.enter_context(contextlib.closing(self._connect()))
                self._prepare()
                undo.pop_all()
        except (sqlite3.Error, OSError) as error:
            remedy = "free some space, or restore a backup if it is damaged"
            raise StartupError(f"cannot open the database {path}: {error}; {remedy}") from None

    def projects(self) -> list[str]:
        return sorted(self._ids.keys() - {SERVER_RECORDS})

    def shelf(self, project: str) -> SqliteShelf:
        return SqliteShelf(self._connection, self._ids, project)

    async def commit(self, batches: Mapping[str, Batch]) -> None:
        rows, founded = Rows(), {}
        async with self._transaction():
            for name, batch in batches.items():
                if name not in self._ids:
                    sql = "INSERT INTO projects (name) VALUES (?) RETURNING id"
                    ((founded[name],),) = self._connection.execute(sql, (name,)).fetchall()
                rows.add(founded[name] if name in founded else self._ids[name], batch)
            rows.changed = self._write_alike(rows.changed)
            for write in _WRITES:
                self._write(write, getattr(rows, write))
        self._ids.update(founded)

    async def sweep(self, project: str, cutoff: float) -> bool:
        id = self._ids[project]
        base = id << NUMBER_BITS
        execute = self._connection.execute
        async with self._transaction():
            # Keys are in order of acceptance, so old history needs no index of its own.
            page = execute(
                "SELECT key, enqueued_at < ?3 OR queue != 0 OR terms != x'' FROM messages "
                f"WHERE key > ?1 AND key <= ?2 ORDER BY key LIMIT {_SWEEP_ROWS}",
                (start := self._swept_to.get(project, base), base + MAX_NUMBER, cutoff),
            ).fetchall()
            end = page[-1][0] if page else start
            # A message sent for a request is kept as long as that request: its key must last.
            large = execute(
                "DELETE FROM messages WHERE key > ?1 AND key <= ?2 AND queue = 0 AND ended_at < ?3 "
                "AND NOT EXISTS (SELECT 1 FROM messages served WHERE served.key = ?4 + "
                "messages.scope AND (served.queue != 0 OR served.ended_at >= ?3)) "
                "RETURNING key, body IS NULL",
                (start, end, cutoff, base),
            ).fetchall()
            for key in [key for key, apart in large if apart]:
                execute("DELETE FROM bodies WHERE key = ?", (key,))
            records = execute(
                "DELETE FROM records WHERE rowid IN (SELECT rowid FROM records INDEXED BY ended "
                f"WHERE project = ? AND ended_at != 0 AND ended_at < ? LIMIT {_SWEEP_ROWS})",
                (id, cutoff),
            ).rowcount
        more = len(page) == _SWEEP_ROWS and any(old for _, old in page)
        self._swept_to[project] = end if more else base
        return more or records == _SWEEP_ROWS

    async def backup(self) -> AsyncIterator[bytes]:
        with tempfile.TemporaryDirectory(dir=self._path.parent, prefix="backup-") as folder:
            copy = Path(folder) / "copy.db"
            await asyncio.to_thread(self._copy_to, copy)
            with copy.open("rb") as file:
                while chunk := await asyncio.to_thread(file.read, _BACKUP_CHUNK_BYTES):
                    yield chunk

    async def close(self) -> None:
        self._syncer.shutdown()
        self._connection.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self._path, isolation_level=None, check_same_thread=False, cached_statements=256
        )

    def _prepare(self) -> None:
        version = sqlite_schema.check_format(self._connection, self._path)
        self._connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; "
            "PRAGMA cache_size = -32768; PRAGMA journal_size_limit = 67108864; "
            "PRAGMA temp_store = MEMORY;"
        )
        sqlite_schema.migrate(self._connection, version)
        self._ids: dict[str, int] = dict(self._connection.execute("SELECT name, id FROM projects"))

    def _write_alike(self, changed: list[Row]) -> list[Row]:
        """Messages that changed together mostly changed alike. Returns the rest."""
        alike: dict[Row, list[int]] = defaultdict(list)
        for row in changed:
            alike[row[1:]].append(row[0])
        rest: list[Row] = []
        for values, keys in alike.items():
            if len(keys) >= _ALIKE_ROWS:
                self._connection.execute(_CHANGE_ALIKE, (*values, json.dumps(keys)))
            else:
                rest += ((key, *values) for key in keys)
        return rest

    def _write(self, write: str, rows: list[Row]) -> None:
        """Many rows to a statement: each statement lets go of the GIL, and must win it back."""
        done = 0
        for count in _ROWS_PER_STATEMENT:
            while len(rows) - done >= count:
                values = list(chain.from_iterable(rows[done : done + count]))
                self._connection.execute(_statement(write, count, len(rows[0])), values)
                done += count

    @contextlib.asynccontextmanager
    async def _transaction(self) -> AsyncIterator[None]:
        is_busy = time.perf_counter() - self._committed_at < _BUSY_GAP_SECONDS
        changes = self._connection.total_changes
        with self._rolling_back():
            self._connection.execute("BEGIN IMMEDIATE")
            yield
            is_large = self._connection.total_changes - changes >= _LARGE_COMMIT_ROWS
            if is_busy or is_large or self._commit_seconds > _SLOW_COMMIT_SECONDS:
                await asyncio.get_running_loop().run_in_executor(self._syncer, self._sync)
            else:
                self._sync()
        self._committed_at = time.perf_counter()

    def _sync(self) -> None:
        started = time.perf_counter()
        self._connection.execute("COMMIT")
        self._commit_seconds += (time.perf_counter() - started - self._commit_seconds) / 16

    @contextlib.contextmanager
    def _rolling_back(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            with contextlib.suppress(sqlite3.Error):  # SQLite may have rolled back by itself.
                self._connection.execute("ROLLBACK")
            if isinstance(error, sqlite3.Error):
                raise StoreError(f"{self._path.name} cannot be written: {error}") from error
            raise

    def _copy_to(self, path: Path) -> None:
        try:
            with contextlib.closing(self._connect()) as source:
                source.execute("VACUUM INTO ?", (str(path),))
        except sqlite3.Error as error:
            raise StoreError(f"the backup failed: {error}") from error
