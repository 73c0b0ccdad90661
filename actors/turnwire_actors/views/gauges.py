"""Projects' present figures, counted from queue depths so that they cover cold mail too."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import NamedTuple, TypeAlias

from turnwire_actors.context import Context
from turnwire_actors.mail import delivery
from turnwire_actors.mail import message as places
from turnwire_actors.mail.message import Message
from turnwire_actors.supervisor.queries import holds_back, is_held, project_holds
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT
from turnwire_api import v1 as pb

Step: TypeAlias = Callable[["Context"], list["Step"]]
"""Counts a bounded part of a project, and returns the steps that remain."""

ITEMS_PER_STEP = 100

_LANES = {
    places.RESULTS: pb.LANE_RESPONSE,
    places.REPLIES: pb.LANE_RESPONSE,
    places.HUMAN: pb.LANE_WORK,
    places.WORK: pb.LANE_WORK,
    places.AMBIENT: pb.LANE_AMBIENT,
    places.STALE: pb.LANE_AMBIENT,
}


@dataclass(slots=True)
class Gauges:
    depth: Counter[tuple[pb.Lane, pb.DeliveryState]] = field(default_factory=Counter)
    oldest_age: dict[tuple[pb.Lane, pb.DeliveryState], float] = field(default_factory=dict)
    messages: Counter[tuple[int, pb.DeliveryState]] = field(default_factory=Counter)
    turns: Counter[str] = field(default_factory=Counter)
    """Live turns: starting, running or waiting."""
    confirmations: int = 0
    confirmation_age: float = 0.0
    holds: Counter[str] = field(default_factory=Counter)
    """By scope: project or session."""
    deferred: int = 0
    stopped: int = 0
    outbox: Counter[str] = field(default_factory=Counter)
    """Parcels, by destination: project or link."""
    outbox_age: dict[str, float] = field(default_factory=dict)

    def add_project(self, context: Context) -> list[Step]:
        """The first step."""
        messages = context.messages
        for kind, state in product(pb.Kind.values(), delivery.TRANSITIONS):
            count = messages.census[kind][state]
            self.messages[kind, state] += count
            if state == delivery.SCHEDULED:
                lane = pb.LANE_WORK if kind == pb.KIND_REPLY_REQUIRED else pb.LANE_AMBIENT
                self._add_queue(lane, state, count, 0.0)
        for message in [m for m in messages.resident.values() if m.queue == places.IN_HAND]:
            if message.state in delivery.WAITING:
                self._add_in_hand(context, message)
        for number, turn in context.leases.turns.items():
            starting = turn.state == pb.TURN_STATE_STARTING
            waiting = number in context.waits.by_turn
            self.turns["starting" if starting else "waiting" if waiting else "running"] += 1
        for (destination, _), parcels in context.outbox.lanes.items():
            to = "link" if "@" in destination else "project"
            age = context.now - next(iter(parcels.values())).at
            self.outbox[to] += len(parcels)
            self.outbox_age[to] = max(age, self.outbox_age.get(to, 0.0))
        for scope in context.supervisor.holds.keys() - {EVERYWHERE}:
            self.holds["project" if scope == PROJECT else "session"] += 1
        add_mailbox = partial(self._add_mailbox, _Holds.of(context))
        return [
            *_in_steps(add_mailbox, list(messages.queues.mailboxes)),
            *_in_steps(self._add_session, list(context.to_recover)),
        ]

    def _add_in_hand(self, context: Context, message: Message) -> None:
        """Confirmations wait for people, so they are counted apart and raise no queue's age."""
        age = context.now - message.enqueued_at
        if message.kind == pb.KIND_CONFIRMATION:
            self.confirmations += 1
            self.confirmation_age = max(self.confirmation_age, age)
        elif is_held(context, message):
            self._add_held(message.kind, message.lane, 1, age)
        else:
            self._add_queue(message.lane, message.state, 1, age)

    def _add_session(self, context: Context, name: str) -> None:
        if actors := context.find(name):
            self.deferred += sum(bool(work.deferred) for work in actors.owner.pending)
            self.stopped += actors.owner.stopped and not actors.session.archived

    def _add_mailbox(self, holds: _Holds, context: Context, to: str) -> None:
        queues = context.messages.queues
        for place, lane in _LANES.items():
            if not (depth := queues.depth(to, place)):
                continue
            age, state = context.now - queues.oldest(to, place), queues.state(to, place)
            # Only a plain mailbox has queued ambient mail, and no hold stops that.
            is_due = state == delivery.QUEUED and lane != pb.LANE_AMBIENT
            if not (is_due and holds.cover(context, to)):
                self._add_queue(lane, state, depth, age)
                continue
            exempt = _exempt(context, to, place)
            for message in exempt:
                self._add_queue(lane, state, 1, context.now - message.enqueued_at)
            if depth > len(exempt):
                if exempt:
                    first = next(m for m in queues.scan(to, [place]) if m not in exempt)
                    age = context.now - first.enqueued_at
                kind = pb.KIND_TERMINAL if place == places.RESULTS else pb.KIND_REPLY_REQUIRED
                self._add_held(kind, lane, depth - len(exempt), age)

    def _add_queue(self, lane: pb.Lane, state: pb.DeliveryState, depth: int, age: float) -> None:
        self.depth[lane, state] += depth
        self.oldest_age[lane, state] = max(age, self.oldest_age.get((lane, state), 0.0))

    def _add_held(self, kind: pb.Kind, lane: pb.Lane, depth: int, age: float) -> None:
        """The census has it as queued, which is how it is stored."""
        self.messages[kind, delivery.QUEUED] -= depth
        self.messages[kind, delivery.HELD] += depth
        self._add_queue(lane, delivery.HELD, depth, age)


def _in_steps(add: Callable[[Context, str], None], names: list[str]) -> Iterator[Step]:
    def step(start: int, context: Context) -> list[Step]:
        for name in names[start : start + ITEMS_PER_STEP]:
            add(context, name)
        return []

    return (partial(step, start) for start in range(0, len(names), ITEMS_PER_STEP))


class _Holds(NamedTuple):
    """Tells which mailboxes are held, without loading the sessions that are as most are."""

    wide: bool
    tree: bool
    named: set[str]

    @classmethod
    def of(cls, context: Context) -> _Holds:
        holds = context.supervisor.holds.values()
        named = {*(hold.scope for hold in holds), *context.supervisor.exceptions}
        return cls(bool(project_holds(context)), any(hold.tree for hold in holds), named)

    def cover(self, context: Context, to: str) -> bool:
        # A stopped session is in memory. So is a plain mailbox, unless it is listed as unserved.
        may_differ = to in context.ready.get("", ()) if self.wide else self.tree
        if may_differ or to in self.named or to in context.loaded:
            return holds_back(context, context.actors(to), 0)
        return self.wide


def _exempt(context: Context, to: str, place: int) -> set[Message]:
    """The mail of a held queue that a later human request lets through."""
    messages = context.messages
    if place == places.RESULTS:
        mail = list(messages.queues.scan(to, [place]))  # `open_requests` bounds them.
    else:
        actors = context.loaded.get(to)
        mail = list(filter(None, map(messages.find, actors.owner.exempt))) if actors else []
    return {message for message in mail if message.queue == place and not is_held(context, message)}
