"""Lets a project's kinds of work take turns when the store is slow.

Work that parks its project would do so in every step, and starve the kinds that come after it. So
that kind is *passed over* until the others have had a turn in which the project stayed unparked.
"""

from collections.abc import Set

from turnwire_services.engine.call_queue import CallQueue


class Rounds:
    def __init__(self, parked: Set[str]) -> None:
        self.open: dict[str, list[CallQueue]] = {}
        """By project: the queues that pass it over."""
        self._parked = parked

    def pass_over(self, name: str, queue: CallQueue) -> None:
        queue.passed_over.add(name)
        self.open.setdefault(name, []).append(queue)

    def can_end(self) -> bool:
        return bool(self.open) and not self.open.keys() <= self._parked

    def end(self) -> None:
        """Call it when every kind has had its turn."""
        for name in [name for name in self.open if name not in self._parked]:
            for queue in self.open.pop(name):
                queue.passed_over.discard(name)
                queue.reopen(name)
