"""A Turnwire server: its data folder, store and ports, from start-up to a clean stop."""

import asyncio
import contextlib
import logging
import secrets
import signal
import sys
import time
from collections.abc import Awaitable, Callable

from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from turnwire_services.access.authenticator import Secret
from turnwire_services.collector import Collector
from turnwire_services.data_folder import DataFolder
from turnwire_services.engine.restores import RESTORE_SIGNAL, notice_restore, renew_stamp
from turnwire_services.engine.server_records import ServerRecords
from turnwire_services.errors import StartupError, StoreError
from turnwire_services.monitoring.exporter import serve_metrics
from turnwire_services.monitoring.logs import configure_logs
from turnwire_services.node import Node
from turnwire_services.rpc import transport
from turnwire_services.rpc.event_loop import EventLoop
from turnwire_services.rpc.services import SERVICES, add_services
from turnwire_services.settings import Settings
from turnwire_services.store.sqlite import SqliteStore

log = logging.getLogger(__name__)

_GRACE_SECONDS = 1.0
_HEALTH_SECONDS = 0.5
_SWITCH_SECONDS = 0.00005
"""A store's thread claims the interpreter's lock only after waiting this long, and begins again
each time that the loop lets go of it for a moment. So it must be less than one RPC takes."""


class Server:
    def __init__(self, settings: Settings, *, clock_ahead: float = 0.0) -> None:
        self.settings = settings
        self._clock_ahead = clock_ahead
        self.address = ""
        self.metrics_address = ""
        self.token = ""
        """The operator's."""
        self.node: Node
        self._undo = contextlib.AsyncExitStack()

    async def start(self) -> None:
        try:
            await self._start()
        except BaseException as error:
            await self._undo.aclose()
            if isinstance(error, StoreError):
                raise StartupError(str(error)) from None
            raise

    async def stop(self) -> None:
        """Refuses new work, commits what was accepted, ends the streams, and closes the store."""
        await self._undo.aclose()

    async def run_ahead(self, seconds: float) -> None:
        """For tests: puts the clock this far ahead, and commits all that has then fallen due."""
        engine = self.node.router.engine
        async with engine.lock:
            self._set_clock_ahead(seconds)
            engine.forgive()
            moved = time.monotonic()
        engine.wake.set()
        while not engine.store_error:
            async with engine.lock:
                if engine.seconds_until_due() + time.monotonic() - moved > 0:
                    return
            await asyncio.sleep(0.001)

    def _set_clock_ahead(self, seconds: float) -> None:
        router = self.node.router
        router.engine.time.ahead = seconds
        router.authenticator.tokens.clock = lambda: time.time() + seconds

    async def _start(self) -> None:
        settings, undo = self.settings, self._undo
        folder = DataFolder(settings.data)
        folder.lock()
        undo.callback(folder.unlock)
        node = self.node = await self._open_node(folder)
        if self._clock_ahead:
            self._set_clock_ahead(self._clock_ahead)
        self.token = folder.operator_token()

        server = transport.new_server(settings)
        undo.push_async_callback(server.stop, _GRACE_SECONDS)
        if settings.metrics:
            self.metrics_address = await undo.enter_async_context(serve_metrics(node))
        add_services(server, node)
        node.add_own_services(server)
        names = [service.full_name for service in SERVICES]
        checks = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        shown = [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(shown, server)
        self.address = transport.bind(server, settings)

        await node.start(self.address, self.token)
        undo.push_async_callback(node.stop)
        undo.push_async_callback(checks.enter_graceful_shutdown)
        undo.callback(asyncio.create_task(self._report_health(checks.set, names)).cancel)
        await server.start()
        undo.enter_context(folder.announcing(self.address))
        log.info("serving", extra={"address": self.address, "metrics": self.metrics_address})

    async def _open_node(self, folder: DataFolder) -> Node:
        signal_file = folder.path / RESTORE_SIGNAL
        declared = signal_file.exists()
        if self.settings.store:
            from turnwire_services.cluster.node import ClusterNode  # It needs an extra.

            node: Node = await ClusterNode.open(self.settings, self._undo, restored=declared)
        else:
            node = await self._open_sqlite_node(folder, restored=declared)
        signal_file.unlink(missing_ok=True)
        return node

    async def _open_sqlite_node(self, folder: DataFolder, *, restored: bool) -> Node:
        store = SqliteStore(folder.database)
        self._undo.push_async_callback(store.close)
        await notice_restore(store, folder, restored=restored)
        self._undo.push_async_callback(renew_stamp, store, folder)
        records = ServerRecords(store)
        secret = records.get(Secret)
        if secret is None:
            await records.put(secret := Secret("", secrets.token_bytes(32)))
        return Node(self.settings, store, secret.value)

    async def _report_health(
        self, report: Callable[..., Awaitable[None]], names: list[str]
    ) -> None:
        states = health_pb2.HealthCheckResponse
        shown = None
        while True:
            state = states.NOT_SERVING if self.node.router.engine.store_error else states.SERVING
            for name in ("", *names) if state != shown else ():
                await report(name, state)
            shown = state
            await asyncio.sleep(_HEALTH_SECONDS)


def run(settings: Settings, ready: Callable[[Server], None]) -> None:
    """Serves until SIGINT or SIGTERM."""

    async def serve() -> None:
        stopping = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        server = Server(settings)
        await server.start()
        try:
            engine = server.node.router.engine
            collector = Collector(lambda: engine.intake.accepted, lambda: engine.drops)
            collecting = asyncio.create_task(collector.run())
            ready(server)
            waiting = [asyncio.create_task(stopping.wait()), collecting, *server.node.tasks]
            await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
        finally:
            log.info("stopping")
            await server.stop()
            log.info("stopped")

    configure_logs(settings.log_level)
    sys.setswitchinterval(_SWITCH_SECONDS)
    with asyncio.Runner(loop_factory=EventLoop) as runner:
        runner.run(serve())
