"""Reads and writes records, so that a command sees what earlier ones in its batch wrote."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from turnwire_actors.kernel.batch import Batch
from turnwire_actors.kernel.shelf import R, Record, Shelf

_PAGE = 1000


@dataclass(slots=True)
class Counters:
    key: str = ""
    number: int = 0
    """The latest number given to a message, turn, hold or piece of work."""
    events: int = 0


@dataclass(slots=True)
class Receipt:
    """The result of a command that must not apply twice."""

    key: str
    numbers: tuple[int, ...] = ()
    text: str = ""


class Records:
    __slots__ = ("batch", "shelf")

    def __init__(self, shelf: Shelf, batch: Batch) -> None:
        self.shelf = shelf
        self.batch = batch

    def get(self, sort: type[R], key: str) -> R | None:
        if write := self.batch.records.get((sort, key)):
            return cast(R | None, write[0])
        return cast(R | None, next(iter(self.shelf.records([sort], key)), None))

    def stored(self, sort: type[R]) -> Iterator[R]:
        after = ""
        while page := self.shelf.page(sort, after, _PAGE):
            yield from page
            after = page[-1].key

    def put(self, record: Record, ended_at: float = 0.0) -> None:
        self.batch.records[type(record), record.key] = record, ended_at
        self.batch.changes += 1

    def delete(self, sort: type[Record], key: str) -> None:
        self.batch.records[sort, key] = None, 0.0
        self.batch.changes += 1

    def retire(self, sort: type[Record], key: str, ended_at: float) -> None:
        """Starts a record's retention, or with 0 stops it, without reading the record."""
        if write := self.batch.records.get((sort, key)):
            self.batch.records[sort, key] = write[0], ended_at
        else:
            self.batch.retired[sort, key] = ended_at
        self.batch.changes += 1
