"""What a restart would start, as a dry restart shows."""

import math
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from contextlib import closing
from itertools import islice
from typing import Any, TypeVar

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import parse_id
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.mail.message import DUE_QUEUES, OPEN, REQUEST_QUEUES, RESULTS, SCHEDULED
from turnwire_actors.recovery.dry_restart import MAX_PARCELS, DryRestart
from turnwire_actors.session.queries import sessions_after
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import continuation, holds_back, holds_in_force, holds_on
from turnwire_actors.supervisor.state import Hold
from turnwire_actors.turn_owner.queries import due
from turnwire_actors.views import items
from turnwire_actors.views.holds import hold_view
from turnwire_actors.views.items import MAX_ITEMS
from turnwire_api import __version__
from turnwire_api import v1 as pb

T = TypeVar("T")

_PAGE = 256

_QUEUED_KINDS = (pb.ITEM_KIND_RETRY, pb.ITEM_KIND_SELF, pb.ITEM_KIND_REPORT)


def preview(context: Context, session: str) -> Callable[[Callable[[str], Any]], pb.Recovery]:
    """For one session with its descendants, or with "" the whole project. See `OnSnapshot`."""
    dry_restart = DryRestart(context, whole=not session)

    def run(reader_of: Callable[[str], Any]) -> pb.Recovery:
        with closing(dry_restart):
            return describe(dry_restart, dry_restart.run(reader_of), session)

    return run


def describe(dry_restart: DryRestart, copy: Context, session: str) -> pb.Recovery:
    """Uses up a dry restart that has been run, and has given this copy."""
    sessions = _in_scope(copy, session)
    dry_restart.settle()
    root = copy.find(session)
    setting = continuation(copy, root.session.agent if root else "")
    recovery = pb.Recovery(
        evaluated_at=timestamp(dry_restart.now),
        event_sequence=dry_restart.counters.events,
        server_version=__version__,
        continuation=pb.Continuation(enabled=setting.enabled, source=setting.source),
    )
    for hold in _paced(copy, _holds_within(copy, sessions) if root else holds_in_force(copy, None)):
        recovery.holds.append(hold_view(copy.name, hold))
    interrupted = [i for actors in sessions for i in dry_restart.interrupted.get(actors.name, ())]
    _list(copy, sessions, interrupted, recovery)
    first_turns = _first_turns(copy, sessions)
    dry_restart.lose_every_worker()
    first_turns = _first_turns(copy, _in_scope(copy, session)) | first_turns
    turns = (
        pb.PredictedTurn(session=name, trigger=trigger, message_id=copy.id(request))
        for name, (trigger, request) in _paced(copy, sorted(first_turns.items()))
    )
    _extend(recovery, "turns", recovery.turns, turns)
    recovery.would_start_turn_on_restart = bool(first_turns)
    recovery.errors.extend(_unfollowed(dry_restart, copy, session))
    _drop_unreal_ids(copy, recovery, dry_restart.counters.number)
    recovery.complete = not recovery.errors
    return recovery


def _paced(copy: Context, many: Iterable[T]) -> Iterator[T]:
    for one in many:
        copy.reader.pause()
        yield one


def _holds_within(copy: Context, sessions: list[SessionActors]) -> list[Hold]:
    holds = {h.mark: h for actors in _paced(copy, sessions) for h in holds_on(copy, actors)}
    return [holds[mark] for mark in sorted(holds)]


def _in_scope(copy: Context, session: str) -> list[SessionActors]:
    """The session itself, and the active ones below it or in the project."""
    names = [] if session else sorted(copy.loaded)
    while session and (page := sessions_after(copy, session, names[-1] if names else "", _PAGE)):
        names += page
    below = (actors for actors in map(copy.actors, _paced(copy, names)) if _has_work(copy, actors))
    return [*filter(None, [copy.find(session)]), *below]


def _has_work(copy: Context, actors: SessionActors) -> bool:
    has_mail = copy.messages.queues.depth(actors.name, *DUE_QUEUES, SCHEDULED, OPEN)
    return bool(has_mail) or actors.needs_recovery


