"""Delivered mail that stays *packed*: in the columns that it came in, with no `Message` for each.

Most of what takes the short cut is acknowledged in order, and nothing else happens to it. Whatever
else looks for one of its messages unpacks the stretch that has it, for good.
"""

from bisect import bisect_right, insort
from collections.abc import Callable

from turnwire_actors.kernel.base import Kernel
from turnwire_actors.kernel.columns import Columns, Stretch
from turnwire_actors.mail.bundles import messages_of
from turnwire_actors.mail.message import Message

MOST_PACKED = 4096
"""In all of a project's bundles. It bounds what one call can unpack, and the acknowledged mail that
stays in memory with the rest of its bundle."""
_UNPACKED_PER_EFFORT = 8


def _start(stretch: Stretch) -> int:
    return stretch.start


def _holding(stretches: list[Stretch], number: int) -> Stretch | None:
    before = bisect_right(stretches, number, key=_start)
    return stretches[before - 1] if before and number < stretches[before - 1].stop else None


class PackedMail:
    def __init__(self, resident: dict[int, Message], kernel: Kernel[Message]) -> None:
        self._resident, self._kernel = resident, kernel
        self.in_hand: list[Stretch] = []
        """In order of number."""
        self.on_unpack: Callable[[Stretch, list[Message]], None] = lambda stretch, messages: None
        self._size = 0

    def add(self, bundle: Columns) -> Stretch:
        """The oldest are unpacked to make room."""
        self._size += len(bundle.numbers)
        while self._size > MOST_PACKED and self.in_hand:
            self.unpack(self.in_hand[0])
        self.in_hand.append(whole := Stretch(bundle, bundle.numbers[0], bundle.numbers[-1] + 1))
        return whole

    def find(self, number: int) -> Message | None:
        """For mail that is in hand."""
        stretch = _holding(self.in_hand, number)
        return self.unpack(stretch)[number - stretch.start] if stretch else None

    def find_consumed(self, number: int) -> Message | None:
        """For mail that this batch has consumed, as the store will have it."""
        stretch = _holding(self._kernel.changes.consumed, number)
        return messages_of(stretch.part(number, number + 1))[0] if stretch else None

    def unpack(self, stretch: Stretch) -> list[Message]:
        self._remove(stretch)
        messages = messages_of(stretch)
        self._resident.update(enumerate(messages, stretch.start))
        self._kernel.effort += len(messages) // _UNPACKED_PER_EFFORT
        self.on_unpack(stretch, messages)
        return messages

    def consume(self, stretch: Stretch, count: int) -> Stretch:
        """Takes its first messages off it."""
        consumed = stretch.part(stretch.start, stretch.start + count)
        consumed.consumed_at = self._kernel.now
        insort(self._kernel.changes.consumed, consumed, key=_start)
        if consumed.stop == stretch.stop:
            self._remove(stretch)
        stretch.start = consumed.stop
        return consumed

    def _remove(self, stretch: Stretch) -> None:
        assert _holding(self.in_hand, stretch.start) is stretch
        del self.in_hand[bisect_right(self.in_hand, stretch.start, key=_start) - 1]
        self._size -= len(stretch.bundle.numbers)
