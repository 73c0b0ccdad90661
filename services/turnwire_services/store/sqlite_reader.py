"""Reads one project from SQLite."""

import json
import math
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from turnwire_actors import Message, R, Record, Tally
from turnwire_services.errors import StoreError
from turnwire_services.fibers import BYTES_PER_EFFORT, spend
from turnwire_services.store.base import PAUSE_EFFORT
from turnwire_services.store.bundles import StoredBundle, read_in_hand
from turnwire_services.store.codec import decode
from turnwire_services.store.record_types import STORED_NAMES
from turnwire_services.store.rows import MAX_NUMBER, NUMBER_BITS, READ, message_of

_EACH = "(SELECT value FROM json_each(?))"


class SqliteReader:
    """Each query names its index: a scan of history must never happen by a planner's choice."""

    def __init__(self, connection: sqlite3.Connection, ids: Mapping[str, int], name: str) -> None:
        self._connection = connection
        self._ids = ids
        self._name = name

    def records(self, record_types: Sequence[type[Record]], key: str) -> list[Record]:
        by_name = {STORED_NAMES[record_type]: record_type for record_type in record_types}
        marks = ", ".join("?" * len(by_name))
        sql = f"SELECT sort, data FROM records WHERE project = ? AND key = ? AND sort IN ({marks})"
        rows = self._rows(sql, key, *by_name)
        spend(sum(len(data) for _, data in rows) // BYTES_PER_EFFORT)
        return [decode(by_name[record_type], data) for record_type, data in rows]

    def page(self, record_type: type[R], after: str, limit: int) -> list[R]:
        return [
            decode(record_type, data) for (data,) in self._by_key("data", record_type, after, limit)
        ]

    def keys(self, record_type: type[Record], after: str, limit: int) -> list[str]:
        return [key for (key,) in self._by_key("key", record_type, after, limit)]

    def message(self, number: int) -> Message | None:
        found = self._messages("WHERE project = ? AND key = ?", self._key(number))
        return found[0] if found else None

    def bundle(self, number: int) -> StoredBundle | None:
        before = "(SELECT key FROM runs WHERE key <= ? ORDER BY key DESC LIMIT 1)"
        key = self._key(number)
        found = self._bundles(f"key = {before} AND key + size > ?", key, key)
        return found[0] if found else None

    def in_hand_in_bundles(self) -> Iterable[Message]:
        sql = "SELECT key FROM runs INDEXED BY run_progress WHERE project = ? AND in_hand > 0"
        keys = sorted(key for (key,) in self._rows(sql))
        return read_in_hand(keys, lambda some: self._bundles(f"key IN {_EACH}", json.dumps(some)))

    def body(self, number: int) -> bytes:
        sql = f"SELECT body FROM bodies WHERE key = (? << {NUMBER_BITS}) + ?"
        for (body,) in self._rows(sql, number):
            spend(len(body) // BYTES_PER_EFFORT)
            return bytes(body)
        raise StoreError(f"the database is damaged: message {number} has no body")

    def backlog(self, to: str, queue: int, after: int, limit: int) -> list[Message]:
        return self._messages(
            "INDEXED BY unfinished WHERE project = ? AND recipient = ? AND queue = ? "
            "AND queue != 0 AND key > ? ORDER BY key LIMIT ?",
            *(to, queue, self._key(after), limit),
        )

    def sent(self, request_ids: Sequence[str]) -> Iterable[tuple[str, str, int]]:
        return self._rows(
            f"SELECT sender, request_id, key & {MAX_NUMBER} FROM messages INDEXED BY sent "
            f"WHERE project = ? AND request_id != '' AND request_id IN {_EACH}",
            json.dumps(request_ids, ensure_ascii=False),
        )

    def thread(self, to: str, sender: str, task: str, supersede: str) -> list[Message]:
        index, column = ("progress", "supersede") if supersede else ("on_task", "task")
        return self._messages(
            f"INDEXED BY {index} WHERE project = ? AND recipient = ? AND sender = ? "
            f"AND {column} = ? AND {column} != '' AND queue != 0 ORDER BY key",
            *(to, sender, supersede or task),
        )

    def dead_letters(self, after: int, limit: int) -> list[Message]:
        where = "INDEXED BY dead WHERE project = ? AND state = 12 AND key > ? ORDER BY key LIMIT ?"
        return self._messages(where, self._key(after), limit)

    def tallies(self) -> Iterable[Tally]:
        # The index gives queues in order. Only one that is mixed needs sorting, and memory for it.
        count = (
            "SELECT recipient, queue, kind, state, count(*), min(enqueued_at){} "
            "FROM messages INDEXED BY unfinished WHERE project = ? AND queue != 0 {}"
        )
        is_mixed = ", sum(kind * 16 + state) != count(*) * max(kind * 16 + state)"
        one_queue = count.format("", "AND recipient = ? AND queue = ? GROUP BY kind, state")
        for *tally, mixed in self._rows(count.format(is_mixed, "GROUP BY recipient, queue")):
            yield from map(Tally._make, self._rows(one_queue, *tally[:2]) if mixed else [tally])

    def pause(self) -> None:
        spend(PAUSE_EFFORT)

    def depths(self, to: str) -> Iterable[tuple[int, int]]:
        return self._rows(
            "SELECT queue, count(*) FROM messages INDEXED BY unfinished "
            "WHERE project = ? AND recipient = ? AND queue != 0 GROUP BY queue",
            to,
        )

    def due_times(self, until: float = math.inf) -> Iterable[tuple[int, float]]:
        return self._rows(
            f"SELECT key & {MAX_NUMBER}, due_at FROM messages INDEXED BY timed "
            "WHERE project = ? AND due_at != 0 AND due_at <= ?",
            until,
        )

    def _by_key(self, column: str, record_type: type[Record], after: str, limit: int) -> list[Any]:
        where = "project = ? AND sort = ? AND key > ? ORDER BY key LIMIT ?"
        return self._rows(
            f"SELECT {column} FROM records WHERE {where}", STORED_NAMES[record_type], after, limit
        )

    def _key(self, number: int) -> int:
        return (self._ids.get(self._name, 0) << NUMBER_BITS) + number

    def _messages(self, where: str, *values: object) -> list[Message]:
        return list(map(message_of, self._rows(f"SELECT {READ} FROM messages {where}", *values)))

    def _bundles(self, where: str, *values: object) -> list[StoredBundle]:
        sql = (
            f"SELECT key & {MAX_NUMBER}, mail, ends FROM runs NOT INDEXED "
            f"CROSS JOIN run_mail USING (key) WHERE project = ? AND {where} ORDER BY key"
        )
        rows = self._rows(sql, *values)
        spend(sum(len(mail) for _, mail, _ in rows) // BYTES_PER_EFFORT)
        return [StoredBundle(*row) for row in rows]

    def _rows(self, sql: str, *values: object) -> list[Any]:
        """The first parameter of every query is the project."""
        if self._name not in self._ids:
            return []
        try:
            rows = self._connection.execute(sql, (self._ids[self._name], *values)).fetchall()
        except sqlite3.Error as error:
            raise StoreError(f"the database cannot be read: {error}") from error
        spend(1 + len(rows) // 2)
        return rows
