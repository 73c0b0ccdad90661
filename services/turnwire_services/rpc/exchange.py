"""The batched stream: frames of calls in, frames of results out, with no timer."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from turnwire_actors import MIB, Answer, Caller, Refusal, invalid
from turnwire_api import v1 as pb
from turnwire_services.engine.call import Call, Shape, Sink
from turnwire_services.engine.pacer import in_passes
from turnwire_services.fibers import without_blocking
from turnwire_services.node import Node
from turnwire_services.rpc.frames import Frames
from turnwire_services.rpc.gate import Context, write
from turnwire_services.rpc.pulling import Pulls
from turnwire_services.rpc.routes import ROUTES
from turnwire_services.rpc.spanning import SPANNING

UNAPPLIED_CALLS = 2048
UNAPPLIED_BYTES = 4 * MIB
UNREAD_BYTES = 8 * MIB
"""Past any of these three, the stream's calls are not read."""
MAX_UNREAD_BYTES = 256 * MIB
STUCK_SECONDS = 5.0
"""Calls that are already open can add more. Past both of these, the stream is cut off."""
_CALLS_PER_PASS = 1024
_SMALL_FRAME_BYTES = 64 * 1024
_LEASES_FORGIVEN = 6
"""A stream that brings no renewal in this many leases has none, and must not shield the dead."""

_FIELDS = {
    field.name: ROUTES[field.message_type.name.removesuffix("Request")]
    for field in pb.Call.DESCRIPTOR.fields
    if field.message_type
}
_RESULT_FIELDS = {route.name: name for name, route in _FIELDS.items()}
_PULLED = ("follow_transcript", "stream_reply")


def _copy(request: Any) -> Any:
    """For a call that stays open, so that it does not keep its whole frame in memory."""
    (own := type(request)()).CopyFrom(request)
    return own


