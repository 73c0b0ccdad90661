"""What the Supervisor stores, and the open waits, which are not stored."""

from dataclasses import dataclass, field

from turnwire_actors.kernel.changes import OpenCall
from turnwire_api import v1 as pb

EVERYWHERE = "*"
PROJECT = "."
UNSET = -1.0


@dataclass(slots=True)
class Hold:
    """A hold, a cancel's hold, a release or a discard. The history lists them all."""

    action: pb.HoldAction
    scope: str
    """EVERYWHERE, PROJECT, or a session."""
    by: str
    at: float
    reason: str = ""
    tree: bool = False
    mark: int = 0
    """A number from the project's counter. It orders the hold among messages, without a clock."""
    count: int = 0


@dataclass(slots=True)
class Policy:
    """Settings for the turns of one agent. A count of 0 is unset."""

    attempts: int = 0
    concurrency: int = 0
    cause_turns: int = 0
    backoff: float = UNSET
    max_backoff: float = UNSET


@dataclass(slots=True)
class Subscription:
    events: tuple[pb.Topic, ...] = ()
    projects: tuple[str, ...] = ()
    """Empty for every project of this server."""

    def covers(self, place: str) -> bool:
        return place in self.projects if self.projects else bool(place) and "@" not in place


@dataclass(slots=True)
class Globals:
    """Settings of the whole server. Each project keeps the latest version that it has applied."""

    key: str = ""
    version: int = 0
    hold: Hold | None = None
    continuation: dict[str, bool] = field(default_factory=dict)
    """By agent; "" is for all."""
    policies: dict[str, Policy] = field(default_factory=dict)
    subscriptions: dict[str, Subscription] = field(default_factory=dict)
    """By mailbox."""


@dataclass(slots=True)
class Supervisor:
    key: str = ""
    boot: int = 0
    """The mark of the latest restart."""
    boot_at: float = 0.0
    holds: dict[str, Hold] = field(default_factory=dict)
    exceptions: dict[str, Hold] = field(default_factory=dict)
    """Only storage format 1 has these two here. Loading moves each to a `StoredHold`."""
    history: list[Hold] = field(default_factory=list)
    continuation: dict[str, bool] = field(default_factory=dict)
    """By agent; "" is for all."""
    globals: Globals | None = None
    policies: dict[str, Policy] = field(default_factory=dict)


@dataclass(slots=True)
class StoredHold:
    key: str
    hold: Hold


@dataclass(slots=True)
class Holds:
    """By scope, each in order of mark."""

    in_force: dict[str, Hold] = field(default_factory=dict)
    exceptions: dict[str, Hold] = field(default_factory=dict)
    """Releases that exempt a scope from the wider holds that are older."""


@dataclass(slots=True)
class Timer:
    generation: int
    due: float
    interval: float = 0.0
    text: str = ""
    cron: str = ""
    timezone: str = ""


@dataclass(slots=True)
class Report:
    number: int
    kind: pb.ReportKind
    session: str
    group: str = ""
    """The parent whose children it is about. A takeover moves it."""
    text: str = ""
    name: str = ""
    at: float = 0.0


@dataclass(slots=True)
class Supervision:
    """The Supervisor's state for one session."""

    key: str
    supervisor: str = ""
    """Who is woken for this session's children. Empty until supervision is activated."""
    supervisor_generation: int = 0
    cancel_on_failure: bool = False
    outcomes: dict[str, int] = field(default_factory=dict)
    """How the delegations of the open child group have ended so far."""
    timers: dict[str, Timer] = field(default_factory=dict)
    reports: list[Report] = field(default_factory=list)
    """Those that will wake this session."""
    losses: tuple[float, ...] = ()
    stalled: bool = False
    orphans: list[Report] = field(default_factory=list)
    """Reports on its children whose supervisor is gone. A takeover gets them."""


@dataclass(slots=True)
class Cause:
    key: str
    turns: int = 0
    budget: int = 0
    """The highest `cause_turns` among the policies of its agents so far, or 0."""


@dataclass(slots=True, eq=False)
class Wait:
    call: OpenCall
    requests: tuple[int, ...]
    count: int
    since: float
    is_ask: bool
    session: str = ""
    turn: int = 0
    open: set[int] = field(default_factory=set)
    takes: frozenset[int] = frozenset()
    """The requests whose replies it consumes. For the others it is a pure read."""

    @property
    def missing(self) -> int:
        return self.count - (len(self.requests) - len(self.open))


class Waits:
    def __init__(self) -> None:
        self.by_call: dict[OpenCall, Wait] = {}
        self.by_request: dict[int, dict[Wait, None]] = {}
        self.by_turn: dict[int, dict[Wait, None]] = {}
        self.until_settled: dict[str, dict[OpenCall, None]] = {}
        self.settling: dict[OpenCall, str] = {}

    def is_taken(self, request: int) -> bool:
        """Whether this request's reply meets a wait that consumes it."""
        waits = self.by_request.get(request, ())
        return any(request in wait.takes and wait.missing == 1 for wait in waits)
