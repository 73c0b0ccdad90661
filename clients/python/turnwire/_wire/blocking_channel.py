"""A channel on gRPC's blocking API, which is safe beside any number of event loops."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import Any

from turnwire._threads import call_from_thread, settle_from_thread
from turnwire._wire.channel import Stream
from turnwire._wire.endpoint import Endpoint, Metadata

EXCHANGE_READ_AHEAD = 100_000


class BlockingChannel:
    """`tap` sees each frame of a stream on its reading thread, even while the loop is blocked."""

    def __init__(
        self, endpoint: Endpoint, address: str, tap: Callable[[bytes], None] = lambda frame: None
    ) -> None:
        self._tap = tap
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
            return _BlockingStream(
                lambda frames: method(frames, metadata=metadata), self._tap, EXCHANGE_READ_AHEAD
            )
        method = self._channel.unary_stream(path)
        return _BlockingStream(lambda _: method(request, metadata=metadata), self._tap, 1)

    async def close(self) -> None:
        self._channel.close()


class _BlockingStream:
    def __init__(
        self, start: Callable[[Iterator[bytes]], Any], tap: Callable[[bytes], None], read_ahead: int
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._tap = tap
        self._room = threading.Semaphore(read_ahead)
        self._reads: asyncio.Queue[bytes | Exception | None] = asyncio.Queue()
        self._writes: SimpleQueue[tuple[bytes, asyncio.Future[None]] | None] = SimpleQueue()
        self._cancelled = False
        self._call = start(self._frames())
        threading.Thread(target=self._read_ahead, name="turnwire-stream", daemon=True).start()

    async def read(self) -> bytes | None:
        frame = await self._reads.get()
        self._room.release()
        if isinstance(frame, Exception):
            raise frame
        return frame

    async def write(self, frame: bytes) -> None:
        taken: asyncio.Future[None] = self._loop.create_future()
        self._writes.put((frame, taken))
        await taken

    def cancel(self) -> None:
        self._cancelled = True
        self._call.cancel()
        self._room.release()
        self._writes.put(None)

    def _frames(self) -> Iterator[bytes]:
        while (write := self._writes.get()) is not None:
            yield write[0]
            settle_from_thread(write[1], lambda: None)

    def _read_ahead(self) -> None:
        ending = None
        try:
            for frame in self._call:
                self._tap(frame)
                call_from_thread(self._loop, partial(self._reads.put_nowait, frame))
                self._room.acquire()
                if self._cancelled:
                    return
        except Exception as error:
            ending = error
        call_from_thread(self._loop, partial(self._reads.put_nowait, ending))
