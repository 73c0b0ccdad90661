"""A session's durable timers. Each is fenced by the generation that set it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.supervisor.holds import forget_holds
from turnwire_actors.supervisor.queries import supervisor_of
from turnwire_actors.supervisor.reports import keep_for_takeover, report
from turnwire_actors.supervisor.state import Timer
from turnwire_actors.views.sessions import session_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


HEARTBEAT = "(heartbeat)"
"""No timer of a user's can have this name."""


def set_timer(
    project: Project, actors: SessionActors, name: str, delay: float, interval: float, text: str
) -> None:
    """With no delay, removes the timer."""
    if not delay:
        remove_timer(project, actors, name)
        return
    timer = Timer(actors.session.generation, project.now + delay, interval, text)
    actors.supervision.timers[name] = timer
    project.timers.set((signals.TimerDue, actors.name, name), timer.due)
    project.save(actors, actors.supervision)


def remove_timer(project: Project, actors: SessionActors, name: str) -> None:
    actors.supervision.timers.pop(name, None)
    project.timers.cancel((signals.TimerDue, actors.name, name))
    project.save(actors, actors.supervision)


@handles(signals.TimerDue)
def on_timer_due(project: Project, signal: signals.TimerDue) -> None:
    actors, name = project.actors(signal.session), signal.name
    timer = actors.supervision.timers[name]
    wake = supervisor_of(project, actors) if name == HEARTBEAT else actors
    if timer.generation != actors.session.generation or wake is None:
        remove_timer(project, actors, name)  # Whoever set it is gone.
        return
    set_timer(project, actors, name, timer.interval, timer.interval, timer.text)
    if name != HEARTBEAT or actors.session.children:
        group = actors.name if name == HEARTBEAT else ""
        report(
            project,
            pb.REPORT_KIND_TIMER,
            actors.name,
            timer.text,
            wake=wake,
            group=group,
            name=name,
        )


@handles(signals.SessionReset)
def on_session_reset(project: Project, signal: signals.SessionReset) -> None:
    actors = project.actors(signal.session)
    supervision = actors.supervision
    for told in supervision.reports:
        keep_for_takeover(project, told)
    supervision.reports, supervision.orphans, supervision.losses = [], [], ()
    if supervision.supervisor == actors.name:
        supervision.outcomes = {}  # Its batch ends here, with no summary.
    for name in list(supervision.timers):
        remove_timer(project, actors, name)
    project.save(actors, supervision)
    if actors.session.archived:
        forget_holds(project, actors.name)
    project.announce(actors.name, changed=session_view(project, actors))
