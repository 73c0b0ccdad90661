"""Brings a project back from its store, or from a pause of the server."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.intents import Intent
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import AMBIENT, IN_HAND, OPEN
from turnwire_actors.mail.outbox import Parcel
from turnwire_actors.peer_mailbox.filing import enqueue
from turnwire_actors.session.creation import index
from turnwire_actors.session.sent_requests import index_sent
from turnwire_actors.session.state import Session
from turnwire_actors.session_actors import RecoveryMarker
from turnwire_actors.supervisor.holds import load_holds, note_restart, reconsider
from turnwire_actors.supervisor.timers import watch_timers
from turnwire_actors.turn_owner.leases import resume
from turnwire_api import internal as signals

_UNMARKED_PER_RESTART = 1000
"""The other markers that have outlived their reason go when their sessions leave memory."""


def recover(context: Context, restart: bool) -> None:
    """Rebuilds what is not stored. Without `restart`, the server has been running all along."""
    context.messages.load()
    context.outbox.load(context.records.stored(Parcel))
    load_holds(context)
    for intent in context.records.stored(Intent):
        context.intents.add(intent, getattr(signals, intent.signal).FromString(intent.content))
    if not context.counters.has_descendants:
        for session in context.records.stored(Session):
            index(context, session)
        context.counters.has_descendants = True
        context.records.put(context.counters)
    if restart and context.founded:
        note_restart(context)
    for marker in context.records.stored(RecoveryMarker):
        context.to_recover[marker.key] = None
    for actors in map(context.actors, list(context.to_recover)):
        index_sent(context, actors)
        resume(context, actors, restart)
        watch_timers(context, actors)
        if restart and context.changes.count < _UNMARKED_PER_RESTART:
            context.unmark_for_recovery(actors)
    for message in list(context.messages.resident.values()):
        context.reader.pause()
        if message.queue == IN_HAND and message.state == delivery.DELIVERED:
            mailbox = context.find(message.to)
            if mailbox and not mailbox.session.agent:
                enqueue(context, mailbox, message)  # Its receiver's stream is gone.
    queues = context.messages.queues
    for to in queues.mailboxes:
        context.reader.pause()
        if queues.depth(to, AMBIENT) and queues.state(to, AMBIENT) == delivery.QUEUED:
            context.ready[""].setdefault(to, context.now)
        if "@" in to and queues.depth(to, OPEN):  # The far end may have lost these meanwhile.
            context.changes.destinations.add(resolve(to, "").place)
    reconsider(context)
