"""The store that nodes share. A batch is one statement, which checks its leases and writes."""

from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from turnwire_actors import Changes, Refusal
from turnwire_api import v1 as pb
from turnwire_services.errors import StoreError
from turnwire_services.store import entry_rows
from turnwire_services.store.base import SERVER_RECORDS, SWEEP_BUNDLES, SWEEP_BYTES, SWEEP_ROWS
from turnwire_services.store.entry_retention import OWNERS, SWEEP_ENTRY_ROWS, TURNS, OldEntries
from turnwire_services.store.postgres_database import CHANNEL, Database
from turnwire_services.store.postgres_reader import PostgresReader, run_of
from turnwire_services.store.postgres_schema import MIGRATIONS
from turnwire_services.store.postgres_snapshot import PostgresSnapshot
from turnwire_services.store.rows import CHANGING, FIXED, MAX_NUMBER, NUMBER_BITS, Row, Rows

_CHANGING_TYPES = "int8 int2 int2 int4 float8 float8 float8 float8 bytea"
# Joins say `= ANY(ARRAY[x])` for `= x`. That leaves the planner no way but a look-up for each row,
# so a plan that was made while a table was small stays good through a flood.
_SAME_RECORD = "r.project = ANY(ARRAY[v.c0]) AND (r.sort, r.key) = (v.c1, v.c2)"
_SET = ", ".join(f"{name} = v.c{n}" for n, name in enumerate(CHANGING) if n)
# Each write's column types, and its statement. `utf8` is text that is stored as bytea.
_WRITES = {
    "new": (
        f"{_CHANGING_TYPES} int4 int2 text text int2 int8 utf8 utf8 utf8 int8 int4 bytea",
        f"INSERT INTO messages ({', '.join(CHANGING + FIXED)}) SELECT * FROM {{}}",
    ),
    "changed": (
        _CHANGING_TYPES,
        f"UPDATE messages SET {_SET} FROM {{}} AND key = ANY(ARRAY[v.c0])",
    ),
    "bodies": ("int8 bytea", "INSERT INTO bodies SELECT * FROM {}"),
    "runs": (
        "int8 int4 int4 int4 float8 bytea int4 text int8 float8 text",
        "INSERT INTO runs SELECT * FROM {}",
    ),
    "run_mail": ("int8 bytea", "INSERT INTO run_mail SELECT * FROM {}"),
    "run_ends": (
        "int8 int4 int4 float8 bytea",
        "UPDATE runs SET in_hand = in_hand + v.c1, waiting = waiting + v.c2, "
        "ended_at = greatest(ended_at, v.c3), ends = ends || v.c4 "
        "FROM {} AND key = ANY(ARRAY[v.c0])",
    ),
    "records": (
        "int4 text utf8 bytea float8",
        "INSERT INTO records (project, sort, key, data, ended_at) SELECT * FROM {} ON CONFLICT "
        "(project, sort, key) DO UPDATE SET data = excluded.data, ended_at = excluded.ended_at",
    ),
    "deleted": ("int4 text utf8", f"DELETE FROM records r USING {{}} AND {_SAME_RECORD}"),
    "retired": (
        "int4 text utf8 float8",
        f"UPDATE records r SET ended_at = v.c3 FROM {{}} AND {_SAME_RECORD}",
    ),
}
_OF_SESSION = "e.project = ANY(ARRAY[v.c0]) AND e.session = ANY(ARRAY[v.c1])"
_NO_BODY = "body = NULL, size = 0"
# These are in the statement only when they have rows, so that a plain queue does not pay for them.
_OTHER_WRITES = {
    "entries": (
        "int4 text text int8 int8 float8 bytea bytea",
        f"INSERT INTO entries ({entry_rows.COLUMNS}) SELECT * FROM {{}}",
    ),
    "erased": ("int8", f"UPDATE messages SET {_NO_BODY} FROM {{}} AND key = ANY(ARRAY[v.c0])"),
    "changed_and_erased": (
        _CHANGING_TYPES,
        f"UPDATE messages SET {_SET}, {_NO_BODY} FROM {{}} AND key = ANY(ARRAY[v.c0])",
    ),
    "erased_bodies": ("int8", "DELETE FROM bodies USING {} AND key = ANY(ARRAY[v.c0])"),
    "erased_mail": (
        "int8 bytea",
        "UPDATE run_mail SET mail = v.c1 FROM {} AND key = ANY(ARRAY[v.c0])",
    ),
    "erased_entries": (
        "int4 text int8",
        f"DELETE FROM entries e USING {{}} AND {_OF_SESSION} AND last <= v.c2",
    ),
    "trimmed": (
        "int4 text int8 int8 bytea bytea",
        "UPDATE entries e SET request = v.c3, heads = v.c4, data = v.c5 "
        f"FROM {{}} AND {_OF_SESSION} AND last = v.c2",
    ),
}
_ALL_WRITES = _WRITES | _OTHER_WRITES

