"""The worker: runs the turns of one kind of agent."""

import asyncio
import math
import os
import signal
import threading
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar, Unpack

import uvloop

from turnwire._errors import invalid
from turnwire._options import Addresses, Options
from turnwire._reading import read
from turnwire._records import RequestedTurn
from turnwire._requests import build
from turnwire._sender import names, permission_set
from turnwire._wire.endpoint import Endpoint
from turnwire._wire.wire import Wire
from turnwire._worker.attachment import Attachment
from turnwire._worker.granted import Starting
from turnwire._worker.turn import Turn
from turnwire_api import v1 as pb

OnTurn = TypeVar("OnTurn", bound=Callable[[Turn], Any])
OnStart = TypeVar("OnStart", bound=Callable[[Starting], Any])


class Worker:
    """Runs the turns of every session whose agent is `agent`.

    `capacity` limits the turns that are not waiting. With `continues`, a lost turn never simply
    runs again: it is resumed as a continuation, or deferred. Set `steers=False` if the handler
    never calls `boundary()`, so that steering requests queue at once.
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
        **options: Unpack[Options],
    ) -> None:
        if capacity < 1:
            raise invalid("capacity", "capacity must be at least 1")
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
        self._attached = False
        self._waiters: list[asyncio.Future[None]] = []
        self._block: asyncio.Task[None] | None = None

    def on_turn(self, handler: OnTurn) -> OnTurn:
        """Sets the handler. What it returns is the reply; an exception fails the turn."""
        self._on_turn = handler
        return handler

    def on_start(self, handler: OnStart) -> OnStart:
        """Sets what restores the agent before each turn. Returning accepts the profile."""
        self._on_start = handler
        return handler

    def run(self) -> None:
        """Serves until SIGINT or SIGTERM."""
        uvloop.run(self._serve_until_signal())

    async def serve(self) -> None:
        """Serves until it is cancelled, and then gives its turns back with no attempt spent."""
        self._wire.connection.process.claim()
        if self._serving:
            raise RuntimeError("this worker is already serving")
        self._serving = True
        self._request.worker_id = uuid.uuid4().hex
        self._request.restores = self._on_start is not None
        failure: Exception = RuntimeError("the worker stopped before it was attached")
        try:
            if self._on_turn is None:
                raise RuntimeError("the worker has no handler: set one with @worker.on_turn")
            await Attachment(
                self._wire, self._request, self._on_start, self._on_turn, self._on_attached
            ).serve()
        except Exception as error:
            failure = error
            raise
        finally:
            self._serving = self._attached = False
            self._tell_waiters(failure)
            wire, self._wire = self._wire, Wire(self._endpoint, self._retry_seconds)
            await wire.close()

    async def wait_until_attached(self) -> None:
        """Returns once `serve` has reached the server, or raises what stopped it."""
        if not self._attached:
            self._waiters.append(waiter := asyncio.get_running_loop().create_future())
            await waiter

    async def __aenter__(self) -> "Worker":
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
        serving = asyncio.create_task(self.serve())
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.getsignal(number)
                asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
                _replaced_handlers[number] = before
        try:
            with suppress(asyncio.CancelledError):
                await serving
        finally:
            if threading.current_thread() is threading.main_thread():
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
