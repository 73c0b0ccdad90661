"""A refusal names its true cause, and reaches the caller whatever text it quotes."""

import grpc
import pytest

from tests.scenarios.raw import Raw
from tests.scenarios.world import refused


@pytest.mark.parametrize("parent", [None, "t/boss"])
async def test_a_name_with_an_at_sign_is_refused_as_a_name(world, client, parent):
    await world.sessions("t/boss")
    with refused("INVALID_ARGUMENT", "'ada@example.com' is not a name") as caught:
        await client.create_session("t/ada@example.com", parent=parent)
    assert caught.value.metadata["field"] == "name"


@pytest.mark.parametrize("character", ["停", "🛑", "%"])
async def test_a_long_cancel_reason_still_gives_stale_turn(world, client, character):
    await world.sessions("bot", agent="raw")
    await client.request("bot", "go")
    async with Raw(world.server) as raw:
        stream = await raw.stream("Attach", agent="raw", worker_id="w")
        token = (await stream.read()).grant.turn_token
        await client.cancel("bot", reason=character * 5000)
        for _ in range(20):  # Between its soft and hard limits, gRPC refuses trailers at random.
            with pytest.raises(grpc.aio.AioRpcError) as caught:
                await raw.call("Say", turn_token=token, text="still here")
            assert caught.value.code() == grpc.StatusCode.FAILED_PRECONDITION
            assert caught.value.details().endswith(character * 10 + "...")
