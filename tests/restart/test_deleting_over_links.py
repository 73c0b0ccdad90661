"""A linked server's sessions are its own: they can be cancelled from here, and not deleted."""

import asyncio

import pytest

from tests.restart.network import linked
from tests.scenarios.world import soon


@pytest.fixture
def servers(tmp_path):
    with linked(tmp_path, "ab") as started:
        yield started


@pytest.fixture
async def chain(servers):
    """A request here, delegated over the link, and there once more. Gives the three turns."""
    turns = asyncio.Queue()

    async def pass_on(turn):
        child = {"default/ada": "default/child@b", "default/child": "last"}.get(turn.session)
        turns.put_nowait(turn)
        if child:
            await turn.delegate("bot", "go on", name=child)
        await asyncio.Future()

    here, there = (server.worker("bot") for server in servers)
    here.on_turn(pass_on), there.on_turn(pass_on)
    async with here, there, servers[0].client() as near, servers[1].client() as far:
        await near.create_session("ada", agent="bot")
        await near.request("ada", "go")
        yield near, far, [await soon(turns.get()) for _ in range(3)]


async def test_the_cancel_of_a_requests_tree_crosses_a_link(chain):
    near, far, (first, _, last) = chain
    await near.cancel_request(first.message.id, tree=True)
    assert (await soon(far.wait(last.message.id))).outcome == "cancelled"


async def test_a_child_behind_a_link_is_stopped_and_named_and_remains(chain):
    near, far, (_, _, last) = chain
    deletion = await near.delete_session("ada", tree=True)
    [error] = deletion.errors
    assert (deletion.deleted, error.startswith("default/child@b: ")) == (1, True)
    assert (await soon(far.wait(last.message.id))).outcome == "cancelled"
    assert (await far.delete_session("child", tree=True)).deleted == 2
