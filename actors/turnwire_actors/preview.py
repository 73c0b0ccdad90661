"""What a restart would start: recovery, applied to a copy that is never committed."""

from __future__ import annotations

import math
from collections.abc import Iterable, MutableSequence
from itertools import islice
from typing import TypeVar

from turnwire_actors.due import due
from turnwire_actors.project import Project
from turnwire_actors.recovery import fire_timer, recover
from turnwire_actors.seat import Seat
from turnwire_actors.supervisor.continuation import continuation
from turnwire_actors.supervisor.holds import holds_on
from turnwire_actors.turn_owner.admission import review
from turnwire_actors.views.holds import hold_view
from turnwire_actors.views.items import candidates, delegations, future_items, waiting_items
from turnwire_actors.views.times import timestamp
from turnwire_api import __version__
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

T = TypeVar("T")

MAX_ITEMS = 1000
"""For each list. A list that is cut short says so in `errors`."""


def preview(project: Project, session: Seat | None) -> pb.Recovery:
    """For one session with its descendants, or for the whole project."""
    copy = Project(project.name, project.shelf, project.surroundings, project.now)
    recover(copy, restart=True)
    while fire_timer(copy):
        pass
    review(copy)

    def in_scope(of: Project) -> list[Seat]:
        if session is None:
            return list(of.active())
        below = (seat for seat in of.active() if session.name in seat.session.ancestors)
        return [of.seat(session.name), *below]

    setting = continuation(project, session.session.agent if session else "")
    holds = holds_on(project, session) if session else project.supervisor.holds.values()
    recovery = pb.Recovery(
        evaluated_at=timestamp(project.now),
        event_sequence=project.counters.events,
        server_version=__version__,
        continuation=pb.Continuation(enabled=setting.enabled, source=setting.source),
        holds=(hold_view(project.name, hold) for hold in holds),
    )
    for seat in in_scope(copy):
        _list(copy, seat, recovery)
    for seat in in_scope(project):
        prepared = candidates(project, seat, interrupted=True)
        _extend(recovery, "continuation.prepared", recovery.continuation.prepared, prepared)

    first_turns = _first_turns(copy, in_scope(copy))
    _lose_every_worker(copy)
    first_turns = _first_turns(copy, in_scope(copy)) | first_turns
    _extend(recovery, "turns", recovery.turns, (first_turns[name] for name in sorted(first_turns)))
    recovery.would_start_turn_on_restart = bool(first_turns)
    if recovery.continuation.candidates:
        recovery.continuation.candidate_turn_id = recovery.continuation.candidates[0].turn_id
    recovery.complete = not recovery.errors
    return recovery


def _list(copy: Project, seat: Seat, recovery: pb.Recovery) -> None:
    lists: dict[str, MutableSequence[pb.Item]] = {
        "offers": recovery.offers,
        "queued": recovery.queued,
        "deferred": recovery.deferred,
        "timers": recovery.timers,
        "held": recovery.held,
        "continuation.prepared": recovery.continuation.prepared,
    }
    by_kind = {
        pb.ITEM_KIND_OFFER: "offers",
        pb.ITEM_KIND_TIMER: "timers",
        pb.ITEM_KIND_CONTINUATION: "continuation.prepared",
    }
    for count, item in enumerate(waiting_items(copy, seat)):
        if count == 2 * MAX_ITEMS:
            recovery.errors.append(f"only the first {count} items of {seat.name} are listed")
            break
        name = "deferred" if item.deferred else by_kind.get(item.kind, "queued")
        for listed in (name, "held") if item.held else (name,):
            _extend(recovery, listed, lists[listed], [item])
    _extend(recovery, "timers", recovery.timers, future_items(copy, seat))
    _extend(recovery, "children", recovery.children, delegations(copy, seat))
    found = candidates(copy, seat)
    _extend(recovery, "continuation.candidates", recovery.continuation.candidates, found)


def _extend(recovery: pb.Recovery, name: str, out: MutableSequence[T], more: Iterable[T]) -> None:
    rest = iter(more)
    out.extend(islice(rest, MAX_ITEMS - len(out)))
    error = f"{name} lists only its first {MAX_ITEMS}"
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


def _lose_every_worker(copy: Project) -> None:
    for seat in copy.turns.values():
        assert seat.owner.turn
        seat.owner.turn.lease_until = copy.now
        copy.timers.set((signals.LeaseDue, seat.name, seat.owner.turn.epoch), copy.now)
    for job in copy.job_leases:
        copy.timers.set((signals.JobDue, job), copy.now)
    while fire_timer(copy):
        pass
    review(copy)
