"""Cancels, rollbacks and archiving: the ways that a session's work is stopped from outside.

Each takes effect in its first commit. What does not fit in that slice is left as an intent, which
fences the session until it is done.
"""

from bisect import bisect_right
from itertools import takewhile

from turnwire_actors.context import Context
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail.message import OPEN, Message
from turnwire_actors.mail.outcomes import cancel_request, withdraw_confirmation
from turnwire_actors.session.queries import active_after, is_undelivered
from turnwire_actors.session.saved_state import restore
from turnwire_actors.session.state import Sent
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.state import Turn
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

_SKIPPED_PER_EFFORT = 20


def cancel_tree(context: Context, root: str, reason: str) -> None:
    if context.is_local(root):
        context.send(signals.CancelSession(session=root, reason=reason, tree=True))
        on_cancel_tree(context, signals.CancelTree(root=root, reason=reason))


def on_cancel_tree(context: Context, signal: signals.CancelTree) -> None:
    """Until this has passed them, the descendants' turns are refused as if it had."""
    names, after = active_after(context, signal.root, signal.after)
    for name in names:
        context.send(signals.CancelSession(session=name, reason=signal.reason, tree=True))
    context.spend(len(names))
    if after:
        signal.after = after
        context.later(signal, signal.root)
    elif signal.after:
        context.send(signals.Reconsider(root=signal.root))


def cancel_child(context: Context, parent: str, child: str, reason: str) -> None:
    if context.is_local(child):
        cancel_tree(context, child, reason)
    else:
        context.outbox.add_cancel(child, pb.ParcelCancel(child=child, sender=parent, reason=reason))


def on_cancel_session(context: Context, signal: signals.CancelSession) -> None:
    name, reason = signal.session, signal.reason
    actors = context.actors(name)
    on_cancel_started(context, signals.CancelStarted(session=name, reason=reason))
    context.send(signals.StopWork(session=name, reason=reason))
    if signal.tree:
        sent = signals.EndSent(
            session=name, reason=reason, delegations=True, jobs=True, disarm=True
        )
        end_sent(context, sent)
        for child in actors.session.far_children:
            cancel_child(context, name, child, reason)


def on_cancel_started(context: Context, signal: signals.CancelStarted) -> None:
    signal.before = signal.before or context.counters.number
    started = context.messages.queues.scan(signal.session, [OPEN], signal.after)
    requests, more = context.take(takewhile(lambda m: m.number <= signal.before, started))
    command = context.intents.current
    for request in requests:
        signal.after = request.number
        cancel_request(context, request.number, signal.reason)
        if command and command.progress.scope == signal.session:
            command.cancelled.append(request.number)
    if more:
        context.later(signal, signal.session)


def on_cancel_delegations(context: Context, signal: signals.CancelDelegations) -> None:
    end_sent(
        context, signals.EndSent(session=signal.session, reason=signal.reason, delegations=True)
    )


def cancel_requests_to(context: Context, parent: str, child: str, reason: str) -> None:
    """A parent's cancel also ends its requests that the child has not started yet."""
    end_sent(context, signals.EndSent(session=parent, reason=reason, to=child, requests=True))


def cancel_turn(
    context: Context, actors: SessionActors, turn: Turn, reason: str, *, tree: bool
) -> Steps[None]:
    """The cancel goes to the turn's work, so it covers whichever retry or wake has that now."""
    work, name = turn.work, actors.name
    if context.messages.is_open(work.request):
        cancel_request(context, work.request, reason)
    elif any(one.number == work.number for one in actors.owner.unfinished_work):
        context.send(signals.DiscardWork(session=name, work=work.number, reason=reason))
    else:
        return
    yield SIGNALS  # Its wakes are disarmed before its children's cancels come back as results.
    if tree:
        sent = signals.EndSent(session=name, reason=reason, scope=work.scope, children=True)
        sent.delegations = sent.jobs = sent.disarm = True
        end_sent(context, sent)


def cancel_one_request(context: Context, request: Message, reason: str, *, tree: bool) -> None:
    """With `tree`, also what was delegated for it. Its recipients' other work goes on."""
    if tree and not context.is_local(request.to):
        # It goes ahead of the plain cancel that the settlement sends, which would end the request.
        id = context.id(request.number)
        stop = pb.ParcelCancel(message_id=id, sender=request.sender, reason=reason, tree=True)
        context.outbox.add_cancel(request.to, stop)
    cancel_request(context, request.number, reason)
    if tree and context.is_local(request.to):
        sent = signals.EndSent(session=request.to, reason=reason, scope=request.number)
        sent.delegations = sent.jobs = sent.disarm = sent.at_any_depth = True
        context.send(sent)


