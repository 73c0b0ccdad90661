"""A channel on gRPC's blocking API, which is safe beside any number of event loops."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import Any

from turnwire._threads import settle_from_thread
from turnwire._wire.channel import Stream
from turnwire._wire.endpoint import Endpoint, Metadata


class BlockingChannel:
    def __init__(self, endpoint: Endpoint, address: str) -> None:
        self._channel: Any = endpoint.blocking_channel(address)

    async def unary(self, path: str, request: bytes, metadata: Metadata) -> bytes:
        response: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        call = self._channel.unary_unary(path).future(request, metadata=metadata)
        call.add_done_callback(lambda _: settle_from_thread(response, call.result))
        try:
            return await response
        finally:
            call.cancel()

    def stream(self, path: str, request: bytes | None, metadata: Metadata) -> Stream:
        if request is None:
            method = self._channel.stream_stream(path)
            return _BlockingStream(lambda frames: method(frames, metadata=metadata))
        method = self._channel.unary_stream(path)
        return _BlockingStream(lambda _: method(request, metadata=metadata))

    async def close(self) -> None:
        self._channel.close()


class _BlockingStream:
    def __init__(self, start: Callable[[Iterator[bytes]], Any]) -> None:
        self._loop = asyncio.get_running_loop()
        self._reads: SimpleQueue[asyncio.Future[bytes | None] | None] = SimpleQueue()
        self._writes: SimpleQueue[tuple[bytes, asyncio.Future[None]] | None] = SimpleQueue()
        self._call = start(self._frames())
        threading.Thread(target=self._serve_reads, name="turnwire-stream", daemon=True).start()

    async def read(self) -> bytes | None:
        frame: asyncio.Future[bytes | None] = self._loop.create_future()
        self._reads.put(frame)
        return await frame

    async def write(self, frame: bytes) -> None:
        taken: asyncio.Future[None] = self._loop.create_future()
        self._writes.put((frame, taken))
        await taken

    def cancel(self) -> None:
        self._call.cancel()
        self._reads.put(None)
        self._writes.put(None)

    def _frames(self) -> Iterator[bytes]:
        while (write := self._writes.get()) is not None:
            yield write[0]
            settle_from_thread(write[1], lambda: None)

    def _serve_reads(self) -> None:
        while (frame := self._reads.get()) is not None:
            settle_from_thread(frame, lambda: next(self._call, None))
