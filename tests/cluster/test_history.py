"""Transcripts on PostgreSQL: through any node, and across a move, a kill and a deletion."""

import asyncio

import pytest

from tests.client.test_history import first, obey, refused, said
from tests.cluster.test_any_node import one_project_each

pytestmark = pytest.mark.programs


async def test_history_is_the_same_through_every_node(nodes, postgres_url):
    await nodes.start(postgres_url, postgres_url, lease_seconds=20)
    near, far = [await nodes.client(node) for node in nodes.all]
    name, _ = await one_project_each(nodes, near, "agent")
    await nodes.worker("agent", obey, nodes.all[0])
    feed = far.follow(name, tree=True)
    request = await far.request(name, "delegate all")
    streamed = [entry async for entry in far.stream(request, tree=True)]
    assert "artifact" in [entry.kind for entry in streamed]
    assert [await anext(feed) for _ in streamed] == streamed
    for client in (near, far):
        assert await client.transcript(name, tree=True) == streamed
        assert await client.transcript(name, tree=True, last=3) == streamed[-3:]
        assert (await client.usage(name, tree=True)).cost == 0.25
        assert [one.id for one in await client.requests(session=name)] == [request.id]

    secret = (await near.create_token("guest", own=True)).secret
    guest = await nodes.client(nodes.all[1], token=secret)
    assert await guest.requests() == []
    with refused("SESSION_NOT_FOUND"):
        await guest.transcript(name)

    await near.delete_session(name, tree=True)
    with refused("SESSION_NOT_FOUND"):
        await first(feed, "nothing")
    assert nodes.errors() == []


@pytest.mark.parametrize("ending", ["stop", "kill"])
async def test_a_reader_gets_each_piece_once_when_its_project_moves(nodes, postgres_url, ending):
    owner, other = await nodes.start(postgres_url, postgres_url, lease_seconds=20)
    client = await nodes.client(other)
    name, _ = await one_project_each(nodes, client, "agent")
    moved = asyncio.Event()

    async def count(turn):
        for n in range(200):
            await turn.say(str(n))
            await (moved.wait() if n == 150 else asyncio.sleep(0.005))

    await nodes.worker("agent", count, other)
    entries = []
    async for entry in client.stream(await client.request(name, "go")):
        entries.append(entry)
        if entry.text == "0":
            await asyncio.to_thread(getattr(owner, ending))
            moved.set()
    assert said(entries) == [str(n) for n in range(200)]
    assert entries == await client.transcript(name)
