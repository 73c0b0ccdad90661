"""Brings a project back from its store, or from a pause of the server."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import AMBIENT, IN_HAND, OPEN
from turnwire_actors.peer_mailbox.filing import enqueue
from turnwire_actors.peer_mailbox.leases import extend_delivery_leases
from turnwire_actors.session_actors import RecoveryMarker
from turnwire_actors.supervisor.holds import note_restart, reconsider_all
from turnwire_actors.supervisor.timers import watch_timers
from turnwire_actors.turn_owner.leases import extend_turn_leases, resume


def recover(context: Context, restart: bool) -> None:
    """Rebuilds what is not stored. Without `restart`, the server has been running all along."""
    context.messages.load()
    context.outbox.load()
    context.to_recover.update(marker.key for marker in context.records.stored(RecoveryMarker))
    if restart and context.founded:
        note_restart(context)
    for actors in map(context.actors, sorted(context.to_recover)):
        resume(context, actors, restart)
        watch_timers(context, actors)
        if restart:
            context.unmark_for_recovery(actors)
    for message in list(context.messages.resident.values()):
        if message.queue == IN_HAND and message.state == delivery.DELIVERED:
            mailbox = context.find(message.to)
            if mailbox and not mailbox.session.agent:
                enqueue(context, mailbox, message)  # Its receiver's stream is gone.
    queues = context.messages.queues
    for to in queues.mailboxes:
        if queues.depth(to, AMBIENT) and queues.state(to, AMBIENT) == delivery.QUEUED:
            context.ready[""].setdefault(to, context.now)
        if "@" in to and queues.depth(to, OPEN):  # The far end may have lost these meanwhile.
            context.changes.destinations.add(resolve(to, "").place)
    reconsider_all(context)


def extend_leases(context: Context) -> None:
    """After the server itself was frozen, or its clock jumped, nobody could have renewed."""
    extend_turn_leases(context)
    extend_delivery_leases(context)
