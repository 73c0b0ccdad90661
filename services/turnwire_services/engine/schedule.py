"""Which projects need a batch although no call has come for them."""

import heapq
import math
from collections import deque
from collections.abc import Iterable
from itertools import count


class Schedule:
    def __init__(self) -> None:
        self._due: dict[str, float] = {}
        self._heap: list[tuple[float, int, str]] = []
        self._order = count()
        self._at_once: deque[str] = deque()

    def set(self, name: str, due: float) -> None:
        if self._due.get(name, math.inf) == due:
            return
        self._due[name] = due
        heapq.heappush(self._heap, (due, next(self._order), name))
        if len(self._heap) > 2 * len(self._due) + 1000:
            self._heap = [entry for entry in self._heap if self._due.get(entry[2]) == entry[0]]
            heapq.heapify(self._heap)

    def cancel(self, name: str) -> None:
        self._due.pop(name, None)

    def hurry(self, names: Iterable[str]) -> None:
        """These come before all others, whatever the clock says."""
        self._at_once.extend(names)

    def next_due(self) -> float:
        heap = self._heap
        while heap and self._due.get(heap[0][2]) != heap[0][0]:
            heapq.heappop(heap)
        return -math.inf if self._at_once else heap[0][0] if heap else math.inf

    def pop(self, now: float) -> str | None:
        if self._at_once:
            return self._at_once.popleft()
        if self.next_due() > now:
            return None
        name = heapq.heappop(self._heap)[2]
        del self._due[name]
        return name
