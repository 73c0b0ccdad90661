"""Each sender's count of what it has sent."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from turnwire_actors.kernel.records import Records


@dataclass(slots=True)
class Sender:
    key: str
    sequence: int = 0


class Sequences:
    def __init__(self, records: Records, budget: int) -> None:
        self._records = records
        self._budget = budget
        self._senders: dict[str, Sender] = {}

    def take(self, name: str, amount: int = 1) -> int:
        """Returns the first of the sender's next `amount` sequence numbers."""
        sender = self._senders.get(name)
        if sender is None:
            sender = self._senders[name] = self._records.get(Sender, name) or Sender(name)
        sender.sequence += amount
        self._records.put(sender)
        return sender.sequence - amount + 1

    def take_each(self, names: list[str]) -> Iterator[int]:
        upcoming = {name: count(self.take(name, sent)) for name, sent in Counter(names).items()}
        return map(next, map(upcoming.__getitem__, names))

    def forget(self, name: str) -> None:
        self._senders.pop(name, None)
        self._records.delete(Sender, name)

    def committed(self) -> None:
        if len(self._senders) > self._budget:
            self._senders.clear()
