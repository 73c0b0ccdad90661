import pytest

from turnwire.testing import LocalServer


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def server(settings):
    async with LocalServer(**{"backoff_seconds": 0.01, **settings}) as server:
        yield server


@pytest.fixture
async def client(server):
    """A client, a plain mailbox `box`, and a session `bot` of the agent `agent`."""
    async with server.client() as client:
        await client.create_session("box")
        await client.create_session("bot", agent="agent")
        yield client


@pytest.fixture
def serving(server):
    def serving(handler, agent="agent", on_start=None, **options):
        worker = server.worker(agent, **options)
        worker.on_turn(handler)
        if on_start:
            worker.on_start(on_start)
        return worker

    return serving
