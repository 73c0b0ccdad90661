"""A project's present figures, counted from queue depths so that they cover cold mail too."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel import message as places
from turnwire_actors.supervisor.holds import holds_back, is_held
from turnwire_actors.supervisor.state import EVERYWHERE
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project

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
    holds: int = 0
    deferred: int = 0
    outbox: Counter[str] = field(default_factory=Counter)
    """Parcels, by link; "" is for other projects of this server."""

    def add_queue(self, lane: pb.Lane, state: pb.DeliveryState, depth: int, age: float) -> None:
        self.depth[lane, state] += depth
        self.oldest_age[lane, state] = max(age, self.oldest_age.get((lane, state), 0.0))

    def show_as_held(self, kind: pb.Kind, count: int) -> None:
        self.messages[kind, delivery.QUEUED] -= count
        self.messages[kind, delivery.HELD] += count


def add_gauges(project: Project, gauges: Gauges) -> None:
    """Confirmations wait for people, so they are counted apart and raise no queue's age."""
    census = project.ledger.census
    for kind, state in product(pb.Kind.values(), delivery.TRANSITIONS):
        count = census[kind][state]
        if state != delivery.CONSUMED:
            gauges.messages[kind, state] += count
        if state == delivery.SCHEDULED:
            lane = pb.LANE_WORK if kind == pb.KIND_REPLY_REQUIRED else pb.LANE_AMBIENT
            gauges.add_queue(lane, state, count, 0.0)
    for to in list(project.ledger.queues.mailboxes):
        _add_mailbox(project, gauges, to)
    for message in list(project.ledger.resident.values()):
        if message.queue == places.IN_HAND and message.state in delivery.WAITING:
            age = project.now - message.enqueued_at
            if message.kind == pb.KIND_CONFIRMATION:
                gauges.confirmations += 1
                gauges.confirmation_age = max(gauges.confirmation_age, age)
            elif is_held(project, message):
                gauges.show_as_held(message.kind, 1)
                gauges.add_queue(message.lane, delivery.HELD, 1, age)
            else:
                gauges.add_queue(message.lane, message.state, 1, age)
    for number, seat in project.turns.items():
        starting = seat.owner.turn and seat.owner.turn.state == pb.TURN_STATE_STARTING
        waiting = number in project.waits.by_turn
        gauges.turns["starting" if starting else "waiting" if waiting else "running"] += 1
    for name in project.marked:
        gauges.deferred += sum(bool(work.deferred) for work in project.seat(name).owner.pending)
    for (destination, _), parcels in project.outbox.lanes.items():
        gauges.outbox[destination.partition("@")[2]] += len(parcels)
    gauges.holds += len(project.supervisor.holds.keys() - {EVERYWHERE})


def _add_mailbox(project: Project, gauges: Gauges, to: str) -> None:
    queues = project.ledger.queues
    for place, lane in _LANES.items():
        if not (depth := queues.depth(to, place)):
            continue
        oldest, state = queues.oldest(to, place), queues.state(to, place)
        if state == delivery.QUEUED and _is_all_held(project, to):
            state = delivery.HELD
            kind = pb.KIND_TERMINAL if place == places.RESULTS else pb.KIND_REPLY_REQUIRED
            gauges.show_as_held(kind, depth)
        gauges.add_queue(lane, state, depth, project.now - oldest)


def _is_all_held(project: Project, to: str) -> bool:
    # A stopped session is marked, so without a hold nothing need be loaded to tell.
    if not project.supervisor.holds and to not in project.marked:
        return False
    return holds_back(project, project.seat(to), 0)
