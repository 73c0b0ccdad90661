"""Small, plain mail for plain mailboxes is filed a batch at a time, at a third of the cost.

If it has nothing to wait for, it skips its queues, with the outcome of `filing.enqueue` and then
`leases.deliver`. Otherwise the outcome is that of `filing.enqueue` alone.
"""

from collections import defaultdict

from turnwire_actors.context import Context
from turnwire_actors.kernel.columns import Columns
from turnwire_actors.mail.bundles import suits_segments
from turnwire_actors.mail.message import AMBIENT, Message
from turnwire_actors.peer_mailbox.filing import offer
from turnwire_actors.peer_mailbox.leases import WINDOW_BYTES, send, show
from turnwire_actors.peer_mailbox.queries import can_take_deliveries, has_space
from turnwire_actors.peer_mailbox.state import PackedLease, Receiver
from turnwire_actors.transcripts import note_sent
from turnwire_actors.views.runs import fill_delivery
from turnwire_api import v1 as pb

_MOST_MAILBOXES = 256
"""A batch for more of them would be too long a slice to queue at once."""


def ready_receivers(
    context: Context, mailboxes: set[str], count: int, size: int
) -> set[Receiver] | None:
    """None unless each mailbox has just one receiver, no backlog, and room for all this."""
    sole = context.receivers.sole
    for name in mailboxes.difference(sole):
        receivers = context.receivers.by_session.get(name, ())
        if len(receivers) != 1 or not _is_open_and_plain(context, name):
            return None
        sole[name] = receivers[0]
    if not _are_clear(context, mailboxes, count):
        return None
    for receiver in (found := set(map(sole.__getitem__, mailboxes))):
        credit = receiver.lanes[pb.LANE_AMBIENT]
        is_full = credit.messages + count > receiver.window or credit.bytes + size > WINDOW_BYTES
        # Mail that waits in any of its mailboxes has the first claim on its window.
        if is_full or credit.ready or receiver.last_attempts or receiver.silent_until:
            return None
    return found


def _is_open_and_plain(context: Context, name: str) -> bool:
    """False too if the session is not in memory."""
    actors = context.loaded.get(name)
    return actors is not None and not (actors.session.agent or actors.session.archived)


def _are_clear(context: Context, mailboxes: set[str], count: int) -> bool:
    queues = context.messages.queues
    if queues.total and any(queues.depth(name, AMBIENT) for name in mailboxes):
        return False
    are_taking = can_take_deliveries(context, mailboxes)
    return are_taking and has_space(context, mailboxes, pb.LANE_AMBIENT, count)


def hand_over(
    context: Context, receivers: set[Receiver], mail: Columns, ids: list[str], receipts: pb.Run
) -> None:
    """`receivers` is what `ready_receivers` has just given."""
    stretch, until = context.messages.deliver_all(mail), context.now + context.limits.lease_seconds
    receiver, *others = receivers
    is_from_agents = _is_from_agents(context, mail.origin, mail.senders)
    if receiver.compact and not (others or is_from_agents):
        context.receivers.lease_packed(PackedLease(receiver, stretch, ids, until))
        response = pb.ReceiveResponse()
        fill_delivery(context, response.runs.add(), stretch, receipts)
        send(context, receiver, response)
        return
    given: dict[Receiver, list[Message]] = defaultdict(list)
    for message in context.messages.packed.unpack(stretch):
        given[context.receivers.sole[message.to]].append(message)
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
    are_plain = all(_is_open_and_plain(context, name) for name in mailboxes)
    return are_plain and has_space(context, mailboxes, pb.LANE_AMBIENT, count)


def queue(context: Context, mail: Columns) -> None:
    one_each = dict(zip(mail.recipients, context.messages.queue_all(mail), strict=True))
    for message in one_each.values():
        offer(context, message)
    context.effort += len(one_each) // 2


def _is_from_agents(context: Context, origin: pb.Origin, senders: list[str]) -> bool:
    """Their transcripts must show it."""
    return origin == pb.ORIGIN_PEER and any(context.actors(s).session.agent for s in set(senders))
