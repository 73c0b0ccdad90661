"""Routes a project's events to those who want them, before any is rendered.

A *subscription* follows the whole project, or one *tree*: a session and its descendants. It sleeps
until something happens there, and then gives the sequence numbers of those events:

    with router.subscribe("shop/planner") as subscription:
        while True:
            await subscription.changed()
            ...  # Read whatever is new in that tree.

One task sorts each new event by tree, however many subscriptions there are. It goes by the names of
the event's sessions, and remembers their ancestors. So the cost of an event does not depend on how
many trees are followed, and a tree in which nothing happens never falls behind.

A subscription that begins at an old cursor searches the log for what came before it, a page at a
time. Which trees a page concerns is remembered, so that the next such search can skip the page.
"""

import asyncio
import contextlib
from bisect import bisect_right
from collections import OrderedDict, defaultdict, deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from turnwire_actors import Happening, Refusal, sessions_of, set_time, trees_of
from turnwire_api import v1 as pb
from turnwire_services.engine.event_log import EventLog
from turnwire_services.engine.pacer import pacer

EVENTS_PER_FRAME = 512
_ROUTED_AT_ONCE = 2048
_KNOWN_SESSIONS = 50_000
_RENDERED_BYTES = 8 << 20
_ENTRY_BYTES = 150
"""What the cache of rendered events spends on each, beyond the event's own bytes."""
_REST_SECONDS = 0.005
_RETRY_SECONDS = 0.25

Trees = dict[str, tuple[str, ...]]
"""By session: the roots of the trees that it is in."""


class Subscription:
    def __init__(self, router: "EventRouter", root: str, cursor: int) -> None:
        self.cursor = cursor
        """The last sequence that the subscriber has dealt with. The subscriber moves it."""
        self._router, self._log, self._root = router, router.log, root
        self._runs: deque[Sequence[int]] = deque()
        """The sequences of its tree's events. Subscriptions to one tree share these lists."""
        self._since = cursor
        """Its tree's events after this one are in `_runs`, or have yet to be routed."""

    async def next(self) -> Sequence[int] | None:
        """Waits for events after the cursor, and gives the first few. None says that some are gone.

        The log keeps them at least until the caller next awaits. Raises a `Refusal` if the project
        has moved.
        """
        log, router = self._log, self._router
        while True:
            await pacer().admit()
            if log.closed:
                raise Refusal(pb.REASON_UNAVAILABLE, f"the project {router.project} has moved")
            is_routed = self._root and self.cursor >= self._since
            if self.cursor > log.sequence or (self.cursor < log.floor and not is_routed):
                return None
            found: Sequence[int]
            if is_routed:
                found = self._pending()
            elif self._root:
                found, last = await router.search(self._root, self.cursor, self._since)
                if not found:
                    self.cursor = last
                    continue
            else:
                found = range(self.cursor + 1, log.sequence + 1)[:EVENTS_PER_FRAME]
            if found:
                return found if found[0] > log.floor else None
            await router.sleep(self._root)

    async def changed(self) -> None:
        """For a subscriber that wants no events: waits for any, and moves the cursor past all."""
        await self.next()
        self.cursor = self._log.sequence

    def offer(self, run: Sequence[int]) -> None:
        self._runs.append(run)
        while self._runs and self._runs[0][-1] <= self._log.floor:
            self._since = self._runs.popleft()[-1]

    def route_from(self, sequence: int) -> None:
        self._runs.clear()
        self._since = sequence

    def _pending(self) -> list[int]:
        while self._runs and self._runs[0][-1] <= self.cursor:
            self._runs.popleft()
        found: list[int] = []
        for run in self._runs:
            start = bisect_right(run, self.cursor)
            found += run[start : start + EVENTS_PER_FRAME - len(found)]
            if len(found) == EVENTS_PER_FRAME:
                break
        return found


