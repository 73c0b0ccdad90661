"""What a receiver may do with the mail that it holds."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import NO_DETAILS, Message
from turnwire_actors.peer_mailbox.state import Receiver
from turnwire_api import v1 as pb


def consume_plain(context: Context, receiver: Receiver, ids: list[str]) -> list[str]:
    """Consumes the plain informational mail that the receiver holds. Returns the other ids."""
    resident, held, kind = context.messages.resident, receiver.held, pb.KIND_INFORMATIONAL
    plain = {
        id: message
        for id, message in zip(ids, map(resident.get, map(context.number_of, ids)), strict=True)
        if message and message in held and message.details is NO_DETAILS and message.kind == kind
    }
    if messages := list(plain.values()):
        context.receivers.forget_all(receiver, pb.LANE_AMBIENT, messages)
        context.messages.consume_all(messages)
    return [id for id in ids if id not in plain]


def _not_acknowledgeable(context: Context, message: Message, receiver: str) -> Refusal | None:
    """Mail whose lease has run out can still be acknowledged, until another receiver has it."""
    if refusal := not_in_reach(context, message, receiver):
        return refusal
    if message.state == delivery.CONSUMED or (
        message.state == delivery.QUEUED and message.delivered_at
    ):
        return None
    text = f"{context.id(message.number)} is {word(pb.DeliveryState, message.state)}"
    return Refusal(pb.REASON_WRONG_STATE, text)


def not_in_reach(context: Context, message: Message, receiver: str) -> Refusal | None:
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
