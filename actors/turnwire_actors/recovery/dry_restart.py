"""A restart, acted out on copies of projects that are never committed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, cast

from turnwire_actors.context import Context
from turnwire_actors.crossing import arrivals, departures
from turnwire_actors.kernel.caller import SERVER
from turnwire_actors.kernel.reader import Record, StoreReader, Tally
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.outbox import Parcel
from turnwire_actors.session_actors import RecoveryMarker
from turnwire_actors.supervisor.holds import apply_globals
from turnwire_actors.turn_owner.leases import expire_leases, prepare_to_stop
from turnwire_api import v1 as pb

MAX_PARCELS = 1000
"""Of each lane of an outbox."""


class DryRestart:
    """One project after a graceful stop and a start, with the parcels that then come and go."""

    def __init__(self, context: Context) -> None:
        self.original = context
        projects = context.surroundings.projects.items()
        self._originals: dict[str, Context] = {name: door.apply(_itself) for name, door in projects}
        self._originals[context.name] = context
        self._copies: dict[str, Context] = {}
        self.copy = self._restart(context.name)
        for other in self._originals.values():
            # A cancel can be passed on, so it may get here from anywhere.
            if any(
                to == context.name or (lane == pb.LANE_RESPONSE and to in self._originals)
                for to, lane in other.outbox.lanes
            ):
                self._restart(other.name)
        self._settle()

    def lose_every_worker(self) -> None:
        for copy in self._copies.values():
            expire_leases(copy)
        self._settle()

    def cut_lanes(self) -> Iterator[tuple[str, str]]:
        """The source and destination of each lane to or from here that was too long to follow."""
        here = self.original.name
        for name in self._copies:
            for (to, lane), waiting in self._originals[name].outbox.lanes.items():
                matters = to == here or (name == here and lane != pb.LANE_AMBIENT)
                if matters and len(waiting) > MAX_PARCELS:
                    yield name, to

    def _restart(self, name: str) -> Context:
        if name not in self._copies:
            original = self._originals[name]
            # Only the first message of a queue decides anything.
            limits = replace(original.limits, resident_messages=1)
            surroundings = replace(original.surroundings, limits=limits)
            reader = cast(StoreReader[Message], _CountedReader(original, self.original.now))
            door = original.door.reopen(reader, surroundings, self.original.now)
            copy = self._copies[name] = door.apply(_itself)
            prepare_to_stop(copy)
            _run_timers(copy)
        return self._copies[name]

    def _settle(self) -> None:
        moved = True
        while moved:
            moved = False
            for source in list(self._copies.values()):
                _run_timers(source)
                for to, lane in list(source.outbox.lanes):
                    if to in self._originals:
                        moved |= _carry(source, self._restart(to), lane)


def _itself(context: Context) -> Context:
    return context


def _run_timers(copy: Context) -> None:
    while copy.door.tick():
        pass
    copy.door.review()


def _carry(source: Context, destination: Context, lane: pb.Lane) -> bool:
    packed, request = departures.pack(source, destination.name, lane)
    if packed:
        if source.supervisor.globals:  # A project that these parcels found has none yet.
            apply_globals(destination, source.supervisor.globals)
        response = destination.door.apply(arrivals.forward, SERVER, request)
        source.door.apply(departures.forwarded, packed, response)
    return bool(packed)


class _CountedReader:
    """A project's shelf. What would take a pass over its backlog comes from memory instead."""

    def __init__(self, original: Context, now: float) -> None:
        self._original = original
        self._now = now

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original.reader, name)

    def tallies(self) -> Iterable[Tally]:
        """Messages in hand are left out, and read when something asks for one."""
        return (
            Tally(to, place, pb.KIND_UNSPECIFIED, queue.state, queue.depth, 0.0)
            for to, queues in self._original.messages.queues.mailboxes.items()
            for place, queue in enumerate(queues)
            if queue and queue.depth
        )

    def in_hand_in_bundles(self) -> tuple[()]:
        return ()

    def due_times(self) -> Iterable[tuple[int, float]]:
        original = self._original
        return original.reader.due_times() if original.timers.next_due() <= self._now else ()

    def page(self, record_type: type[Record], after: str, limit: int) -> list[Record]:
        original = self._original
        if record_type not in (Parcel, RecoveryMarker):
            return original.reader.page(record_type, after, limit)
        if after:
            return []
        if record_type is RecoveryMarker:
            return [
                RecoveryMarker(name)
                for name in original.to_recover
                if original.actors(name).needs_recovery
            ]
        lanes = original.outbox.lanes.values()
        return [parcel for lane in lanes for parcel in islice(lane.values(), MAX_PARCELS)]
