"""A message and its delivery record, read lazily from the proto."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Generic, Protocol, TypeVar

from turnwire._bodies import as_text, decode_body
from turnwire._enums import DeliveryState, Kind, Mode, Origin, Outcome, members
from turnwire._times import from_duration, from_timestamp
from turnwire_api import v1 as pb

T = TypeVar("T")


class _Field(Generic[T]):
    """A read-only attribute: the proto's field of the same name, converted."""

    def __init__(self, read: Callable[[pb.Message, str], Any] = getattr) -> None:
        self._read = read

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, message: "Message", owner: type) -> T:
        return self if message is None else self._read(message._proto, self._name)  # type: ignore[no-any-return]


def _optional(proto: pb.Message, name: str) -> Any:
    return getattr(proto, name) or None


def _time(proto: Any, name: str) -> Any:
    return from_timestamp(getattr(proto, name)) if proto.HasField(name) else None


def _word(enum: type[StrEnum]) -> Callable[[pb.Message, str], Any]:
    known = members(enum)
    return lambda proto, name: known.get(getattr(proto, name))


@dataclass(frozen=True, slots=True)
class Interruption:
    """What a request with the mode `interrupt` did. It cancels the running turn and nothing else.

    `turn_id` is that turn, and `message_id` its request. The session's `open_ids`, `children` and
    `job_ids` go on. `text` says all this to a person, with how to stop the rest.
    """

    turn_id: str | None
    message_id: str | None
    open_ids: list[str]
    children: list[str]
    job_ids: list[str]
    text: str


def _interruption(proto: pb.Message, name: str) -> Interruption | None:
    if not proto.HasField("interruption"):
        return None
    done = proto.interruption
    return Interruption(
        turn_id=done.turn_id or None,
        message_id=done.message_id or None,
        open_ids=list(done.open_ids),
        children=list(done.children),
        job_ids=list(done.job_ids),
        text=done.text,
    )


class Message:
    """A frozen snapshot of a message. `Client.message(id)` reads a fresh one."""

    __slots__ = ("_body", "_proto")

    id = _Field[str]()
    kind = _Field[Kind](_word(Kind))
    sender = _Field[str]()
    to = _Field[str]()
    origin = _Field[Origin](_word(Origin))
    sequence = _Field[int]()
    state = _Field[DeliveryState](_word(DeliveryState))
    enqueued_at = _Field[datetime](_time)
    delivered_at = _Field[datetime | None](_time)
    attempts = _Field[int]()
    task = _Field[str | None](_optional)
    stale = _Field[bool]()
    reply_expected = _Field[bool]()
    in_reply_to = _Field[str | None](_optional)
    supersede = _Field[str | None](_optional)
    superseded_by = _Field[str | None](_optional)
    outcome = _Field[Outcome | None](_word(Outcome))
    error = _Field[str | None](_optional)
    reply_id = _Field[str | None](_optional)
    mode = _Field[Mode | None](_word(Mode))
    steer_missed = _Field[bool]()
    steered_into = _Field[str | None](_optional)
    wake = _Field[bool]()
    deliver_at = _Field[datetime | None](_time)
    expires_at = _Field[datetime | None](_time)
    deadline = _Field[datetime | None](_time)
    cause = _Field[str | None](_optional)
    room = _Field[str | None](_optional)
    copies = _Field[list[str]](lambda proto, _: list(proto.copies))
    option = _Field[str | None](_optional)
    trace_parent = _Field[str | None](_optional)
    trace_state = _Field[str | None](_optional)
    interruption = _Field[Interruption | None](_interruption)
    erased = _Field[bool]()

    def __init__(self, proto: pb.Message, body: Any = None) -> None:
        self._proto = proto
        self._body = body  # A receipt has none on the wire, so the sender supplies it.

    @property
    def body(self) -> Any:
        """What was sent: `str`, `bytes`, a JSON value, or a protobuf (`Any`, if it is unknown)."""
        if self._body is None:
            self._body = decode_body(self._proto.body)
        return self._body

    @property
    def text(self) -> str:
        """The body as text. Bytes are read as UTF-8."""
        return as_text(self.body)

    @property
    def age(self) -> float:
        """How many seconds it has waited, or had waited when it was delivered or ended.

        For a turn's `message` and `results`, it is how old they were when that turn was granted.
        """
        if self._proto.HasField("age"):
            return from_duration(self._proto.age)
        # A message in a transcript has no state, and must read the same at any time.
        if not (self._proto.state and self._proto.HasField("enqueued_at")):
            return 0.0
        until = self.delivered_at or datetime.now(UTC)
        return max(0.0, (until - self.enqueued_at).total_seconds())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self._timeless() == other._timeless()

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        ending = f" outcome={self.outcome} error={self.error!r}" if self.outcome else ""
        route = f"{self.sender} -> {self.to}"
        return f"<Message {self.id} {self.kind} {route} {self.state}{ending} {self.text[:60]!r}>"

    def _timeless(self) -> pb.Message:
        """Two reads of a message that nothing has touched differ only in its age."""
        proto = pb.Message()
        proto.CopyFrom(self._proto)
        proto.ClearField("age")
        return proto


class Identified(Protocol):
    @property
    def id(self) -> str: ...


def id_of(record: str | Message | Identified) -> str:
    """The id of a message or a confirmation, or the id itself."""
    id = getattr(record, "id", record)
    if not isinstance(id, str):
        raise TypeError(f"expected an id, a message or a confirmation, not {type(record).__name__}")
    return id


def project_of(id: str) -> str:
    return id.rpartition(":")[0]


def by_project(ids: Iterable[str]) -> defaultdict[str, list[str]]:
    projects = defaultdict(list)
    for id in ids:
        projects[project_of(id)].append(id)
    return projects
