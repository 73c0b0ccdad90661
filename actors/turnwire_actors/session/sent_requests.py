"""What a session has asked of others, and which answers will wake it."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.outcomes import cancel_request, withdraw_confirmation
from turnwire_actors.session.queries import is_undelivered, outstanding, sent_requests
from turnwire_actors.session.state import WakeGroup
from turnwire_actors.session_actors import SessionActors
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def wake_when(
    context: Context, actors: SessionActors, scope: int, requests: list[Message], count: int
) -> None:
    for request in requests:
        if request.sender != actors.name or request.details.scope != scope:
            problem = f"has {context.id(request.number)}, which was not sent for this request"
            raise invalid("message_ids", problem)
    session = actors.session
    numbers = tuple(request.number for request in requests)
    others = [group for group in session.groups if set(group.requests).isdisjoint(numbers)]
    missing = count - sum(not request.is_open for request in requests)
    session.groups = [*others, WakeGroup(scope, numbers, missing)] if missing > 0 else others
    context.save(session)
    arm = signals.ArmReplies(session=actors.name, scope=scope, requests=numbers)
    arm.open_requests.extend(request.number for request in requests if request.is_open)
    context.send(arm)


def abandon(context: Context, actors: SessionActors, scope: int) -> None:
    """Withdraws what is undelivered and disarms the rest: for one scope, or with 0 for all."""
    reason = "the work that sent it has ended"
    for sent in sent_requests(context, actors, scope):
        sent.details.disarmed = True
        context.messages.touch(sent)
        if sent.kind == pb.KIND_CONFIRMATION:
            withdraw_confirmation(context, sent, reason)
        elif is_undelivered(sent):
            cancel_request(context, sent.number, reason)
        elif not context.is_local(sent.to):
            stop = pb.ParcelCancel(
                message_id=context.id(sent.number), sender=actors.name, reason=reason
            )
            stop.if_waiting = True
            context.outbox.add_cancel(sent.to, stop)
    session = actors.session
    if session.groups:
        session.groups = [group for group in session.groups if scope not in (0, group.scope)]
        context.save(session)
    context.send(signals.DisarmResults(session=actors.name, scope=scope))


def on_request_sent(context: Context, signal: signals.RequestSent) -> None:
    request = context.messages[signal.request]
    actors = context.actors(request.sender)
    session = actors.session
    session.sent_requests.append(request.number)
    if request.details.delegation:
        session.children[request.to] = session.children.get(request.to, 0) + 1
    context.save(session)


def on_sent_request_ended(context: Context, signal: signals.SentRequestEnded) -> None:
    request = context.messages[signal.request]
    actors = context.actors(request.sender)
    session = actors.session
    if request.kind == pb.KIND_REPLY_REQUIRED:
        session.sent_requests.remove(request.number)
    if request.details.delegation:
        session.children[request.to] -= 1
        if not session.children[request.to]:
            del session.children[request.to]
    for group in session.groups:
        group.missing -= request.number in group.requests
    session.groups = [group for group in session.groups if group.missing]
    context.save(session)
    if request.details.delegation or request.details.job_worker:
        context.send(signals.DelegationEnded(request=request.number))


def on_scope_ended(context: Context, signal: signals.ScopeEnded) -> None:
    actors = context.actors(signal.session)
    if signal.abandoned:
        abandon(context, actors, signal.scope)
        return
    for confirmation in map(context.messages.__getitem__, actors.session.confirmations):
        if confirmation.details.scope == signal.scope:
            withdraw_confirmation(context, confirmation, "the work that asked it has ended")


def on_turn_ended(context: Context, signal: signals.TurnEnded) -> None:
    messages, actors = context.messages, context.actors(signal.session)
    for confirmation in map(messages.__getitem__, actors.session.confirmations):
        question = confirmation.details.question
        if question and not question.keyed and confirmation.details.turn == signal.turn:
            withdraw_confirmation(context, confirmation, "its turn ended")
    for confirmation in filter(None, map(messages.find, signal.spent)):
        assert confirmation.details.question
        confirmation.details.question.spent = True
        messages.touch(confirmation)
    if signal.state == pb.TURN_STATE_YIELDED:
        awaited = [sent.number for sent in outstanding(context, actors, signal.scope)]
        context.send(
            signals.ArmReplies(session=actors.name, scope=signal.scope, open_requests=awaited)
        )
