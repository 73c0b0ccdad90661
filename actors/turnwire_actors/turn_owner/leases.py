"""Leases of turns and background jobs. A lease measures liveness, never progress."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Message
from turnwire_actors.turn_owner.endings import lose, note_loss, notify_worker
from turnwire_actors.turn_owner.pending import keep
from turnwire_actors.turn_owner.state import Turn, Work
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


def grant_lease(project: Project, actors: SessionActors, turn: Turn) -> None:
    limits = project.limits
    seconds = limits.cancel_grace_seconds if turn.cancelled else limits.lease_seconds
    turn.lease_until = project.now + seconds
    project.turns[turn.number] = actors
    if turn.number not in project.waits.by_turn:
        project.take_slot(turn.worker, turn.number)
    project.timers.set((signals.LeaseDue, actors.name, turn.epoch), turn.lease_until)


def renew_turn(project: Project, number: int, worker: str) -> bool:
    actors = project.turns.get(number)
    turn = actors.owner.turn if actors else None
    if not actors or not turn or turn.worker != worker or turn.cancelled:
        return False
    turn.lease_until = project.now + project.limits.lease_seconds
    if turn.interrupted:
        turn.interrupted = turn.prepared = False
        project.save(actors, actors.owner)
    return True


def grant_job_lease(project: Project, job: int) -> None:
    until = project.job_leases[job] = project.now + project.limits.lease_seconds
    project.timers.set((signals.JobDue, job), until)


def renew_job(project: Project, number: int, worker: str) -> bool:
    job = project.messages.find(number) if number in project.job_leases else None
    if not job or not job.is_open or job.details.job_worker != worker:
        return False
    grant_job_lease(project, number)
    if job.details.interrupted:
        job.details.interrupted = False
        project.messages.touch(job)
    return True


@handles(signals.LeaseDue)
def on_lease_due(project: Project, signal: signals.LeaseDue) -> None:
    actors = project.actors(signal.session)
    turn = actors.owner.turn
    if turn is None or turn.epoch != signal.epoch:
        return  # A newer turn owns the session.
    if turn.lease_until > project.now:
        project.timers.set((signals.LeaseDue, actors.name, turn.epoch), turn.lease_until)
        return
    cause = "did not come back after a restart" if turn.interrupted else "let its lease run out"
    error = f"turn {project.id(turn.number, TURN)} was lost: its worker {cause}"
    notify_worker(project, turn, turn.cancelled or error)
    lose(project, actors, turn, error)
    if turn.cancelled:
        note_loss(actors, turn)  # Its worker may be frozen, or only its handler may be stubborn.
    else:
        project.changes.silent[turn.worker] = True


@handles(signals.Waiting)
def on_waiting(project: Project, signal: signals.Waiting) -> None:
    actors = project.turns.get(signal.turn)
    if actors and (turn := actors.owner.turn):
        waits = turn.number in project.waits.by_turn
        (project.free_slot if waits else project.take_slot)(turn.worker, turn.number)


@handles(signals.JobDue)
def on_job_due(project: Project, signal: signals.JobDue) -> None:
    del project.job_leases[signal.job]
    job = project.messages.find(signal.job)
    if job is None or not job.is_open:
        return
    project.changes.silent[job.details.job_worker] = True
    if job.details.interrupted and not job.details.disarmed:
        _continue_job(project, project.actors(job.to), job)
    project.send(
        signals.Settle(
            request=job.number,
            outcome=pb.OUTCOME_FAILED,
            error="the job's worker was lost",
            state=delivery.CONSUMED,
        )
    )


def _continue_job(project: Project, actors: SessionActors, job: Message) -> None:
    """The job's failure goes to a continuation, so that the setting decides whether it wakes."""
    owner, details = actors.owner, job.details
    scopes = [work.scope for work in (*owner.pending, *([owner.turn.work] if owner.turn else []))]
    if details.scope not in scopes:
        request = details.scope if project.messages.is_open(details.scope) else 0
        work = Work(project.next_number(), pb.TRIGGER_CONTINUATION, details.scope, request)
        work.cause, work.resumes = details.cause, details.turn
        work.first_trigger = pb.TRIGGER_RESULT  # It stands in for the job's wake.
        work.note = f"the job {project.id(job.number)} lost its worker in a restart"
        keep(project, actors, work)
