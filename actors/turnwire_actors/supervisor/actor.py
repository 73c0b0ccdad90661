"""Supervisor: what a project's sessions may do, and who hears when they cannot.

There is one for each project. It keeps the holds, the budgets for causes and restarts, durable
timers, and the open waits, whose graph it searches for cycles. It starts nothing itself: a hold
only changes what `due` answers, and a report waits for a turn as mail does.

What it keeps for one session is a `Supervision`, which is loaded with that session.
"""

from turnwire_actors.context import Handlers
from turnwire_actors.supervisor import (
    budgets,
    child_groups,
    discarding,
    holds,
    stalls,
    timers,
    waits,
)
from turnwire_api import internal as signals

HANDLERS: Handlers = {
    signals.TurnStarted: budgets.on_turn_started,
    signals.TurnLost: budgets.on_turn_lost,
    signals.DelegationEnded: child_groups.on_delegation_ended,
    signals.ChildGroupSettled: child_groups.on_child_group_settled,
    signals.RequestUnderHold: holds.on_request_under_hold,
    signals.StallsDue: stalls.on_stalls_due,
    signals.TimerDue: timers.on_timer_due,
    signals.SessionReset: timers.on_session_reset,
    signals.SessionDeleted: holds.on_session_deleted,
    signals.Answered: waits.on_answered,
    signals.EndWaits: waits.on_end_waits,
    signals.Reconsider: holds.on_reconsider,
    signals.ReleaseHeld: holds.on_release_held,
    signals.DiscardHeld: discarding.on_discard_held,
}
