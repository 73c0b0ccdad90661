"""Runs: mail that went straight to its receivers is stored a batch to a row.

A message stays in its run if it is simply acknowledged. Anything else gives it a row of its own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.message import DONE, NO_TERMS, Message, delivered_run
from turnwire_api.internal import RunEnds, RunMail
from turnwire_services.store.codec import parse

_MOVED = 0.0
_RUNS_PER_READ = 32


class Ends(defaultdict[float, list[int]]):
    """What one batch ends of one run: positions, by when they were consumed."""

    def __init__(self) -> None:
        super().__init__(list)

    def columns(self) -> tuple[int, float, bytes]:
        """How many, the latest time, and the bytes to append."""
        ends = [RunEnds.End(consumed_at=at, positions=some) for at, some in self.items()]
        data = RunEnds(ends=ends).SerializeToString()
        return sum(map(len, self.values())), max(self, default=_MOVED), data


def sort_changes(changed: Iterable[Message]) -> tuple[dict[int, Ends], list[Message]]:
    """What has ended in each run, by its first number, and the messages for rows of their own."""
    ends: dict[int, Ends] = defaultdict(Ends)
    alone = []
    for m in changed:
        only_acknowledged = (
            m.state == delivery.CONSUMED and m.attempts == 1
            and m.delivered_at == m.enqueued_at and m.terms is NO_TERMS
        )  # fmt: skip
        if m.run and only_acknowledged:
            ends[m.run][m.ended_at].append(m.number - m.run)
            continue
        alone.append(m)
        if m.run:
            ends[m.run][_MOVED].append(m.number - m.run)
    return ends, alone


def encode_mail(run: list[Message]) -> bytes:
    return RunMail(
        origin=run[0].origin,
        enqueued_at=run[0].enqueued_at,
        senders=[message.sender for message in run],
        recipients=[message.to for message in run],
        sequences=[message.sequence for message in run],
        bodies=[message.body or b"" for message in run],
    ).SerializeToString()


class StoredRun:
    """It builds only the messages that are asked for."""

    def __init__(self, first: int, mail: bytes, ends: bytes) -> None:
        self._first, self._mail = first, parse(RunMail, mail)
        self.numbers = range(first, first + len(self._mail.bodies))
        self._ended: dict[int, float] = {}
        for end in parse(RunEnds, ends).ends:
            self._ended.update(dict.fromkeys(end.positions[:], end.consumed_at))

    def get(self, number: int) -> Message | None:
        at, mail = number - self._first, self._mail
        if number not in self.numbers or self._ended.get(at) == _MOVED:
            return None
        [message] = delivered_run(
            number, mail.origin, mail.enqueued_at,
            [mail.senders[at]], [mail.recipients[at]], [mail.sequences[at]], [mail.bodies[at]],
        )  # fmt: skip
        message.run = self._first
        if at in self._ended:
            message.state, message.queue = delivery.CONSUMED, DONE
            message.ended_at = self._ended[at]
        return message

    def in_hand(self) -> Iterator[Message]:
        numbers = (number for at, number in enumerate(self.numbers) if at not in self._ended)
        return filter(None, map(self.get, numbers))


def read_in_hand(
    keys: list[int], read: Callable[[list[int]], Iterable[StoredRun]]
) -> Iterator[Message]:
    """A few runs at a time, since each may be large and have only one message in hand."""
    for start in range(0, len(keys), _RUNS_PER_READ):
        for run in read(keys[start : start + _RUNS_PER_READ]):
            yield from run.in_hand()
