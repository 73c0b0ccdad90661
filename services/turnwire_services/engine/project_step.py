"""One project's part in a batch. A bug here costs only the step that met it."""

import logging
from collections.abc import Callable

from turnwire_actors import Answer, Project, Refusal, Rest, look_up
from turnwire_api import v1 as pb
from turnwire_services.engine.call import Call, Shape
from turnwire_services.engine.worker_pool import Attachment, Match
from turnwire_services.errors import StoreError

log = logging.getLogger(__name__)

TIMERS_PER_BATCH = 1000
QUARANTINE_SECONDS = 60.0


class Broken(Exception):
    """The project cannot even be loaded. Its cause says why."""


def refusal_for(error: BaseException) -> Refusal:
    if isinstance(error, StoreError):
        return Refusal(pb.REASON_STORAGE_FAILED, str(error))
    text = f"a bug in the server ({type(error).__name__}); nothing changed, and its log has more"
    return Refusal(pb.REASON_INTERNAL, text)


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
        self.replayed: list[Call] = []
        """Calls that were open when the project was last dropped from memory."""
        self.results: dict[Call, Answer | Rest] = {}
        self.project: Project
        self.set_back = 0.0
        """The clock's `set_back` when the project was loaded for this batch."""
        self._load = load
        self._quarantine = quarantine
        self._failed: dict[Call, Refusal] = {}
        self._suspect: Call | str | None = None
        self._careful = False

    def apply(self, *, afresh: bool = False) -> None:
        while True:
            self._suspect = None
            try:
                self.project = self._load(self, afresh)
                self._apply()
                return
            except Exception as error:
                self._blame(error)
                afresh = True

    def match(self, agent: str, workers: list[Attachment]) -> bool:
        """Grants turns while sessions want them and workers have room. Says if any started."""
        match = Match(self.name, workers, self.project.status.now, self._quarantined_until)
        try:
            self.project.grant(agent, match)
        except Exception as error:
            self._blame(error)
            self.apply(afresh=True)
            return True
        return match.started

    def _apply(self) -> None:
        project = self.project
        self.results = dict(self._failed)
        for _ in range(TIMERS_PER_BATCH):
            if not project.tick(self._quarantined_until):
                break
            if self._careful:
                project.review()
        if request_ids := [call.request_id for call in self.calls if call.request_id]:
            self._suspect = None
            project.apply(look_up, request_ids)
        for call in (*self.replayed, *self.calls):
            if call not in self._failed:
                self._run(call)
        if not self._quarantined_until("background work"):
            project.advance()
        self._suspect = None
        project.review()

    def _run(self, call: Call) -> None:
        self._suspect, command, project = call, call.command, self.project
        try:
            if call.rest and call.rest[0] is project:
                result = project.apply(call.rest[1])
            elif command.shape is Shape.WRITE:
                result = project.apply(command.run, call.caller, call.request)
            elif not call.gone:
                result = project.apply(command.run, call.caller, call.request, call)
            else:
                return
        except Refusal as refusal:
            result = refusal.with_traceback(None)
        if result is not None:
            self.results[call] = result
        if self._careful:
            project.review()

    def _quarantined_until(self, suspect: str) -> float:
        """0 if the timer or session may run, in which case it is to blame for what follows."""
        self._suspect = suspect
        until = self._quarantine.get((self.name, suspect), 0.0)
        return until if until > self.project.status.now else 0.0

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
