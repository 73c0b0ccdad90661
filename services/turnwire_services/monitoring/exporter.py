"""Serves the metrics over HTTP."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, start_http_server
from prometheus_client.registry import Collector

from turnwire_services.errors import StartupError
from turnwire_services.monitoring.metrics import collect
from turnwire_services.node import Node
from turnwire_services.settings import split_address

_SCRAPE_SECONDS = 60.0


class _OnLoop(Collector):
    """Scrapes arrive on threads, and the engine's state may be read only on its loop."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._loop = asyncio.get_running_loop()

    def collect(self) -> Iterable[Metric]:
        scrape = asyncio.run_coroutine_threadsafe(collect(self._node), self._loop)
        try:
            return scrape.result(_SCRAPE_SECONDS)
        finally:
            scrape.cancel()  # One that is given up must not go on beside the next.


@contextlib.asynccontextmanager
async def serve_metrics(node: Node) -> AsyncIterator[str]:
    """Yields the address, with the port that was chosen."""
    address = node.settings.metrics
    registry = CollectorRegistry()
    registry.register(_OnLoop(node))
    ProcessCollector(registry=registry)
    host, port = split_address(address)
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        cause, remedy = str(error.strerror).lower(), "choose another with --metrics"
        raise StartupError(f"cannot serve metrics on {address}: {cause}; {remedy}") from None
    try:
        yield f"{address.rpartition(':')[0]}:{server.server_port}"
    finally:
        await asyncio.to_thread(server.shutdown)
        server.server_close()
