"""When signals fall due. Timers are rebuilt from stored state, so they are not stored."""

import heapq
import math
from typing import Any, TypeAlias

from google.protobuf.message import Message as Signal

TimerKey: TypeAlias = tuple[type[Signal], *tuple[Any, ...]]
"""A signal's type, then its fields in order. A tuple takes a tenth of a signal's memory."""


class Timers:
    __slots__ = ("_count", "_due", "_heap")

    def __init__(self) -> None:
        self._due: dict[TimerKey, float] = {}
        self._heap: list[tuple[float, int, TimerKey]] = []
        self._count = 0

    def __contains__(self, key: TimerKey) -> bool:
        return key in self._due

    def set(self, key: TimerKey, due: float) -> None:
        if self._due.get(key) == due:
            return
        self._due[key] = due
        self._count += 1
        heapq.heappush(self._heap, (due, self._count, key))
        if len(self._heap) > 2 * len(self._due) + 1000:
            self._heap = [entry for entry in self._heap if self._due.get(entry[2]) == entry[0]]
            heapq.heapify(self._heap)

    def cancel(self, key: TimerKey) -> None:
        self._due.pop(key, None)

    def next_due(self) -> float:
        heap = self._heap
        while heap and self._due.get(heap[0][2]) != heap[0][0]:
            heapq.heappop(heap)
        return heap[0][0] if heap else math.inf

    def pop(self, now: float) -> TimerKey | None:
        if self.next_due() > now:
            return None
        key = heapq.heappop(self._heap)[2]
        del self._due[key]
        return key


def signal_of(timer: TimerKey) -> Signal:
    signal, *values = timer
    names = (field.name for field in signal.DESCRIPTOR.fields)
    return signal(**dict(zip(names, values, strict=True)))
