"""How a turn ends, and what becomes of its mail and its request."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.outcomes import cancel_request, reply_with, stamp_reply
from turnwire_actors.session.queries import outstanding, tree_cancel, unseen_replies
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.transcripts import note_end
from turnwire_actors.turn_owner.durable_steps import cut_off
from turnwire_actors.turn_owner.errors import record_error
from turnwire_actors.turn_owner.pending import back_off, defer, drop_work, find_work, keep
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

_REMEMBERED_LOSERS = 8
_LOG_LINE_EFFORT = 8
_WORDS = {state: word(pb.TurnState, state) for state in pb.TurnState.values()}


class GivingUp(NamedTuple):
    """Why a worker itself ends a turn as lost. At most one of `stopping` and `retry` is set."""

    stopping: bool = False
    unstarted: bool = False
    """Nothing has acted on the grant."""
    retry: bool = False
    delay: float | None = None
    keep_attempt: bool = False


_UNASKED = GivingUp()


def ending_of(
    context: Context, actors: SessionActors, turn: Turn, request: pb.EndTurnRequest
) -> pb.TurnState:
    """What becomes of a turn whose worker asks to complete it or to yield."""
    if request.state == YIELDED:
        return YIELDED if _has_wake(context, actors, turn) or _early(context, turn) else FAILED
    may_yield = request.yield_if_outstanding and turn.work.request
    return YIELDED if may_yield and _has_wake(context, actors, turn) else COMPLETED


def _has_wake(context: Context, actors: SessionActors, turn: Turn) -> bool:
    scope = turn.work.scope
    return bool(
        turn.rearmed or outstanding(actors, scope) or any(unseen_replies(context, actors, scope))
    )


def _early(context: Context, turn: Turn) -> tuple[int, ...]:
    """The results that a repeated wake was granted, for what its earlier attempts sent.

    It may have acted on them, so they wake it only if nothing else would.
    """
    work = turn.work
    if not (work.resumes and work.first_trigger == pb.TRIGGER_RESULT):
        return ()
    granted = map(context.messages.__getitem__, turn.results[: turn.granted])
    return tuple(
        result.number
        for result in granted
        if result.details.in_reply_to > work.number
        and result.details.outcome != pb.OUTCOME_APPROVED
    )


def end_by_worker(
    context: Context, actors: SessionActors, turn: Turn,
    state: pb.TurnState, body: bytes, error: str, how: GivingUp | None,
) -> None:  # fmt: skip
    if turn.cancelled:
        end_cancelled(context, actors, turn, body if state == COMPLETED else b"")
    elif state == COMPLETED:
        complete(context, actors, turn, body)
    elif state == YIELDED:
        yield_(context, actors, turn)
    elif state == CANCELLED:
        stop(context, actors, turn, error or "its worker cancelled it")
        end_cancelled(context, actors, turn)
    elif state == FAILED:
        fail(context, actors, turn, error or "its handler failed")
    else:
        assert how
        why = "its handler asked for a retry" if how.retry else "its worker gave it up"
        lose(context, actors, turn, error or ("its worker stopped" if how.stopping else why), how)
    turn.ended_by_worker = True


def catch_up(context: Context, actors: SessionActors, turn: Turn) -> bool:
    """Stops a turn that a cancel of its tree has yet to reach. Returns whether it did."""
    if reason := "" if turn.cancelled else tree_cancel(context, actors):
        stop(context, actors, turn, reason)
    return bool(reason)


def complete(context: Context, actors: SessionActors, turn: Turn, body: bytes) -> None:
    """Replies to the turn's request, if it has one, and consumes the turn's mail."""
    if turn.work.request:
        request = context.messages[turn.work.request]
        reply_with(context, request, stamp_reply(context, request, body, pb.OUTCOME_OK))
    else:
        turn.result = body
        context.send(signals.ScopeEnded(session=actors.name, scope=turn.work.scope))
    actors.owner.errors = ()
    _close(context, actors, turn, COMPLETED)
    if turn.results or turn.inbox:
        _finish_mail(context, turn, turn.results + turn.inbox, consumed=True)


def yield_(context: Context, actors: SessionActors, turn: Turn) -> None:
    if (early := _early(context, turn)) and not _has_wake(context, actors, turn):
        turn.rearmed = early
    _close(context, actors, turn, YIELDED)
    if turn.work.request:
        context.changes.waits.append(context.id(turn.work.request))
    rearmed = set(turn.rearmed)
    results = [number for number in turn.results if number not in rearmed]
    _finish_mail(context, turn, turn.rearmed, unspent=True)
    mail = (turn.work.request, *turn.steered, *results, *turn.inbox)
    _finish_mail(context, turn, mail, consumed=True)


def fail(context: Context, actors: SessionActors, turn: Turn, error: str) -> None:
    work = turn.work
    record_error(context, actors, error)
    if turn.state == STARTING and work.trigger == pb.TRIGGER_SELF:
        _close(context, actors, turn, FAILED, error)
        defer(context, actors, _give_back(context, actors, turn, spent=False), error)
        return
    if work.request:
        first_cause = f"{work.first_error}; then: {error}" if work.first_error else error
        request = context.messages[work.request]
        reply = stamp_reply(context, request, b"", pb.OUTCOME_FAILED, first_cause)
        reply_with(context, request, reply)
    else:
        context.send(signals.ScopeEnded(session=actors.name, scope=work.scope))
    _close(context, actors, turn, FAILED, error)
    _abort_mail(context, turn)


def end_cancelled(
    context: Context, actors: SessionActors, turn: Turn, late_reply: bytes = b""
) -> None:
    request = context.messages.find(turn.work.request)
    if request and late_reply and not request.is_open:
        reply_with(context, request, stamp_reply(context, request, late_reply, pb.OUTCOME_OK))
    _close(context, actors, turn, CANCELLED, turn.cancelled)
    _abort_mail(context, turn)


def lose(
    context: Context, actors: SessionActors, turn: Turn, error: str, how: GivingUp = _UNASKED
) -> None:
    """The only ending that leads to another attempt."""
    catch_up(context, actors, turn)
    if turn.cancelled:
        end_cancelled(context, actors, turn)
        return
    turn.handed_back, turn.retried = how.stopping, how.retry
    if how.stopping or how.retry:  # Its worker is there, whatever a stop of the server foresaw.
        turn.interrupted = turn.prepared = False
    unseen = how.unstarted and not turn.open_steps
    spent = not (how.stopping or how.keep_attempt or turn.prepared or actors.owner.stopped)
    resumes = not unseen and (
        how.stopping or turn.interrupted or (turn.continues and turn.state != STARTING)
    )
    asked, moot = _spent_answers(context, turn, turn.granted if unseen else 0)
    if spent:
        record_error(context, actors, error)
    _close(context, actors, turn, LOST, error, asked)
    context.send(signals.Move(messages=moot, state=delivery.CONSUMED))

    retry = _give_back(context, actors, turn, spent=spent)
    retry.approvals += tuple(asked)
    retry.first_error = retry.first_error or (error if spent else "")
    if resumes:
        retry.trigger, retry.released = pb.TRIGGER_CONTINUATION, False
    if how.retry and retry.trigger == pb.TRIGGER_CONTINUATION:
        retry.released = True  # Nothing interrupted it, so the continuation setting has no say.
    if turn.prepared and not turn.may_continue:
        defer(context, actors, retry, CONTINUATION_OFF)
    elif how.keep_attempt:
        back_off(context, actors, retry, how.delay or 0.0)
    elif spent:
        context.send(
            signals.TurnLost(
                session=actors.name, work=retry.number, asked=how.retry, delay=how.delay
            )
        )


def _spent_answers(context: Context, turn: Turn, unseen: int) -> tuple[list[int], list[int]]:
    """The confirmations whose approval a lost turn may have used, and the replies that are moot.

    An approval counts once, and the answer to a live confirmation was for this turn alone.
    """
    approved, moot = set(turn.recalled), []
    for reply in map(context.messages.__getitem__, (*turn.results[unseen:], *turn.inbox)):
        details = reply.details
        if details.outcome == pb.OUTCOME_APPROVED and reply.state == delivery.DELIVERED:
            approved.add(details.in_reply_to)
            moot.append(reply.number)
        elif details.live_answer:
            moot.append(reply.number)
    # One that a finished step has spent is no longer in doubt.
    found = filter(None, map(context.messages.find, sorted(approved)))
    return [one.number for one in found if not _is_spent(one)], moot


def _is_spent(confirmation: Message) -> bool:
    return bool(confirmation.details.question and confirmation.details.question.spent)


def stop(context: Context, actors: SessionActors, turn: Turn, reason: str) -> None:
    """Cancels a turn's work, and tells its worker, who has a grace time to end it."""
    if turn.cancelled:
        return
    turn.cancelled = reason
    turn.lease_until = context.now + context.limits.cancel_grace_seconds
    context.timers.set((signals.LeaseDue, actors.name, turn.epoch), turn.lease_until)
    context.save(actors.owner)
    notify_worker(context, turn, reason)
    context.send(signals.EndWaits(turn=turn.number, reason=f"it was cancelled: {reason}"))
    if turn.work.request:
        cancel_request(context, turn.work.request, reason)
    else:
        context.send(signals.ScopeEnded(session=actors.name, scope=turn.work.scope, abandoned=True))


