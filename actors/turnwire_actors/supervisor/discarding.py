"""Discarding work that a hold keeps back."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, WORK, parse_id
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import OPEN
from turnwire_actors.mail.outcomes import cancel_request
from turnwire_actors.peer_mailbox.filing import drop
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.reports import drop_report
from turnwire_actors.turn_owner import endings
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def discard_item(context: Context, actors: SessionActors, item: pb.Item, reason: str) -> None:
    _, id_type, number = parse_id(item.id)
    turn = actors.owner.turn
    if id_type == WORK:
        drop_report(context, actors, number)
        context.send(signals.DiscardWork(session=actors.name, work=number, reason=reason))
    elif id_type == TURN:
        if turn and turn.number == number:
            endings.stop(context, actors, turn, reason)
            endings.end_cancelled(context, actors, turn)
    elif (message := context.messages[number]).is_open or message.state in delivery.WAITING:
        if message.details.job_worker:
            message.details.disarmed = True
        drop(context, message, delivery.DISCARDED, pb.OUTCOME_CANCELLED, reason)
        # A request that has yielded for this would otherwise wait for ever.
        served = context.messages.find(message.details.scope)
        is_own = message.details.in_reply_to or message.details.job_worker
        if is_own and served and served.queue == OPEN:
            cancel_request(context, served.number, reason)
