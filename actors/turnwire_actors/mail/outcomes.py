"""The ways to ask that a request be given its outcome. The Session decides whether it is."""

from turnwire_actors.mail import delivery
from turnwire_actors.mail.base import MailKernel
from turnwire_actors.mail.message import Details, Message
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def stamp_reply(
    context: MailKernel,
    request: Message,
    body: bytes,
    outcome: pb.Outcome,
    error: str = "",
    *,
    sender: str = "",
    origin: pb.Origin = pb.ORIGIN_PEER,
    request_id: str = "",
    option: str = "",
    source: str = "",
) -> Message:
    asked = request.details
    is_late = not request.is_open
    details = Details(request.number, outcome, error)
    details.option, details.source = option, source
    details.stale, details.wake = asked.disarmed or is_late, asked.wake and not is_late
    details.cause, details.scope, details.return_to = asked.cause, asked.scope, asked.return_to
    details.human_request, details.human_request_at = asked.human_request, asked.human_request_at
    details.trace_parent, details.trace_state = asked.trace_parent, asked.trace_state
    details.interruption, details.alarm = asked.interruption, asked.alarm
    details.live_answer = bool(asked.question and not asked.question.keyed)
    if asked.sender_deleted and is_late:
        body, details.error, details.erased = b"", "", True
    return context.messages.stamp(
        pb.KIND_TERMINAL, sender or request.to, request.sender, origin, body, details, request_id
    )


def reply_with(context: MailKernel, request: Message, reply: Message) -> None:
    """Settles a request with a stamped reply, or keeps a late one as stale."""
    if request.is_open:
        context.send(
            signals.Settle(request=request.number, reply=reply.number, state=delivery.CONSUMED)
        )
    elif reply.erased:  # Its requester has been deleted, and another may have the name.
        context.send(signals.Move(messages=[reply.number], state=delivery.DISCARDED))
    else:
        context.send(signals.Post(message=reply.number))


def cancel_request(
    context: MailKernel,
    request: int,
    reason: str,
    state: pb.DeliveryState = delivery.WITHDRAWN,
    *,
    disarm: bool = False,
) -> None:
    outcome = pb.OUTCOME_CANCELLED
    context.send(
        signals.Settle(request=request, outcome=outcome, error=reason, state=state, disarm=disarm)
    )


def withdraw_confirmation(context: MailKernel, confirmation: Message, reason: str) -> None:
    context.send(
        signals.Settle(
            request=confirmation.number,
            outcome=pb.OUTCOME_WITHDRAWN,
            error=reason,
            state=delivery.WITHDRAWN,
        )
    )
