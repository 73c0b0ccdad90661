"""Frozen snapshots of sessions, turns, confirmations, questions and events."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from turnwire._enums import (
    DeliveryState,
    EventKind,
    Outcome,
    ReportKind,
    SessionStatus,
    Trigger,
    TurnState,
)
from turnwire._message import Message
from turnwire._recovery_records import HoldRecord

T = TypeVar("T")


class Listing(list[T]):
    """A list that also says what could not be reached, and where to go on after a `limit`."""

    errors: list[str]
    next_page_token: str | None = None

    def __init__(self, items: Iterable[T] = ()) -> None:
        super().__init__(items)
        self.errors = []

    @property
    def complete(self) -> bool:
        return not self.errors


@dataclass(frozen=True, slots=True)
class Session:
    name: str
    agent: str | None
    parent: str | None
    worktree: str | None
    status: SessionStatus
    turn_id: str | None
    turns_started: int
    unread: int
    waiting_on: list[str]
    first_error: str | None
    secondary_errors: list[str]
    model: str | None
    permissions: list[str]
    ceiling: list[str]
    labels: dict[str, str]
    generation: int
    queued: int
    oldest_age: float
    open_confirmations: int
    last_turn_id: str | None
    supervisor: str | None
    created_at: datetime
    deleted: bool = False
    open_questions: int = 0


@dataclass(frozen=True, slots=True)
class Deletion:
    """How many sessions were erased, and the descendants that could not be reached."""

    deleted: int
    errors: list[str]


@dataclass(frozen=True, slots=True)
class Stage:
    """A delivery state that a message was in, and since when, if that is stored."""

    state: DeliveryState
    at: datetime | None


@dataclass(frozen=True, slots=True)
class Room:
    name: str
    members: list[str]


@dataclass(frozen=True, slots=True)
class Finding:
    """One link of the chain that a session waits through."""

    session: str
    text: str
    since: datetime | None
    remedy: str | None
    depth: int
    through: str | None
    message_id: str | None


@dataclass(frozen=True, slots=True)
class Explanation:
    session: Session
    findings: list[Finding]


@dataclass(frozen=True, slots=True)
class TurnRecord:
    id: str
    session: str
    epoch: int
    trigger: Trigger
    attempt: int
    state: TurnState
    message_id: str | None
    worker_id: str | None
    generation: int
    started_at: datetime
    ended_at: datetime | None
    error: str | None
    result: Any
    previous_turn_id: str | None
    first_trigger: Trigger | None = None
    handed_back: bool = False
    retried: bool = False
    unfinished_steps: list[str] = field(default_factory=list, hash=False)


@dataclass(frozen=True, slots=True)
class RequestedTurn:
    """Unless it is `deferred` until a release, a turn follows."""

    item_id: str
    deferred: bool
    reason: str | None


@dataclass(frozen=True, slots=True)
class Notice:
    """Says that mail is waiting. It has no authority and is not input."""

    count: int
    senders: list[str]
    generation: int


@dataclass(frozen=True, slots=True)
class Boundary:
    steering: list[Message]
    notice: Notice | None


@dataclass(frozen=True, slots=True)
class Report:
    kind: ReportKind
    session: str
    text: str
    reported_at: datetime
    name: str | None


@dataclass(frozen=True, slots=True)
class Confirmation:
    id: str
    session: str
    path: list[str]
    turn_id: str
    generation: int
    prompt: str
    action: str | None
    options: list[str]
    deadline: datetime | None
    outcome: Outcome | None
    may_have_run: bool
    asked_at: datetime
    answered_by: str | None
    message_id: str | None = None
    answered_at: datetime | None = None
    text: str | None = None
    option: str | None = None
    on_behalf_of: str | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """How a confirmation ended. It is true only if approved."""

    outcome: Outcome | None
    text: str
    option: str | None
    may_have_run: bool

    def __bool__(self) -> bool:
        return self.outcome is Outcome.APPROVED


@dataclass(frozen=True, slots=True)
class Question:
    """A turn's call for text or a choice. Unlike a confirmation, it approves nothing."""

    id: str
    session: str
    path: list[str]
    turn_id: str
    message_id: str | None
    generation: int
    prompt: str
    options: list[str]
    asked_at: datetime
    deadline: datetime | None
    outcome: Outcome | None
    text: str | None
    option: str | None
    answered_by: str | None
    on_behalf_of: str | None
    answered_at: datetime | None
    requester: str | None
    first_message_id: str | None


@dataclass(frozen=True, slots=True)
class Response:
    """How a question ended: `ok`, `expired` or `withdrawn`. It is true if someone responded."""

    outcome: Outcome | None
    text: str
    option: str | None

    def __bool__(self) -> bool:
        return self.outcome is Outcome.OK


@dataclass(frozen=True, slots=True)
class Snapshot:
    gap: bool
    sessions: list[Session]
    confirmations: list[Confirmation]
    truncated: bool
    questions: list[Question] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Output:
    turn_id: str
    message_id: str | None
    text: str


@dataclass(frozen=True, slots=True)
class Event:
    """One of `question` and the fields from `snapshot` to `changed` is set. `kind` names it."""

    sequence: int
    at: datetime
    session: str | None
    snapshot: Snapshot | None
    message: Message | None
    turn: TurnRecord | None
    confirmation: Confirmation | None
    output: Output | None
    report: Report | None
    hold: HoldRecord | None
    changed: Session | None
    project: str | None = None
    question: Question | None = None

    @property
    def kind(self) -> EventKind | None:
        """`None` for a kind that is newer than this client."""
        return next((kind for kind in EventKind if getattr(self, kind) is not None), None)
