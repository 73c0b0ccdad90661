"""Small, plain messages as columns, which cost far less than an object for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from turnwire_api import v1 as pb

T = TypeVar("T")


@dataclass(slots=True, eq=False)
class Columns:
    """Messages that were accepted together."""

    origin: pb.Origin
    enqueued_at: float
    numbers: Sequence[int]
    senders: list[str]
    recipients: list[str]
    sequences: list[int]
    bodies: list[bytes]


@dataclass(slots=True, eq=False)
class Stretch:
    """The numbers from `start` up to `stop` of a bundle that was delivered as it was accepted."""

    bundle: Columns
    start: int
    stop: int
    consumed_at: float = 0.0

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def positions(self) -> range:
        first = self.bundle.numbers[0]
        return range(self.start - first, self.stop - first)

    @property
    def bytes(self) -> int:
        return sum(map(len, self.of(self.bundle.bodies)))

    def of(self, column: list[T]) -> list[T]:
        """Its part of a column of the whole bundle."""
        positions = self.positions
        return column[positions.start : positions.stop]

    def part(self, start: int, stop: int) -> "Stretch":
        return Stretch(self.bundle, start, stop, self.consumed_at)
