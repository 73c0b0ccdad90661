"""Sessions and their confirmations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.message import OPEN, Message
from turnwire_actors.peer_mailbox.notices import served_queues, unread
from turnwire_actors.supervisor.holds import hold_mark
from turnwire_actors.views.times import duration, timestamp
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat


def session_view(project: Project, seat: Seat) -> pb.Session:
    session, owner, queues = seat.session, seat.owner, project.ledger.queues
    places = served_queues(seat)
    times = [queues.oldest(seat.name, place) for place in places if queues.depth(seat.name, place)]
    return pb.Session(
        name=seat.name,
        agent=session.agent,
        parent=session.parent,
        worktree=session.worktree,
        status=status(project, seat),
        turn_id=project.id(owner.turn.number, TURN) if owner.turn else "",
        turns_started=owner.epoch,
        unread=unread(project, seat),
        waiting_on=map(project.id, waiting_on(project, seat)[: project.limits.list_items]),
        first_error=owner.errors[0] if owner.errors else "",
        secondary_errors=owner.errors[1:],
        model=session.model,
        permissions=session.permissions,
        ceiling=session.ceiling,
        labels=session.labels,
        generation=session.generation,
        queued=queues.depth(seat.name, *places),
        oldest_age=duration(project.now - min(times, default=project.now)),
        open_confirmations=len(session.confirmations),
        last_turn_id=project.id(owner.last_turn, TURN),
        supervisor=seat.supervision.supervisor,
        created_at=timestamp(session.created_at),
    )


def status(project: Project, seat: Seat) -> pb.SessionStatus:
    turn = seat.owner.turn
    if seat.session.archived:
        return pb.SESSION_STATUS_ARCHIVED
    if seat.owner.stopped:
        return pb.SESSION_STATUS_STOPPED
    if turn and turn.state == pb.TURN_STATE_STARTING:
        return pb.SESSION_STATUS_STARTING
    if turn:
        waits = turn.number in project.waits.by_turn
        return pb.SESSION_STATUS_WAITING if waits else pb.SESSION_STATUS_RUNNING
    if seat.session.agent and hold_mark(project, seat):
        return pb.SESSION_STATUS_HELD
    return pb.SESSION_STATUS_WAITING if has_yielded(project, seat) else pb.SESSION_STATUS_IDLE


def has_yielded(project: Project, seat: Seat) -> bool:
    return bool(seat.session.agent and project.ledger.queues.depth(seat.name, OPEN))


def waiting_on(project: Project, seat: Seat) -> list[int]:
    session, turn = seat.session, seat.owner.turn
    if turn:
        waits = project.waits.by_turn.get(turn.number, ())
        return sorted({number for wait in waits for number in wait.open})
    return sorted((*session.errands, *session.confirmations)) if has_yielded(project, seat) else []


def confirmation_view(project: Project, confirmation: Message) -> pb.Confirmation:
    terms, question = confirmation.terms, confirmation.terms.question
    assert question
    return pb.Confirmation(
        id=project.id(confirmation.number),
        session=confirmation.to,
        path=(*project.seat(confirmation.to).session.ancestors, confirmation.to),
        turn_id=project.id(terms.turn, TURN),
        generation=question.generation,
        prompt=pb.Body.FromString(project.ledger.body(confirmation)).text,
        action=question.action,
        options=question.options,
        deadline=timestamp(terms.deadline),
        outcome=terms.outcome,
        may_have_run=question.may_have_run,
        asked_at=timestamp(confirmation.enqueued_at),
        answered_by=question.answered_by,
    )
