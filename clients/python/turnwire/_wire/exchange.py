"""One lane's stream: many calls to a frame, sent again in order after a break."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import AsyncGenerator
from typing import Any

from turnwire._errors import TurnwireError, closed, from_refusal
from turnwire._wire.calls import Call, Pull, Subscription, encode, frame_of
from turnwire._wire.channel import Stream
from turnwire._wire.connection import RETRYABLE, Connection, Outage
from turnwire._wire.stalls import Stalls
from turnwire_api import v1 as pb

CALL_BYTES = 4 << 20
# Small frames let the client fill one while the server commits another.
FRAME_BYTES = 1 << 20
FRAME_CALLS, FRAME_MESSAGES = 256, 512
# A stream that breaks sooner than this has not ended an outage.
STEADY_SECONDS = 0.5


def _serialized(frame: pb.ExchangeRequest) -> bytes:
    """A call that is too large must fail by itself, and not end the stream."""
    data = frame.SerializeToString()
    if len(data) > CALL_BYTES:
        raise TurnwireError(
            "LIMIT_EXCEEDED",
            f"this call takes {len(data)} bytes, and frame_bytes is {CALL_BYTES}: "
            "store large content elsewhere and send a reference to it",
            {"limit": "frame_bytes", "value": str(CALL_BYTES)},
        )
    return data


class Exchange:
    def __init__(self, connection: Connection, window: float) -> None:
        self.next_id = itertools.count(1).__next__
        self._connection = connection
        self._window = window
        self._open: dict[int, Call] = {}
        self._queue: deque[Call] = deque()
        self._remarks: list[bytes] = []
        """The `abandon` and `next` of calls. They mean nothing on a later stream."""
        self._in_flight: dict[int, int] = {}
        self._weight = 0
        self.latest: Call | None = None
        self._stalls = Stalls(connection, self._resend, self._fail)
        self._writable = asyncio.Event()
        self._outage = Outage(connection)
        self._task: asyncio.Task[None] | None = None
        self.connected = False

    def blank(self) -> tuple[pb.ExchangeRequest, pb.Call]:
        """A frame with one call. Filling that in place saves copying a request into it."""
        frame = pb.ExchangeRequest()
        return frame, frame.calls.add(id=self.next_id())

    def start(self, frame: pb.ExchangeRequest, patient: bool = False) -> asyncio.Future[pb.Result]:
        data = _serialized(frame)
        future = asyncio.get_running_loop().create_future()
        self.submit(Call(frame.calls[0].id, data, future, patient))
        return future

    def call(self, **request: Any) -> asyncio.Future[pb.Result]:
        return self.start(frame_of(self.next_id(), **request))

    async def wait(self, **request: Any) -> pb.Result:
        return await self.wait_for(frame_of(self.next_id(), **request))

    async def wait_for(self, frame: pb.ExchangeRequest) -> pb.Result:
        """A call that may stay open for ever. The server is told if the caller gives up."""
        try:
            return await self.start(frame, patient=True)
        except asyncio.CancelledError:
            self.abandon(id := frame.calls[0].id)
            self.forget(id)
            raise

    async def pull(self, name: str, request: Any) -> AsyncGenerator[Any]:
        """One attempt at a server stream. It stays one response ahead of its reader."""
        call = Pull(id := self.next_id(), _serialized(frame_of(id, **{name: request})))
        self.submit(call)
        go_on = encode(id, next=True)
        try:
            while isinstance(result := await call.results.get(), pb.Result):
                self._remark(go_on)
                yield getattr(result, name)
            raise result
        finally:
            self.abandon(id)
            self.forget(id)

    def submit(self, call: Call) -> None:
        self._connection.process.claim()
        if self._task is None:
            if self._connection.closed:
                raise closed()
            self._task = asyncio.create_task(self._keep_connected())
        self._open[call.id] = self.latest = call
        self._queue.append(call)
        self._writable.set()

    def abandon(self, id: int) -> None:
        """Ends a call on the server. Results that are on their way still arrive until `forget`."""
        if (call := self._open.get(id)) is not None:
            if isinstance(call, Subscription):
                call.wanted = False
            self._remark(encode(id, abandon=True))

    def forget(self, id: int) -> None:
        self._open.pop(id, None)

    async def drain(self) -> None:
        """Waits for the calls that end by themselves, unless the stream is down."""
        while self.connected and any(not call.patient for call in self._open.values()):
            await asyncio.sleep(0.002)

    async def close(self) -> None:
        self._stalls.clear()
        for call in list(self._open.values()):
            self._fail(call, closed())
        if (task := self._task) is not None:
            self._task = None
            task.cancel()
            await asyncio.wait([task])

    def _remark(self, data: bytes) -> None:
        self._remarks.append(data)
        self._writable.set()

    async def _keep_connected(self) -> None:
        self._outage = Outage(self._connection)
        while self._open:
            try:
                await self._connection.exchange(self._run)
                error = TurnwireError("UNAVAILABLE", "the server ended the stream")
            except TurnwireError as refusal:
                error = refusal
            over = [self._outage.is_over_for(error, patient) for patient in (False, True)]
            for call in list(self._open.values()):
                if over[call.patient] or isinstance(call, Pull):
                    self._fail(call, error)
            if self._open:
                await asyncio.sleep(self._outage.next_pause())
        self._queue.clear()
        self._task = None

    async def _run(self, stream: Stream) -> None:
        self._queue = deque(self._open.values())
        self._remarks.clear()
        self._in_flight.clear()
        self._weight = 0
        self._stalls.clear()
        self.connected = True
        opened = time.monotonic()
        writer = asyncio.create_task(self._write(stream))
        try:
            while (frame := await stream.read()) is not None:
                self._dispatch(pb.ExchangeResponse.FromString(frame))
        finally:
            if time.monotonic() - opened > STEADY_SECONDS:
                self._outage = Outage(self._connection)
            self.connected = False
            writer.cancel()

    async def _write(self, stream: Stream) -> None:
        while True:
            while frame := self._next_frame():
                await stream.write(frame)
            self._writable.clear()
            await self._writable.wait()

    def _next_frame(self) -> bytes:
        parts, self._remarks = self._remarks[:FRAME_CALLS], self._remarks[FRAME_CALLS:]
        size = sum(map(len, parts))
        queue, in_flight, stalled = self._queue, self._in_flight, self._stalls.active
        full = min(self._weight + FRAME_MESSAGES, self._window)
        while queue and len(parts) < FRAME_CALLS and self._weight < full:
            call = queue.popleft()
            if call.id not in self._open or not (data := call.encode()):
                self.forget(call.id)
                continue
            if stalled and self._stalls.detains(call):
                continue
            size += len(data)
            if size > FRAME_BYTES and parts:
                queue.appendleft(call)
                break
            parts.append(data)
            if not call.patient:
                in_flight[call.id] = call.weight
                self._weight += call.weight
        return b"".join(parts)

    def _dispatch(self, frame: pb.ExchangeResponse) -> None:
        calls, landed, stalled = self._open, self._in_flight.pop, self._stalls.active
        for result in frame.results:
            id = result.id
            self._weight -= landed(id, 0)
            if (call := calls.get(id)) is None:
                continue
            if result.HasField("refusal"):
                error = from_refusal(result.refusal)
                if error.reason in RETRYABLE and not isinstance(call, Pull):
                    self._stalls.refused(call, error)
                    continue
                self._fail(call, error)
            elif call.resolve(result):
                del calls[id]
            if stalled:
                self._stalls.answered(call)
        if self._queue:
            self._writable.set()

    def _resend(self, calls: list[Call]) -> None:
        self._queue.extendleft(reversed(calls))
        self._writable.set()

    def _fail(self, call: Call, error: TurnwireError) -> None:
        if self._open.pop(call.id, None) is not None:
            call.fail(error)
