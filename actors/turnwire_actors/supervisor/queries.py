"""What anyone may ask the Supervisor: which holds, settings and budgets apply."""

import math
from dataclasses import replace
from typing import NamedTuple

from turnwire_actors.context import Context
from turnwire_actors.mail import keys
from turnwire_actors.mail.delivery import QUEUED
from turnwire_actors.mail.message import Details, Message
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.state import (
    EVERYWHERE,
    PROJECT,
    UNSET,
    Cause,
    Hold,
    Policy,
    Subscription,
)
from turnwire_api import v1 as pb

_NO_POLICY = Policy()


class FullLimit(NamedTuple):
    project: str
    """Empty if it is that of the policy for every project."""
    concurrency: int


def subscriptions(context: Context) -> dict[str, Subscription]:
    """By mailbox."""
    settings = context.supervisor.globals
    return settings.subscriptions if settings else {}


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


def policy_of(context: Context, agent: str) -> Policy:
    """Each value is the project's own, or else that for every project, or else unset."""
    own, shared = _policies(context, agent)
    if own is _NO_POLICY or shared is _NO_POLICY:
        return shared if own is _NO_POLICY else own
    return Policy(
        own.attempts or shared.attempts,
        own.concurrency or shared.concurrency,
        own.cause_turns or shared.cause_turns,
        shared.backoff if own.backoff == UNSET else own.backoff,
        shared.max_backoff if own.max_backoff == UNSET else own.max_backoff,
    )


def _policies(context: Context, agent: str) -> tuple[Policy, Policy]:
    supervisor = context.supervisor
    everywhere = supervisor.globals.policies if supervisor.globals else {}
    return supervisor.policies.get(agent, _NO_POLICY), everywhere.get(agent, _NO_POLICY)


def attempts(context: Context, agent: str) -> int:
    return policy_of(context, agent).attempts or context.limits.attempts


def backoff(context: Context, agent: str, attempt: int) -> float:
    """The pause before an attempt, of which the second is the first to have one."""
    policy, limits = policy_of(context, agent), context.limits
    first = limits.backoff_seconds if policy.backoff == UNSET else policy.backoff
    longest = policy.max_backoff
    if longest == UNSET:
        longest = max(policy.backoff, limits.max_backoff_seconds)
    return min(first * 2.0 ** min(attempt - 2, 30), longest)


def room_in_project(context: Context, agent: str) -> float:
    """How many more turns of the agent the project's own `concurrency` lets start."""
    own = context.supervisor.policies.get(agent)
    if own is None or not own.concurrency:
        return math.inf
    return max(own.concurrency - context.leases.running.get(agent, 0), 0)


def full_limit(context: Context, agent: str) -> FullLimit | None:
    """The `concurrency` that keeps the agent's next turn from starting, if one does."""
    own, shared = _policies(context, agent)
    if own.concurrency and not room_in_project(context, agent):
        return FullLimit(context.name, own.concurrency)
    if shared.concurrency:
        elsewhere = context.surroundings.running_elsewhere(context.name, agent)
        if elsewhere + context.leases.running.get(agent, 0) >= shared.concurrency:
            return FullLimit("", shared.concurrency)
    return None


def check_cause(context: Context, details: Details, sender: SessionActors | None) -> int:
    """Refuses a request whose cause is spent. Returns the budget that policies give it, or 0."""
    cause = details.cause
    spent = context.records.get(Cause, cause) if cause else None
    own = policy_of(context, sender.session.agent).cause_turns if sender else 0
    budget = max(own, details.cause_turns, spent.budget if spent else 0)
    if spent and spent.turns >= (budget or context.limits.cause_turns):
        limits = replace(context.limits, cause_turns=budget or context.limits.cause_turns)
        raise limits.exceeded("cause_turns", f"{cause} has caused {spent.turns} turns")
    return budget


def is_discarding(context: Context) -> bool:
    """Holds stay until a discard is done, or what it has yet to reach would run."""
    return any(command == keys.DISCARD for command, _ in context.intents.commands)