_RUNS_OF = f"""
    SELECT key, mail FROM run_mail
    WHERE key = ANY(ARRAY(SELECT DISTINCT {run_of("erased")} FROM unnest($1::int8[]) erased))
"""
_STRADDLING = """
    SELECT * FROM unnest($1::int4[], $2::text[], $3::int8[]) v (c0, c1, c2), LATERAL (
        SELECT last, request, heads, data FROM entries
        WHERE project = v.c0 AND session = v.c1 AND last > v.c2 ORDER BY last LIMIT 1
    ) spared
"""

# The lock makes a takeover wait for this commit, or this commit see the takeover.
_FENCE = """
    held AS (
        SELECT FROM projects p JOIN unnest($1::int4[], $2::int8[]) v (id, epoch)
        ON p.id = ANY(ARRAY[v.id]) AND p.epoch = v.epoch FOR SHARE OF p
    ),
    fence AS (SELECT count(*) = cardinality($1) AS passed FROM held)
"""
_PASSED = "(SELECT passed FROM fence)"
# The server's records have no owner. Their epoch is a version, which each change raises.
_MARK = f"""
    marked AS (
        UPDATE projects SET founded = true,
            epoch = CASE name WHEN '' THEN nextval('epochs') ELSE epoch END
        WHERE id = ANY($1) AND (name = '' OR NOT founded) AND {_PASSED}
        RETURNING CASE name WHEN '' THEN pg_notify('{CHANNEL}', '') END
    )
"""


@cache
def _commit_statement(writes: tuple[str, ...]) -> str:
    numbers, parts = count(3), [_FENCE, _MARK]
    for name in writes:
        columns, statement = _ALL_WRITES[name]
        types = columns.replace("utf8", "bytea").split()
        arrays = ", ".join(f"${next(numbers)}::{type}[]" for type in types)
        names = ", ".join(f"c{n}" for n in range(len(types)))
        source = f"unnest({arrays}) v ({names}) WHERE {_PASSED}"
        parts.append(f"write_{name} AS ({statement.format(source)})")
    return f"WITH {', '.join(parts)} SELECT passed FROM fence"


def _cut(rows: str) -> str:
    """Those of the rows that one sweep has the bytes for."""
    before = "sum(size) OVER (ORDER BY key ROWS UNBOUNDED PRECEDING) - size"
    return f"(SELECT *, {before} AS bytes FROM {rows}) sized WHERE bytes < {SWEEP_BYTES}"


def _is_full(rows: str, most: int) -> str:
    return f"(SELECT count(*) = {most} OR sum(size) >= {SWEEP_BYTES} FROM {rows})"


