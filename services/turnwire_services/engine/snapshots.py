"""Runs the reads that are long and yet must see one moment, in slices between batches."""

import contextlib
import logging
import math
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from google.protobuf.message import Message as Proto

from turnwire_actors import OnSnapshot, Refusal
from turnwire_api import v1 as pb
from turnwire_services import fibers
from turnwire_services.engine.budget import READ_EFFORT, Budget
from turnwire_services.engine.call import Call, mark_applied
from turnwire_services.engine.parking import Parking
from turnwire_services.engine.project_step import refusal_for
from turnwire_services.errors import StoreError
from turnwire_services.fibers import BYTES_PER_EFFORT, Abandoned, Fiber
from turnwire_services.store.base import Snapshot

if TYPE_CHECKING:
    from turnwire_services.engine.engine import Engine

log = logging.getLogger(__name__)

SLOTS = 2
LONGEST_SECONDS = 600.0
"""A snapshot keeps the store from reclaiming space, so a read that takes longer is ended."""
_MOST_SHARING = 1024


@dataclass(slots=True, eq=False)
class _Slot:
    snapshot: Snapshot
    calls: list[Call] = field(default_factory=list)
    """All of them ask the same."""
    until: float = math.inf
    is_stopped: bool = False


class Snapshots:
    """A read is given a slot, then makes its query, and then runs on the slot's snapshot."""

    def __init__(self, engine: "Engine") -> None:
        self._engine, self._queue = engine, engine.intake.snapshots
        self._parking: Parking[_Slot] = Parking(engine.wake.set)
        self._next: _Slot | None = None
        self._is_draining = False
        """One has ended, and none begins until all have: overlaps would starve checkpoints."""
        self._answers: deque[tuple[Call, Any, int]] = deque()

    def is_idle(self) -> bool:
        return not (self._next or self._parking.parked or self._answers)

    def can_go_on(self) -> bool:
        if slot := self._next:
            may_admit = not slot.calls and slot.snapshot.opened.done()
        else:
            may_admit = bool(self._queue.rota) and self._has_room()
        return bool(may_admit or self._parking.ready or self._answers)

    def admit(self) -> Call | None:
        """The call whose query is to be made now, if a slot is free."""
        if not self._next and self._queue.rota and self._has_room():
            self._next = _Slot(self._engine.store.snapshot())
            if not self._next.snapshot.opened.done():
                fibers.when_done(self._next.snapshot.opened, self._engine.wake.set)
        slot = self._next
        if not slot or slot.calls or not slot.snapshot.opened.done():
            return None
        if (name := self._queue.next_project()) is None:
            self._close_next()
            return None
        # Only calls that came before the query may share its result.
        waiting = self._queue.take(name, _MOST_SHARING, math.inf)
        mark_applied([call for call in waiting if call.gone])
        others: list[Call] = []
        for call in [call for call in waiting if not call.gone]:
            is_same = not slot.calls or _asks_the_same(call, slot.calls[0])
            (slot.calls if is_same else others).append(call)
        self._queue.put_back(name, others)
        return slot.calls[0] if slot.calls else None

    def dismiss(self, call: Call) -> None:
        """Its query has ended with no need of a snapshot."""
        if (slot := self._next) and slot.calls and slot.calls[0] is call:
            self._queue.put_back(call.project, slot.calls[1:])
            self._close_next()

    async def start(self, call: Call, query: OnSnapshot) -> None:
        """Nothing has been committed since the query was made."""
        slot = self._next
        if not (slot and slot.calls and slot.calls[0] is call):
            call.rest = call.copy = None
            self._queue.add(call)  # It has no slot, so it will be asked again when it has one.
            return
        self._next, slot.until = None, self._engine.time.steady() + LONGEST_SECONDS
        try:
            await slot.snapshot.take()
        except StoreError as error:
            self._end(slot, refusal_for(error))
            return
        self._parking.park(slot, Fiber(partial(_run, slot, query)))

    async def step(self, budget: Budget) -> None:
        for slot in list(self._parking.parked):
            is_over = slot.until < self._engine.time.steady()
            if not slot.is_stopped and (is_over or all(call.gone for call in slot.calls)):
                slot.is_stopped = True
                self._parking.ready.pop(slot, None)
                self._go_on(slot, self._parking.parked.pop(slot), budget, stop=True)
        if self._parking.ready:
            self._go_on(*self._parking.take(), budget, stop=False)
        budget.allow(READ_EFFORT)
        while self._answers and budget.left > 0:
            call, answer, size = self._answers.popleft()
            budget.spent += 2 + size // BYTES_PER_EFFORT
            mark_applied([call])
            self._engine.answer(call, answer)

    def _go_on(self, slot: _Slot, fiber: Fiber[Any], budget: Budget, *, stop: bool) -> None:
        """One that is stopped keeps its slot while it lets go, in slices, of what it has read."""
        with contextlib.suppress(Abandoned):
            if not self._parking.run(slot, fiber, budget, stop=stop):
                return
        text = f"the read was not finished in {LONGEST_SECONDS:g} s: narrow its scope"
        self._end(
            slot, Refusal(pb.REASON_LIMIT_EXCEEDED, text) if slot.is_stopped else fiber.result
        )

    def _has_room(self) -> bool:
        return len(self._parking.parked) < SLOTS and not (self._is_draining or self._answers)

    def _close_next(self) -> None:
        assert self._next
        self._next.snapshot.close()
        self._next = None

    def _end(self, slot: _Slot, answer: Any) -> None:
        slot.snapshot.close()
        self._is_draining = bool(self._parking.parked)
        size = answer.ByteSize() if isinstance(answer, Proto) else 0
        self._answers.extend((call, answer, size) for call in slot.calls)


def _asks_the_same(one: Call, other: Call) -> bool:
    return one.command is other.command and (one.caller, one.request) == (
        other.caller,
        other.request,
    )


def _run(slot: _Slot, query: OnSnapshot) -> Any:
    try:
        with fibers.in_slices():
            return query.run(slot.snapshot.reader)
    except Refusal as refusal:
        return refusal.with_traceback(None)
    except Exception as error:
        call = slot.calls[0]
        if not slot.is_stopped:  # Or its query was interrupted on purpose.
            facts = {"project": call.project, "step": call.command.name}
            log.exception("a read failed", extra=facts)
        return refusal_for(error)
