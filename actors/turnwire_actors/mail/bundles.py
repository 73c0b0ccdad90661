"""Bundles: small, plain messages that are stored as one row.

A batch whose receivers are all waiting skips its queues, and is one bundle: see
`peer_mailbox.short_cut`. Of mail that must queue, what one commit brings to one plain mailbox is a
bundle too, called a *segment*. A first delivery and its acknowledgement are appended to the row.
Any other change gives a message a row of its own.
"""

from collections.abc import Container, Iterable
from itertools import count
from typing import TypeAlias

from turnwire_actors.kernel.columns import Columns, Stretch
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.mail.delivery import CONSUMED, DELIVERED, QUEUED
from turnwire_actors.mail.message import (
    AMBIENT,
    DONE,
    IN_HAND,
    NO_DETAILS,
    RESIDENT_BODY_BYTES,
    Message,
)
from turnwire_api import v1 as pb

BUNDLE_SPAN = 1024
"""Any two numbers in a bundle differ by less than this. Stored bundles rely on it."""
FEWEST_IN_SEGMENTS = 32
"""A commit with less mail for them is cheaper as rows."""
SHORTEST_SEGMENT, LONGEST_SEGMENT = 2, 128

Member: TypeAlias = tuple[int, str, str, int, bytes]
"""A plain message's number, sender, recipient, sequence and body."""


def delivered_mail(
    bundle: int, origin: pb.Origin, enqueued_at: float, members: Iterable[Member],
    delivered_at: float, consumed_at: float,
) -> list[Message]:  # fmt: skip
    """`bundle` is the first number of the one that they are stored in."""
    kind, lane = pb.KIND_INFORMATIONAL, pb.LANE_AMBIENT
    state, queue = (CONSUMED, DONE) if consumed_at else (DELIVERED, IN_HAND)
    return [
        Message(
            number, kind, sender, to, origin, sequence, body, len(body), "", "", "", enqueued_at,
            NO_DETAILS, lane, state, queue, 1, delivered_at, bundle, queue, consumed_at,
        )
        for number, sender, to, sequence, body in members
    ]  # fmt: skip


def messages_of(stretch: Stretch) -> list[Message]:
    bundle, of, at = stretch.bundle, stretch.of, stretch.bundle.enqueued_at
    columns = of(bundle.senders), of(bundle.recipients), of(bundle.sequences), of(bundle.bodies)
    members = zip(count(stretch.start), *columns)
    return delivered_mail(bundle.numbers[0], bundle.origin, at, members, at, stretch.consumed_at)


def columns_of(segment: list[Message]) -> Columns:
    return Columns(
        segment[0].origin,
        segment[0].enqueued_at,
        [message.number for message in segment],
        [message.sender for message in segment],
        [segment[0].to] * len(segment),
        [message.sequence for message in segment],
        [message.body or b"" for message in segment],
    )


def queued_mail(
    segment: int, origin: pb.Origin, now: float, members: Iterable[Member]
) -> list[Message]:
    """`segment` is the first number of the one that they are stored in, or 0."""
    kind, lane, bundle_queue = pb.KIND_INFORMATIONAL, pb.LANE_AMBIENT, AMBIENT if segment else DONE
    return [
        Message(
            number, kind, sender, to, origin, sequence, body, len(body), "", "", "", now,
            NO_DETAILS, lane, QUEUED, AMBIENT, 0, 0.0, segment, bundle_queue,
        )
        for number, sender, to, sequence, body in members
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
    """Whether nothing has happened to it but one delivery, and perhaps an acknowledgement."""
    return message.attempts == 1 and message.state in (DELIVERED, CONSUMED) and is_plain(message)


def suits_segments(messages: int) -> bool:
    return messages >= FEWEST_IN_SEGMENTS


def segments_among(
    changed: Iterable[Message], in_transcripts: Container[int]
) -> list[list[Message]]:
    """Groups the new mail that waits in plain mailboxes. A mailbox's segments never overlap."""
    segments: list[list[Message]] = []
    latest: dict[str, list[Message]] = {}
    for message in changed:
        if _may_wait_in_segment(message) and message.number not in in_transcripts:
            segment = latest.get(message.to)
            if segment and _continues(segment, message):
                segment.append(message)
            else:
                latest[message.to] = segment = [message]
                segments.append(segment)
    segments = [segment for segment in segments if len(segment) >= SHORTEST_SEGMENT]
    return segments if suits_segments(sum(map(len, segments))) else []


def _may_wait_in_segment(message: Message) -> bool:
    return (
        message.state == QUEUED and message.queue == AMBIENT
        and message.kind == pb.KIND_INFORMATIONAL and message.size > 0 and is_fresh(message)
        and not (message.stored or message.bundle or message.delivered_at or message.request_id)
    )  # fmt: skip


def _continues(segment: list[Message], message: Message) -> bool:
    first = segment[0]
    return (
        len(segment) < LONGEST_SEGMENT and message.number - first.number < BUNDLE_SPAN
        and message.origin == first.origin and message.enqueued_at == first.enqueued_at
    )  # fmt: skip
