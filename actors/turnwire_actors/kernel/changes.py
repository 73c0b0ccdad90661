"""What commands leave behind: writes to commit, and effects to release once they are durable."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias

from google.protobuf.message import Message as Proto

from turnwire_actors.kernel.columns import Columns, Stretch
from turnwire_actors.kernel.entries import Entry, Passage
from turnwire_actors.kernel.reader import M, Record
from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb

OpenCall: TypeAlias = Hashable
"""Stands for a call that stays open: a wait, or a receiver's stream."""

Answer: TypeAlias = Proto | Refusal | None
"""A response, a refusal, or the end of a stream."""

Transition: TypeAlias = tuple[int, pb.Kind, str, str, pb.DeliveryState, pb.Outcome]
"""A message's event, kept small: its number, kind, sender, recipient, state and outcome."""


@dataclass(slots=True)
class LazyEvent:
    """A frequent event, which is rendered only if someone watches."""

    session: str
    render: Callable[[Any], pb.Event]
    facts: Any

    def __call__(self) -> pb.Event:
        return self.render(self.facts)


Happening: TypeAlias = Transition | pb.Event | LazyEvent


@dataclass(slots=True)
class EventSeries:
    """Like events in a row, as columns. Each is made only if someone watches."""

    make: Callable[..., Happening]
    """It takes a value from each column."""
    columns: tuple[Sequence[Any], ...]
    size: int = 0
    """Roughly the bytes that it keeps in memory, if it has text."""

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, index: int) -> Happening:
        return self.make(*[column[index] for column in self.columns])


RecordKey: TypeAlias = tuple[type[Record], str]


Write: TypeAlias = tuple[Record | None, float]
"""A record, or None to delete it, and when retention starts to count, or 0 to keep it."""


@dataclass(slots=True)
class Changes(Generic[M]):
    messages: dict[int, M] = field(default_factory=dict)
    bundles: list[Columns] = field(default_factory=list)
    """New mail that shares rows, and has been delivered."""
    segments: list[Columns] = field(default_factory=list)
    """New mail that shares rows, and waits."""
    consumed: list[Stretch] = field(default_factory=list)
    """Mail that was still packed when it was consumed, in order of number."""
    in_bundles: dict[int, M] = field(default_factory=dict)
    """Mail that has been delivered or consumed, and stays in its bundle. Once the batch is sealed,
    all that is in `messages` instead gets a row of its own."""
    records: dict[RecordKey, Write] = field(default_factory=dict)
    retired: dict[RecordKey, float] = field(default_factory=dict)
    """Stored records whose `ended_at` alone changes."""
    entries: list[Entry | Passage] = field(default_factory=list)
    """What the transcripts gain, in order: pointers, and passages of pieces."""
    more_entries: int = 0
    """How many pieces the passages among those have, beyond one each."""
    erased: set[int] = field(default_factory=set)
    """Messages that lose their stored bodies, after the writes above."""
    erased_entries: list[tuple[str, int]] = field(default_factory=list)
    """Sessions that lose their entries, each up to and including a position."""
    scrub: bool = False
    """Erased data must leave the store's files. If those are large, the commit only begins it."""

    answers: list[tuple[OpenCall, Answer | Callable[[], Proto]]] = field(default_factory=list)
    """A function renders its answer when that is released. It reads only memory."""
    rendered: dict[Hashable, Proto] = field(default_factory=dict)
    """Answers with large bodies, so that all who wait for the same one share a copy."""
    shown: dict[int, bytes] = field(default_factory=dict)
    """By position: pointers among `entries`, as their followers get them."""
    to_workers: list[tuple[str, pb.AttachResponse]] = field(default_factory=list)
    silent: dict[str, bool] = field(default_factory=dict)
    """By worker: True if it has let a lease run out, and False if it has been heard from."""
    events: list[Happening | EventSeries] = field(default_factory=list)
    more_events: int = 0
    """How many events the series among those have, beyond one each."""
    destinations: set[str] = field(default_factory=set)
    """Where the outbox has new parcels for."""
    waits: list[str] = field(default_factory=list)
    """The wait graph's ids of turns that began a wait, and of requests that yielded."""

    queue_waits: dict[pb.Lane, list[float]] = field(default_factory=lambda: defaultdict(list))
    transitions: dict[tuple[pb.Kind, pb.DeliveryState], int] = field(
        default_factory=lambda: defaultdict(int)
    )
    counts: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    ended_turns: list[tuple[str, str, float]] = field(default_factory=list)
    """Each one's agent, outcome and seconds."""
    usages: list[tuple[str, pb.Usage]] = field(default_factory=list)
    """What turns have recorded, each with its agent."""

    suggestions: dict[str, list[str]] = field(default_factory=dict)
    """The near names that this batch has found for unknown addresses."""
    handed_over: int = 0
    """The effort spent on deliveries to receivers, which one batch limits."""
    showing: int = 0
    """The effort spent on `shown`, which it limits too."""
    count: int = 0
    """Rises with every write, so that a refusal can be shown to have made none."""

    def add_series(self, series: EventSeries) -> None:
        if count := len(series):
            self.events.append(series)
            self.more_events += count - 1

    @property
    def event_count(self) -> int:
        return len(self.events) + self.more_events

    def render_answers(self) -> None:
        """Call it before changing a message that has ended, which an answer may have to show."""
        self.answers = [(call, one() if callable(one) else one) for call, one in self.answers]

    @property
    def size(self) -> int:
        """How many messages and records it writes."""
        mail = len(self.messages) + len(self.in_bundles) + sum(map(len, self.consumed))
        mail += sum(len(new.numbers) for new in (*self.bundles, *self.segments))
        erased = len(self.erased) + len(self.erased_entries) + self.scrub
        return mail + len(self.records) + len(self.entries) + self.more_entries + erased
