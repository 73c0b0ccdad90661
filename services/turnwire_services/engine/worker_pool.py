"""The attached workers, and which of them gets a turn."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from turnwire_actors import TurnOwner, Worker
from turnwire_services.engine.call import Call
from turnwire_services.engine.loads import Loads

CAPACITY, MAX_CAPACITY = 16, 10_000
OFFER_SECONDS = 0.5
"""How long lost work waits for another worker's offer, before it goes back to one that lost it."""
_LONGEST_WALK = 64
"""How many projects may be passed over for each that is served, to keep their order."""


@dataclass(slots=True, eq=False)
class Attachment:
    call: Call
    worker: Worker
    agent: str
    capacity: int
    projects: frozenset[str] | None
    number: int
    """Rises with each attachment."""
    free: int = 0
    shared: bool = False
    """Other nodes use it too, so it may have room that it has not offered to this one yet."""
    passed_over: bool = False
    """In this batch, work that it had lost was kept for another worker's offer."""

    @property
    def draining(self) -> bool:
        return bool(self.call.request.draining)

    def serves(self, project: str) -> bool:
        return self.projects is None or project in self.projects


class WorkerPool:
    def __init__(self) -> None:
        self.attachments = 0
        """How many there have been."""
        self.loads = Loads()
        self.by_id: dict[str, Attachment] = {}
        self.by_agent: dict[str, list[Attachment]] = {}
        """Those that take new turns. One that is draining is only in `by_id`."""
        self.silent: dict[Attachment, float] = {}
        """Those that let a lease run out and have not been heard from since, and when their
        streams end. A worker with no turns makes no calls, but it does attach again."""

    def attach(self, call: Call) -> tuple[Attachment, Attachment | None]:
        """Returns the new attachment, and the one that it replaces."""
        request = call.request
        id = call.caller.own(request.worker_id)
        replaced = self.by_id.get(id)
        if replaced:
            self.detach(replaced.call)
        self.attachments += 1
        attachment = self.by_id[id] = Attachment(
            call,
            Worker(id, request.restores, request.steers, request.continues),
            request.agent,
            min(request.capacity or CAPACITY, MAX_CAPACITY),
            frozenset(request.projects) or call.caller.projects,
            self.attachments,
        )
        if not attachment.draining:
            self.by_agent.setdefault(request.agent, []).append(attachment)
        return attachment, replaced

    def detach(self, call: Call) -> None:
        id = call.caller.own(call.request.worker_id)
        attachment = self.by_id.get(id)
        if attachment and attachment.call is call:
            del self.by_id[id]
            self.silent.pop(attachment, None)
            if attachment.draining:
                return
            self.by_agent[attachment.agent].remove(attachment)
            if not self.by_agent[attachment.agent]:
                del self.by_agent[attachment.agent]

    def silence(self, worker: str, until: float) -> None:
        if attachment := self.by_id.get(worker):
            self.silent.setdefault(attachment, until)

    def hear(self, worker: str) -> bool:
        """Returns whether it was silent."""
        attachment = self.by_id.get(worker)
        return attachment is not None and self.silent.pop(attachment, None) is not None

    def next_due(self) -> float:
        return min(self.silent.values(), default=math.inf)

    def available(self, agent: str) -> list[Attachment]:
        """The workers that may be granted turns, each with its room counted."""
        workers = [one for one in self.by_agent.get(agent, ()) if one not in self.silent]
        for attachment in workers:
            attachment.free = attachment.capacity - self.loads.total[attachment.worker.id]
        return workers


def serving(workers: Iterable[Attachment], project: str) -> list[Attachment]:
    return [w for w in workers if w.free > 0 and w.serves(project)]


def served(workers: list[Attachment], projects: Collection[str]) -> Iterator[str]:
    """Those of the projects that any of the workers serves. It walks the shorter of the lists."""
    lists = [worker.projects for worker in workers if worker.projects is not None]
    if len(lists) < len(workers):
        return iter(projects)
    if sum(map(len, lists)) * _LONGEST_WALK >= len(projects):
        return (name for name in projects if any(name in names for names in lists))
    return (name for name in sorted(frozenset().union(*lists)) if name in projects)


def _rank(owner: TurnOwner, attachment: Attachment) -> tuple[int, bool, int]:
    id, lost_by = attachment.worker.id, owner.lost_by
    return -1 - lost_by.index(id) if id in lost_by else 0, id == owner.last_worker, attachment.free


class Match:
    """Chooses among one agent's workers, for one project in one batch."""

    def __init__(self, project: str, workers: list[Attachment], loads: Loads, effort: int) -> None:
        self.started = False
        self.postponed: Callable[[str], float]
        self._project, self._workers, self._loads, self._effort = project, workers, loads, effort
        self._with_room = serving(workers, project)
        self._chosen: Attachment | None = None
        self._is_stopped = False

    def begin(
        self, now: float, postponed: Callable[[str], float], spent: Callable[[], int]
    ) -> None:
        self._now, self.postponed, self._spent = now, postponed, spent
        self._effort += spent()

    def stop(self) -> None:
        """What it knows of the workers is out of date, so it must be asked for again."""
        self._is_stopped = self.started = True

    def park(self) -> None:
        """Keeps a slot for the grant that may be half made, while other projects are served."""
        if not self._is_stopped and self._chosen:
            self._loads.add(self._project, self._chosen.worker.id, 1)
        self.stop()

    def has_room(self) -> bool:
        return bool(self._with_room) and not self._is_stopped and self._spent() < self._effort

    def choose(self, owner: TurnOwner, since: float) -> Worker | float:
        """The session's last worker, which may still have its agent running; else the freest.

        Those that have just lost its turns come after all others, and the latest of them last.
        """
        with_room = self._with_room
        is_alone = len(with_room) == 1
        self._chosen = with_room[0] if is_alone else max(with_room, key=partial(_rank, owner))
        if self._chosen.worker.id in owner.lost_by and (until := self._awaits_offer(owner, since)):
            for one in with_room:
                one.passed_over = True
            return until
        return self._chosen.worker

    def granted(self) -> None:
        assert self._chosen
        self.started = True
        self._loads.add(self._project, self._chosen.worker.id, 1)
        self._chosen.free -= 1
        if not self._chosen.free:
            self._with_room.remove(self._chosen)

    def _awaits_offer(self, owner: TurnOwner, since: float) -> float:
        """Until when the session waits for a worker that has not lost its turns, or 0.

        In a cluster the nearest worker's offer comes first, and would otherwise always win.
        """
        due_since = max([since, *(work.not_before for work in owner.pending)])
        has_other = any(
            one.shared and one.serves(self._project) and one.worker.id not in owner.lost_by
            for one in self._workers
        )
        until = due_since + OFFER_SECONDS
        return until if has_other and due_since <= self._now < until else 0.0
