"""Bringing a project back from its store, stopping it, and moving its clock."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import AMBIENT, IN_HAND, OPEN
from turnwire_actors.peer_mailbox.filing import enqueue
from turnwire_actors.session.queries import sent_requests
from turnwire_actors.session_actors import RecoveryMarker
from turnwire_actors.supervisor.holds import reconsider_all
from turnwire_actors.supervisor.queries import continuation
from turnwire_actors.turn_owner.leases import grant_job_lease, grant_lease
from turnwire_actors.turn_owner.pending import watch_backoff
from turnwire_api import internal as signals


def recover(context: Context, restart: bool) -> None:
    """Rebuilds what is not stored. Without `restart`, the server has been running all along."""
    context.messages.load()
    context.outbox.load()
    context.to_recover.update(marker.key for marker in context.records.stored(RecoveryMarker))
    if restart and context.founded:
        context.supervisor.boot, context.supervisor.boot_at = context.next_number(), context.now
        context.records.put(context.supervisor)

    for actors in map(context.actors, sorted(context.to_recover)):
        if (turn := actors.owner.turn) and restart:
            turn.interrupted = True
            context.save(actors.owner)
        if turn:
            grant_lease(context, turn)
        for job in (sent for sent in sent_requests(context, actors) if sent.details.job_worker):
            grant_job_lease(context, job.number)
            if restart:
                job.details.interrupted = True
                context.messages.touch(job)
        for name, timer in actors.supervision.timers.items():
            context.timers.set((signals.TimerDue, actors.name, name), timer.due)
        watch_backoff(context, actors)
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


def prepare_to_stop(context: Context) -> None:
    """Prepares the continuation of every live turn, in case its worker does not come back."""
    for turn in context.leases.turns.values():
        actors = context.actors(turn.session)
        turn.prepared, turn.may_continue = True, continuation(context, actors.session.agent).enabled
        context.save(actors.owner)


def extend_leases(context: Context) -> None:
    """After the server itself was frozen, or its clock jumped, nobody could have renewed."""
    for turn in context.leases.turns.values():
        grant_lease(context, turn)
    for job in list(context.leases.jobs):
        grant_job_lease(context, job)
    until = context.now + context.limits.lease_seconds
    for receiver in context.receivers.by_id.values():
        receiver.held = dict.fromkeys(receiver.held, until)
        context.timers.set((signals.DeliveriesDue, receiver.id), until)
