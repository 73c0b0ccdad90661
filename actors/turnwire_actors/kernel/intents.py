"""Intents: the stored remainder of work that was too much for one batch.

A handler that runs out of its slice calls `context.later(signal)`, with the signal's cursor moved
on. The signal is stored in the same commit, and a later batch sends it again, also after a crash or
a move to another node. An intent can *fence* a session: until it is done, the session starts no
turn and is delivered no mail, so nothing acts on what is about to be cancelled or discarded.
"""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from google.protobuf.message import Message as Proto

from turnwire_actors.kernel.steps import MORE, SIGNALS, Steps

S = TypeVar("S", bound=Proto)


@dataclass(slots=True)
class Progress:
    """The command that an intent belongs to. Intents that its handler leaves inherit it."""

    command: str
    scope: str
    by: str
    started_at: float
    done: int = 0


@dataclass(slots=True)
class Intent:
    key: str
    signal: str
    content: bytes
    session: str
    """The session that it fences, if any."""
    progress: Progress | None


@dataclass(slots=True)
class LongCommand:
    """All the calls of one command on one scope. They end together."""

    progress: Progress
    intents: int = 0
    cancelled: list[int] = field(default_factory=list)
    """The started requests of its own session that it has cancelled."""

    def finish(self) -> Steps[None]:
        yield SIGNALS
        while self.intents:
            yield MORE


class Intents:
    def __init__(self) -> None:
        self.pending: OrderedDict[str, tuple[Intent, Proto]] = OrderedDict()
        self.fences: dict[str, dict[str, Proto]] = {}
        self.commands: dict[tuple[str, str], LongCommand] = {}
        self.current: LongCommand | None = None
        """The command whose slice is running."""

    def begin(self, progress: Progress) -> LongCommand:
        key = progress.command, progress.scope
        self.current = self.commands.get(key) or LongCommand(progress)
        return self.current

    def add(self, intent: Intent, signal: Proto) -> None:
        self.pending[intent.key] = intent, signal
        if intent.session:
            self.fences.setdefault(intent.session, {})[intent.key] = signal
        if progress := intent.progress:
            key, current = (progress.command, progress.scope), self.current
            own = current if current and current.progress is progress else LongCommand(progress)
            command = self.commands.setdefault(key, own)
            command.progress.done = max(command.progress.done, progress.done)
            command.intents += 1

    def pop(self) -> tuple[Intent, Proto]:
        """Takes the intent that has waited longest, and makes its command the current one."""
        key, (intent, signal) = self.pending.popitem(last=False)
        if intent.session:
            del self.fences[intent.session][key]
            if not self.fences[intent.session]:
                del self.fences[intent.session]
        self.current = None
        if progress := intent.progress:
            command = self.begin(progress)
            command.intents -= 1
            if not command.intents:
                del self.commands[progress.command, progress.scope]
        return intent, signal

    def fencing(self, sessions: Iterable[str], signal_type: type[S]) -> S | None:
        """An intent of this type that fences one of these sessions."""
        signals = (signal for name in sessions for signal in self.fences.get(name, {}).values())
        return next((signal for signal in signals if isinstance(signal, signal_type)), None)
