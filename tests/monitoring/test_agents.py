"""The metrics by agent, from real workers."""

import asyncio

import pytest

from tests.monitoring.scraping import Scrape, metered
from turnwire import Client, Usage, Worker


@pytest.fixture
def server(tmp_path):
    with metered(tmp_path, metric_agents=3) as server:
        yield server


@pytest.fixture
async def client(server, tmp_path):
    async with Client(server.address, data=tmp_path) as client:
        yield client


@pytest.fixture
def serving(server, tmp_path):
    def serving(agent, handler=lambda turn: "done", **options):
        worker = Worker(agent, server.address, data=tmp_path, **options)
        worker.on_turn(handler)
        return worker

    return serving


async def test_outcomes_durations_and_usage_are_counted_for_their_agent(server, client, serving):
    async def support(turn):
        await turn.record(Usage(input_tokens=100, output_tokens=7, cache_read_tokens=3, cost=0.5))
        if turn.attempt == 1:
            await turn.retry("busy")
        raise RuntimeError("the model is down")

    async with serving("support", support), serving("search"):
        assert Scrape(server)["agent_workers"] == {"support": 1, "search": 1}
        assert 'agent_turns_total{agent="search",outcome="failed"} 0.0' in Scrape(server).text
        for agent in ("support", "search"):
            await client.ask(agent, "go", create=agent)
    scrape = Scrape(server)
    turns = {"support retried": 1, "support failed": 1, "search completed": 1}
    assert scrape["agent_turns_total"] == turns
    assert scrape["agent_turn_seconds_count"] == {"support": 2, "search": 1}
    assert scrape["agent_turn_seconds_sum"]["support"] > 0
    tokens = {"support input": 200, "support output": 14, "support cache_read": 6}
    assert scrape["agent_tokens_total"] == tokens
    assert scrape["agent_cost_dollars_total"] == {"support": 1.0}


async def test_work_is_unserved_only_if_it_could_start_and_has_no_worker(server, client, serving):
    started, gate = asyncio.Event(), asyncio.Event()

    async def handler(turn):
        started.set()
        await gate.wait()

    await client.set_policy("agent", concurrency=1)
    await client.request("there/held", "go", create="agent")
    await client.hold("there/held")
    async with serving("agent", handler, projects=["here"]):
        for name in ("here/running", "here/limited", "there/unserved"):
            await client.request(name, "go", create="agent")
        await started.wait()
        scrape = Scrape(server)
        gate.set()
    assert scrape["agent_turns_running"] == scrape["agent_sessions_unserved"] == {"agent": 1}
    assert scrape["agent_sessions_due"] == {"agent": 2}


async def test_invented_agents_take_no_name_from_those_with_workers(server, client, serving):
    def names():
        samples = (s for family in Scrape(server).families for s in family.samples)
        return {s.labels["agent"] for s in samples if "agent" in s.labels}

    for number in range(10):
        await client.request(f"s{number}", "go", create=f"invented-{number}")
    assert len(names()) == 4
    for agent in "abcde":
        async with serving(agent):
            await client.ask(agent, "go", create=agent)
    assert names() == {"a", "b", "c", "(other)"}
    assert Scrape(server)["agent_turns_total"]["(other) completed"] == 2
    assert Scrape(server)["agent_sessions_unserved"] == {"(other)": 10}
