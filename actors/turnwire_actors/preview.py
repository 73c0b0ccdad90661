"""What a restart would start, as a rehearsal of it shows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, MutableSequence
from itertools import islice
from typing import TypeVar

from turnwire_actors.due import due
from turnwire_actors.kernel.address import parse_id
from turnwire_actors.kernel.message import REQUEST_QUEUES, RESULTS
from turnwire_actors.project import Project
from turnwire_actors.rehearsal import MAX_PARCELS, Rehearsal
from turnwire_actors.seat import Seat
from turnwire_actors.supervisor.continuation import continuation
from turnwire_actors.supervisor.holds import holds_back, holds_in_force, holds_on
from turnwire_actors.supervisor.state import Hold
from turnwire_actors.views import items
from turnwire_actors.views.holds import hold_view
from turnwire_actors.views.items import MAX_ITEMS
from turnwire_actors.views.times import timestamp
from turnwire_api import __version__
from turnwire_api import v1 as pb

T = TypeVar("T")

_QUEUED_KINDS = (pb.ITEM_KIND_RETRY, pb.ITEM_KIND_SELF, pb.ITEM_KIND_REPORT)


def preview(project: Project, session: Seat | None) -> pb.Recovery:
    return describe(Rehearsal(project), session.name if session else "")


def describe(rehearsal: Rehearsal, session: str) -> pb.Recovery:
    """For one session with its descendants, or with "" the whole project. It ends the rehearsal."""
    project, copy = rehearsal.original, rehearsal.copy
    root = copy.seat(session) if session else None
    setting = continuation(copy, root.session.agent if root else "")
    recovery = pb.Recovery(
        evaluated_at=timestamp(project.now),
        event_sequence=project.counters.events,
        server_version=__version__,
        continuation=pb.Continuation(enabled=setting.enabled, source=setting.source),
        holds=(hold_view(project.name, hold) for hold in _holds_within(copy, session)),
    )
    seats = _in_scope(copy, session)
    interrupted = [
        item
        for seat in _in_scope(project, session)
        for item in items.candidates(project, seat, interrupted=True)
    ]
    _list(copy, seats, interrupted, recovery)

    first_turns = _first_turns(copy, seats)
    rehearsal.lose_every_worker()
    first_turns = _first_turns(copy, _in_scope(copy, session)) | first_turns
    _extend(recovery, "turns", recovery.turns, (first_turns[name] for name in sorted(first_turns)))
    recovery.would_start_turn_on_restart = bool(first_turns)
    recovery.errors.extend(_unfollowed(rehearsal, session))
    _drop_rehearsed_ids(recovery, project.counters.number)
    recovery.complete = not recovery.errors
    return recovery


def _holds_within(project: Project, session: str) -> list[Hold]:
    if not session:
        return holds_in_force(project, None)
    holds = {h.mark: h for seat in _in_scope(project, session) for h in holds_on(project, seat)}
    return [holds[mark] for mark in sorted(holds)]


def _in_scope(project: Project, session: str) -> list[Seat]:
    if not session:
        return list(project.active())
    below = (seat for seat in project.active() if session in seat.session.ancestors)
    return [*filter(None, [project.find(session)]), *below]


def _list(
    copy: Project, seats: list[Seat], interrupted: list[pb.Item], recovery: pb.Recovery
) -> None:
    work = [*interrupted, *(item for seat in seats for item in items.pending_items(copy, seat))]
    held_seats = [seat for seat in seats if holds_back(copy, seat, 0)]

    def ready(*kinds: pb.ItemKind) -> Iterator[pb.Item]:
        return (item for item in work if item.kind in kinds and not item.deferred)

    def mail(among: list[Seat], *places: int) -> Iterator[pb.Item]:
        return (item for seat in among for item in items.mail_items(copy, seat, places))

    resumed = recovery.continuation
    lists: list[tuple[str, MutableSequence[pb.Item], Iterable[pb.Item]]] = [
        ("offers", recovery.offers, mail(seats, RESULTS)),
        ("queued", recovery.queued, ready(*_QUEUED_KINDS)),
        ("queued", recovery.queued, mail(seats, *REQUEST_QUEUES)),
        ("deferred", recovery.deferred, (item for item in work if item.deferred)),
        ("timers", recovery.timers, ready(pb.ITEM_KIND_TIMER)),
        ("timers", recovery.timers, (i for s in seats for i in items.future_items(copy, s))),
        ("held", recovery.held, (item for item in work if item.held)),
        ("held", recovery.held, mail(held_seats, RESULTS, *REQUEST_QUEUES)),
        ("prepared", resumed.prepared, ready(pb.ITEM_KIND_CONTINUATION)),
        ("candidates", resumed.candidates, (i for s in seats for i in items.candidates(copy, s))),
    ]
    for name, out, more in lists:
        _extend(recovery, name, out, more)
    children = (child for seat in seats for child in items.delegations(copy, seat))
    _extend(recovery, "children", recovery.children, children)
    recovery.errors.extend(error for seat in seats for error in items.unexamined(copy, seat))
    resumed.candidate_turn_id = next((item.turn_id for item in resumed.candidates), "")


def _extend(recovery: pb.Recovery, name: str, out: MutableSequence[T], more: Iterable[T]) -> None:
    rest = iter(more)
    out.extend(islice(rest, MAX_ITEMS - len(out)))
    error = f"`{name}` lists only its first {MAX_ITEMS}"
    if next(rest, None) is not None and error not in recovery.errors:
        recovery.errors.append(error)


def _first_turns(copy: Project, seats: list[Seat]) -> dict[str, pb.PredictedTurn]:
    turns = {}
    for seat in seats:
        if found := due(copy, seat, math.inf):  # A backoff only delays a turn.
            scope = found.results[0].terms.scope if found.results else 0
            woken = scope if copy.ledger.is_open(scope) else 0
            asked = found.request.number if found.request else woken
            request = found.work.request if found.work else asked
            turns[seat.name] = pb.PredictedTurn(
                session=seat.name, trigger=found.trigger, message_id=copy.id(request)
            )
    return turns


def _drop_rehearsed_ids(recovery: pb.Recovery, latest: int) -> None:
    """What only the rehearsal has numbered may get another number, and its id name another."""
    listed = [*recovery.offers, *recovery.queued, *recovery.timers, *recovery.held]
    for item in listed:
        if parse_id(item.id)[2] > latest:
            item.id = ""
    named: list[pb.Item | pb.PredictedTurn] = [*listed, *recovery.turns]
    for entry in named:
        if parse_id(entry.message_id)[2] > latest:
            entry.message_id = ""


def _unfollowed(rehearsal: Rehearsal, session: str) -> Iterator[str]:
    """Parcels that may start turns where the rehearsal does not reach."""
    copy = rehearsal.copy
    for source, to in rehearsal.cut_lanes():
        yield f"only the first {MAX_PARCELS} parcels from {source} for {to} were followed"
    waiting: dict[str, int] = {}
    for (to, lane), parcels in copy.outbox.lanes.items():
        for parcel in parcels.values():
            message = copy.ledger.find(parcel.message)
            if message and (lane == pb.LANE_AMBIENT or message.ended_at):
                continue
            sender = message.sender if message else _sender_of(parcel.content)
            seat = copy.find(sender)
            if not session or (seat and session in (seat.name, *seat.session.ancestors)):
                waiting[to] = waiting.get(to, 0) + 1
    for to, count in sorted(waiting.items()):
        yield f"the outbox of {copy.name} has {count} for {to}, and what that starts is not known"


def _sender_of(content: bytes) -> str:
    parcel = pb.Parcel.FromString(content)
    return parcel.cancel.sender or parcel.milestone.child
