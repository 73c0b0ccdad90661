"""Holds: which are in force on a session, and how they come and go."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.mail import keys
from turnwire_actors.supervisor.queries import hold_mark, holds_on, project_holds
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Globals, Hold
from turnwire_actors.views.holds import hold_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


KEPT_HISTORY = 100


def record(project: Project, action: Hold) -> Hold:
    supervisor = project.supervisor
    action.mark = project.next_number()
    supervisor.history = [*supervisor.history, action][-KEPT_HISTORY:]
    project.records.put(supervisor)
    session = "" if action.scope in (EVERYWHERE, PROJECT) else action.scope
    project.announce(session, hold=hold_view(project.name, action))
    return action


def place(project: Project, hold: Hold) -> Hold:
    key = keys.cancel_hold(hold.scope) if hold.action == pb.HOLD_ACTION_CANCEL else hold.scope
    earlier = project.supervisor.holds.get(key)
    hold.tree = hold.tree or bool(earlier and earlier.tree)
    project.supervisor.holds[key] = record(project, hold)
    return hold


def release(project: Project, action: Hold, actors: SessionActors | None) -> None:
    """Lifts the scope's own holds, and makes it an exception to any wider one."""
    supervisor = project.supervisor
    record(project, action)
    if action.scope != EVERYWHERE:  # The global hold is lifted by `apply_globals`.
        forget_holds(project, action.scope)
        if holds_on(project, actors) if actors else project_holds(project):
            supervisor.exceptions[action.scope] = action
    for freed in [actors] if actors else project.active():
        project.changed[freed.name] = None
        project.send(signals.ReleaseWork(session=freed.name, by_name=actors is not None))


def forget_holds(project: Project, scope: str) -> None:
    """Drops the scope's own holds, and its exception to wider ones."""
    _lift(project, scope)
    _lift(project, keys.cancel_hold(scope))
    if project.supervisor.exceptions.pop(scope, None):
        project.records.put(project.supervisor)


def apply_globals(project: Project, new: Globals) -> None:
    supervisor = project.supervisor
    old = supervisor.globals or Globals()
    if new.version <= old.version:
        return
    supervisor.globals = new
    project.records.put(supervisor)
    if new.hold is None:
        _lift(project, EVERYWHERE)
    elif new.hold != old.hold:
        place(project, replace(new.hold))
    reconsider_all(project)


def reconsider_all(project: Project) -> None:
    project.changed.update(dict.fromkeys([actors.name for actors in project.active()]))


def _lift(project: Project, key: str) -> None:
    supervisor = project.supervisor
    if hold := supervisor.holds.pop(key, None):
        oldest = min((other.mark for other in supervisor.holds.values()), default=None)
        supervisor.exceptions = {
            scope: exception
            for scope, exception in supervisor.exceptions.items()
            if oldest is not None and exception.mark > oldest
        }
        project.records.put(supervisor)
        if hold.tree:
            reconsider_all(project)


@handles(signals.RequestUnderHold)
def on_request_under_hold(project: Project, signal: signals.RequestUnderHold) -> None:
    request = project.messages[signal.request]
    actors = project.actors(request.to)
    paused = project.supervisor.holds.get(keys.cancel_hold(actors.name))
    if paused and request.origin == pb.ORIGIN_HUMAN and request.number > paused.mark:
        _lift(project, keys.cancel_hold(actors.name))
        reason = f"lifted by {project.id(request.number)}"
        record(
            project, Hold(pb.HOLD_ACTION_RELEASE, actors.name, request.sender, project.now, reason)
        )
        project.send(signals.UrgentRequest(request=request.number, resuming_request=True))
    elif 0 < hold_mark(project, actors) < request.human_request:
        project.send(signals.UrgentRequest(request=request.number, exempt=True))