# Keys are in order of acceptance, so old history needs no index of its own.
# A message sent for a request is kept as long as that request: its key must last.
_SWEEP = f"""
    WITH {_FENCE},
    seen AS (
        SELECT key, enqueued_at < $5 OR queue != 0 OR terms != '' AS old,
            size * (queue = 0 AND ended_at < $5)::int AS size
        FROM messages WHERE key > $3 AND key <= $4::int8 + {MAX_NUMBER}
        ORDER BY key LIMIT {SWEEP_ROWS}
    ),
    old_runs AS (
        SELECT key, (SELECT length(mail) FROM run_mail m WHERE m.key = runs.key) AS size FROM runs
        WHERE project = $1[1] AND in_hand = 0 AND waiting = 0 AND ended_at < $5
        ORDER BY ended_at LIMIT {SWEEP_BUNDLES}
    ),
    old_records AS (
        SELECT project, sort, key, length(data) AS size FROM records WHERE project = $1[1]
        AND ended_at != 0 AND ended_at < $5 ORDER BY ended_at LIMIT {SWEEP_ROWS}
    ),
    page AS (SELECT key, old FROM {_cut("seen")}),
    swept AS (
        DELETE FROM messages m USING page WHERE m.key = ANY(ARRAY[page.key])
        AND queue = 0 AND ended_at < $5 AND {_PASSED} AND NOT EXISTS (
            SELECT FROM messages served WHERE served.key = $4 + m.scope
            AND (served.queue != 0 OR served.ended_at >= $5)
        ) RETURNING m.key
    ),
    swept_bodies AS (DELETE FROM bodies WHERE key = ANY(ARRAY(TABLE swept))),
    swept_runs AS (
        DELETE FROM runs WHERE {_PASSED} AND key = ANY(ARRAY(SELECT key FROM {_cut("old_runs")}))
        RETURNING key
    ),
    swept_mail AS (DELETE FROM run_mail WHERE key = ANY(ARRAY(TABLE swept_runs))),
    swept_records AS (
        DELETE FROM records r USING (SELECT project, sort, key FROM {_cut("old_records")})
        v (c0, c1, c2) WHERE {_PASSED} AND {_SAME_RECORD}
    )
    SELECT {_PASSED}, max(key), {_is_full("seen", SWEEP_ROWS)} AND bool_or(old),
        {_is_full("old_records", SWEEP_ROWS)} OR {_is_full("old_runs", SWEEP_BUNDLES)}
    FROM page
"""
_OLD_ENTRIES = f"""
    SELECT last, at, session, heads, length(data) FROM entries
    WHERE project = $1 AND last + 0 > $2 ORDER BY last + 0 LIMIT {SWEEP_ENTRY_ROWS}
"""
_SUBJECTS = f"""
    SELECT ARRAY(
        SELECT n FROM unnest($3::int8[]) n WHERE (SELECT true FROM messages WHERE key = $2 + n)
        OR (SELECT key + size * (members = '')::int FROM runs
            WHERE key <= $2 + n ORDER BY key DESC LIMIT 1) > $2 + n
    ), ARRAY(
        SELECT key FROM records WHERE project = $1 AND sort = '{TURNS}' AND key = ANY($4::bytea[])
    ), ARRAY(
        SELECT data FROM records WHERE project = $1 AND sort = '{OWNERS}' AND key = ANY($5::bytea[])
    )
"""
_SWEEP_ENTRIES = f"""
    WITH {_FENCE},
    swept AS (
        DELETE FROM entries WHERE project = $1[1] AND last + 0 = ANY($3::int8[]) AND {_PASSED}
    )
    SELECT passed FROM fence
"""


class Fence(NamedTuple):
    """A project's id, and the epoch under which this node may write it."""

    id: int
    epoch: int


