"""Everything in a session that can start a turn, as items that an operator can act on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from turnwire_actors.kernel.address import TURN, WORK, resolve
from turnwire_actors.kernel.message import DUE_QUEUES, RESULTS, SCHEDULED, Message
from turnwire_actors.session.errands import errands
from turnwire_actors.supervisor.holds import holds_back, is_held
from turnwire_actors.views.messages import fill_receipt
from turnwire_actors.views.times import timestamp
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat
    from turnwire_actors.turn_owner.state import Work

_DETAIL_CHARS = 500


def waiting_items(project: Project, seat: Seat) -> Iterator[pb.Item]:
    """What waits for a turn now."""
    if not seat.session.agent:
        return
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
    for message in project.ledger.queues.scan(seat.name, DUE_QUEUES):
        yield _message_item(project, message)


def future_items(project: Project, seat: Seat) -> Iterator[pb.Item]:
    """Timers and scheduled requests that are not due yet."""
    for name, timer in sorted(seat.supervision.timers.items()):
        if timer.generation == seat.session.generation:
            due = timestamp(timer.due)
            yield pb.Item(kind=pb.ITEM_KIND_TIMER, session=seat.name, at=due, detail=name)
    for message in project.ledger.queues.scan(seat.name, [SCHEDULED]):
        if message.is_open and seat.session.agent:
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
    ledger = project.ledger
    results = ledger.queues.scan(seat.name, [RESULTS])
    answered = filter(None, (ledger.find(result.terms.in_reply_to) for result in results))
    for request in (*errands(project, seat), *answered):
        if request.terms.delegation:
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
