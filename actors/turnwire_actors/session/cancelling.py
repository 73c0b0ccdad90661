"""Cancels, rollbacks and archiving: the ways that a session's work is stopped from outside."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail.outcomes import cancel_request
from turnwire_actors.session.queries import sent_requests, started_requests
from turnwire_actors.session.saved_state import restore
from turnwire_actors.session.sent_requests import abandon
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.state import Turn
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def cancel_tree(context: Context, root: str, reason: str) -> None:
    """Stops a session and its descendants in one commit, so that none can delegate meanwhile."""
    if not context.is_local(root):
        return
    below = (actors.name for actors in context.active() if root in actors.session.ancestors)
    for name in (root, *below):
        context.send(signals.CancelSession(session=name, reason=reason, tree=True))


def cancel_child(context: Context, parent: str, child: str, reason: str) -> None:
    if context.is_local(child):
        cancel_tree(context, child, reason)
    else:
        context.outbox.add_cancel(child, pb.ParcelCancel(child=child, sender=parent, reason=reason))


def reset(context: Context, actors: SessionActors, reason: str) -> None:
    """Ends all that the present generation has started, and begins the next."""
    actors.session.generation = context.counters.generation_after(actors.session.generation)
    context.save(actors.session)
    abandon(context, actors, 0)
    for sent in sent_requests(context, actors):
        if sent.details.job_worker:
            cancel_request(context, sent.number, reason)
    for request in started_requests(context, actors.name):
        cancel_request(context, request, reason)
    context.send(signals.StopWork(session=actors.name, reason=reason, fence=True))
    context.send(signals.SessionReset(session=actors.name))


def roll_back(context: Context, actors: SessionActors, state_turn: int, reason: str) -> None:
    restore(context, actors, state_turn)
    reset(context, actors, reason)


def archive(context: Context, actors: SessionActors, reason: str) -> Steps[None]:
    actors.session.archived = True
    restore(context, actors, 0)
    reset(context, actors, reason)
    yield SIGNALS  # The fenced turn gives its mail back first.
    context.send(signals.EmptyMailbox(session=actors.name, reason=reason))


def on_cancel_session(context: Context, signal: signals.CancelSession) -> None:
    actors = context.actors(signal.session)
    for request in started_requests(context, actors.name):
        cancel_request(context, request, signal.reason)
    context.send(signals.StopWork(session=actors.name, reason=signal.reason))
    if not signal.tree:
        return
    for sent in sent_requests(context, actors):
        if sent.details.delegation or sent.details.job_worker:
            sent.details.disarmed = True
            cancel_request(context, sent.number, signal.reason)
    context.send(signals.DisarmResults(session=actors.name))
    for child in actors.session.far_children:
        cancel_child(context, actors.name, child, signal.reason)


def on_cancel_delegations(context: Context, signal: signals.CancelDelegations) -> None:
    for sent in sent_requests(context, context.actors(signal.session)):
        if sent.details.delegation:
            cancel_request(context, sent.number, signal.reason)


def started(context: Context, actors: SessionActors) -> list[int]:
    owner = actors.owner
    work = [*([owner.turn.work] if owner.turn else []), *owner.pending]
    requests = [*(one.request for one in work), *started_requests(context, actors.name)]
    return list(dict.fromkeys(requests))


def cancel_requests_to(context: Context, parent: SessionActors, child: str, reason: str) -> None:
    """A parent that cancels its child also means what the child has not started yet."""
    for sent in sent_requests(context, parent):
        if sent.to == child:
            cancel_request(context, sent.number, reason)


def cancel_turn(
    context: Context, actors: SessionActors, turn: Turn, reason: str, *, tree: bool
) -> Steps[None]:
    """The cancel goes to the turn's work, so it covers whichever retry or wake has that now."""
    work, owner = turn.work, actors.owner
    going = [*owner.pending, *([owner.turn.work] if owner.turn else [])]
    if context.messages.is_open(work.request):
        cancel_request(context, work.request, reason)
    elif any(one.number == work.number for one in going):
        context.send(signals.DiscardWork(session=actors.name, work=work.number, reason=reason))
    else:
        return
    yield SIGNALS  # Its wakes are disarmed before its children's cancels come back as results.
    for sent in sent_requests(context, actors, work.scope) if tree else ():
        if sent.details.delegation or sent.details.job_worker:
            cancel_request(context, sent.number, reason)
        if sent.details.delegation:
            cancel_child(context, actors.name, sent.to, reason)
