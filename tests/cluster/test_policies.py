"""Policies, cron timers and first messages, through nodes that do not own the project."""

import asyncio
from collections import Counter

import pytest

from tests.cluster.nodes import eventually

pytestmark = pytest.mark.programs


async def test_limits_hold_for_each_project_and_each_node_and_outlast_a_node(nodes, postgres_url):
    first, second = await nodes.start(postgres_url, postgres_url, lease_seconds=4)
    client = await nodes.client(first)
    for project in "abcd":
        await client.set_policy("slow", project=project, concurrency=2)
    await (await nodes.client(second)).set_policy("slow", concurrency=3)
    owned = await nodes.spread(client, nodes.all)
    running, gate = Counter(), asyncio.Event()

    async def handler(turn):
        project = turn.session[0]
        running[project] += 1
        await gate.wait()
        running[project] -= 1

    async def is_full():
        return running.total() >= 6

    for node in nodes.all:
        await nodes.worker("slow", handler, node, first)
    requests = [
        await client.request(f"{project}/s{n}", "go", create="slow")
        for project in "abcd"
        for n in range(4)
    ]
    await eventually(is_full)
    for project in "abcd":
        assert "concurrency limit" in (await client.explain(f"{project}/s3")).findings[0].text
    assert max(running.values()) == 2
    assert [sum(running[project] for project in projects) for projects in owned] == [3, 3]
    gate.set()
    assert {reply.outcome for reply in await client.wait_for(requests)} == {"ok"}

    ticked = asyncio.Event()
    await client.create_session(name := f"{owned[1][0]}/clock", agent="clock")
    await client.set_timer(name, "tick", cron="* * * * * *", timezone="Europe/Paris")
    before = await client.policies()
    second.kill()
    await nodes.spread(client, [first])
    assert await client.policies() == before

    async def tick(turn):
        ticked.set()

    await nodes.worker("clock", tick, first)
    for _ in range(2):  # The second was counted by the node that took over.
        await ticked.wait()
        ticked.clear()
