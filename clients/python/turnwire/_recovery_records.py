"""Frozen snapshots of holds and of the recovery preview."""

from dataclasses import dataclass
from datetime import datetime

from turnwire._enums import DeliveryState, HoldAction, ItemKind, Outcome, Trigger


@dataclass(frozen=True, slots=True)
class Scope:
    session: str | None
    project: str | None
    all: bool


@dataclass(frozen=True, slots=True)
class HoldRecord:
    """Who did what to a scope, and when."""

    action: HoldAction
    scope: Scope
    by: str
    at: datetime
    reason: str | None
    tree: bool
    count: int


@dataclass(frozen=True, slots=True)
class Item:
    """Something that can start a turn."""

    id: str
    kind: ItemKind
    session: str
    sender: str | None
    message_id: str | None
    turn_id: str | None
    at: datetime | None
    held: bool
    deferred: bool
    detail: str | None


@dataclass(frozen=True, slots=True)
class Delegation:
    message_id: str
    parent: str
    child: str
    link: str | None
    state: DeliveryState | None
    outcome: Outcome | None
    result_state: DeliveryState | None


@dataclass(frozen=True, slots=True)
class Continuation:
    enabled: bool
    source: str
    candidate_turn_id: str | None
    candidates: list[Item]
    prepared: list[Item]


@dataclass(frozen=True, slots=True)
class PredictedTurn:
    session: str
    trigger: Trigger
    message_id: str | None


@dataclass(frozen=True, slots=True)
class Recovery:
    """What a restart would start, if no worker re-attached."""

    evaluated_at: datetime
    event_sequence: int
    server_version: str
    offers: list[Item]
    children: list[Delegation]
    continuation: Continuation
    queued: list[Item]
    deferred: list[Item]
    timers: list[Item]
    held: list[Item]
    would_start_turn_on_restart: bool
    complete: bool
    errors: list[str]
    turns: list[PredictedTurn]
    holds: list[HoldRecord]


@dataclass(frozen=True, slots=True)
class HoldStatus:
    holds: list[HoldRecord]
    exceptions: list[HoldRecord]
    items: list[Item]
    history: list[HoldRecord]
    complete: bool
    errors: list[str]


@dataclass(frozen=True, slots=True)
class Release:
    """A release, and the holds that are still in force in its scope."""

    record: HoldRecord
    remaining: list[HoldRecord]


@dataclass(frozen=True, slots=True)
class ContinuationSetting:
    project: str | None
    agent: str | None
    enabled: bool


@dataclass(frozen=True, slots=True)
class ContinuationSettings:
    settings: list[ContinuationSetting]
    default_enabled: bool
