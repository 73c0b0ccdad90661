"""Holds: which are in force on a session, and how they come and go."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from turnwire_actors.kernel import keys
from turnwire_actors.kernel.delivery import QUEUED
from turnwire_actors.kernel.message import Message
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Globals, Hold
from turnwire_actors.views.holds import hold_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat

KEPT_HISTORY = 100


def project_holds(project: Project) -> list[Hold]:
    """The holds on a whole project, less what a later release has made an exception to."""
    supervisor = project.supervisor
    exception = supervisor.exceptions.get(PROJECT)
    everywhere = supervisor.holds.get(EVERYWHERE)
    if everywhere and exception and exception.mark > everywhere.mark:
        everywhere = None
    return [hold for hold in (everywhere, supervisor.holds.get(PROJECT)) if hold]


def holds_on(project: Project, seat: Seat) -> list[Hold]:
    holds = project.supervisor.holds
    if not holds:
        return []
    inherited = (holds.get(keys.cancel_hold(name)) for name in seat.session.ancestors)
    wider = [*project_holds(project), *(hold for hold in inherited if hold and hold.tree)]
    if exception := project.supervisor.exceptions.get(seat.name):
        wider = [hold for hold in wider if hold.mark > exception.mark]
    return [*wider, *filter(None, (holds.get(seat.name), holds.get(keys.cancel_hold(seat.name))))]


def holds_in_force(project: Project, seat: Seat | None) -> list[Hold]:
    """On a session, or anywhere in the project."""
    if seat:
        return holds_on(project, seat)
    own = [h for h in project.supervisor.holds.values() if h.scope not in (EVERYWHERE, PROJECT)]
    return [*project_holds(project), *own]


def hold_mark(project: Project, seat: Seat) -> int:
    """0 if the session is free. Otherwise only a mandate above this mark starts a turn."""
    holds = holds_on(project, seat)
    return max(project.supervisor.boot, *(hold.mark for hold in holds)) if holds else 0


def holds_back(project: Project, seat: Seat, mandate: int) -> bool:
    if not seat.session.agent:
        return False
    mark = hold_mark(project, seat)
    return seat.owner.stopped or bool(mark and mandate <= mark)


def is_held(project: Project, message: Message) -> bool:
    if message.state != QUEUED or message.kind == pb.KIND_CONFIRMATION:
        return False
    if not project.supervisor.holds and message.to not in project.marked:
        return False  # A stopped session is always marked.
    seat = project.find(message.to)
    return seat is not None and holds_back(project, seat, message.mandate)


def is_paused(project: Project, seat: Seat) -> bool:
    return any(hold.action == pb.HOLD_ACTION_CANCEL for hold in holds_on(project, seat))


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


def release(project: Project, action: Hold, seat: Seat | None) -> None:
    """Lifts the scope's own holds, and makes it an exception to any wider one."""
    supervisor = project.supervisor
    record(project, action)
    if action.scope != EVERYWHERE:  # The global hold is lifted by `apply_globals`.
        forget_holds(project, action.scope)
        if holds_on(project, seat) if seat else project_holds(project):
            supervisor.exceptions[action.scope] = action
    for freed in [seat] if seat else project.active():
        project.changed[freed.name] = None
        project.send(signals.ReleaseWork(session=freed.name, by_name=seat is not None))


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
    project.changed.update(dict.fromkeys([seat.name for seat in project.active()]))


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
    request = project.ledger[signal.request]
    seat = project.seat(request.to)
    paused = project.supervisor.holds.get(keys.cancel_hold(seat.name))
    if paused and request.origin == pb.ORIGIN_HUMAN and request.number > paused.mark:
        _lift(project, keys.cancel_hold(seat.name))
        reason = f"lifted by {project.id(request.number)}"
        record(
            project, Hold(pb.HOLD_ACTION_RELEASE, seat.name, request.sender, project.now, reason)
        )
        project.send(signals.UrgentRequest(request=request.number, gather=True))
    elif 0 < hold_mark(project, seat) < request.mandate:
        project.send(signals.UrgentRequest(request=request.number, exempt=True))