def note_loss(actors: SessionActors, turn: Turn) -> None:
    others = [worker for worker in actors.owner.lost_by if worker != turn.worker]
    actors.owner.lost_by = (*others, turn.worker)[-_REMEMBERED_LOSERS:]


def notify_worker(context: Context, turn: Turn, reason: str) -> None:
    cancelled = pb.TurnCancelled(turn_id=context.id(turn.number, TURN), reason=reason)
    context.changes.to_workers.append((turn.worker, pb.AttachResponse(cancelled=cancelled)))


def _close(
    context: Context,
    actors: SessionActors,
    turn: Turn,
    state: pb.TurnState,
    error: str = "",
    spent_approvals: list[int] | None = None,
) -> None:
    assert state in TRANSITIONS[turn.state], f"no transition from {turn.state} to {state}"
    owner = actors.owner
    turn.state, turn.error, turn.ended_at = state, error, context.now
    turn.state_turn = turn.state_turn or actors.session.state_turn
    owner.turn = None
    if turn.step_confirmations:
        cut_off(context, turn)
    if state == LOST and not turn.retried:
        note_loss(actors, turn)
    elif state != CANCELLED:
        owner.lost_by = ()
    if state != LOST and owner.resuming_request == turn.work.request:
        owner.resuming_request = 0
    context.save(owner)
    context.records.put(turn, context.now)
    note_end(context, actors, turn)
    announce_turn(context, turn)
    counted = "handed_back" if turn.handed_back else "retried" if turn.retried else _WORDS[state]
    seconds = max(context.now - turn.started_at, 0)
    context.changes.ended_turns.append((actors.session.agent, counted, seconds))
    if state in (LOST, FAILED):
        context.effort += _LOG_LINE_EFFORT

    context.leases.remove(turn)
    context.timers.cancel((signals.LeaseDue, actors.name, turn.epoch))
    if turn.number in context.waits.by_turn:
        context.send(signals.EndWaits(turn=turn.number, reason="it has ended"))
    if turn.steering:
        context.send(signals.MissSteering(requests=turn.steering))
    if state == YIELDED or spent_approvals or actors.session.confirmations:
        context.send(
            signals.TurnEnded(
                session=actors.name,
                turn=turn.number,
                state=state,
                scope=turn.work.scope,
                spent=spent_approvals,
            )
        )


