"""What a receiver may do with the mail that it holds."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery
from turnwire_actors.mail.bundles import is_plain
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.handovers import consume
from turnwire_actors.peer_mailbox.leases import give_back, unsubscribe
from turnwire_actors.peer_mailbox.queries import no_such_message
from turnwire_actors.peer_mailbox.state import Receiver
from turnwire_actors.session.queries import already_settled
from turnwire_api import v1 as pb


def acknowledge(context: Context, receiver_id: str, ids: list[str]) -> list[tuple[str, Refusal]]:
    """Returns the ids that it refuses."""
    receiver, refusals = context.receivers.hear(receiver_id), []
    held = receiver.held if receiver else {}
    for id in _consume_plain(context, receiver, ids) if receiver else ids:
        message = context.messages.find(context.number_of(id))
        if message is None:
            refusals.append((id, no_such_message(id)))
        elif message not in held and (no := _not_acknowledgeable(context, message, receiver_id)):
            refusals.append((id, no))
        elif message.state != delivery.CONSUMED:
            context.receivers.forget(message)
            consume(context, message)
    return refusals


def update(context: Context, receiver: Receiver, request: pb.UpdateDeliveriesRequest) -> None:
    renewed, returned = set(request.renew_ids), set(request.return_ids)
    if request.close and receiver.call is not None:
        context.changes.answers.append((receiver.call, None))
        unsubscribe(context, receiver)
    for message in list(receiver.held):
        id = context.id(message.number)
        if id in returned:
            give_back(context, message, "its receiver gave it back")
        elif id in renewed:
            receiver.held[message] = context.now + context.limits.lease_seconds
        elif request.close:
            give_back(context, message, "", spent=False)


def _consume_plain(context: Context, receiver: Receiver, ids: list[str]) -> list[str]:
    """Consumes the plain mail that the receiver holds. Returns the other ids."""
    found = map(context.messages.resident.get, map(context.number_of, ids))
    held = receiver.held
    plain = {id: m for id, m in zip(ids, found, strict=True) if m and m in held and is_plain(m)}
    if messages := list(plain.values()):
        context.receivers.forget_all(receiver, pb.LANE_AMBIENT, messages)
        context.messages.consume_all(messages)
    return [id for id in ids if id not in plain]


def _not_acknowledgeable(context: Context, message: Message, receiver: str) -> Refusal | None:
    """Mail whose lease has run out can still be acknowledged, until another receiver has it."""
    if refusal := _not_in_reach(context, message, receiver):
        return refusal
    if message.state == delivery.CONSUMED or (
        message.state == delivery.QUEUED and message.delivered_at
    ):
        return None
    text = f"{context.id(message.number)} is {word(pb.DeliveryState, message.state)}"
    return Refusal(pb.REASON_WRONG_STATE, text)


def _not_in_reach(context: Context, message: Message, receiver: str) -> Refusal | None:
    actors = context.find(message.to)
    if actors is None or actors.session.agent:
        return not_plain(message.to)
    holder = context.receivers.holder.get(message)
    if holder and holder.id != receiver:
        text = f"another receiver holds {context.id(message.number)}"
        return Refusal(pb.REASON_STALE_DELIVERY, text)
    return None


def not_plain(name: str) -> Refusal:
    text = f"{name} is not a plain mailbox of this project: only its own turns take its mail"
    return Refusal(pb.REASON_WRONG_STATE, text)


def check_replier(context: Context, asked: Message, replier: str) -> None:
    if not asked.details.job_worker:
        if refusal := _not_in_reach(context, asked, replier):
            raise refusal
    elif asked.details.job_worker != replier:
        text = f"another worker holds the job {context.id(asked.number)}"
        raise Refusal(pb.REASON_STALE_DELIVERY, text)
    if asked.state == delivery.SCHEDULED:
        raise Refusal(pb.REASON_WRONG_STATE, f"{context.id(asked.number)} is still scheduled")
    if not asked.is_open:
        settled_by = context.messages.find(asked.details.reply)
        if settled_by is None or settled_by.origin != pb.ORIGIN_SYSTEM:
            raise already_settled(context, asked)
