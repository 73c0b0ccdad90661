"""A message's trail: each delivery state that it has been in, and since when.

A message with details stores its trail there. Plain mail has no details, and storing a trail would
double its cost, so its trail is read from its three times. Those keep only its latest hand-over.
They also say all about a request that goes the usual way, so it stores a trail only if it strays.
"""

from struct import Struct
from typing import TypeAlias, cast

from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import DONE, OPEN, Message
from turnwire_api import v1 as pb

Stage: TypeAlias = tuple[pb.DeliveryState, float]
"""A state, and when it began, or 0 if that is not known. NEW stands for "queued or parked"."""

_USUAL_WAY = {
    delivery.NEW: delivery.QUEUED,
    delivery.QUEUED: delivery.DELIVERED,
    delivery.DELIVERED: delivery.CONSUMED,
}
MOST_STAGES = 64
_STAGE = Struct("<Bd")


def extend(message: Message, state: pb.DeliveryState, queue: int, now: float) -> None:
    """Call it before the message's state changes. Of too many stages, the second goes."""
    trail = message.details.trail
    # A request that stays open has not ended, so it has no time for being consumed.
    is_usual = state == _USUAL_WAY.get(message.state) and queue != OPEN
    if is_usual and not trail and message.kind == pb.KIND_REPLY_REQUIRED:
        return
    if message.state == delivery.NEW:
        trail = b""  # Its details may be a copy of another message's.
    elif not trail:
        stages = _from_times(message)
        if state == delivery.DELIVERED:  # The hand-over has replaced the time of any earlier one.
            stages = [(message.state, message.enqueued_at)]
        trail = b"".join(_STAGE.pack(*stage) for stage in stages)
    elif len(trail) >= MOST_STAGES * _STAGE.size:
        trail = trail[: _STAGE.size] + trail[2 * _STAGE.size :]
    message.details.trail = trail + _STAGE.pack(state, now)


def stages_of(message: Message) -> list[Stage]:
    if trail := message.details.trail:
        return cast(list[Stage], list(_STAGE.iter_unpack(trail)))
    return _from_times(message)


def _from_times(message: Message) -> list[Stage]:
    state = message.state
    if state in delivery.WAITING and not message.delivered_at:
        return [(state, message.enqueued_at)]
    stages = [(delivery.NEW, message.enqueued_at)]
    if message.delivered_at:
        stages.append((delivery.DELIVERED, message.delivered_at))
    if state != delivery.DELIVERED:
        stages.append((state, message.ended_at if message.queue == DONE else 0.0))
    return stages
