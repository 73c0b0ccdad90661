from contextlib import AsyncExitStack

import pytest
from playwright.async_api import expect

from tests.console.browser import DESKTOP, chromium, sign_in_link
from tests.gateway.running import GatewayProcess
from tests.processes import ServerProcess

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


class Stage:
    """A server, a gateway and a browser. A script error or a breach of the page's policy fails."""

    def __init__(self, stack, server, gateway, client, browser):
        self.server, self.gateway, self.client, self.browser = server, gateway, client, browser
        self.faults = []
        self._stack = stack

    async def agent(self, name, handler, *sessions, **profile):
        """Starts a worker, and creates sessions of its agent."""
        worker = self.server.worker(name, capacity=64)
        worker.on_turn(handler)
        await self._stack.enter_async_context(worker)
        for session in sessions:
            await self.client.create_session(session, agent=name, **profile)
        return worker

    async def service(self):
        """A client whose requests, unlike a person's, wait under a hold."""
        issued = await self.client.create_token("service", roles=["send"])
        return await self._stack.enter_async_context(self.server.client(token=issued.secret))

    async def profile(self, **options):
        """A browser profile that has not signed in."""
        context = await self.browser.new_context(base_url=self.gateway.url, **DESKTOP | options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: self.faults.append(str(error.error)))
        context.on("console", self._note)
        return context

    async def open(self, path="/", *, token=None, **options):
        """Signs in, with a token of this name, roles and projects, and opens a page."""
        page = await (await self.profile(**options)).new_page()
        link = await sign_in_link(self.gateway, self.client, **token or {})
        await page.goto(link.replace("/#", f"{path}#"))
        await expect(page.get_by_role("navigation", name="Screens")).to_be_visible()
        return page

    def _note(self, message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)


@pytest.fixture
async def stage(tmp_path, request):
    """Parametrise it indirectly to give the server options."""
    options = {"backoff_seconds": 0.01} | getattr(request, "param", {})
    async with AsyncExitStack() as stack:
        server = stack.enter_context(ServerProcess(tmp_path, **options))
        gateway = stack.enter_context(GatewayProcess(server))
        client = await stack.enter_async_context(server.client())
        stage = Stage(stack, server, gateway, client, await stack.enter_async_context(chromium()))
        yield stage
    assert stage.faults == []
