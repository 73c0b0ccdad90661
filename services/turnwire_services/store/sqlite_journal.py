"""Lets a small commit append one row, where it would change a page of every table and index.

That row of `journal` holds the commit's writes. They are also merged in memory, by key, so that a
request which was stored, delivered and ended becomes one row. Later they are *folded*: one
transaction writes them to the tables and empties the journal. Both are in the same database, so
SQLite deals with torn writes, and a backup or a crash always has each write once.
"""

import contextlib
import sqlite3
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import msgspec

from turnwire_actors import IN_HAND, Entry
from turnwire_services.errors import StoreError
from turnwire_services.store.rows import CHANGING, FIXED, Row, Rows
from turnwire_services.store.sqlite_writes import EntryWriter, write

MOST_ROWS, MOST_BYTES = 4096, 2 << 20
"""The journal is folded before it has more than this, so that a fold is a short step."""
_PRESSED_SHARES = 6, 2
"""While lone responses come, it is folded at one part in these of each. More folds cost more."""
_LARGEST_COMMIT = 512
_BYTES_PER_ROW, _SPARE_BYTES = 512, 8192
"""A commit of larger rows than this is cheaper to write once, straight to the tables."""
_DRAINING_SHARE = 16
"""A commit is draining a backlog if its deliveries would fill one part in this of the journal."""
_ENTRIES_PER_ROW = 4
"""A plain turn's four share one: its request, its start, its end and its reply."""
_PIECES_PER_ROW = 16
"""Those of a passage, which are packed together."""
_ROWS_PER_SESSION = 5
"""Each session's rows lie on other pages, and those cost more to write than the rows do."""
_ROWS_PER_RUN = 2
_session = itemgetter(Entry._fields.index("session"))
_QUEUE, _TERMS = CHANGING.index("queue"), CHANGING.index("terms")
_FIRST_FIXED = len(CHANGING)
_SENDER, _REQUEST_ID = (_FIRST_FIXED + FIXED.index(name) for name in ("sender", "request_id"))


class Unfolded:
    """The journal's writes, merged."""

    def __init__(self) -> None:
        self.bytes = 0
        self.new: dict[int, Row] = {}
        self.changed: dict[int, Row] = {}
        self.sent: dict[str, list[tuple[str, int]]] = {}
        """By request id: the sender and key of each new message that has it."""
        self.records: dict[Row, Row | None] = {}
        """By project, sort and key. None for one that is deleted."""
        self.retired: dict[Row, Row] = {}
        self.entries: dict[int, list[Any]] = {}
        self._entry_weight = 0.0
        self.run_ends: dict[int, Row] = {}
        self._with_entries: set[str] = set()

    def __len__(self) -> int:
        """About what a fold would cost, in rows."""
        rows = len(self.new) + len(self.changed) + len(self.records) + len(self.retired)
        rows += int(self._entry_weight) + _ROWS_PER_RUN * len(self.run_ends)
        return rows + _ROWS_PER_SESSION * len(self._with_entries)

    def add(self, rows: Rows) -> None:
        new, records, retired = self.new, self.records, self.retired
        for row in rows.new:
            new[row[0]] = row
            if request_id := row[_REQUEST_ID]:
                self.sent.setdefault(request_id, []).append((row[_SENDER], row[0]))
        for row in rows.changed:
            if first := new.get(row[0]):
                new[row[0]] = row + first[_FIRST_FIXED:]
            else:
                self.changed[row[0]] = row
        for row in rows.records:
            records[key := row[:3]] = row
            if retired:
                retired.pop(key, None)
        records.update(dict.fromkeys(rows.deleted))
        for row in rows.retired:
            if written := records.get(key := row[:3]):
                records[key] = *written[:4], row[3]
            else:
                retired[key] = row
        self._entry_weight += _entry_weight(rows)
        for project, entries in rows.entries:
            self.entries.setdefault(project, []).extend(entries)
            self._with_entries.update(map(_session, entries))
        for row in rows.run_ends:
            earlier = self.run_ends.get(row[0])
            self.run_ends[row[0]] = _both_ends(earlier, row) if earlier else row

    def rows(self) -> Rows:
        return Rows(
            new=list(self.new.values()),
            changed=list(self.changed.values()),
            records=list(filter(None, self.records.values())),
            deleted=[key for key, row in self.records.items() if row is None],
            retired=list(self.retired.values()),
            entries=list(self.entries.items()),
            run_ends=list(self.run_ends.values()),
        )


# A journal's row is a MessagePack array of these lists of `Rows`. This is stored.
_PARTS = ("new", "changed", "records", "deleted", "retired", "entries", "run_ends")
_Some = list[Row]
_decode = msgspec.msgpack.Decoder(
    tuple[_Some, _Some, _Some, _Some, _Some, list[tuple[int, _Some]], _Some]
).decode
_DAMAGE = (msgspec.DecodeError, RecursionError, ValueError, TypeError, LookupError)


