"""Keeps the length of delays, intervals and deadlines when the clock is set back.

They are stored as the times at which they end, so each is moved back by the same step. A
`deliver_at` names a moment and stays, as do the timestamps of what has already happened.
"""

from turnwire_actors.context import Context
from turnwire_actors.mail.message import NO_DETAILS
from turnwire_actors.peer_mailbox.handovers import move_times
from turnwire_actors.peer_mailbox.leases import move_silences, restart_delivery_leases
from turnwire_actors.supervisor.timers import note_time, watch_timers
from turnwire_actors.turn_owner.leases import restart_leases
from turnwire_actors.turn_owner.pending import move_backoffs
from turnwire_api import internal as signals

SMALLEST_STEP_SECONDS = 0.1
"""Less than this is the usual difference between two clocks."""


def follow_clock(context: Context, seen: float) -> None:
    """`seen` is how far the server has seen its clock step back since this project last ran.

    A step from before the server had the project shows only as a stored time in the future.
    Then the time since that commit is unknown, and counts as none.
    """
    step = max(seen, context.counters.clock_at - context.now)
    if step <= SMALLEST_STEP_SECONDS:
        return
    for actors in map(context.actors, sorted(context.to_recover)):
        context.reader.pause()
        watch_timers(context, actors, step)
        move_backoffs(context, actors, step)
    timed = {number for number, _ in context.reader.due_times()}
    for message in filter(
        None, map(context.messages.find, sorted({*timed, *context.messages.resident}))
    ):
        if message.details is not NO_DETAILS:
            context.reader.pause()
            move_times(context, message, step)
    for sessions in context.ready.values():
        context.reader.pause()
        sessions.update({name: since - step for name, since in sessions.items()})
    context.timers.cancel((signals.StallsDue,))  # The review sets it again.
    move_silences(context, step)
    # If every small step gave fresh leases, an unsteady clock could keep a dead worker's alive.
    if step > context.limits.lease_seconds / 2:
        restart_leases(context)
        restart_delivery_leases(context)
    note_time(context)
