"""gRPC. Its calls have no path to name an agent by, so each exposed agent has a port of its own."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.grpc_handler import GrpcHandler, GrpcServerCallContextBuilder
from a2a.types.a2a_pb2_grpc import add_A2AServiceServicer_to_server
from a2a.utils.constants import VERSION_HEADER
from a2a.utils.errors import A2AError, InternalError

from turnwire._errors import TurnwireError
from turnwire.gateway.a2a.caller import Exposed
from turnwire.gateway.a2a.handler import VERSION, Call, Handler
from turnwire.gateway.config import GatewayTable, join_authority
from turnwire.gateway.refusals import Refused

_STOP_SECONDS = 1


@asynccontextmanager
async def grpc_server(exposed: Exposed, table: GatewayTable, usual_port: int) -> AsyncIterator[int]:
    """Gives its port. It has the gateway's host, certificate and limits."""
    server = grpc.aio.server(
        options=[
            ("grpc.so_reuseport", 0),
            ("grpc.max_receive_message_length", table.request_bytes),
            ("grpc.keepalive_time_ms", 60_000),
        ],
        maximum_concurrent_rpcs=table.open_requests,
    )
    add_A2AServiceServicer_to_server(_Service(Handler(exposed), _Contexts()), server)  # type: ignore[no-untyped-call]
    chosen = exposed.table.grpc_port
    if chosen is None:
        chosen = usual_port if _is_free(table.host, usual_port) else 0
    address = join_authority(table.host, chosen)
    try:
        if table.tls_cert and table.tls_key:
            pair = (table.tls_key.read_bytes(), table.tls_cert.read_bytes())
            port = server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        else:
            port = server.add_insecure_port(address)
    except RuntimeError:
        text = f"a2a.{exposed.name} cannot listen on {address}: choose another grpc_port"
        raise TurnwireError("STARTUP_FAILED", text) from None
    await server.start()
    try:
        yield port
    finally:
        await server.stop(_STOP_SECONDS)


def _is_free(host: str, port: int) -> bool:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError):
        return False
    return True


class _Contexts(GrpcServerCallContextBuilder):
    def build(self, context: Any) -> ServerCallContext:
        metadata = dict(context.invocation_metadata() or ())
        # The service's own name says 1.0, so a call that names no version cannot mean 0.3.
        version = metadata.get(VERSION_HEADER.lower()) or VERSION
        return ServerCallContext(state={"call": Call(metadata.get("authorization", ""), version)})


class _Service(GrpcHandler):
    async def abort_context(self, error: A2AError, context: Any) -> None:
        if isinstance(error, InternalError) and isinstance(refusal := error.__cause__, Refused):
            code = grpc.StatusCode.__members__.get(refusal.code.upper(), grpc.StatusCode.INTERNAL)
            status = refusal.as_status()
            status.code = code.value[0]
            details = (("grpc-status-details-bin", status.SerializeToString()),)
            await context.abort(code, refusal.message, details)
        await super().abort_context(error, context)