class EventRouter:
    def __init__(self, project: str, log: EventLog, read: Callable[..., Awaitable[Any]]) -> None:
        """`read` runs a query on the project."""
        self.project, self.log = project, log
        self._read = read
        self._subscribers = 0
        self._by_tree: dict[str, dict[Subscription, None]] = {}
        self._sleepers: dict[str, dict[asyncio.Future[None], None]] = {}
        """By root, or "" for the whole project."""
        self._routing: asyncio.Task[None] | None = None
        self._routed = log.sequence
        self._grown = asyncio.Event()
        self._trees: Trees = {}
        self._searching = asyncio.Lock()
        self._pages: dict[int, frozenset[str]] = {}
        """By the last sequence of a whole page of the log: the trees that it concerns."""
        self._rendered: OrderedDict[int, bytes] = OrderedDict()
        self._rendered_bytes = 0
        log.on_change = self._on_change

    # For subscribers.

    @contextlib.contextmanager
    def subscribe(self, root: str) -> Iterator[Subscription]:
        """Follows a session's tree, or with "" the project, from now on."""
        subscription = Subscription(self, root, self.log.sequence)
        self._subscribers += 1
        if root:
            if self._routing is None:
                self._routed = self.log.pinned = self.log.sequence
                self._routing = asyncio.create_task(self._keep_routing())
            self._by_tree.setdefault(root, {})[subscription] = None
            subscription.route_from(self._routed)
        try:
            yield subscription
        finally:
            self._unsubscribe(root, subscription)

    def render(self, sequences: Iterable[int], room: int) -> pb.WatchResponse:
        """These events, up to the one that fills `room` bytes. All watchers share the work."""
        parts = []
        for sequence in sequences:
            parts.append(part := self._rendered.get(sequence) or self._render(sequence))
            if (room := room - len(part)) < 0:
                break
        # Protobuf merges concatenated messages, so this is one response with all the events.
        return pb.WatchResponse.FromString(b"".join(parts))

    def forget_rendered(self) -> None:
        self._rendered, self._rendered_bytes = OrderedDict(), 0

    # For subscriptions.

    async def sleep(self, root: str) -> None:
        """Returns when the tree, or with "" the project, has a new event, or the log has closed."""
        sleepers = self._sleepers.setdefault(root, {})
        sleepers[woken := asyncio.get_running_loop().create_future()] = None
        try:
            await woken
        finally:
            del sleepers[woken]
            if not sleepers and self._sleepers.get(root) is sleepers:
                del self._sleepers[root]

    async def search(self, root: str, cursor: int, until: int) -> tuple[list[int], int]:
        """A tree's events in the log's next page that may have any, and where that page ends."""
        page_end = cursor - cursor % EVENTS_PER_FRAME + EVENTS_PER_FRAME
        while page_end < until and self._lacks(page_end, root):
            cursor, page_end = page_end, page_end + EVENTS_PER_FRAME
        last = min(page_end, until)
        async with self._searching:  # Those that wait here will find the page remembered.
            await pacer().admit()
            if self._lacks(page_end, root):
                return [], last
            if cursor < self.log.floor:
                return [], cursor
            sessions = list(map(sessions_of, self.log.between(cursor, last)))
            names = set(chain.from_iterable(sessions))
            # Only the routing task adds to `_trees`, since it alone sees what outdates an entry.
            trees = {name: self._trees[name] for name in names if name in self._trees}
            if unknown := names - trees.keys():
                trees |= await self._read(trees_of, unknown)
            if len(sessions) == EVENTS_PER_FRAME:
                self._pages = {end: it for end, it in self._pages.items() if end > self.log.floor}
                self._pages[page_end] = frozenset(chain.from_iterable(trees.values()))
        inside = {name for name, roots in trees.items() if root in roots or not name}
        numbered = enumerate(sessions, cursor + 1)
        return [sequence for sequence, its in numbered if not inside.isdisjoint(its)], last

    def _lacks(self, page_end: int, root: str) -> bool:
        return page_end in self._pages and self._pages[page_end].isdisjoint((root, ""))

    def _unsubscribe(self, root: str, subscription: Subscription) -> None:
        self._subscribers -= 1
        if root:
            del self._by_tree[root][subscription]
            if not self._by_tree[root]:
                del self._by_tree[root]
        if self._routing and not self._by_tree:
            self._routing.cancel()
            self._routing, self._trees, self._pages, self.log.pinned = None, {}, {}, None
        if not self._subscribers:
            self.forget_rendered()

    # Routing.

    def _on_change(self) -> None:
        self._grown.set()
        for root in list(self._sleepers) if self.log.closed else ("",):
            self._wake(root)

    def _wake(self, root: str) -> None:
        if sleepers := self._sleepers.pop(root, None):
            pacer().wake(sleepers)

    async def _keep_routing(self) -> None:
        log = self.log
        while not log.closed:
            if self._routed == log.sequence:
                self._grown.clear()
                await self._grown.wait()
                continue
            if self._routed < log.floor:
                self._skip_lost_events()
            last = min(self._routed + _ROUTED_AT_ONCE, log.sequence)
            try:
                runs = await self._sort(log.between(self._routed, last), self._routed + 1)
            except Refusal:  # The store has failed, or the project is moving.
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            self._routed = log.pinned = last
            for root, run in runs.items():
                for subscription in self._by_tree[root]:
                    subscription.offer(run)
                self._wake(root)
            # While nobody wants them, events are left to gather, which costs less than a wake each.
            await asyncio.sleep(0 if runs or last < log.sequence else _REST_SECONDS)

    def _skip_lost_events(self) -> None:
        """Nobody can tell which trees they concerned, so every subscription has a gap."""
        self._routed, self._trees = self.log.floor, {}
        for root, subscriptions in self._by_tree.items():
            for subscription in subscriptions:
                subscription.route_from(self._routed)
            self._wake(root)

    async def _sort(self, events: list[Happening], first: int) -> dict[str, list[int]]:
        """By followed tree: the sequences of its events. `first` is that of the first event."""
        if len(self._trees) > _KNOWN_SESSIONS:
            self._trees = {}
        trees = self._trees
        for event in events:
            if type(event) is pb.Event and event.HasField("changed") and not event.changed.deleted:
                trees.pop(event.session, None)  # It may be new, under another parent.
        sessions = list(map(sessions_of, events))
        names = set(chain.from_iterable(sessions))
        if unknown := [name for name in names if name not in trees]:
            trees |= await self._read(trees_of, unknown)
        followed = self._by_tree.keys()
        wanted = {n: followed & trees[n] for n in names if not followed.isdisjoint(trees[n])}
        if "" in names:
            wanted[""] = set(followed)
        runs: dict[str, list[int]] = defaultdict(list)
        for sequence, its in enumerate(sessions, first) if wanted else ():
            for name in its:
                for root in wanted.get(name, ()):
                    run = runs[root]
                    if not run or run[-1] != sequence:  # Both of its ends may be in one tree.
                        run.append(sequence)
        return runs

    # Rendering.

    def _render(self, sequence: int) -> bytes:
        at, event = self.log.get(sequence)
        response = pb.WatchResponse()
        out = response.events.add()
        if isinstance(event, tuple):
            shown = out.message
            number, shown.kind, shown.sender, shown.to, shown.state, shown.outcome = event
            shown.id, out.session = f"{self.project}:m{number}", shown.to
        else:
            out.CopyFrom(event)
        out.sequence = sequence
        set_time(out.at, at)
        part = self._rendered[sequence] = response.SerializeToString()
        self._rendered_bytes += len(part) + _ENTRY_BYTES
        while self._rendered_bytes > _RENDERED_BYTES:
            self._rendered_bytes -= len(self._rendered.popitem(last=False)[1]) + _ENTRY_BYTES
        return part
