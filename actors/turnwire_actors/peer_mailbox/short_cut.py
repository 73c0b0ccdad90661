"""Small, plain mail for plain mailboxes is filed a batch at a time, at a third of the cost.

If it has nothing to wait for, it skips its queues, with the outcome of `filing.enqueue` and then
`leases.deliver`. Otherwise the outcome is that of `filing.enqueue` alone.
"""

from collections import defaultdict
from collections.abc import Mapping

from turnwire_actors.context import Context
from turnwire_actors.kernel.columns import Columns
from turnwire_actors.mail.bundles import suits_segments
from turnwire_actors.mail.message import AMBIENT, Message
from turnwire_actors.peer_mailbox.filing import offer
from turnwire_actors.peer_mailbox.leases import WINDOW_BYTES, send, show
from turnwire_actors.peer_mailbox.queries import space_in, takes_deliveries
from turnwire_actors.peer_mailbox.state import PackedLease, Receiver
from turnwire_actors.transcripts import note_sent
from turnwire_actors.views.runs import fill_delivery
from turnwire_api import v1 as pb

_MOST_MAILBOXES = 256
"""A batch for more of them would be too long a slice to queue at once."""


def ready_receivers(
    context: Context, mailboxes: set[str], count: int, size: int
) -> dict[str, Receiver] | None:
    """By mailbox, its only receiver. None unless each has no backlog, and room for all this."""
    found = {}
    for name in mailboxes:
        receivers = context.receivers.by_session.get(name, ())
        if len(receivers) != 1 or not _is_clear(context, name, count):
            return None
        found[name] = receivers[0]
    for receiver in set(found.values()):
        credit = receiver.lanes[pb.LANE_AMBIENT]
        is_full = credit.messages + count > receiver.window or credit.bytes + size > WINDOW_BYTES
        # Mail that waits in any of its mailboxes has the first claim on its window.
        if is_full or credit.ready or receiver.last_attempts or receiver.silent_until:
            return None
    return found


def _is_clear(context: Context, name: str, count: int) -> bool:
    session, queues = context.actors(name).session, context.messages.queues
    if session.agent or session.archived or not takes_deliveries(context, name):
        return False
    if not queues.total:
        return count <= context.limits.lane_messages
    return not queues.depth(name, AMBIENT) and count <= space_in(context, name, pb.LANE_AMBIENT)


def hand_over(
    context: Context,
    receivers: Mapping[str, Receiver],
    mail: Columns,
    ids: list[str],
    receipts: pb.Run,
) -> None:
    stretch, until = context.messages.deliver_all(mail), context.now + context.limits.lease_seconds
    receiver, *others = set(receivers.values())
    is_from_agents = _is_from_agents(context, mail.origin, mail.senders)
    if receiver.compact and not (others or is_from_agents):
        context.receivers.lease_packed(PackedLease(receiver, stretch, ids, until))
        response = pb.ReceiveResponse()
        fill_delivery(context, response.runs.add(), stretch, receipts)
        send(context, receiver, response)
        return
    given: dict[Receiver, list[Message]] = defaultdict(list)
    for message in context.messages.packed.unpack(stretch):
        given[receivers[message.to]].append(message)
        if is_from_agents:
            note_sent(context, message, by_turn=False)
    for receiver, messages in given.items():
        context.receivers.lease_bundle(receiver, messages, until)
        show(context, receiver, messages)


def can_queue(context: Context, mailboxes: set[str], origin: pb.Origin, senders: list[str]) -> bool:
    """Whether a message from each of these senders is cheap to queue, and none can be refused."""
    count = len(senders)
    if not suits_segments(count) or len(mailboxes) > _MOST_MAILBOXES:
        return False
    if _is_from_agents(context, origin, senders):
        return False
    for name in sorted(mailboxes):
        session = context.actors(name).session if name in context.loaded else None
        if not session or session.agent or session.archived:
            return False
        if count > space_in(context, name, pb.LANE_AMBIENT):
            return False
    return True


def queue(context: Context, mail: Columns) -> None:
    one_each = dict(zip(mail.recipients, context.messages.queue_all(mail), strict=True))
    for message in one_each.values():
        offer(context, message)
    context.effort += len(one_each) // 2


def _is_from_agents(context: Context, origin: pb.Origin, senders: list[str]) -> bool:
    """Their transcripts must show it."""
    return origin == pb.ORIGIN_PEER and any(context.actors(s).session.agent for s in set(senders))
