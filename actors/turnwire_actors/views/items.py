"""Everything in a session that can start a turn, as items that an operator can act on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from turnwire_actors.kernel.address import TURN, WORK, resolve
from turnwire_actors.kernel.message import REPLIES, RESULTS, SCHEDULED, Message
from turnwire_actors.session.errands import errands
from turnwire_actors.supervisor.holds import holds_back, is_held
from turnwire_actors.views.messages import fill_receipt
from turnwire_actors.views.times import timestamp
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat
    from turnwire_actors.turn_owner.state import Work

MAX_ITEMS = 1000
"""For each list. A list that is cut short says so in `errors`."""
_DETAIL_CHARS = 500


def pending_items(project: Project, seat: Seat) -> Iterator[pb.Item]:
    """What waits for a turn now, other than mail."""
    for work in seat.owner.pending:
        yield _work_item(project, seat, work)
    for report in seat.supervision.reports:
        yield pb.Item(
            id=project.id(report.number, WORK),
            kind=pb.ITEM_KIND_TIMER if report.name else pb.ITEM_KIND_REPORT,
            session=seat.name,
            sender=report.session,
            at=timestamp(report.at),
            held=holds_back(project, seat, 0),
            detail=(report.name or report.text)[:_DETAIL_CHARS],
        )


def mail_items(project: Project, seat: Seat, places: Iterable[int]) -> Iterator[pb.Item]:
    for message in project.ledger.queues.scan(seat.name, places if seat.session.agent else ()):
        yield _message_item(project, message)


def future_items(project: Project, seat: Seat) -> Iterator[pb.Item]:
    """Timers and scheduled requests that are not due yet."""
    for name, timer in sorted(seat.supervision.timers.items()):
        if timer.generation == seat.session.generation:
            due = timestamp(timer.due)
            yield pb.Item(kind=pb.ITEM_KIND_TIMER, session=seat.name, at=due, detail=name)
    for message in _first(project, seat, SCHEDULED):
        if message.is_open:
            yield _message_item(project, message)


def candidates(project: Project, seat: Seat, *, interrupted: bool = False) -> Iterator[pb.Item]:
    """What a restart would continue, or with `interrupted` what one is about to."""
    turn = seat.owner.turn
    item = pb.Item(
        kind=pb.ITEM_KIND_CONTINUATION, session=seat.name, held=holds_back(project, seat, 0)
    )
    if turn and not turn.cancelled and (turn.interrupted or not interrupted):
        found = pb.Item(
            id=project.id(turn.number, TURN),
            turn_id=project.id(turn.number, TURN),
            message_id=project.id(turn.work.request),
            at=timestamp(turn.started_at),
            detail="an interrupted turn" if turn.interrupted else "a live turn",
        )
        if turn.work.attempt >= project.limits.attempts:
            found.detail += ", on its last attempt: a crash would give it up"
        found.MergeFrom(item)
        yield found
    for job in errands(project, seat):
        terms = job.terms
        if terms.job_worker and not terms.disarmed and (terms.interrupted or not interrupted):
            found = pb.Item(
                id=project.id(job.number),
                turn_id=project.id(terms.turn, TURN),
                message_id=project.id(job.number),
                at=timestamp(job.enqueued_at),
                detail="a turn with an open job",
            )
            found.MergeFrom(item)
            yield found


def delegations(project: Project, seat: Seat) -> Iterator[pb.Delegation]:
    """Delegations, and requests to other projects whose replies wake, until their results go."""
    ledger = project.ledger
    results = chain(_first(project, seat, RESULTS), _first(project, seat, REPLIES))
    answered = filter(None, (ledger.find(result.terms.in_reply_to) for result in results))
    for request in chain(errands(project, seat), answered):
        if request.terms.delegation or (request.terms.wake and not project.is_local(request.to)):
            shown, reply = pb.Message(), pb.Message()
            fill_receipt(project, shown, request)
            if request.terms.reply:
                fill_receipt(project, reply, ledger[request.terms.reply])
            yield pb.Delegation(
                message_id=shown.id,
                parent=seat.name,
                child=request.to,
                link=resolve(request.to, "").link,
                state=shown.state,
                outcome=shown.outcome,
                result_state=reply.state,
            )


def unexamined(project: Project, seat: Seat) -> Iterator[str]:
    """Queues that are too long for `future_items` and `delegations` to have read to the end."""
    names = {RESULTS: "results", REPLIES: "parked replies", SCHEDULED: "scheduled messages"}
    for place, name in names.items():
        if seat.session.agent and project.ledger.queues.depth(seat.name, place) > MAX_ITEMS:
            yield f"only the first {MAX_ITEMS} {name} of {seat.name} were examined"


def _first(project: Project, seat: Seat, place: int) -> Iterator[Message]:
    places = [place] if seat.session.agent else []
    return islice(project.ledger.queues.scan(seat.name, places), MAX_ITEMS)


def _message_item(project: Project, message: Message) -> pb.Item:
    terms = message.terms
    return pb.Item(
        id=project.id(message.number),
        kind=pb.ITEM_KIND_OFFER if terms.in_reply_to else pb.ITEM_KIND_REQUEST,
        session=message.to,
        sender=message.sender,
        message_id=project.id(terms.in_reply_to or message.number),
        at=timestamp(terms.deliver_at if message.queue == SCHEDULED else message.enqueued_at),
        held=is_held(project, message),
        detail="kept for the next human request" if terms.stale else "",
    )


def _work_item(project: Project, seat: Seat, work: Work) -> pb.Item:
    kinds = {pb.TRIGGER_CONTINUATION: pb.ITEM_KIND_CONTINUATION, pb.TRIGGER_SELF: pb.ITEM_KIND_SELF}
    detail = "; ".join(filter(None, (work.note, work.deferred or work.first_error)))
    return pb.Item(
        id=project.id(work.number, WORK),
        kind=kinds.get(work.trigger, pb.ITEM_KIND_RETRY),
        session=seat.name,
        message_id=project.id(work.request),
        turn_id=project.id(work.resumes, TURN),
        at=timestamp(work.since),
        held=holds_back(project, seat, work.mandate),
        deferred=bool(work.deferred),
        detail=detail[:_DETAIL_CHARS],
    )
