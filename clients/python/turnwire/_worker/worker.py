"""The worker: runs the turns of one kind of agent."""

import asyncio
import concurrent.futures
import itertools
import math
import os
import signal
import threading
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, Generic, Self, TypeVar, Unpack, get_args, get_origin

import uvloop

from turnwire._errors import invalid
from turnwire._options import Addresses, Options
from turnwire._reading import read
from turnwire._records import RequestedTurn
from turnwire._requests import build
from turnwire._sender import names, permission_set
from turnwire._threads import call_from_thread, run_on
from turnwire._times import Seconds, to_seconds
from turnwire._typed import UNTYPED, Codec, annotation, codec_for
from turnwire._wire.endpoint import Endpoint
from turnwire._wire.wire import Wire
from turnwire._worker.attachment import Attachment
from turnwire._worker.granted import Starting, State
from turnwire._worker.run import log
from turnwire._worker.turn import Turn
from turnwire_api import v1 as pb

R = TypeVar("R")


class Worker(Generic[State]):
    """Runs the turns of every session whose agent is `agent`.

    `capacity` limits the turns that are not waiting. With `continues`, a lost turn never simply
    runs again: it is resumed as a continuation, or deferred. Set `steers=False` if the handler
    never calls `boundary()`, so that steering requests queue at once. `drain_seconds` is how long
    a drain lets turns go on. `Worker[Cart](...)` makes `turn.state` a `Cart`.
    """

    agent: str

    def __init__(
        self,
        agent: str,
        address: Addresses | None = None,
        *,
        token: str | None = None,
        capacity: int = 16,
        projects: Iterable[str] = (),
        continues: bool = False,
        steers: bool = True,
        drain_seconds: Seconds = 25,
        **options: Unpack[Options],
    ) -> None:
        if capacity < 1:
            raise invalid("capacity", "capacity must be at least 1")
        self._drain_seconds = to_seconds("drain_seconds", drain_seconds)
        if self._drain_seconds < 0:
            raise invalid("drain_seconds", "drain_seconds must not be negative")
        self.agent = agent
        self._request = build(
            pb.AttachRequest,
            agent=agent,
            capacity=capacity,
            projects=names("projects", projects),
            continues=continues,
            steers=steers,
        )
        self._endpoint = Endpoint(address, token, options)
        self._retry_seconds = options.get("retry_seconds", math.inf)
        self._wire = Wire(self._endpoint, self._retry_seconds)
        self._on_turn: Callable[[Turn], Any] | None = None
        self._on_start: Callable[[Starting], Any] | None = None
        self._serving = False
        self._attachment: Attachment | None = None
        self._stopped: concurrent.futures.Future[None] = concurrent.futures.Future()
        self._attached = False
        self._waiters: list[asyncio.Future[None]] = []
        self._block: asyncio.Task[None] | None = None

    def on_turn(self, handler: Callable[[Turn[State]], R]) -> Callable[[Turn[State]], R]:
        """Sets the handler. What it returns is the reply; an exception fails the turn."""
        self._on_turn = handler
        return handler

    def on_start(self, handler: Callable[[Starting[State]], R]) -> Callable[[Starting[State]], R]:
        """Sets what restores the agent before each turn. Returning accepts the profile."""
        self._on_start = handler
        return handler

    def run(self) -> None:
        """Serves until a signal. SIGTERM drains it; SIGINT, or a second signal, stops it now."""
        uvloop.run(self._serve_until_signal())

    async def serve(self) -> None:
        """Serves until it has drained. A cancel hands its turns back with no attempt spent."""
        self._wire.connection.process.claim()
        if self._serving:
            raise RuntimeError("this worker is already serving")
        self._serving = True
        stopped = self._stopped = concurrent.futures.Future()
        stopped.set_running_or_notify_cancel()  # So that no waiter's cancel reaches it.
        self._request.worker_id = uuid.uuid4().hex
        self._request.restores = self._on_start is not None
        failure: Exception = RuntimeError("the worker stopped before it was attached")
        try:
            if self._on_turn is None:
                raise RuntimeError("the worker has no handler: set one with @worker.on_turn")
            codec = self._state_codec(self._on_turn)
            self._attachment = Attachment(
                self._wire, self._request, self._on_start, self._on_turn, self._on_attached, codec
            )
            await self._attachment.serve()
        except Exception as error:
            failure = error
            raise
        finally:
            self._serving = self._attached = False
            self._tell_waiters(failure)
            wire, self._wire = self._wire, Wire(self._endpoint, self._retry_seconds)
            try:
                await wire.close()
            finally:
                if self._stopped is stopped:
                    self._attachment = None
                stopped.set_result(None)

    async def drain(self) -> None:
        """Takes no new turn, lets its turns and jobs end, and returns once it has stopped.

        Turns that are still running after `drain_seconds` are handed back, with no attempt spent.
        """
        await asyncio.sleep(0)  # A `serve` that was just made a task has yet to begin.
        if attachment := self._attachment:
            call_from_thread(attachment.loop, partial(attachment.drain, self._drain_seconds))
            await asyncio.wrap_future(self._stopped)

    async def wait_until_attached(self) -> None:
        """Returns once `serve` has reached the server, or raises what stopped it."""
        if not self._attached:
            self._waiters.append(waiter := asyncio.get_running_loop().create_future())
            await waiter

    async def __aenter__(self) -> Self:
        """Serves in the background, attached, for the length of the block."""
        self._block = asyncio.create_task(self.serve())
        try:
            await self.wait_until_attached()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        if (task := self._block) is not None:
            task.cancel()
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()

    async def request_turn(
        self,
        session: str,
        *,
        note: str | None = None,
        model: str | None = None,
        permissions: Iterable[str] | None = None,
    ) -> RequestedTurn:
        """Asks for a turn of the agent's own. If it cannot be admitted, it is deferred."""
        request = build(
            pb.RequestTurnRequest,
            session=self._endpoint.qualify(session),
            note=note,
            model=model,
            permissions=permission_set(permissions),
            request_id=self._wire.new_id(),
        )
        return read(RequestedTurn, await self._wire.unary(request, pb.RequestTurnResponse))

    async def report_error(
        self, session: str, error: str, *, unowned_activity: bool = False
    ) -> None:
        """Records an agent's error. `unowned_activity` stops the session until a release."""
        request = build(
            pb.ReportErrorRequest,
            session=self._endpoint.qualify(session),
            error=error,
            unowned_activity=unowned_activity,
        )
        await self._wire.unary(request, pb.ReportErrorResponse)

    async def _kill(self) -> list[str]:
        """For `turnwire.testing`. Returns the tokens of the turns that it had."""
        attachment, stopped = self._attachment, self._stopped
        if attachment is None:
            raise RuntimeError("this worker is not serving")
        tokens = await run_on(attachment.loop, attachment.kill())
        await asyncio.wrap_future(stopped)
        return tokens

    def _state_codec(self, handler: Callable[..., Any]) -> Codec:
        """The state's type is in `Worker[State](...)`, or else in the handler's `Turn[State]`."""
        aliases = [getattr(self, "__orig_class__", None), *getattr(self, "__orig_bases__", ())]
        for alias in [*aliases, annotation(handler, of_result=False)]:
            if get_origin(alias) in (Worker, Turn):
                [declared] = get_args(alias)
                if declared is not Any and not isinstance(declared, TypeVar):
                    return codec_for(declared)
        return UNTYPED

    def _on_attached(self) -> None:
        self._attached = True
        self._tell_waiters(None)

    def _tell_waiters(self, failure: Exception | None) -> None:
        while self._waiters:
            if (waiter := self._waiters.pop()).done():
                continue
            if failure is None:
                waiter.set_result(None)
            else:
                waiter.set_exception(failure)

    async def _serve_until_signal(self) -> None:
        loop, serving = asyncio.get_running_loop(), asyncio.create_task(self.serve())
        signals = itertools.count()

        def on_signal(number: signal.Signals) -> None:
            earlier = next(signals)
            if number == signal.SIGTERM and not earlier and self._attachment:
                log.info("draining, for at most %g seconds", self._drain_seconds)
                self._attachment.drain(self._drain_seconds)
            elif earlier and self._attachment and not serving.cancelling():
                self._attachment.drain(0)
            else:
                serving.cancel()

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.getsignal(number)
                loop.add_signal_handler(number, on_signal, number)
                _replaced_handlers[number] = before
        try:
            with suppress(asyncio.CancelledError):
                await serving
        finally:
            if threading.current_thread() is threading.main_thread():
                # A task or a thread that ignores its cancel can still hold up the exit.
                for number in _replaced_handlers:
                    loop.remove_signal_handler(number)
                _replaced_handlers.clear()


# What each signal did before `Worker.run` took it over.
_replaced_handlers: dict[signal.Signals, Any] = {}


def _restore_signals() -> None:
    """A child that a handler forks would ignore SIGTERM, and pass it on to its parent's loop."""
    if _replaced_handlers:
        signal.set_wakeup_fd(-1)
    while _replaced_handlers:
        number, handler = _replaced_handlers.popitem()
        signal.signal(number, handler or signal.SIG_DFL)


os.register_at_fork(after_in_child=_restore_signals)