def _encode(rows: Rows) -> bytes:
    return msgspec.msgpack.encode([getattr(rows, part) for part in _PARTS])


def _both_ends(earlier: Row, later: Row) -> Row:
    key, in_hand, waiting, ended_at, data = earlier
    _, more_in_hand, more_waiting, later_at, more_data = later
    counts = in_hand + more_in_hand, waiting + more_waiting
    return key, *counts, max(ended_at, later_at), data + more_data


def _entry_weight(rows: Rows) -> float:
    entries = sum(len(some) for _, some in rows.entries)
    return entries / _ENTRIES_PER_ROW + rows.more_entries / _PIECES_PER_ROW


def _can_merge(rows: Rows) -> bool:
    return not (rows.runs or rows.erased or rows.erased_entries)


def _in_hand(changed: Iterable[Row]) -> list[Row]:
    """Those of plain mail that has been handed over."""
    return [row for row in changed if row[_QUEUE] == IN_HAND and not row[_TERMS]]


def read_journal(connection: sqlite3.Connection) -> Unfolded:
    unfolded = Unfolded()
    try:
        for (data,) in connection.execute("SELECT rows FROM journal ORDER BY key").fetchall():
            parts: tuple[Any, ...] = _decode(data)
            unfolded.add(Rows(**dict(zip(_PARTS, parts, strict=True))))
            unfolded.bytes += len(data)
    except (sqlite3.Error, *_DAMAGE) as error:
        raise StoreError(f"the database's journal cannot be read: {error}") from error
    return unfolded


class Journal:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.most_rows = MOST_ROWS
        self._connection = connection
        self._entries = EntryWriter(connection)
        self._unfolded: Unfolded | None = None

    def load(self) -> Unfolded:
        self._unfolded = read_journal(self._connection)
        return self._unfolded

    @property
    def unfolded(self) -> Unfolded:
        return self.load() if self._unfolded is None else self._unfolded

    def append(self, rows: Rows, size: int, is_pressed: bool) -> bool:
        """Takes a commit of `size` writes if it is small, and has only what can be merged."""
        unfolded, (of_rows, of_bytes) = self.unfolded, _PRESSED_SHARES if is_pressed else (1, 1)
        most, room = self.most_rows // of_rows, MOST_BYTES // of_bytes - unfolded.bytes
        weight = sum(map(len, (rows.new, rows.changed, rows.records, rows.deleted)))
        weight += int(_entry_weight(rows)) + _ROWS_PER_RUN * len(rows.run_ends)
        if weight > _LARGEST_COMMIT or weight + len(unfolded) > most or not _can_merge(rows):
            return False
        data = _encode(rows)
        if len(data) > min(_SPARE_BYTES + size * _BYTES_PER_ROW, room):
            return False
        self._insert(rows, data)
        return True

    def write_through(self, rows: Rows) -> None:
        """Folds the journal and these rows. Merged, a row that both have is written only once."""
        if not _can_merge(rows):
            self.fold()
            self._write(rows)
        elif len(_in_hand(rows.changed)) >= self.most_rows // _DRAINING_SHARE:
            self._fold_all_but_deliveries(rows)
        elif self.unfolded.bytes:
            self.unfolded.add(rows)
            self.fold()
        else:
            self._write(rows)

    def fold(self) -> None:
        """It leaves its transaction to the next commit, since no sync is needed to make it safe."""
        if (unfolded := self.unfolded).bytes:
            if not self._connection.in_transaction:
                self._connection.execute("BEGIN IMMEDIATE")
            self._empty_into_tables(unfolded)

    def roll_back(self) -> None:
        self._unfolded = None
        with contextlib.suppress(sqlite3.Error):  # SQLite may have rolled back by itself.
            self._connection.rollback()

    def _fold_all_but_deliveries(self, rows: Rows) -> None:
        """A backlog's mail is acknowledged a commit or two later, and its row then changes once."""
        unfolded = self.unfolded
        unfolded.add(rows)
        kept = Rows(changed=_in_hand(unfolded.changed.values())[-self.most_rows :])
        for row in kept.changed:
            del unfolded.changed[row[0]]
        self._empty_into_tables(unfolded)
        self._insert(kept, _encode(kept))

    def _empty_into_tables(self, unfolded: Unfolded) -> None:
        # In this order the tables take over the journal's pages, so no page is written as zeroes.
        self._connection.execute("DELETE FROM journal")
        self._write(unfolded.rows())
        self._unfolded = Unfolded()

    def _insert(self, rows: Rows, data: bytes) -> None:
        self._connection.execute("INSERT INTO journal (rows) VALUES (?)", (data,))
        self.unfolded.add(rows)
        self.unfolded.bytes += len(data)

    def _write(self, rows: Rows) -> None:
        write(self._connection, rows)
        self._entries.append(rows.entry_rows())
