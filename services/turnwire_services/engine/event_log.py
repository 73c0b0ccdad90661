"""A project's recent events, by sequence number. They are kept as the actors left them."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

from turnwire_actors import Changes, EventSeries, Happening, Transition
from turnwire_api import v1 as pb
from turnwire_services.engine.redaction import redacted

KEPT_BYTES = 16 << 20
_PINNED_EVENTS = 100_000


class _InSeries(NamedTuple):
    """It stands in the place of each of a series' events."""

    series: EventSeries
    first: int


def _places(changes: Changes, first: int) -> list[Happening | _InSeries]:
    """One for each event of a batch, whose first has this sequence."""
    places: list[Happening | _InSeries] = []
    for event in changes.events:
        if isinstance(event, EventSeries):
            places += [_InSeries(event, first + len(places))] * len(event)
        else:
            places.append(event)
    return places


class EventLog:
    def __init__(self, sequence: int, kept: int) -> None:
        self.sequence = sequence
        self.floor = sequence
        """The lowest cursor that loses nothing."""
        self.pinned: int | None = None
        """Events after this one have yet to be routed, so they may outstay the usual limits."""
        self.closed = False
        self.on_change: Callable[[], None] = lambda: None
        """Called when the log has grown or closed."""
        self._kept = kept
        self._base = sequence
        """The sequence before that of the first item of the next two lists."""
        self._events: list[Happening | _InSeries | None] = []
        self._times: list[float] = []
        self._commits: deque[tuple[int, int]] = deque()
        """How many events and bytes each has. Events are dropped a commit at a time."""
        self._bytes = 0
        self._deleted: dict[str, int] = {}
        """By session, oldest first: the sequence of the event that told of its deletion."""

    def append(self, sequence: int, at: float, changes: Changes, size: int) -> None:
        """`sequence` is that of the last of this commit's events."""
        events = _places(changes, sequence - changes.event_count + 1)
        if sequence - len(events) != self.sequence:
            # A commit that reported failure went through after all.
            self.floor = self._base = sequence - len(events)
            self._events, self._times, self._commits, self._bytes = [], [], deque(), 0
        self.sequence = sequence
        if events:
            self._events += events
            self._times += [at] * len(events)
            self._commits.append((len(events), size))
            self._bytes += size
        while len(self._commits) > 1 and self._is_overfull():
            self._drop_commit()
        if changes.erased_entries:
            self._redact_deleted(events)
        self.on_change()

    def _redact_deleted(self, events: list[Happening | _InSeries]) -> None:
        """Stops serving the text of the sessions that the latest commit, of these, has deleted."""
        deleted = self._deleted
        for sequence, event in enumerate(events, self.sequence - len(events) + 1):
            if type(event) is pb.Event and event.changed.deleted:
                deleted.pop(event.session, None)
                deleted[event.session] = sequence
        while deleted and deleted[oldest := next(iter(deleted))] <= self.floor:
            del deleted[oldest]

    def between(self, cursor: int, last: int) -> list[Happening]:
        """The events after a cursor that is no lower than `floor`, up to `last`."""
        assert cursor >= self.floor
        return list(map(self._event, range(cursor + 1, min(last, self.sequence) + 1)))

    def get(self, sequence: int) -> tuple[float, Transition | pb.Event]:
        """An event that is still kept, and its time."""
        assert sequence > self.floor
        event = self._event(sequence)
        shown = event() if callable(event) else event
        if isinstance(shown, pb.Event) and sequence < self._deleted.get(shown.session, 0):
            shown = redacted(shown)
        return self._times[sequence - self._base - 1], shown

    def after(self, cursor: int) -> Iterator[tuple[int, float, Transition | pb.Event]]:
        """Must be read without awaiting."""
        for sequence in range(max(cursor, self.floor) + 1, self.sequence + 1):
            yield sequence, *self.get(sequence)

    def close(self) -> None:
        self.closed = True
        self.on_change()

    def _event(self, sequence: int) -> Happening:
        event = self._events[sequence - self._base - 1]
        if isinstance(event, _InSeries):
            return event.series[sequence - event.first]
        return cast(Happening, event)

    def _is_overfull(self) -> bool:
        count = self.sequence - self.floor
        if self.pinned is not None and self.floor + self._commits[0][0] > self.pinned:
            return count > self._kept + _PINNED_EVENTS or self._bytes > 2 * KEPT_BYTES
        return count > self._kept or self._bytes > KEPT_BYTES

    def _drop_commit(self) -> None:
        count, size = self._commits.popleft()
        start = self.floor - self._base
        self._events[start : start + count] = [None] * count
        self.floor += count
        self._bytes -= size
        # Closing up a list moves all of it, so that waits until a quarter of it is unused.
        if 4 * (unused := start + count) > len(self._events):
            del self._events[:unused], self._times[:unused]
            self._base = self.floor
