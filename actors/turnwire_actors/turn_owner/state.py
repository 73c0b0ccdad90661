"""What a TurnOwner stores, and the states of a turn."""

import math
from dataclasses import dataclass, field

from turnwire_actors.supervisor.state import Report
from turnwire_api import v1 as pb

STARTING = pb.TURN_STATE_STARTING
RUNNING = pb.TURN_STATE_RUNNING
COMPLETED = pb.TURN_STATE_COMPLETED
YIELDED = pb.TURN_STATE_YIELDED
FAILED = pb.TURN_STATE_FAILED
CANCELLED = pb.TURN_STATE_CANCELLED
LOST = pb.TURN_STATE_LOST

TRANSITIONS: dict[pb.TurnState, set[pb.TurnState]] = {
    STARTING: {RUNNING, FAILED, CANCELLED, LOST},
    RUNNING: {COMPLETED, YIELDED, FAILED, CANCELLED, LOST},
}

CONTINUATION_OFF = "continuation is off"


@dataclass(slots=True)
class Work:
    """The reason for a turn. It outlives a lost turn, and passes to the retry."""

    number: int
    trigger: pb.Trigger
    scope: int
    """Groups the turns that share keys and results: a first turn, its retries and its wakes.

    It is the request's number or, without a request, the number of the first turn's work.
    """
    request: int = 0
    attempt: int = 1
    cause: str = ""
    human_request: int = 0
    human_request_at: float = 0.0
    note: str = ""
    reports: list[Report] = field(default_factory=list)
    approvals: tuple[int, ...] = ()
    """Confirmations whose approval a lost turn had received."""
    first_error: str = ""
    resumes: int = 0
    """The turn that it takes over from."""
    since: float = 0.0
    not_before: float = 0.0
    deferred: str = ""
    """Why it waits for a release."""
    released: bool = False
    first_trigger: pb.Trigger = pb.TRIGGER_UNSPECIFIED
    """Why it began. Only a continuation that 0.1.0 stored has none."""

    def __post_init__(self) -> None:
        if not self.first_trigger and self.trigger != pb.TRIGGER_CONTINUATION:
            self.first_trigger = self.trigger


@dataclass(slots=True)
class Turn:
    key: str
    number: int
    session: str
    epoch: int
    generation: int
    work: Work
    state: pb.TurnState
    worker: str
    steers: bool = False
    continues: bool = False
    previous: int = 0
    started_at: float = 0.0
    results: list[int] = field(default_factory=list)
    inbox: list[int] = field(default_factory=list)
    steering: list[int] = field(default_factory=list)
    """Requests that wait for its next boundary."""
    steered: list[int] = field(default_factory=list)
    last_call: str = ""
    """The request id of its latest Boundary or OpenInbox, and what that handed over."""
    last_given: tuple[int, ...] = ()
    cancelled: str = ""
    """Why it must stop."""
    interrupted: bool = False
    """Its worker has not been heard from since the latest restart."""
    prepared: bool = False
    """A graceful stop prepared its continuation, and found the setting to be `may_continue`."""
    may_continue: bool = False
    ended_at: float = 0.0
    ended_by_worker: bool = False
    error: str = ""
    result: bytes = b""
    state_turn: int = 0
    lease_until: float = 0.0
    """A renewal is not stored: a restart gives every lease a grace time instead."""
    recalled: tuple[int, ...] = ()
    """Confirmations that were already approved when it asked for them by key."""
    rearmed: tuple[int, ...] = ()
    """Results that it was granted as a retry and asked to be woken for. A yield requeues them."""
    granted: int = 0
    """How many of its `results` came with its grant. It took the others as it waited."""
    last_piece: int = 0
    """The highest number among the pieces of output that it has sent."""
    output_bytes: int = 0
    output_cut: bool = False
    """Its output has passed `turn_output_bytes`."""
    open_steps: dict[str, str] = field(default_factory=dict)
    """The keys of the steps that it has begun and not finished, each with that of its parent."""
    step_confirmations: dict[int, str] = field(default_factory=dict)
    """The confirmations that those steps have asked for, each with the key of its step."""
    handed_back: bool = False
    retried: bool = False


