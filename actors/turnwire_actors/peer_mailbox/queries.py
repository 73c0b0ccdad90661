"""What anyone may ask about a PeerMailbox."""

from collections.abc import Iterable, Iterator
from itertools import islice

from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import Refusal, quoted
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail import message as places
from turnwire_actors.mail.message import AMBIENT, DUE_QUEUES, PARKED_QUEUES, REPLIES, Message
from turnwire_actors.peer_mailbox.state import ClosedTask, Receiver
from turnwire_actors.session_actors import SessionActors
from turnwire_api import v1 as pb

_LANE_QUEUES = {
    pb.LANE_RESPONSE: (places.RESULTS, places.REPLIES),
    pb.LANE_WORK: (places.HUMAN, places.WORK, places.SCHEDULED),
    pb.LANE_AMBIENT: (places.AMBIENT, places.STALE, places.SCHEDULED),
}

_SENDERS_SCANNED = 100


def space_in(context: Context, to: str, lane: pb.Lane) -> int:
    """How many more messages a lane takes. Scheduled mail counts against work and ambient."""
    return context.limits.lane_messages - context.messages.queues.depth(to, *_LANE_QUEUES[lane])


def has_space(context: Context, mailboxes: Iterable[str], lane: pb.Lane, count: int = 1) -> bool:
    """Whether each of them takes `count` more messages in a lane."""
    # No lane can overflow while the whole project holds no more messages than one lane takes.
    is_roomy = context.messages.queues.total + count <= context.limits.lane_messages
    return is_roomy or all(count <= space_in(context, to, lane) for to in mailboxes)


def served_queues(actors: SessionActors) -> tuple[int, ...]:
    """Where its mail waits for a worker or a receiver."""
    return DUE_QUEUES if actors.session.agent else (*DUE_QUEUES, AMBIENT)


def unread_queues(actors: SessionActors) -> tuple[int, ...]:
    return PARKED_QUEUES if actors.session.agent else served_queues(actors)


def unread(context: Context, actors: SessionActors) -> int:
    return context.messages.queues.depth(actors.name, *unread_queues(actors))


def pending_notice(context: Context, actors: SessionActors) -> pb.Notice | None:
    """A notice of the parked mail, if any was parked after the last notice."""
    mailbox, queues = actors.mailbox, context.messages.queues
    if mailbox.noticed == mailbox.generation:
        return None
    count = queues.depth(actors.name, AMBIENT, REPLIES)
    if not count:
        return None
    oldest = islice(queues.scan(actors.name, (AMBIENT, REPLIES)), _SENDERS_SCANNED)
    senders = dict.fromkeys(message.sender for message in oldest)
    return pb.Notice(count=count, senders=list(senders), generation=mailbox.generation)


def is_closed(context: Context, one: str, other: str, task: str) -> bool:
    opener = context.messages.find(context.number_of(task))
    if (
        opener
        and opener.details.reply
        and not opener.task
        and {opener.sender, opener.to} == {one, other}
    ):
        return True  # A request's own task needs no record: it is closed by the request's reply.
    return bool(task and context.records.get(ClosedTask, keys.closed_task(one, other, task)))


def can_withdraw(message: Message) -> bool:
    return message.state in delivery.WAITING and message.lane != pb.LANE_RESPONSE


def no_such_message(id: str) -> Refusal:
    text = f"there is no message {quoted(id)} here, or retention has removed it"
    return Refusal(pb.REASON_MESSAGE_NOT_FOUND, text)


def replies_for(
    context: Context, session: str, queue: int, scope: int, after: int = 0
) -> Iterator[Message]:
    """The replies in a queue that are for this scope, or with 0 for any."""
    replies = context.messages.queues.scan(session, [queue], max(after, scope))
    return (reply for reply in replies if scope in (0, reply.details.scope))


def can_take_deliveries(context: Context, sessions: set[str]) -> bool:
    fenced, returning = context.intents.fences.keys(), context.receivers.returning.keys()
    return fenced.isdisjoint(sessions) and returning.isdisjoint(sessions)


def held_by(context: Context, receiver: Receiver) -> dict[Message, float]:
    """All of its mail, unpacked."""
    for lease in list(receiver.packed.values()):
        context.messages.packed.unpack(lease.stretch)
    return receiver.held


def held_from(context: Context, session: str) -> Iterator[Message]:
    """What receivers hold of a mailbox's mail, unpacked."""
    packed = context.messages.packed
    for stretch in [one for one in packed.in_hand if session in one.bundle.recipients]:
        packed.unpack(stretch)
    return (message for message in context.receivers.holder if message.to == session)
