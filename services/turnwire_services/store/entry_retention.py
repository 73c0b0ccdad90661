"""Decides which rows of entries have outlived all that they tell of."""

from collections.abc import Iterable, Sequence
from typing import Any

from turnwire_actors import Entry, Turn, TurnOwner
from turnwire_api import v1 as pb
from turnwire_services.store.base import SWEEP_BYTES, SWEEP_ROWS
from turnwire_services.store.codec import decode
from turnwire_services.store.entry_rows import unpack
from turnwire_services.store.record_types import STORED_NAMES

SWEEP_ENTRY_ROWS = 250
TURNS, OWNERS = STORED_NAMES[Turn], STORED_NAMES[TurnOwner]

_OF_MESSAGES = frozenset((
    pb.ENTRY_KIND_REQUEST, pb.ENTRY_KIND_REPLY, pb.ENTRY_KIND_MAIL, pb.ENTRY_KIND_CONFIRMATION,
    pb.ENTRY_KIND_QUESTION, pb.ENTRY_KIND_ANSWER,
))  # fmt: skip


class OldEntries:
    """One sweep's share of a project's rows. The store says which of their subjects it has."""

    def __init__(self, rows: Sequence[Any], cutoff: float) -> None:
        """Each row is its key, time, session, heads and the size of its pieces, oldest first."""
        self._subjects: dict[int, set[int]] = {}
        self.messages: set[int] = set()
        self.turns: set[int] = set()
        self.sessions: set[str] = set()
        """Those whose running turn may be one of `turns`."""
        self.last_key = size = 0
        self.more = len(rows) == SWEEP_ENTRY_ROWS and any(row[1] < cutoff for row in rows)
        for self.last_key, at, session, heads, length in rows:
            if at < cutoff:
                self._add(self.last_key, unpack(session, "", heads))
                size += length
            if size >= SWEEP_BYTES or len(self.messages) >= SWEEP_ROWS:
                self.more = True
                break

    def unneeded(self, stored: Iterable[int], owners: Iterable[bytes]) -> list[int]:
        """The keys of the rows to remove. Messages and turns take their numbers from one count."""
        running = (decode(TurnOwner, data).turn for data in owners)
        kept = {*stored, *(turn.number for turn in running if turn)}
        return [key for key, subjects in self._subjects.items() if subjects.isdisjoint(kept)]

    def _add(self, key: int, entries: list[Entry]) -> None:
        messages = {e.subject if e.kind in _OF_MESSAGES else e.request for e in entries}
        turns = {e.turn for e in entries if e.kind not in _OF_MESSAGES}
        self._subjects[key] = messages | turns
        self.messages |= messages - {0}
        self.turns |= turns
        if turns:
            self.sessions.add(entries[0].session)
