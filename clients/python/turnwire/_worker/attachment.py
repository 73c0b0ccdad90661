"""A worker's time with the server: takes grants, runs them, and gives them back on a stop.

It ends in one of three ways. A drain takes no new grant, and lets the turns end. A stop, which also
follows a drain's limit, cancels the handlers and hands their turns back with no attempt spent. A
kill, for tests, leaves as a dead process would.
"""

import asyncio
import contextvars
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from turnwire._errors import TurnwireError
from turnwire._threads import call_from_thread, call_handler
from turnwire._tracing import turn_span
from turnwire._typed import Codec
from turnwire._waiting import whole
from turnwire._wire.wire import Wire
from turnwire._worker.granted import Starting
from turnwire._worker.grants import Grants
from turnwire._worker.leases import Leases
from turnwire._worker.run import Run, log
from turnwire._worker.turn import Turn
from turnwire_api import v1 as pb

STOP_SECONDS = 5.0
# After a drain, the handlers have had their time, and the platform's SIGKILL is near.
LAST_SECONDS = 1.0
_POLL_SECONDS = 0.02


class Attachment:
    def __init__(
        self,
        wire: Wire,
        request: pb.AttachRequest,
        on_start: Callable[[Starting], Any] | None,
        on_turn: Callable[[Turn], Any],
        on_attached: Callable[[], None],
        codec: Codec,
    ) -> None:
        loop = self.loop = asyncio.get_running_loop()
        wire.connection.process.claim()  # A handler may fork before the first call.
        self._wire = wire
        self._on_start = on_start
        self._on_turn = on_turn
        self._on_attached = on_attached
        self._codec = codec
        self._context = contextvars.copy_context()
        self._runs: dict[str, Run] = {}
        self._unbegun: list[str] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = self._is_killed = False
        self._draining: asyncio.Future[None] = loop.create_future()
        self._drain_until = math.inf
        self._detached = asyncio.Event()
        self._leases = Leases(
            wire.connection.endpoint,
            request.worker_id,
            lambda id: call_from_thread(loop, partial(self._cancel, id)),
        )
        self._grants = Grants(wire, request, self._leases, self._runs.keys(), self._take)

    async def serve(self) -> None:
        refused = self._grants.refused
        self._grants.open()
        try:
            causes: list[asyncio.Future[Any]] = [refused, self._draining]
            await asyncio.wait(causes, return_when=asyncio.FIRST_COMPLETED)
            if refused.done() and not self._is_killed:
                raise refused.result()
            await self._drain()
        finally:
            try:
                if not self._is_killed:
                    await self._stop(LAST_SECONDS if self._draining.done() else STOP_SECONDS)
            finally:
                self._leases.stop()
                for task in self._tasks:
                    task.cancel()
                await self._grants.wire.close()

    def drain(self, seconds: float) -> None:
        """Makes `serve` return once the turns have ended, or after this long."""
        self._drain_until = min(self._drain_until, self.loop.time() + seconds)
        if not self._draining.done():
            self._draining.set_result(None)

    async def kill(self) -> list[str]:
        """Drops the connections before any handler can react. Returns its turns' tokens."""
        self._is_killed = self._wire.connection.closed = self._grants.wire.connection.closed = True
        self._leases.stop()
        for run in self._runs.values():
            run.ended = True
            run.close_output()
        tokens = [run.grant.turn_token for run in self._runs.values()]
        for wire in (self._wire, self._grants.wire):
            await wire.work.close()
            await wire.response.close()
        self.drain(0)
        return tokens + self._unbegun

    def _take(self, response: pb.AttachResponse) -> None:
        match response.WhichOneof("event"):
            case "lease":
                self._wire.connection.reached = True
                self._on_attached()
            case "grant" if self._is_killed:
                self._unbegun.append(response.grant.turn_token)
            case "grant":
                self._begin(Run(response.grant, self._wire, self._leases, self._codec))
            case "cancelled":
                self._cancel(response.cancelled.turn_id)
            case "steer_turn_id" if response.steer_turn_id in self._runs:
                self._runs[response.steer_turn_id].steering.set()

    def _cancel(self, turn_id: str) -> None:
        if run := self._runs.get(turn_id):
            run.cancel()

    def _begin(self, run: Run) -> None:
        self._runs[run.grant.turn.id] = run
        if self._stopping:
            run.stop()
        task = asyncio.create_task(self._see_through(run), context=self._context.copy())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _see_through(self, run: Run) -> None:
        id = run.grant.turn.id
        try:
            try:
                if run.interruption is None:
                    await run.commit(pb.TURN_STATE_COMPLETED, await self._handle(run))
            except (KeyboardInterrupt, GeneratorExit):
                raise
            except BaseException as error:
                if not run.ended and run.interruption is None:
                    await run.fail(error)
            if run.interruption is not None:
                if self._stopping:
                    # Until the server knows of the stop, it would grant the turn straight back.
                    await self._detached.wait()
                await run.end(**run.interruption)
        except TurnwireError as error:
            log.warning("turn %s could not be ended, so its lease will run out: %s", id, error)
        finally:
            run.close_output()
            self._leases.ids.discard(id)
            del self._runs[id]

    async def _handle(self, run: Run) -> Any:
        run.handler, run.started = asyncio.current_task(), True
        try:
            with turn_span(run.grant):
                if not run.admitted:
                    starting = Starting(run)
                    if self._on_start:
                        await call_handler(self._on_start, starting)
                    if not run.admitted:
                        await starting.admit(*run.reported)
                given = run.grant.results
                results = await whole(self._wire, given, run.grant.truncated_ids) if given else []
                return await call_handler(self._on_turn, Turn(run, results))
        finally:
            run.handler = None

    async def _drain(self) -> None:
        if self._is_killed:
            return
        declined = asyncio.create_task(self._grants.decline(linger=True))
        try:
            # The leases include those of jobs, which would be lost with the process.
            while self.loop.time() < self._drain_until and (
                self._runs or self._leases.ids or not declined.done()
            ):
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            declined.cancel()

    async def _stop(self, seconds: float) -> None:
        self._stopping = True
        for run in self._runs.values():
            run.stop()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._grants.decline()
                self._detached.set()
                if self._tasks:
                    await asyncio.wait(self._tasks)
        if self._grants.wire.response.connected:
            # Whatever is left has ignored its cancel. Ending its turn fences it.
            endings = [
                run.end(**run.interruption) for run in self._runs.values() if run.interruption
            ]
            with suppress(TimeoutError):
                async with asyncio.timeout(STOP_SECONDS):
                    await asyncio.gather(*endings, return_exceptions=True)
