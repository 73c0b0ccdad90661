"""Discarding work that a hold keeps back."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, WORK, parse_id
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import OPEN
from turnwire_actors.mail.outcomes import cancel_request
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.reports import drop_report
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def discard_item(context: Context, actors: SessionActors, item: pb.Item, reason: str) -> None:
    _, id_type, number = parse_id(item.id)
    name, turn = actors.name, actors.owner.turn
    if id_type == WORK:
        drop_report(context, actors, number)
        context.send(signals.DiscardWork(session=name, work=number, reason=reason))
    elif id_type == TURN:
        if turn and turn.number == number:
            context.send(
                signals.DiscardWork(session=name, work=turn.work.number, reason=reason, fence=True)
            )
    elif (message := context.messages[number]).is_open or message.state in delivery.WAITING:
        details = message.details
        if message.is_open:
            cancel_request(
                context, number, reason, delivery.DISCARDED, disarm=bool(details.job_worker)
            )
        else:
            context.send(signals.DiscardMail(message=number, reason=reason))
        # A request that has yielded for this would otherwise wait for ever.
        served = context.messages.find(details.scope)
        if (details.in_reply_to or details.job_worker) and served and served.queue == OPEN:
            cancel_request(context, served.number, reason)
