"""What the Supervisor stores."""

from dataclasses import dataclass, field

from turnwire_api import v1 as pb

EVERYWHERE = "*"
PROJECT = "."


@dataclass(slots=True)
class Hold:
    """A hold, or another action on a scope."""

    action: pb.HoldAction
    scope: str
    """EVERYWHERE, PROJECT, or a session."""
    by: str
    at: float
    reason: str = ""
    tree: bool = False
    mark: int = 0
    """Its place among the project's messages: numbers order them, since clocks can jump."""
    count: int = 0


@dataclass(slots=True)
class Globals:
    """Settings of the whole server. Each project keeps the latest version that it has applied."""

    key: str = ""
    version: int = 0
    hold: Hold | None = None
    continuation: dict[str, bool] = field(default_factory=dict)
    """By agent; "" is for all."""


@dataclass(slots=True)
class Supervisor:
    key: str = ""
    boot: int = 0
    """The mark of the latest restart."""
    boot_at: float = 0.0
    holds: dict[str, Hold] = field(default_factory=dict)
    exceptions: dict[str, Hold] = field(default_factory=dict)
    history: list[Hold] = field(default_factory=list)
    continuation: dict[str, bool] = field(default_factory=dict)
    """By agent; "" is for all."""
    globals: Globals | None = None
    clock_at: float = 0.0
    """The time of a recent commit. A restart that reads an earlier time knows of a step back."""


@dataclass(slots=True)
class Timer:
    generation: int
    due: float
    interval: float = 0.0
    text: str = ""


@dataclass(slots=True)
class Report:
    number: int
    kind: pb.ReportKind
    session: str
    batch: str = ""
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
    """How the delegations of the open batch have ended so far."""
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
