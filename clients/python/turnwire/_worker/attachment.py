"""A worker's time with the server: takes grants, runs them, and gives them back on a stop."""

import asyncio
import contextvars
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from turnwire._errors import TurnwireError
from turnwire._threads import call_from_thread, call_handler
from turnwire._tracing import turn_span
from turnwire._waiting import whole
from turnwire._wire.blocking_channel import BlockingChannel
from turnwire._wire.calls import Subscription
from turnwire._wire.wire import Wire
from turnwire._worker.granted import Starting
from turnwire._worker.leases import Leases
from turnwire._worker.run import Run, log
from turnwire._worker.turn import Turn
from turnwire_api import v1 as pb

STOP_SECONDS = 5.0


class Attachment:
    def __init__(
        self,
        wire: Wire,
        request: pb.AttachRequest,
        on_start: Callable[[Starting], Any] | None,
        on_turn: Callable[[Turn], Any],
        on_attached: Callable[[], None],
    ) -> None:
        loop = asyncio.get_running_loop()
        wire.connection.process.claim()  # A handler may fork before the first call.
        self._wire = wire
        self._request = request
        self._on_start = on_start
        self._on_turn = on_turn
        self._on_attached = on_attached
        self._context = contextvars.copy_context()
        self._runs: dict[str, Run] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = False
        self._detached = asyncio.Event()
        self._refused: asyncio.Future[None] = loop.create_future()
        self._leases = Leases(
            wire.connection.endpoint,
            request.worker_id,
            lambda id: call_from_thread(loop, partial(self._cancel, id)),
        )
        tapped = partial(BlockingChannel, tap=self._leases.observe)
        self._grants = Wire(wire.connection.endpoint, wire.connection.retry_seconds, tapped)

    async def serve(self) -> None:
        exchange = self._grants.response
        subscription = Subscription(exchange.next_id(), self._attach, self._take, self._refuse)
        exchange.submit(subscription)
        try:
            await self._refused
        finally:
            try:
                exchange.abandon(subscription.id)
                await self._stop()
            finally:
                self._leases.stop()
                for task in self._tasks:
                    task.cancel()
                await self._grants.close()

    def _attach(self) -> dict[str, Any]:
        self._request.turn_ids[:] = self._runs
        return {"attach": self._request}

    def _refuse(self, error: TurnwireError) -> None:
        if not self._refused.done():
            self._refused.set_exception(error)

    def _take(self, result: pb.Result) -> None:
        response = result.attach
        match response.WhichOneof("event"):
            case "lease":
                self._wire.connection.reached = True
                self._on_attached()
            case "grant" if response.grant.turn.id not in self._runs:
                self._begin(Run(response.grant, self._wire, self._leases))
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
        run.handler = asyncio.current_task()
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

    async def _stop(self) -> None:
        self._stopping = True
        for run in self._runs.values():
            run.stop()
        with suppress(TimeoutError):
            async with asyncio.timeout(STOP_SECONDS):
                if self._grants.response.connected:
                    # Grants that were on their way arrive before this answer, and are given back.
                    request = pb.RenewLeasesRequest(worker_id=self._request.worker_id)
                    with suppress(TurnwireError):
                        await self._grants.response.call(renew_leases=request)
                self._detached.set()
                if self._tasks:
                    await asyncio.wait(self._tasks)
        if self._grants.response.connected:
            # Whatever is left has ignored its cancel. Ending its turn fences it.
            endings = [
                run.end(**run.interruption) for run in self._runs.values() if run.interruption
            ]
            with suppress(TimeoutError):
                async with asyncio.timeout(STOP_SECONDS):
                    await asyncio.gather(*endings, return_exceptions=True)
