import json
from contextlib import AsyncExitStack

import pytest

from tests.bridges.offline import agents_environment
from tests.bridges.scripted_model import ScriptedModel
from tests.bridges.team import SCRIPTED_AGENT, Team
from turnwire.bridges.bridge import bridge, prepare_sessions
from turnwire.bridges.config import AgentConfig


@pytest.fixture
async def hosted(turnwire_server, tmp_path):
    """Hosts the scripted agent in this process, as `coder`, and gives an operator's client."""
    server = turnwire_server
    async with server.client() as client, AsyncExitStack() as stack:

        async def host(**keys):
            config = AgentConfig(**{"command": SCRIPTED_AGENT, "worktree": tmp_path, **keys})
            await prepare_sessions(client, "coder", config)
            hosting = bridge("coder", config, client, server.address, server.token)
            await stack.enter_async_context(await stack.enter_async_context(hosting))
            return client

        yield host


@pytest.fixture
def received(tmp_path):
    """What the scripted agent has received with this method."""

    def read(method):
        frames = map(json.loads, (tmp_path / "received.jsonl").read_text().splitlines())
        return [frame for frame in frames if frame.get("method") == method]

    return read


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model
        model.shutdown()


@pytest.fixture
async def team(tmp_path):
    team = Team(tmp_path, {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"})
    yield team
    await team.down()


@pytest.fixture
async def real_team(tmp_path, model):
    team = Team(tmp_path, agents_environment(tmp_path / "home", model.url))
    yield team
    await team.down()
