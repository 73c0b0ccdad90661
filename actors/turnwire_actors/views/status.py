"""What the server may know of a project at any moment, without a query."""

from collections.abc import KeysView, Mapping

from turnwire_actors.context import Context
from turnwire_actors.kernel.changes import Changes
from turnwire_actors.mail.message import Message
from turnwire_actors.supervisor.queries import room_in_project
from turnwire_api import v1 as pb


class Status:
    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def founded(self) -> bool:
        return self._context.founded

    @property
    def is_moving_times(self) -> bool:
        """If so, this batch can only be reviewed and sealed, and the next must follow at once."""
        return self._context.moving is not None

    @property
    def now(self) -> float:
        return self._context.now

    @property
    def changes(self) -> Changes[Message]:
        """Those of the batch under way."""
        return self._context.changes

    @property
    def event_sequence(self) -> int:
        return self._context.counters.events

    @property
    def effort(self) -> int:
        """Rises with all the work that the project does, by about one for 15 microseconds."""
        return self._context.effort + self._context.changes.count

    def has_local_parcels(self) -> bool:
        return any("@" not in destination for destination, _ in self._context.outbox.lanes)

    def wanted_agents(self) -> list[str]:
        context = self._context
        return [
            agent
            for agent, sessions in context.ready.items()
            if agent and sessions and room_in_project(context, agent)
        ]

    def demand(self, agent: str) -> int:
        """How many sessions may want a worker for this agent."""
        wanting = len(self._context.ready.get(agent, ()))
        return int(min(wanting, room_in_project(self._context, agent)))

    def running(self) -> Mapping[str, int]:
        """By agent: how many of its turns here are not waiting."""
        return self._context.leases.running

    def load(self, worker: str) -> int:
        """How many of the worker's slots its turns here take."""
        return len(self._context.leases.slots.get(worker, ()))

    def workers(self) -> KeysView[str]:
        """Those that have a live turn here."""
        return self._context.leases.by_worker.keys()

    def agents_and_workers(self) -> int:
        """How many there are to walk, for `wanted_agents`, `running` and `load`."""
        context = self._context
        return len(context.ready) + len(context.leases.running) + len(context.leases.by_worker)

    def live_turns(self) -> int:
        return len(self._context.leases.turns)

    def is_loaded(self, session: str) -> bool:
        return session in self._context.loaded

    def has_parcels(self, destination: str, lane: pb.Lane) -> bool:
        return (destination, lane) in self._context.outbox.lanes

    def may_wait_abroad(self) -> bool:
        return self._context.outbox.used
