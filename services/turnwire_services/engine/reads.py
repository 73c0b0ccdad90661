"""Answers queries from what has been committed, after each batch's responses have gone."""

import logging
import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from google.protobuf.message import Message as Proto

from turnwire_actors import OnSnapshot, Project, Refusal, Rest
from turnwire_services import fibers
from turnwire_services.engine.budget import READ_EFFORT, Budget
from turnwire_services.engine.call import Call, mark_applied
from turnwire_services.engine.call_queue import CallQueue
from turnwire_services.engine.parking import Parking
from turnwire_services.engine.project_step import refusal_for, reloaded
from turnwire_services.engine.rounds import Rounds
from turnwire_services.engine.snapshots import Snapshots
from turnwire_services.fibers import BYTES_PER_EFFORT, Fiber

if TYPE_CHECKING:
    from turnwire_services.engine.engine import Engine

log = logging.getLogger(__name__)

LONG_READS_IN_FLIGHT = 16
"""Each holds a part of its response. While this many are unfinished, others wait to begin."""
SLICED_READS_PER_PROJECT = 64
"""A page may prove to take many slices. Past this many unfinished, it waits, and begins again."""
_READ_EFFORT = 4


class Reads:
    def __init__(
        self, engine: "Engine", load: Callable[[str], Project], drop: Callable[[str], None]
    ) -> None:
        """`load` reads a copy of a project, and `drop` forgets one that cannot be trusted."""
        self._engine, self._intake, self._load, self._drop = engine, engine.intake, load, drop
        self._parking: Parking[str] = Parking(engine.wake.set)
        self._parked_calls: dict[str, tuple[Call, float]] = {}
        self._snapshots = Snapshots(engine)
        self._rounds = Rounds(engine.intake.parked)

    def is_idle(self) -> bool:
        return not self._parked_calls and self._snapshots.is_idle()

    def can_go_on(self) -> bool:
        intake = self._intake
        return bool(
            intake.reads.rota
            or intake.resumed_reads.rota
            or self._parking.ready
            or self._rounds.can_end()
            or (intake.long_reads.rota and self._has_room())
            or self._snapshots.can_go_on()
        )

    async def step(self, budget: Budget) -> None:
        if self._intake.is_making_way:
            return
        budget.allow(READ_EFFORT)
        finished = []
        while budget.left > 0 and self._parking.ready:
            name, fiber = self._parking.take()
            if self._parking.run(name, fiber, budget):
                call, since = self._parked_calls.pop(name)
                finished.append((name, since))
                await self._finish(call, fiber.result)
        if self._intake.may_read:
            await self._serve_each_kind(budget)
        for name, since in finished:  # Only now, so that its responses go before its next read.
            self._engine.unpark(name, since)

    def surrender(self, name: str, refusal: Refusal) -> None:
        if name in self._parked_calls:
            self._parking.abandon(name)
            call, since = self._parked_calls.pop(name)
            self._engine.unpark(name, since)
            mark_applied([call])
            self._snapshots.dismiss(call)
            self._engine.answer(call, refusal)

    async def _serve_each_kind(self, budget: Budget) -> None:
        """Each may begin one read even when the others have used up the budget."""
        intake = self._intake
        await self._serve(intake.reads, budget, lambda: True)
        await self._serve(intake.long_reads, budget, self._has_room)
        await self._serve(intake.resumed_reads, budget, lambda: True)
        if admitted := self._snapshots.admit():
            await self._begin(admitted, budget)
        await self._snapshots.step(budget)
        self._rounds.end()

    def _has_room(self) -> bool:
        return self._intake.resumed_reads.size < LONG_READS_IN_FLIGHT

    def _is_crowded(self, name: str) -> bool:
        return len(self._intake.resumed_reads.by_project.get(name, ())) >= SLICED_READS_PER_PROJECT

    async def _serve(self, queue: CallQueue, budget: Budget, has_room: Callable[[], bool]) -> None:
        for _ in range(queue.size):
            if not (has_room() and (name := queue.next_project()) is not None):
                return
            await self._begin(queue.take(name, 1, math.inf)[0], budget)
            if name in self._parked_calls:
                self._rounds.pass_over(name, queue)
            if budget.left <= 0:
                return

    async def _begin(self, call: Call, budget: Budget) -> None:
        budget.spent += _READ_EFFORT
        fiber = Fiber(partial(self._read, call))
        if self._parking.run(call.project, fiber, budget):
            await self._finish(call, fiber.result)
        else:
            self._intake.parked.add(call.project)
            self._parked_calls[call.project] = call, self._engine.time.steady()

    def _read(self, call: Call) -> Any:
        if call.gone:
            return None
        try:
            if refusal := self._engine.refusal_of(call.project):
                return refusal
            return self._query(call)
        except Refusal as refusal:
            return refusal.with_traceback(None)
        except Exception as error:
            facts = {"project": call.project, "step": call.command.name}
            log.exception("a read failed", extra=facts)
            self._drop(call.project)
            return refusal_for(error)

    def _query(self, call: Call) -> Any:
        live = self._engine.projects.get(call.project)
        if call.rest and call.rest[0] is not live:
            raise reloaded(call.project)
        query: tuple[Any, ...]
        query = (call.rest[1],) if call.rest else (call.command.run, call.caller, call.request)
        # With none in memory, it does not exist, or could not commit its recovery.
        project = live or call.copy or self._load(call.project)
        before = project.status.effort
        try:
            with fibers.in_slices():  # A query that says MORE in time is never suspended by this.
                result = live.read(self._engine.clock(), *query) if live else project.apply(*query)
        finally:
            fibers.spend(project.status.effort - before)
        if isinstance(result, Rest):
            if call.rest or call.command.is_long or not self._is_crowded(call.project):
                call.rest, call.copy = (live, result), None if live else project
        elif isinstance(result, Proto):
            fibers.spend(result.ByteSize() // BYTES_PER_EFFORT)
        return result

    async def _finish(self, call: Call, result: Any) -> None:
        if isinstance(result, OnSnapshot):
            await self._snapshots.start(call, result)
            return
        self._snapshots.dismiss(call)
        mark_applied([call])
        if isinstance(result, Rest):
            self._intake.resume(call)
        else:
            self._engine.answer(call, result)
        name, deferred = call.project, self._intake.deferred_reads
        while name in deferred.by_project and not self._is_crowded(name):
            self._intake.resumed_reads.add(*deferred.take(name, 1, math.inf))
