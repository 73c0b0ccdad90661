"""Keeps the length of delays, intervals and deadlines when the clock is set back.

They are stored as the times at which they end, so each is moved back by the same step. A
`deliver_at` names a moment and stays, as do the timestamps of what has already happened.
"""

from turnwire_actors.context import Context
from turnwire_actors.mail.message import NO_DETAILS, SCHEDULED, Message
from turnwire_actors.recovery.restart import extend_leases
from turnwire_actors.turn_owner.pending import watch_backoff
from turnwire_api import internal as signals

SMALLEST_STEP_SECONDS = 0.1
"""Less than this is the usual difference between two clocks."""
_NOTE_SECONDS = 1.0


def note_time(context: Context) -> None:
    """Stores the time now and then, so that a restart can tell that it has gone back."""
    if not 0 <= context.now - context.supervisor.clock_at < _NOTE_SECONDS:
        context.supervisor.clock_at = context.now
        context.records.put(context.supervisor)


def follow_clock(context: Context, seen: float) -> None:
    """`seen` is how far the server has seen its clock step back since this project last ran.

    A step from before the server had the project shows only as a stored time in the future.
    Then the time since that commit is unknown, and counts as none.
    """
    step = max(seen, context.supervisor.clock_at - context.now)
    if step <= SMALLEST_STEP_SECONDS:
        return
    for actors in map(context.actors, sorted(context.to_recover)):
        for name, timer in actors.supervision.timers.items():
            timer.due -= step
            context.timers.set((signals.TimerDue, actors.name, name), timer.due)
        for work in actors.owner.pending:
            work.not_before = max(work.not_before - step, 0.0)
        watch_backoff(context, actors)
        context.save(actors.supervision)
        context.save(actors.owner)
    timed = {number for number, _ in context.reader.due_times()}
    for message in filter(
        None, map(context.messages.find, sorted({*timed, *context.messages.resident}))
    ):
        if message.details is not NO_DETAILS:
            _move_times(context, message, step)
    for sessions in context.ready.values():
        sessions.update({name: since - step for name, since in sessions.items()})
    context.timers.cancel((signals.StallsDue,))  # The review sets it again.
    for receiver in context.receivers.by_id.values():
        receiver.silent_until = receiver.silent_until and receiver.silent_until - step
    # If every small step gave fresh leases, an unsteady clock could keep a dead worker's alive.
    if step > context.limits.lease_seconds / 2:
        extend_leases(context)
    context.supervisor.clock_at = context.now
    context.records.put(context.supervisor)


def _move_times(context: Context, message: Message, step: float) -> None:
    details = message.details
    before = (details.deadline, details.expires_at, details.deliver_at)
    details.deadline = details.deadline and details.deadline - step
    # The ttl of mail that is still to be delivered counts from its `deliver_at`.
    if message.queue != SCHEDULED and details.deliver_at <= context.now + step:
        details.expires_at = details.expires_at and details.expires_at - step
        details.deliver_at = details.deliver_at and details.deliver_at - step
    if before != (details.deadline, details.expires_at, details.deliver_at):
        context.messages.touch(message)
