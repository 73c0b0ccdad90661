from contextlib import AsyncExitStack

import pytest

from tests.postgres import postgres, postgres_url  # noqa: F401
from tests.processes import ServerProcess
from tests.scenarios.world import World
from turnwire.testing import LocalServer


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.programs)])
def store(request):
    """The server's `store` setting."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture
async def start(store, tmp_path):
    """Starts a world with these limits. A `killable` one has its server in another process."""
    async with AsyncExitStack() as stack:

        async def start(*, killable=False, **limits):
            limits = {"lease_seconds": 60, "backoff_seconds": 0.01, **limits}
            if killable:
                server = stack.enter_context(ServerProcess(tmp_path, store=store, **limits))
            else:
                server = await stack.enter_async_context(LocalServer(store=store, **limits))
            world = World(server, stack)
            await world.open()
            return world

        yield start


@pytest.fixture
async def world(start):
    return await start()


@pytest.fixture
def client(world):
    """The operator, who is a human."""
    return world.client
