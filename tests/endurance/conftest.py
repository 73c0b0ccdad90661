import pytest

from tests.processes import ServerProcess


@pytest.fixture
def limits():
    return {}


@pytest.fixture
def server(tmp_path, limits):
    with ServerProcess(tmp_path, **limits) as server:
        yield server


@pytest.fixture
async def client(server):
    """A client, a plain mailbox `box`, and a session `bot` of the agent `agent`."""
    async with server.client() as client:
        await client.create_session("box")
        await client.create_session("bot", agent="agent")
        yield client
