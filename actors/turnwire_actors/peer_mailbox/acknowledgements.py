"""What a receiver may do with the mail that it holds."""

from collections.abc import Iterable

from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery
from turnwire_actors.mail.bundles import is_plain
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.handovers import consume
from turnwire_actors.peer_mailbox.leases import give_back_all, unsubscribe
from turnwire_actors.peer_mailbox.queries import held_by, no_such_message
from turnwire_actors.peer_mailbox.state import Receiver
from turnwire_actors.session.queries import already_settled
from turnwire_api import v1 as pb

_PLAIN_PER_SLICE = 2048


def acknowledge(
    context: Context, receiver_id: str, ids: list[str]
) -> Steps[list[tuple[str, Refusal]]]:
    """Returns the ids that it refuses."""
    refusals = []
    for start in range(0, len(ids) or 1, _PLAIN_PER_SLICE):
        if start:
            yield MORE
        receiver, page = context.receivers.hear(receiver_id), ids[start : start + _PLAIN_PER_SLICE]
        held = receiver.held if receiver else {}
        for id in _consume_held(context, receiver, page) if receiver else page:
            message = context.messages.find(context.number_of(id))
            if message is None:
                refusals.append((id, no_such_message(id)))
            elif message not in held and (
                no := _not_acknowledgeable(context, message, receiver_id)
            ):
                refusals.append((id, no))
            elif message.state != delivery.CONSUMED:
                context.receivers.forget(message)
                consume(context, message)
            yield from context.pace()
    return refusals


def update(context: Context, receiver: Receiver, request: pb.UpdateDeliveriesRequest) -> None:
    def held(ids: Iterable[str]) -> list[Message]:
        found = map(context.messages.find_in_memory, sorted(set(map(context.number_of, ids))))
        return [message for message in found if message and message in receiver.held]

    if request.close and receiver.call is not None:
        context.changes.answers.append((receiver.call, None))
        unsubscribe(context, receiver)
    renewed, returned = held(request.renew_ids), held(request.return_ids)
    receiver.held.update(dict.fromkeys(renewed, context.now + context.limits.lease_seconds))
    if request.close:
        named = {*renewed, *returned}
        unseen = [m for m in held_by(context, receiver) if m not in named]
        give_back_all(context, receiver, unseen, "", spent=False)
    give_back_all(context, receiver, returned, "its receiver gave it back")


def _consume_held(context: Context, receiver: Receiver, ids: list[str]) -> list[str]:
    """Consumes the plain mail that the receiver holds, in this order. Returns the other ids."""
    done, at, others = 0, 0, []
    while receiver.packed and at < len(ids):
        lease = receiver.packed.get(ids[at])
        named = ids[at : at + len(lease.ids)] if lease else []
        if not lease or named != lease.ids[: len(named)]:
            at += 1
        elif done < at:
            others += _consume_unpacked(context, receiver, ids[done:at])
            done = at
        else:
            consumed = context.messages.consume_packed(lease.stretch, len(named))
            context.receivers.forget_packed(lease, consumed)
            done = at = at + len(named)
    return others + _consume_unpacked(context, receiver, ids[done:])


def _consume_unpacked(context: Context, receiver: Receiver, ids: list[str]) -> list[str]:
    """As `_consume_held`. It unpacks what is still packed."""
    found = list(map(context.messages.find_in_memory, map(context.number_of, ids)))
    held = receiver.held
    plain = {m: None for m in found if m and m in held and is_plain(m)}
    if messages := list(plain):
        context.receivers.forget_all(receiver, pb.LANE_AMBIENT, messages)
        context.messages.consume_all(messages)
    if len(plain) == len(ids):
        return []
    return [id for id, message in zip(ids, found, strict=True) if message not in plain]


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
    if asked.erased:
        raise already_settled(context, asked)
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
