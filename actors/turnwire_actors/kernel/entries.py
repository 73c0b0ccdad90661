"""A transcript's entries as they are stored."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from turnwire_api import v1 as pb

FIRST_POSITION = 1 << 40
"""Where a project's positions begin. A migration numbers older history below this."""
ROW_ENTRIES, ROW_BYTES = 128, 16 << 10
"""What a stored row holds, and so a passage too. Only a single piece may have more bytes."""


class Entry(NamedTuple):
    """A turn's piece, or a pointer to a message, turn or confirmation that is stored elsewhere."""

    position: int
    """Rises through the whole project, and is never used twice."""
    session: str
    root: str
    """The session's topmost ancestor in this project, or "" if it has none."""
    kind: pb.EntryKind
    at: float
    turn: int
    request: int
    """The number of the request served, or 0."""
    subject: int
    """The number of its message or confirmation, or a turn's state. It is 0 for a piece."""
    data: bytes = b""
    """A serialised `Piece`. A pointer may have one without content: with `cut` on the end of a turn
    whose output was cut, and with `step` on what a step asked and on its answer."""


class Passage(NamedTuple):
    """New entries for consecutive pieces of one kind. It has the fields of the last of them."""

    position: int
    session: str
    root: str
    kind: pb.EntryKind
    at: float
    turn: int
    request: int
    subject: int
    pieces: Sequence[bytes]
    """Each one's `data`."""

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        """Each one's position and data."""
        return enumerate(self.pieces, self.position - len(self.pieces) + 1)

    def entry(self, position: int, data: bytes) -> Entry:
        return Entry(position, *self[1:8], data)


class Followers:
    """The open calls that are shown a session's pointers as they commit."""

    def __init__(self) -> None:
        self.sessions: Counter[str] = Counter()
        self.unshown: list[Entry] = []
        """The pointers that those sessions have gained since the project's latest review."""
        self._by_call: dict[Hashable, str] = {}

    def add(self, call: Hashable, session: str) -> None:
        self._by_call[call] = session
        self.sessions[session] += 1

    def remove(self, call: Hashable) -> None:
        if session := self._by_call.pop(call, ""):
            self.sessions[session] -= 1
            if not self.sessions[session]:
                del self.sessions[session]
