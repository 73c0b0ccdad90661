"""Those who follow the commits of all of an engine's projects, even of projects yet to come."""

import asyncio
from collections.abc import Callable
from weakref import WeakKeyDictionary

from turnwire_actors import Changes, Status
from turnwire_services.engine.pacer import pacer
from turnwire_services.engine.stats import Stats


class Audience:
    def __init__(self) -> None:
        self.listeners: list[Callable[[str, Status, Changes], None]] = []
        """Each is called within every batch of every project, so it only takes a note."""
        self._sleepers: dict[str, dict[asyncio.Future[None], None]] = {}

    def hear(self, name: str, status: Status, changes: Changes) -> None:
        if sleepers := self._sleepers.pop(name, None):
            pacer().wake(sleepers)
        for listener in self.listeners:
            listener(name, status, changes)

    async def next_batch(self, name: str) -> None:
        """Returns after the project's next batch, or the one that founds it."""
        sleepers = self._sleepers.setdefault(name, {})
        sleepers[woken := asyncio.get_running_loop().create_future()] = None
        try:
            await woken
        finally:
            del sleepers[woken]
            if not sleepers and self._sleepers.get(name) is sleepers:
                del self._sleepers[name]


_audiences: WeakKeyDictionary[Stats, Audience] = WeakKeyDictionary()


def audience_of(stats: Stats) -> Audience:
    """An engine's audience. Its statistics stand for it, since each project publishes to those."""
    if stats not in _audiences:
        _audiences[stats] = Audience()
    return _audiences[stats]
