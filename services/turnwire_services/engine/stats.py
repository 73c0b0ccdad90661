"""What the engine has done, in plain numbers. A metrics library would cost more than a send."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from turnwire_actors import Changes
from turnwire_api import v1 as pb

SECONDS = (
    0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 600.0,
    3600.0,
)  # fmt: skip
SIZES = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0, 4096.0)
LANES = (pb.LANE_RESPONSE, pb.LANE_WORK, pb.LANE_AMBIENT)


class Histogram:
    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.sum = 0.0

    def observe(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.sum += value

    def observe_all(self, values: list[float]) -> None:
        values.sort()
        self.sum += sum(values)
        start = 0
        while start < len(values):
            bucket = bisect_left(self.bounds, values[start])
            last = bucket == len(self.bounds)
            end = len(values) if last else bisect_right(values, self.bounds[bucket])
            self.counts[bucket] += end - start
            start = end


class Stats:
    def __init__(self) -> None:
        self.transitions: Counter[tuple[pb.Kind, pb.DeliveryState]] = Counter()
        self.counts: Counter[str] = Counter()
        self.refusals: Counter[pb.Reason] = Counter()
        self.calls: Counter[str] = Counter()
        self.queue_waits = {lane: Histogram(SECONDS) for lane in LANES}
        self.commit_seconds = Histogram(SECONDS)
        self.commit_writes = Histogram(SIZES)

    def add(self, changes: Changes) -> int:
        """Counts a committed batch. Returns roughly how many bytes its larger events hold."""
        size = 0
        for event in [event for event in changes.events if type(event) is not tuple]:
            size += 1000 + event.ByteSize() if isinstance(event, pb.Event) else 500
        self.transitions.update(changes.transitions)
        if changes.counts:
            self.counts.update(changes.counts)
        for lane, waits in changes.queue_waits.items():
            self.queue_waits[lane].observe_all(waits)
        return size
