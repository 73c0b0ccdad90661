"""A project: its actors, and the batch that their commands fill."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from turnwire_actors.kernel.address import MESSAGE, Address
from turnwire_actors.kernel.batch import Batch
from turnwire_actors.kernel.ledger import Ledger
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.message import DUE_QUEUES, OPEN, SCHEDULED
from turnwire_actors.kernel.records import Counters, Records
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.scheduler import Scheduler
from turnwire_actors.kernel.shelf import Shelf
from turnwire_actors.kernel.timers import Timers
from turnwire_actors.peer_mailbox.outbox import Outbox
from turnwire_actors.peer_mailbox.receivers import Receivers
from turnwire_actors.seat import Marker, Seat
from turnwire_actors.session.state import Session
from turnwire_actors.supervisor.state import Supervisor
from turnwire_actors.supervisor.waits import Waits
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
    def __init__(self, name: str, shelf: Shelf, surroundings: Surroundings, now: float) -> None:
        self.name = name
        self.id_prefix = f"{name}:"
        self.shelf = shelf
        self.surroundings = surroundings
        self.limits = surroundings.limits
        self.now = now
        self.batch = Batch()
        self.records = Records(shelf, self.batch)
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
        self.ledger = Ledger(self)
        self.outbox = Outbox(self)
        self.seats: OrderedDict[str, Seat] = OrderedDict()
        self.marked: set[str] = set()
        """Sessions that a restart must look at. They stay in memory."""
        self.changed: dict[str, None] = {}
        """Sessions for which a turn may have become due in this batch."""

        # What follows is about connections and leases, and is never stored.
        self.ready: dict[str, OrderedDict[str, float]] = defaultdict(OrderedDict)
        """By agent ("" for plain mailboxes): sessions that may want a worker, and since when."""
        self.turns: dict[int, Seat] = {}
        self.slots: dict[str, set[int]] = {}
        """By worker: its turns that are not waiting."""
        self.job_leases: dict[int, float] = {}
        self.waits = Waits()
        self.receivers = Receivers()

    def next_number(self, count: int = 1) -> int:
        """Takes `count` numbers, and returns the first."""
        self.counters.number += count
        self.batch.changes += 1
        return self.counters.number - count + 1

    def take_slot(self, worker: str, turn: int) -> None:
        self.slots.setdefault(worker, set()).add(turn)

    def free_slot(self, worker: str, turn: int) -> None:
        if turns := self.slots.get(worker):
            turns.discard(turn)
            if not turns:
                del self.slots[worker]

    def id(self, number: int, sort: str = MESSAGE) -> str:
        return f"{self.name}:{sort}{number}" if number else ""

    def number_of(self, id: str, sort: str = MESSAGE) -> int:
        """0 if the id is not of this project and sort."""
        prefix, _, digits = id.rpartition(sort)
        is_number = digits.isdigit() and digits.isascii() and len(digits) <= 13 and digits[0] != "0"
        return int(digits) if is_number and prefix == self.id_prefix else 0

    def find(self, address: str) -> Seat | None:
        seat = self.seats.get(address)
        if seat or not self.is_local(address):
            return seat
        is_removed = (Session, address) in self.batch.records  # By this batch.
        if not is_removed and (seat := Seat.load(self.shelf, address)):
            self.seats[address] = seat
        return seat

    def seat(self, address: str) -> Seat:
        seat = self.seats.get(address) or self.find(address)
        assert seat, f"session {address} is gone"
        return seat

    def is_local(self, address: str) -> bool:
        return "@" not in address and address.partition("/")[0] == self.name

    def active(self) -> Iterator[Seat]:
        """Every session that has work, or anything that could become work, by address."""
        queues = self.ledger.queues
        with_mail = (
            to for to in queues.mailboxes if queues.depth(to, *DUE_QUEUES, SCHEDULED, OPEN)
        )
        names = sorted({*self.marked, *self.changed, *with_mail})
        return filter(None, map(self.find, names))

    def save(self, seat: Seat, state: Any) -> None:
        """Stores the state of one of a session's actors."""
        self.records.put(state)
        self.changed[seat.name] = None

    def announce(self, session: str, **event: Any) -> None:
        self.batch.events.append(pb.Event(session=session, **event))
        self.batch.changes += 1

    def drain(self) -> None:
        self.scheduler.drain(self)

    def run(self, command: Callable[..., T], *arguments: Any) -> T:
        """Runs a command, and every signal that it causes."""
        changes = self.batch.changes
        try:
            result = command(self, *arguments)
        except Refusal as refusal:
            if self.batch.changes != changes or self.scheduler.signals:
                raise AssertionError("a refusal came after a change") from refusal
            raise
        if self.scheduler.signals:
            self.scheduler.drain(self)
        return result

    def mark(self, seat: Seat) -> None:
        if seat.name not in self.marked and seat.needs_recovery:
            self.marked.add(seat.name)
            self.records.put(Marker(seat.name))

    def unmark(self, seat: Seat) -> None:
        if seat.name in self.marked and not seat.needs_recovery:
            self.marked.remove(seat.name)
            self.records.delete(Marker, seat.name)

    def seal(self) -> Batch:
        """Finishes the batch. The caller commits it, and then calls `committed`."""
        assert not self.changed, "changed sessions must be reviewed first"
        if self.batch.changes:
            self.counters.events += len(self.batch.events)
            self.records.put(self.counters)
            # A marker outlives its reason until the session leaves memory, to save writes.
            for name in self._surplus():
                self.unmark(self.seats[name])
        return self.batch

    def committed(self) -> None:
        self.ledger.committed()
        self.records.batch = self.batch = Batch()
        for name in self._surplus():
            seat = self.seats[name]
            if name in self.marked or name in self.receivers.by_session:
                self.seats.move_to_end(name)
            else:
                del self.seats[name]
                self.ledger.queues.cool(seat.name)

    def _surplus(self) -> list[str]:
        surplus = min(len(self.seats) - self.limits.resident_sessions, _EVICTIONS_PER_BATCH)
        return [name for _, name in zip(range(surplus), self.seats, strict=False)]
