"""The attached workers, and which of them gets a turn."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from turnwire_actors.project import Project
from turnwire_actors.turn_owner.state import Worker
from turnwire_services.engine.call import Call

CAPACITY, MAX_CAPACITY = 16, 10_000


@dataclass(slots=True, eq=False)
class Attachment:
    call: Call
    worker: Worker
    agent: str
    capacity: int
    projects: frozenset[str] | None
    busy_in: set[str] = field(default_factory=set)
    """Projects where it may have turns. Its load is counted from them, so it cannot drift."""
    free: int = 0


class Roster:
    def __init__(self) -> None:
        self.by_id: dict[str, Attachment] = {}
        self.by_agent: dict[str, list[Attachment]] = {}

    def attach(self, call: Call) -> tuple[Attachment, Attachment | None]:
        """Returns the new attachment, and the one that it replaces."""
        request = call.request
        id = call.caller.own(request.worker_id)
        replaced = self.by_id.get(id)
        if replaced:
            self.detach(replaced.call)
        attachment = self.by_id[id] = Attachment(
            call,
            Worker(id, request.restores, request.steers, request.continues),
            request.agent,
            min(request.capacity or CAPACITY, MAX_CAPACITY),
            frozenset(request.projects) or call.caller.projects,
        )
        self.by_agent.setdefault(request.agent, []).append(attachment)
        return attachment, replaced

    def detach(self, call: Call) -> None:
        id = call.caller.own(call.request.worker_id)
        attachment = self.by_id.get(id)
        if attachment and attachment.call is call:
            del self.by_id[id]
            self.by_agent[attachment.agent].remove(attachment)
            if not self.by_agent[attachment.agent]:
                del self.by_agent[attachment.agent]

    def with_room(self, agent: str, projects: Mapping[str, Project]) -> list[Attachment]:
        for attachment in self.by_agent.get(agent, ()):
            id = attachment.worker.id
            loads = (
                len(projects[n].slots.get(id, ())) for n in attachment.busy_in if n in projects
            )
            attachment.free = attachment.capacity - sum(loads)
        return [attachment for attachment in self.by_agent.get(agent, ()) if attachment.free > 0]


def serving(workers: Iterable[Attachment], project: str) -> list[Attachment]:
    return [w for w in workers if w.free > 0 and (w.projects is None or project in w.projects)]


def choose(workers: list[Attachment], last: str) -> Attachment:
    """The session's last worker, which may still have its agent running; else the freest."""
    if len(workers) == 1:
        return workers[0]
    return max(workers, key=lambda attachment: (attachment.worker.id == last, attachment.free))