def _list(
    copy: Context, sessions: list[SessionActors], interrupted: list[pb.Item], recovery: pb.Recovery
) -> None:
    work = [
        *interrupted,
        *(item for actors in _paced(copy, sessions) for item in items.pending_items(copy, actors)),
    ]
    held = [actors for actors in _paced(copy, sessions) if holds_back(copy, actors, 0)]

    def ready(*kinds: pb.ItemKind) -> Iterator[pb.Item]:
        return (item for item in work if item.kind in kinds and not item.deferred)

    def mail(among: list[SessionActors], *places: int) -> Iterator[pb.Item]:
        return (
            item
            for actors in _paced(copy, among)
            for item in _paced(copy, items.mail_items(copy, actors, places))
        )

    resumed = recovery.continuation
    lists: list[tuple[str, MutableSequence[pb.Item], Iterable[pb.Item]]] = [
        ("offers", recovery.offers, mail(sessions, RESULTS)),
        ("queued", recovery.queued, ready(*_QUEUED_KINDS)),
        ("queued", recovery.queued, mail(sessions, *REQUEST_QUEUES)),
        ("deferred", recovery.deferred, (item for item in work if item.deferred)),
        ("timers", recovery.timers, ready(pb.ITEM_KIND_TIMER)),
        (
            "timers",
            recovery.timers,
            (i for s in _paced(copy, sessions) for i in items.future_items(copy, s)),
        ),
        ("held", recovery.held, (item for item in work if item.held)),
        ("held", recovery.held, mail(held, RESULTS, *REQUEST_QUEUES)),
        ("prepared", resumed.prepared, ready(pb.ITEM_KIND_CONTINUATION)),
        (
            "candidates",
            resumed.candidates,
            (i for s in _paced(copy, sessions) for i in items.candidates(copy, s)),
        ),
    ]
    for name, out, more in lists:
        _extend(recovery, name, out, more)
    children = (
        child for actors in _paced(copy, sessions) for child in items.delegations(copy, actors)
    )
    _extend(recovery, "children", recovery.children, children)
    recovery.errors.extend(
        error for actors in _paced(copy, sessions) for error in items.unexamined(copy, actors)
    )
    resumed.candidate_turn_id = next((item.turn_id for item in resumed.candidates), "")


def _extend(recovery: pb.Recovery, name: str, out: MutableSequence[T], more: Iterable[T]) -> None:
    rest = iter(more)
    out.extend(islice(rest, MAX_ITEMS - len(out)))
    error = f"`{name}` lists only its first {MAX_ITEMS}"
    if next(rest, None) is not None and error not in recovery.errors:
        recovery.errors.append(error)


def _first_turns(copy: Context, sessions: list[SessionActors]) -> dict[str, tuple[pb.Trigger, int]]:
    """By session: the turn's trigger and request. Protos would take ten times the memory."""
    turns = {}
    for actors in _paced(copy, sessions):
        if found := due(copy, actors, math.inf):  # A backoff only delays a turn.
            scope = found.results[0].details.scope if found.results else 0
            woken = scope if copy.messages.is_open(scope) else 0
            asked = found.request.number if found.request else woken
            request = found.work.request if found.work else asked
            turns[actors.name] = found.trigger, request
        _cool(copy, actors.name)
    return turns


def _cool(copy: Context, name: str) -> None:
    """Lets go of a mailbox's first messages, unless one differs from the store's."""
    queues = copy.messages.queues
    if queues.is_saved(name):
        queues.cool(name)
    queues.borrowed.clear()


def _drop_unreal_ids(copy: Context, recovery: pb.Recovery, latest: int) -> None:
    """What only the dry restart has numbered may get another number, and its id name another."""
    listed = [*recovery.offers, *recovery.queued, *recovery.timers, *recovery.held]
    for item in _paced(copy, listed):
        if parse_id(item.id)[2] > latest:
            item.id = ""
    named: list[pb.Item | pb.PredictedTurn] = [*listed, *recovery.turns]
    for entry in _paced(copy, named):
        if parse_id(entry.message_id)[2] > latest:
            entry.message_id = ""


def _unfollowed(dry_restart: DryRestart, copy: Context, session: str) -> Iterator[str]:
    """Parcels that may start turns where the dry restart does not reach."""
    for source, to in dry_restart.cut_lanes():
        yield f"only the first {MAX_PARCELS} parcels from {source} for {to} were followed"
    waiting: dict[str, int] = {}
    for (to, lane), parcels in copy.outbox.lanes.items():
        for parcel in parcels.values():
            message = copy.messages.find(parcel.message)
            if message and (lane == pb.LANE_AMBIENT or message.ended_at):
                continue
            sender = message.sender if message else _sender_of(parcel.content)
            actors = copy.find(sender)
            if not session or (actors and session in (actors.name, *actors.session.ancestors)):
                waiting[to] = waiting.get(to, 0) + 1
    for to, count in sorted(waiting.items()):
        yield f"the outbox of {copy.name} has {count} for {to}, and what that starts is not known"


def _sender_of(content: bytes) -> str:
    parcel = pb.Parcel.FromString(content)
    return parcel.cancel.sender or parcel.milestone.child
