"""A real server in the test's own process."""

import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self, Unpack

from turnwire import Client, Options, SyncClient, Worker
from turnwire._loop_thread import LoopThread


class LocalServer:
    """A server on a free loopback port, with a temporary data folder unless `data` is given.

    `with` runs it on a thread of its own, which suits any test; `async with` runs it on the
    present loop. Keywords are the server's settings and limits, such as `lease_seconds=1`.
    """

    address: str
    token: str
    data: Path

    def __init__(self, **settings: Any) -> None:
        self._settings = {"listen": "127.0.0.1:0", "metrics": "", **settings}
        self._thread: LoopThread | None = None
        self._running = AsyncExitStack()

    def client(self, **options: Unpack[Options]) -> Client:
        return Client(self.address, token=self.token, **options)

    def sync_client(self, **options: Unpack[Options]) -> SyncClient:
        return SyncClient(self.address, token=self.token, **options)

    def worker(self, agent: str, **options: Any) -> Worker:
        return Worker(agent, self.address, token=self.token, **options)

    async def __aenter__(self) -> Self:
        # pytest loads this package in every run, and most runs start no server.
        from turnwire_services.server import Server
        from turnwire_services.settings import load_settings

        async with AsyncExitStack() as stack:
            self.data = Path(
                self._settings.get("data")
                or stack.enter_context(tempfile.TemporaryDirectory(prefix="turnwire-"))
            )
            server = Server(load_settings(**{**self._settings, "data": self.data}))
            await server.start()
            stack.push_async_callback(server.stop)
            self._running = stack.pop_all()
        self.address, self.token = server.address, server.token
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._running.aclose()

    def __enter__(self) -> Self:
        self._thread = LoopThread()
        try:
            return self._thread.run(self.__aenter__())
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *exception: object) -> None:
        if self._thread:
            try:
                self._thread.run(self.__aexit__())
            finally:
                self._thread.stop()
