"""Calls to the server, each with its own caller's token and never with the gateway's."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message as Proto

from turnwire import Client
from turnwire._errors import from_rpc
from turnwire._wire.endpoint import Endpoint, Metadata
from turnwire.gateway.refusals import Refused
from turnwire_api import v1 as pb

R = TypeVar("R", bound=Proto)

CONNECT_SECONDS = 1.5
"""How long a call waits for a server. It is longer than gRPC's pause between attempts."""
_CLOSE_SECONDS = 1.0
_LOCAL_ADVICE = ": set TURNWIRE_TOKEN"

METHODS: dict[str, MethodDescriptor] = {
    method.input_type.name: cast(MethodDescriptor, method)
    for known in vars(pb).values()
    if isinstance(known, type) and issubclass(known, Proto)
    for service in known.DESCRIPTOR.file.services_by_name.values()
    for method in service.methods
}
"""Every method of the public API, by the name of its request."""


def path_of(method: MethodDescriptor) -> str:
    return f"/{method.containing_service.full_name}/{method.name}"


class Upstream:
    """It makes one attempt at each call, since only the caller knows what is safe to repeat."""

    def __init__(self, endpoint: Endpoint, *, is_exposed: bool) -> None:
        self.endpoint = endpoint
        self.closed = False
        self._is_exposed = is_exposed
        self._channels = [self._open(address) for address in endpoint.addresses]
        self._current: Any = None
        self._troubled: Any = None
        self._streams: set[Any] = set()

    async def unary(self, request: Proto, response: type[R], authorization: str) -> R:
        metadata = _metadata(authorization)
        with self._refusals():
            call = (await self._channel()).unary_unary(path_of(METHODS[request.DESCRIPTOR.name]))
            return response.FromString(await call(request.SerializeToString(), metadata=metadata))

    async def stream(
        self, request: Proto, response: type[R], authorization: str
    ) -> AsyncGenerator[R]:
        metadata = _metadata(authorization)
        with self._refusals():
            start = (await self._channel()).unary_stream(path_of(METHODS[request.DESCRIPTOR.name]))
            call = start(request.SerializeToString(), metadata=metadata)
            self._streams.add(call)
            try:
                while isinstance(frame := await call.read(), bytes):
                    yield response.FromString(frame)
            finally:
                self._streams.remove(call)
                call.cancel()

    def client(self, token: str) -> Client:
        """A client of the same server, with this token alone. The caller closes it."""
        return Client(self.endpoint.addresses, token=token)

    def own_client(self) -> Client:
        """A client with the token that the gateway was started with. No request may use it."""
        return Client(self.endpoint.addresses, token=self.endpoint.token, data=self.endpoint.data)

    async def close(self) -> None:
        """Gives calls a moment to finish, and then ends them as `unavailable`."""
        self.closed = True
        await asyncio.gather(*(channel.close(_CLOSE_SECONDS) for channel in self._channels))
        for call in self._streams:  # Older versions of grpcio overlook a stream that is being read.
            call.cancel()

    def _open(self, address: str) -> Any:
        options = self.endpoint.channel_options(address)
        if self.endpoint.credentials is None:
            return grpc.aio.insecure_channel(address, options)
        return grpc.aio.secure_channel(address, self.endpoint.credentials, options)

    async def _channel(self) -> Any:
        if self.closed:
            raise _stopping()
        if self._current and self._current.get_state() == grpc.ChannelConnectivity.READY:
            return self._current
        self._current = None
        others = [one for one in self._channels if one is not self._troubled]
        channel = await _first_ready(others) if others and self._troubled else None
        if (channel := channel or await _first_ready(self._channels)) is None:
            raise Refused("unavailable", "the gateway cannot reach the Turnwire server")
        self._troubled = None
        if self._is_exposed:
            # Asked on each new connection, since the server may have restarted with other flags.
            await _check_demands_tokens(channel)
        self._current = channel
        return channel

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except grpc.aio.AioRpcError as error:
            refusal = _stopping() if self.closed else _refusal(error)
            if refusal.reason == "UNAVAILABLE" and self._current:
                # A node that has lost its database keeps its connections, and refuses each call.
                self._troubled, self._current = self._current, None
            raise refusal from None
        except (asyncio.CancelledError, grpc.aio.UsageError):
            task = asyncio.current_task()
            if self.closed and task and not task.cancelling():
                raise _stopping() from None  # Closing a channel cancels its calls.
            raise


async def _first_ready(channels: list[Any]) -> Any:
    attempts = {asyncio.ensure_future(one.channel_ready()): one for one in channels}
    try:
        done, _ = await asyncio.wait(
            attempts, timeout=CONNECT_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
    finally:
        for attempt in attempts:
            attempt.cancel()
    ready = [attempts[attempt] for attempt in done if attempt.exception() is None]
    return ready[0] if ready else None


async def _check_demands_tokens(channel: Any) -> None:
    try:
        await channel.unary_unary(path_of(METHODS["GetServerRequest"]))(b"")
    except grpc.aio.AioRpcError as error:
        if error.code() == grpc.StatusCode.UNAUTHENTICATED:
            return
        raise
    raise Refused(
        "permission_denied",
        "the server runs with --no-auth, so its gateway must be for this machine alone",
    )


def _metadata(authorization: str) -> Metadata:
    if not (authorization.isascii() and authorization.isprintable()):
        raise Refused("unauthenticated", "a token is one line of printable ASCII")
    return (("authorization", authorization),) if authorization else ()


def _refusal(error: grpc.aio.AioRpcError) -> Refused:
    cause = from_rpc(error)
    code, message = error.code().name.lower(), cause.message
    if cause.reason == "UNAVAILABLE":
        code = "unavailable"
    elif cause.reason == "UNAUTHENTICATED" and _LOCAL_ADVICE in message:
        message = message.partition(_LOCAL_ADVICE)[0] + ": send `authorization: Bearer TOKEN`"
    return Refused(code, message, reason=cause.reason, metadata=cause.metadata)


def _stopping() -> Refused:
    return Refused("unavailable", "the gateway is stopping")
