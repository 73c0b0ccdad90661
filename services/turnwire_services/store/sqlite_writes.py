"""Writes a batch's rows to SQLite, in few statements with few parameters.

Each statement lets go of the GIL and must win it back, and each parameter costs about as much as
storing it. Messages that arrive or change together are mostly alike, so they share their values.
`OR FAIL` spares SQLite a copy of each page that a statement changes, which only serves to undo that
one statement. Any error rolls back the whole transaction.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from functools import cache, reduce
from operator import iconcat, itemgetter

from turnwire_actors import SavedState
from turnwire_services.store import entry_rows
from turnwire_services.store.record_types import STORED_NAMES
from turnwire_services.store.rows import CHANGING, FIXED, MAX_NUMBER, NUMBER_BITS, Row, Rows
from turnwire_services.store.segments import run_holding

STATE = STORED_NAMES[SavedState]
OF_STATE = (
    f"FROM states WHERE sort = '{STATE}' "
    f"AND states.key = (project << {NUMBER_BITS}) + CAST(records.key AS INTEGER)"
)
"""In a query of `records`, this finds a row's data if it is apart."""
_LARGE_STATE_BYTES = 2048

_ROWS_PER_STATEMENT = (128, 32, 8, 4, 2, 1)
_ALIKE_ROWS = 8

_TERMS = CHANGING.index("terms")
_ALL = CHANGING + FIXED
_OWN = ("key", "recipient", "sequence", "size", "body")
_SHARED = tuple(name for name in _ALL if name not in _OWN)
_own, _shared = (itemgetter(*map(_ALL.index, names)) for names in (_OWN, _SHARED))

_INSERT = f"INSERT OR FAIL INTO messages ({', '.join(_ALL)}) VALUES {{}}"
_INSERT_ALIKE = (
    f"INSERT OR FAIL INTO messages ({', '.join(_SHARED + _OWN)}) "
    f"SELECT {'?, ' * len(_SHARED)} * FROM (VALUES {{}})"
)
_SET = ", ".join(f"{name} = v.column{n}" for n, name in enumerate(CHANGING[1:], start=2))
_CHANGE = f"UPDATE OR FAIL messages SET {_SET} FROM (VALUES {{}}) v WHERE key = v.column1"
_CHANGE_ALIKE = (
    f"UPDATE OR FAIL messages SET {' = ?, '.join(CHANGING[1:])} = ? "
    "WHERE key IN (SELECT value FROM json_each(?))"
)
_END_RUNS = (
    "UPDATE OR FAIL runs SET in_hand = in_hand + v.column2, waiting = waiting + v.column3, "
    "ended_at = max(ended_at, v.column4), ends = CAST(ends || v.column5 AS BLOB) "
    "FROM (VALUES {}) v WHERE key = v.column1"
)
_PUT = (
    "INSERT INTO records (project, sort, key, data, ended_at) VALUES {} "
    "ON CONFLICT DO UPDATE SET data = excluded.data, ended_at = excluded.ended_at"
)
_SAME_RECORD = "(project, sort, key) = (v.column1, v.column2, v.column3)"
_DELETE = (
    "DELETE FROM records WHERE rowid IN "
    f"(SELECT records.rowid FROM (VALUES {{}}) v CROSS JOIN records ON {_SAME_RECORD})"
)
_RETIRE = (
    f"UPDATE OR FAIL records SET ended_at = v.column4 FROM (VALUES {{}}) v WHERE {_SAME_RECORD}"
)
_APPEND = f"INSERT OR FAIL INTO entries (key, {entry_rows.COLUMNS}) VALUES {{}}"
_EACH = "(SELECT value FROM json_each(?))"


def run_of(key: str) -> str:
    return run_holding(key, "instr", "runs INDEXED BY segments")


def state_key(project: int, key: str) -> int:
    return (project << NUMBER_BITS) + int(key)


def write_apart(connection: sqlite3.Connection, rows: Rows) -> bool:
    """Writes the large values, which never change, and says whether there were any.

    A record whose data is apart has none.
    """
    _execute(connection, "INSERT INTO bodies VALUES {}", rows.bodies)
    states = []
    for index, (project, sort, key, data, ended_at) in enumerate(rows.records):
        if sort == STATE and len(data) > _LARGE_STATE_BYTES:
            states.append((state_key(project, key), data))
            rows.records[index] = project, sort, key, b"", ended_at
    _execute(connection, "INSERT OR REPLACE INTO states VALUES {}", states)
    return bool(rows.bodies or states)


