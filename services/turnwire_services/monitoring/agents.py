"""The metrics by agent. At most `metric_agents` agents are named, and the rest are summed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from prometheus_client import Metric

from turnwire_actors import Gauges
from turnwire_services.engine.agent_stats import OTHER, TOKEN_TYPES, AgentTotals
from turnwire_services.engine.engine import Engine
from turnwire_services.monitoring.families import Histograms, Series, counter, gauge, histogram

_OUTCOMES = ("completed", "yielded", "failed", "cancelled", "lost", "retried", "handed_back")


def agent_totals(engine: Engine) -> Iterator[Metric]:
    agents = _named(engine)
    turns: Series = {(a, end): one.turns[end] for a, one in agents.items() for end in _OUTCOMES}
    yield counter("agent_turns", "Turns that have ended.", turns, "agent", "outcome")
    seconds: Histograms = {(agent,): one.seconds for agent, one in agents.items()}
    yield histogram("agent_turn_seconds", "Time from a turn's grant to its end.", seconds, "agent")
    tokens: Series = {
        (a, kind): one.tokens[kind] for a, one in agents.items() for kind in TOKEN_TYPES
    }
    yield counter("agent_tokens", "Model tokens that turns recorded.", tokens, "agent", "type")
    dollars: Series = {(agent,): one.dollars for agent, one in agents.items()}
    yield counter("agent_cost_dollars", "The cost that turns recorded.", dollars, "agent")


def agent_gauges(engine: Engine, gauges: Gauges) -> Iterator[Metric]:
    pool, due, unserved = engine.pool, Counter[str](), Counter[str]()
    heard = {a: [w for w in ws if w not in pool.silent] for a, ws in pool.by_agent.items()}
    for (project, agent), sessions in gauges.due.items():
        due[agent] += sessions
        if not any(worker.serves(project) for worker in heard.get(agent, ())):
            unserved[agent] += sessions
    # An agent that has had no worker since the start is named for as long as work waits for it.
    names = dict.fromkeys(_named(engine))
    absent = (agent for agent, _ in due.most_common() if agent not in names)
    names |= dict.fromkeys(islice(absent, engine.limits.metric_agents + 1 - len(names)))

    def by_agent(name: str, help: str, counts: Mapping[str, int]) -> Metric:
        series: dict[tuple[str, ...], float] = {(agent,): 0 for agent in names}
        for agent, count in counts.items():
            series[(agent if agent in names else OTHER,)] += count
        return gauge(name, help, series, "agent")

    workers = {agent: len(attached) for agent, attached in heard.items()}
    yield by_agent("agent_workers", "Workers that take new turns.", workers)
    yield by_agent("agent_turns_running", "Live turns that are not waiting.", engine.running.total)
    yield by_agent("agent_sessions_due", "Sessions whose next turn waits to start.", due)
    yield by_agent("agent_sessions_unserved", "Those of them that no worker serves.", unserved)


def _named(engine: Engine) -> Mapping[str, AgentTotals]:
    """A worker's agent has its counters from then on, so that a rate sees its first turns."""
    stats = engine.stats.agents
    for agent in engine.pool.by_agent:
        stats.of(agent)
    return stats.by_name
