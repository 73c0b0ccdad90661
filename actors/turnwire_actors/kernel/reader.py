"""What a project has committed and need not keep in memory.

The actors keep only what is in use. They reach the rest through this read-only port, as a
program reaches pages that are swapped out.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from turnwire_api import v1 as pb


class Record(Protocol):
    """Stored state. Its type and its key identify it in its project."""

    key: str


R = TypeVar("R", bound=Record)
M = TypeVar("M")
"""A message. The kernel knows nothing of its fields."""
M_co = TypeVar("M_co", covariant=True)


class Tally(NamedTuple):
    to: str
    queue: int
    kind: pb.Kind
    state: pb.DeliveryState
    messages: int
    oldest: float


class Bundle(Protocol[M_co]):
    """Messages with consecutive numbers, which are stored together."""

    def get(self, number: int) -> M_co | None: ...


class StoreReader(Protocol[M]):
    def pause(self) -> None:
        """Marks a point in long work at which other projects may run. So is any other method."""

    def records(self, record_types: Sequence[type[Record]], key: str) -> list[Record]:
        """The records of these sorts that have this key."""

    def page(self, record_type: type[R], after: str, limit: int) -> list[R]:
        """Records of one sort, by key."""

    def keys(self, record_type: type[Record], after: str, limit: int) -> list[str]: ...

    def message(self, number: int) -> M | None:
        """A message that has a row of its own."""

    def bundle(self, number: int) -> Bundle[M] | None:
        """The run that this number is in, or was in."""

    def in_hand_in_bundles(self) -> Iterable[M]: ...

    def body(self, number: int) -> bytes: ...

    def backlog(self, to: str, queue: int, after: int, limit: int) -> list[M]:
        """A queue's messages, by number."""

    def sent(self, request_ids: Sequence[str]) -> Iterable[tuple[str, str, int]]:
        """The sender, request id and number of each message with one of these ids."""

    def thread(self, to: str, sender: str, task: str, supersede: str) -> list[M]:
        """Unfinished messages with this progress key, or else with this task."""

    def dead_letters(self, after: int, limit: int) -> list[M]: ...

    def tallies(self) -> Iterable[Tally]:
        """Counts every unfinished message that is not in a run."""

    def depths(self, to: str) -> Iterable[tuple[int, int]]:
        """Each queue of one mailbox that has unfinished messages, and how many."""

    def due_times(self, until: float = math.inf) -> Iterable[tuple[int, float]]:
        """The number and `due_at` of each message that has one, up to that time."""
