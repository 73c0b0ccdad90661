"""One project's part in a batch. A bug here costs only the call or timer that met it.

Its methods run in a fiber, so any of them can be parked at a read and finish in a later batch.
That happens when the store is slow, and when one call or grant reads more than a slice.
"""

import logging
from collections.abc import Callable
from functools import partial

from turnwire_actors import Answer, Project, Refusal, Rest, look_up
from turnwire_api import v1 as pb
from turnwire_services import fibers
from turnwire_services.engine.budget import LONG_EFFORT
from turnwire_services.engine.call import Call
from turnwire_services.engine.call_queue import CallQueue
from turnwire_services.engine.worker_pool import Match
from turnwire_services.errors import StoreError

log = logging.getLogger(__name__)

QUARANTINE_SECONDS = 60.0
_STEP_EFFORT = 5
"""What it costs to begin, commit and release a project, however little it does."""
_IDS_PER_LOOK_UP = 128


class Broken(Exception):
    """The project cannot even be loaded. Its cause says why."""


def refusal_for(error: BaseException) -> Refusal:
    if isinstance(error, StoreError):
        return Refusal(pb.REASON_STORAGE_FAILED, str(error))
    text = f"a bug in the server ({type(error).__name__}); nothing changed, and its log has more"
    return Refusal(pb.REASON_INTERNAL, text)


def reloaded(project: str) -> Refusal:
    text = f"the project {project} was reloaded in the middle of this call: make it again"
    return Refusal(pb.REASON_UNAVAILABLE, text)


