"""Work that waits for a turn: retries, continuations, an agent's own requests, deferred work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import RESULTS
from turnwire_actors.turn_owner.state import CONTINUATION_OFF, Work
from turnwire_actors.views.sessions import session_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


def keep(project: Project, actors: SessionActors, work: Work, *, unspent: bool = False) -> None:
    work.since = project.now
    actors.owner.pending.append(work)
    project.save(actors, actors.owner)
    project.send(signals.Move(messages=[work.request], state=delivery.QUEUED, unspent=unspent))


def defer(project: Project, actors: SessionActors, work: Work, reason: str) -> None:
    if work not in actors.owner.pending:
        keep(project, actors, work)
    work.deferred, work.released, work.not_before = reason, False, 0.0
    project.save(actors, actors.owner)
    project.announce(actors.name, changed=session_view(project, actors))
    project.send(signals.Move(messages=[work.request], state=delivery.HELD))


def drop_work(
    project: Project,
    actors: SessionActors,
    work: Work,
    reason: str,
    state: pb.DeliveryState,
    outcome: pb.Outcome = pb.OUTCOME_CANCELLED,
) -> None:
    actors.owner.pending.remove(work)
    project.save(actors, actors.owner)
    if work.request:
        settle = signals.Settle(request=work.request, outcome=outcome, error=reason, state=state)
        project.send(settle)
    else:
        project.send(signals.ScopeEnded(session=actors.name, scope=work.scope, abandoned=True))


def watch_backoff(project: Project, actors: SessionActors) -> None:
    later = [work.not_before for work in actors.owner.pending if work.not_before > project.now]
    if later:
        project.timers.set((signals.BackoffDue, actors.name), min(later))


def _find(actors: SessionActors, number: int) -> Work | None:
    return next((work for work in actors.owner.pending if work.number == number), None)


@handles(signals.Restart)
def on_restart(project: Project, signal: signals.Restart) -> None:
    actors = project.actors(signal.session)
    work = _find(actors, signal.work)
    if work is None:
        return  # Its request ended in the same command.
    if not signal.give_up:
        work.not_before = project.now + signal.delay
        project.save(actors, actors.owner)
        watch_backoff(project, actors)
        return
    results = project.messages.queues.scan(actors.name, [RESULTS])
    tried = [r.number for r in results if r.attempts and r.details.scope in (0, work.scope)]
    project.send(signals.Move(messages=tried, state=delivery.DEAD))
    reason = f"{work.first_error} ({signal.give_up})"
    drop_work(project, actors, work, reason, delivery.DEAD, pb.OUTCOME_FAILED)


@handles(signals.BackoffDue)
def on_backoff_due(project: Project, signal: signals.BackoffDue) -> None:
    project.changed[signal.session] = None
    watch_backoff(project, project.actors(signal.session))


@handles(signals.ReleaseWork)
def on_release_work(project: Project, signal: signals.ReleaseWork) -> None:
    actors = project.actors(signal.session)
    owner = actors.owner
    for work in owner.pending:
        # Lifting a maintenance hold must not override the choice to continue nothing.
        chosen = signal.by_name or work.deferred != CONTINUATION_OFF
        if work.deferred and (work.number in signal.work if signal.work else chosen):
            work.deferred, work.released = "", True
            project.send(signals.Move(messages=[work.request], state=delivery.QUEUED))
            project.save(actors, owner)
    if owner.stopped and signal.by_name:
        owner.stopped, owner.errors = False, ()
        project.save(actors, owner)


@handles(signals.DiscardWork)
def on_discard_work(project: Project, signal: signals.DiscardWork) -> None:
    actors = project.actors(signal.session)
    if work := _find(actors, signal.work):
        drop_work(project, actors, work, signal.reason, delivery.DISCARDED)
