"""How a turn ends, and what becomes of its mail and its request."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.kernel.words import word
from turnwire_actors.session.settlement import cancel, reply_with, stamp_reply
from turnwire_actors.turn_owner.errors import record_error
from turnwire_actors.turn_owner.pending import defer, drop_work, keep
from turnwire_actors.turn_owner.state import (
    CANCELLED,
    COMPLETED,
    CONTINUATION_OFF,
    FAILED,
    LOST,
    STARTING,
    TRANSITIONS,
    YIELDED,
    Turn,
    Work,
)
from turnwire_actors.views.turns import announce_turn
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat

_REMEMBERED_LOSERS = 8


def complete(project: Project, seat: Seat, turn: Turn, body: bytes) -> None:
    """A final answer and an explicit completion are both this."""
    if turn.work.request:
        request = project.ledger[turn.work.request]
        reply_with(project, request, stamp_reply(project, request, body, pb.OUTCOME_OK))
    else:
        turn.result = body
        project.send(signals.ScopeEnded(session=seat.name, scope=turn.work.scope))
    seat.owner.errors = ()
    _close(project, seat, turn, COMPLETED)
    if mail := (*turn.results, *turn.inbox):
        project.send(signals.Move(messages=mail, state=delivery.CONSUMED))


def yield_(project: Project, seat: Seat, turn: Turn) -> None:
    _close(project, seat, turn, YIELDED)
    mail = (turn.work.request, *turn.steered, *turn.results, *turn.inbox)
    project.send(signals.Move(messages=mail, state=delivery.CONSUMED))


def fail(project: Project, seat: Seat, turn: Turn, error: str) -> None:
    work = turn.work
    record_error(project, seat, error)
    if turn.state == STARTING and work.trigger == pb.TRIGGER_SELF:
        _close(project, seat, turn, FAILED, error)
        defer(project, seat, _give_back(project, seat, turn, spent=False), error)
        return
    if work.request:
        first_cause = f"{work.first_error}; then: {error}" if work.first_error else error
        request = project.ledger[work.request]
        reply = stamp_reply(project, request, b"", pb.OUTCOME_FAILED, first_cause)
        reply_with(project, request, reply)
    else:
        project.send(signals.ScopeEnded(session=seat.name, scope=work.scope))
    _close(project, seat, turn, FAILED, error)
    _abort_mail(project, turn)


def end_cancelled(project: Project, seat: Seat, turn: Turn, late_reply: bytes = b"") -> None:
    request = project.ledger.find(turn.work.request)
    if request and late_reply and not request.is_open:
        reply_with(project, request, stamp_reply(project, request, late_reply, pb.OUTCOME_OK))
    _close(project, seat, turn, CANCELLED, turn.cancelled)
    _abort_mail(project, turn)


def lose(project: Project, seat: Seat, turn: Turn, error: str, *, stopping: bool = False) -> None:
    """The only ending that leads to another attempt."""
    if turn.cancelled:
        end_cancelled(project, seat, turn)
        return
    spent = not (stopping or turn.prepared or seat.owner.stopped)
    resumes = stopping or turn.interrupted or (turn.continues and turn.state != STARTING)
    given = [project.ledger[number] for number in (*turn.results, *turn.inbox)]
    approvals = [
        reply
        for reply in given
        if reply.terms.outcome == pb.OUTCOME_APPROVED and reply.state == delivery.DELIVERED
    ]
    asked = sorted({*turn.recalled, *(reply.terms.in_reply_to for reply in approvals)})
    if spent:
        record_error(project, seat, error)
    _close(project, seat, turn, LOST, error, asked)
    # An approval counts once, and the answer to a live confirmation was for this turn alone.
    moot = [reply.number for reply in given if reply in approvals or reply.terms.live_answer]
    project.send(signals.Move(messages=moot, state=delivery.CONSUMED))

    retry = _give_back(project, seat, turn, spent=spent)
    retry.approvals += tuple(asked)
    retry.first_error = retry.first_error or (error if spent else "")
    if resumes:
        retry.trigger, retry.released = pb.TRIGGER_CONTINUATION, False
    if turn.prepared and not turn.may_continue:
        defer(project, seat, retry, CONTINUATION_OFF)
    elif spent:
        project.send(signals.TurnLost(session=seat.name, work=retry.number))


def stop(project: Project, seat: Seat, turn: Turn, reason: str) -> None:
    """Cancels a turn's work, and tells its worker, who has a grace time to end it."""
    if turn.cancelled:
        return
    turn.cancelled = reason
    turn.lease_until = project.now + project.limits.cancel_grace_seconds
    project.timers.set((signals.LeaseDue, seat.name, turn.epoch), turn.lease_until)
    project.save(seat, seat.owner)
    tell_worker(project, turn, reason)
    project.send(signals.EndWaits(turn=turn.number, reason=f"it was cancelled: {reason}"))
    if turn.work.request:
        cancel(project, turn.work.request, reason)
    else:
        project.send(signals.ScopeEnded(session=seat.name, scope=turn.work.scope, abandoned=True))


