"""What every part of a project shares: its time, numbers, records, timers and signals."""

from collections import deque
from typing import Any, Generic

from google.protobuf.message import Message as Signal

from turnwire_actors.kernel.address import MESSAGE
from turnwire_actors.kernel.changes import Changes
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.reader import M, StoreReader
from turnwire_actors.kernel.records import Counters, Records
from turnwire_actors.kernel.timers import Timers
from turnwire_api import v1 as pb


class Kernel(Generic[M]):
    """`M` is the type of a message. The kernel stores messages, and knows none of their rules."""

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
        counters = self.records.get(Counters, "")
        self.founded = counters is not None
        """Whether anything of the project has been committed."""
        self.counters = counters or Counters()

    def next_number(self, count: int = 1) -> int:
        """Takes `count` numbers, and returns the first."""
        self.counters.number += count
        self.changes.count += 1
        return self.counters.number - count + 1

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
