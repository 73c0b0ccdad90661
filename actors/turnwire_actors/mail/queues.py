"""Every mailbox's queues, in order of number. Only a queue's head and depth are in memory."""

import heapq
from bisect import insort
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import attrgetter

from turnwire_actors.kernel.base import Kernel
from turnwire_actors.kernel.reader import Tally
from turnwire_actors.mail.message import IN_HAND, Message
from turnwire_api import v1 as pb

HEAD = 256
TURNS_HEAD = 32
"""Enough for a session that takes one request in each turn."""
_SHORT_HEAD = 8

_number = attrgetter("number")


class Queue:
    __slots__ = ("depth", "floor", "head", "oldest", "passed", "state")

    def __init__(self) -> None:
        self.depth = 0
        self.state = pb.DELIVERY_STATE_UNSPECIFIED
        self.head: list[Message] | None = None
        """The first messages. The rest are in the store, or on their way to it.

        It is short, and a deque would take 760 bytes in every mailbox with mail.
        """
        self.floor = 0
        """Every message outside the head has a higher number."""
        self.oldest = 0.0
        """While there is no head: when the first message was enqueued, or 0 if unknown."""
        self.passed: tuple[Hashable, int] | None = None
        """The terms of the latest `find`, and the number up to which they matched nothing."""


