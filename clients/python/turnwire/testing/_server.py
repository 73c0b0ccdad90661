"""A real server in the test's own process."""

import asyncio
import tempfile
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from turnwire import Client, Options, SyncClient, TurnwireError, Worker
from turnwire._errors import invalid
from turnwire._loop_thread import LoopThread
from turnwire._threads import run_on
from turnwire._times import Seconds, to_seconds
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_services.server import Server

_MOST_AHEAD = 100 * 365.25 * 86400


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
        self._server: Server | None = None
        self._ahead = 0.0

    def client(self, **options: Unpack[Options]) -> Client:
        return Client(self.address, token=self.token, **options)

    def sync_client(self, **options: Unpack[Options]) -> SyncClient:
        return SyncClient(self.address, token=self.token, **options)

    def worker(self, agent: str, **options: Any) -> Worker:
        return Worker(agent, self.address, token=self.token, **options)

    async def restart(self) -> None:
        """Stops the server and starts it again, with the same address, data and clock."""
        await run_on(self._loop, self._restart())

    async def advance(self, duration: Seconds) -> None:
        """Moves the server's clock on, and returns once it has acted on what fell due.

        That covers sleeps, retries, timers, deadlines and tokens. Workers keep their leases.
        """
        seconds = to_seconds("duration", duration)
        if not 0 <= seconds <= _MOST_AHEAD - self._ahead:
            raise invalid("duration", "the clock goes only forward, and by 100 years at most")
        await run_on(self._loop, self._advance(seconds))

    async def kill(self, worker: Worker[Any]) -> None:
        """Ends a worker of this process as SIGKILL would, without the wait for its leases.

        Its turns are lost with an attempt spent, and nothing more that they do reaches the server.
        """
        tokens = await worker._kill()
        async with self.client() as client:
            for token in tokens:
                ending = pb.EndTurnRequest(
                    turn_token=token, state=pb.TURN_STATE_LOST, error="its worker was killed"
                )
                try:
                    await client._wire.response.call(end_turn=ending)
                except TurnwireError as error:
                    if error.reason != "STALE_TURN":
                        raise

    def sync_restart(self) -> None:
        """`restart`, for a test that is not async."""
        self._block_on(self.restart())

    def sync_advance(self, duration: Seconds) -> None:
        """`advance`, for a test that is not async."""
        self._block_on(self.advance(duration))

    def sync_kill(self, worker: Worker[Any]) -> None:
        """`kill`, for a test that is not async. The worker runs on another thread."""
        self._block_on(self.kill(worker))

    def _block_on(self, work: Coroutine[Any, Any, None]) -> None:
        if self._thread is None:
            work.close()
            raise RuntimeError("a server that `async with` started cannot block: use await")
        self._thread.run(work)

    async def _start(self, **settings: Any) -> None:
        # pytest loads this package in every run, and most runs start no server.
        from turnwire_services.server import Server
        from turnwire_services.settings import load_settings

        settings = {**self._settings, "data": self.data, **settings}
        server = Server(load_settings(**settings), clock_ahead=self._ahead)
        await server.start()
        self._server, self.address, self.token = server, server.address, server.token

    async def _stop(self) -> None:
        server, self._server = self._server, None
        if server:
            await server.stop()

    async def _restart(self) -> None:
        async with self._changing:
            self._running_server()
            await self._stop()
            await self._start(listen=self.address)

    async def _advance(self, seconds: float) -> None:
        async with self._changing:
            server = self._running_server()
            self._ahead += seconds
            await server.run_ahead(self._ahead)

    def _running_server(self) -> "Server":
        if self._server is None:
            raise RuntimeError("the server is not running")
        return self._server

    async def __aenter__(self) -> Self:
        self._loop, self._changing = asyncio.get_running_loop(), asyncio.Lock()
        async with AsyncExitStack() as stack:
            self.data = Path(
                self._settings.get("data")
                or stack.enter_context(tempfile.TemporaryDirectory(prefix="turnwire-"))
            )
            await self._start()
            stack.push_async_callback(self._stop)
            self._running = stack.pop_all()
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
