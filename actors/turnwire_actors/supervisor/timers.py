"""A session's durable timers. Each is fenced by the generation that set it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.supervisor.holds import forget_holds
from turnwire_actors.supervisor.reports import keep_for_takeover, report, supervisor_of
from turnwire_actors.supervisor.state import Timer
from turnwire_actors.views.sessions import session_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat

HEARTBEAT = "(heartbeat)"
"""No timer of a user's can have this name."""


def set_timer(
    project: Project, seat: Seat, name: str, delay: float, interval: float, text: str
) -> None:
    """With no delay, removes the timer."""
    if not delay:
        remove_timer(project, seat, name)
        return
    timer = Timer(seat.session.generation, project.now + delay, interval, text)
    seat.supervision.timers[name] = timer
    project.timers.set((signals.TimerDue, seat.name, name), timer.due)
    project.save(seat, seat.supervision)


def remove_timer(project: Project, seat: Seat, name: str) -> None:
    seat.supervision.timers.pop(name, None)
    project.timers.cancel((signals.TimerDue, seat.name, name))
    project.save(seat, seat.supervision)


@handles(signals.TimerDue)
def on_timer_due(project: Project, signal: signals.TimerDue) -> None:
    seat, name = project.seat(signal.session), signal.name
    timer = seat.supervision.timers[name]
    wake = supervisor_of(project, seat) if name == HEARTBEAT else seat
    if timer.generation != seat.session.generation or wake is None:
        remove_timer(project, seat, name)  # Whoever set it is gone.
        return
    set_timer(project, seat, name, timer.interval, timer.interval, timer.text)
    if name != HEARTBEAT or seat.session.children:
        batch = seat.name if name == HEARTBEAT else ""
        report(
            project, pb.REPORT_KIND_TIMER, seat.name, timer.text, wake=wake, batch=batch, name=name
        )


@handles(signals.SessionReset)
def on_session_reset(project: Project, signal: signals.SessionReset) -> None:
    seat = project.seat(signal.session)
    supervision = seat.supervision
    for told in supervision.reports:
        keep_for_takeover(project, told)
    supervision.reports, supervision.orphans, supervision.losses = [], [], ()
    if supervision.supervisor == seat.name:
        supervision.outcomes = {}  # Its batch ends here, with no summary.
    for name in list(supervision.timers):
        remove_timer(project, seat, name)
    project.save(seat, supervision)
    if seat.session.archived:
        forget_holds(project, seat.name)
    project.announce(seat.name, changed=session_view(project, seat))
