"""Projects' present figures, counted from queue depths so that they cover stored mail too."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, product
from typing import TypeVar

from turnwire_actors.context import Context
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail import message as places
from turnwire_actors.mail.message import Message
from turnwire_actors.supervisor.queries import hold_mark, holds_back, is_held, project_holds
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT
from turnwire_actors.turn_owner.queries import due, passing_requests
from turnwire_api import v1 as pb

T = TypeVar("T")

_PAGE = 256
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
    due_age: dict[pb.Lane, float] = field(default_factory=dict)
    """Of the oldest queued message that does not wait for a retry's time."""
    messages: Counter[tuple[int, pb.DeliveryState]] = field(default_factory=Counter)
    turns: Counter[str] = field(default_factory=Counter)
    """Live turns: starting, running or waiting."""
    due: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By project and agent: the sessions whose next turn waits for a worker or a policy."""
    confirmations: int = 0
    confirmation_age: float = 0.0
    questions: int = 0
    question_age: float = 0.0
    holds: Counter[str] = field(default_factory=Counter)
    """By scope: project or session."""
    deferred: int = 0
    stopped: int = 0
    outbox: Counter[str] = field(default_factory=Counter)
    """Parcels, by destination: project or link."""
    outbox_age: dict[str, float] = field(default_factory=dict)

    def add_project(self, context: Context) -> Steps[None]:
        messages = context.messages
        for kind, state in product(pb.Kind.values(), delivery.TRANSITIONS):
            count = messages.census[kind][state]
            self.messages[kind, state] += count
            if state == delivery.SCHEDULED:
                lane = pb.LANE_WORK if kind == pb.KIND_REPLY_REQUIRED else pb.LANE_AMBIENT
                self._add_queue(lane, state, count, 0.0)
        for some in _pages(list(messages.resident.values())):
            for message in some:
                if message.queue == places.IN_HAND and message.state in delivery.WAITING:
                    self._add_in_hand(context, message)
            yield from context.pace(len(some) // 8)
        for number, turn in list(context.leases.turns.items()):
            starting, waiting = (
                turn.state == pb.TURN_STATE_STARTING,
                number in context.waits.by_turn,
            )
            self.turns["starting" if starting else "waiting" if waiting else "running"] += 1
            yield from context.pace()
        for (destination, _), parcels in context.outbox.lanes.items():
            to = "link" if "@" in destination else "project"
            age = context.now - next(iter(parcels.values())).at
            self.outbox[to] += len(parcels)
            self.outbox_age[to] = max(age, self.outbox_age.get(to, 0.0))
        in_force = context.holds.in_force
        self.holds["project"] += PROJECT in in_force
        self.holds["session"] += len(in_force) - (PROJECT in in_force) - (EVERYWHERE in in_force)
        has_tree_hold = False
        for holds in _pages(list(in_force.values())):
            has_tree_hold |= any(hold.tree for hold in holds)
            yield from context.pace(len(holds) // 64)
        for to in list(messages.queues.mailboxes):
            yield from self._add_mailbox(context, to, has_tree_hold)
        for name in list(context.to_recover):
            self._add_session(context, name)
            yield from context.pace()
        for agent in [agent for agent, sessions in context.ready.items() if agent and sessions]:
            yield from self._add_due(context, agent, has_tree_hold)

    def _add_due(self, context: Context, agent: str, has_tree_hold: bool) -> Steps[None]:
        """One that is not in memory is listed for its queued mail, which only a hold stops."""
        for name in list(context.ready[agent]):
            if name not in context.ready[agent]:
                continue
            if actors := context.loaded.get(name):
                is_due = due(context, actors, context.now) is not None
            else:
                is_due = not _is_covered(context, name, has_tree_hold)
            if is_due:
                self.due[context.name, agent] += 1
            yield from context.pace()

    def _add_in_hand(self, context: Context, message: Message) -> None:
        """What waits for people is counted apart, and raises no queue's age."""
        age = context.now - message.enqueued_at
        if message.is_question:
            self.messages[message.kind, message.state] -= 1  # The census has it as a confirmation.
            self.questions += 1
            self.question_age = max(self.question_age, age)
        elif message.kind == pb.KIND_CONFIRMATION:
            self.confirmations += 1
            self.confirmation_age = max(self.confirmation_age, age)
        elif is_held(context, message):
            self._add_held(message.kind, message.lane, 1, age)
        else:
            self._add_queue(message.lane, message.state, 1, age, _backs_off(context, message.to))

    def _add_session(self, context: Context, name: str) -> None:
        if actors := context.find(name):
            self.deferred += sum(bool(work.deferred) for work in actors.owner.pending)
            self.stopped += actors.owner.stopped and not actors.session.archived

    def _add_mailbox(self, context: Context, to: str, has_tree_hold: bool) -> Steps[None]:
        queues, backs_off = context.messages.queues, _backs_off(context, to)
        for place, lane in _LANES.items():
            if not (depth := queues.depth(to, place)):
                continue
            age, state = context.now - queues.oldest(to, place), queues.state(to, place)
            # Only a plain mailbox has queued ambient mail, and no hold stops that.
            is_due = state == delivery.QUEUED and lane != pb.LANE_AMBIENT
            if not (is_due and _is_covered(context, to, has_tree_hold)):
                self._add_queue(lane, state, depth, age, backs_off)
                continue
            passing = yield from self._add_passing(context, to, place, lane)
            if depth > len(passing):
                if passing and (
                    first := next(
                        (m for m in queues.scan(to, [place]) if m.number not in passing), None
                    )
                ):
                    age = context.now - first.enqueued_at
                kind = pb.KIND_TERMINAL if place == places.RESULTS else pb.KIND_REPLY_REQUIRED
                self._add_held(kind, lane, depth - len(passing), age)
        yield from context.pace(2)

    def _add_passing(self, context: Context, to: str, place: int, lane: pb.Lane) -> Steps[set[int]]:
        """Counts the mail of a held queue that a later human request lets through."""
        passing: set[int] = set()

        def later(after: int) -> Iterable[Message]:
            actors = context.loaded.get(to)
            wide = max([context.supervisor.boot, *(hold.mark for hold in project_holds(context))])
            mark = hold_mark(context, actors) if actors else wide
            if place == places.WORK:
                return (
                    passing_requests(context, actors, mark, after)
                    if actors and actors.owner.exempt
                    else ()
                )
            return context.messages.queues.scan(to, [place], max(after, mark))

        after = 0
        while some := list(islice(later(after), _PAGE // 4)):
            for message in some:
                if message.queue == place and not is_held(context, message):
                    passing.add(message.number)
                    age = context.now - message.enqueued_at
                    self._add_queue(lane, delivery.QUEUED, 1, age, _backs_off(context, to))
            after = some[-1].number
            yield from context.pace(len(some))
        return passing

    def _add_queue(
        self,
        lane: pb.Lane,
        state: pb.DeliveryState,
        depth: int,
        age: float,
        backs_off: bool = False,
    ) -> None:
        self.depth[lane, state] += depth
        if state == delivery.QUEUED and not backs_off:
            self.due_age[lane] = max(age, self.due_age.get(lane, 0.0))
        self.oldest_age[lane, state] = max(age, self.oldest_age.get((lane, state), 0.0))

    def _add_held(self, kind: pb.Kind, lane: pb.Lane, depth: int, age: float) -> None:
        """The census has it as queued, which is how it is stored."""
        self.messages[kind, delivery.QUEUED] -= depth
        self.messages[kind, delivery.HELD] += depth
        self._add_queue(lane, delivery.HELD, depth, age)


def count_project(context: Context, gauges: Gauges) -> Steps[None]:
    return gauges.add_project(context)


def _pages(many: list[T]) -> Iterator[list[T]]:
    return (many[start : start + _PAGE] for start in range(0, len(many), _PAGE))


def _backs_off(context: Context, to: str) -> bool:
    """Whether a session's mail waits behind a retry whose time has not come."""
    actors = context.find(to) if to in context.to_recover else None
    pending = actors.owner.pending if actors and not actors.owner.turn else ()
    return any(work.not_before > context.now for work in pending)


def _is_covered(context: Context, to: str, has_tree_hold: bool) -> bool:
    """Whether a mailbox is held. It does not load a session that is as most are."""
    holds, is_wide = context.holds, bool(project_holds(context))
    is_named = (
        to in holds.in_force or keys.cancel_hold(to) in holds.in_force or to in holds.exceptions
    )
    # A stopped session is in memory. So is a plain mailbox, unless it is listed as unserved.
    may_differ = to in context.ready.get("", ()) if is_wide else has_tree_hold
    if may_differ or is_named or to in context.loaded:
        return holds_back(context, context.actors(to), 0)
    return is_wide
