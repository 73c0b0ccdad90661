"""A restart, acted out on copies of projects that are never committed.

The copies read a snapshot of the store, so the server goes on meanwhile. A copy recovers each
session when it first reads it, and so a dry restart of one tree costs what that tree does.
"""

from collections.abc import Callable, Iterator, Sized
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Self

from turnwire_actors.context import Context
from turnwire_actors.crossing import arrivals, departures
from turnwire_actors.kernel.caller import SERVER
from turnwire_actors.kernel.reader import StoreReader
from turnwire_actors.kernel.steps import MORE, Rest, Steps
from turnwire_actors.mail.message import IN_HAND, Message
from turnwire_actors.mail.outbox import Parcel
from turnwire_actors.session.sent_requests import index_sent
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.holds import apply_globals, load_holds, note_restart
from turnwire_actors.supervisor.state import Holds
from turnwire_actors.supervisor.timers import watch_timers
from turnwire_actors.turn_owner.leases import expire_leases, prepare_continuation, resume
from turnwire_actors.views.items import candidates
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

MAX_PARCELS = 1000
"""Of each lane of an outbox."""


class _Memory(NamedTuple):
    """What is quicker to take from a live project than from its store."""

    parcels: list[Parcel]
    cut_lanes: list[tuple[str, pb.Lane]]
    holds: Holds

    @classmethod
    def of(cls, context: Context) -> Self:
        lanes, holds = context.outbox.lanes, context.holds
        return cls(
            [parcel for lane in lanes.values() for parcel in islice(lane.values(), MAX_PARCELS)],
            [lane for lane, parcels in lanes.items() if len(parcels) > MAX_PARCELS],
            Holds(holds.in_force.copy(), holds.exceptions.copy()),
        )


class DryRestart:
    """One project after a graceful stop and a start, with the parcels that then come and go."""

    def __init__(self, context: Context, *, whole: bool) -> None:
        """Call it at the moment of the snapshot, with no intent unfinished."""
        self.name, self.now, self.counters = context.name, context.now, replace(context.counters)
        self.interrupted: dict[str, list[pb.Item]] = {}
        """By session: what an earlier restart is about to continue."""
        self._door, self._around = context.door, context.surroundings
        self._busy = [*context.to_recover, *context.messages.queues.mailboxes] if whole else []
        self._memories = {self.name: _Memory.of(context)}
        projects = self._around.projects
        for name in self._around.with_parcels:
            if name != self.name and name in projects:
                other: Context = projects[name].look(_itself)
                # A cancel can be passed on, so it may get here from anywhere.
                if any(
                    to == self.name or (lane == pb.LANE_RESPONSE and to in projects)
                    for to, lane in other.outbox.lanes
                ):
                    self._memories[name] = _Memory.of(other)
        self._copies: dict[str, Context] = {}

    def run(self, reader_of: Callable[[str], StoreReader[Message]]) -> Context:
        """Returns the copy of this project."""
        self._reader_of = reader_of
        for name in self._memories:
            self._copy(name)
        copy = self._copies[self.name]
        for name in self._busy:
            copy.reader.pause()
            copy.find(name)
            copy.door.review()
        self.settle()
        return copy

    def close(self) -> None:
        """Frees the copies in slices. Each is a cycle, which would be freed all at once."""
        for copy in self._copies.values():
            changes, messages = copy.changes, copy.messages
            for many in (changes.events, changes.entries, messages.queues.borrowed):
                _empty(copy, many, many.pop)
            tables: list[dict[Any, Any]] = [changes.records, changes.messages, messages.resident]
            for table in (*tables, messages.queues.mailboxes, copy.loaded, *copy.ready.values()):
                _empty(copy, table, table.popitem)
            copy.close()

    def lose_every_worker(self) -> None:
        for copy in self._copies.values():
            expire_leases(copy)
        self.settle()

    def cut_lanes(self) -> Iterator[tuple[str, str]]:
        """The source and destination of each lane to or from here that was too long to follow."""
        for name, memory in self._memories.items():
            for to, lane in memory.cut_lanes:
                if to == self.name or (name == self.name and lane != pb.LANE_AMBIENT):
                    yield name, to

    def settle(self) -> None:
        moved = True
        while moved:
            moved = False
            for source in list(self._copies.values()):
                while source.door.tick() or source.intents.pending or source.changed:
                    _advance(source)
                    source.door.review(source.reader.pause)
                for to, lane in list(source.outbox.lanes):
                    if to == self.name or to in self._around.projects:
                        moved |= _carry(source, self._copy(to), lane)

    def _copy(self, name: str) -> Context:
        if name not in self._copies:
            # Only the first message of a queue decides anything.
            around = replace(self._around, limits=replace(self._around.limits, resident_messages=1))
            self._door.reopen(name, self._reader_of(name), around, self.now, self._load)
        return self._copies[name]

    def _load(self, copy: Context) -> None:
        self._copies[copy.name] = copy
        if memory := self._memories.get(copy.name):
            copy.holds = memory.holds
            copy.outbox.load(memory.parcels)
        else:
            load_holds(copy)
        if copy.founded:
            note_restart(copy)
        for number, due in copy.reader.due_times(self.now):
            copy.timers.set((signals.MessageDue, number), due)
        copy.on_load = partial(self._recover, copy)

    def _recover(self, copy: Context, actors: SessionActors) -> None:
        """Messages in hand are left out, and read when something asks for one."""
        count = copy.changes.count
        for tally in copy.reader.tallies(actors.name):
            if tally.queue != IN_HAND:
                copy.messages.queues.count(tally)
        index_sent(copy, actors)
        if copy.name == self.name and (found := list(candidates(copy, actors, interrupted=True))):
            self.interrupted[actors.name] = found
        resume(copy, actors, restart=True)
        watch_timers(copy, actors)
        if turn := actors.owner.turn:
            prepare_continuation(copy, actors, turn)
        copy.changed[actors.name] = None
        # These changes are the restart's. The parcel that made it load may still be refused.
        copy.effort += copy.changes.count - count
        copy.changes.count = count


def without_intents(context: Context) -> Steps[None]:
    """A restart would finish every long command first, so a dry one waits for them."""
    while context.intents.pending:
        yield MORE


def _empty(copy: Context, many: Sized, pop: Callable[[], object]) -> None:
    while many:
        copy.reader.pause()
        for _ in range(min(len(many), 8)):
            pop()


def _itself(context: Context) -> Context:
    return context


def _carry(source: Context, destination: Context, lane: pb.Lane) -> bool:
    packed, request = departures.pack(source, destination.name, lane)
    if packed:
        if source.supervisor.globals:  # These parcels may be creating the destination.
            apply_globals(destination, source.supervisor.globals)
        response = _finish(destination, arrivals.forward, SERVER, request)
        _finish(source, departures.forwarded, packed, response)
    return bool(packed)


def _advance(copy: Context) -> None:
    """Does a slice, and then pauses once for each item in it."""
    before = copy.changes.count
    copy.door.advance()
    for _ in range(1 + copy.changes.count - before):
        copy.reader.pause()


def _finish(copy: Context, command: Callable[..., Any], *arguments: object) -> Any:
    result = copy.door.apply(command, *arguments)
    while isinstance(result, Rest):
        _advance(copy)
        result = copy.door.apply(result)
    return result
