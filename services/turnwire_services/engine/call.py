"""One call, on its way through the engine."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from turnwire_actors import Answer, Caller, Project, Rest, reattach
from turnwire_api import v1 as pb


class Shape(Enum):
    READ = auto()
    WRITE = auto()
    WAIT = auto()
    """Stays open, and gets one answer later."""
    STREAM = auto()
    """Stays open, and gets many."""


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    run: Callable[..., Any]
    """Takes the context, caller and request, and the ticket if it stays open."""
    shape: Shape


ATTACH = Command("Attach", reattach, Shape.STREAM)
"""It concerns every project, so the engine runs it itself."""


class Sink:
    """Where a call's answers go."""

    __slots__ = ("unapplied",)

    def __init__(self) -> None:
        self.unapplied = 0
        """The weight of its calls that the engine has not got to. It throttles a stream."""

    def answer(self, call: "Call", answer: Answer) -> None:
        """Must not block, or call the engine."""

    def applied(self) -> None:
        """`unapplied` has fallen."""


class Answers(Sink):
    __slots__ = ("queue",)

    def __init__(self) -> None:
        super().__init__()
        self.queue: asyncio.Queue[Answer] = asyncio.Queue()

    def answer(self, call: "Call", answer: Answer) -> None:
        self.queue.put_nowait(answer)


NOBODY = Sink()


@dataclass(slots=True, eq=False)
class Call:
    command: Command
    lane: pb.Lane
    project: str
    caller: Caller
    request: Any
    sink: Sink
    id: int = 0
    request_id: str = ""
    """If set, it is looked up ahead, with the others of its batch."""
    gone: bool = False
    """It has had its last answer, or its caller has left."""
    rest: tuple[Project, Rest] | None = None
    """Where its command stopped, if it has more to do, and in which copy of its project."""
    weight: int = field(init=False)
    """How many messages' worth of work it is."""

    def __post_init__(self) -> None:
        is_batch = type(self.request) is pb.BatchSendRequest
        self.weight = max(len(self.request.to), 1) if is_batch else 1


def mark_applied(calls: list[Call]) -> None:
    for call in calls:
        call.sink.unapplied -= call.weight
    for sink in {call.sink: None for call in calls}:
        sink.applied()
