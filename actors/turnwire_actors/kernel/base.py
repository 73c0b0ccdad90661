"""What every part of a project shares: its time, numbers, records, timers and signals."""

from collections import OrderedDict, deque
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message as Signal

from turnwire_actors.kernel import steps
from turnwire_actors.kernel.address import MESSAGE
from turnwire_actors.kernel.changes import Changes
from turnwire_actors.kernel.intents import Intent, Intents
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.reader import M, StoreReader
from turnwire_actors.kernel.records import Counters, Records
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.kernel.timers import Timers
from turnwire_api import v1 as pb

T = TypeVar("T")

_ITEMS_PER_PAUSE = 4


class Kernel(Generic[M]):
    """`M` is the type of a message. The kernel stores messages, and knows none of their rules."""

    # Without slots, Python reads attributes more slowly once an object has over thirty.
    __slots__ = (
        "_slice_end", "allowance", "background", "changes", "counters", "effort", "founded",
        "id_prefix", "intents", "limits", "name", "now", "reader", "records", "send", "signals",
        "timers",
    )  # fmt: skip

    def __init__(self, name: str, reader: StoreReader[M], limits: Limits, now: float) -> None:
        self.name, self.id_prefix = name, f"{name}:"
        self.reader, self.limits, self.now = reader, limits, now
        self.changes: Changes[M] = Changes()
        self.records = Records(reader, self.changes)
        self.timers = Timers()
        self.signals: deque[Signal] = deque()
        self.send = self.signals.append
        """Queues a signal. It is handled after the present handler or command has returned."""
        self.effort = 0
        """Counts all work but this batch's writes: signals, rows read and items visited."""
        self.intents = Intents()
        self.background: OrderedDict[Hashable, Steps[None]] = OrderedDict()
        """Long work that no call drives, and that a restart would begin again by itself."""
        self.allowance = self._slice_end = 0
        self.begin_slice()
        counters = self.records.get(Counters, "")
        self.founded = counters is not None
        """Whether anything of the project has been committed."""
        self.counters = counters or Counters(has_descendants=True)

    def next_number(self, count: int = 1) -> int:
        """Takes `count` numbers, and returns the first."""
        self.counters.number += count
        self.changes.count += 1
        return self.counters.number - count + 1

    @property
    def last_position(self) -> int:
        """No entry so far lies beyond it, and every later one will."""
        return self.counters.position

    def id(self, number: int, id_type: str = MESSAGE) -> str:
        return f"{self.name}:{id_type}{number}" if number else ""

    def number_of(self, id: str, id_type: str = MESSAGE) -> int:
        """0 if the id is not of this project and type."""
        prefix, _, digits = id.rpartition(id_type)
        is_number = digits.isdigit() and digits.isascii() and len(digits) <= 13 and digits[0] != "0"
        return int(digits) if is_number and prefix == self.id_prefix else 0

    def is_local(self, address: str) -> bool:
        return "@" not in address and address.partition("/")[0] == self.name

    def announce(self, session: str, **event: Any) -> None:
        """Adds an event for watchers."""
        self.changes.events.append(pb.Event(session=session, **event))
        self.changes.count += 1

    # Slices. No command or handler does more than one in a batch.

    def begin_slice(self) -> None:
        self.allowance = steps.SLICE_ITEMS
        self._slice_end = self.effort + self.changes.count + steps.SLICE_EFFORT
        self.intents.current = None

    def take(self, items: Iterable[T]) -> tuple[list[T], bool]:
        """For a handler: the items that fit in this slice, and whether more remain."""
        taken = list(islice(items, self.allowance + 1))
        more = len(taken) > self.allowance
        del taken[self.allowance :]
        self.spend(len(taken))
        return taken, more

    def spend(self, items: int) -> None:
        self.allowance = max(self.allowance - items, 0)
        self.effort += items
        if self.intents.current:
            self.intents.current.progress.done += items

    def later(self, signal: Signal, fence: str = "") -> None:
        """For a handler: stores a signal, to be sent in a later batch. See `intents`."""
        command, key = self.intents.current, f"{self.next_number():014}"
        content, progress = signal.SerializeToString(), command.progress if command else None
        intent = Intent(key, signal.DESCRIPTOR.name, content, fence, progress)
        self.records.put(intent)
        self.intents.add(intent, signal)

    def is_spent(self, effort: int = 0) -> bool:
        """For a command: counts some effort, and says whether it is time to `yield MORE`."""
        self.effort += effort
        return self.effort + self.changes.count >= self._slice_end

    def pace(self, effort: int = 1) -> Steps[None]:
        if self.is_spent(effort):
            yield MORE

    def pausing(self, items: Iterable[T]) -> Iterator[T]:
        """For a walk that must be whole in one batch. Other projects may be served meanwhile."""
        for count, item in enumerate(items, 1):
            if count % _ITEMS_PER_PAUSE == 0:
                self.reader.pause()
            yield item

    def start(self, key: Hashable, work: Steps[None]) -> None:
        """Does a first slice now, and the rest in the background, in place of any with this key."""
        self.background.pop(key, None)
        if next(work, None):
            self.background[key] = work
