"""Whether the actors' memory is what loading the store afresh would give."""

from collections import Counter
from dataclasses import fields, replace
from operator import attrgetter

from tests.simulation.promises.check import Check
from turnwire_actors.mail.bundles import messages_of
from turnwire_actors.mail.message import DONE, IN_HAND, Message
from turnwire_actors.supervisor.state import Supervisor
from turnwire_api import internal

_stored_parts = attrgetter(*(f.name for f in fields(Message) if f.name not in ("body", "in_head")))


class Memory(Check):
    promise = "memory agrees with the store"

    def stepped(self):
        difference = next(differences(self.world), None)
        self.require(not difference, difference)


def differences(world):
    mirror, depths = world.mirror, Counter()
    projects = world.contexts
    in_memory = {name: _in_memory(context) for name, context in projects.items()}
    for id, stored in mirror.messages.items():
        if stored.queue != DONE and (context := projects.get(id.partition(":")[0])):
            if stored.queue != IN_HAND:
                depths[context.name, stored.to, stored.queue] += 1
            elif stored.number not in in_memory[context.name]:
                yield f"{id}, which is in hand and not in memory"
            if stored.due_at and (internal.MessageDue, stored.number) not in context.timers:
                yield f"{id}, which has no timer"
    for name, context in projects.items():
        for number, message in in_memory[name].items():
            stored = mirror.messages.get(f"{name}:m{number}")
            if not stored or _stored_parts(message) != _stored_parts(stored):
                yield f"{message}, stored as {stored}"
        for receiver in context.receivers.by_id.values():
            if _window_used(receiver) != _sizes_held(receiver):
                yield f"the window of the receiver {receiver.id}"
        for to, receiver in context.receivers.sole.items():
            is_open = not (mirror.sessions[to].agent or mirror.sessions[to].archived)
            if not is_open or context.receivers.by_session.get(to) != [receiver]:
                yield f"the sole receiver of {to}"
        for to, queues in context.messages.queues.mailboxes.items():
            for place, queue in enumerate(queues):
                if queue and queue.depth != depths.pop((name, to, place), 0):
                    yield f"the depth of queue {place} of {to}"
        if context.supervisor != mirror.records[Supervisor].get(name, context.supervisor):
            yield f"the supervisor of {name}"
        for actors in context.loaded.values():
            for state in (actors.session, actors.owner, actors.mailbox, actors.supervision):
                stored = mirror.records[type(state)].get(actors.name) or type(state)(actors.name)
                if state != stored and _lasting(state) != _lasting(stored):
                    yield f"{state}, stored as {stored}"
    yield from (f"the queue {queue}, which memory does not count" for queue in depths)


def _in_memory(context):
    packed = [one for stretch in context.messages.packed.in_hand for one in messages_of(stretch)]
    found = context.messages.resident | {message.number: message for message in packed}
    assert len(found) == len(context.messages.resident) + len(packed), "a message is there twice"
    return found


def _window_used(receiver):
    return receiver.load, sum(credit.bytes for credit in receiver.lanes.values())


def _sizes_held(receiver):
    packed = [one for lease in receiver.packed.values() for one in messages_of(lease.stretch)]
    sizes = [message.size for message in (*receiver.held, *packed)]
    return len(sizes), sum(sizes)


def _lasting(state):
    """Leaves out what is kept in memory alone, or tidied there, on purpose."""
    if hasattr(state, "turn"):
        turn = state.turn and replace(state.turn, lease_until=0.0)
        return replace(state, turn=turn, next=[], exempt=[])
    return replace(state, human_streak=0) if hasattr(state, "noticed") else state
