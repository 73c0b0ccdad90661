"""Reads one project from PostgreSQL."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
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
from turnwire_services.store.rows import MAX_NUMBER, NUMBER_BITS, READ, message_of

TEXT_AS_BYTES = ("request_id", "task", "supersede")

_QUERY_EFFORT = 20
_AS_BYTES = [READ.split(", ").index(name) for name in TEXT_AS_BYTES]
_FIRST_KEY = f"($1::integer::bigint << {NUMBER_BITS})"
_KEY = f"{_FIRST_KEY} + $2"
_OF_SESSION = "project = $1 AND session = $2"
_WAITING = "runs WHERE project + 0 = $1 AND waiting != 0"
_OF_ROOT = "project = $1 AND root = $2 AND root != ''"


def run_of(key: str) -> str:
    return segments.run_holding(key, "strpos", "runs")


class PostgresReader:
    def __init__(self, read: Callable[..., list[Any]], id: int | None) -> None:
        self._read = read
        self._id = id

    def records(self, record_types: Sequence[type[Record]], *keys: str) -> list[Record]:
        by_name = {STORED_NAMES[record_type]: record_type for record_type in record_types}
        rows = self._rows(
            "SELECT sort, data FROM unnest($2::text[]) a (sort), unnest($3::bytea[]) b (key), "
            "LATERAL (SELECT data FROM records "
            "WHERE project = $1 AND sort = a.sort AND key = b.key LIMIT 1) found",
            *(list(by_name), list(map(str.encode, keys))),
        )
        spend(sum(len(data) for _, data in rows) // BYTES_PER_EFFORT)
        return [decode(by_name[record_type], data) for record_type, data in rows]

    def page(self, record_type: type[R], after: str, limit: int) -> list[R]:
        return [
            decode(record_type, data) for (data,) in self._by_key("data", record_type, after, limit)
        ]

    def keys(self, record_type: type[Record], after: str, limit: int) -> list[str]:
        return [key.decode() for (key,) in self._by_key("key", record_type, after, limit)]

    def ended(self, record_type: type[R], after: tuple[float, str], limit: int) -> list[R]:
        # With BETWEEN for =, the order fits only the right index.
        rows = self._rows(
            "SELECT data FROM records WHERE project = $1 AND sort BETWEEN $2 AND $2 AND "
            f"(sort, ended_at, key) > ($2, $3, $4) AND {LISTED_BY_END} "
            "ORDER BY sort, ended_at, key LIMIT $5",
            *(STORED_NAMES[record_type], after[0], after[1].encode(), limit),
        )
        return [decode(record_type, data) for (data,) in rows]

    def message(self, number: int) -> Message | None:
        found = self._messages(f"key = {_KEY}", number) if number <= MAX_NUMBER else []
        return found[0] if found else None

    def bundle(self, number: int) -> StoredBundle | None:
        where = f"key = {run_of(f'({_KEY})')}"
        found = self._bundles(where, number) if number <= MAX_NUMBER else []
        return found[0] if found else None

    def in_hand_in_bundles(self) -> Iterable[Message]:
        rows = self._rows("SELECT key FROM runs WHERE project = $1 AND in_hand > 0")
        keys = sorted(key for (key,) in rows)
        return read_in_hand(keys, self._bundles_with)

    def body(self, number: int) -> bytes:
        for (body,) in self._rows(f"SELECT body FROM bodies WHERE key = {_KEY}", number):
            spend(len(body) // BYTES_PER_EFFORT)
            return bytes(body)
        raise StoreError(f"the database is damaged: message {number} has no body")

    def backlog(self, to: str, queue: int, after: int, limit: int) -> list[Message]:
        # With BETWEEN for =, the order fits only the right index, and history is never scanned.
        alone = self._messages(
            "project = $1 AND recipient = $3 AND queue BETWEEN $4 AND $4 AND queue != 0 "
            f"AND key > {_KEY} ORDER BY queue, key LIMIT $5",
            *(min(after, MAX_NUMBER), to, queue, limit),
        )
        if queue != AMBIENT or after >= MAX_NUMBER:
            return alone
        where = "recipient = $2 AND last > $3 ORDER BY last LIMIT $4"
        listed = partial(self._rows, f"SELECT key, last, waiting FROM {_WAITING} AND {where}", to)
        return segments.with_waiting(alone, after, limit, listed, self._bundles_with)

    def sent(self, request_ids: Sequence[str]) -> Iterable[tuple[str, str, int]]:
        rows = self._rows(
            f"SELECT sender, id, key & {MAX_NUMBER} FROM unnest($2::bytea[]) id, LATERAL (SELECT "
            "sender, key FROM messages WHERE project = $1 AND request_id = id "
            "AND request_id != '' OFFSET 0) found",
            list(map(str.encode, set(request_ids))),
        )
        return [(sender, request_id.decode(), number) for sender, request_id, number in rows]

    def thread(
        self, to: str, sender: str, task: str, supersede: str, after: int, limit: int
    ) -> list[Message]:
        column = "supersede" if supersede else "task"
        return self._messages(
            f"project = $1 AND key + 0 > {_KEY} AND recipient = $3 AND sender = $4 "
            f"AND {column} = $5 AND {column} != '' AND queue != 0 ORDER BY key + 0 LIMIT $6",
            *(after, to, sender, (supersede or task).encode(), limit),
        )

    def dead_letters(self, after: int, limit: int) -> list[Message]:
        return self._messages(
            f"project BETWEEN $1 AND $1 AND state = 12 AND key > {_KEY} "
            "ORDER BY project, key LIMIT $3",
            *(min(after, MAX_NUMBER), limit),
        )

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
        where = "project = $1 AND request BETWEEN $2 AND $2 AND request != 0"
        rows = self._rows(
            f"SELECT heads FROM entries WHERE {where} ORDER BY request LIMIT 1", request
        )
        return request_position(heads for (heads,) in rows)

    def requests(self, after: int, limit: int, *, backwards: bool = False) -> list[Message]:
        side, order = ("<", "project DESC, key DESC") if backwards else (">", "project, key")
        return self._messages(
            f"project BETWEEN $1 AND $1 AND kind = 3 AND key {side} {_KEY} "
            f"ORDER BY {order} LIMIT $3",
            *(MAX_NUMBER if backwards and not after else min(after, MAX_NUMBER), limit),
        )

    def involving(self, sessions: Collection[str], after: int, until: int) -> tuple[list[int], int]:
        between = f"key > {_KEY} AND key <= {_FIRST_KEY} + $3"
        alone = self._rows(
            f"SELECT key & {MAX_NUMBER}, sender, recipient FROM messages "
            f"WHERE {between} ORDER BY key LIMIT {SEARCH_ROWS}",
            *(after, until),
        )
        first_run = f"SELECT key & {MAX_NUMBER} FROM runs WHERE {between} ORDER BY key LIMIT 1"
        runs = (
            f"SELECT key & {MAX_NUMBER}, mail FROM runs, LATERAL (SELECT mail FROM run_mail m "
            "WHERE m.key = runs.key AND position($5::bytea IN mail) > 0 LIMIT 1) found "
            f"WHERE {between} AND greatest(last, (key & {MAX_NUMBER}) + size - 1) > $4"
        )
        return search_mail(
            sessions,
            (after, until),
            alone,
            partial(self._rows, first_run),
            lambda start, end: self._rows(runs, start, end, after, sign_of(sessions).encode()),
        )

    def tallies(self, to: str = "") -> Iterable[Tally]:
        later = "(recipient, queue, key) > ($2, $3, $4)"
        if to:
            later = "recipient = $2 AND (queue, key) > ($3, $4)"
        page = (
            f"SELECT {scans.COUNTED} FROM messages WHERE project = $1 AND queue != 0 "
            f"AND {later} ORDER BY recipient, queue, key LIMIT {scans.COUNTED_ROWS}"
        )
        yield from scans.tallies(partial(self._rows, scans.COUNT.format(page)), to)
        later = "recipient = $2 AND last > $3" if to else "(recipient, last) > ($2, $3)"
        count = scans.COUNT.format(
            f"SELECT {segments.COUNTED} FROM {_WAITING} AND {later} "
            f"ORDER BY recipient, last LIMIT {scans.COUNTED_ROWS}"
        )
        yield from scans.tallies(lambda name, _, last: self._rows(count, name, last), to)

    def pause(self) -> None:
        spend(PAUSE_EFFORT)

    def due_times(self, until: float = math.inf) -> Iterable[tuple[int, float]]:
        page = (
            f"SELECT key & {MAX_NUMBER}, due_at FROM messages WHERE project = $1 AND due_at != 0 "
            f"AND (due_at, key) > ($3, {_FIRST_KEY} + $4) AND due_at <= $2 "
            f"ORDER BY due_at, key LIMIT {scans.TIMED_ROWS}"
        )
        return scans.due_times(partial(self._rows, page, until))

    def _by_key(self, column: str, record_type: type[Record], after: str, limit: int) -> list[Any]:
        where = "project = $1 AND sort = $2 AND key > $3 ORDER BY key LIMIT $4"
        sql = f"SELECT {column} FROM records WHERE {where}"
        return self._rows(sql, STORED_NAMES[record_type], after.encode(), limit)

    def _entry_rows(
        self, where: str, name: str, edge: int, backwards: bool, limit: int
    ) -> list[Any]:
        order = "last < $3 ORDER BY last DESC" if backwards else "last > $3 ORDER BY last"
        sql = f"SELECT {PAGE_COLUMNS} FROM entries WHERE {where} AND {order} LIMIT $4"
        return self._rows(sql, name, edge, limit)

    def _piece(self, session: str, last: int) -> bytes:
        sql = f"SELECT data FROM entries WHERE {_OF_SESSION} AND last = $3"
        return b"".join(data for (data,) in self._rows(sql, session, last))

    def _messages(self, where: str, *values: object) -> list[Message]:
        rows = list(map(list, self._rows(f"SELECT {READ} FROM messages WHERE {where}", *values)))
        for row in rows:
            for column in _AS_BYTES:
                row[column] = row[column].decode()
        return list(map(message_of, rows))

    def _bundles_with(self, keys: list[int]) -> list[StoredBundle]:
        return self._bundles("key = ANY($2::bigint[])", keys)

    def _bundles(self, where: str, *values: object) -> list[StoredBundle]:
        mail = "(SELECT mail FROM run_mail WHERE run_mail.key = runs.key)"
        sql = (
            f"SELECT key & {MAX_NUMBER}, {mail}, ends "
            f"FROM runs WHERE project + 0 = $1 AND {where} ORDER BY 1"
        )
        rows = self._rows(sql, *values)
        spend(sum(len(mail) for _, mail, _ in rows) // BYTES_PER_EFFORT)
        return [StoredBundle(*row) for row in rows]

    def _rows(self, sql: str, *values: object) -> list[Any]:
        """The first parameter of every query is the project."""
        if self._id is None:
            return []
        rows = self._read(sql, self._id, *values)
        spend(_QUERY_EFFORT + len(rows) // 2)
        return rows
