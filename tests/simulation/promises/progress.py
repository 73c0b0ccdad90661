"""What must be gone once the faults have stopped, and everyone has done their part."""

from tests.simulation.calls import WAITS
from turnwire_actors.mail.message import DONE, PARKED_QUEUES
from turnwire_actors.supervisor.state import Supervision


def unfinished(world):
    mirror = world.mirror
    found = [f"#{op.number} {op.name} has no answer" for op in world.open if op.name in WAITS]
    found += (f"the intent {intent.signal} is still stored" for intent in mirror.intents)
    for id, message in mirror.messages.items():
        session = mirror.sessions.get(message.to)
        may_park = session and session.agent and not session.archived
        if message.queue != DONE and not (may_park and message.queue in PARKED_QUEUES):
            found.append(f"{id} to {message.to} is stuck in queue {message.queue}")
    for name, session in mirror.sessions.items():
        owner, supervision = mirror.owners.get(name), mirror.records[Supervision].get(name)
        left = {
            "a turn": owner and owner.turn,
            "pending work": owner and owner.pending,
            "reports": supervision and supervision.reports,
            "errands": session.sent_requests or session.children or session.groups,
            "confirmations": session.confirmations,
        }
        found += (f"{name} still has {what}" for what, has in left.items() if has)
    for name, project in world.contexts.items():
        deliveries = project.receivers.holder or project.messages.packed.in_hand
        if project.outbox.lanes or project.leases.slots or deliveries:
            found.append(f"{name} still has parcels, slots or deliveries")
    return found
