"""A worker is shared by all nodes, so what one node learns of it must hold on the others."""

import asyncio

import grpc
import pytest

from tests.cluster.nodes import eventually
from tests.restart.clocks import Clocks
from tests.scenarios.raw import Raw
from tests.scenarios.world import soon

pytestmark = pytest.mark.programs


async def pair(nodes, url, **options):
    """Two nodes, a client, and a project of each node."""
    both = await nodes.start(url, url, **options)
    client = await nodes.client(*both)
    for project in "pq":
        await client.create_session(f"{project}/bot", agent="agent")
        await client.create_session(f"{project}/box")
    return both, client, [project for [project] in await nodes.spread(client, both)]


@pytest.mark.parametrize("lost_at", [0, 1], ids=["its own node", "another node"])
async def test_no_node_grants_to_a_worker_that_lost_a_lease(nodes, postgres_url, lost_at):
    both, client, projects = await pair(nodes, postgres_url, lease_seconds=4)
    async with Raw(both[0], nodes.all[0].token) as raw:
        frozen = await raw.stream("Attach", agent="agent", worker_id="frozen")
        first = await client.request(f"{projects[lost_at]}/bot", "first")
        assert (await soon(frozen.read())).HasField("grant")
        assert (await soon(frozen.read())).HasField("cancelled")
        second = await client.request(f"{projects[1 - lost_at]}/bot", "second")
        with pytest.raises(grpc.aio.AioRpcError, match="attach again"):
            await soon(frozen.read())
    await nodes.worker("agent", lambda turn: str(turn.attempt), both[1])
    assert [(await soon(client.wait(one))).text for one in (first, second)] == ["2", "1"]


@pytest.mark.parametrize("given_up_at", [0, 1], ids=["the project's node", "another node"])
async def test_a_turn_that_was_given_up_prefers_another_worker(nodes, postgres_url, given_up_at):
    both, client, projects = await pair(nodes, postgres_url, lease_seconds=20)
    started, other_is_ready = asyncio.Event(), asyncio.Event()

    async def give_up(turn):
        started.set()
        await other_is_ready.wait()
        await turn.give_up("not here")

    await nodes.worker("agent", give_up, both[given_up_at])
    request = await client.request(f"{projects[0]}/bot", "go")
    await soon(started.wait())
    await nodes.worker("agent", lambda turn: str(turn.attempt), both[1 - given_up_at])
    other_is_ready.set()
    assert (await soon(client.wait(request))).text == "2"


async def test_a_dead_node_is_replaced_though_the_databases_clock_steps_back(
    nodes, postgres, postgres_url, tmp_path
):
    clocks = Clocks(tmp_path, postgres, postgres_url)
    both, client, projects = await pair(nodes, postgres_url, lease_seconds=4)
    request = await client.request(f"{projects[1]}/box", "go", deadline=6)
    both[1].kill()
    clocks.step_back()

    async def taken_over():
        return [node.alive for node in (await client.cluster()).nodes].count(True) == 1

    await eventually(taken_over, 30)
    assert (await soon(client.wait(request))).outcome == "timed_out"
