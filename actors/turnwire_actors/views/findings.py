"""Why a session is not finished, in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from turnwire_actors.due import due
from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.address import TURN, WORK
from turnwire_actors.kernel.message import DUE_QUEUES, Message
from turnwire_actors.kernel.words import word
from turnwire_actors.peer_mailbox.notices import unread
from turnwire_actors.supervisor.holds import holds_on
from turnwire_actors.views.sessions import waiting_on
from turnwire_actors.views.times import timestamp
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat

MAX_FINDINGS = 200
_MAX_DEPTH = 32
_TEXT_CHARS = 1000


def findings(project: Project, seat: Seat) -> list[pb.Finding]:
    return list(islice(_explain(project, seat, 0, set()), MAX_FINDINGS))


def _explain(project: Project, seat: Seat, depth: int, seen: set[str]) -> Iterator[pb.Finding]:
    seen.add(seat.name)

    def finding(text: str, since: float = 0.0, remedy: str = "") -> pb.Finding:
        at = timestamp(since)
        text = text if len(text) <= _TEXT_CHARS else text[:_TEXT_CHARS] + "..."
        return pb.Finding(session=seat.name, text=text, since=at, remedy=remedy, depth=depth)

    facts = [finding(*fact) for fact in _facts(project, seat)]
    turn = seat.owner.turn
    awaited = waiting_on(project, seat) if turn else seat.session.errands
    asked = [project.ledger[n] for n in sorted({*awaited, *seat.session.confirmations})]
    yield from facts if facts or asked else [finding("is idle")]
    for request in asked:
        about = finding(*_awaited(project, request))
        if not project.is_local(request.to):
            about.through, about.message_id = request.to, project.id(request.number)
        yield about
        other = project.find(request.to)
        if other and other.name not in seen and depth < _MAX_DEPTH:
            yield from _explain(project, other, depth + 1, seen)


def _facts(project: Project, seat: Seat) -> Iterator[tuple[str, float, str]]:
    session, owner, turn = seat.session, seat.owner, seat.owner.turn
    release = f"turnwire hold release --session {seat.name}"
    if session.archived:
        yield "is archived", 0.0, ""
        return
    if owner.stopped:
        yield f"is stopped: {owner.errors[0]}", 0.0, release
    for hold in holds_on(project, seat) if session.agent else ():
        how = "after a cancel by" if hold.action == pb.HOLD_ACTION_CANCEL else "by"
        why = f" ({hold.reason})" if hold.reason else ""
        yield f"is held {how} {hold.by}{why}", hold.at, release
    if turn:
        doing = "being cancelled" if turn.cancelled else word(pb.TurnState, turn.state)
        trigger = word(pb.Trigger, turn.work.trigger)
        text = f"has turn {project.id(turn.number, TURN)} {doing} (trigger: {trigger})"
        late = "; its worker has not come back since the restart" if turn.interrupted else ""
        yield text + late, turn.started_at, ""
    for work in owner.pending:
        if work.deferred:
            item = f"{release} --item {project.id(work.number, WORK)}"
            yield f"has deferred work: {work.deferred}", work.since, item
        elif work.not_before > project.now:
            yield f"backs off before attempt {work.attempt}: {work.first_error}", work.since, ""
    yield from _queue_facts(project, seat)


def _queue_facts(project: Project, seat: Seat) -> Iterator[tuple[str, float, str]]:
    queues, agent = project.ledger.queues, seat.session.agent
    places = [place for place in DUE_QUEUES if queues.depth(seat.name, place)]
    since = min((queues.oldest(seat.name, place) for place in places), default=0.0)
    if not agent:
        if (count := unread(project, seat)) and seat.name not in project.receivers.by_session:
            yield f"has {count} waiting, and no receiver", since, ""
    elif due(project, seat, project.now):
        yield f"has a turn due, and no free worker for the agent {agent}", since, "turnwire up"
    elif places:
        yield f"has {queues.depth(seat.name, *places)} queued", since, ""


def _awaited(project: Project, request: Message) -> tuple[str, float, str]:
    id, since = project.id(request.number), request.enqueued_at
    if request.kind == pb.KIND_CONFIRMATION:
        prompt = pb.Body.FromString(project.ledger.body(request)).text
        return f"waits for an approval: {prompt}", since, f"turnwire approve {id}"
    if request.terms.job_worker:
        return f"waits for its background job {id}", since, ""
    if not project.is_local(request.to) and request.state == delivery.QUEUED:
        return f"waits for {request.to}; {id} is still in the outbox", since, "turnwire link status"
    return f"waits for {request.to} to answer {id}", since, ""
