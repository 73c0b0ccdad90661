"""Runs: bundles as they are stored. `turnwire_actors.mail.bundles` says which mail is in one.

`run_mail` has what never changes, and `runs` has what has become of the messages. No message enters
a run with an empty body, so an empty one there has been erased.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from turnwire_actors import (
    AMBIENT,
    BUNDLE_SPAN,
    IN_HAND,
    Changes,
    Columns,
    Message,
    delivered_mail,
    queued_mail,
)
from turnwire_api.internal import RunEnds, RunMail
from turnwire_services.fibers import BYTES_PER_EFFORT, spend
from turnwire_services.store.base import SEARCH_ROWS
from turnwire_services.store.codec import parse

_MOVED = (0.0, 0.0)
"""In place of the times at which a message was delivered and consumed."""
_BUNDLES_PER_READ = 32
_SEARCH_SPAN, _SEARCHED_PER_EFFORT = 3 * BUNDLE_SPAN, 16


@dataclass(slots=True)
class Ends:
    """What one batch changes of one run."""

    in_hand: int = 0
    waiting: int = 0
    """Both are added to the run's counts."""
    ended_at: float = 0.0
    data: bytes = b""
    """It is appended to the run's ends."""


def ends_of(changes: Changes) -> dict[int, Ends]:
    """What has changed in each run, by its first number."""
    ends: dict[int, Ends] = defaultdict(Ends)
    alike: dict[tuple[int, int, float, float], list[int]] = defaultdict(list)
    """The positions of those with the same run, earlier place, and times."""
    for stretch in changes.consumed:
        first, at = stretch.bundle.numbers[0], stretch.bundle.enqueued_at
        alike[first, IN_HAND, at, stretch.consumed_at] += stretch.positions
    for m in changes.in_bundles.values():
        alike[m.bundle, m.bundle_queue, m.delivered_at, m.ended_at].append(m.number - m.bundle)
    for m in changes.messages.values():
        if m.bundle:
            alike[m.bundle, m.bundle_queue, *_MOVED].append(m.number - m.bundle)
    if not alike:
        return ends
    encoded = RunEnds()
    end = encoded.ends.add()  # To fill one again costs half as much as to make one.
    for (first, was_in, delivered_at, consumed_at), positions in alike.items():
        of_run, is_in_hand = ends[first], delivered_at > 0 and not consumed_at
        of_run.in_hand += len(positions) * (is_in_hand - (was_in == IN_HAND))
        of_run.waiting -= len(positions) * (was_in == AMBIENT)
        of_run.ended_at = max(of_run.ended_at, consumed_at)
        end.Clear()
        end.delivered_at, end.consumed_at = delivered_at, consumed_at
        end.positions.extend(positions)
        of_run.data += encoded.SerializeToString()
    return ends


def encode_mail(mail: Columns, positions: Iterable[int]) -> bytes:
    return RunMail(
        origin=mail.origin,
        enqueued_at=mail.enqueued_at,
        senders=mail.senders,
        recipients=mail.recipients,
        sequences=mail.sequences,
        bodies=mail.bodies,
        positions=positions,
    ).SerializeToString()


def _numbers(first: int, run: RunMail) -> Sequence[int]:
    return [first + at for at in run.positions[:]] or range(first, first + len(run.bodies))


def erase_mail(first: int, mail: bytes, erased: Container[int]) -> bytes:
    run = parse(RunMail, mail)
    members = zip(_numbers(first, run), run.bodies, strict=True)
    run.bodies[:] = [b"" if number in erased else body for number, body in members]
    return run.SerializeToString()


def sign_of(sessions: Collection[str]) -> str:
    """Text that is in every run with mail of these sessions, so that others need not be read."""
    return next(iter(sessions)) if len(sessions) == 1 else "/"


def search_mail(
    sessions: Collection[str],
    stretch: tuple[int, int],
    alone: Sequence[Any],
    first_run: Callable[[int, int], Sequence[Any]],
    runs: Callable[[int, int], Iterable[Any]],
) -> tuple[list[int], int]:
    """Joins a search of both tables, as far as both have got.

    `alone` has each message's number, sender and recipient. Both functions look at the runs that
    begin after one number and by another. `first_run` gives the lowest number of these, if there
    are any. `runs` gives the first number and the mail of those that have `sign_of(sessions)`.
    """
    after, until = stretch
    if len(alone) == SEARCH_ROWS:
        until = alone[-1][0]
    found = {number for number, sender, to in alone if sender in sessions or to in sessions}
    start = max(after - BUNDLE_SPAN, 0)
    for (edge,) in first_run(start, until):
        until = min(until, edge + _SEARCH_SPAN)
        spend((until - edge) // _SEARCHED_PER_EFFORT)
        for first, mail in runs(start, until):
            run = parse(RunMail, mail)
            members = zip(_numbers(first, run), run.senders, run.recipients, strict=True)
            found.update(n for n, sender, to in members if sender in sessions or to in sessions)
            spend(len(run.senders) // 8 + len(mail) // BYTES_PER_EFFORT)
    return sorted(number for number in found if after < number <= until), until


class StoredBundle:
    """It builds only the messages that are asked for."""

    def __init__(self, first: int, mail: bytes, ends: bytes) -> None:
        self._first, self._mail = first, parse(RunMail, mail)
        self.numbers = _numbers(first, self._mail)
        self._times: dict[int, tuple[float, float]] = {}
        """By position, for those that have changed: when each was delivered and consumed."""
        for end in parse(RunEnds, ends).ends if ends else ():
            delivered_at = end.delivered_at or (end.consumed_at and self._mail.enqueued_at)
            self._times.update(dict.fromkeys(end.positions[:], (delivered_at, end.consumed_at)))

    def get(self, number: int) -> Message | None:
        times, mail = self._times.get(number - self._first), self._mail
        if number not in self.numbers or times == _MOVED:
            return None
        at = self.numbers.index(number)
        member = number, mail.senders[at], mail.recipients[at], mail.sequences[at], mail.bodies[at]
        stored = self._first, mail.origin, mail.enqueued_at, [member]
        if mail.positions and not times:
            return queued_mail(*stored)[0]
        return delivered_mail(*stored, *(times or (mail.enqueued_at, 0.0)))[0]

    def in_hand(self) -> Iterator[Message]:
        unchanged = _MOVED if self._mail.positions else (self._mail.enqueued_at, 0.0)
        for number in self.numbers:
            delivered_at, consumed_at = self._times.get(number - self._first, unchanged)
            if delivered_at and not consumed_at and (message := self.get(number)):
                yield message

    def waiting(self, after: int) -> list[Message]:
        """For a segment."""
        first, mail, changed = self._first, self._mail, self._times
        columns = mail.senders[:], repeat(mail.recipients[0]), mail.sequences[:], mail.bodies[:]
        members: Iterable[tuple[int, str, str, int, bytes]]
        members = zip(self.numbers, *columns, strict=False)
        if changed or first <= after:
            members = [one for one in members if one[0] > after and one[0] - first not in changed]
        return queued_mail(first, mail.origin, mail.enqueued_at, members)


def read_in_hand(
    keys: list[int], read: Callable[[list[int]], Iterable[StoredBundle]]
) -> Iterator[Message]:
    """A few runs at a time, since each may be large and have only one message in hand."""
    for start in range(0, len(keys), _BUNDLES_PER_READ):
        for bundle in read(keys[start : start + _BUNDLES_PER_READ]):
            yield from bundle.in_hand()
