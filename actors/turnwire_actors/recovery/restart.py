"""Bringing a project back from its store, stopping it, and moving its clock."""

from __future__ import annotations

from turnwire_actors.kernel.address import resolve
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import AMBIENT, IN_HAND, OPEN
from turnwire_actors.peer_mailbox.filing import enqueue
from turnwire_actors.project import Project
from turnwire_actors.session.queries import sent_requests
from turnwire_actors.session_actors import RecoveryMarker
from turnwire_actors.supervisor.holds import reconsider_all
from turnwire_actors.supervisor.queries import continuation
from turnwire_actors.turn_owner.leases import grant_job_lease, grant_lease
from turnwire_actors.turn_owner.pending import watch_backoff
from turnwire_api import internal as signals


def recover(project: Project, *, restart: bool) -> None:
    """Rebuilds what is not stored. Without `restart`, the server has been running all along."""
    project.messages.load()
    project.outbox.load()
    project.to_recover.update(marker.key for marker in project.records.stored(RecoveryMarker))
    if restart and project.founded:
        project.supervisor.boot, project.supervisor.boot_at = project.next_number(), project.now
        project.records.put(project.supervisor)

    for actors in map(project.actors, sorted(project.to_recover)):
        if (turn := actors.owner.turn) and restart:
            turn.interrupted = True
            project.save(actors, actors.owner)
        if turn:
            grant_lease(project, actors, turn)
        for job in (sent for sent in sent_requests(project, actors) if sent.details.job_worker):
            grant_job_lease(project, job.number)
            if restart:
                job.details.interrupted = True
                project.messages.touch(job)
        for name, timer in actors.supervision.timers.items():
            project.timers.set((signals.TimerDue, actors.name, name), timer.due)
        watch_backoff(project, actors)
        if restart:
            project.unmark_for_recovery(actors)

    for message in list(project.messages.resident.values()):
        if message.queue == IN_HAND and message.state == delivery.DELIVERED:
            mailbox = project.find(message.to)
            if mailbox and not mailbox.session.agent:
                enqueue(project, mailbox, message)  # Its receiver's stream is gone.
    queues = project.messages.queues
    for to in queues.mailboxes:
        if queues.depth(to, AMBIENT) and queues.state(to, AMBIENT) == delivery.QUEUED:
            project.ready[""].setdefault(to, project.now)
        if "@" in to and queues.depth(to, OPEN):  # The far end may have lost these meanwhile.
            project.changes.destinations.add(resolve(to, "").place)
    reconsider_all(project)


def prepare_to_stop(project: Project) -> None:
    """Prepares the continuation of every live turn, in case its worker does not come back."""
    for actors in project.turns.values():
        assert actors.owner.turn
        actors.owner.turn.prepared = True
        actors.owner.turn.may_continue = continuation(project, actors.session.agent).enabled
        project.save(actors, actors.owner)


def extend_leases(project: Project) -> None:
    """After the server itself was frozen, or its clock jumped, nobody could have renewed."""
    for actors in list(project.turns.values()):
        assert actors.owner.turn
        grant_lease(project, actors, actors.owner.turn)
    for job in list(project.job_leases):
        grant_job_lease(project, job)
    until = project.now + project.limits.lease_seconds
    for receiver in project.receivers.by_id.values():
        receiver.held = dict.fromkeys(receiver.held, until)
        project.timers.set((signals.DeliveriesDue, receiver.id), until)


def fire_timer(project: Project) -> bool:
    """Runs the next timer that is due. Returns whether there was one."""
    signal = project.timers.pop(project.now)
    if signal is None:
        return False
    project.send(signal)
    project.drain()
    return True
