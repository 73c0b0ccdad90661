"""SQLite's tables, and the migrations that bring an older file up to them."""

import contextlib
import sqlite3
from pathlib import Path

from turnwire_services.errors import StartupError
from turnwire_services.store.backfill import Insert, backfill
from turnwire_services.store.sqlite_writes import EntryWriter

APPLICATION_ID = 0x5475726E  # "Turn"

# Migration N takes format N - 1 to format N. A released one never changes: add another.
MIGRATIONS = [
    """
    CREATE TABLE projects (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

    CREATE TABLE messages (
        key INTEGER PRIMARY KEY,
        state INTEGER NOT NULL, queue INTEGER NOT NULL, attempts INTEGER NOT NULL,
        enqueued_at REAL NOT NULL, delivered_at REAL NOT NULL, ended_at REAL NOT NULL,
        due_at REAL NOT NULL, terms BLOB NOT NULL,
        project INTEGER NOT NULL, kind INTEGER NOT NULL, sender TEXT NOT NULL,
        recipient TEXT NOT NULL, origin INTEGER NOT NULL, sequence INTEGER NOT NULL,
        request_id TEXT NOT NULL, task TEXT NOT NULL, supersede TEXT NOT NULL,
        scope INTEGER NOT NULL, size INTEGER NOT NULL, body BLOB
    );
    CREATE INDEX unfinished ON messages (project, recipient, queue) WHERE queue != 0;
    CREATE INDEX sent ON messages (project, request_id) WHERE request_id != '';
    CREATE INDEX on_task ON messages (project, recipient, sender, task)
        WHERE task != '' AND queue != 0;
    CREATE INDEX progress ON messages (project, recipient, sender, supersede)
        WHERE supersede != '' AND queue != 0;
    CREATE INDEX timed ON messages (project, due_at) WHERE due_at != 0;
    CREATE INDEX dead ON messages (project) WHERE state = 12;

    CREATE TABLE bodies (key INTEGER PRIMARY KEY, body BLOB NOT NULL);

    CREATE TABLE runs (
        key INTEGER PRIMARY KEY, project INTEGER NOT NULL, size INTEGER NOT NULL,
        in_hand INTEGER NOT NULL, ended_at REAL NOT NULL, ends BLOB NOT NULL
    );
    CREATE INDEX run_progress ON runs (project, in_hand, ended_at);
    CREATE TABLE run_mail (key INTEGER PRIMARY KEY, mail BLOB NOT NULL);

    CREATE TABLE records (
        project INTEGER NOT NULL, sort TEXT NOT NULL, key TEXT NOT NULL,
        ended_at REAL NOT NULL, data BLOB NOT NULL,
        UNIQUE (project, sort, key)
    );
    CREATE INDEX ended ON records (project, ended_at) WHERE ended_at != 0;
    """,
    # Format 2 has transcripts, and records that format 1's servers cannot read.
    """
    CREATE TABLE entries (
        key INTEGER PRIMARY KEY, project INTEGER NOT NULL, session TEXT NOT NULL,
        root TEXT NOT NULL, last INTEGER NOT NULL, request INTEGER NOT NULL, at REAL NOT NULL,
        heads BLOB NOT NULL, data BLOB NOT NULL
    );
    CREATE INDEX transcript ON entries (project, session, last);
    CREATE INDEX below ON entries (project, root, last) WHERE root != '';
    CREATE INDEX asked ON entries (project, request) WHERE request != 0;
    CREATE INDEX requests ON messages (project) WHERE kind = 3;
    CREATE INDEX ended_by_sort ON records (project, sort, ended_at, key) WHERE ended_at != 0
        AND sort NOT IN ('Turn', 'Receipt', 'SavedState', 'Cause', 'ClosedTask', 'SharedBody');

    ALTER TABLE runs ADD waiting INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD recipient TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD last INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD enqueued_at REAL NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD members TEXT NOT NULL DEFAULT '';
    DROP INDEX run_progress;
    CREATE INDEX run_progress ON runs (project, in_hand, ended_at) WHERE waiting = 0 OR in_hand > 0;
    CREATE INDEX waiting ON runs (project, recipient, last, waiting) WHERE waiting != 0;
    CREATE INDEX segments ON runs (key, members) WHERE members != '';

    -- The data of large SavedState records. Retiring a record rewrites its row, but not this.
    CREATE TABLE states (key INTEGER PRIMARY KEY, data BLOB NOT NULL);

    -- Commits whose writes are not in the other tables yet.
    CREATE TABLE journal (key INTEGER PRIMARY KEY, rows BLOB NOT NULL);

    -- It has a row for as long as erased data may be left in the files.
    CREATE TABLE scrubbing (wanted INTEGER PRIMARY KEY);
    """,
]


def check_format(connection: sqlite3.Connection, path: Path) -> int:
    """Returns the file's format. It writes nothing, so a file that is refused stays as it was."""
    (owner,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    has_tables = connection.execute("SELECT 1 FROM sqlite_master").fetchone()
    if version > len(MIGRATIONS):
        raise StartupError(
            f"{path} has storage format {version}, which is newer than this Turnwire's "
            f"({len(MIGRATIONS)}): upgrade Turnwire"
        )
    if has_tables and owner != APPLICATION_ID:
        raise StartupError(f"{path} is not a Turnwire database: choose another folder with --data")
    return int(version)


def migrate(connection: sqlite3.Connection, version: int) -> None:
    if version == 1:
        # Format 1 left deleted rows readable in the file, where no erasure could find them.
        connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        stamps = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
        connection.executescript(f"BEGIN IMMEDIATE; {script} {stamps}")
        if number == 2:
            _backfill(connection)
        connection.execute("COMMIT")


def _backfill(connection: sqlite3.Connection) -> None:
    work, entries = backfill(keys_are_bytes=False), EntryWriter(connection)
    step = next(work)
    with contextlib.suppress(StopIteration):
        while True:
            rows = []
            if not isinstance(step, Insert):
                rows = connection.execute(step.sql.replace("$", "?"), step.values).fetchall()
            elif step.table == "entries":
                entries.append(step.rows)
            else:
                marks = ", ".join("?" for _ in step.columns.split(","))
                sql = f"INSERT INTO {step.table} ({step.columns}) VALUES ({marks})"
                connection.executemany(sql, step.rows)
            step = work.send(rows)