def note_loss(seat: Seat, turn: Turn) -> None:
    others = [worker for worker in seat.owner.lost_by if worker != turn.worker]
    seat.owner.lost_by = (*others, turn.worker)[-_REMEMBERED_LOSERS:]


def tell_worker(project: Project, turn: Turn, reason: str) -> None:
    cancelled = pb.TurnCancelled(turn_id=project.id(turn.number, TURN), reason=reason)
    project.batch.to_workers.append((turn.worker, pb.AttachResponse(cancelled=cancelled)))


def _close(
    project: Project,
    seat: Seat,
    turn: Turn,
    state: pb.TurnState,
    error: str = "",
    spent_approvals: list[int] | None = None,
) -> None:
    assert state in TRANSITIONS[turn.state], f"no transition from {turn.state} to {state}"
    owner = seat.owner
    turn.state, turn.error, turn.ended_at = state, error, project.now
    turn.state_turn = turn.state_turn or seat.session.state_turn
    owner.turn = None
    if state == LOST:
        note_loss(seat, turn)
    elif state != CANCELLED:
        owner.lost_by = ()
    if state != LOST and owner.gather == turn.work.request:
        owner.gather = 0
    project.save(seat, owner)
    project.records.put(turn, project.now)
    announce_turn(project, turn)
    project.batch.counts[f"turns_{word(pb.TurnState, state)}"] += 1

    del project.turns[turn.number]
    project.free_slot(turn.worker, turn.number)
    project.timers.cancel((signals.LeaseDue, seat.name, turn.epoch))
    if turn.number in project.waits.by_turn:
        project.send(signals.EndWaits(turn=turn.number, reason="it has ended"))
    if turn.steering:
        project.send(signals.MissSteering(requests=turn.steering))
    if state == YIELDED or spent_approvals or seat.session.confirmations:
        project.send(
            signals.TurnEnded(
                session=seat.name,
                turn=turn.number,
                state=state,
                scope=turn.work.scope,
                spent=spent_approvals,
            )
        )


def _abort_mail(project: Project, turn: Turn) -> None:
    """The turn saved nothing, so what it read is unread again. Its results must not wake twice."""
    project.send(signals.Move(messages=turn.results, state=delivery.CONSUMED))
    project.send(signals.Return(messages=turn.inbox))


def _give_back(project: Project, seat: Seat, turn: Turn, *, spent: bool) -> Work:
    """Returns the turn's mail, and makes its work pending."""
    if turn.steered:
        project.send(signals.Steered(request=turn.work.request, riders=turn.steered, undo=True))
        project.send(signals.MissSteering(requests=turn.steered))
    mail = (*turn.results, *turn.inbox, *turn.steered)
    project.send(signals.Return(messages=mail, unspent=not spent))
    work = replace(turn.work, resumes=turn.number, attempt=turn.work.attempt + spent)
    keep(project, seat, work, unspent=not spent)
    return work


@handles(signals.RequestEnded)
def on_request_ended(project: Project, signal: signals.RequestEnded) -> None:
    request = project.ledger[signal.request]
    seat = project.seat(request.to)
    owner, turn = seat.owner, seat.owner.turn
    if turn and turn.work.request == request.number:
        stop(project, seat, turn, request.terms.error)
    if owner.gather == request.number or any(w.request == request.number for w in owner.pending):
        owner.gather = 0 if owner.gather == request.number else owner.gather
        owner.pending = [work for work in owner.pending if work.request != request.number]
        project.save(seat, owner)


@handles(signals.StopWork)
def on_stop_work(project: Project, signal: signals.StopWork) -> None:
    seat = project.seat(signal.session)
    if turn := seat.owner.turn:
        stop(project, seat, turn, signal.reason)
        if signal.fence:
            end_cancelled(project, seat, turn)
    if seat.session.archived:
        seat.owner.stopped, seat.owner.errors = False, ()  # Whoever takes its name starts clean.
        project.save(seat, seat.owner)
    for work in list(seat.owner.pending):
        drop_work(project, seat, work, signal.reason, delivery.WITHDRAWN)
