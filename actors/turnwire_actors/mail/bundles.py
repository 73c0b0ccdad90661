"""Bundles: small, plain messages that are accepted, delivered and stored together."""

from collections.abc import Iterable
from itertools import count

from turnwire_actors.mail.delivery import DELIVERED
from turnwire_actors.mail.message import IN_HAND, NO_DETAILS, Message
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
