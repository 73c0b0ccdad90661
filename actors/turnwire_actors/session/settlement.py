"""Gives each request its one outcome, and tells the actors that are working on it."""

from turnwire_actors.context import Context
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.outcomes import stamp_reply
from turnwire_actors.session.decisions import note_settled
from turnwire_actors.session.queries import is_tracked
from turnwire_actors.session.sent_requests import forget_confirmation
from turnwire_actors.supervisor.queries import subscriptions
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def on_settle(context: Context, signal: signals.Settle) -> None:
    messages = context.messages
    request = messages.find(signal.request)
    if request is None or not request.is_open:
        assert not signal.reply
        return  # An earlier outcome stands.
    details = request.details
    details.disarmed |= signal.disarm
    if replied := signal.reply:
        reply = messages[replied]
    else:
        reply = stamp_reply(
            context, request, b"", signal.outcome, signal.error, origin=pb.ORIGIN_SYSTEM
        )
    details.outcome, details.error, details.reply = (
        reply.details.outcome,
        reply.details.error,
        reply.number,
    )
    context.send(signals.Retire(request=request.number, state=signal.state))  # That stores it.

    if request.kind == pb.KIND_CONFIRMATION:
        _close_confirmation(context, request)
    else:
        _end_work(context, request, reply)
    context.send(signals.Post(message=reply.number))
    context.send(signals.Answered(request=request.number))
    is_request = request.kind == pb.KIND_REPLY_REQUIRED
    if subscriptions(context) and is_request and not request.is_job_or_alarm:
        context.send(signals.Notify(topic=pb.TOPIC_SETTLED, message=request.number))


def _close_confirmation(context: Context, confirmation: Message) -> None:
    actors = context.actors(confirmation.to)
    forget_confirmation(context, actors, confirmation)
    note_settled(context, confirmation)
    context.save(actors.session)
    if actors.session.groups:
        context.send(signals.SentRequestEnded(request=confirmation.number))


def _end_work(context: Context, request: Message, reply: Message) -> None:
    details, number = request.details, request.number
    actors = context.find(request.to)
    if actors is None:
        if reply.origin == pb.ORIGIN_SYSTEM and not reply.details.source:
            stop = pb.ParcelCancel(
                message_id=context.id(number), sender=request.sender, reason=details.error
            )
            context.outbox.add_cancel(request.to, stop)
    elif actors.session.agent and not (details.job_worker or details.alarm):
        if actors.owner.turn or actors.owner.pending or actors.owner.resuming_request:
            context.send(signals.RequestEnded(request=number))
        abandoned = details.outcome != pb.OUTCOME_OK
        session = actors.session
        if session.confirmations or session.alarm_count or (abandoned and request.delivered_at):
            context.send(signals.ScopeEnded(session=actors.name, scope=number, abandoned=abandoned))
    for shares in details.steering_requests:
        if (steering := context.messages.find(shares)) and steering.is_open:
            _share(context, steering, reply)
    if request.task and request.task == details.source:  # Its own task, named by another project.
        context.send(
            signals.CloseTask(
                one=request.to, other=request.sender, task=request.task, terminal=reply.number
            )
        )
    if is_tracked(context, request):
        context.send(signals.SentRequestEnded(request=number))


def _share(context: Context, steering: Message, reply: Message) -> None:
    body, details = context.messages.body(reply), reply.details
    shared = stamp_reply(
        context, steering, body, details.outcome, details.error, origin=reply.origin
    )
    # Not sent as a signal: a Settle that is already queued must find this request settled.
    on_settle(
        context,
        signals.Settle(request=steering.number, reply=shared.number, state=delivery.CONSUMED),
    )


def on_steered(context: Context, signal: signals.Steered) -> None:
    messages = context.messages
    request = messages[signal.request]
    others = tuple(
        number
        for number in request.details.steering_requests
        if number not in signal.steering_requests
    )
    request.details.steering_requests = (
        others if signal.undo else (*others, *signal.steering_requests)
    )
    messages.touch(request)
    for steering in filter(None, map(messages.find, signal.steering_requests)):
        if steering.is_open:
            steering.details.steered_into = 0 if signal.undo else request.number
            messages.touch(steering)


def on_undelivered(context: Context, signal: signals.Undelivered) -> None:
    message = context.messages[signal.message]
    details = message.own_details()
    details.outcome = details.outcome or signal.outcome
    if not details.in_reply_to:  # A reply's error is its request's.
        details.error = details.error or signal.error
    context.messages.touch(message)
