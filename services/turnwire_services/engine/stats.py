"""What the engine has done, in plain numbers. A metrics library would cost more than a send."""

from collections import Counter

from turnwire_actors import Changes, EventSeries
from turnwire_api import v1 as pb
from turnwire_services.engine.agent_stats import AgentStats
from turnwire_services.engine.histogram import Histogram

SECONDS = (
    0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 600.0,
    3600.0,
)  # fmt: skip
SIZES = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 512.0, 1024.0, 4096.0)
LANES = (pb.LANE_RESPONSE, pb.LANE_WORK, pb.LANE_AMBIENT)


class Stats:
    def __init__(self, metric_agents: int) -> None:
        self.agents = AgentStats(metric_agents)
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
        for event in changes.events:
            if type(event) is EventSeries:
                size += event.size
            elif not isinstance(event, tuple):
                size += 1000 + event.ByteSize() if isinstance(event, pb.Event) else 500
        for transition, count in changes.transitions.items():
            self.transitions[transition] += count
        for name, count in changes.counts.items():
            self.counts[name] += count
        for _, outcome, _ in changes.ended_turns:
            self.counts[f"turns_{outcome}"] += 1
        self.agents.add(changes)
        for lane, waits in changes.queue_waits.items():
            self.queue_waits[lane].observe_all(waits)
        return size
