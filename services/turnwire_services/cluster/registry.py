"""The tables of nodes and of projects' owners. Each change to them is one statement."""

from collections.abc import Sequence
from typing import NamedTuple

from turnwire_services.store.base import SERVER_RECORDS
from turnwire_services.store.postgres import Fence
from turnwire_services.store.postgres_database import CHANNEL, Database
from turnwire_services.store.postgres_schema import MIGRATIONS

OWNED_PER_PAGE = 500

_NEWS = f"pg_notify('{CHANNEL}', '')"
_LEASE_END = "now() + make_interval(secs => $2)"
# A dead node never comes back under the same id, so an orphan stays one until it is taken.
_ORPHAN = "name != '' AND (owner IS NULL OR owner IN (SELECT id FROM nodes WHERE NOT alive))"
_LEAST_BUSY = """(
    SELECT id FROM nodes n WHERE alive
    ORDER BY now() - seen_at > (expires_at - seen_at) / 2,
        (SELECT count(*) FROM projects WHERE owner = n.id AND {counted}), id != $2
    LIMIT 1
)"""
_FREE_ID = """(
    SELECT min(id) + 1 FROM projects p WHERE NOT EXISTS (SELECT FROM projects WHERE id = p.id + 1)
)"""


class Member(NamedTuple):
    id: int
    name: str
    address: str
    alive: bool
    seen_at: float
    is_late: bool
    """Half its lease has passed since it renewed."""
    projects: int


class Owned(NamedTuple):
    fence: Fence
    founded: bool


