"""What anyone may ask the Supervisor: which holds, settings and budgets apply."""

from typing import NamedTuple

from turnwire_actors.context import Context
from turnwire_actors.mail import keys
from turnwire_actors.mail.delivery import QUEUED
from turnwire_actors.mail.message import Message
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Cause, Hold
from turnwire_api import v1 as pb


def project_holds(context: Context) -> list[Hold]:
    """The holds on a whole project, less what a later release has made an exception to."""
    holds = context.holds
    exception, everywhere = holds.exceptions.get(PROJECT), holds.in_force.get(EVERYWHERE)
    if everywhere and exception and exception.mark > everywhere.mark:
        everywhere = None
    return [hold for hold in (everywhere, holds.in_force.get(PROJECT)) if hold]


def holds_on(context: Context, actors: SessionActors) -> list[Hold]:
    holds = context.holds.in_force
    if not holds:
        return []
    inherited = (holds.get(keys.cancel_hold(name)) for name in actors.session.ancestors)
    wider = [*project_holds(context), *(hold for hold in inherited if hold and hold.tree)]
    if exception := context.holds.exceptions.get(actors.name):
        wider = [hold for hold in wider if hold.mark > exception.mark]
    return [
        *wider,
        *filter(None, (holds.get(actors.name), holds.get(keys.cancel_hold(actors.name)))),
    ]


def holds_in_force(context: Context, actors: SessionActors | None) -> list[Hold]:
    """On a session, or anywhere in the project."""
    if actors:
        return holds_on(context, actors)
    own = [h for h in context.holds.in_force.values() if h.scope not in (EVERYWHERE, PROJECT)]
    return [*project_holds(context), *own]


def hold_mark(context: Context, actors: SessionActors) -> int:
    """0 if the session is free. Otherwise work needs a `human_request` above this to start."""
    holds = holds_on(context, actors)
    return max(context.supervisor.boot, *(hold.mark for hold in holds)) if holds else 0


def holds_back(context: Context, actors: SessionActors, human_request: int) -> bool:
    if not actors.session.agent:
        return False
    mark = hold_mark(context, actors)
    return actors.owner.stopped or bool(mark and human_request <= mark)


def is_held(context: Context, message: Message) -> bool:
    if message.state != QUEUED or message.kind == pb.KIND_CONFIRMATION:
        return False
    if not context.holds.in_force and message.to not in context.to_recover:
        return False  # A stopped session is always in `to_recover`.
    actors = context.find(message.to)
    return actors is not None and holds_back(context, actors, message.human_request)


def is_paused(context: Context, actors: SessionActors) -> bool:
    return any(hold.action == pb.HOLD_ACTION_CANCEL for hold in holds_on(context, actors))


class Setting(NamedTuple):
    enabled: bool
    source: str


def continuation(context: Context, agent: str) -> Setting:
    supervisor = context.supervisor
    local = supervisor.continuation
    everywhere = supervisor.globals.continuation if supervisor.globals else {}
    if agent and (agent in local or agent in everywhere):
        return Setting(local.get(agent, everywhere.get(agent, False)), "agent")
    if "" in local:
        return Setting(local[""], "project")
    return Setting(everywhere.get("", context.surroundings.continuation), "global")


def supervisor_of(context: Context, parent: SessionActors) -> SessionActors | None:
    """Who supervises this session's children, if that has been activated and is not stale."""
    supervision = parent.supervision
    actors = context.find(supervision.supervisor) if supervision.supervisor else None
    return (
        actors
        if actors and actors.session.generation == supervision.supervisor_generation
        else None
    )


def is_orphaned(context: Context, parent: SessionActors) -> bool:
    """Whether another session supervised this one's children, and has gone stale."""
    by_another = parent.supervision.supervisor not in ("", parent.name)
    return by_another and supervisor_of(context, parent) is None


def check_cause(context: Context, cause: str) -> None:
    spent = context.records.get(Cause, cause) if cause else None
    if spent and spent.turns >= context.limits.cause_turns:
        raise context.limits.exceeded("cause_turns", f"{cause} has caused {spent.turns} turns")


def is_discarding(context: Context) -> bool:
    """Holds stay until a discard is done, or what it has yet to reach would run."""
    return any(command == keys.DISCARD for command, _ in context.intents.commands)
