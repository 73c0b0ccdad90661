"""Leases of turns and background jobs. A lease measures liveness, never progress."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Message
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.endings import lose, note_loss, notify_worker
from turnwire_actors.turn_owner.pending import keep
from turnwire_actors.turn_owner.state import Turn, Work
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def grant_lease(context: Context, turn: Turn) -> None:
    limits = context.limits
    seconds = limits.cancel_grace_seconds if turn.cancelled else limits.lease_seconds
    turn.lease_until = context.now + seconds
    context.leases.turns[turn.number] = turn
    if turn.number not in context.waits.by_turn:
        context.leases.take_slot(turn.worker, turn.number)
    context.timers.set((signals.LeaseDue, turn.session, turn.epoch), turn.lease_until)


def renew_turn(context: Context, number: int, worker: str) -> bool:
    turn = context.leases.turns.get(number)
    if not turn or turn.worker != worker or turn.cancelled:
        return False
    turn.lease_until = context.now + context.limits.lease_seconds
    if turn.interrupted:
        turn.interrupted = turn.prepared = False
        context.save(context.actors(turn.session).owner)
    return True


def grant_job_lease(context: Context, job: int) -> None:
    until = context.leases.jobs[job] = context.now + context.limits.lease_seconds
    context.timers.set((signals.JobDue, job), until)


def renew_job(context: Context, number: int, worker: str) -> bool:
    job = context.messages.find(number) if number in context.leases.jobs else None
    if not job or not job.is_open or job.details.job_worker != worker:
        return False
    grant_job_lease(context, number)
    if job.details.interrupted:
        job.details.interrupted = False
        context.messages.touch(job)
    return True


def on_lease_due(context: Context, signal: signals.LeaseDue) -> None:
    actors = context.actors(signal.session)
    turn = actors.owner.turn
    if turn is None or turn.epoch != signal.epoch:
        return  # A newer turn owns the session.
    if turn.lease_until > context.now:
        context.timers.set((signals.LeaseDue, actors.name, turn.epoch), turn.lease_until)
        return
    cause = "did not come back after a restart" if turn.interrupted else "let its lease run out"
    error = f"turn {context.id(turn.number, TURN)} was lost: its worker {cause}"
    notify_worker(context, turn, turn.cancelled or error)
    lose(context, actors, turn, error)
    if turn.cancelled:
        note_loss(actors, turn)  # Its worker may be frozen, or only its handler may be stubborn.
    else:
        context.changes.silent[turn.worker] = True


def on_waiting(context: Context, signal: signals.Waiting) -> None:
    if turn := context.leases.turns.get(signal.turn):
        waits = turn.number in context.waits.by_turn
        (context.leases.free_slot if waits else context.leases.take_slot)(turn.worker, turn.number)


def on_job_due(context: Context, signal: signals.JobDue) -> None:
    del context.leases.jobs[signal.job]
    job = context.messages.find(signal.job)
    if job is None or not job.is_open:
        return
    context.changes.silent[job.details.job_worker] = True
    if job.details.interrupted and not job.details.disarmed:
        _continue_job(context, context.actors(job.to), job)
    context.send(
        signals.Settle(
            request=job.number,
            outcome=pb.OUTCOME_FAILED,
            error="the job's worker was lost",
            state=delivery.CONSUMED,
        )
    )


def _continue_job(context: Context, actors: SessionActors, job: Message) -> None:
    """The job's failure goes to a continuation, so that the setting decides whether it wakes."""
    owner, details = actors.owner, job.details
    scopes = [work.scope for work in (*owner.pending, *([owner.turn.work] if owner.turn else []))]
    if details.scope not in scopes:
        request = details.scope if context.messages.is_open(details.scope) else 0
        work = Work(context.next_number(), pb.TRIGGER_CONTINUATION, details.scope, request)
        work.cause, work.resumes = details.cause, details.turn
        work.first_trigger = pb.TRIGGER_RESULT  # It stands in for the job's wake.
        work.note = f"the job {context.id(job.number)} lost its worker in a restart"
        keep(context, actors, work)


def expire_leases(context: Context) -> None:
    for turn in context.leases.turns.values():
        turn.lease_until = context.now
        context.timers.set((signals.LeaseDue, turn.session, turn.epoch), context.now)
    for job in context.leases.jobs:
        context.timers.set((signals.JobDue, job), context.now)
