"""Keeps a burst of calls that all need one read of the database from making it once each."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from turnwire_services.engine.pacer import Pacer

T = TypeVar("T")


@dataclass(slots=True)
class _Round(Generic[T]):
    callers: list[asyncio.Future[None]] = field(default_factory=list)
    outcome: T | Exception = field(init=False)


class SharedRead(Generic[T]):
    """One read runs at a time. Those who come meanwhile share the next, so none gets stale news.

    Callers go on in the order in which they came, a few in each pass of the loop.
    """

    def __init__(self, read: Callable[[], Awaitable[T]]) -> None:
        self._read = read
        self._next: _Round[T] = _Round()
        self._reading: asyncio.Task[None] | None = None
        self._pacer = Pacer()
        """Its own, so that an SDK's first call does not queue behind a flood's followers."""

    async def result(self) -> T:
        """The caller must not change it."""
        self._reading = self._reading or asyncio.create_task(self._run())
        round = self._next
        round.callers.append(turn := asyncio.get_running_loop().create_future())
        await turn
        try:
            if isinstance(round.outcome, Exception):
                raise round.outcome
            return round.outcome
        finally:
            del round  # Its error has this frame in its traceback, which would make a cycle.

    async def _run(self) -> None:
        while not all(caller.done() for caller in self._next.callers):
            await self._serve_next()
        self._next, self._reading = _Round(), None

    async def _serve_next(self) -> None:
        round, self._next = self._next, _Round()
        try:
            round.outcome = await self._read()
        except Exception as error:
            round.outcome = error
        self._pacer.wake(round.callers)
        del round  # As in `result`.
