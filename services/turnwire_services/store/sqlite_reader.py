"""Reads one project from SQLite."""

import json
import math
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from turnwire_actors import AMBIENT, Entry, Message, R, Record, Tally
from turnwire_services.errors import StoreError
from turnwire_services.fibers import BYTES_PER_EFFORT, spend
from turnwire_services.store import scans, segments
from turnwire_services.store.base import PAUSE_EFFORT, SEARCH_ROWS
from turnwire_services.store.bundles import StoredBundle, read_in_hand, search_mail, sign_of
from turnwire_services.store.codec import decode
from turnwire_services.store.entry_rows import PAGE_COLUMNS, read_page, request_position
from turnwire_services.store.record_types import LISTED_BY_END, STORED_NAMES
from turnwire_services.store.rows import MAX_NUMBER, NUMBER_BITS, READ, RUN_ENDS, Row, message_of
from turnwire_services.store.sqlite_writes import STATE, run_of

_MESSAGE_EFFORT = 2
"""What it adds to a query to look up a whole message, and to decode it."""
_EACH = "(SELECT value FROM json_each(?))"
_NO_ENDS = (0, 0, 0, 0.0, b"")
_ENDS_WAITING, _ENDS_DATA = map(RUN_ENDS.index, ("waiting", "data"))
_OF_SESSION = "entries INDEXED BY transcript WHERE project = ? AND session = ?"
_WAITING = "runs INDEXED BY waiting WHERE project = ?1 AND waiting != 0"
_OF_ROOT = "entries INDEXED BY below WHERE project = ? AND root = ? AND root != ''"


def _page(select: str, ranges: list[tuple[str, str]], limit: int) -> str:
    """Ranges of an index, one after another. Each is a condition and an order.

    A row value would say this in one query, but SQLite then walks over the rows that it skips.
    """
    parts = (f"{select} AND {where} ORDER BY {order} LIMIT {limit}" for where, order in ranges)
    return " UNION ALL ".join(f"SELECT * FROM ({part})" for part in parts) + f" LIMIT {limit}"


