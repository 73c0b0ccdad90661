"""PostgreSQL's tables, and the migrations that bring an older database up to them."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator

from turnwire_services.errors import StartupError
from turnwire_services.store.backfill import Insert, backfill
from turnwire_services.store.postgres_connector import FAILURES, Connection, Connector, describe

LOCKS = 0x5475726E  # "Turn": the first half of the key of each advisory lock.
MIGRATION_LOCK, RECORDS_LOCK = 1, 2

_OLDEST_POSTGRES = 14
_CONNECT_SECONDS = 10.0

# Migration N takes format N - 1 to format N. A released one never changes: add another.
# Text that a user chooses is bytea, which sorts bytewise and takes any character in any database.
MIGRATIONS = [
    """
    CREATE TABLE format (version integer NOT NULL);
    INSERT INTO format VALUES (0);

    CREATE TABLE nodes (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        name text NOT NULL, address text NOT NULL, connections text NOT NULL,
        alive boolean NOT NULL DEFAULT true, records_version bigint NOT NULL DEFAULT 0,
        seen_at timestamptz NOT NULL, expires_at timestamptz NOT NULL
    );

    CREATE SEQUENCE epochs;
    CREATE TABLE projects (
        id integer PRIMARY KEY, name text COLLATE "C" NOT NULL UNIQUE,
        founded boolean NOT NULL DEFAULT false, owner bigint REFERENCES nodes ON DELETE SET NULL,
        epoch bigint NOT NULL DEFAULT nextval('epochs')
    );
    CREATE INDEX owned ON projects (owner);
    INSERT INTO projects (id, name, founded) VALUES (0, '', true);

    CREATE TABLE messages (
        key bigint PRIMARY KEY,
        state smallint NOT NULL, queue smallint NOT NULL, attempts integer NOT NULL,
        enqueued_at float8 NOT NULL, delivered_at float8 NOT NULL, ended_at float8 NOT NULL,
        due_at float8 NOT NULL, terms bytea NOT NULL,
        project integer NOT NULL, kind smallint NOT NULL, sender text COLLATE "C" NOT NULL,
        recipient text COLLATE "C" NOT NULL, origin smallint NOT NULL, sequence bigint NOT NULL,
        request_id bytea NOT NULL, task bytea NOT NULL, supersede bytea NOT NULL,
        scope bigint NOT NULL, size integer NOT NULL, body bytea
    ) WITH (autovacuum_vacuum_scale_factor = 0.02);
    CREATE INDEX unfinished ON messages (project, recipient, queue, key) WHERE queue != 0;
    CREATE INDEX sent ON messages (project, request_id) WHERE request_id != '';
    CREATE INDEX on_task ON messages (project, recipient, sender, task)
        WHERE task != '' AND queue != 0;
    CREATE INDEX progress ON messages (project, recipient, sender, supersede)
        WHERE supersede != '' AND queue != 0;
    CREATE INDEX timed ON messages (project, due_at) WHERE due_at != 0;
    CREATE INDEX dead ON messages (project, key) WHERE state = 12;

    CREATE TABLE bodies (key bigint PRIMARY KEY, body bytea NOT NULL);

    CREATE TABLE runs (
        key bigint PRIMARY KEY, project integer NOT NULL, size integer NOT NULL,
        in_hand integer NOT NULL, ended_at float8 NOT NULL, ends bytea NOT NULL
    );
    CREATE INDEX run_progress ON runs (project, in_hand, ended_at);
    CREATE TABLE run_mail (key bigint PRIMARY KEY, mail bytea NOT NULL);
    ALTER TABLE run_mail ALTER mail SET STORAGE EXTERNAL;

    CREATE TABLE records (
        project integer NOT NULL, sort text COLLATE "C" NOT NULL, key bytea NOT NULL,
        ended_at float8 NOT NULL, data bytea NOT NULL,
        PRIMARY KEY (project, sort, key)
    ) WITH (fillfactor = 80);
    CREATE INDEX ended ON records (project, ended_at) WHERE ended_at != 0;
    """,
    # Format 2 has records that format 1's nodes cannot read. One that was frozen or cut off during
    # the migration is dead, and cannot join again, since it does not give a format.
    """
    UPDATE nodes SET alive = false;
    ALTER TABLE nodes ADD format integer NOT NULL DEFAULT 1;
    ALTER TABLE nodes ALTER format DROP DEFAULT;

    DROP INDEX on_task;
    CREATE INDEX on_task ON messages (project, recipient, sender, task, (key + 0))
        WHERE task != '' AND queue != 0;
    DROP INDEX timed;
    CREATE INDEX timed ON messages (project, due_at, key) WHERE due_at != 0;

    ALTER TABLE runs ADD waiting integer NOT NULL DEFAULT 0,
        ADD recipient text COLLATE "C" NOT NULL DEFAULT '', ADD last bigint NOT NULL DEFAULT 0,
        ADD enqueued_at float8 NOT NULL DEFAULT 0, ADD members text NOT NULL DEFAULT '';
    DROP INDEX run_progress;
    CREATE INDEX run_progress ON runs (project, in_hand, ended_at) WHERE waiting = 0 OR in_hand > 0;
    CREATE INDEX waiting ON runs ((project + 0), recipient, last) WHERE waiting != 0;
    CREATE INDEX segments ON runs (key) WHERE members != '';

    CREATE TABLE entries (
        project integer NOT NULL, session text COLLATE "C" NOT NULL, root text COLLATE "C" NOT NULL,
        last bigint NOT NULL, request bigint NOT NULL, at float8 NOT NULL,
        heads bytea NOT NULL, data bytea NOT NULL
    ) WITH (autovacuum_vacuum_scale_factor = 0.02);
    ALTER TABLE entries ALTER data SET STORAGE EXTERNAL;
    -- The sum keeps the planner from reading one session through this index.
    CREATE UNIQUE INDEX by_age ON entries (project, (last + 0));
    CREATE INDEX transcript ON entries (project, session, last);
    CREATE INDEX below ON entries (project, root, last) WHERE root != '';
    CREATE INDEX asked ON entries (project, request) WHERE request != 0;
    CREATE INDEX requests ON messages (project, key) WHERE kind = 3;
    CREATE INDEX ended_by_sort ON records (project, sort, ended_at, key) WHERE ended_at != 0
        AND sort NOT IN ('Turn', 'Receipt', 'SavedState', 'Cause', 'ClosedTask', 'SharedBody');
    """,
]


@contextlib.asynccontextmanager
async def migrated(url: str) -> AsyncIterator[Connection]:
    """A transaction in which the tables are up to date, and which no other node can be in."""
    connector = Connector(url, "turnwire set-up", _CONNECT_SECONDS)
    connection = await connector.connect()
    try:
        await _check_pooler(connection, connector)
        await _check(connection)
        async with connection.transaction():
            await connection.execute("SET LOCAL idle_in_transaction_session_timeout = '60s'")
            await connection.execute("SELECT pg_advisory_xact_lock($1, $2)", LOCKS, MIGRATION_LOCK)
            version = await _format(connection)
            if 0 < version < len(MIGRATIONS):
                await _check_alone(connection, version)
            for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
                await connection.execute(f"{script} UPDATE format SET version = {number}")
                if number == 2:
                    await _backfill(connection)
            yield connection
    except FAILURES as error:
        raise StartupError(f"cannot set up the database: {describe(error)}") from None
    finally:
        connection.terminate()


async def _backfill(connection: Connection) -> None:
    work = backfill(keys_are_bytes=True)
    step = next(work)
    with contextlib.suppress(StopIteration):
        while True:
            rows = []
            if not isinstance(step, Insert):
                rows = await connection.fetch(step.sql, *step.values)
            elif step.rows:
                columns = step.columns.split(", ")
                await connection.copy_records_to_table(
                    step.table, records=step.rows, columns=columns
                )
            step = work.send(rows)


async def _check_alone(connection: Connection, version: int) -> None:
    """A node that was killed has no connections, so nobody need wait for its lease to end."""
    await connection.execute("LOCK nodes IN SHARE ROW EXCLUSIVE MODE")
    running = await connection.fetch(
        "SELECT address FROM nodes WHERE alive AND expires_at > clock_timestamp() "
        "AND connections IN (SELECT application_name FROM pg_stat_activity) ORDER BY id"
    )
    if running:
        raise StartupError(
            f"the database has storage format {version}, and this Turnwire needs "
            f"{len(MIGRATIONS)}, which the running nodes cannot read "
            f"({', '.join(address for (address,) in running)}): stop them all, then start this one"
        )


async def _check_pooler(connection: Connection, connector: Connector) -> None:
    """A pooler in transaction mode lends one session to several clients, settings and all."""
    mark = secrets.token_hex(8)
    await connection.execute(f"SET turnwire.mark = '{mark}'")
    other = await connector.connect()
    try:
        async with asyncio.timeout(connector.seconds):
            await other.execute("RESET ALL")
            kept = f"SELECT WHERE current_setting('turnwire.mark', true) = '{mark}'"
            if await connection.execute(kept) != "SELECT 1":
                raise StartupError(
                    "a pooler shares this connection's session with other clients: "
                    "set its pool_mode to session, or connect to PostgreSQL directly"
                )
    finally:
        other.terminate()


async def _check(connection: Connection) -> None:
    if (major := connection.get_server_version().major) < _OLDEST_POSTGRES:
        raise StartupError(f"PostgreSQL {major} is too old: {_OLDEST_POSTGRES} is needed")
    if await connection.fetchval("SHOW fsync") != "on":
        raise StartupError("PostgreSQL has fsync off, so it could lose accepted mail: turn it on")


async def _format(connection: Connection) -> int:
    if not await connection.fetchval("SELECT 1 FROM pg_namespace WHERE nspname = 'turnwire'"):
        await connection.execute("CREATE SCHEMA turnwire")
    listing = "SELECT tablename FROM pg_tables WHERE schemaname = 'turnwire'"
    tables = [name for (name,) in await connection.fetch(listing)]
    if not tables:
        return 0
    if "format" not in tables:
        raise StartupError("the schema turnwire holds other tables: choose another database")
    version: int = await connection.fetchval("SELECT version FROM turnwire.format")
    if version > len(MIGRATIONS):
        raise StartupError(
            f"the database has storage format {version}, which is newer than this Turnwire's "
            f"({len(MIGRATIONS)}): upgrade Turnwire"
        )
    return version
