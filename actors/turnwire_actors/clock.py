"""Keeps the length of delays, intervals and deadlines when the clock is set back.

They are stored as the times at which they end, so each is moved back by the same step. A
`deliver_at` names a moment and stays, as do the timestamps of what has already happened.
"""

from turnwire_actors.kernel.message import NO_TERMS, SCHEDULED, Message
from turnwire_actors.project import Project
from turnwire_actors.recovery import extend_leases
from turnwire_actors.turn_owner.pending import watch_backoff
from turnwire_api import internal as signals

SMALLEST_STEP_SECONDS = 0.1
"""Less than this is the usual difference between two clocks."""
_NOTE_SECONDS = 1.0


def note_time(project: Project) -> None:
    """Stores the time now and then, so that a restart can tell that it has gone back."""
    if not 0 <= project.now - project.supervisor.clock_at < _NOTE_SECONDS:
        project.supervisor.clock_at = project.now
        project.records.put(project.supervisor)


def follow_clock(project: Project, seen: float) -> None:
    """`seen` is how far the server has seen its clock step back since this project last ran.

    A step from before the server had the project shows only as a stored time in the future.
    Then the time since that commit is unknown, and counts as none.
    """
    step = max(seen, project.supervisor.clock_at - project.now)
    if step <= SMALLEST_STEP_SECONDS:
        return
    for seat in map(project.seat, sorted(project.marked)):
        for name, timer in seat.supervision.timers.items():
            timer.due -= step
            project.timers.set((signals.TimerDue, seat.name, name), timer.due)
        for work in seat.owner.pending:
            work.not_before = max(work.not_before - step, 0.0)
        watch_backoff(project, seat)
        project.save(seat, seat.supervision)
        project.save(seat, seat.owner)
    timed = {number for number, _ in project.shelf.due_times()}
    for message in filter(
        None, map(project.ledger.find, sorted({*timed, *project.ledger.resident}))
    ):
        if message.terms is not NO_TERMS:
            _move_times(project, message, step)
    for sessions in project.ready.values():
        sessions.update({name: since - step for name, since in sessions.items()})
    project.timers.cancel((signals.StallsDue,))  # The review sets it again.
    for receiver in project.receivers.by_id.values():
        receiver.silent_until = receiver.silent_until and receiver.silent_until - step
    # If every small step gave fresh leases, an unsteady clock could keep a dead worker's alive.
    if step > project.limits.lease_seconds / 2:
        extend_leases(project)
    project.supervisor.clock_at = project.now
    project.records.put(project.supervisor)


def _move_times(project: Project, message: Message, step: float) -> None:
    terms = message.terms
    before = (terms.deadline, terms.expires_at, terms.deliver_at)
    terms.deadline = terms.deadline and terms.deadline - step
    # The ttl of mail that is still to be delivered counts from its `deliver_at`.
    if message.queue != SCHEDULED and terms.deliver_at <= project.now + step:
        terms.expires_at = terms.expires_at and terms.expires_at - step
        terms.deliver_at = terms.deliver_at and terms.deliver_at - step
    if before != (terms.deadline, terms.expires_at, terms.deliver_at):
        project.ledger.touch(message)
