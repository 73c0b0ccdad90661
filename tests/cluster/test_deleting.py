"""A deletion reaches a tree's sessions on every node."""

import asyncio

import pytest

from turnwire import TurnwireError

pytestmark = pytest.mark.programs


async def test_a_tree_is_deleted_on_every_node_and_its_tokens_work_on_none(trio):
    client, turns = await trio.client(trio.all[0]), asyncio.Queue()

    async def hang(turn):
        turns.put_nowait(turn)
        await asyncio.Future()

    async def begin():
        await client.request("p0/s", "go")
        return await asyncio.wait_for(turns.get(), 60)

    for name, parent in (("p0/s", None), ("p1/s", "p0/s"), ("p2/s", "p1/s")):
        await client.create_session(name, agent="bot", parent=parent)
    await trio.spread(client, trio.all)
    await trio.worker("bot", hang, *trio.all)
    old = await begin()
    deletion = await client.delete_session("p0/s", tree=True)
    assert (deletion.deleted, deletion.errors, await client.sessions()) == (3, [], [])

    await client.create_session("p0/s", agent="bot")
    new = await begin()
    for node in trio.all:
        await (await trio.client(node, token=new.session_token)).session("p0/s")
        with pytest.raises(TurnwireError, match="STALE_TURN"):
            await (await trio.client(node, token=old.session_token)).session("p0/s")
    assert trio.errors() == []