class Queues:
    def __init__(self, resident: dict[int, Message], kernel: Kernel[Message]) -> None:
        self._resident = resident
        self.borrowed: list[Message] = []
        """Those that this batch has read from the store, or put in segments."""
        self._kernel = kernel
        self._budget = kernel.limits.resident_messages
        self.mailboxes: dict[str, list[Queue | None]] = {}
        self.total = 0
        self._unsaved: dict[Queue, list[Message]] = {}

    def count(self, tally: Tally) -> None:
        queue = self._open(tally.to, tally.queue)
        queue.oldest = min(queue.oldest, tally.oldest) if queue.depth else tally.oldest
        queue.depth += tally.messages
        self.total += tally.messages
        queue.state = tally.state

    def add(self, message: Message) -> None:
        queue = self._open(message.to, message.queue)
        if queue.passed and message.number <= queue.passed[1]:
            queue.passed = None
        head = queue.head
        if head is None:
            head = queue.head = []
        if head and message.number < head[-1].number:
            insort(head, message, key=_number)
            message.in_head = True
        elif len(head) == queue.depth and (
            len(head) < _SHORT_HEAD or len(head) < self._head_size()
        ):
            head.append(message)
            message.in_head = True
        else:
            alone = len(head) == queue.depth
            queue.floor = message.number - 1 if alone else min(queue.floor, message.number - 1)
            self._unsaved.setdefault(queue, []).append(message)
        queue.depth += 1
        self.total += 1
        queue.state = message.state

    def remove(self, message: Message) -> None:
        queue = self._open(message.to, message.queue)
        queue.depth -= 1
        self.total -= 1
        queue.oldest = 0.0
        if message.in_head:
            assert queue.head
            queue.head.remove(message)
            message.in_head = False

    def depth(self, to: str, *places: int) -> int:
        depth = 0
        if queues := self.mailboxes.get(to):
            for place in places:
                if queue := queues[place]:
                    depth += queue.depth
        return depth

    def first(self, to: str, place: int, ahead: int = HEAD) -> Message | None:
        """If it must read the store, it reads up to `ahead` messages."""
        queues = self.mailboxes.get(to)
        queue = queues[place] if queues else None
        if queue is None or not queue.depth:
            return None
        if not queue.head:
            queue.head = self._read(to, place, queue, queue.floor, min(ahead, self._head_size()))
            queue.floor = queue.head[-1].number
            for message in queue.head:
                message.in_head = True
        return queue.head[0]

    def find(
        self, to: str, place: int, wanted: Callable[[Message], bool], terms: Hashable
    ) -> Message | None:
        """The first that is wanted. What it passes over is not read again for the same `terms`.

        So they must cover all that can make a waiting message wanted.
        """
        queue = self._open(to, place)
        after = queue.passed[1] if queue.passed and queue.passed[0] == terms else 0
        for message in self.scan(to, [place], after):
            if wanted(message):
                return message
            queue.passed = terms, message.number
        return None

    def take_while(
        self, to: str, place: int, most: int, wanted: Callable[[Message], bool]
    ) -> list[Message]:
        """Removes some of the first messages, as far as they are in memory."""
        if self.first(to, place) is None:
            return []
        queue = self._open(to, place)
        assert queue.head
        taken = []
        for message in queue.head[:most]:
            if not wanted(message):
                break
            message.in_head = False
            taken.append(message)
        del queue.head[: len(taken)]
        queue.depth -= len(taken)
        self.total -= len(taken)
        queue.oldest = 0.0
        return taken

    def oldest(self, to: str, place: int) -> float:
        """When the first message of a queue that is not empty was enqueued."""
        queue = self._open(to, place)
        if not queue.head and queue.oldest:
            return queue.oldest
        first = self.first(to, place)
        assert first
        return first.enqueued_at

    def state(self, to: str, place: int) -> pb.DeliveryState:
        """The state that the messages of a waiting queue share."""
        return self._open(to, place).state

    def scan(self, to: str, places: Iterable[int], after: int = 0) -> Iterator[Message]:
        """The messages of several queues, by number. They may be refiled along the way."""
        scans = [self._scan(to, place, after) for place in places if self.depth(to, place)]
        return scans[0] if len(scans) == 1 else iter(heapq.merge(*scans, key=_number))

    def adopt(self, stored: Message) -> Message:
        """Returns the copy that is in memory, if there is one, since it is newer than `stored`."""
        message = self._resident.setdefault(stored.number, stored)
        if message is stored:
            self.borrowed.append(message)
        return message

    def is_saved(self, to: str) -> bool:
        """Whether the store has, as they are now, all of the messages that `cool` would drop."""
        queues, changed = filter(None, self.mailboxes.get(to, ())), self._kernel.changes.messages
        return not any(m.number in changed for queue in queues for m in queue.head or ())

    def cool(self, to: str) -> None:
        """Drops a mailbox's messages from memory. Its queues keep only their depths."""
        queues = self.mailboxes.get(to, [])
        for queue in filter(None, queues):
            if queue.head:
                queue.oldest = queue.head[0].enqueued_at
                for message in queue.head:
                    message.in_head = False
                    del self._resident[message.number]
            queue.head, queue.floor = None, 0
        if not any(queue and queue.depth for queue in queues):
            self.mailboxes.pop(to, None)

    def committed(self) -> None:
        self._unsaved.clear()
        self.borrowed.clear()

    def _scan(self, to: str, place: int, after: int) -> Iterator[Message]:
        queue = self._open(to, place)
        head = list(queue.head or ())
        more = len(head) < queue.depth
        yield from (m for m in head if m.number > after and m.queue == place)
        after = max(after, head[-1].number if head else 0)
        size = _SHORT_HEAD  # Most scans stop early, and two pages fill a slice.
        while more and (page := self._read(to, place, queue, after, size)):
            size = min(4 * size, HEAD)
            yield from (message for message in page if message.queue == place)
            after = page[-1].number

    def _read(self, to: str, place: int, queue: Queue, after: int, limit: int) -> list[Message]:
        """The next messages past `after`: those stored, corrected by what this batch has done."""
        found: list[Message] = []
        cursor, exhausted = after, False
        while not found and not exhausted:
            rows = self._kernel.reader.backlog(to, place, cursor, limit)
            self._kernel.effort += 1 + len(rows)
            exhausted = len(rows) < limit
            cursor = rows[-1].number if rows else cursor
            found = [m for m in map(self.adopt, rows) if m.queue == place]
        unsaved = [
            message
            for message in self._unsaved.get(queue, ())
            if message.queue == place
            and message.number > after
            and (exhausted or message.number < cursor)
        ]
        return sorted({*found, *unsaved}, key=_number)[:limit] if unsaved else found

    def _head_size(self) -> int:
        return HEAD if len(self._resident) < self._budget else _SHORT_HEAD

    def _open(self, to: str, place: int) -> Queue:
        queues = self.mailboxes.get(to)
        if queues is None:
            queues = self.mailboxes[to] = [None] * IN_HAND
        queue = queues[place]
        if queue is None:
            queue = queues[place] = Queue()
        return queue
