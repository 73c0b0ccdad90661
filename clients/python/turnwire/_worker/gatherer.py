"""Gathers a turn's output into few calls.

Each piece takes the turn's next number, and is kept until a call that carried it has succeeded.
The server skips the numbers that it has, so a piece may travel more than once: in a `Record`, of
which one is open at a time, and again inside a confirmation or the turn's end. That is why
neither of those has to wait for the open `Record`.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Any

from turnwire._errors import TurnwireError
from turnwire._pieces import fit
from turnwire._wire.connection import RETRYABLE
from turnwire._wire.exchange import CALL_BYTES
from turnwire._wire.wire import Wire
from turnwire_api import v1 as pb

log = logging.getLogger("turnwire")

GATHER_SECONDS = 0.097
RETRY_SECONDS = 0.2
_LONGEST_RUN_SECONDS = 0.001
# One call carries no more than this, or else one piece. Past either bound, writers wait.
WINDOW_PIECES = 1000
WINDOW_BYTES = 512 << 10
# What a call needs beside its content, for tags and lengths.
_CALL_OVERHEAD = 4096
_ITEM_TAG = pb.Pieces(items=[pb.Piece()]).SerializeToString()[:1]


class Gatherer:
    def __init__(self, grant: pb.Grant, wire: Wire) -> None:
        self._wire = wire
        self._turn_token = grant.turn_token
        self._piece_bytes = min(grant.piece_bytes, CALL_BYTES - _CALL_OVERHEAD)
        self._first = grant.next_piece  # The number of the oldest unacknowledged piece.
        self._pieces: deque[bytes] = deque()  # Each is a `Pieces` of one, so they can be joined.
        self._bytes = 0
        self._paused_at = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._call: asyncio.Future[pb.Result] | None = None
        self._changed = asyncio.Event()
        self._refusal: TurnwireError | None = None
        self._outage: TurnwireError | None = None

    async def add(self, piece: pb.Piece) -> None:
        """Takes a piece before its first `await`, so pieces keep the order of their calls."""
        self._wire.connection.process.claim()
        if self._refusal:
            raise _copy(self._refusal)
        if len(data := _encode(piece)) > self._piece_bytes:
            fit(piece, self._piece_bytes)
            data = _encode(piece)
        size = len(data)
        if size > CALL_BYTES - _CALL_OVERHEAD // 2:
            raise TurnwireError(
                "LIMIT_EXCEEDED",
                f"this piece takes {size} bytes, and frame_bytes is {CALL_BYTES}",
                {"limit": "frame_bytes", "value": str(CALL_BYTES)},
            )
        self._pieces.append(data)
        self._bytes += size
        if self._fits(WINDOW_BYTES):
            self._send_soon()
            # A handler that only writes must still let the timer fire, and other turns run.
            if time.monotonic() - self._paused_at > _LONGEST_RUN_SECONDS:
                await asyncio.sleep(0)
                self._paused_at = time.monotonic()
        else:
            await self._until(lambda: self._fits(WINDOW_BYTES))

    async def flush(self) -> None:
        """Returns once every piece so far is on disk."""
        end = self._first + len(self._pieces)
        await self._until(lambda: self._first >= end)

    async def carry(self, beside: int) -> pb.Pieces | None:
        """The unacknowledged pieces, for a call that has `beside` bytes of its own.

        It waits only while they are more than that call can hold.
        """
        room = min(WINDOW_BYTES, max(0, CALL_BYTES - _CALL_OVERHEAD - beside))
        await self._until(lambda: self._fits(room) or self._refusal is not None)
        return self._oldest(room) if self._pieces and len(self._pieces[0]) <= room else None

    def acknowledge(self, carried: pb.Pieces) -> None:
        end = carried.first + len(carried.items)
        while self._pieces and self._first < end:
            self._bytes -= len(self._pieces.popleft())
            self._first += 1
        self._changed.set()

    def close(self, refusal: TurnwireError) -> None:
        """Stops sending and refuses more. What is left can still ride on the turn's end."""
        self._refusal = self._refusal or refusal
        self._stop_timer()
        self._changed.set()

    def _fits(self, room: int) -> bool:
        return self._bytes <= room and len(self._pieces) <= WINDOW_PIECES

    def _oldest(self, room: int) -> pb.Pieces:
        items: list[bytes] = []
        for piece in islice(self._pieces, WINDOW_PIECES):
            if (room := room - len(piece)) < 0 and items:
                break
            items.append(piece)
        oldest = pb.Pieces.FromString(b"".join(items))
        oldest.first = self._first
        return oldest

    async def _until(self, condition: Callable[[], bool]) -> None:
        self._outage = None
        while not condition():
            if error := self._refusal or self._outage:
                raise _copy(error)
            self._changed.clear()
            self._send()
            await self._changed.wait()

    def _send_soon(self, seconds: float | None = None) -> None:
        if self._timer is None and self._refusal is None:
            loop = asyncio.get_running_loop()
            # Every turn of the process sends on the same tick, so that their calls share a frame.
            seconds = seconds or GATHER_SECONDS - loop.time() % GATHER_SECONDS
            self._timer = loop.call_later(seconds, self._send)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _send(self) -> None:
        self._stop_timer()
        if self._call or self._refusal or not self._pieces:
            return
        output = self._oldest(WINDOW_BYTES)
        request: dict[str, Any] = {"turn_token": self._turn_token, "output": output}
        try:
            self._call = self._wire.response.call(record=request)
        except TurnwireError as error:
            return self.close(error)
        self._call.add_done_callback(lambda call: self._answered(call, output))

    def _answered(self, call: asyncio.Future[pb.Result], output: pb.Pieces) -> None:
        self._call = None
        try:
            call.result()
        except TurnwireError as error:
            if error.reason in RETRYABLE:
                # The pieces stay. Only a writer that is waiting for room hears of the outage.
                self._outage = error
                self._changed.set()
                self._send_soon(RETRY_SECONDS)
            elif error.reason == "LIMIT_EXCEEDED":  # The server has too many calls queued.
                self._send_soon(RETRY_SECONDS)
            else:
                if error.reason not in ("STALE_TURN", "CLOSED"):
                    log.warning("a turn's output was refused: %s", error)
                self.close(error)
        else:
            self.acknowledge(output)
            if self._timer is None:  # A tick has passed while this call was open.
                self._send()


def _encode(piece: pb.Piece) -> bytes:
    data = piece.SerializeToString()
    if len(data) < 128:  # Its length takes one byte.
        return b"%b%c%b" % (_ITEM_TAG, len(data), data)
    return pb.Pieces(items=[piece]).SerializeToString()


def _copy(error: TurnwireError) -> TurnwireError:
    """Each caller gets its own, since raising an exception adds to its traceback."""
    return TurnwireError(error.reason, error.message, error.metadata)
