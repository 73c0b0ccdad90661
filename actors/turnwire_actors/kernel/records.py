"""Reads and writes records, so that a command sees what earlier ones in its batch wrote."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from turnwire_actors.kernel.changes import Changes
from turnwire_actors.kernel.entries import FIRST_POSITION
from turnwire_actors.kernel.reader import R, Record, StoreReader

_PAGE = 250

# After a restore, numbers go on from a point that the clock gives. They stay within the 13 digits
# that an id may have, and the point comes round again after 25 years.
_FIRST_RESTORED_NUMBER = 10**12
_RESTORED_NUMBERS = 8 * 10**12
_NUMBERS_PER_SECOND = 10_000
_START_OF_2025 = 1_735_689_600
_FAR = 10**9
_EVENTS_PER_NUMBER = _POSITIONS_PER_NUMBER = 100


@dataclass(slots=True)
class Counters:
    key: str = ""
    number: int = 0
    """The latest number given to a message, turn, hold or piece of work."""
    events: int = 0
    restored_at: float = 0.0
    """The time of the latest restore that these counters have allowed for."""
    clock_at: float = 0.0
    """The time of a recent commit. A restart that reads an earlier time knows of a step back."""
    has_descendants: bool = False
    """Whether its sessions have `Descendant` records, which storage format 1 lacks."""
    position: int = 0
    """The latest position given to an entry of a transcript."""
    clock_steps: tuple[float, ...] = ()
    """The clock's steps back by which stored times have yet to be moved."""
    moved_session: str = ""
    moved_message: int = 0
    """The last session and message whose times have been moved by the first of those."""

    def __post_init__(self) -> None:
        self.position = max(self.position, FIRST_POSITION)  # Those of 0.1.0 have none.

    def generation_after(self, generation: int) -> int:
        """The next one. It too skips those that a restore's lost past may have given out."""
        return max(generation + 1, int(self.restored_at * 1000))

    def skip_lost_past(self, restored_at: float) -> None:
        """Moves past all that was given out between the backup and its restore.

        The backup cannot say how much that was, and it may be restored more than once. Only the
        clock differs each time, so the clock decides where the counters go.
        """
        if restored_at <= self.restored_at:
            return
        ticks = int((restored_at - _START_OF_2025) * _NUMBERS_PER_SECOND)
        number = _FIRST_RESTORED_NUMBER + ticks % _RESTORED_NUMBERS
        if number <= self.number:  # The clock is behind that of an earlier restore.
            number = self.number + _FAR + ticks % _FAR
        self.number, self.restored_at = number, restored_at
        self.events = max(self.events + _FAR, number * _EVENTS_PER_NUMBER)
        self.position = max(self.position + _FAR, number * _POSITIONS_PER_NUMBER)


@dataclass(slots=True)
class Lineage:
    """The server's record of whether its database has been restored from a backup."""

    key: str = ""
    restored_at: float = 0.0
    """When it was last restored, or 0. Each project moves its counters on by this time."""
    identity: str = ""
    """Identifies the database itself, so that a copy differs in it. Empty if unknown."""


@dataclass(slots=True)
class CommandResult:
    """The result of a command that must not apply twice."""

    key: str
    numbers: tuple[int, ...] = ()
    text: str = ""


class Records:
    __slots__ = ("changes", "reader")

    def __init__(self, reader: StoreReader[Any], changes: Changes[Any]) -> None:
        self.reader = reader
        self.changes = changes

    def get(self, record_type: type[R], key: str) -> R | None:
        if write := self.changes.records.get((record_type, key)):
            return cast(R | None, write[0])
        return cast(R | None, next(iter(self.reader.records([record_type], key)), None))

    def stored(self, record_type: type[R]) -> Iterator[R]:
        after = ""
        while page := self.reader.page(record_type, after, _PAGE):
            yield from page
            if len(page) < _PAGE:
                return
            after = page[-1].key

    def keys(self, record_type: type[Record], after: str, limit: int) -> list[str]:
        """The next keys of a type, as they will be once this batch has committed."""
        written = {
            key: record is not None
            for (of, key), (record, _) in self.changes.records.items()
            if of is record_type and key > after
        }
        stored = self.reader.keys(record_type, after, limit + len(written))
        return sorted(key for key in {*stored, *written} if written.get(key, True))[:limit]

    def put(self, record: Record, ended_at: float = 0.0) -> None:
        self.changes.records[type(record), record.key] = record, ended_at
        self.changes.count += 1

    def delete(self, record_type: type[Record], key: str) -> None:
        self.changes.records[record_type, key] = None, 0.0
        self.changes.count += 1

    def retire(self, record_type: type[Record], key: str, ended_at: float) -> None:
        """Starts a record's retention, or with 0 stops it, without reading the record."""
        if write := self.changes.records.get((record_type, key)):
            self.changes.records[record_type, key] = write[0], ended_at
        else:
            self.changes.retired[record_type, key] = ended_at
        self.changes.count += 1
