"""Reports, once, a queue that nobody serves and an agent that has fallen silent.

Idle and waiting sessions are left alone.
"""

import math

from turnwire_actors.context import Context
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.peer_mailbox.queries import unread
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import full_limit
from turnwire_actors.supervisor.reports import report_upward
from turnwire_actors.turn_owner.queries import due, silent_seconds
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

_REPORTED = math.inf


def watch_for_stalls(context: Context) -> None:
    if (signals.StallsDue,) not in context.timers and (
        context.leases.silent_since or any(context.ready.values())
    ):
        context.timers.set((signals.StallsDue,), context.now + context.limits.stall_seconds / 4)


def note_receiver(context: Context, actors: SessionActors) -> None:
    if actors.supervision.stalled and actors.name in context.receivers.by_session:
        actors.supervision.stalled = False
        context.save(actors.supervision)


def on_stalls_due(context: Context, signal: signals.StallsDue) -> None:
    if "stalls" not in context.background:
        context.start("stalls", _report_stalls(context))


def _report_stalls(context: Context) -> Steps[None]:
    seconds = context.limits.stall_seconds
    for agent, sessions in list(context.ready.items()):
        if full_limit(context, agent):
            continue  # Its workers are as busy as its policy lets them be.
        for index, name in enumerate(list(sessions)):
            if sessions.get(name, _REPORTED) <= context.now - seconds:
                _report(context, agent, context.actors(name))
                yield from context.pace(6)
            elif not index % 64:
                yield from context.pace(4)
    leases = context.leases
    for index, number in enumerate(list(leases.silent_since)):
        turn = None if number in leases.silence_reported else leases.turns.get(number)
        if turn and silent_seconds(context, turn) >= seconds:
            leases.silence_reported.add(number)
            text = f"the turn of {turn.session} has had no output for {seconds:g} s"
            report_upward(context, pb.REPORT_KIND_STALL, context.actors(turn.session), text)
            yield from context.pace(6)
        elif not index % 64:
            yield from context.pace(4)


def _report(context: Context, agent: str, actors: SessionActors) -> None:
    name = actors.name
    if not (due(context, actors, math.inf) if agent else unread(context, actors)):
        del context.ready[agent][name]
        return
    context.ready[agent][name] = _REPORTED
    if not actors.supervision.stalled:
        actors.supervision.stalled = True
        context.save(actors.supervision)
        server = f"worker for the agent {agent}" if agent else "receiver"
        text = f"no {server} has served {name} for {context.limits.stall_seconds:g} s"
        report_upward(context, pb.REPORT_KIND_STALL, actors, text)