class PostgresStore:
    name = "postgresql"
    is_pressed = False
    format_version = len(MIGRATIONS)

    def __init__(self, database: Database) -> None:
        self.database = database
        self.fences: dict[str, Fence] = {}
        self._founded: dict[str, int] = {}
        self._swept_to: dict[str, int] = {}
        self._entries_swept_to: dict[str, int] = {}

    async def projects(self) -> list[str]:
        sql = "SELECT name FROM projects WHERE founded AND name != $1 ORDER BY name"
        try:
            return [name for (name,) in await self.database.read_aside(sql, SERVER_RECORDS)]
        except StoreError as error:  # Another node may do better.
            raise Refusal(pb.REASON_UNAVAILABLE, str(error)) from None

    def reader(self, project: str) -> PostgresReader:
        if fence := self.fences.get(project):
            return PostgresReader(self.database.read, fence.id)
        if project not in self._founded:
            sql = "SELECT id FROM projects WHERE name = $1 AND founded"
            self._founded.update((project, id) for (id,) in self.database.read(sql, project))
        return PostgresReader(self.database.read, self._founded.get(project))

    def snapshot(self) -> PostgresSnapshot:
        return PostgresSnapshot(self.database)

    async def commit(self, batches: Mapping[str, Changes]) -> None:
        rows, fences = Rows(), self._fences(batches)
        for fence, changes in zip(fences, batches.values(), strict=True):
            rows.add(fence.id, changes)
        writes = {name: getattr(rows, name) for name in _WRITES}
        if rows.entries:
            writes["entries"] = rows.entry_rows()
        if rows.erased or rows.erased_entries:
            writes |= await self._erasing(rows)
        arrays = (
            array
            for name, some in writes.items()
            for array in _columns(some, _ALL_WRITES[name][0].split())
        )
        await self._write(_commit_statement(tuple(writes)), fences, *arrays)

    async def _erasing(self, rows: Rows) -> dict[str, list[Row]]:
        """What it reads cannot change before the commit, unless the fence then fails."""
        fetch, keys = self.database.fetch, {key for (key,) in rows.erased}
        up_to = _columns(rows.erased_entries, ["int4", "text", "int8"])
        rows.erase_in(
            await fetch("writes", _RUNS_OF, list(keys)), await fetch("writes", _STRADDLING, *up_to)
        )
        changed = {row[0] for row in rows.changed}  # One statement cannot update a row twice.
        return {
            "changed": [row for row in rows.changed if row[0] not in keys],
            "changed_and_erased": [row for row in rows.changed if row[0] in keys],
            "erased": [(key,) for key in keys - changed],
            "erased_bodies": rows.erased,
            "erased_mail": rows.erased_mail,
            "erased_entries": rows.erased_entries,
            "trimmed": rows.trimmed,
        }

    async def sweep(self, project: str, cutoff: float) -> bool:
        """Entries come last, since they stay for as long as their messages and turns."""
        if project not in self._entries_swept_to and await self._sweep_subjects(project, cutoff):
            return True
        return await self._sweep_entries(project, cutoff)

    async def _sweep_entries(self, project: str, cutoff: float) -> bool:
        fences, fetch = self._fences([project]), self.database.fetch
        id, start = fences[0].id, self._entries_swept_to.pop(project, 0)
        old = OldEntries(await fetch("writes", _OLD_ENTRIES, id, start), cutoff)
        if old.messages or old.turns:
            keys = ([str(key).encode() for key in some] for some in (old.turns, old.sessions))
            ((messages, turns, owners),) = await fetch(
                "writes", _SUBJECTS, id, id << NUMBER_BITS, list(old.messages), *keys
            )
            if gone := old.unneeded([*messages, *map(int, turns)], owners):
                await self._write(_SWEEP_ENTRIES, fences, gone)
        if old.more:
            self._entries_swept_to[project] = old.last_key
        return old.more

    async def _sweep_subjects(self, project: str, cutoff: float) -> bool:
        fences = self._fences([project])
        base = fences[0].id << NUMBER_BITS
        start = self._swept_to.get(project, base)
        end, messages, records = await self._write(_SWEEP, fences, start, base, cutoff)
        self._swept_to[project] = end if messages else base
        return bool(messages or records)

    def scrubbed(self) -> Callable[[], bool]:
        return lambda: True

    async def scrub(self) -> None:
        """PostgreSQL's files are its own to clean up."""

    def backup(self) -> AsyncGenerator[bytes, None]:
        text = "this server's store is PostgreSQL: back it up with pg_dump or pg_basebackup"
        raise Refusal(pb.REASON_INVALID_ARGUMENT, text)

    async def close(self) -> None:
        await self.database.close()

    def _fences(self, projects: Iterable[str]) -> list[Fence]:
        try:
            return [self.fences[name] for name in projects]
        except KeyError as error:
            raise StoreError(f"this node has no lease on the project {error}") from None

    async def _write(self, sql: str, fences: list[Fence], *values: object) -> list[Any]:
        ids, epochs = zip(*fences, strict=True)
        ((passed, *rest),) = await self.database.fetch("writes", sql, ids, epochs, *values)
        if not passed:
            cause = "another node has taken over from this one"
            await self.database.disconnect(cause)  # Nothing that it believes can be trusted.
            raise StoreError(cause)
        return rest


def _columns(rows: list[Row], types: list[str]) -> Iterable[Sequence[Any]]:
    if not rows:
        return [()] * len(types)
    return (
        list(map(str.encode, column)) if type == "utf8" else column
        for type, column in zip(types, zip(*rows, strict=True), strict=True)
    )
