"""Work that has been set aside in the middle, because it waits for the store or is long."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Generic, TypeVar

from turnwire_services.engine.budget import Budget
from turnwire_services.fibers import Abandoned, Fiber, when_done

K = TypeVar("K", bound=Hashable)


class Parking(Generic[K]):
    def __init__(self, wake: Callable[[], None]) -> None:
        self.parked: dict[K, Fiber[Any]] = {}
        self.ready: OrderedDict[K, None] = OrderedDict()
        """Those of them that can go on."""
        self._wake = wake

    def run(self, key: K, fiber: Fiber[Any], budget: Budget, *, stop: bool = False) -> bool:
        """Returns whether the fiber has ended. If not, it is parked. `stop` makes it unwind."""
        before = fiber.effort
        try:
            if fiber.run(Abandoned() if stop else None):
                return True
        finally:
            budget.spent += fiber.effort - before
        self.park(key, fiber)
        return False

    def park(self, key: K, fiber: Fiber[Any]) -> None:
        self.parked[key] = fiber
        if fiber.awaits:
            when_done(fiber.awaits, partial(self._make_ready, key, fiber))
        else:
            self.ready[key] = None

    def take(self) -> tuple[K, Fiber[Any]]:
        """The one that has been ready for longest."""
        key, _ = self.ready.popitem(last=False)
        return key, self.parked.pop(key)

    def abandon(self, key: K) -> None:
        self.ready.pop(key, None)
        if fiber := self.parked.pop(key, None):
            fiber.abandon()

    def _make_ready(self, key: K, fiber: Fiber[Any]) -> None:
        if self.parked.get(key) is fiber:
            self.ready[key] = None
            self._wake()
