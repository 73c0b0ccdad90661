"""Notices that a PostgreSQL database is a restored copy."""

import asyncpg

from turnwire_actors import Lineage
from turnwire_services.store.codec import decode, encode
from turnwire_services.store.lineage import after_restore
from turnwire_services.store.postgres_connector import Connection

_PREFIX = "postgresql "
_READ = """
    SELECT data FROM records
    WHERE project = (SELECT id FROM projects WHERE name = '') AND sort = 'Lineage' AND key = ''
"""
_WRITE = """
    INSERT INTO records SELECT id, 'Lineage', '', 0, $1 FROM projects WHERE name = ''
    ON CONFLICT (project, sort, key) DO UPDATE SET data = excluded.data
"""
# Loading a dump makes the tables anew, under other object ids.
_OBJECTS = """
    SELECT oid || ' ' || 'records'::regclass::oid FROM pg_database
    WHERE datname = current_database()
"""
# Another installation has another identifier, and recovery from an archive starts a new timeline.
_INSTALLATION = """
    SELECT system_identifier || ' ' || left(pg_walfile_name(pg_current_wal_lsn()), 8)
    FROM pg_control_system()
"""
# Release 0.1.0 recorded no identity. It made each table's indexes before the next table, whereas a
# dump makes every table before any index.
_CAME_FROM_A_DUMP = "SELECT 'nodes_pkey'::regclass::oid > 'records'::regclass::oid"


async def notice_restore(connection: Connection, *, restored: bool) -> None:
    """Call it within `migrated`. With `restored`, the operator has said that it is one."""
    data = await connection.fetchval(_READ)
    lineage = Lineage() if data is None else decode(Lineage, data)
    identity = await _identity(connection)
    if lineage.identity.startswith(_PREFIX):
        is_copy = lineage.identity != identity
    else:
        is_copy = await connection.fetchval(_CAME_FROM_A_DUMP)
    if restored or is_copy:
        now = await connection.fetchval("SELECT extract(epoch FROM clock_timestamp())::float8")
        lineage = after_restore(lineage, now)
    if lineage.identity != identity:
        lineage.identity = identity
        await connection.execute(_WRITE, encode(lineage))


async def _identity(connection: Connection) -> str:
    identity = f"{_PREFIX}{await connection.fetchval(_OBJECTS)}"
    try:
        async with connection.transaction():
            return f"{identity} {await connection.fetchval(_INSTALLATION)}"
    except asyncpg.PostgresError:
        return identity  # An administrator may withhold these functions, and a node must start.
