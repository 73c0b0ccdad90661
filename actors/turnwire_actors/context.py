"""All that a command or handler may touch: one project's state, and its pending changes.

Every actor can read all of it. Each changes only its own part, and asks for any other change with
`context.send(signal)`. The simulator checks that.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeAlias

from google.protobuf.message import Message as Proto

from turnwire_actors.kernel.address import Address
from turnwire_actors.kernel.base import Kernel
from turnwire_actors.kernel.entries import Followers
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.reader import Record, StoreReader
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.mail.base import MailKernel
from turnwire_actors.mail.message import DUE_QUEUES, OPEN, SCHEDULED, Message
from turnwire_actors.peer_mailbox.state import Receivers
from turnwire_actors.session.state import Session, Sweep
from turnwire_actors.session_actors import RecoveryMarker, SessionActors
from turnwire_actors.supervisor.state import Holds, Supervisor, Waits
from turnwire_actors.turn_owner.state import Leases

_LOAD_EFFORT = 8


class Door(Protocol):
    """A `Project`, as far as a dry restart needs one."""

    def apply(self, command: Callable[..., Any], /, *arguments: Any) -> Any: ...
    def look(self, query: "Callable[[Context], Any]") -> Any: ...
    def tick(self) -> bool: ...
    def review(self, between: Callable[[], None] = ...) -> None: ...
    def advance(self) -> None: ...
    def reopen(
        self,
        name: str,
        reader: StoreReader[Message],
        around: "Surroundings",
        now: float,
        load: "Action",
    ) -> Self: ...


def _no_calendar(cron: str, timezone: str, after: float) -> float:
    raise AssertionError("the engine gives every project its calendar")


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What the server tells every project."""

    limits: Limits
    continuation: bool
    check_reachable: Callable[[Address], StoreReader[Message] | None]
    """Refuses an unknown link. For an unknown session elsewhere, gives its project's reader."""
    projects: Mapping[str, Door] = field(default_factory=dict)
    """Those in this node's memory."""
    with_parcels: Collection[str] = ()
    """Those of them that may have parcels for a project of this server."""
    restored_at: float = 0.0
    """When the store was last restored from a backup, or 0 if it never was."""
    running_elsewhere: Callable[[str, str], int] = lambda project, agent: 0
    """How many turns of an agent run in this node's other projects."""
    next_tick: Callable[[str, str, float], float] = _no_calendar
    """For a cron expression and a time zone: the first tick after a time. It may refuse."""


class Context(MailKernel):
    __slots__ = (
        "changed", "confirmations", "door", "followers", "holds", "leases", "loaded", "moving",
        "on_load", "questions", "ready", "receivers", "supervisor", "surroundings", "sweeps",
        "to_recover", "waits",
    )  # fmt: skip

    def __init__(
        self, door: Door, name: str, reader: StoreReader[Message], around: Surroundings, now: float
    ) -> None:
        super().__init__(name, reader, around.limits, now)
        self.door, self.surroundings = door, around
        # A project that the backup lacks may have been founded after it, so a new one skips too.
        self.counters.skip_lost_past(around.restored_at)

        self.loaded: OrderedDict[str, SessionActors] = OrderedDict()
        """The sessions in memory. Reach them through `find`, which loads the others."""
        self.on_load: Callable[[SessionActors], None] = lambda actors: None
        self.to_recover: dict[str, None] = {}
        """Sessions that a restart must look at. They stay in memory."""
        self.changed: dict[str, None] = {}
        """Sessions for which a turn may have become due. The project reviews them."""
        self.ready: dict[str, OrderedDict[str, float]] = defaultdict(OrderedDict)
        """By agent ("" for plain mailboxes): sessions that may want a worker, and since when."""
        self.moving: Steps[None] | None = None
        """What is left of moving the stored times, after the clock was set back."""

        # The actors' state for the whole project. Only the first two are stored.
        self.supervisor = self.records.get(Supervisor, "") or Supervisor()
        self.holds = Holds()
        self.confirmations: dict[str, list[int]] = {}
        """The open ones, in order, under each session of their paths and under no name."""
        self.questions: dict[str, list[int]] = {}
        """The same for the open questions."""
        self.waits = Waits()
        self.leases = Leases()
        self.receivers = Receivers()
        self.messages.packed.on_unpack = self.receivers.lease_unpacked
        self.followers = Followers()
        self.sweeps: dict[str, Sweep] = {}
        """Those of the deletions under way, by the key of each one's result."""

    def close(self) -> None:
        """Lets go of all its parts, which refer back to it."""
        for name in (*Kernel.__slots__, *MailKernel.__slots__, *Context.__slots__):
            delattr(self, name)

    def find(self, address: str) -> SessionActors | None:
        actors = self.loaded.get(address)
        if actors or not self.is_local(address):
            return actors
        self.load([address])
        return self.loaded.get(address)

    def load(self, names: list[str]) -> None:
        """Brings local sessions into memory with one read, which spares a remote store's trips."""
        absent = [name for name in names if name not in self.loaded]
        self.effort += _LOAD_EFFORT * len(absent)
        # One that this batch has written, and that is not in memory, has been removed.
        if absent := [name for name in absent if (Session, name) not in self.changes.records]:
            for actors in SessionActors.load(self.reader, *absent):
                if self.loaded.setdefault(actors.name, actors) is actors:
                    self.on_load(actors)

    def actors(self, address: str) -> SessionActors:
        """The actors of a session that is known to exist."""
        actors = self.loaded.get(address) or self.find(address)
        assert actors, f"session {address} is gone"
        return actors

    def is_active(self, name: str) -> bool:
        """Whether a session has work, or anything that could become work."""
        has_mail = self.messages.queues.depth(name, *DUE_QUEUES, SCHEDULED, OPEN)
        return bool(has_mail or name in self.to_recover or name in self.changed)

    def save(self, state: Record) -> None:
        """Stores the state of one of a session's actors."""
        self.records.put(state)
        self.changed[state.key] = None
        self.receivers.sole.pop(state.key, None)

    def mark_for_recovery(self, actors: SessionActors) -> None:
        if actors.name not in self.to_recover and actors.needs_recovery:
            self.to_recover[actors.name] = None
            self.records.put(RecoveryMarker(actors.name))

    def unmark_for_recovery(self, actors: SessionActors) -> None:
        if actors.name in self.to_recover and not actors.needs_recovery:
            del self.to_recover[actors.name]
            self.records.delete(RecoveryMarker, actors.name)


Handlers: TypeAlias = dict[type[Proto], Callable[[Context, Any], None]]
"""An actor's table: the function that handles each signal that it takes."""

Action: TypeAlias = Callable[[Context], Any]
"""A command with its arguments bound, which the server gives a project of its own accord."""