class Exchange(Sink):
    __slots__ = (
        "_bearer", "_deaf_seconds", "_frames", "_node", "_open_calls", "_overflowed", "_progress",
        "_pulls", "_router", "_stuck_at", "_tasks", "_unapplied_bytes", "_unread_bytes",
        "_writable",
    )  # fmt: skip

    def __init__(self, node: Node, bearer: Caller) -> None:
        super().__init__()
        self._node = node
        self._router = node.router
        self._bearer = bearer
        self._open_calls: dict[int, Call] = {}
        self._frames = Frames()
        self._unread_bytes = self._unapplied_bytes = 0
        self._overflowed = False
        self._stuck_at = math.inf
        self._deaf_seconds = math.inf
        """How long it has gone unread since it brought a renewal, if it ever has."""
        self._writable = asyncio.Event()
        self._progress = asyncio.Event()
        self._pulls = Pulls(self._progress.set)
        self._tasks = asyncio.TaskGroup()

    async def serve(self, context: Context) -> None:
        try:
            async with self._tasks:
                writer = self._tasks.create_task(self._write(context))
                await self._read(context)
                # The client has sent its last call, and still wants the results.
                await self._until(self._is_done)
                writer.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            in_passes(self._abandon, list(self._open_calls))
            await self._pulls.close()

    def answer(self, call: Call, answer: Answer) -> None:
        if call.gone and self._open_calls.get(call.id) is call:
            del self._open_calls[call.id]
            self._progress.set()
        if answer is not None:
            self._add(call.id, _RESULT_FIELDS[call.command.name], answer)

    def applied(self) -> None:
        self._progress.set()

    async def _read(self, context: Context) -> None:
        while isinstance(frame := await context.read(), bytes):
            self._unapplied_bytes = len(frame) + (self._unapplied_bytes if self.unapplied else 0)
            is_small = len(frame) <= _SMALL_FRAME_BYTES
            for index, call in enumerate(pb.ExchangeRequest.FromString(frame).calls, start=1):
                try:
                    self._submit(call, is_small)
                except Refusal as refusal:
                    self._add(call.id, "", refusal)
                if index % _CALLS_PER_PASS == 0:
                    await asyncio.sleep(0)
                    await self._wait_for_room()
            await self._wait_for_room()

    async def _wait_for_room(self) -> None:
        """A renewal may be unread behind this stream's calls, which is not its sender's fault."""
        engine = self._router.engine
        lease = engine.limits.lease_seconds
        while not self._has_room() and self._deaf_seconds < _LEASES_FORGIVEN * lease:
            started, before = time.monotonic(), self._deaf_seconds
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(lease / 8):
                    await self._until(self._has_room)
            self._deaf_seconds += time.monotonic() - started
            is_due = self._deaf_seconds // (lease / 4) > before // (lease / 4)
            if is_due and self._unread_bytes < UNREAD_BYTES:
                engine.forgive()
        await self._until(self._has_room)

    def _is_done(self) -> bool:
        return not (self.unapplied or self._open_calls or self._pulls.open or self._unread_bytes)

    def _has_room(self) -> bool:
        is_behind = self.unapplied + self._pulls.waiting >= UNAPPLIED_CALLS or (
            self.unapplied and self._unapplied_bytes >= UNAPPLIED_BYTES
        )
        return not is_behind and self._unread_bytes < UNREAD_BYTES

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._progress.clear()
            await self._progress.wait()

    def _submit(self, call: pb.Call, is_small: bool) -> None:
        field, id, router = call.WhichOneof("request"), call.id, self._router
        if field == "abandon":
            self._abandon(id)
            self._pulls.abandon(id)
            return
        if field == "next":
            self._pulls.allow_next(id)
            return
        if field is None:
            raise invalid("request", "is missing, or is a call that this server does not know")
        route, request = _FIELDS[field], getattr(call, field)
        caller = router.authorize(route, self._bearer, request)
        if route.command and route.command.renews:
            self._deaf_seconds = 0.0
        if route.name in SPANNING and field not in _PULLED:
            self.unapplied += 1
            self._tasks.create_task(self._span(id, route.name, caller, request))
        elif route.command and route.command.shape is Shape.WRITE:
            router.submit(route, caller, request, self, id).is_small = is_small
        elif id in self._open_calls or id in self._pulls.open:
            raise invalid("id", f"{id} belongs to a call that is still open")
        elif field in _PULLED:
            self._pull(id, field, caller, _copy(request))
        else:
            opened = self._open_calls[id] = router.submit(route, caller, _copy(request), self, id)
            opened.is_small = is_small

    def _abandon(self, id: int) -> None:
        if call := self._open_calls.pop(id, None):
            self._router.abandon(call)

    def _pull(self, id: int, field: str, caller: Caller, request: Any) -> None:
        count = len(self._pulls.open) + 1
        self._router.engine.limits.check(
            "open_waits", count, "the transcripts that a stream follows"
        )
        responses = SPANNING[_FIELDS[field].name](self._node, caller, request)
        self._pulls.start(id, responses, partial(self._add, id, field))

    async def _span(self, id: int, name: str, caller: Caller, request: Any) -> None:
        try:
            spanning = without_blocking(SPANNING[name](self._node, caller, request))
            self._add(id, _RESULT_FIELDS[name], await spanning)
        except Refusal as refusal:
            self._add(id, "", refusal)
        self.unapplied -= 1
        self._progress.set()

    def _add(self, id: int, field: str, answer: Any) -> None:
        if isinstance(answer, Refusal):
            self._router.engine.stats.refusals[answer.reason] += 1
            field, answer = "refusal", answer.encode()
        if self._unread_bytes > MAX_UNREAD_BYTES and time.monotonic() > self._stuck_at:
            self._overflowed = True  # The writer is about to end the stream.
        if not self._overflowed:
            self._unread_bytes += self._frames.add(id, field, answer)
            self._writable.set()

    async def _write(self, context: Context) -> None:
        await context.send_initial_metadata(())
        while True:
            await self._writable.wait()
            if self._overflowed:
                raise Refusal(pb.REASON_UNAVAILABLE, "the client has left too many results unread")
            frame = self._frames.take()
            if not self._frames:
                self._writable.clear()
            self._stuck_at = time.monotonic() + STUCK_SECONDS
            await write(context, frame)
            self._stuck_at = math.inf
            self._unread_bytes -= len(frame)
            self._progress.set()