def roll_back(context: Context, actors: SessionActors, state_turn: int, reason: str) -> None:
    """Ends all that the present generation has started, and begins the next."""
    name = actors.name
    restore(context, actors, state_turn)
    actors.session.generation = context.counters.generation_after(actors.session.generation)
    context.save(actors.session)
    # What others have started for an archived session goes on. A deleted one could not hear of it.
    sent = signals.EndSent(session=name, reason=reason, jobs=True, requests=actors.session.deleting)
    _abandon(context, actors, sent)
    on_cancel_started(context, signals.CancelStarted(session=name, reason=reason))
    context.send(signals.StopWork(session=name, reason=reason, fence=True))
    context.send(signals.SessionReset(session=name))


def archive(context: Context, actors: SessionActors, reason: str) -> Steps[None]:
    actors.session.archived = True
    roll_back(context, actors, 0, reason)
    yield SIGNALS  # The fenced turn gives its mail back first.
    context.send(signals.EmptyMailbox(session=actors.name, reason=reason))


def on_scope_ended(context: Context, signal: signals.ScopeEnded) -> None:
    sent = signals.EndSent(session=signal.session, scope=signal.scope)
    if signal.abandoned:
        _abandon(context, context.actors(signal.session), sent)
    else:
        sent.reason, sent.confirmations = "the work that asked it has ended", True
        end_sent(context, sent)


def _abandon(context: Context, actors: SessionActors, signal: signals.EndSent) -> None:
    signal.abandon = signal.disarm = True
    session = actors.session
    if session.groups:
        session.groups = [group for group in session.groups if signal.scope not in (0, group.scope)]
        context.save(session)
    end_sent(context, signal)


def end_sent(context: Context, signal: signals.EndSent) -> None:
    signal.before = signal.before or context.counters.number
    actors = context.actors(signal.session)
    after, before, scope, to = signal.after, signal.before, signal.scope, signal.to
    numbers = actors.session.confirmations if signal.turn else list(actors.sent)
    chosen = (
        (number, sent)
        for number in numbers[bisect_right(numbers, after) : bisect_right(numbers, before)]
        if scope in (0, (sent := actors.sent[number]).scope)
        and to in ("", sent.to)
        and (signal.abandon or _is_named(signal, sent))
    )
    taken, more = context.take(chosen)
    context.effort += len(numbers) // _SKIPPED_PER_EFFORT
    for number, sent in taken:
        signal.after, message = number, context.messages[number]
        if message.is_open and signal.turn in (0, message.details.turn):
            _end(context, signal, message, _is_named(signal, sent))
    if more:
        context.later(signal, actors.name)
    elif signal.disarm:
        context.send(
            signals.DisarmResults(session=actors.name, scope=signal.scope, before=signal.before)
        )


def _is_named(signal: signals.EndSent, sent: Sent) -> bool:
    if sent.is_confirmation:
        return signal.confirmations or bool(signal.turn and sent.is_live)
    if sent.is_alarm:
        return signal.confirmations or signal.jobs or signal.requests
    return (
        signal.requests
        or (signal.jobs and sent.is_job)
        or (signal.delegations and sent.is_delegation)
    )


def _end(context: Context, signal: signals.EndSent, sent: Message, is_named: bool) -> None:
    reason = signal.reason if is_named else "the work that sent it has ended"
    if signal.disarm:
        sent.details.disarmed = True
        context.messages.touch(sent)
    if sent.kind == pb.KIND_CONFIRMATION:
        withdraw_confirmation(context, sent, reason)
    elif sent.details.alarm:
        cancel_request(context, sent.number, reason, disarm=True)
    elif signal.at_any_depth and sent.details.delegation:
        cancel_one_request(context, sent, reason, tree=True)
    elif is_named or is_undelivered(sent):
        cancel_request(context, sent.number, reason)
        if signal.children and sent.details.delegation:
            cancel_child(context, signal.session, sent.to, reason)
    elif not context.is_local(sent.to):
        stop = pb.ParcelCancel(
            message_id=context.id(sent.number), sender=sent.sender, reason=reason
        )
        stop.if_waiting = True
        context.outbox.add_cancel(sent.to, stop)
