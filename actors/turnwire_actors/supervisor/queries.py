"""What anyone may ask the Supervisor: which holds, settings and budgets apply."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from turnwire_actors.mail import keys
from turnwire_actors.mail.delivery import QUEUED
from turnwire_actors.mail.message import Message
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Cause, Hold
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


def project_holds(project: Project) -> list[Hold]:
    """The holds on a whole project, less what a later release has made an exception to."""
    supervisor = project.supervisor
    exception = supervisor.exceptions.get(PROJECT)
    everywhere = supervisor.holds.get(EVERYWHERE)
    if everywhere and exception and exception.mark > everywhere.mark:
        everywhere = None
    return [hold for hold in (everywhere, supervisor.holds.get(PROJECT)) if hold]


def holds_on(project: Project, actors: SessionActors) -> list[Hold]:
    holds = project.supervisor.holds
    if not holds:
        return []
    inherited = (holds.get(keys.cancel_hold(name)) for name in actors.session.ancestors)
    wider = [*project_holds(project), *(hold for hold in inherited if hold and hold.tree)]
    if exception := project.supervisor.exceptions.get(actors.name):
        wider = [hold for hold in wider if hold.mark > exception.mark]
    return [
        *wider,
        *filter(None, (holds.get(actors.name), holds.get(keys.cancel_hold(actors.name)))),
    ]


def holds_in_force(project: Project, actors: SessionActors | None) -> list[Hold]:
    """On a session, or anywhere in the project."""
    if actors:
        return holds_on(project, actors)
    own = [h for h in project.supervisor.holds.values() if h.scope not in (EVERYWHERE, PROJECT)]
    return [*project_holds(project), *own]


def hold_mark(project: Project, actors: SessionActors) -> int:
    """0 if the session is free. Otherwise only a mandate above this mark starts a turn."""
    holds = holds_on(project, actors)
    return max(project.supervisor.boot, *(hold.mark for hold in holds)) if holds else 0


def holds_back(project: Project, actors: SessionActors, human_request: int) -> bool:
    if not actors.session.agent:
        return False
    mark = hold_mark(project, actors)
    return actors.owner.stopped or bool(mark and human_request <= mark)


def is_held(project: Project, message: Message) -> bool:
    if message.state != QUEUED or message.kind == pb.KIND_CONFIRMATION:
        return False
    if not project.supervisor.holds and message.to not in project.to_recover:
        return False  # A stopped session is always marked.
    actors = project.find(message.to)
    return actors is not None and holds_back(project, actors, message.human_request)


def is_paused(project: Project, actors: SessionActors) -> bool:
    return any(hold.action == pb.HOLD_ACTION_CANCEL for hold in holds_on(project, actors))


class Setting(NamedTuple):
    enabled: bool
    source: str


def continuation(project: Project, agent: str) -> Setting:
    supervisor = project.supervisor
    local = supervisor.continuation
    everywhere = supervisor.globals.continuation if supervisor.globals else {}
    if agent and (agent in local or agent in everywhere):
        return Setting(local.get(agent, everywhere.get(agent, False)), "agent")
    if "" in local:
        return Setting(local[""], "project")
    return Setting(everywhere.get("", project.surroundings.continuation), "global")


def supervisor_of(project: Project, parent: SessionActors) -> SessionActors | None:
    """Who supervises this session's children, if that has been activated and is not stale."""
    supervision = parent.supervision
    actors = project.find(supervision.supervisor) if supervision.supervisor else None
    return (
        actors
        if actors and actors.session.generation == supervision.supervisor_generation
        else None
    )


def is_orphaned(project: Project, parent: SessionActors) -> bool:
    """Whether another session supervised this one's children, and has gone stale."""
    by_another = parent.supervision.supervisor not in ("", parent.name)
    return by_another and supervisor_of(project, parent) is None


def check_cause(project: Project, cause: str) -> None:
    spent = project.records.get(Cause, cause) if cause else None
    if spent and spent.turns >= project.limits.cause_turns:
        raise project.limits.exceeded("cause_turns", f"{cause} has caused {spent.turns} turns")
