"""Alarms: requests from a session to itself, which their deadline answers."""

from turnwire_actors.context import Context
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Details, Message
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.transcripts import note_sent
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def set_alarm(
    context: Context,
    actors: SessionActors,
    key: str,
    seconds: float,
    details: Details,
    request_id: str,
) -> Message:
    name, count = actors.name, len(actors.session.sent_requests) + 1
    context.limits.check("open_requests", count, f"open requests of {name}")
    details.alarm, details.deadline = True, context.now + seconds
    body = pb.Body(text=key).SerializeToString()
    alarm = context.messages.stamp(
        pb.KIND_REPLY_REQUIRED, name, name, pb.ORIGIN_PEER, body, details, request_id
    )
    note_sent(context, alarm, by_turn=True)
    context.send(signals.Move(messages=[alarm.number], state=delivery.DELIVERED))
    context.send(signals.RequestSent(request=alarm.number))
    return alarm
