"""A project: its actors, and the batch that their commands fill."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from turnwire_actors.kernel.address import MESSAGE, Address
from turnwire_actors.kernel.changes import Changes
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.reader import StoreReader
from turnwire_actors.kernel.records import Counters, Records
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.scheduler import Scheduler
from turnwire_actors.kernel.timers import Timers
from turnwire_actors.mail.message import DUE_QUEUES, OPEN, SCHEDULED
from turnwire_actors.mail.messages import Messages
from turnwire_actors.mail.outbox import Outbox
from turnwire_actors.peer_mailbox.state import Receivers
from turnwire_actors.session.state import Session
from turnwire_actors.session_actors import RecoveryMarker, SessionActors
from turnwire_actors.supervisor.state import Supervisor, Waits
from turnwire_api import v1 as pb

T = TypeVar("T")

_EVICTIONS_PER_BATCH = 2048


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What the server tells every project."""

    limits: Limits
    continuation: bool
    check_reachable: Callable[[Address], None]
    """Refuses an address outside the project that is known not to exist."""
    projects: Mapping[str, Project] = field(default_factory=dict)
    """Those in this node's memory."""
    restored_at: float = 0.0
    """When the store was last restored from a backup, or 0 if it never was."""


class Project:
    def __init__(
        self, name: str, reader: StoreReader, surroundings: Surroundings, now: float
    ) -> None:
        self.name = name
        self.id_prefix = f"{name}:"
        self.reader = reader
        self.surroundings = surroundings
        self.limits = surroundings.limits
        self.now = now
        self.changes = Changes()
        self.records = Records(reader, self.changes)
        self.timers = Timers()
        self.scheduler = Scheduler()
        self.send = self.scheduler.signals.append

        counters = self.records.get(Counters, "")
        self.founded = counters is not None
        """Whether anything of it has been committed."""
        self.counters = counters or Counters()
        # A project that the backup lacks may have been founded after it, so a new one skips too.
        self.counters.skip_lost_past(surroundings.restored_at)
        self.supervisor = self.records.get(Supervisor, "") or Supervisor()
        self.messages = Messages(self)
        self.outbox = Outbox(self)
        self.loaded: OrderedDict[str, SessionActors] = OrderedDict()
        self.to_recover: set[str] = set()
        """Sessions that a restart must look at. They stay in memory."""
        self.changed: dict[str, None] = {}
        """Sessions for which a turn may have become due in this batch."""

        # What follows is about connections and leases, and is never stored.
        self.ready: dict[str, OrderedDict[str, float]] = defaultdict(OrderedDict)
        """By agent ("" for plain mailboxes): sessions that may want a worker, and since when."""
        self.turns: dict[int, SessionActors] = {}
        self.slots: dict[str, set[int]] = {}
        """By worker: its turns that are not waiting."""
        self.job_leases: dict[int, float] = {}
        self.waits = Waits()
        self.receivers = Receivers()

    def next_number(self, count: int = 1) -> int:
        """Takes `count` numbers, and returns the first."""
        self.counters.number += count
        self.changes.count += 1
        return self.counters.number - count + 1

    def take_slot(self, worker: str, turn: int) -> None:
        self.slots.setdefault(worker, set()).add(turn)

    def free_slot(self, worker: str, turn: int) -> None:
        if turns := self.slots.get(worker):
            turns.discard(turn)
            if not turns:
                del self.slots[worker]

    def id(self, number: int, id_type: str = MESSAGE) -> str:
        return f"{self.name}:{id_type}{number}" if number else ""

    def number_of(self, id: str, id_type: str = MESSAGE) -> int:
        """0 if the id is not of this project and sort."""
        prefix, _, digits = id.rpartition(id_type)
        is_number = digits.isdigit() and digits.isascii() and len(digits) <= 13 and digits[0] != "0"
        return int(digits) if is_number and prefix == self.id_prefix else 0

    def find(self, address: str) -> SessionActors | None:
        actors = self.loaded.get(address)
        if actors or not self.is_local(address):
            return actors
        is_removed = (Session, address) in self.changes.records  # By this batch.
        if not is_removed and (actors := SessionActors.load(self.reader, address)):
            self.loaded[address] = actors
        return actors

    def actors(self, address: str) -> SessionActors:
        actors = self.loaded.get(address) or self.find(address)
        assert actors, f"session {address} is gone"
        return actors

    def is_local(self, address: str) -> bool:
        return "@" not in address and address.partition("/")[0] == self.name

    def active(self) -> Iterator[SessionActors]:
        """Every session that has work, or anything that could become work, by address."""
        queues = self.messages.queues
        with_mail = (
            to for to in queues.mailboxes if queues.depth(to, *DUE_QUEUES, SCHEDULED, OPEN)
        )
        names = sorted({*self.to_recover, *self.changed, *with_mail})
        return filter(None, map(self.find, names))

    def save(self, actors: SessionActors, state: Any) -> None:
        """Stores the state of one of a session's actors."""
        self.records.put(state)
        self.changed[actors.name] = None

    def announce(self, session: str, **event: Any) -> None:
        self.changes.events.append(pb.Event(session=session, **event))
        self.changes.count += 1

    def drain(self) -> None:
        self.scheduler.drain(self)

    def run(self, command: Callable[..., T], *arguments: Any) -> T:
        """Runs a command, and every signal that it causes."""
        changes = self.changes.count
        try:
            result = command(self, *arguments)
        except Refusal as refusal:
            if self.changes.count != changes or self.scheduler.signals:
                raise AssertionError("a refusal came after a change") from refusal
            raise
        if self.scheduler.signals:
            self.scheduler.drain(self)
        return result

    def mark_for_recovery(self, actors: SessionActors) -> None:
        if actors.name not in self.to_recover and actors.needs_recovery:
            self.to_recover.add(actors.name)
            self.records.put(RecoveryMarker(actors.name))

    def unmark_for_recovery(self, actors: SessionActors) -> None:
        if actors.name in self.to_recover and not actors.needs_recovery:
            self.to_recover.remove(actors.name)
            self.records.delete(RecoveryMarker, actors.name)

    def seal(self) -> Changes:
        """Finishes the batch. The caller commits it, and then calls `committed`."""
        assert not self.changed, "changed sessions must be reviewed first"
        if self.changes.count:
            self.counters.events += len(self.changes.events)
            self.records.put(self.counters)
            # A marker outlives its reason until the session leaves memory, to save writes.
            for name in self._surplus():
                self.unmark_for_recovery(self.loaded[name])
        return self.changes

    def committed(self) -> None:
        self.messages.committed()
        self.records.changes = self.changes = Changes()
        for name in self._surplus():
            actors = self.loaded[name]
            if name in self.to_recover or name in self.receivers.by_session:
                self.loaded.move_to_end(name)
            else:
                del self.loaded[name]
                self.messages.queues.cool(actors.name)

    def _surplus(self) -> list[str]:
        surplus = min(len(self.loaded) - self.limits.resident_sessions, _EVICTIONS_PER_BATCH)
        return [name for _, name in zip(range(surplus), self.loaded, strict=False)]
