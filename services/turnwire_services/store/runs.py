"""Runs: mail that went straight to its receivers is stored a batch to a row.

A message stays in its run if it is simply acknowledged. Anything else gives it a row of its own.
"""

from collections import defaultdict
from typing import TypeVar

from google.protobuf.message import DecodeError

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.message import DONE, Message, delivered_run
from turnwire_api.internal import RunEnds, RunMail
from turnwire_services.errors import StoreError

P = TypeVar("P", RunEnds, RunMail)

MOVED = 0.0


class Ends(defaultdict[float, list[int]]):
    """What one batch ends of one run: positions, by when they were consumed, or MOVED."""

    def __init__(self) -> None:
        super().__init__(list)

    def columns(self) -> tuple[int, float, bytes]:
        """How many, the latest time, and the bytes to append."""
        ends = [RunEnds.End(consumed_at=at, positions=some) for at, some in self.items()]
        data = RunEnds(ends=ends).SerializeToString()
        return sum(map(len, self.values())), max(self, default=MOVED), data


def encode_mail(run: list[Message]) -> bytes:
    return RunMail(
        origin=run[0].origin,
        enqueued_at=run[0].enqueued_at,
        senders=[message.sender for message in run],
        recipients=[message.to for message in run],
        sequences=[message.sequence for message in run],
        bodies=[message.body or b"" for message in run],
    ).SerializeToString()


def members(first: int, stored_mail: bytes, stored_ends: bytes) -> list[Message]:
    """The messages that a run still holds."""
    mail, ends = _parse(RunMail, stored_mail), _parse(RunEnds, stored_ends)
    columns = mail.senders[:], mail.recipients[:], mail.sequences[:], mail.bodies[:]
    run = dict(enumerate(delivered_run(first, mail.origin, mail.enqueued_at, *columns)))
    for end in ends.ends:
        for position in end.positions:
            if end.consumed_at == MOVED:
                del run[position]
            else:
                message = run[position]
                message.state, message.queue = delivery.CONSUMED, DONE
                message.ended_at = end.consumed_at
    return list(run.values())


def _parse(sort: type[P], data: bytes) -> P:
    try:
        return sort.FromString(data)
    except (DecodeError, TypeError) as error:
        raise StoreError(f"a stored {sort.__name__} is damaged: {error}") from error
