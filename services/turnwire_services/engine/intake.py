"""The calls that wait for the engine, and which of them the next batch takes."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, takewhile
from operator import attrgetter

from turnwire_actors import Limits
from turnwire_api import v1 as pb
from turnwire_services.engine.call import ATTACH, NOBODY, Call, Shape

READS_PER_BATCH = 64
RESPONSES_PER_BATCH = 1024
WORK_PER_BATCH = 1024
WORK_BESIDE_RESPONSES = 128
"""A response waits for the batch under way and for its own, so while they come both are short."""
EXPECT_RESPONSES_SECONDS = 0.1
TURNS_PER_BATCH = 48
"""Past this many requests and turns' endings, a batch takes half. If it took all, the server, its
workers and its clients would each wait while the others work."""
_FEWEST_REQUESTS = 6


class Intake:
    def __init__(self, limits: Limits, clock: Callable[[], float]) -> None:
        self.responses = 0
        """How many calls have taken the response lane."""
        self._limits = limits
        self._clock = clock
        self._lanes: dict[int, deque[Call]] = {lane: deque() for lane in (1, 2, 3)}
        self._reads: deque[Call] = deque()
        self._attaching: deque[Call] = deque()
        self._response_at = 0.0
        self._work_taken = self._responses_seen = 0

    def __iter__(self) -> Iterator[Call]:
        return chain(self._reads, self._attaching, *self._lanes.values())

    def __len__(self) -> int:
        return len(self._reads) + len(self._attaching) + sum(map(len, self._lanes.values()))

    def add(self, call: Call) -> None:
        if call.command.shape is Shape.READ:
            queue = self._reads
        else:
            queue = self._attaching if call.command is ATTACH else self._lanes[call.lane]
        if len(queue) >= self._limits.queued_calls and call.sink is not NOBODY:
            raise self._limits.exceeded("queued_calls", "too many calls are waiting in this lane")
        queue.append(call)
        call.sink.unapplied += call.weight
        if call.lane == pb.LANE_RESPONSE and not call.command.routine:
            self.responses += 1
            self._response_at = self._clock()

    def take_reads(self) -> Iterator[Call]:
        return _take(self._reads, READS_PER_BATCH)

    def take_attachments(self) -> Iterator[Call]:
        return _take(self._attaching, len(self._attaching))

    def take_writes(self) -> Iterator[Call]:
        responses, work, _ = self._lanes.values()
        # Responses that have sat through a full batch get the next to themselves.
        responses_only = self.responses > self._responses_seen and self.is_crowding_responses()
        self._responses_seen, self._work_taken = self.responses, 0
        share = max(TURNS_PER_BATCH, (len(responses) + len(work)) // 2)
        # Only turns' endings are left over, and only those with no other response behind them.
        endings = len(list(takewhile(attrgetter("command.deferrable"), reversed(responses))))
        count = min(max(share, len(responses) - endings), len(responses), RESPONSES_PER_BATCH)
        yield from _take(responses, count)
        if not responses_only:
            yield from self._take_work(max(share - count, _FEWEST_REQUESTS))

    def _take_work(self, requests: int) -> Iterator[Call]:
        """Work and ambient mail take turns, so neither starves."""
        _, work, ambient = self._lanes.values()
        room = WORK_BESIDE_RESPONSES if self._expects_responses() else WORK_PER_BATCH
        left_over = len(work) - requests
        while self._work_taken < room and len(work) > left_over and (work or ambient):
            for call in [lane.popleft() for lane in (work, ambient) if lane]:
                self._work_taken += call.weight
                yield call

    def is_crowding_responses(self) -> bool:
        """Whether the latest batch was full of work, while responses were coming."""
        return self._work_taken >= WORK_BESIDE_RESPONSES and self._expects_responses()

    def _expects_responses(self) -> bool:
        return abs(self._clock() - self._response_at) < EXPECT_RESPONSES_SECONDS


def _take(queue: deque[Call], most: int) -> Iterator[Call]:
    for _ in range(min(len(queue), most)):
        yield queue.popleft()
