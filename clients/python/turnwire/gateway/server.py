"""Runs a gateway: its socket, its HTTP server and its background work."""

import asyncio
import errno
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

import uvicorn
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from turnwire._errors import TurnwireError
from turnwire._wire.endpoint import Endpoint
from turnwire.gateway import require_a2a_extra
from turnwire.gateway.app import Gateway, build_app
from turnwire.gateway.config import Config, GatewayTable, join_authority, split_authority
from turnwire.gateway.connections import HEADER_SECONDS, Connection
from turnwire.gateway.guard import HEADER_BYTES
from turnwire.gateway.refusals import Refused
from turnwire.gateway.registry import Location, registered
from turnwire.gateway.sign_in import SignIn
from turnwire.gateway.upstream import Upstream
from turnwire.gateway.webhooks.running import running_webhooks
from turnwire_api import v1 as pb

_STOP_SECONDS = 3


@asynccontextmanager
async def serving(
    config: Config, endpoint: Endpoint, *, any_port: bool = False
) -> AsyncIterator[Gateway]:
    """With `any_port`, a free port stands in for the default one if that is taken.

    It starts whether or not the server is up, and outlasts the server's restarts.
    """
    table = config.gateway
    _check_certificate(table)
    async with AsyncExitStack() as stack:
        upstream = Upstream(endpoint, is_exposed=table.is_exposed)
        stack.push_async_callback(upstream.close)
        if table.is_exposed:
            await _check_server(upstream)
        listener = stack.enter_context(_listen(table, any_port and not table.has_chosen_port))
        host, port = listener.getsockname()[:2]
        location = Location.of(table, port)
        sign_in = SignIn(upstream, location.url)
        gateway = Gateway(config, upstream, sign_in, join_authority(host, port), location)

        a2a_routes: list[BaseRoute] = []
        if config.a2a:
            require_a2a_extra("an [a2a.NAME] table")
            from turnwire.gateway.a2a.serving import serving_a2a

            a2a_routes = await stack.enter_async_context(serving_a2a(config, upstream, location))
        server = _Server(_http_settings(table, build_app(gateway, a2a_routes)))
        http = asyncio.create_task(server.serve([listener]))
        stack.push_async_callback(_stop, server, http, upstream)
        stack.callback(asyncio.create_task(gateway.sign_in.forget_old_links()).cancel)
        await stack.enter_async_context(running_webhooks(config, upstream))
        stack.enter_context(registered(endpoint, location))
        yield gateway


async def _stop(server: uvicorn.Server, http: asyncio.Task[None], upstream: Upstream) -> None:
    """uvicorn waits for open streams, and closing the channels is what ends them."""
    server.should_exit = True
    await upstream.close()
    await http


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # They are the command's to handle.


def _http_settings(table: GatewayTable, app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        lifespan="off",
        interface="asgi3",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=int(HEADER_SECONDS),
        timeout_graceful_shutdown=_STOP_SECONDS,
        h11_max_incomplete_event_size=4 * HEADER_BYTES,
        ssl_certfile=table.tls_cert,
        ssl_keyfile=table.tls_key,
    )


def _listen(table: GatewayTable, any_port: bool) -> socket.socket:
    host, port = split_authority(table.listen)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        try:
            listener = socket.create_server((host, port or 0), family=family, backlog=2048)
        except OSError as error:
            if not (any_port and error.errno == errno.EADDRINUSE):
                raise
            listener = socket.create_server((host, 0), family=family, backlog=2048)
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        text = f"cannot listen on {table.listen}: {cause}; choose another with --listen"
        raise _cannot_start(text) from None
    # Connections inherit it. Without it, a body waits for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _check_certificate(table: GatewayTable) -> None:
    if table.tls_cert:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(table.tls_cert, table.tls_key, password=lambda: b"")
        except OSError as error:
            is_content = isinstance(error, ssl.SSLError)
            cause = "they are not a PEM certificate and its key" if is_content else error.strerror
            raise _cannot_start(
                f"cannot use {table.tls_cert} and {table.tls_key}: {cause}"
            ) from None


async def _check_server(upstream: Upstream) -> None:
    try:
        await upstream.unary(pb.GetServerRequest(), pb.GetServerResponse, "")
    except Refused as refusal:
        if refusal.code == "permission_denied":
            raise _cannot_start(refusal.message) from None


def _cannot_start(cause: str) -> TurnwireError:
    return TurnwireError("STARTUP_FAILED", cause)
