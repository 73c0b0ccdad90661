"""What a project has committed and need not keep in memory.

The actors keep only what is in use. They reach the rest through this read-only port. Each call
is a blocking query of the database, and sees only what has been committed.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from turnwire_actors.kernel.entries import Entry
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
    """Messages that are stored together."""

    def get(self, number: int) -> M_co | None: ...


class StoreReader(Protocol[M]):
    def pause(self) -> None:
        """Lets other projects run during long work. Every other method may do that too."""

    def records(self, record_types: Sequence[type[Record]], *keys: str) -> list[Record]:
        """The records of these types that have any of these keys."""

    def page(self, record_type: type[R], after: str, limit: int) -> list[R]:
        """Records of one type, in order of key."""

    def keys(self, record_type: type[Record], after: str, limit: int) -> list[str]: ...

    def ended(self, record_type: type[R], after: tuple[float, str], limit: int) -> list[R]:
        """Records of one sort whose retention has begun, by that time and then by key.

        Storage format 1's sorts, such as `Turn`, are not indexed for this, and cannot be listed.
        """

    def message(self, number: int) -> M | None:
        """A message that has a row of its own."""

    def bundle(self, number: int) -> Bundle[M] | None:
        """The bundle that this number is in, or was in."""

    def in_hand_in_bundles(self) -> Iterable[M]: ...

    def body(self, number: int) -> bytes: ...

    def backlog(self, to: str, queue: int, after: int, limit: int) -> list[M]:
        """A queue's messages, by number, but for `in_hand_in_bundles`."""

    def sent(self, request_ids: Sequence[str]) -> Iterable[tuple[str, str, int]]:
        """The sender, request id and number of each message with one of these ids."""

    def thread(
        self, to: str, sender: str, task: str, supersede: str, after: int, limit: int
    ) -> list[M]:
        """Unfinished messages with this progress key, or else with this task, by number."""

    def dead_letters(self, after: int, limit: int) -> list[M]: ...

    def entries(
        self, session: str, after: int, before: int, limit: int, *, backwards: bool = False
    ) -> list[Entry]:
        """A session's entries between two positions. Large ones make it short, but not empty.

        Neither position is included, and a `before` of 0 sets no bound. Backwards, it gives the
        latest of them, newest first.
        """

    def entries_below(
        self, root: str, after: int, before: int, limit: int, *, backwards: bool = False
    ) -> list[Entry]:
        """The same for all the entries that have this `root`."""

    def position_of(self, request: int) -> int:
        """The position of a request's own entry, or 0 if it has none."""

    def requests(self, after: int, limit: int, *, backwards: bool = False) -> list[M]:
        """Open and ended requests, by number. Backwards, those below `after`, or the last if 0."""

    def involving(self, sessions: Collection[str], after: int, until: int) -> tuple[list[int], int]:
        """Searches a bounded stretch of numbers for mail to or from these sessions, in runs too.

        Returns the numbers found, and the last one searched, which is `until` at the end. A run may
        still have the body of a message that retention has removed, so such numbers are found too.
        """

    def tallies(self, to: str = "") -> Iterable[Tally]:
        """Counts unfinished messages, but for `in_hand_in_bundles`: one mailbox's, or all.

        A queue may have several tallies.
        """

    def due_times(self, until: float = math.inf) -> Iterable[tuple[int, float]]:
        """The number and `due_at` of each message that has one, up to that time."""
