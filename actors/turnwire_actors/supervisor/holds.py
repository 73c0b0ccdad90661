"""Holds: which are in force on a session, and how they come and go."""

from dataclasses import replace
from operator import attrgetter

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import parse_id
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.mail import keys
from turnwire_actors.session.queries import active_after
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import hold_mark, holds_on, is_discarding, project_holds
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Globals, Hold, StoredHold
from turnwire_actors.turn_owner.state import CONTINUATION_OFF
from turnwire_actors.views.holds import hold_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

KEPT_HISTORY = 100
RECONSIDER = "reconsider"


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
    earlier = context.holds.in_force.get(key)
    hold.tree = hold.tree or bool(earlier and earlier.tree)
    _put(context, keys.HOLD, key, record(context, hold))
    return hold


def load_holds(context: Context) -> None:
    supervisor = context.supervisor
    for stored in sorted(context.records.stored(StoredHold), key=attrgetter("hold.mark")):
        what, _, scope = stored.key.partition(" ")
        _table(context, what)[scope] = stored.hold
    for what, old in ((keys.HOLD, supervisor.holds), (keys.EXCEPTION, supervisor.exceptions)):
        for scope, hold in sorted(old.items(), key=lambda item: item[1].mark):
            del old[scope]
            _put(context, what, scope, hold)
            context.records.put(supervisor)


def _table(context: Context, what: str) -> dict[str, Hold]:
    return context.holds.in_force if what == keys.HOLD else context.holds.exceptions


def _put(context: Context, what: str, scope: str, hold: Hold) -> None:
    table = _table(context, what)
    table.pop(scope, None)  # The newest goes last.
    table[scope] = hold
    context.records.put(StoredHold(keys.hold(what, scope), hold))


def _remove(context: Context, what: str, scope: str) -> Hold | None:
    if hold := _table(context, what).pop(scope, None):
        context.records.delete(StoredHold, keys.hold(what, scope))
    return hold


def release(context: Context, action: Hold, actors: SessionActors | None) -> None:
    """Lifts the scope's own holds, and makes it an exception to any wider one."""
    record(context, action)
    if action.scope != EVERYWHERE:  # The global hold is lifted by `apply_globals`.
        forget_holds(context, action.scope)
        if holds_on(context, actors) if actors else project_holds(context):
            _put(context, keys.EXCEPTION, action.scope, action)
    if actors:
        context.changed[actors.name] = None
        context.send(signals.ReleaseWork(session=actors.name, by_name=True))
    else:
        on_release_held(context, signals.ReleaseHeld(before=action.mark))


def on_release_held(context: Context, signal: signals.ReleaseHeld) -> None:
    if signal.items:
        items, more = context.take(signal.items)
        for item in items:
            if context.find(item.session):  # It may have been deleted since the first slice.
                work = [parse_id(item.id)[2]]
                context.send(signals.ReleaseWork(session=item.session, work=work))
        del signal.items[: len(items)]
    else:
        names, signal.after = active_after(context, "", signal.after)
        for actors in map(context.actors, names):
            context.changed[actors.name] = None
            # Lifting a maintenance hold must not override the choice to continue nothing.
            if deferred := [
                work.number
                for work in actors.owner.pending
                if work.deferred not in ("", CONTINUATION_OFF) and work.number < signal.before
            ]:
                context.send(signals.ReleaseWork(session=actors.name, work=deferred))
        context.spend(len(names))
        more = bool(signal.after)
    if more:
        context.later(signal)


def forget_holds(context: Context, scope: str) -> None:
    """Drops the scope's own holds, and its exception to wider ones."""
    _lift(context, scope)
    _lift(context, keys.cancel_hold(scope))
    _remove(context, keys.EXCEPTION, scope)


def on_session_deleted(context: Context, signal: signals.SessionDeleted) -> None:
    forget_holds(context, signal.session)
    supervisor = context.supervisor
    supervisor.history = [action for action in supervisor.history if action.scope != signal.session]
    context.records.put(supervisor)


def apply_globals(context: Context, new: Globals) -> None:
    supervisor = context.supervisor
    old = supervisor.globals or Globals()
    if new.version <= old.version or (old.hold and not new.hold and is_discarding(context)):
        return
    supervisor.globals = new
    context.records.put(supervisor)
    if new.hold is None:
        _lift(context, EVERYWHERE)
    elif new.hold != old.hold:
        place(context, replace(new.hold))
    reconsider(context)


def reconsider(context: Context, root: str = "") -> None:
    """Has the active sessions of a tree, or of the project, reviewed. A restart reviews all."""
    context.start((RECONSIDER, root), _reconsider(context, root))


def on_reconsider(context: Context, signal: signals.Reconsider) -> None:
    reconsider(context, signal.root)


def _reconsider(context: Context, root: str) -> Steps[None]:
    if root and context.find(root):
        context.changed[root] = None
    after = ""
    while True:
        names, after = active_after(context, root, after)
        context.changed.update((actors.name, None) for actors in map(context.actors, names))
        if not after:
            return
        yield MORE


def _lift(context: Context, key: str) -> None:
    if hold := _remove(context, keys.HOLD, key):
        context.start("exceptions", _drop_idle_exceptions(context))
        if hold.tree:
            reconsider(context, hold.scope)


def _drop_idle_exceptions(context: Context) -> Steps[None]:
    """An exception that is older than every hold exempts from nothing."""
    holds = context.holds
    while holds.exceptions:
        scope, exception = next(iter(holds.exceptions.items()))
        if holds.in_force and exception.mark > next(iter(holds.in_force.values())).mark:
            return
        _remove(context, keys.EXCEPTION, scope)
        yield from context.pace(2)


def on_request_under_hold(context: Context, signal: signals.RequestUnderHold) -> None:
    request = context.messages[signal.request]
    actors = context.actors(request.to)
    paused = context.holds.in_force.get(keys.cancel_hold(actors.name))
    if paused and request.origin == pb.ORIGIN_HUMAN and request.number > paused.mark:
        _lift(context, keys.cancel_hold(actors.name))
        reason = f"lifted by {context.id(request.number)}"
        record(
            context, Hold(pb.HOLD_ACTION_RELEASE, actors.name, request.sender, context.now, reason)
        )
        context.send(signals.UrgentRequest(request=request.number, resuming_request=True))
    elif (
        request.origin != pb.ORIGIN_HUMAN and 0 < hold_mark(context, actors) < request.human_request
    ):
        context.send(signals.UrgentRequest(request=request.number, exempt=True))


def note_restart(context: Context) -> None:
    """Under a hold, a human request from before a restart no longer passes."""
    context.supervisor.boot, context.supervisor.boot_at = context.next_number(), context.now
    context.records.put(context.supervisor)
