"""Today's worker with the released server, which has no draining and no steps."""

import asyncio

import pytest

from tests.compatibility.release import ReleasedServer
from turnwire import TurnwireError

pytestmark = pytest.mark.programs


async def test_a_drain_finishes_its_turn_and_takes_no_other_and_new_calls_say_why(tmp_path):
    started, go_on, reasons = asyncio.Event(), asyncio.Event(), []

    async def handler(turn):
        calls = [turn.step("k", int), turn.sleep(1, key="k"), turn.question("?"), turn.retry("x")]
        reasons.extend(e.reason for e in await asyncio.gather(*calls, return_exceptions=True))
        started.set()
        await go_on.wait()
        return {"done": True}

    with ReleasedServer(tmp_path) as server:
        worker = server.worker("agent")
        worker.on_turn(handler)
        async with worker, server.client() as client:
            await client.create_session("bot", agent="agent")
            first, _ = [await client.request("bot", text) for text in "ab"]
            await started.wait()
            draining = asyncio.create_task(worker.drain())
            await asyncio.wait([draining], timeout=1)
            go_on.set()
            await draining
            assert (await client.wait(first)).body == {"done": True}
            assert (await client.session("bot")).turns_started == 1
    assert reasons == ["UNIMPLEMENTED"] * 4


async def test_a_follower_is_told_that_the_server_is_too_old(tmp_path):
    with ReleasedServer(tmp_path) as server:
        async with server.client() as client:
            await client.create_session("bot", agent="agent")
            for feed in client.follow("bot"), client.stream(await client.request("bot", "go")):
                with pytest.raises(TurnwireError, match=r"UNIMPLEMENTED.*too old"):
                    await anext(feed)
