"""What a connection needs of gRPC, in bytes, and the asyncio API's way of giving it."""

import asyncio
from contextlib import suppress
from typing import Any, Protocol

import grpc

from turnwire._wire.endpoint import Endpoint, Metadata


class Stream(Protocol):
    async def read(self) -> bytes | None:
        """The next response, or `None` at the end. Raises `grpc.RpcError`."""

    async def write(self, frame: bytes) -> None:
        """Returns once gRPC has taken the frame. A failure shows in `read`."""

    def cancel(self) -> None: ...


class Channel(Protocol):
    async def unary(self, path: str, request: bytes, metadata: Metadata) -> bytes: ...

    def stream(self, path: str, request: bytes | None, metadata: Metadata) -> Stream:
        """A server stream, or without a request a two-way stream."""

    async def close(self) -> None: ...


class AsyncChannel:
    def __init__(self, endpoint: Endpoint, address: str) -> None:
        options = endpoint.channel_options(address)
        self._channel: Any = (
            grpc.aio.insecure_channel(address, options)
            if endpoint.credentials is None
            else grpc.aio.secure_channel(address, endpoint.credentials, options)
        )

    async def unary(self, path: str, request: bytes, metadata: Metadata) -> bytes:
        response: bytes = await self._channel.unary_unary(path)(request, metadata=metadata)
        return response

    def stream(self, path: str, request: bytes | None, metadata: Metadata) -> Stream:
        if request is None:
            return _AsyncStream(self._channel.stream_stream(path)(metadata=metadata))
        return _AsyncStream(self._channel.unary_stream(path)(request, metadata=metadata))

    async def close(self) -> None:
        await self._channel.close()


class _AsyncStream:
    def __init__(self, call: Any) -> None:
        self._call = call

    async def read(self) -> bytes | None:
        frame = await self._call.read()
        return frame if isinstance(frame, bytes) else None

    async def write(self, frame: bytes) -> None:
        with suppress(grpc.RpcError, asyncio.InvalidStateError):
            await self._call.write(frame)

    def cancel(self) -> None:
        self._call.cancel()
