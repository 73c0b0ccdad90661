"""What a Session stores."""

from collections import deque
from dataclasses import dataclass, field


@dataclass(slots=True)
class WakeGroup:
    """Results of these requests wake nobody until `missing` more of them have ended."""

    scope: int
    requests: tuple[int, ...]
    missing: int


@dataclass(slots=True)
class Session:
    key: str
    agent: str = ""
    model: str = ""
    permissions: tuple[str, ...] = ()
    ceiling: tuple[str, ...] = ()
    worktree: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    ancestors: tuple[str, ...] = ()
    """From the root down to the parent."""
    generation: int = 1
    created_at: float = 0.0
    archived: bool = False
    state_turn: int = 0
    """The turn whose saved state is in effect."""
    sent_requests: list[int] = field(default_factory=list)
    """Open requests that it sent from a turn, with a wake, or to a child."""
    children: dict[str, int] = field(default_factory=dict)
    """Its live children, and how many delegations each has open."""
    far_children: tuple[str, ...] = ()
    """Its children in other projects: the live ones, and the latest of the rest."""
    confirmations: list[int] = field(default_factory=list)
    """Its open confirmations and questions."""
    groups: list[WakeGroup] = field(default_factory=list)
    owner: str = ""
    """The `Caller.owner` of the own token that created it, if one did."""
    first_number: int = 0
    """The project's latest number at its creation. No message up to that one is its own."""
    first_position: int = 0
    """Entries and positions up to this one are those of a deleted session of its name."""
    deleted_generation: int = 0
    """The last generation of that deleted session, or 0 if there was none."""
    deleted_at: float = 0.0
    """When that session was deleted."""
    deleting: bool = False
    """It is archived, and is being erased."""
    question_count: int = 0
    """How many of `confirmations` are questions."""
    alarm_count: int = 0
    """How many of `sent_requests` are alarms."""

    @property
    def parent(self) -> str:
        return self.ancestors[-1] if self.ancestors else ""


@dataclass(slots=True)
class SavedState:
    key: str
    """The number of the turn that saved it."""
    body: bytes


@dataclass(slots=True)
class OldState:
    """Lets a deletion find a `SavedState` that no turn of its session may lead to any more."""

    key: str


@dataclass(slots=True)
class DeletedName:
    """All that is kept for good of a deleted session, so that its successor can differ from it."""

    key: str
    """A hash of its name."""
    generation: int
    at: float


@dataclass(slots=True)
class Unnamed:
    key: str
    """Its delegation's number, padded so that the oldest comes first."""
    session: str
    created_at: float


@dataclass(slots=True)
class Descendant:
    """One for each of a session's ancestors in its project, so that a tree is a range of keys."""

    key: str


@dataclass(slots=True)
class Sent:
    """What a Session needs to know of an open request or confirmation without reading it."""

    scope: int
    to: str
    wakes: bool
    is_job: bool
    is_delegation: bool
    is_confirmation: bool
    is_live: bool
    """A confirmation or a question without a key, which ends with its turn."""
    is_alarm: bool


@dataclass(slots=True)
class Sweep:
    """What a deletion keeps in memory, so that one search of the project serves its whole tree.

    After a crash or a move it begins again, with the sessions that remain.
    """

    mail_after: int
    """The mail of every member has been erased up to this number."""
    members: dict[str, int] = field(default_factory=dict)
    """The stopped sessions that have yet to be removed, each with its `first_number`."""
    stopped_up_to: str = ""
    has_stopped_all: bool = False
    ending: deque[str] = field(default_factory=deque)
    """The members whose work may not have ended."""
    rooms_after: str = ""
    has_left_rooms: bool = False

    def has(self, session: Session) -> bool:
        return self.members.get(session.key) == session.first_number

    def add(self, session: Session) -> None:
        """The searches go back for a new member, since they have passed over what is its own."""
        self.members[session.key] = session.first_number
        self.ending.append(session.key)
        self.mail_after = min(self.mail_after, session.first_number)
        self.rooms_after, self.has_left_rooms = "", False