class ProjectStep:
    def __init__(
        self,
        name: str,
        load: Callable[["ProjectStep", bool], Project],
        quarantine: dict[tuple[str, str], float],
    ) -> None:
        """`load` gives the project, and with True reads it afresh from the store."""
        self.name = name
        self.calls: list[Call] = []
        """Those that it has taken."""
        self.replayed: list[Call] = []
        """Calls that were open when the project was last dropped from memory."""
        self.results: dict[Call, Answer | Rest | Callable[[], Answer]] = {}
        self.project: Project
        self.set_back = 0.0
        """The clock's `set_back` when the project was loaded for this batch."""
        self.parked_at: float | None = None
        self.match: Match | None = None
        """The one under way."""
        self.agent = ""
        """That of the latest match."""
        self.is_blocked = False
        """The latest call that it ran has more to do, and those behind it must wait."""
        self.timers_effort = 0
        """What it has spent on timers. Those that are due fire before its first call."""
        self.timers_share = LONG_EFFORT
        """What it may spend on them."""
        self._load = load
        self._quarantine = quarantine
        self._failed: dict[Call, Refusal] = {}
        self._suspect: Call | str | None = None
        self._careful = self._is_loaded = self._has_ticked = self._advances = False
        self._ran = 0
        """How many of `calls` it has begun."""
        self._counted = 0
        """The project's effort, as far as it has been charged to a fiber."""

    def serve(self, queue: CallQueue, calls: list[Call], effort: int) -> None:
        """Runs calls until it has spent `effort`, and puts the others back."""
        self.calls += calls
        self.is_blocked = False
        self._safely(partial(self._serve, effort))
        if self._ran < len(self.calls):
            queue.put_back(self.name, self.calls[self._ran :])
            del self.calls[self._ran :]

    def advance(self) -> None:
        """Fires timers, and gives a slice to background work."""
        self._advances = True
        self._safely(self._advance)

    def move_times(self) -> None:
        """Takes the next slice of that. No timer fires, since renewals have been waiting."""
        self._safely(self._review)

    def grant(self, agent: str, match: Match) -> None:
        """Grants turns while sessions want them and workers have room."""
        self.match, self.agent = match, agent
        self._safely(partial(self._grant, agent, match))
        self.match = None

    def _safely(self, work: Callable[[], None]) -> None:
        """After a bug, it reads the project again and repeats the batch without the culprit."""
        afresh = False
        while True:
            try:
                if not self._is_loaded:
                    self._begin(afresh)
                if afresh:
                    self._repeat()
                if self.project.status.is_moving_times:
                    self._review()
                elif not (afresh and self._ran):
                    work()
                self._charge()
                return
            except Exception as error:
                self._blame(error)
                afresh, self._is_loaded = True, False

    def _begin(self, afresh: bool) -> None:
        self._suspect, self._has_ticked, self.timers_effort = None, False, 0
        self.project = self._load(self, afresh)
        self._is_loaded, self._counted = True, self.project.status.effort - _STEP_EFFORT
        self.results = dict(self._failed)
        if self.replayed:
            with fibers.in_slices():
                for call in self.replayed:
                    self._run(call)
                    self._charge()

    def _repeat(self) -> None:
        with fibers.in_slices():
            for call in self.calls[: self._ran]:
                self._run(call)
                self._charge()
        self._advance() if self._advances else self._review()
        if self.match:
            self.match.stop()  # The grants that it has counted are undone.

    def _serve(self, effort: int) -> None:
        fiber, status, calls, first = fibers.current(), self.project.status, self.calls, self._ran
        end = fiber.effort + status.effort + effort
        with fibers.in_slices():
            for index in range(first, len(calls)):
                fiber.begin_slice()
                if (index - first) % _IDS_PER_LOOK_UP == 0:
                    self._look_up(calls[index : index + _IDS_PER_LOOK_UP])
                self._ran += 1
                self._run(call := calls[index])
                fiber.effort += call.effort
                if self.is_blocked or fiber.effort + status.effort >= end:
                    break
        self._review()

    def _advance(self) -> None:
        with fibers.in_slices():
            self._tick()
            if not self._quarantined_until("background work"):
                fibers.current().begin_slice()
                self.project.advance()
        self._review()

    def _grant(self, agent: str, match: Match) -> None:
        if not self._has_ticked:
            self._tick()
            self._review()
        fiber, status = fibers.current(), self.project.status
        match.begin(status.now, self._quarantined_until, lambda: fiber.effort + status.effort)
        with fibers.in_slices():
            self.project.grant(agent, match)

    def _review(self) -> None:
        self._suspect = None
        self.project.review()

    def _look_up(self, calls: list[Call]) -> None:
        if request_ids := [call.request_id for call in calls if call.request_id]:
            self._suspect = None
            self.project.apply(look_up, request_ids)

    def _tick(self) -> None:
        if self._has_ticked:
            return
        self._has_ticked, project, fiber = True, self.project, fibers.current()
        start = fiber.effort + project.status.effort
        while self.timers_effort < self.timers_share and project.tick(self._quarantined_until):
            fiber.effort += 1
            if self._careful:
                project.review()
            self.timers_effort = fiber.effort + project.status.effort - start

    def _run(self, call: Call) -> None:
        command, project = call.command, self.project
        # A renewal that was waiting goes before the timer that would end its lease.
        if not (self._has_ticked or (command.renews and command.renews(call.request))):
            self._tick()
        if self._failed and call in self._failed:
            return
        self._suspect = call
        try:
            if call.rest:
                # It has stored its intent, so to begin again here could do its work twice.
                if call.rest[0] is not project:
                    raise reloaded(self.name)
                result = project.apply(call.rest[1])
            elif not command.stays_open:
                result = project.apply(command.run, call.caller, call.request)
            elif not call.gone:
                result = project.apply(command.run, call.caller, call.request, call)
            else:
                return
        except Refusal as refusal:
            result = refusal.with_traceback(None)
        if result is not None:
            self.results[call] = result
            self.is_blocked = type(result) is Rest and call.lane != pb.LANE_RESPONSE
        if self._careful:
            project.review()

    def _charge(self) -> None:
        effort, counted = self.project.status.effort, self._counted
        self._counted = effort
        fibers.spend(effort - counted + 1)

    def _quarantined_until(self, suspect: str) -> float:
        """0 if the timer or session may run, in which case it is to blame for what follows."""
        self._suspect = suspect
        until = self._quarantine and self._quarantine.get((self.name, suspect))
        return until if until and until > self.project.status.now else 0.0

    def _blame(self, error: Exception) -> None:
        suspect = self._suspect
        what = suspect.command.name if isinstance(suspect, Call) else suspect or "recovery"
        log.error("a step failed", exc_info=error, extra={"project": self.name, "step": what})
        if isinstance(suspect, Call):
            self._failed[suspect] = refusal_for(error)
        elif suspect and not self._quarantined_until(suspect):
            self._quarantine[self.name, suspect] = self.project.status.now + QUARANTINE_SECONDS
        elif not self._careful and not isinstance(error, StoreError):
            self._careful = True  # Reviewing after each step shows which one is to blame.
        else:
            raise Broken from error
