"""Keeps the length of delays, intervals and deadlines when the clock is set back.

They are stored as the times at which they end, so each is moved back by the same step. A
`deliver_at` names a moment and stays, as do the timestamps of what has already happened.

A large project needs several batches for that, and does nothing else until it is done. Its counters
say how far it has come, so that each time is moved once, also after a crash.
"""

import heapq
from itertools import chain

from turnwire_actors.context import Context
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.mail.message import NO_DETAILS
from turnwire_actors.peer_mailbox.handovers import move_times
from turnwire_actors.peer_mailbox.leases import move_silences, restart_delivery_leases
from turnwire_actors.supervisor.timers import note_time, watch_timers
from turnwire_actors.turn_owner.leases import restart_leases
from turnwire_actors.turn_owner.pending import move_backoffs
from turnwire_api import internal as signals

SMALLEST_STEP_SECONDS = 0.1
"""Less than this is the usual difference between two clocks."""
_GATHERED_PER_EFFORT = 8


def follow_clock(context: Context, seen: float) -> None:
    """`seen` is how far the server has seen its clock step back since this project last ran.

    A step from before the server had the project shows only as a stored time in the future.
    Then the time since that commit is unknown, and counts as none.
    """
    counters = context.counters
    if (step := max(seen, counters.clock_at - context.now)) > SMALLEST_STEP_SECONDS:
        counters.clock_steps += (step,)
        _move_unstored_times(context, step)
        note_time(context)
    if counters.clock_steps:
        context.moving = context.moving or _move_stored_times(context)
        if not next(context.moving, None):
            context.moving = None
        context.records.put(counters)


def _move_stored_times(context: Context) -> Steps[None]:
    counters = context.counters
    while counters.clock_steps:
        step = counters.clock_steps[0]
        for name in sorted(name for name in context.to_recover if name > counters.moved_session):
            actors = context.actors(name)
            watch_timers(context, actors, step)
            move_backoffs(context, actors, step)
            counters.moved_session = name
            yield from context.pace()
        timed = yield from _timed_messages(context)
        while timed:
            if (number := heapq.heappop(timed)) <= counters.moved_message:
                continue
            message = context.messages.find(number)
            if message and message.details is not NO_DETAILS:
                move_times(context, message, step)
            counters.moved_message = number
            yield from context.pace()
        counters.clock_steps = counters.clock_steps[1:]
        counters.moved_session, counters.moved_message = "", 0


def _timed_messages(context: Context) -> Steps[list[int]]:
    """A heap of those that may have times still to move. One can be in it twice."""
    timed: list[int] = []
    stored = (number for number, _ in context.reader.due_times())
    for count, number in enumerate(chain(list(context.messages.resident), stored), start=1):
        if number > context.counters.moved_message:
            heapq.heappush(timed, number)
        if count % _GATHERED_PER_EFFORT == 0:
            yield from context.pace()
    return timed


def _move_unstored_times(context: Context, step: float) -> None:
    for sessions in context.ready.values():
        context.reader.pause()
        sessions.update({name: since - step for name, since in sessions.items()})
    context.timers.cancel((signals.StallsDue,))  # The review sets it again.
    move_silences(context, step)
    # If every small step gave fresh leases, an unsteady clock could keep a dead worker's alive.
    if step > context.limits.lease_seconds / 2:
        restart_leases(context)
        restart_delivery_leases(context)
