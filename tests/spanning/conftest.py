from contextlib import AsyncExitStack

import pytest

from turnwire import Client, Worker
from turnwire_services.server import Server
from turnwire_services.settings import load_settings


class Serve:
    """Starts a server on the test's own loop, so that the test can look inside it."""

    def __init__(self, stack, folder, monkeypatch):
        self._stack, self._folder, self._monkeypatch = stack, folder, monkeypatch

    async def __call__(self, **limits):
        settings = load_settings(data=self._folder, listen="127.0.0.1:0", metrics="", **limits)
        server = self._server = Server(settings)
        await server.start()
        self._stack.push_async_callback(server.stop)
        client = await self._stack.enter_async_context(Client(server.address, token=server.token))
        return server.node, client

    def worker(self, agent):
        return Worker(agent, self._server.address, token=self._server.token)

    def record_calls(self, node):
        """A list that gets the name of every call that the engine is given from now on."""
        engine, names = node.router.engine, []
        submit = engine.submit

        def recording(call):
            names.append(call.command.name)
            submit(call)

        self._monkeypatch.setattr(engine, "submit", recording)
        return names


@pytest.fixture
async def serve(tmp_path, monkeypatch):
    async with AsyncExitStack() as stack:
        yield Serve(stack, tmp_path / "data", monkeypatch)