def _finish_mail(context: Context, turn: Turn, mail: Sequence[int], **how: bool) -> None:
    if mail:
        context.send(signals.FinishMail(session=turn.session, messages=mail, **how))


def _abort_mail(context: Context, turn: Turn) -> None:
    """Returns its inbox unread, since it saved nothing. Results are consumed, or would wake it."""
    _finish_mail(context, turn, turn.results, consumed=True)
    _finish_mail(context, turn, turn.inbox)


def _give_back(context: Context, actors: SessionActors, turn: Turn, *, spent: bool) -> Work:
    """Returns the turn's mail, and makes its work pending."""
    if turn.steered:
        context.send(
            signals.Steered(request=turn.work.request, steering_requests=turn.steered, undo=True)
        )
        context.send(signals.MissSteering(requests=turn.steered))
    mail = (*turn.results, *turn.inbox, *turn.steered)
    _finish_mail(context, turn, mail, unspent=not spent)
    work = replace(turn.work, resumes=turn.number, attempt=turn.work.attempt + spent)
    keep(context, actors, work, unspent=not spent)
    return work


def on_request_ended(context: Context, signal: signals.RequestEnded) -> None:
    request = context.messages[signal.request]
    actors = context.actors(request.to)
    owner, turn = actors.owner, actors.owner.turn
    if turn and turn.work.request == request.number:
        stop(context, actors, turn, request.details.error)
    if owner.resuming_request == request.number or any(
        w.request == request.number for w in owner.pending
    ):
        owner.resuming_request = (
            0 if owner.resuming_request == request.number else owner.resuming_request
        )
        owner.pending = [work for work in owner.pending if work.request != request.number]
        context.save(owner)


def on_stop_work(context: Context, signal: signals.StopWork) -> None:
    actors = context.actors(signal.session)
    if turn := actors.owner.turn:
        stop(context, actors, turn, signal.reason)
        if signal.fence:
            end_cancelled(context, actors, turn)
    if actors.session.archived:
        actors.owner.stopped, actors.owner.errors = (
            False,
            (),
        )  # Whoever takes its name starts clean.
        context.save(actors.owner)
    for work in list(actors.owner.pending):
        drop_work(context, actors, work, signal.reason, delivery.WITHDRAWN)


def on_discard_work(context: Context, signal: signals.DiscardWork) -> None:
    actors = context.actors(signal.session)
    if work := find_work(actors, signal.work):
        drop_work(context, actors, work, signal.reason, delivery.DISCARDED)
    elif (turn := actors.owner.turn) and turn.work.number == signal.work:
        stop(context, actors, turn, signal.reason)
        if signal.fence:
            end_cancelled(context, actors, turn)
