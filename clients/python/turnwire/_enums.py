"""The protos' enums, as the lower-case words that every surface uses."""

from enum import StrEnum, auto
from functools import cache
from typing import Literal, TypeVar

from turnwire._errors import invalid
from turnwire_api import v1 as pb

E = TypeVar("E", bound=StrEnum)


class Kind(StrEnum):
    """What a message asks of its recipient."""

    INFORMATIONAL = auto()
    TERMINAL = auto()
    REPLY_REQUIRED = auto()
    CONFIRMATION = auto()


class Origin(StrEnum):
    """Who a message comes from."""

    HUMAN = auto()
    SERVICE = auto()
    PEER = auto()
    SYSTEM = auto()


class DeliveryState(StrEnum):
    """Where a message is on its way."""

    SCHEDULED = auto()
    QUEUED = auto()
    PARKED = auto()
    HELD = auto()
    CLAIMED = auto()
    DELIVERED = auto()
    CONSUMED = auto()
    SUPERSEDED = auto()
    EXPIRED = auto()
    WITHDRAWN = auto()
    DISCARDED = auto()
    DEAD = auto()


class Outcome(StrEnum):
    """How a request or a confirmation ended."""

    OK = auto()
    FAILED = auto()
    CANCELLED = auto()
    TIMED_OUT = auto()
    APPROVED = auto()
    DENIED = auto()
    EXPIRED = auto()
    WITHDRAWN = auto()


class Mode(StrEnum):
    """What a request does to a session that is busy."""

    QUEUE = auto()
    STEER = auto()
    INTERRUPT = auto()


class Trigger(StrEnum):
    """What started a turn."""

    REQUEST = auto()
    RESULT = auto()
    SUPERVISION = auto()
    SELF = auto()
    CONTINUATION = auto()


class TurnState(StrEnum):
    """Where a turn is, or how it ended."""

    STARTING = auto()
    RUNNING = auto()
    COMPLETED = auto()
    YIELDED = auto()
    FAILED = auto()
    CANCELLED = auto()
    LOST = auto()


class SessionStatus(StrEnum):
    """What a session is doing."""

    IDLE = auto()
    STARTING = auto()
    RUNNING = auto()
    WAITING = auto()
    HELD = auto()
    STOPPED = auto()
    ARCHIVED = auto()


class ReportKind(StrEnum):
    """What a supervisor's report is about."""

    MILESTONE = auto()
    SUMMARY = auto()
    STALL = auto()
    ESCALATION = auto()
    BUDGET = auto()
    TIMER = auto()


class HoldAction(StrEnum):
    """What was done to a scope."""

    HOLD = auto()
    CANCEL = auto()
    RELEASE = auto()
    DISCARD = auto()


class ItemKind(StrEnum):
    """The kind of thing that can start a turn."""

    REQUEST = auto()
    OFFER = auto()
    CONTINUATION = auto()
    RETRY = auto()
    SELF = auto()
    TIMER = auto()
    REPORT = auto()


class Role(StrEnum):
    """What a token may do."""

    READ = auto()
    SEND = auto()
    WORK = auto()
    APPROVE = auto()
    OPERATE = auto()


class EntryKind(StrEnum):
    """What an entry of a transcript tells."""

    REQUEST = auto()
    REPLY = auto()
    MAIL = auto()
    TURN = auto()
    CONFIRMATION = auto()
    QUESTION = auto()
    ANSWER = auto()
    TEXT = auto()
    THOUGHT = auto()
    TOOL_CALL = auto()
    TOOL_RESULT = auto()
    PLAN = auto()
    USAGE = auto()
    ARTIFACT = auto()


class PlanStatus(StrEnum):
    """How far an item of a plan has got."""

    PENDING = auto()
    IN_PROGRESS = auto()
    COMPLETED = auto()


class Topic(StrEnum):
    """What a mailbox can subscribe to."""

    CONFIRMATION = auto()
    QUESTION = auto()
    SETTLED = auto()
    DEAD_LETTER = auto()


class EventKind(StrEnum):
    """Names the field of an `Event` that is set."""

    SNAPSHOT = auto()
    MESSAGE = auto()
    TURN = auto()
    CONFIRMATION = auto()
    OUTPUT = auto()
    REPORT = auto()
    HOLD = auto()
    CHANGED = auto()
    QUESTION = auto()


# What an argument may be: a member, or its word. A type checker then catches a misspelt word.
ModeWord = Mode | Literal["queue", "steer", "interrupt"]
OriginWord = Origin | Literal["human", "service", "peer", "system"]
RoleWord = Role | Literal["read", "send", "work", "approve", "operate"]
TopicWord = Topic | Literal["confirmation", "question", "settled", "dead_letter"]
OutcomeWord = (
    Outcome
    | Literal[
        "ok", "failed", "cancelled", "timed_out", "approved", "denied", "expired", "withdrawn"
    ]
)
SessionStatusWord = (
    SessionStatus | Literal["idle", "starting", "running", "waiting", "held", "stopped", "archived"]
)


@cache
def members(enum: type[E]) -> dict[int, E]:
    """An enum's members by their numbers in the proto enum of the same name."""
    wire = getattr(pb, enum.__name__)
    prefix = wire.Name(0).removesuffix("UNSPECIFIED")
    return {wire.Value(prefix + member.name): member for member in enum}


def wire_name(enum: type[E], word: str) -> str:
    for number, member in members(enum).items():
        if member == word:
            return str(getattr(pb, enum.__name__).Name(number))
    field = "status" if enum.__name__.endswith("Status") else enum.__name__.lower()
    field = "events" if enum is Topic else field
    raise invalid(field, f"{field} must be one of {', '.join(enum)}, not {word!r}")
