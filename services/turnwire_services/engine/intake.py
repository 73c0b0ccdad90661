"""The calls that wait for the engine, and how many of each kind the next batch may take."""

import math
import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from turnwire_actors import Limits
from turnwire_api import v1 as pb
from turnwire_services.engine.budget import (
    ENOUGH_LONG_EFFORT,
    GRANT_EFFORT,
    LEAST_EFFORT,
    LONG_EFFORT,
    STEP_EFFORT,
)
from turnwire_services.engine.call import ATTACH, NOBODY, Call, Shape
from turnwire_services.engine.call_queue import CallQueue
from turnwire_services.engine.long_work import Kind, LongWork
from turnwire_services.engine.rounds import Rounds

WORK_PER_BATCH = 1024
WORK_BESIDE_RESPONSES = 128
"""A response waits for the batch under way and for its own, so while they come both are short."""
EXPECT_RESPONSES_SECONDS = 0.1
TURNS_PER_BATCH = 64
"""Past this many requests and turns' endings, a batch takes half. If it took all, the server, its
workers and its clients would each wait while the others work."""
LONG_AMONG_RESPONSES = 3
"""This many long commands keep their place among the responses. The rest of a burst go behind."""
LONG_WRITES_IN_FLIGHT = 64
"""While this many are unfinished, the rest of a burst wait to begin."""
_FEWEST_REQUESTS = 6
_LONE_RESPONSES, _BURST_RESPONSES = 4, 32
_BURST_RPCS = 2
"""If more RPCs than this come between batches, gRPC takes much of the loop, so those are short."""


@dataclass(slots=True)
class Quota:
    """What a batch may take of one queue. The engine counts it down."""

    queue: CallQueue
    effort: int
    calls: int = sys.maxsize
    weight: float = math.inf
    is_long: bool = False
    """What it spends counts as long work."""


