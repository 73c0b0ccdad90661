"""Holds: which are in force on a session, and how they come and go."""

from dataclasses import replace

from turnwire_actors.context import Context
from turnwire_actors.mail import keys
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import hold_mark, holds_on, project_holds
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Globals, Hold
from turnwire_actors.views.holds import hold_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

KEPT_HISTORY = 100


def record(context: Context, action: Hold) -> Hold:
    supervisor = context.supervisor
    action.mark = context.next_number()
    supervisor.history = [*supervisor.history, action][-KEPT_HISTORY:]
    context.records.put(supervisor)
    session = "" if action.scope in (EVERYWHERE, PROJECT) else action.scope
    context.announce(session, hold=hold_view(context.name, action))
    return action


def place(context: Context, hold: Hold) -> Hold:
    key = keys.cancel_hold(hold.scope) if hold.action == pb.HOLD_ACTION_CANCEL else hold.scope
    earlier = context.supervisor.holds.get(key)
    hold.tree = hold.tree or bool(earlier and earlier.tree)
    context.supervisor.holds[key] = record(context, hold)
    return hold


def release(context: Context, action: Hold, actors: SessionActors | None) -> None:
    """Lifts the scope's own holds, and makes it an exception to any wider one."""
    supervisor = context.supervisor
    record(context, action)
    if action.scope != EVERYWHERE:  # The global hold is lifted by `apply_globals`.
        forget_holds(context, action.scope)
        if holds_on(context, actors) if actors else project_holds(context):
            supervisor.exceptions[action.scope] = action
    for freed in [actors] if actors else context.active():
        context.changed[freed.name] = None
        context.send(signals.ReleaseWork(session=freed.name, by_name=actors is not None))


def forget_holds(context: Context, scope: str) -> None:
    """Drops the scope's own holds, and its exception to wider ones."""
    _lift(context, scope)
    _lift(context, keys.cancel_hold(scope))
    if context.supervisor.exceptions.pop(scope, None):
        context.records.put(context.supervisor)


def apply_globals(context: Context, new: Globals) -> None:
    supervisor = context.supervisor
    old = supervisor.globals or Globals()
    if new.version <= old.version:
        return
    supervisor.globals = new
    context.records.put(supervisor)
    if new.hold is None:
        _lift(context, EVERYWHERE)
    elif new.hold != old.hold:
        place(context, replace(new.hold))
    reconsider_all(context)


def reconsider_all(context: Context) -> None:
    context.changed.update(dict.fromkeys([actors.name for actors in context.active()]))


def _lift(context: Context, key: str) -> None:
    supervisor = context.supervisor
    if hold := supervisor.holds.pop(key, None):
        oldest = min((other.mark for other in supervisor.holds.values()), default=None)
        supervisor.exceptions = {
            scope: exception
            for scope, exception in supervisor.exceptions.items()
            if oldest is not None and exception.mark > oldest
        }
        context.records.put(supervisor)
        if hold.tree:
            reconsider_all(context)


def on_request_under_hold(context: Context, signal: signals.RequestUnderHold) -> None:
    request = context.messages[signal.request]
    actors = context.actors(request.to)
    paused = context.supervisor.holds.get(keys.cancel_hold(actors.name))
    if paused and request.origin == pb.ORIGIN_HUMAN and request.number > paused.mark:
        _lift(context, keys.cancel_hold(actors.name))
        reason = f"lifted by {context.id(request.number)}"
        record(
            context, Hold(pb.HOLD_ACTION_RELEASE, actors.name, request.sender, context.now, reason)
        )
        context.send(signals.UrgentRequest(request=request.number, resuming_request=True))
    elif 0 < hold_mark(context, actors) < request.human_request:
        context.send(signals.UrgentRequest(request=request.number, exempt=True))


def note_restart(context: Context) -> None:
    """Under a hold, a human request from before a restart no longer passes."""
    context.supervisor.boot, context.supervisor.boot_at = context.next_number(), context.now
    context.records.put(context.supervisor)
