"""Taking mail back, and sending a dead letter again."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Details, Message
from turnwire_actors.peer_mailbox.filing import drop
from turnwire_actors.peer_mailbox.posting import Draft, post
from turnwire_actors.peer_mailbox.queries import can_withdraw
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def withdraw(context: Context, message: Message, reason: str) -> None:
    mail = list(filter(None, map(context.messages.find, message.details.copies))) or [message]
    waiting, id = [one for one in mail if can_withdraw(one)], context.id(message.number)
    if message.is_open and message.state == delivery.DELIVERED and not context.is_local(message.to):
        stop = pb.ParcelCancel(message_id=id, sender=message.sender, reason=reason, if_waiting=True)
        context.outbox.add_cancel(message.to, stop)
    elif waiting:
        numbers = [one.number for one in waiting]
        on_withdraw_copies(context, signals.WithdrawCopies(copies=numbers, reason=reason))
    elif all(one.state != delivery.WITHDRAWN for one in mail):
        what = f"{word(pb.Kind, message.kind)}, {word(pb.DeliveryState, message.state)}"
        text = f"{id} ({what}) cannot be withdrawn: only waiting mail can"
        raise Refusal(pb.REASON_WRONG_STATE, text)


def on_withdraw_copies(context: Context, signal: signals.WithdrawCopies) -> None:
    numbers, more = context.take(signal.copies)
    for copy in filter(can_withdraw, filter(None, map(context.messages.find, numbers))):
        drop(context, copy, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, signal.reason)
    if more:
        del signal.copies[: len(numbers)]
        context.later(signal)


def forget_requester(context: Context, request: Message, reason: str) -> None:
    """Ends a request from another server, and keeps its reply from going there."""
    request.details.return_to = ""
    context.messages.touch(request)
    reply = context.messages.find(request.details.reply)
    if request.is_open:
        drop(context, request, delivery.WITHDRAWN, pb.OUTCOME_CANCELLED, reason)
    elif reply and reply.state == delivery.QUEUED:
        drop(context, reply, delivery.DISCARDED, pb.OUTCOME_CANCELLED, reason)


def resend(context: Context, dead: Message, request_id: str) -> Steps[Message]:
    old, body = dead.details, context.messages.body(dead)
    details = Details(
        wake=old.wake and context.is_local(dead.sender if dead.expects_reply else dead.to),
        owner=old.owner,
    )
    if not old.in_reply_to:
        task = "" if dead.task == old.source else dead.task  # The failure closed its own task.
        draft = Draft(dead.kind, dead.sender, dead.origin, body, request_id, task, "", details)
        return post(context, draft, resolve(dead.to, ""))
    details.in_reply_to, details.outcome, details.error = old.in_reply_to, old.outcome, old.error
    details.stale = old.stale
    if old.outcome >= pb.OUTCOME_APPROVED:
        raise Refusal(pb.REASON_WRONG_STATE, "an approver's answer counts once, and is not resent")
    reply = context.messages.stamp(
        dead.kind, dead.sender, dead.to, dead.origin, body, details, request_id
    )
    context.send(signals.Post(message=reply.number))
    yield SIGNALS
    return reply