class Intake:
    def __init__(self, limits: Limits, clock: Callable[[], float]) -> None:
        self.responses = 0
        """How many calls have taken the response lane."""
        self.accepted = 0
        """How many RPCs gRPC has handed over, and how many open ones their callers have left."""
        self.was_long = False
        """The latest step spent much on timers, long commands or reads. The driver sets it."""
        self.was_heavy = False
        """The latest step spent much, on whatever it was."""
        self.is_making_way = False
        """The step under way follows a long or full one, and serves only responses."""
        self.long_work = LongWork()
        self.may_read = False
        """The step under way may begin reads."""
        self.parked: set[str] = set()
        """Projects that are in the middle of something. Their calls wait."""
        self.attaching: deque[Call] = deque()
        self._background, self._rounds = CallQueue(self.parked), Rounds(self.parked)
        self.passed_over = self._background.passed_over
        """As a queue's, for timers and background work, which have no calls."""
        self._queues = [CallQueue(self.parked) for _ in range(11)]
        self._renewals, self._responses, self._long, self._resumed = self._queues[:4]
        self._work, self._ambient = self._queues[4:6]
        self.reads, self.long_reads, self.resumed_reads, self.snapshots = self._queues[6:10]
        self.deferred_reads = self._queues[10]
        self._limits = limits
        self._clock = clock
        self._long_responses: list[Call] = []
        self._response_at = self._bystander_at = 0.0
        self._is_full_of_work = self._serves_lone_response = False
        self._were_lone = False
        """The latest responses were no burst, so the next may be as few and as pressing."""
        self._responses_seen = self._accepted_seen = 0
        self._serving: CallQueue | None = None
        """The queue whose turn it is, unless that holds responses, which are never passed over."""

    def __len__(self) -> int:
        return len(self.attaching) + sum(queue.size for queue in self._queues)

    def has_calls_for(self, name: str) -> bool:
        return name in self.parked or any(name in queue.by_project for queue in self._queues)

    def has_news(self) -> bool:
        """Whether a response has come since the latest batch began."""
        return self.responses > self._responses_seen

    def has_lone_response(self) -> bool:
        """Whether one is waiting, and it is not part of a burst."""
        return self.has_news() and (self._responses.size <= _LONE_RESPONSES or self.has_bystander())

    def has_bystander(self) -> bool:
        """Whether a few responses are waiting beside other projects' bursts of them."""
        few = 0
        for calls in self._responses.by_project.values():
            few += len(calls) if len(calls) <= _BURST_RESPONSES else 0
            if few > _LONE_RESPONSES:
                return False
        return 0 < few < self._responses.size

    def has_writes(self) -> bool:
        """Whether the next batch could take any."""
        return bool(
            self._responses.rota
            or self._work.rota
            or self._ambient.rota
            or self._renewals.rota
            or self._resumed.rota
            or self.attaching
            or self._rounds.can_end()
            or (self._long.rota and self._resumed.size < LONG_WRITES_IN_FLIGHT)
        )

    def add(self, call: Call) -> None:
        queue = None if call.command is ATTACH else self._queue_of(call)
        size = queue.size if queue else len(self.attaching)
        if size >= self._limits.queued_calls and call.sink is not NOBODY:
            raise self._limits.exceeded("queued_calls", "too many calls are waiting in this lane")
        queue.add(call) if queue else self.attaching.append(call)
        call.sink.unapplied += call.weight
        if call.lane == pb.LANE_RESPONSE:
            call.queued_at = self._clock()
            if queue is self._responses and call.command.is_long:
                self._long_responses.append(call)
            if not call.command.routine:
                self.responses += 1
                self._response_at = call.queued_at

    def resume(self, call: Call) -> None:
        """Takes a call that has more to do. Mail keeps its place, so that its order holds."""
        call.sink.unapplied += call.weight
        if call.command.shape is Shape.READ:
            (self.resumed_reads if call.rest else self.deferred_reads).add(call)
        elif call.lane == pb.LANE_RESPONSE:
            self._resumed.add(call)
        else:
            self._queue_of(call).put_back(call.project, [call])

    def park(self, name: str) -> None:
        """A batch has had to set the project aside."""
        if self._serving and name not in self.parked:
            self._rounds.pass_over(name, self._serving)
        self.parked.add(name)

    def unpark(self, name: str) -> None:
        self.parked.discard(name)
        for queue in self._queues:
            queue.reopen(name)

    def began(self, calls: list[Call]) -> None:
        if self._long_responses:
            self._long_responses = [call for call in self._long_responses if call not in calls]

    def seconds_behind(self) -> float:
        """How long the next renewal or response has waited."""
        oldest = self.attaching[0].queued_at if self.attaching else math.inf
        for queue in (self._renewals, self._responses):
            if queue.rota:
                oldest = min(oldest, queue.by_project[next(iter(queue.rota))][0].queued_at)
        return 0.0 if oldest == math.inf else self._clock() - oldest

    def renewals(self) -> Quota:
        return Quota(self._renewals, STEP_EFFORT // 2)

    def quotas(self, has_reads: bool = False) -> Iterator[Quota | None]:
        """For writes, by urgency. None stands where timers and background work have their turn."""
        for quota in self._quotas():
            queue = quota.queue if quota else self._background
            self._serving = None if queue is self._responses else queue
            yield quota
        self._serving = None
        self.may_read = not self.is_making_way and (
            not has_reads or self.long_work.admits(Kind.READS)
        )
        if self._rounds.open and not (self.is_making_way or self.long_work.left_out):
            self._rounds.end()

    def _quotas(self) -> Iterator[Quota | None]:
        responses, work, ambient = self._responses, self._work, self._ambient
        # Responses that have sat through a long or full batch get the next to themselves.
        is_lone = self._serves_lone_response = self.has_lone_response()
        self._were_lone = is_lone if self.has_news() else self._were_lone
        self.is_making_way = self.has_news() and (
            self.was_long or self.is_crowding_responses() or (is_lone and self.was_heavy)
        )
        self._responses_seen, self._is_full_of_work, self.was_long = self.responses, False, False
        if self.has_bystander():
            self._bystander_at = self._clock()
        is_in_burst = self._is_recent(self._bystander_at) or (
            self.accepted - self._accepted_seen > _BURST_RPCS and self.expects_responses()
        )
        effort, self._accepted_seen = LONG_EFFORT if is_in_burst else STEP_EFFORT, self.accepted
        share = max(TURNS_PER_BATCH, (responses.size + work.size) // 2)
        is_long = is_in_burst or bool(self._long_responses)
        if responses.size - len(self._long_responses) <= _LONE_RESPONSES:
            for call in self._long_responses:  # So few in other projects can go first.
                if call.project in responses.rota:
                    responses.rota.move_to_end(call.project)
        yield (answered := Quota(responses, effort, share, is_long=is_long))
        if self.is_making_way:
            return
        self.long_work.begin()
        yield None
        places = LONG_WRITES_IN_FLIGHT - self._resumed.size
        if self._long.rota and places > 0 and self.long_work.admits(Kind.NEW_COMMANDS):
            yield Quota(self._long, LONG_EFFORT, places, is_long=True)
        if self._resumed.rota and self.long_work.admits(Kind.RESUMED_COMMANDS):
            yield Quota(self._resumed, LONG_EFFORT, is_long=True)
        if not (work.rota or ambient.rota):
            return
        # Work leaves half of the room for ambient mail, so neither starves.
        room = WORK_BESIDE_RESPONSES if self.expects_responses() else WORK_PER_BATCH
        requests, parts = max(answered.calls, _FEWEST_REQUESTS), 2 if ambient.rota else 1
        mail = requests if work.size >= requests and work.rota else sys.maxsize
        half = max(room // parts, 1)
        yield (first := Quota(work, effort // parts, requests, half, is_in_burst))
        rest = max(room - half + first.weight, 1)
        yield (last := Quota(ambient, effort, mail, rest, is_in_burst))
        taken = max(room - last.weight, half - first.weight)
        is_cut_short = any(one.queue.rota and not self.is_used_up(one) for one in (first, last))
        self._is_full_of_work = taken >= WORK_BESIDE_RESPONSES or is_cut_short

    def grant_effort(self) -> int:
        """What the step under way may spend on grants, which its responses must wait for."""
        if self._serves_lone_response:
            return LEAST_EFFORT if self.is_making_way else LONG_EFFORT
        is_long = self.long_work.effort >= ENOUGH_LONG_EFFORT
        return LONG_EFFORT if is_long or self.expects_lone_responses() else GRANT_EFFORT

    def expects_responses(self) -> bool:
        return self._is_recent(self._response_at)

    def expects_lone_responses(self) -> bool:
        return self._is_recent(self._response_at if self._were_lone else self._bystander_at)

    def is_crowding_responses(self) -> bool:
        """Whether the latest batch was full of work, while responses were coming."""
        return self._is_full_of_work and self.expects_responses()

    def take(self, quota: Quota, name: str, most: int) -> list[Call]:
        """Up to `most` of a project's calls. Those that are not run must be put back."""
        count = min(quota.calls, most)
        if quota.queue is self._responses and count < min(most, quota.queue.size):
            count = max(count, quota.queue.pressing(name, most))
        return quota.queue.take(name, count, quota.weight)

    def is_lone_response(self, quota: Quota, calls: list[Call]) -> bool:
        """Whether these, which have just been taken, are a few short responses and no burst."""
        is_few = quota.queue is self._responses and len(calls) <= _LONE_RESPONSES
        return is_few and not any(call.command.is_long for call in calls)

    def is_used_up(self, quota: Quota) -> bool:
        return quota.weight <= 0 or (quota.calls <= 0 and quota.queue is not self._responses)

    def _is_recent(self, moment: float) -> bool:
        return abs(self._clock() - moment) < EXPECT_RESPONSES_SECONDS

    def _queue_of(self, call: Call) -> CallQueue:
        command = call.command
        if command.shape is Shape.READ:
            if command.on_snapshot:
                return self.snapshots
            return self.long_reads if command.is_long else self.reads
        if call.lane != pb.LANE_RESPONSE:
            return self._work if call.lane == pb.LANE_WORK else self._ambient
        if command.renews and command.renews(call.request):
            return self._renewals
        is_burst = command.is_long and (
            len(self._long_responses) >= LONG_AMONG_RESPONSES
            or call.project in self._long.by_project
        )
        return self._long if is_burst else self._responses