class SqliteReader:
    """Each query names its index: a scan of history must never happen by a planner's choice."""

    def __init__(self, connection: sqlite3.Connection, ids: Mapping[str, int], name: str) -> None:
        self._connection = connection
        self._ids = ids
        self._name = name

    def records(self, record_types: Sequence[type[Record]], *keys: str) -> list[Record]:
        by_name = {STORED_NAMES[record_type]: record_type for record_type in record_types}
        rows = [
            (sort, self._state(key) if sort == STATE and not data else data)
            for key in keys
            for sort, data in self._records(list(by_name), key)
        ]
        spend(sum(len(data) for _, data in rows) // BYTES_PER_EFFORT)
        return [decode(by_name[record_type], data) for record_type, data in rows]

    def page(self, record_type: type[R], after: str, limit: int) -> list[R]:
        return [
            decode(record_type, data) for (data,) in self._by_key("data", record_type, after, limit)
        ]

    def keys(self, record_type: type[Record], after: str, limit: int) -> list[str]:
        return [key for (key,) in self._by_key("key", record_type, after, limit)]

    def ended(self, record_type: type[R], after: tuple[float, str], limit: int) -> list[R]:
        rows = self._rows(
            "SELECT data FROM records INDEXED BY ended_by_sort WHERE project = ? AND sort = ? "
            f"AND (ended_at, key) > (?, ?) AND {LISTED_BY_END} ORDER BY ended_at, key LIMIT ?",
            *(STORED_NAMES[record_type], *after, limit),
        )
        return [decode(record_type, data) for (data,) in rows]

    def message(self, number: int) -> Message | None:
        sql = f"SELECT {READ} FROM messages WHERE project = ? AND key = ?"
        spend(_MESSAGE_EFFORT)
        return next(map(message_of, self._query(sql, self._key(number))), None)

    def bundle(self, number: int) -> StoredBundle | None:
        found = self._bundles(f"key = {run_of('?2')}", self._key(number))
        return found[0] if found else None

    def in_hand_in_bundles(self) -> Iterable[Message]:
        sql = "SELECT key FROM runs INDEXED BY run_progress WHERE project = ? AND in_hand > 0"
        keys = sorted(key for (key,) in self._rows(sql))
        return read_in_hand(keys, self._bundles_with)

    def body(self, number: int) -> bytes:
        sql = f"SELECT body FROM bodies WHERE key = (? << {NUMBER_BITS}) + ?"
        for (body,) in self._query(sql, number):
            spend(len(body) // BYTES_PER_EFFORT)
            return bytes(body)
        raise StoreError(f"the database is damaged: message {number} has no body")

    def backlog(self, to: str, queue: int, after: int, limit: int) -> list[Message]:
        rows = self._query(
            f"SELECT {READ} FROM messages INDEXED BY unfinished WHERE project = ? "
            "AND recipient = ? AND queue = ? AND queue != 0 AND key > ? ORDER BY key LIMIT ?",
            *(to, queue, self._key(after), limit),
        )
        alone = list(map(message_of, rows))
        if queue != AMBIENT:
            return alone
        listed = partial(self._segments_after, to)
        return segments.with_waiting(alone, after, limit, listed, self._bundles_with)

    def sent(self, request_ids: Sequence[str]) -> Iterable[tuple[str, str, int]]:
        return self._query(
            f"SELECT sender, request_id, key & {MAX_NUMBER} FROM messages INDEXED BY sent "
            f"WHERE project = ? AND request_id != '' AND request_id IN {_EACH}",
            json.dumps(request_ids, ensure_ascii=False),
        )

    def thread(
        self, to: str, sender: str, task: str, supersede: str, after: int, limit: int
    ) -> list[Message]:
        index, column = ("progress", "supersede") if supersede else ("on_task", "task")
        return self._messages(
            f"INDEXED BY {index} WHERE project = ? AND recipient = ? AND sender = ? "
            f"AND {column} = ? AND {column} != '' AND queue != 0 AND key > ? ORDER BY key LIMIT ?",
            *(to, sender, supersede or task, self._key(after), limit),
        )

    def dead_letters(self, after: int, limit: int) -> list[Message]:
        where = "INDEXED BY dead WHERE project = ? AND state = 12 AND key > ? ORDER BY key LIMIT ?"
        return self._messages(where, self._key(after), limit)

    def entries(
        self, session: str, after: int, before: int, limit: int, *, backwards: bool = False
    ) -> list[Entry]:
        read = partial(self._entry_rows, _OF_SESSION, session)
        return read_page(read, self._piece, (after, before), limit, backwards)

    def entries_below(
        self, root: str, after: int, before: int, limit: int, *, backwards: bool = False
    ) -> list[Entry]:
        read = partial(self._entry_rows, _OF_ROOT, root)
        return read_page(read, self._piece, (after, before), limit, backwards)

    def position_of(self, request: int) -> int:
        where = "project = ? AND request = ? AND request != 0 LIMIT 1"
        rows = self._rows(f"SELECT heads FROM entries INDEXED BY asked WHERE {where}", request)
        return request_position(heads for (heads,) in rows)

    def requests(self, after: int, limit: int, *, backwards: bool = False) -> list[Message]:
        order = "key < ? ORDER BY key DESC" if backwards else "key > ? ORDER BY key"
        edge = self._key(MAX_NUMBER if backwards and not after else min(after, MAX_NUMBER))
        where = f"INDEXED BY requests WHERE project = ? AND kind = 3 AND {order} LIMIT ?"
        return self._messages(where, edge, limit)

    def involving(self, sessions: Collection[str], after: int, until: int) -> tuple[list[int], int]:
        first = f"(?1 << {NUMBER_BITS})"
        between = f"key > {first} + ?2 AND key <= {first} + ?3"
        alone = self._rows(
            f"SELECT key & {MAX_NUMBER}, sender, recipient FROM messages NOT INDEXED "
            f"WHERE {between} ORDER BY key LIMIT {SEARCH_ROWS}",
            *(after, until),
        )
        first_run = f"SELECT key & {MAX_NUMBER} FROM runs WHERE {between} ORDER BY key LIMIT 1"
        runs = (
            f"SELECT key & {MAX_NUMBER}, mail FROM runs NOT INDEXED CROSS JOIN run_mail "
            f"USING (key) WHERE {between} AND max(last, (key & {MAX_NUMBER}) + size - 1) > ?4 "
            "AND instr(mail, CAST(?5 AS BLOB))"
        )
        return search_mail(
            sessions,
            (after, until),
            alone,
            partial(self._rows, first_run),
            lambda start, end: self._rows(runs, start, end, after, sign_of(sessions)),
        )

    def tallies(self, to: str = "") -> Iterable[Tally]:
        ranges = [
            ("recipient = ?2 AND queue = ?3 AND key > ?4", "key"),
            ("recipient = ?2 AND queue > ?3", "queue, key"),
            *([] if to else [("recipient > ?2", "recipient, queue, key")]),
        ]
        page = _page(
            f"SELECT {scans.COUNTED} FROM messages INDEXED BY unfinished "
            "WHERE project = ?1 AND queue != 0",
            ranges,
            scans.COUNTED_ROWS,
        )
        yield from scans.tallies(partial(self._rows, scans.COUNT.format(page)), to)
        ranges = [
            ("recipient = ?2 AND last > ?4", "last"),
            *([] if to else [("recipient > ?2", "recipient, last")]),
        ]
        page = _page(f"SELECT {segments.COUNTED} FROM {_WAITING}", ranges, scans.COUNTED_ROWS)
        yield from scans.tallies(partial(self._rows, scans.COUNT.format(page)), to)

    def pause(self) -> None:
        spend(PAUSE_EFFORT)

    def due_times(self, until: float = math.inf) -> Iterable[tuple[int, float]]:
        page = _page(
            f"SELECT key & {MAX_NUMBER}, due_at FROM messages INDEXED BY timed "
            "WHERE project = ?1 AND due_at != 0",
            [
                (f"due_at = ?3 AND key > (?1 << {NUMBER_BITS}) + ?4", "key"),
                ("due_at > ?3 AND due_at <= ?2", "due_at, key"),
            ],
            scans.TIMED_ROWS,
        )
        return scans.due_times(partial(self._rows, page, until))

    def _records(self, sorts: list[str], key: str) -> list[tuple[str, bytes]]:
        marks = ", ".join("?" * len(sorts))
        sql = f"SELECT sort, data FROM records WHERE project = ? AND key = ? AND sort IN ({marks})"
        return self._query(sql, key, *sorts)

    def _state(self, key: str) -> bytes:
        sql = f"SELECT data FROM states WHERE key = (? << {NUMBER_BITS}) + ?"
        for (data,) in self._query(sql, int(key)):
            return bytes(data)
        raise StoreError(f"the database is damaged: the state that turn {key} saved is missing")

    def _by_key(self, column: str, record_type: type[Record], after: str, limit: int) -> list[Any]:
        where = "project = ? AND sort = ? AND key > ? ORDER BY key LIMIT ?"
        return self._rows(
            f"SELECT {column} FROM records WHERE {where}", STORED_NAMES[record_type], after, limit
        )

    def _entry_rows(
        self, source: str, name: str, edge: int, backwards: bool, limit: int
    ) -> list[Any]:
        order = "last < ? ORDER BY last DESC" if backwards else "last > ? ORDER BY last"
        sql = f"SELECT {PAGE_COLUMNS} FROM {source} AND {order} LIMIT ?"
        return self._rows(sql, name, edge, limit)

    def _piece(self, session: str, last: int) -> bytes:
        rows = self._rows(f"SELECT data FROM {_OF_SESSION} AND last = ?", session, last)
        return b"".join(data for (data,) in rows)

    def _key(self, number: int) -> int:
        return (self._ids.get(self._name, 0) << NUMBER_BITS) + number

    def _messages(self, where: str, *values: object) -> list[Message]:
        return list(map(message_of, self._rows(f"SELECT {READ} FROM messages {where}", *values)))

    def _segments_after(self, to: str, after: int, limit: int) -> list[tuple[int, int, int]]:
        later, where = self._later_ends(), "recipient = ?2 AND last > ?3 ORDER BY last LIMIT ?4"
        sql = f"SELECT key, last, waiting FROM {_WAITING} AND {where}"
        return [
            (key, last, waiting + later.get(key, _NO_ENDS)[_ENDS_WAITING])
            for key, last, waiting in self._query(sql, to, after, limit)
        ]

    def _bundles_with(self, keys: list[int]) -> list[StoredBundle]:
        return self._bundles(f"key IN {_EACH}", json.dumps(keys))

    def _bundles(self, where: str, *values: object) -> list[StoredBundle]:
        sql = (
            "SELECT key, mail, ends FROM runs NOT INDEXED "
            f"CROSS JOIN run_mail USING (key) WHERE project = ? AND {where} ORDER BY key"
        )
        later = self._later_ends()
        rows = self._query(sql, *values)
        spend(sum(len(mail) for _, mail, _ in rows) // BYTES_PER_EFFORT)
        return [
            StoredBundle(key & MAX_NUMBER, mail, ends + later.get(key, _NO_ENDS)[_ENDS_DATA])
            for key, mail, ends in rows
        ]

    def _later_ends(self) -> Mapping[int, Row]:
        """By key: those of `Rows.run_ends` that `runs` lacks now.

        Take them before a query. Its fiber may be suspended after it, while they are folded.
        """
        return {}

    def _rows(self, sql: str, *values: object) -> list[Any]:
        """A search, as opposed to a look-up by key."""
        return self._query(sql, *values)

    def _query(self, sql: str, *values: object) -> list[Any]:
        """The first parameter of every query is the project."""
        if self._name not in self._ids:
            return []
        try:
            rows = self._connection.execute(sql, (self._ids[self._name], *values)).fetchall()
        except sqlite3.Error as error:
            raise StoreError(f"the database cannot be read: {error}") from error
        spend(1 + len(rows) // 2)
        return rows
