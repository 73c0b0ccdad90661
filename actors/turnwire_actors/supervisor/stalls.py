"""Reports, once, a queue that nobody serves. Idle and waiting sessions are left alone."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.peer_mailbox.queries import unread
from turnwire_actors.supervisor.reports import report_upward
from turnwire_actors.turn_owner.queries import due
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


_REPORTED = math.inf
_PER_SWEEP = 1000


def watch_for_stalls(project: Project) -> None:
    if (signals.StallsDue,) not in project.timers and any(project.ready.values()):
        project.timers.set((signals.StallsDue,), project.now + project.limits.stall_seconds / 4)


def served(project: Project, actors: SessionActors) -> None:
    if actors.supervision.stalled:
        actors.supervision.stalled = False
        project.save(actors, actors.supervision)


@handles(signals.StallsDue)
def on_stalls_due(project: Project, signal: signals.StallsDue) -> None:
    seconds = project.limits.stall_seconds
    overdue = [
        (agent, name)
        for agent, sessions in project.ready.items()
        for name, since in sessions.items()
        if since <= project.now - seconds
    ]
    for agent, name in overdue[:_PER_SWEEP]:
        actors = project.actors(name)
        if not (due(project, actors, math.inf) if agent else unread(project, actors)):
            del project.ready[agent][name]
            continue
        project.ready[agent][name] = _REPORTED
        if not actors.supervision.stalled:
            actors.supervision.stalled = True
            project.save(actors, actors.supervision)
            server = f"worker for the agent {agent}" if agent else "receiver"
            text = f"no {server} has served {name} for {seconds:g} s"
            report_upward(project, pb.REPORT_KIND_STALL, actors, text)
