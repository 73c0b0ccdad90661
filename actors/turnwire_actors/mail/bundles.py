"""Bundles: the short cut for small, plain mail.

A batch of such mail whose receivers are all waiting skips its queues. It is stamped as delivered,
and stored as one row, to which acknowledgements are appended. Any other change gives a message a
row of its own. This module says which mail qualifies; `peer_mailbox.short_cut` hands it over.
"""

from collections.abc import Iterable
from itertools import count

from turnwire_actors.kernel.limits import Limits
from turnwire_actors.mail.delivery import CONSUMED, DELIVERED
from turnwire_actors.mail.message import IN_HAND, NO_DETAILS, RESIDENT_BODY_BYTES, Message
from turnwire_api import v1 as pb


def delivered_bundle(
    first: int,
    origin: pb.Origin,
    now: float,
    senders: Iterable[str],
    recipients: Iterable[str],
    sequences: Iterable[int],
    bodies: Iterable[bytes],
) -> list[Message]:
    """Plain informational messages, each delivered at the moment that it was accepted."""
    kind, lane = pb.KIND_INFORMATIONAL, pb.LANE_AMBIENT
    return [
        Message(
            number, kind, sender, to, origin, sequence, body, len(body), "", "", "", now,
            NO_DETAILS, lane, DELIVERED, IN_HAND, 1, now, first,
        )
        for number, sender, to, sequence, body in zip(
            count(first), senders, recipients, sequences, bodies
        )
    ]  # fmt: skip


def is_plain(message: Message) -> bool:
    """Informational, with nothing but a body. No hold, timer or task concerns such mail."""
    return message.details is NO_DETAILS and not (message.task or message.supersede)


def is_fresh(message: Message) -> bool:
    """Plain, small, and never yet handed over."""
    return not message.attempts and message.size <= RESIDENT_BODY_BYTES and is_plain(message)


def are_small(limits: Limits, sizes: list[int]) -> bool:
    """Whether contents of these sizes, with their framing, stay in memory as bundles must."""
    return min(sizes, default=0) > 0 and max(sizes) <= min(
        RESIDENT_BODY_BYTES - 3, limits.body_bytes
    )


def stays_in_bundle(message: Message) -> bool:
    """Whether all that has happened to it since its bundle was stored is one acknowledgement."""
    return (
        message.state == CONSUMED and message.attempts == 1
        and message.delivered_at == message.enqueued_at and is_plain(message)
    )  # fmt: skip
