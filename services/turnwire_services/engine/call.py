"""One call, on its way through the engine."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from google.protobuf.message import Message as Proto

from turnwire_actors import Answer, Caller, Project, Refusal, Rest, reattach
from turnwire_api import v1 as pb
from turnwire_services.fibers import BYTES_PER_EFFORT


class Shape(Enum):
    READ = auto()
    WRITE = auto()
    WAIT = auto()
    """Stays open, and gets one answer later."""
    STREAM = auto()
    """Stays open, and gets many."""


class Cost(Enum):
    """What a call's work grows with."""

    ONE = auto()
    """Nothing: it concerns one message, turn or session."""
    PAGE = auto()
    """The ids or the page that it names, within a stated limit."""
    TREE = auto()
    """One session's tree, with its mail."""
    PROJECT = auto()
    """A whole project, if that is its scope."""


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    run: Callable[..., Any]
    """Takes the context, caller and request, and the call itself if it stays open."""
    shape: Shape
    cost: Cost
    weigh: Callable[[Any], int] | None = None
    """How many messages a request carries, if that can be more than one."""
    routine: bool = False
    """It comes with every flood, and is no sign that others will follow. Batches stay long."""
    deferrable: bool = False
    """It may be left for the next batch, unless another response is behind it."""
    bulky: bool = False
    """Its answers carry mail, which must not stand in front of responses between nodes."""
    renews: Callable[[Any], bool] | None = None
    """Whether a request only renews leases. Then it goes before timers and all other calls."""
    on_snapshot: bool = False
    """It returns `OnSnapshot`, so it waits for a free slot, and like calls share its result."""
    is_long: bool = field(init=False)
    stays_open: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_long", self.cost in (Cost.TREE, Cost.PROJECT))
        object.__setattr__(self, "stays_open", self.shape in (Shape.WAIT, Shape.STREAM))


ATTACH = Command("Attach", reattach, Shape.STREAM, Cost.PAGE)
"""It concerns every project, so the engine runs it itself."""


class Sink:
    """Where a call's answers go."""

    __slots__ = ("unapplied",)
    effort = 0
    """What it costs to pass on an answer."""

    def __init__(self) -> None:
        self.unapplied = 0
        """The weight of its calls that the engine has not got to. It throttles a stream."""

    def answer(self, call: "Call", answer: Answer) -> None:
        """Must not block, or call the engine."""

    def applied(self) -> None:
        """`unapplied` has fallen."""


class Answers(Sink):
    __slots__ = ("queue",)
    effort = 10
    """A task wakes, and most often ends an RPC of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.queue: asyncio.Queue[Answer] = asyncio.Queue()

    def answer(self, call: "Call", answer: Answer) -> None:
        self.queue.put_nowait(answer)

    async def next(self) -> Any:
        """Returns the next answer, or None at the end of a stream. Raises a refusal."""
        answer = await self.queue.get()
        if isinstance(answer, Refusal):
            # Many calls may share it, and raising it would give it the frames of them all.
            raise Refusal(answer.reason, answer.message, **answer.metadata)
        return answer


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
    rest: tuple[Project | None, Rest] | None = None
    """Where its command stopped, if it has more to do, and in which copy of its project."""
    copy: Project | None = None
    """What a read goes on with, if its project was not in memory."""
    queued_at: float = 0.0
    is_small: bool = False
    """Its request is known to be small. Protobuf can measure one only by serialising it."""
    weight: int = field(init=False)
    """How many messages' worth of work it is."""

    def __post_init__(self) -> None:
        weigh = self.command.weigh
        self.weight = max(weigh(self.request), 1) if weigh else 1

    @property
    def effort(self) -> int:
        """What it costs beyond its project's effort. Most of a large request gets stored."""
        if self.is_small or self.rest or not isinstance(self.request, Proto):
            return 1 + self.sink.effort
        return 1 + self.sink.effort + self.request.ByteSize() // BYTES_PER_EFFORT


def mark_applied(calls: list[Call]) -> None:
    for call in calls:
        call.sink.unapplied -= call.weight
    for sink in {call.sink: None for call in calls}:
        sink.applied()