class Registry:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def join(self, name: str, address: str, seconds: float) -> int:
        """Replaces this folder's last process, which the folder's lock shows to have ended."""
        sql = f"""
            WITH replaced AS (DELETE FROM nodes WHERE name = $1 AND (address = $3 OR NOT alive))
            INSERT INTO nodes (name, address, connections, seen_at, expires_at, format)
            VALUES ($1, $3, $4, now(), {_LEASE_END}, {len(MIGRATIONS)}) RETURNING id, {_NEWS}
        """
        rows = await self._database.fetch(
            "leases", sql, name, seconds, address, self._database.name
        )
        return int(rows[0][0])

    async def renew(self, node: int, seconds: float, records_version: int) -> bool:
        sql = f"""
            UPDATE nodes SET seen_at = now(), expires_at = {_LEASE_END}, records_version = $3
            WHERE id = $1 AND alive RETURNING id
        """
        return bool(await self._database.fetch("leases", sql, node, seconds, records_version))

    async def leave(self, node: int) -> None:
        sql = f"UPDATE nodes SET alive = false, seen_at = now() WHERE id = $1 RETURNING {_NEWS}"
        await self._database.fetch("leases", sql, node)

    async def declare_deaths(self) -> list[str]:
        """Also ends the connections of each dead node, which may be frozen with a lock in hand."""
        ended = """
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = user
            AND application_name IN (SELECT connections FROM nodes WHERE {})
        """
        expired = "alive AND expires_at < now()"
        await self._database.fetch("leases", ended.format(expired))
        sql = f"""
            UPDATE nodes SET alive = false
            WHERE id IN (SELECT id FROM nodes WHERE {expired} FOR NO KEY UPDATE SKIP LOCKED)
            RETURNING name, {_NEWS}
        """
        return [name for name, _ in await self._database.fetch("leases", sql)]

    async def forget_dead(self, seconds: float) -> set[str]:
        sql = """
            DELETE FROM nodes WHERE NOT alive AND extract(epoch FROM now() - seen_at) > $1::float8
            RETURNING name
        """
        return {name for (name,) in await self._database.fetch("leases", sql, seconds)}

    async def members(self) -> list[Member]:
        sql = """
            SELECT id, name, address, alive, extract(epoch FROM seen_at)::float8,
                now() - seen_at > (expires_at - seen_at) / 2,
                (SELECT count(*) FROM projects WHERE owner = n.id AND founded)
            FROM nodes n ORDER BY id
        """
        return list(map(Member._make, await self._database.fetch("leases", sql)))

    async def time_and_records(self) -> tuple[float, Fence]:
        sql = (
            "SELECT extract(epoch FROM clock_timestamp())::float8, id, epoch FROM projects "
            "WHERE name = $1"
        )
        ((now, id, epoch),) = await self._database.fetch("leases", sql, SERVER_RECORDS)
        return now, Fence(id, epoch)

    async def has_spread(self, records_version: int) -> bool:
        """A node whose lease has run out does not count: it reads the records before it serves."""
        sql = "SELECT FROM nodes WHERE alive AND expires_at > now() AND records_version < $1"
        return not await self._database.fetch("placement", sql, records_version)

    async def count_owned(self, node: int) -> int:
        sql = "SELECT count(*) FROM projects WHERE owner = $1"
        return int((await self._database.fetch("placement", sql, node))[0][0])

    async def owned_by(self, node: int, known: Sequence[int] = ()) -> dict[str, Owned]:
        """Up to a page of them, leaving out those whose ids are `known`."""
        sql = f"""
            SELECT name, id, epoch, founded FROM projects WHERE id = ANY(ARRAY(
                SELECT id FROM projects WHERE owner = $1 EXCEPT SELECT unnest($2::int4[])
                LIMIT {OWNED_PER_PAGE}
            )) AND owner = $1
        """
        rows = await self._database.fetch("placement", sql, node, known)
        return {name: Owned(Fence(id, epoch), founded) for name, id, epoch, founded in rows}

    async def owners(self) -> dict[str, int | None]:
        sql = "SELECT name, owner FROM projects WHERE founded AND name != '' ORDER BY name"
        return {row[0]: row[1] for row in await self._database.fetch("placement", sql)}

    async def owner_of(self, project: str) -> int | None:
        sql = "SELECT n.id FROM projects p JOIN nodes n ON n.id = owner WHERE p.name = $1 AND alive"
        rows = await self._database.fetch("placement", sql, project)
        return rows[0][0] if rows else None

    async def assign(self, project: str, preferred: int) -> None:
        """Gives a project that is new, or has no owner, to the node with the fewest."""
        # A move counts as the rebalancing does. New names count, so that a burst of them spreads.
        for_move, for_new = (_LEAST_BUSY.format(counted=which) for which in ("founded", "true"))
        sql = f"""
            WITH taken AS (
                UPDATE projects SET owner = {for_move}, epoch = nextval('epochs')
                WHERE name = $1 AND {_ORPHAN}
            )
            INSERT INTO projects (id, name, owner) SELECT {_FREE_ID}, $1, {for_new}
            WHERE NOT EXISTS (SELECT FROM projects WHERE name = $1) ON CONFLICT DO NOTHING
        """
        await self._database.fetch("placement", sql, project, preferred)

    async def orphans(self) -> tuple[int, int]:
        """How many are founded, and how many there are in all."""
        sql = f"SELECT count(*) FILTER (WHERE founded), count(*) FROM projects WHERE {_ORPHAN}"
        ((founded, whole),) = await self._database.fetch("placement", sql)
        return founded, whole

    async def take_orphans(self, node: int, most: int) -> None:
        sql = f"""
            WITH chosen AS MATERIALIZED (
                SELECT id FROM projects WHERE {_ORPHAN} ORDER BY founded DESC, id LIMIT $2
                FOR NO KEY UPDATE SKIP LOCKED
            )
            UPDATE projects SET owner = $1, epoch = nextval('epochs') WHERE id IN (TABLE chosen)
        """
        await self._database.fetch("placement", sql, node, most)

    async def give_up(self, fences: list[Fence]) -> None:
        """A project that was never founded leaves no row behind."""
        sql = f"""
            WITH given (id, epoch) AS (SELECT * FROM unnest($1::int4[], $2::int8[])),
            unused AS (DELETE FROM projects WHERE (id, epoch) IN (TABLE given) AND NOT founded)
            UPDATE projects SET owner = NULL, epoch = nextval('epochs')
            WHERE (id, epoch) IN (TABLE given) AND founded RETURNING {_NEWS}
        """
        await self._database.fetch("placement", sql, *zip(*fences, strict=True))
