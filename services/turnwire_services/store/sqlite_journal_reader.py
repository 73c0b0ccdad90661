"""Reads the tables and the journal as one. A look-up tries memory first, and a search folds."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from turnwire_actors import Message
from turnwire_services.errors import StoreError
from turnwire_services.store.rows import (
    CHANGING,
    FIXED,
    MAX_NUMBER,
    NUMBER_BITS,
    READ,
    Row,
    message_of,
)
from turnwire_services.store.sqlite_journal import Journal
from turnwire_services.store.sqlite_reader import SqliteReader

_as_read = itemgetter(*map((CHANGING + FIXED).index, READ.split(", ")))


class JournalReader(SqliteReader):
    def __init__(
        self, connection: sqlite3.Connection, ids: Mapping[str, int], name: str, journal: Journal
    ) -> None:
        super().__init__(connection, ids, name)
        self._journal = journal

    def message(self, number: int) -> Message | None:
        unfolded, key = self._journal.unfolded, self._key(number)
        if row := unfolded.new.get(key):
            return message_of(_as_read(row))
        if key in unfolded.changed:
            self._fold()
        return super().message(number)

    def backlog(self, to: str, queue: int, after: int, limit: int) -> list[Message]:
        unfolded = self._journal.unfolded
        if unfolded.new or unfolded.changed:
            self._fold()
        return super().backlog(to, queue, after, limit)

    def sent(self, request_ids: Sequence[str]) -> Iterable[tuple[str, str, int]]:
        sent, project = self._journal.unfolded.sent, self._ids.get(self._name)
        found = list(super().sent(request_ids))
        for request_id in sent.keys() & request_ids:
            ours = [(by, key) for by, key in sent[request_id] if key >> NUMBER_BITS == project]
            found += [(sender, request_id, key & MAX_NUMBER) for sender, key in ours]
        return found

    def _records(self, sorts: list[str], key: str) -> list[tuple[str, bytes]]:
        written, project = self._journal.unfolded.records, self._ids.get(self._name)
        stored = [sort for sort in sorts if (project, sort, key) not in written]
        found = super()._records(stored, key) if stored else []
        if len(stored) < len(sorts):
            rows = filter(None, (written.get((project, sort, key)) for sort in sorts))
            found += [(sort, data) for _, sort, _, data, _ in rows]
        return found

    def _later_ends(self) -> Mapping[int, Row]:
        return self._journal.unfolded.run_ends

    def _rows(self, sql: str, *values: object) -> list[Any]:
        self._fold()
        return self._query(sql, *values)

    def _fold(self) -> None:
        try:
            self._journal.fold()
        except sqlite3.Error as error:
            self._journal.roll_back()
            raise StoreError(f"the database cannot be read: {error}") from error
