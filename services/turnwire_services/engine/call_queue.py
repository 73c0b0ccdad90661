"""Waiting calls of one kind. Each project's keep their order, and projects take turns."""

from collections import OrderedDict, deque
from collections.abc import Container
from itertools import islice, takewhile
from operator import attrgetter

from turnwire_services.engine.call import Call


class CallQueue:
    def __init__(self, parked: Container[str]) -> None:
        self.size = 0
        self.by_project: dict[str, deque[Call]] = {}
        self.rota: OrderedDict[str, None] = OrderedDict()
        """The projects whose calls can be taken, in turn."""
        self.passed_over: set[str] = set()
        """Projects whose calls here wait until their other kinds of work have had a turn."""
        self._parked = parked

    def add(self, call: Call) -> None:
        if (calls := self.by_project.get(call.project)) is None:
            calls = self.by_project[call.project] = deque()
            self.rota[call.project] = None
        calls.append(call)
        self.size += 1

    def put_back(self, name: str, calls: list[Call]) -> None:
        """They go ahead of their project's other calls."""
        if calls:
            self.by_project.setdefault(name, deque()).extendleft(reversed(calls))
            self.size += len(calls)
            self.reopen(name)

    def reopen(self, name: str) -> None:
        if name in self.by_project:
            self.rota[name] = None

    def next_project(self) -> str | None:
        """A project that is parked or passed over leaves the rota, until it is reopened."""
        while self.rota:
            name = next(iter(self.rota))
            if name not in self._parked and name not in self.passed_over:
                self.rota.move_to_end(name)
                return name
            del self.rota[name]
        return None

    def take(self, name: str, most: int, weight: float) -> list[Call]:
        waiting, taken = self.by_project[name], []
        for _ in range(min(most, len(waiting))):
            if weight <= 0:
                break
            taken.append(call := waiting.popleft())
            weight -= call.weight
        self.size -= len(taken)
        if not waiting:
            del self.by_project[name], self.rota[name]
        return taken

    def pressing(self, name: str, most: int) -> int:
        """How many of a project's calls cannot be left, counting up to `most`.

        Only turns' endings can be, and only those with no other response behind them.
        """
        waiting = self.by_project[name]
        last = islice(reversed(waiting), 4 * most)
        return min(
            len(waiting) - len(list(takewhile(attrgetter("command.deferrable"), last))), most
        )
