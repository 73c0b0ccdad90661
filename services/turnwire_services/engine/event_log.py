"""A project's recent events, which watchers read by cursor."""

import asyncio
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from turnwire_actors import Happening, Transition
from turnwire_api import v1 as pb

KEPT_BYTES = 16 << 20


class Commit(NamedTuple):
    first: int
    at: float
    events: list[Happening]
    bytes: int


class EventLog:
    def __init__(self, sequence: int, kept: int) -> None:
        self.sequence = sequence
        self.closed = False
        self._kept = kept
        self._commits: deque[Commit] = deque()
        self._bytes = 0
        self._grown = asyncio.Event()

    @property
    def floor(self) -> int:
        """The lowest cursor that loses nothing."""
        return self._commits[0].first - 1 if self._commits else self.sequence

    def append(self, sequence: int, at: float, events: list[Happening], size: int) -> None:
        """`sequence` is that of the last of these events."""
        if sequence - len(events) != self.sequence:
            self._commits.clear()  # A commit that reported failure went through after all.
            self._bytes = 0
        self.sequence = sequence
        if events:
            self._commits.append(Commit(sequence - len(events) + 1, at, events, size))
            self._bytes += size
        while len(self._commits) > 1 and (
            sequence - self.floor > self._kept or self._bytes > KEPT_BYTES
        ):
            self._bytes -= self._commits.popleft().bytes
        self._grown.set()

    def after(self, cursor: int) -> Iterator[tuple[int, float, Transition | pb.Event]]:
        """Must be read without awaiting."""
        start = max(bisect_right(self._commits, cursor + 1, key=attrgetter("first")) - 1, 0)
        for index in range(start, len(self._commits)):
            first, at, events, _ = self._commits[index]
            for offset in range(max(cursor + 1 - first, 0), len(events)):
                event = events[offset]
                yield first + offset, at, event() if callable(event) else event

    async def wait(self, cursor: int) -> None:
        while self.sequence == cursor and not self.closed:
            self._grown.clear()
            await self._grown.wait()

    def close(self) -> None:
        self.closed = True
        self._grown.set()
