"""Runs: mail that went straight to its receivers is stored a batch to a row.

A message stays in its run if it is simply acknowledged. Anything else gives it a row of its own.
No message enters a run with an empty body, so an empty one there has been erased.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from typing import Any

from turnwire_actors import DONE, Message, delivered_bundle, delivery, stays_in_bundle
from turnwire_api.internal import RunEnds, RunMail
from turnwire_services.fibers import BYTES_PER_EFFORT, spend
from turnwire_services.store.base import SEARCH_BUNDLES, SEARCH_ROWS
from turnwire_services.store.codec import parse

_MOVED = 0.0
_BUNDLES_PER_READ = 32


class Ends(defaultdict[float, list[int]]):
    """What one batch ends of one run: positions, by when they were consumed."""

    def __init__(self) -> None:
        super().__init__(list)

    def columns(self) -> tuple[int, float, bytes]:
        """How many, the latest time, and the bytes to append."""
        ends = [RunEnds.End(consumed_at=at, positions=some) for at, some in self.items()]
        data = RunEnds(ends=ends).SerializeToString()
        return sum(map(len, self.values())), max(self, default=_MOVED), data


def split_changes(changed: Iterable[Message]) -> tuple[dict[int, Ends], list[Message]]:
    """What has ended in each run, by its first number, and the messages for rows of their own."""
    ends: dict[int, Ends] = defaultdict(Ends)
    alone = []
    for m in changed:
        if m.bundle and stays_in_bundle(m):
            ends[m.bundle][m.ended_at].append(m.number - m.bundle)
            continue
        alone.append(m)
        if m.bundle:
            ends[m.bundle][_MOVED].append(m.number - m.bundle)
    return ends, alone


def encode_mail(bundle: list[Message]) -> bytes:
    return RunMail(
        origin=bundle[0].origin,
        enqueued_at=bundle[0].enqueued_at,
        senders=[message.sender for message in bundle],
        recipients=[message.to for message in bundle],
        sequences=[message.sequence for message in bundle],
        bodies=[message.body or b"" for message in bundle],
    ).SerializeToString()


def erase_mail(first: int, mail: bytes, erased: Container[int]) -> bytes:
    run = parse(RunMail, mail)
    run.bodies[:] = [b"" if n in erased else body for n, body in enumerate(run.bodies, first)]
    return run.SerializeToString()


def sign_of(sessions: Collection[str]) -> str:
    """Text that is in every run with mail of these sessions, so that others need not be read."""
    return next(iter(sessions)) if len(sessions) == 1 else "/"


def search_mail(
    sessions: Collection[str], after: int, until: int, alone: Sequence[Any], runs: Sequence[Any]
) -> tuple[list[int], int]:
    """Joins a search of both tables, as far as both have got.

    `alone` has each message's number, sender and recipient. `runs` has each run's first number, its
    size, and its mail if `sign_of(sessions)` is anywhere in that.
    """
    if len(alone) == SEARCH_ROWS:
        until = alone[-1][0]
    if len(runs) == SEARCH_BUNDLES:
        until = min(until, runs[-1][0] + runs[-1][1] - 1)
    found = {number for number, sender, to in alone if sender in sessions or to in sessions}
    for first, _, mail in runs:
        run = parse(RunMail, mail or b"")
        ends = enumerate(zip(run.senders, run.recipients, strict=True), first)
        found.update(
            number for number, (sender, to) in ends if sender in sessions or to in sessions
        )
        spend(len(run.senders) // 8 + len(mail or b"") // BYTES_PER_EFFORT)
    return sorted(number for number in found if after < number <= until), until


class StoredBundle:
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
        [message] = delivered_bundle(
            number, mail.origin, mail.enqueued_at,
            [mail.senders[at]], [mail.recipients[at]], [mail.sequences[at]], [mail.bodies[at]],
        )  # fmt: skip
        message.bundle = self._first
        if at in self._ended:
            message.state, message.queue = delivery.CONSUMED, DONE
            message.ended_at = self._ended[at]
        return message

    def in_hand(self) -> Iterator[Message]:
        numbers = (number for at, number in enumerate(self.numbers) if at not in self._ended)
        return filter(None, map(self.get, numbers))


def read_in_hand(
    keys: list[int], read: Callable[[list[int]], Iterable[StoredBundle]]
) -> Iterator[Message]:
    """A few runs at a time, since each may be large and have only one message in hand."""
    for start in range(0, len(keys), _BUNDLES_PER_READ):
        for bundle in read(keys[start : start + _BUNDLES_PER_READ]):
            yield from bundle.in_hand()
