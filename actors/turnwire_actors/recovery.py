"""Bringing a project back from its store, stopping it, and moving its clock."""

from __future__ import annotations

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.message import AMBIENT, IN_HAND, OPEN
from turnwire_actors.peer_mailbox.filing import enqueue
from turnwire_actors.project import Project
from turnwire_actors.seat import Marker
from turnwire_actors.session.errands import errands
from turnwire_actors.supervisor.continuation import continuation
from turnwire_actors.supervisor.holds import reconsider_all
from turnwire_actors.turn_owner.leases import grant_job_lease, grant_lease
from turnwire_actors.turn_owner.pending import watch_backoff
from turnwire_api import internal as signals


def recover(project: Project, *, restart: bool) -> None:
    """Rebuilds what is not stored. Without `restart`, the server has been running all along."""
    project.ledger.load()
    project.outbox.load()
    project.marked.update(marker.key for marker in project.records.stored(Marker))
    if restart and project.founded:
        project.supervisor.boot, project.supervisor.boot_at = project.next_number(), project.now
        project.records.put(project.supervisor)

    for seat in map(project.seat, sorted(project.marked)):
        if (turn := seat.owner.turn) and restart:
            turn.interrupted = True
            project.save(seat, seat.owner)
        if turn:
            grant_lease(project, seat, turn)
        for job in (errand for errand in errands(project, seat) if errand.terms.job_worker):
            grant_job_lease(project, job.number)
            if restart:
                job.terms.interrupted = True
                project.ledger.touch(job)
        for name, timer in seat.supervision.timers.items():
            project.timers.set((signals.TimerDue, seat.name, name), timer.due)
        watch_backoff(project, seat)
        if restart:
            project.unmark(seat)

    for message in list(project.ledger.resident.values()):
        if message.queue == IN_HAND and message.state == delivery.DELIVERED:
            mailbox = project.find(message.to)
            if mailbox and not mailbox.session.agent:
                enqueue(project, mailbox, message)  # Its receiver's stream is gone.
    queues = project.ledger.queues
    for to in queues.mailboxes:
        if queues.depth(to, AMBIENT) and queues.state(to, AMBIENT) == delivery.QUEUED:
            project.ready[""].setdefault(to, project.now)
        if "@" in to and queues.depth(to, OPEN):  # The far end may have lost these meanwhile.
            project.batch.destinations.add(resolve(to, "").place)
    reconsider_all(project)


def prepare_to_stop(project: Project) -> None:
    """Prepares the continuation of every live turn, in case its worker does not come back."""
    for seat in project.turns.values():
        assert seat.owner.turn
        seat.owner.turn.prepared = True
        seat.owner.turn.may_continue = continuation(project, seat.session.agent).enabled
        project.save(seat, seat.owner)


def extend_leases(project: Project) -> None:
    """After the server itself was frozen, or its clock jumped, nobody could have renewed."""
    for seat in list(project.turns.values()):
        assert seat.owner.turn
        grant_lease(project, seat, seat.owner.turn)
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
