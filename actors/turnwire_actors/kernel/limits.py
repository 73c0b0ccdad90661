"""Every limit and timing. Each is a setting of the same name."""

from dataclasses import dataclass

from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb

MIB = 1 << 20


@dataclass(frozen=True, slots=True)
class Limits:
    body_bytes: int = MIB
    state_bytes: int = 2 * MIB
    turn_output_bytes: int = 64 * MIB
    name_chars: int = 128
    text_chars: int = 16_384
    list_items: int = 256
    lane_messages: int = 1_000_000
    outbox_parcels: int = 100_000
    open_requests: int = 10_000
    open_confirmations: int = 1_000
    open_questions: int = 1_000
    open_steps: int = 1_000
    request_steps: int = 10_000
    queued_calls: int = 50_000
    open_waits: int = 100_000
    deferred_work: int = 256
    session_timers: int = 64
    room_members: int = 1_000
    subscriptions: int = 16
    projects: int = 10_000
    tree_depth: int = 8
    live_children: int = 64
    attempts: int = 3
    restart_budget: int = 10
    cause_turns: int = 200
    human_streak: int = 4
    resident_sessions: int = 10_000
    resident_messages: int = 50_000
    kept_events: int = 100_000
    metric_agents: int = 100
    lease_seconds: float = 10.0
    cancel_grace_seconds: float = 10.0
    backoff_seconds: float = 0.25
    max_backoff_seconds: float = 30.0
    restart_window_seconds: float = 300.0
    stall_seconds: float = 60.0
    min_interval_seconds: float = 0.1
    retention_seconds: float = 7 * 24 * 3600.0

    @property
    def silence_seconds(self) -> float:
        """How long the stream of whoever lost a lease stays open: more than one renewal's time."""
        return self.lease_seconds / 2

    def check(self, name: str, amount: float, what: str) -> None:
        """Refuses if `amount` of `what` is more than the limit `name`."""
        if amount > getattr(self, name):
            raise self.exceeded(name, f"{what} would be {amount}")

    def exceeded(self, name: str, cause: str) -> Refusal:
        value = getattr(self, name)
        message = f"{cause}, and the limit {name} is {value}"
        return Refusal(pb.REASON_LIMIT_EXCEEDED, message, limit=name, value=str(value))
