"""One project's part in a batch. A bug here costs only the step that met it."""

import logging
from collections.abc import Callable
from typing import Any

from google.protobuf.message import Message as Proto

from turnwire_actors.kernel.changes import Answer
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.project import Project
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner.admission import grant, review
from turnwire_api import v1 as pb
from turnwire_api.internal import BackoffDue
from turnwire_services.engine.call import Call, Shape
from turnwire_services.engine.worker_pool import Attachment, choose, serving
from turnwire_services.errors import StoreError

log = logging.getLogger(__name__)

TIMERS_PER_BATCH = 1000
QUARANTINE_SECONDS = 60.0
OFFER_SECONDS = 0.5
"""How long lost work waits for another worker's offer, before it goes back to one that lost it."""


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
        self.results: dict[Call, Answer] = {}
        self.project: Project
        self.set_back = 0.0
        """The clock's `set_back` when the project was loaded for this batch."""
        self._load = load
        self._quarantine = quarantine
        self._failed: dict[Call, Refusal] = {}
        self._suspect: Call | str | None = None
        self._careful = False
        self._loaded_with = 0

    @property
    def has_writes(self) -> bool:
        """Taking on the global settings is not enough to bring a project into being."""
        return self.project.changes.count > (0 if self.project.founded else self._loaded_with)

    def apply(self, *, afresh: bool = False) -> None:
        while True:
            self._suspect = None
            try:
                self.project = self._load(self, afresh)
                self._loaded_with = self.project.changes.count
                self._apply()
                return
            except Exception as error:
                self._blame(error)
                afresh = True

    def match(self, agent: str, workers: list[Attachment]) -> bool:
        """Grants turns while sessions want them and workers have room. Says if any started."""
        project, ready = self.project, self.project.ready[agent]
        started, with_room, passed = False, workers, {}
        try:
            while ready and (with_room := serving(with_room, self.name)):
                name, since = ready.popitem(last=False)
                if until := self._quarantined_until(name):
                    project.timers.set((BackoffDue, name), until)
                    continue
                actors = project.actors(name)
                lost_by = actors.owner.lost_by
                worker = choose(with_room, actors.owner.last_worker, lost_by)
                if worker.worker.id in lost_by and (
                    until := self._awaits_offer(actors, since, workers)
                ):
                    project.timers.set((BackoffDue, name), until)
                    passed[name] = since
                    for one in with_room:
                        one.passed_over = True
                elif actors.session.agent == agent and grant(project, actors, worker.worker):
                    worker.free -= 1
                    worker.busy_in.add(self.name)
                    started = True
            for name, since in reversed(passed.items()):
                ready[name] = since
                ready.move_to_end(name, last=False)
            review(project)
        except Exception as error:
            self._blame(error)
            self.apply(afresh=True)
            return True
        return started

    def _awaits_offer(
        self, actors: SessionActors, since: float, workers: list[Attachment]
    ) -> float:
        """Until when the session waits for a worker that has not lost its turns, or 0.

        In a cluster the nearest worker's offer comes first, and would otherwise always win.
        """
        owner, now = actors.owner, self.project.now
        due_since = max([since, *(work.not_before for work in owner.pending)])
        has_other = any(
            one.shared and one.serves(self.name) and one.worker.id not in owner.lost_by
            for one in workers
        )
        until = due_since + OFFER_SECONDS
        return until if has_other and due_since <= now < until else 0.0

    def _apply(self) -> None:
        project = self.project
        self.results = dict(self._failed)
        for _ in range(TIMERS_PER_BATCH):
            signal = project.timers.pop(project.now)
            if signal is None:
                break
            self._fire(signal)
        if request_ids := [call.request_id for call in self.calls if call.request_id]:
            self._suspect = None
            project.messages.look_up(request_ids)
        for call in (*self.replayed, *self.calls):
            if call not in self._failed:
                self._run(call)
        self._suspect = None
        review(project)

    def _fire(self, signal: Proto) -> None:
        values = [getattr(signal, field.name) for field in signal.DESCRIPTOR.fields]
        if until := self._quarantined_until(f"{type(signal).__name__}{values}"):
            self.project.timers.set((type(signal), *values), until)
            return
        self.project.send(signal)
        self.project.drain()
        if self._careful:
            review(self.project)

    def _run(self, call: Call) -> None:
        self._suspect, command = call, call.command
        result: Any
        try:
            if command.shape is Shape.WRITE:
                result = self.project.run(command.run, call.caller, call.request)
            elif not call.gone:
                result = self.project.run(command.run, call.caller, call.request, call)
            else:
                return
        except Refusal as refusal:
            result = refusal.with_traceback(None)
        if result is not None:
            self.results[call] = result
        if self._careful:
            review(self.project)

    def _quarantined_until(self, suspect: str) -> float:
        """0 if the timer or session may run, in which case it is to blame for what follows."""
        self._suspect = suspect
        until = self._quarantine.get((self.name, suspect), 0.0)
        return until if until > self.project.now else 0.0

    def _blame(self, error: Exception) -> None:
        suspect = self._suspect
        what = suspect.command.name if isinstance(suspect, Call) else suspect or "recovery"
        log.error("a step failed", exc_info=error, extra={"project": self.name, "step": what})
        if isinstance(suspect, Call):
            self._failed[suspect] = refusal_for(error)
        elif suspect and not self._quarantined_until(suspect):
            self._quarantine[self.name, suspect] = self.project.now + QUARANTINE_SECONDS
        elif not self._careful and not isinstance(error, StoreError):
            self._careful = True  # Reviewing after each step shows which one is to blame.
        else:
            raise Broken from error