@dataclass(slots=True)
class Step:
    key: str
    attempt: int = 0
    """How many turns have begun it."""
    turn: int = 0
    """The latest of them, and the request id with which it did."""
    call: str = ""
    finished: bool = False
    result: bytes = b""
    approvals: tuple[int, ...] = ()
    """Confirmations whose approval it had received when it was cut off."""
    began: int = 0
    """The project's latest number when it first began."""
    requests: tuple[int, ...] = ()
    """Those sent since then, whose replies no turn had taken when it finished."""


@dataclass(slots=True)
class StepGroup:
    """Counts the steps of one scope of work, and lets retention find them."""

    key: str
    """The scope, padded."""
    session: str
    since: float
    count: int = 0


@dataclass(slots=True)
class TurnOwner:
    key: str
    epoch: int = 0
    """Also the count of turns started."""
    turn: Turn | None = None
    last_turn: int = 0
    last_worker: str = ""
    cause: str = ""
    pending: list[Work] = field(default_factory=list)
    next: list[int] = field(default_factory=list)
    """Requests that go before all else."""
    resuming_request: int = 0
    """The human request that lifted a cancel's hold, and is given what came meanwhile."""
    exempt: list[int] = field(default_factory=list)
    """Delegations that came during a hold, and may pass it."""
    human_streak: int = 0
    stopped: bool = False
    errors: tuple[str, ...] = ()
    lost_by: tuple[str, ...] = ()
    """The workers of its latest turns, if those were lost. The next turn prefers another."""

    @property
    def unfinished_work(self) -> list[Work]:
        return [self.turn.work, *self.pending] if self.turn else self.pending


@dataclass(frozen=True, slots=True)
class Worker:
    """A worker, as far as a grant depends on it."""

    id: str
    restores: bool = False
    steers: bool = False
    continues: bool = False


class Leases:
    """The live turns and jobs of a whole project. A restart rebuilds them."""

    def __init__(self) -> None:
        self.turns: dict[int, Turn] = {}
        self.slots: dict[str, set[int]] = {}
        """By worker: its turns that are not waiting."""
        self.running: dict[str, int] = {}
        """By agent: how many of its turns are not waiting."""
        self._agents: dict[int, str] = {}
        self.by_worker: dict[str, dict[int, Turn]] = {}
        self.jobs: dict[int, float] = {}
        self.silent_since: dict[int, float] = {}
        """For each turn that `continues`: when it last wrote output, waited or got its lease."""
        self.silence_reported: set[int] = set()
        self.forgiven_at = -math.inf
        """When the server last found that it could not have heard renewals. No lease ends within
        its length of that time."""

    def add(self, turn: Turn, agent: str) -> None:
        self.turns[turn.number] = self.by_worker.setdefault(turn.worker, {})[turn.number] = turn
        self._agents[turn.number] = agent

    def remove(self, turn: Turn) -> None:
        number, of_worker = turn.number, self.by_worker[turn.worker]
        self.free_slot(turn.worker, number)
        del self.turns[number], of_worker[number], self._agents[number]
        if not of_worker:
            del self.by_worker[turn.worker]
        if turn.continues:
            self.silent_since.pop(turn.number, None)
            self.silence_reported.discard(turn.number)

    def note_activity(self, turn: Turn, now: float) -> None:
        """Only a hosted agent's silence counts, since other handlers often write nothing at all."""
        if turn.continues and turn.number in self.turns:
            self.silent_since[turn.number] = now
            self.silence_reported.discard(turn.number)

    def take_slot(self, worker: str, turn: int) -> None:
        turns, agent = self.slots.setdefault(worker, set()), self._agents[turn]
        if turn not in turns:
            turns.add(turn)
            self.running[agent] = self.running.get(agent, 0) + 1

    def free_slot(self, worker: str, turn: int) -> None:
        turns, agent = self.slots.get(worker), self._agents[turn]
        if turns and turn in turns:
            turns.remove(turn)
            if not turns:
                del self.slots[worker]
            self.running[agent] -= 1
            if not self.running[agent]:
                del self.running[agent]
