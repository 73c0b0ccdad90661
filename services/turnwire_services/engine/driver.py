"""Keeps the engine stepping in real time, and sweeps old history between its batches."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import Callable
from functools import partial

from turnwire_actors import (
    Refusal,
    keep_needed_results,
    note_time,
    prepare_to_stop,
    remove_old_steps,
    remove_unnamed,
)
from turnwire_services.engine.budget import ENOUGH_LONG_EFFORT
from turnwire_services.engine.engine import Engine
from turnwire_services.errors import StoreError

log = logging.getLogger(__name__)

_MAX_SWEEP_INTERVAL_SECONDS = 600.0
_PASSES_PER_RETENTION = 4
_PROBE_SECONDS = 1.0
_LISTEN_SECONDS = 0.001
_MAX_LISTENS = 8
_BEHIND_CALLS = 16
_LOOP_TURNS_PER_CALL = 8
"""About how many turns of the event loop a call needs to get from its socket to the intake."""
_PROJECTS_PER_STOP = 256


async def step_until(engine: Engine, is_done: Callable[[], bool]) -> None:
    """Steps an engine that no driver is stepping."""
    while not is_done():
        await engine.step()
        await asyncio.sleep(0 if engine.is_due() else _LISTEN_SECONDS)


class Driver:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._stopping = asyncio.Event()
        self.tasks = [asyncio.create_task(job()) for job in (self._run, self._sweep, self._probe)]

    async def stop(self) -> None:
        """Applies what has been submitted, then prepares every live turn's continuation."""
        self._stopping.set()
        self._engine.wake.set()
        run, sweep, probe = self.tasks
        await asyncio.gather(run, probe)
        await step_until(self._engine, sweep.done)  # It may be waiting for a batch.
        engine = self._engine
        await step_until(engine, engine.is_idle)
        names = list(engine.hosted)
        for start in range(0, len(names), _PROJECTS_PER_STOP):
            for name in names[start : start + _PROJECTS_PER_STOP]:
                engine.enqueue(name, prepare_to_stop)
                engine.enqueue(name, note_time)
            await step_until(engine, engine.is_idle)

    async def _run(self) -> None:
        engine, loop = self._engine, asyncio.get_running_loop()
        lease, intake, accepted = engine.limits.lease_seconds, engine.intake, 0
        busy: deque[float] = deque(maxlen=_LOOP_TURNS_PER_CALL)
        engine.awake_at, slept = engine.time.steady(), 0.0
        while not self._stopping.is_set():
            engine.wake.clear()
            before, engine.awake_at = engine.awake_at, engine.time.steady()
            busy.append(max(engine.awake_at - before - slept, 0.0))
            if sum(busy) + slept > lease / 2:
                # It was frozen or too busy, or its clock jumped ahead. That is no worker's fault.
                engine.forgive()
                busy.clear()
            await engine.step()
            is_behind = intake.accepted > accepted and len(intake) > _BEHIND_CALLS
            accepted = intake.accepted
            is_long = intake.long_work.effort >= ENOUGH_LONG_EFFORT and engine.is_due()
            intake.was_long = is_long
            is_busy = (is_long or is_behind) and not intake.has_lone_response()
            if is_busy or intake.is_crowding_responses():
                await self._let_calls_in()
            delay, slept = min(engine.seconds_until_due(), lease / 8), 0.0
            if delay <= 0 or engine.can_go_on() or self._stopping.is_set():
                await asyncio.sleep(0)
                continue
            timer = loop.call_later(delay + 0.001, engine.wake.set)  # uvloop can fire 1 ms early.
            started = loop.time()
            await engine.wake.wait()
            slept = min(loop.time() - started, delay)
            timer.cancel()

    async def _let_calls_in(self) -> None:
        """gRPC hands over one frame of a stream at a time, and none while a batch has the loop.

        In a flood, responses would get one frame a batch, and queue up unseen. So the loop is
        left to gRPC for as long as they keep coming. It hands over RPCs one at a time too, so the
        same goes for those: a renewal may be behind them. A lone response ends the wait.
        """
        intake = self._engine.intake
        for _ in range(_MAX_LISTENS):
            responses, accepted = intake.responses, intake.accepted
            await asyncio.sleep(_LISTEN_SECONDS)
            came = intake.responses - responses
            is_quiet = not came and (intake.accepted == accepted or intake.has_news())
            if came == 1 or is_quiet or intake.has_bystander():
                return

    async def _pause(self, seconds: float) -> bool:
        """Returns whether to go on."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
        return not self._stopping.is_set()

    async def _probe(self) -> None:
        engine, stopping = self._engine, self._stopping
        while await self._pause(_PROBE_SECONDS):
            if engine.store_error:
                await engine.probe()
            try:
                await engine.scrubbing.finish(lambda: stopping.is_set() or bool(engine.store_error))
            except Refusal as error:
                log.warning("scrubbing failed", extra={"error": str(error)})

    async def _sweep(self) -> None:
        engine = self._engine
        retention = engine.limits.retention_seconds
        while await self._pause(min(retention / 4, _MAX_SWEEP_INTERVAL_SECONDS)):
            for name in list(engine.hosted):
                if self._stopping.is_set():
                    return
                try:
                    await self._sweep_project(name, engine.clock() - retention)
                except (StoreError, Refusal) as error:
                    log.warning("retention failed", extra={"project": name, "error": str(error)})
                if name in engine.hosted:
                    engine.enqueue(name, remove_unnamed)
                    engine.enqueue(name, remove_old_steps)

    async def _sweep_project(self, name: str, cutoff: float) -> None:
        engine, more = self._engine, True
        period = engine.limits.retention_seconds / _PASSES_PER_RETENTION
        hosted, now = engine.hosted.get(name), engine.clock()
        if hosted and not 0 < hosted.results_due - now <= period:
            await engine.do(name, partial(keep_needed_results, period=period))
            hosted.results_due = now + period
        while more and not self._stopping.is_set():
            async with engine.lock:
                # What a parked project has half read must stay as it is.
                if not (is_parked := name in engine.intake.parked):
                    more = name in engine.hosted and await engine.store.sweep(name, cutoff)
            await asyncio.sleep(_PROBE_SECONDS / 10 if is_parked else 0)
