"""Callbacks that are bound to one generation of a session, and stop with it."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from turnwire._enums import SessionStatus
from turnwire._errors import TurnwireError
from turnwire._feed import Feed
from turnwire._records import Event, Session
from turnwire._threads import call_from_thread

log = logging.getLogger("turnwire")

ReadSession = Callable[[str], Awaitable[Session]]


class Timer:
    """A running `every` or `tail`."""

    def __init__(self, work: Coroutine[Any, Any, None]) -> None:
        self._task = asyncio.create_task(work)

    @property
    def active(self) -> bool:
        return not self._task.done()

    def cancel(self) -> None:
        """Stops it. Any thread may call this, any number of times."""
        call_from_thread(self._task.get_loop(), self._task.cancel)

    async def stopped(self) -> None:
        """Waits until it has stopped, for whatever cause."""
        await asyncio.wait([self._task])


async def tick(
    bound: Session, read_session: ReadSession, seconds: float, callback: Callable[[], object]
) -> None:
    while True:
        await asyncio.sleep(seconds)
        if not await _fire(bound, read_session, callback):
            return


async def follow(
    bound: Session,
    read_session: ReadSession,
    first: Event,
    events: Feed[Event],
    callback: Callable[[Event], object],
) -> None:
    event: Event | None = first
    async with events:
        while event is not None:
            changed = event.changed
            if changed and changed.name == bound.name and _has_moved_on(bound, changed):
                return
            # A snapshot follows a gap, in which anything may have happened.
            if not await _fire(bound, read_session if event.snapshot else None, callback, event):
                return
            try:
                event = await anext(events, None)
            except TurnwireError as error:
                return log.warning("the tail of %s has stopped: %s", bound.name, error)


def _has_moved_on(bound: Session, now: Session) -> bool:
    return now.generation != bound.generation or now.status is SessionStatus.ARCHIVED


async def _fire(
    bound: Session, read_session: ReadSession | None, callback: Callable[..., object], *args: Event
) -> bool:
    """Calls back unless the session has moved on, and says whether to go on."""
    try:
        if read_session and _has_moved_on(bound, await read_session(bound.name)):
            return False
        if inspect.isawaitable(result := callback(*args)):
            await result
    except Exception as error:
        if isinstance(error, TurnwireError) and error.reason.startswith("STALE_"):
            return False
        log.exception("a timer of %s failed, and goes on", bound.name)
    return True
