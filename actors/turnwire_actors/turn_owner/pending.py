"""Work that waits for a turn: retries, continuations, an agent's own requests, deferred work."""

from itertools import islice

from turnwire_actors.context import Context
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import RESULTS
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.queries import RESULTS_PER_TURN
from turnwire_actors.turn_owner.state import Work
from turnwire_actors.views.sessions import session_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def keep(context: Context, actors: SessionActors, work: Work, *, unspent: bool = False) -> None:
    work.since = context.now
    actors.owner.pending.append(work)
    context.save(actors.owner)
    context.send(signals.Move(messages=[work.request], state=delivery.QUEUED, unspent=unspent))


def defer(context: Context, actors: SessionActors, work: Work, reason: str) -> None:
    if work not in actors.owner.pending:
        keep(context, actors, work)
    work.deferred, work.released, work.not_before = reason, False, 0.0
    context.save(actors.owner)
    context.announce(actors.name, changed=session_view(context, actors))
    context.send(signals.Move(messages=[work.request], state=delivery.HELD))


def drop_work(
    context: Context,
    actors: SessionActors,
    work: Work,
    reason: str,
    state: pb.DeliveryState,
    outcome: pb.Outcome = pb.OUTCOME_CANCELLED,
) -> None:
    actors.owner.pending.remove(work)
    context.save(actors.owner)
    if work.request:
        settle = signals.Settle(request=work.request, outcome=outcome, error=reason, state=state)
        context.send(settle)
    else:
        context.send(signals.ScopeEnded(session=actors.name, scope=work.scope, abandoned=True))


def back_off(context: Context, actors: SessionActors, work: Work, delay: float) -> None:
    work.not_before = context.now + delay
    context.save(actors.owner)
    watch_backoff(context, actors)


def watch_backoff(context: Context, actors: SessionActors) -> None:
    later = [work.not_before for work in actors.owner.pending if work.not_before > context.now]
    if later:
        context.timers.set((signals.BackoffDue, actors.name), min(later))


def find_work(actors: SessionActors, number: int) -> Work | None:
    return next((work for work in actors.owner.pending if work.number == number), None)


def on_restart(context: Context, signal: signals.Restart) -> None:
    actors = context.actors(signal.session)
    work = find_work(actors, signal.work)
    if work is None:
        return  # Its request ended in the same command.
    if not signal.give_up:
        back_off(context, actors, work, signal.delay)
        return
    results = islice(context.messages.queues.scan(actors.name, [RESULTS]), 2 * RESULTS_PER_TURN)
    tried = [r.number for r in results if r.attempts and r.details.scope in (0, work.scope)]
    context.send(signals.Move(messages=tried, state=delivery.DEAD))
    reason = f"{work.first_error} ({signal.give_up})"
    drop_work(context, actors, work, reason, delivery.DEAD, pb.OUTCOME_FAILED)


def on_backoff_due(context: Context, signal: signals.BackoffDue) -> None:
    context.changed[signal.session] = None
    watch_backoff(context, context.actors(signal.session))


def on_release_work(context: Context, signal: signals.ReleaseWork) -> None:
    actors = context.actors(signal.session)
    owner = actors.owner
    for work in owner.pending:
        if work.deferred and (signal.by_name or work.number in signal.work):
            work.deferred, work.released = "", True
            context.send(signals.Move(messages=[work.request], state=delivery.QUEUED))
            context.save(owner)
    if owner.stopped and signal.by_name:
        owner.stopped, owner.errors = False, ()
        context.save(owner)


def move_backoffs(context: Context, actors: SessionActors, step: float) -> None:
    """After the clock has stepped back."""
    for work in actors.owner.pending:
        work.not_before = max(work.not_before - step, 0.0)
        context.save(actors.owner)
    watch_backoff(context, actors)
