"""Carries signals between actors, one at a time, each to completion."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from google.protobuf.message import Message as Signal

if TYPE_CHECKING:
    from turnwire_actors.project import Project


S = TypeVar("S", bound=Signal)

_HANDLERS: dict[type[Signal], Callable[[Project, Any], None]] = {}


class ReentryError(RuntimeError):
    """A handler tried to run the kernel. It must send a signal and return."""


def handles(
    signal: type[S],
) -> Callable[[Callable[[Project, S], None]], Callable[[Project, S], None]]:
    """Makes a function the one handler of a signal."""

    def register(handler: Callable[[Project, S], None]) -> Callable[[Project, S], None]:
        assert signal not in _HANDLERS, f"{signal.__name__} has two handlers"
        _HANDLERS[signal] = handler
        return handler

    return register


class Scheduler:
    __slots__ = ("_running", "signals")

    def __init__(self) -> None:
        self.signals: deque[Signal] = deque()
        self._running = False

    def drain(self, project: Project) -> None:
        if self._running:
            raise ReentryError("a handler re-entered the kernel")
        self._running = True
        try:
            while self.signals:
                signal = self.signals.popleft()
                _HANDLERS[type(signal)](project, signal)
        finally:
            self._running = False
