import uuid
from contextlib import AsyncExitStack

import pytest

from tests.gateway.a2a import shop
from tests.gateway.a2a.calling import TRANSPORTS, calling
from tests.gateway.running import GatewayProcess
from turnwire._wire.endpoint import Endpoint
from turnwire.gateway.config import load_config
from turnwire.gateway.server import serving

CONFIG = """
[a2a.shop]
agent = "shop"
description = "Sells things."

[a2a.whole]
agent = "whole"
whole_message = true
"""


def gateway_with(server, folder, config=CONFIG, **flags):
    """One in the test's own process."""
    (folder / "turnwire.toml").write_text(config)
    settings = load_config(folder / "turnwire.toml", listen="127.0.0.1:0", **flags)
    return serving(settings, Endpoint(server.address, server.token, {"data": folder}))


@pytest.fixture(scope="package")
def exposing(server):
    # In the server's data folder, `turnwire console` would find it in place of the other gateway.
    gateway = GatewayProcess(server, config=CONFIG, env={"TURNWIRE_DATA": str(server.folder)})
    gateway.log = server.folder / "a2a.log"
    with gateway:
        yield gateway
        assert gateway.stop() == 0
    assert gateway.log.read_text() == "", "a request made the gateway log an error"


@pytest.fixture(
    params=[TRANSPORTS[0], *(pytest.param(t, marks=pytest.mark.programs) for t in TRANSPORTS[1:])]
)
def transport(request):
    return request.param


@pytest.fixture
async def workers(server, client, project):
    seller = server.worker("shop", projects=[project])
    mirror = server.worker("whole", projects=[project])
    seller.on_turn(shop.serve)
    mirror.on_turn(shop.serve_whole)
    async with seller, mirror:
        yield


@pytest.fixture
async def guest(exposing, client, project, transport, workers):
    """Makes a caller, by default with a new own token."""
    async with AsyncExitStack() as stack:

        async def connect(agent="shop", token=None, name=None, roles=("read", "send"), own=True):
            if token is None:
                name = name or f"guest-{uuid.uuid4().hex[:8]}"
                token = await client.create_token(name, roles=roles, projects=[project], own=own)
                token = token.secret
            url = f"{exposing.url}/a2a/{agent}"
            return await stack.enter_async_context(calling(url, token, transport))

        yield connect


@pytest.fixture
async def ada(guest):
    return await guest()
