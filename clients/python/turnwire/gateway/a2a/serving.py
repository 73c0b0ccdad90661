"""Starts what each [a2a.NAME] table needs."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlsplit

from starlette.routing import BaseRoute

from turnwire.gateway.a2a.caller import Exposed
from turnwire.gateway.a2a.card import card_of, card_route
from turnwire.gateway.a2a.over_grpc import grpc_server
from turnwire.gateway.a2a.over_http import http_routes
from turnwire.gateway.config import Config, join_authority, split_authority
from turnwire.gateway.refusals import A2A_PREFIX
from turnwire.gateway.registry import Location
from turnwire.gateway.upstream import Upstream


@asynccontextmanager
async def serving_a2a(
    config: Config, upstream: Upstream, location: Location
) -> AsyncIterator[list[BaseRoute]]:
    """Runs the gRPC servers, and gives the HTTP routes."""
    # The SDK logs each caller's mistake, in the caller's words. The handler logs the gateway's own.
    logging.getLogger("a2a").setLevel(logging.CRITICAL)
    gateway = config.gateway
    host, port = split_authority(location.address)
    if gateway.tls_cert:
        host = urlsplit(location.url).hostname or host
    is_behind_proxy = gateway.is_exposed and not gateway.tls_cert
    routes: list[BaseRoute] = []
    async with AsyncExitStack() as stack:
        for number, (name, table) in enumerate(config.a2a.items(), 1):
            exposed, path, grpc_url = (
                Exposed(name, table, upstream),
                A2A_PREFIX + name,
                table.grpc_url,
            )
            if grpc_url or not is_behind_proxy:
                # The same port after a restart keeps the cards that callers hold good.
                listening = grpc_server(exposed, gateway, (port or 0) + number)
                grpc_port = await stack.enter_async_context(listening)
                grpc_url = grpc_url or join_authority(host, grpc_port)
            card = card_of(exposed, location.url + path, grpc_url)
            routes += [card_route(path, card), *http_routes(exposed, path)]
        yield routes
