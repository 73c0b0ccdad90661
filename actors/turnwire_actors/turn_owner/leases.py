"""Leases of turns. A lease measures liveness, never progress."""

import math

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.session.queries import open_jobs
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import continuation
from turnwire_actors.turn_owner.endings import lose, note_loss, notify_worker
from turnwire_actors.turn_owner.jobs import grant_job_lease
from turnwire_actors.turn_owner.pending import watch_backoff
from turnwire_actors.turn_owner.state import Turn
from turnwire_api import internal as signals


def grant_lease(context: Context, turn: Turn) -> None:
    turn.lease_until = context.now + _length(context, turn)
    context.leases.add(turn, context.actors(turn.session).session.agent)
    context.leases.note_activity(turn, context.now)
    if turn.number not in context.waits.by_turn:
        context.leases.take_slot(turn.worker, turn.number)
    context.timers.set((signals.LeaseDue, turn.session, turn.epoch), turn.lease_until)


def _length(context: Context, turn: Turn) -> float:
    return context.limits.cancel_grace_seconds if turn.cancelled else context.limits.lease_seconds


def renew_turn(context: Context, number: int, worker: str) -> bool:
    turn = context.leases.turns.get(number)
    if not turn or turn.worker != worker or turn.cancelled:
        return False
    turn.lease_until = context.now + context.limits.lease_seconds
    if turn.interrupted:
        turn.interrupted = turn.prepared = False
        context.save(context.actors(turn.session).owner)
    return True


def on_lease_due(context: Context, signal: signals.LeaseDue) -> None:
    actors = context.actors(signal.session)
    turn = actors.owner.turn
    if turn is None or turn.epoch != signal.epoch:
        return  # A newer turn owns the session.
    turn.lease_until = max(turn.lease_until, context.leases.forgiven_at + _length(context, turn))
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
        context.leases.note_activity(turn, context.now)


def expire_leases(context: Context) -> None:
    for turn in context.leases.turns.values():
        turn.lease_until = context.now
        context.timers.set((signals.LeaseDue, turn.session, turn.epoch), context.now)
    for job in context.leases.jobs:
        context.timers.set((signals.JobDue, job), context.now)


def prepare_to_stop(context: Context) -> Steps[None]:
    """Prepares the continuation of every live turn, in case its worker does not come back."""
    for turn in list(context.leases.turns.values()):
        if turn.number in context.leases.turns:
            prepare_continuation(context, context.actors(turn.session), turn)
        yield from context.pace(4)


def prepare_continuation(context: Context, actors: SessionActors, turn: Turn) -> None:
    turn.prepared, turn.may_continue = True, continuation(context, actors.session.agent).enabled
    context.save(actors.owner)


def resume(context: Context, actors: SessionActors, restart: bool) -> None:
    """Gives a session that has just been loaded its leases again, and its retries their timer."""
    if turn := actors.owner.turn:
        grant_lease(context, turn)
        if restart:
            turn.interrupted = True
            context.save(actors.owner)
    for job in open_jobs(context, actors):
        grant_job_lease(context, job.number)
        if restart:
            job.details.interrupted = True
            context.messages.touch(job)
    watch_backoff(context, actors)


def extend_leases(context: Context) -> None:
    """After the server was frozen or busy, or its clock jumped, nobody could have renewed."""
    context.leases.forgiven_at = context.now


def restart_leases(context: Context) -> None:
    """After the clock has stepped back."""
    context.leases.forgiven_at = -math.inf
    for turn in list(context.leases.turns.values()):
        grant_lease(context, turn)
    for job in list(context.leases.jobs):
        grant_job_lease(context, job)