def write(connection: sqlite3.Connection, rows: Rows) -> None:
    groups, rest = _alike(rows.new, _shared)
    for shared, members in groups:
        _execute(connection, _INSERT_ALIKE, list(map(_own, members)), shared)
    _execute(connection, _INSERT, rest)

    groups, rest = _alike(rows.changed, itemgetter(slice(1, None)))
    for shared, members in groups:
        connection.execute(_CHANGE_ALIKE, (*shared, json.dumps([row[0] for row in members])))
    _execute(connection, _CHANGE, rest)

    _execute(connection, "INSERT INTO runs VALUES {}", rows.runs)
    _execute(connection, "INSERT INTO run_mail VALUES {}", rows.run_mail)
    _execute(connection, _END_RUNS, rows.run_ends)
    _execute(connection, _PUT, rows.records)
    _execute(connection, _DELETE, rows.deleted)
    _execute(connection, _RETIRE, rows.retired)
    if states := [state_key(project, key) for project, sort, key in rows.deleted if sort == STATE]:
        connection.execute(f"DELETE FROM states WHERE key IN {_EACH}", (json.dumps(states),))
    if rows.erased or rows.erased_entries:
        _erase(connection, rows)


class EntryWriter:
    """Keys rows of entries as messages are keyed, so that a project's oldest come first."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._last_keys: dict[int, int] = {}

    def append(self, rows: list[Row]) -> None:
        _execute(self._connection, _APPEND, [(self._next_key(row[0]), *row) for row in rows])

    def _next_key(self, project: int) -> int:
        if not (last := self._last_keys.get(project)):
            base = project << NUMBER_BITS
            sql = "SELECT coalesce(max(key), ?1) FROM entries WHERE key BETWEEN ?1 AND ?2"
            ((last,),) = self._connection.execute(sql, (base, base + MAX_NUMBER)).fetchall()
        self._last_keys[project] = last + 1
        return last + 1


def _erase(connection: sqlite3.Connection, rows: Rows) -> None:
    execute, keys = connection.execute, (json.dumps([key for (key,) in rows.erased]),)
    execute(f"UPDATE messages SET body = NULL, size = 0 WHERE key IN {_EACH}", keys)
    execute(f"DELETE FROM bodies WHERE key IN {_EACH}", keys)
    holding = f"SELECT {run_of('erased.value')} FROM json_each(?) erased"
    runs = execute(f"SELECT key, mail FROM run_mail WHERE key IN ({holding})", keys).fetchall()
    of_session = "entries INDEXED BY transcript WHERE project = ?1 AND session = ?2"
    spared = f"SELECT ?1, ?2, ?3, last, request, heads, data FROM {of_session} AND last > ?3"
    straddling = [
        row
        for up_to in rows.erased_entries
        for row in execute(f"{spared} ORDER BY last LIMIT 1", up_to)
    ]
    rows.erase_in(runs, straddling)
    connection.executemany("UPDATE run_mail SET mail = ?2 WHERE key = ?1", rows.erased_mail)
    connection.executemany(f"DELETE FROM {of_session} AND last <= ?3", rows.erased_entries)
    connection.executemany(
        "UPDATE entries SET request = ?4, heads = ?5, data = ?6 "
        "WHERE project = ?1 AND session = ?2 AND last = ?3",
        rows.trimmed,
    )


def _alike(
    rows: list[Row], shared: Callable[[Row], Row]
) -> tuple[list[tuple[Row, list[Row]]], list[Row]]:
    """The groups that are worth a statement of their own, and the other rows."""
    groups: dict[Row, list[Row]] = defaultdict(list)
    rest = [row for row in rows if row[_TERMS]]
    for row in rows:
        if not row[_TERMS]:
            groups[shared(row)].append(row)
    rest += [row for members in groups.values() if len(members) < _ALIKE_ROWS for row in members]
    return [group for group in groups.items() if len(group[1]) >= _ALIKE_ROWS], rest


def _execute(connection: sqlite3.Connection, sql: str, rows: list[Row], shared: Row = ()) -> None:
    done = 0
    for count in _ROWS_PER_STATEMENT if rows else ():
        while len(rows) - done >= count:
            values = reduce(iconcat, rows[done : done + count], list(shared))
            connection.execute(_statement(sql, count, len(rows[0])), values)
            done += count


@cache
def _statement(sql: str, rows: int, columns: int) -> str:
    return sql.format(", ".join([f"({', '.join('?' * columns)})"] * rows))
