"""Work that waits for a turn: retries, continuations, an agent's own requests, deferred work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.message import RESULTS
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.turn_owner.state import CONTINUATION_OFF, Work
from turnwire_actors.views.sessions import session_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat


def keep(project: Project, seat: Seat, work: Work, *, unspent: bool = False) -> None:
    work.since = project.now
    seat.owner.pending.append(work)
    project.save(seat, seat.owner)
    project.send(signals.Move(messages=[work.request], state=delivery.QUEUED, unspent=unspent))


def defer(project: Project, seat: Seat, work: Work, reason: str) -> None:
    if work not in seat.owner.pending:
        keep(project, seat, work)
    work.deferred, work.released, work.not_before = reason, False, 0.0
    project.save(seat, seat.owner)
    project.announce(seat.name, changed=session_view(project, seat))
    project.send(signals.Move(messages=[work.request], state=delivery.HELD))


def drop_work(
    project: Project,
    seat: Seat,
    work: Work,
    reason: str,
    state: pb.DeliveryState,
    outcome: pb.Outcome = pb.OUTCOME_CANCELLED,
) -> None:
    seat.owner.pending.remove(work)
    project.save(seat, seat.owner)
    if work.request:
        settle = signals.Settle(request=work.request, outcome=outcome, error=reason, state=state)
        project.send(settle)
    else:
        project.send(signals.ScopeEnded(session=seat.name, scope=work.scope, abandoned=True))


def watch_backoff(project: Project, seat: Seat) -> None:
    later = [work.not_before for work in seat.owner.pending if work.not_before > project.now]
    if later:
        project.timers.set((signals.BackoffDue, seat.name), min(later))


def _find(seat: Seat, number: int) -> Work | None:
    return next((work for work in seat.owner.pending if work.number == number), None)


@handles(signals.Restart)
def on_restart(project: Project, signal: signals.Restart) -> None:
    seat = project.seat(signal.session)
    work = _find(seat, signal.work)
    if work is None:
        return  # Its request ended in the same command.
    if not signal.give_up:
        work.not_before = project.now + signal.delay
        project.save(seat, seat.owner)
        watch_backoff(project, seat)
        return
    results = project.ledger.queues.scan(seat.name, [RESULTS])
    tried = [r.number for r in results if r.attempts and r.terms.scope in (0, work.scope)]
    project.send(signals.Move(messages=tried, state=delivery.DEAD))
    reason = f"{work.first_error} ({signal.give_up})"
    drop_work(project, seat, work, reason, delivery.DEAD, pb.OUTCOME_FAILED)


@handles(signals.BackoffDue)
def on_backoff_due(project: Project, signal: signals.BackoffDue) -> None:
    project.changed[signal.session] = None
    watch_backoff(project, project.seat(signal.session))


@handles(signals.ReleaseWork)
def on_release_work(project: Project, signal: signals.ReleaseWork) -> None:
    seat = project.seat(signal.session)
    owner = seat.owner
    for work in owner.pending:
        # Lifting a maintenance hold must not override the choice to continue nothing.
        chosen = signal.by_name or work.deferred != CONTINUATION_OFF
        if work.deferred and (work.number in signal.work if signal.work else chosen):
            work.deferred, work.released = "", True
            project.send(signals.Move(messages=[work.request], state=delivery.QUEUED))
            project.save(seat, owner)
    if owner.stopped and signal.by_name:
        owner.stopped, owner.errors = False, ()
        project.save(seat, owner)


@handles(signals.DiscardWork)
def on_discard_work(project: Project, signal: signals.DiscardWork) -> None:
    seat = project.seat(signal.session)
    if work := _find(seat, signal.work):
        drop_work(project, seat, work, signal.reason, delivery.DISCARDED)
