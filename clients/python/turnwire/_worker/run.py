"""One granted turn: its saved state, its interruption and its end."""

import asyncio
import logging
from collections.abc import Coroutine, Iterable
from functools import cached_property
from typing import Any, TypeVar

from turnwire._bodies import Body, encode_body
from turnwire._errors import TurnwireError, describe
from turnwire._typed import UNTYPED, Codec
from turnwire._wire.calls import frame_of
from turnwire._wire.connection import RETRYABLE
from turnwire._wire.wire import Wire
from turnwire._worker.gatherer import Gatherer
from turnwire._worker.leases import Leases
from turnwire_api import v1 as pb

log = logging.getLogger("turnwire")

T = TypeVar("T")

_UNREAD: Any = object()


class TurnEnded(BaseException):
    """Unwinds a handler whose turn has ended. `except Exception` does not catch it."""


class Run:
    def __init__(self, grant: pb.Grant, wire: Wire, leases: Leases, codec: Codec = UNTYPED) -> None:
        self.codec = codec
        self.grant = grant
        self.wire = wire
        self.leases = leases
        self.loop = asyncio.get_running_loop()
        self.admitted = grant.turn.state != pb.TURN_STATE_STARTING
        self.ended = self.started = False
        self.handler: asyncio.Task[Any] | None = None
        self.interruption: dict[str, Any] | None = None
        self.calls_from_threads: set[asyncio.Task[Any]] = set()
        self.output: Gatherer | None = None  # Many turns write nothing, and never need one.
        self._endings = 0
        self._state = _UNREAD
        self._saved: pb.Body | None = None

    @cached_property
    def step_keys(self) -> set[str]:
        return set()

    @cached_property
    def slept_keys(self) -> set[str]:
        return set()

    @cached_property
    def steering(self) -> asyncio.Event:
        return asyncio.Event()

    @cached_property
    def reported(self) -> tuple[str, Iterable[str]]:
        """What the agent last said it has, so a caught refusal cannot admit it as the profile."""
        return self.grant.model, self.grant.permissions

    @property
    def state(self) -> Any:
        if self._state is _UNREAD:
            stored = self.grant.state
            is_empty = stored.WhichOneof("content") in (None, "data") and not stored.data
            self._state = self.codec.initial() if is_empty else self.codec.decode(stored)
            # Encoding another's state may change it, and only a change by the turn must be saved.
            self._saved = stored if self.codec.wrote(stored) else self.codec.encode(self._state)
        return self._state

    @state.setter
    def state(self, value: Any) -> None:
        self._state = value

    def encode_state(self, state: Any) -> pb.Body:
        encoded = self.codec.encode(state)
        if self.codec is not UNTYPED and encoded != self._saved:
            self.codec.decode(encoded)  # What no later turn could read must fail this one.
        return encoded

    def note_saved(self, state: Any, encoded: pb.Body) -> None:
        self._state, self._saved = state, encoded

    async def write(self, piece: pb.Piece) -> None:
        is_cancelled = self.interruption and self.interruption["state"] == pb.TURN_STATE_CANCELLED
        if self.ended or is_cancelled:
            raise self._stale()
        self.output = self.output or Gatherer(self.grant, self.wire)
        is_late = self._endings > 0
        await self.output.add(piece)
        if is_late:  # The end may have left without it, and only the server can say.
            await self.output.flush()

    async def call_with_output(self, name: str, request: Any) -> pb.Result:
        """Makes a call that carries the pieces which the server has yet to acknowledge."""
        if self.output is None:
            return await self.wire.response.call(**{name: request})
        frame = frame_of(self.wire.response.next_id(), **{name: request})
        if pieces := await self.output.carry(beside=frame.ByteSize()):
            getattr(frame.calls[0], name).output.CopyFrom(pieces)
        result = await self.wire.response.start(frame)
        if pieces:
            self.output.acknowledge(pieces)
        return result

    async def call_until_stored(self, name: str, request: Any) -> None:
        """For work that is done, and must not be thrown away in an outage."""
        while True:
            try:
                await self.call_with_output(name, request)
                return
            except TurnwireError as error:
                if error.reason not in RETRYABLE:
                    raise
                log.warning("turn %s cannot store its work yet: %s", self.grant.turn.id, error)
            await asyncio.sleep(0.2)
            if self.ended:
                raise self._stale()

    def close_output(self) -> None:
        if self.output:
            self.output.close(self._stale())

    async def call_for_thread(self, call: Coroutine[Any, Any, T]) -> T:
        """Makes a call that an interruption cancels, as it would in an async handler."""
        if self.interruption is not None:
            call.close()
            raise asyncio.CancelledError
        task = asyncio.create_task(call)
        self.calls_from_threads.add(task)
        task.add_done_callback(self.calls_from_threads.discard)
        return await task

    def cancel(self) -> None:
        self._interrupt(state=pb.TURN_STATE_CANCELLED)

    def stop(self) -> None:
        self._interrupt(
            state=pb.TURN_STATE_LOST,
            stopping=True,
            unstarted=not self.started,
            error="its worker stopped",
        )

    async def commit(self, state: pb.TurnState, body: Body | None = None, **ending: bool) -> None:
        """Completes or yields. What cannot be committed fails the turn, except a wait cycle."""
        try:
            await self.end(
                state=state, body=encode_body(body), saved_state=self._changed_state(), **ending
            )
        except Exception as error:
            if isinstance(error, TurnwireError) and error.reason == "WAIT_CYCLE":
                raise
            await self.fail(error)

    async def fail(self, error: BaseException) -> None:
        turn = self.grant.turn
        if not (isinstance(error, TurnwireError) and error.reason == "STALE_TURN"):
            log.error("turn %s of %s failed", turn.id, turn.session, exc_info=error)
        await self.end(state=pb.TURN_STATE_FAILED, error=describe(error))

    async def end(self, **ending: Any) -> None:
        ending.update(turn_token=self.grant.turn_token, compact=True)
        self._endings += 1
        try:
            await self._end(ending)
        finally:
            self._endings -= 1
        self.close_output()

    async def _end(self, ending: dict[str, Any]) -> None:
        if not self.ended:
            try:
                await self.call_until_stored("end_turn", ending)
            except TurnwireError as error:
                if error.reason != "STALE_TURN":
                    raise
            self.ended = True

    def unwind(self) -> TurnEnded:
        """Stops the handler of a turn that has ended, even from a task that it does not await."""
        if self.handler and self.handler is not asyncio.current_task():
            self.handler.cancel()
        return TurnEnded()

    def _stale(self) -> TurnwireError:
        why = "has ended" if self.ended else "was cancelled"
        return TurnwireError("STALE_TURN", f"turn {self.grant.turn.id} {why}")

    def _interrupt(self, **ending: Any) -> None:
        if self.interruption is None and not self.ended:
            self.interruption = ending
            for task in filter(None, [self.handler, *self.calls_from_threads]):
                task.cancel()

    def _changed_state(self) -> pb.Body | None:
        if self._state is _UNREAD:
            return None
        state = self.encode_state(self._state)
        self.codec.note_written(state)
        return None if state == (self._saved or self.grant.state) else state
