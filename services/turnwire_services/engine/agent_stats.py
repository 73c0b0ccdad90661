"""What each agent's turns have done, under a bounded number of names."""

from collections import Counter

from turnwire_actors import Changes
from turnwire_services.engine.histogram import Histogram

OTHER = "(other)"
"""Stands for every agent beyond the limit. No agent can have this name."""
TURN_SECONDS = (0.01, 0.1, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 900.0, 3600.0)
TOKEN_TYPES = ("input", "output", "cache_read", "cache_write")
_MOST_DOLLARS = 1e9
"""Of one piece, so that no worker's mistake makes the sum infinite."""


class AgentTotals:
    def __init__(self) -> None:
        self.turns: Counter[str] = Counter()
        self.seconds = Histogram(TURN_SECONDS)
        self.tokens: Counter[str] = Counter()
        self.dollars = 0.0


class AgentStats:
    """Only an agent that has had a worker keeps a name, since any sender can invent agents."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.by_name = {OTHER: AgentTotals()}

    def of(self, agent: str) -> AgentTotals:
        if agent not in self.by_name and len(self.by_name) <= self.limit:
            self.by_name[agent] = AgentTotals()
        return self.by_name.get(agent) or self.by_name[OTHER]

    def add(self, changes: Changes) -> None:
        for agent, outcome, seconds in changes.ended_turns:
            totals = self.of(agent)
            totals.turns[outcome] += 1
            totals.seconds.observe(seconds)
        for agent, usage in changes.usages:
            totals = self.of(agent)
            totals.tokens.update({kind: getattr(usage, f"{kind}_tokens") for kind in TOKEN_TYPES})
            totals.dollars += min(usage.cost, _MOST_DOLLARS)
