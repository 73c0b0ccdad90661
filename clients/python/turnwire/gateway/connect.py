"""The Connect protocol, for every unary and server-streaming method in the API's descriptors."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Any, TypeVar

from connectrpc.code import Code
from connectrpc.compat import google_protobuf_binary_codec
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message as Proto
from google.protobuf.message_factory import GetMessageClass
from protobuf.wkt import Any as Packed

from turnwire.gateway.json_form import from_json, to_json
from turnwire.gateway.refusals import REASON_HEADER, Refused
from turnwire.gateway.upstream import METHODS, Upstream, path_of
from turnwire_api import v1 as pb

M = TypeVar("M", bound=Proto)
Context = RequestContext[Any, Any]

HEARTBEAT_SECONDS = 15.0
SERVED = {path_of(one): one for one in METHODS.values() if not one.client_streaming}


class ConnectApplication(ConnectASGIApplication[Upstream]):
    def __init__(self, upstream: Upstream, request_bytes: int) -> None:
        super().__init__(
            service=upstream,
            endpoints=lambda _: {path: _endpoint(upstream, one) for path, one in SERVED.items()},
            interceptors=[_ReasonHeader()],
            read_max_bytes=request_bytes,
            codecs=[google_protobuf_binary_codec(), _JsonCodec()],
        )

    @property
    def path(self) -> str:
        return "/"


class _JsonCodec:
    def name(self) -> str:
        return "json"

    def encode(self, message: Proto) -> bytes:
        return to_json(message).encode()

    def decode(self, data: bytes | bytearray, message_class: type[M]) -> M:
        return from_json(data, message_class)


class _ReasonHeader:
    """Repeats a refusal's reason where it can be read without decoding the error's details."""

    async def on_start(self, ctx: Context) -> None:
        pass

    async def on_end(self, token: None, ctx: Context, error: Exception | None) -> None:
        if isinstance(error, ConnectError):
            reason = "LIMIT_EXCEEDED" if error.code == Code.RESOURCE_EXHAUSTED else error.code.name
            if isinstance(error.__cause__, Refused):
                reason = error.__cause__.reason
            is_unary = ctx.method.stream_type == StreamType.UNARY
            (ctx.response_headers if is_unary else ctx.response_trailers)[REASON_HEADER] = reason


def _endpoint(upstream: Upstream, method: MethodDescriptor) -> Any:
    response = GetMessageClass(method.output_type)
    info = MethodInfo(
        name=method.name,
        service_name=method.containing_service.full_name,
        input=GetMessageClass(method.input_type),
        output=response,
        idempotency_level=IdempotencyLevel.UNKNOWN,  # Which rules out GET.
        stream_type=StreamType.SERVER_STREAM if method.server_streaming else StreamType.UNARY,
    )

    async def unary(request: Proto, ctx: Context) -> Proto:
        try:
            return await upstream.unary(request, response, _authorization(ctx))
        except Refused as refusal:
            raise _connect_error(refusal) from refusal

    async def stream(request: Proto, ctx: Context) -> AsyncIterator[Proto]:
        responses = upstream.stream(request, response, _authorization(ctx))
        if isinstance(request, pb.WatchRequest) and not request.all:
            responses = _with_heartbeats(responses, pb.WatchResponse())
        try:
            async with aclosing(responses):
                async for one in responses:
                    yield one
        except Refused as refusal:
            raise _connect_error(refusal) from refusal

    if method.server_streaming:
        return Endpoint.server_stream(info, stream)
    return Endpoint.unary(info, unary)


async def _with_heartbeats(responses: AsyncGenerator[Proto], beat: Proto) -> AsyncGenerator[Proto]:
    """HTTP/1.1 has no pings, so a quiet stream could not be told from a dead one."""
    async with aclosing(responses):
        while True:
            coming = asyncio.ensure_future(anext(responses, None))
            try:
                while not (await asyncio.wait([coming], timeout=HEARTBEAT_SECONDS))[0]:
                    yield beat
            finally:
                coming.cancel()
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([coming])
            if (response := coming.result()) is None:
                return
            yield response


def _authorization(ctx: Context) -> str:
    return ctx.request_headers.get("authorization") or ""


def _connect_error(refusal: Refused) -> ConnectError:
    info = Packed(type_url="type.googleapis.com/google.rpc.ErrorInfo", value=refusal.info())
    return ConnectError(Code(refusal.code), refusal.message, [info])
