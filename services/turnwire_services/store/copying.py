"""Copies a data folder's SQLite database into PostgreSQL."""

import asyncio
import contextlib
import sqlite3
from pathlib import Path

from turnwire_services.access.tokens import OPERATOR, StoredToken
from turnwire_services.data_folder import DataFolder
from turnwire_services.engine.restores import RESTORE_SIGNAL, notice_restore
from turnwire_services.errors import StartupError, StoreError
from turnwire_services.store import entry_rows
from turnwire_services.store.postgres_connector import Connection
from turnwire_services.store.postgres_reader import TEXT_AS_BYTES
from turnwire_services.store.postgres_schema import migrated
from turnwire_services.store.record_types import STORED_NAMES
from turnwire_services.store.rows import CHANGING, FIXED
from turnwire_services.store.sqlite import SqliteStore
from turnwire_services.store.sqlite_writes import OF_STATE

_MESSAGES = ", ".join(
    f"CAST({name} AS BLOB) AS {name}" if name in TEXT_AS_BYTES else name
    for name in CHANGING + FIXED
)
# Each node admits the operator's token of its own folder, under a key of its own.
_TABLES = {
    "projects": "SELECT id, name, 1 AS founded FROM projects",
    "messages": f"SELECT {_MESSAGES} FROM messages",
    "bodies": "SELECT key, body FROM bodies",
    "runs": "SELECT * FROM runs",
    "run_mail": "SELECT * FROM run_mail",
    "entries": f"SELECT {entry_rows.COLUMNS} FROM entries",
    "records": (
        "SELECT project, sort, CAST(key AS BLOB) AS key, ended_at, "
        f"coalesce(nullif(data, x''), (SELECT data {OF_STATE}), data) AS data FROM records "
        f"WHERE (sort, records.key) != ('{STORED_NAMES[StoredToken]}', '{OPERATOR.name}')"
    ),
}


def copy_store(data: Path, url: str) -> int:
    """Copies everything or nothing. Returns the number of messages and records."""
    folder = DataFolder(data)
    if not folder.database.is_file():
        raise StartupError(f"{data} holds no database: name the data folder with --data")
    folder.lock()
    try:
        return asyncio.run(_copy(folder, url))
    except (StoreError, sqlite3.Error) as error:
        raise StartupError(f"nothing was copied: {error}") from None
    finally:
        folder.unlock()


async def _copy(folder: DataFolder, url: str) -> int:
    store = SqliteStore(folder.database)  # Opening it checks it, and brings its format up to date.
    try:
        await notice_restore(store, folder, restored=(folder.path / RESTORE_SIGNAL).exists())
    finally:
        await store.close()
    with contextlib.closing(sqlite3.connect(folder.database)) as source:
        async with migrated(url) as target:
            if await target.fetchval("SELECT EXISTS (TABLE records) OR EXISTS (TABLE nodes)"):
                raise StartupError("the database is not empty: copy into one that no node has used")
            await target.execute("DELETE FROM projects")
            counts = {table: await _copy_table(source, target, table) for table in _TABLES}
            await target.execute(
                "INSERT INTO projects (id, name, founded) VALUES (0, '', true) "
                "ON CONFLICT DO NOTHING; ANALYZE messages, bodies, runs, run_mail, entries, records"
            )
        (in_runs,) = source.execute("SELECT total(size) FROM runs").fetchone()
    return counts["messages"] + int(in_runs) + counts["records"]


async def _copy_table(source: sqlite3.Connection, target: Connection, table: str) -> int:
    rows = source.execute(_TABLES[table])
    columns = [column[0] for column in rows.description]
    records = ((*row[:2], True) for row in rows) if table == "projects" else rows
    status = await target.copy_records_to_table(table, records=records, columns=columns)
    return int(status.removeprefix("COPY "))
