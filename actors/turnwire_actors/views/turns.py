"""Turns and their grants."""

from collections.abc import Callable
from functools import partial
from typing import Any

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import MESSAGE, TURN
from turnwire_actors.kernel.changes import LazyEvent
from turnwire_actors.kernel.limits import MIB
from turnwire_actors.kernel.times import set_time, timestamp
from turnwire_actors.mail import delivery, keys
from turnwire_actors.peer_mailbox.queries import unread
from turnwire_actors.session.queries import saved_state
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.state import Report
from turnwire_actors.turn_owner.state import LOST, Turn, Work
from turnwire_actors.views.messages import fill_message, fill_within, set_age
from turnwire_api import v1 as pb

_GRANT_BYTES = 3 * MIB


def _facts(context: Context, turn: Turn) -> tuple[Any, ...]:
    work = turn.work
    return (
        context.id_prefix, turn.number, turn.session, turn.epoch, work.trigger, work.attempt,
        turn.state, work.request, turn.worker, turn.generation, turn.started_at, turn.ended_at,
        turn.error, turn.previous, work.first_trigger or _traced_trigger(context, work),
        turn if turn.ended_at and (turn.open_steps or turn.state == LOST) else None,
    )  # fmt: skip


def _traced_trigger(context: Context, work: Work) -> pb.Trigger:
    """Why a continuation that 0.1.0 stored began. The turns that it took over from tell."""
    while earlier := context.records.get(Turn, keys.of_number(work.resumes)):
        if earlier.work.number != work.number:
            return pb.TRIGGER_RESULT  # That turn started a job, which was lost.
        if (work := earlier.work).first_trigger:
            return work.first_trigger
    # Retention has removed those turns. A request is consumed once a turn has yielded on it.
    if request := context.messages.find(work.request):
        return pb.TRIGGER_RESULT if request.state == delivery.CONSUMED else pb.TRIGGER_REQUEST
    if work.scope != work.number:
        return pb.TRIGGER_RESULT
    return pb.TRIGGER_SUPERVISION if work.reports else pb.TRIGGER_SELF


def _fill(out: pb.Turn, facts: tuple[Any, ...]) -> None:
    (prefix, number, out.session, out.epoch, out.trigger, out.attempt,
     out.state, request, worker, out.generation, started_at, ended_at,
     error, previous, out.first_trigger, cut_off) = facts  # fmt: skip
    out.id = f"{prefix}{TURN}{number}"
    out.worker_id = worker.partition("/")[2]
    if request:
        out.message_id = f"{prefix}{MESSAGE}{request}"
    if previous:
        out.previous_turn_id = f"{prefix}{TURN}{previous}"
    set_time(out.started_at, started_at)
    if ended_at:
        set_time(out.ended_at, ended_at)
    if error:
        out.error = error
    if cut_off:  # It has ended, so it can no longer change.
        out.handed_back, out.retried = cut_off.handed_back, cut_off.retried
        out.unfinished_steps.extend(sorted(cut_off.open_steps))


def fill_turn(context: Context, out: pb.Turn, turn: Turn) -> None:
    _fill(out, _facts(context, turn))


def ending_view(context: Context, turn: Turn) -> Callable[[], pb.EndTurnResponse]:
    return partial(_ending, _facts(context, turn))


def _ending(facts: tuple[Any, ...]) -> pb.EndTurnResponse:
    response = pb.EndTurnResponse()
    _fill(response.turn, facts)
    return response


def announce_turn(context: Context, turn: Turn) -> None:
    context.changes.events.append(LazyEvent(turn.session, _event, _facts(context, turn)))


def _event(facts: tuple[Any, ...]) -> pb.Event:
    event = pb.Event()
    _fill(event.turn, facts)
    event.session = event.turn.session
    return event


def grant_view(
    context: Context, actors: SessionActors, turn: Turn, notice: pb.Notice | None
) -> pb.AttachResponse:
    """All but the tokens, which the server signs."""
    session, work, messages = actors.session, turn.work, context.messages
    response = pb.AttachResponse()
    grant = response.grant
    fill_turn(context, grant.turn, turn)
    grant.next_piece, grant.piece_bytes = turn.last_piece + 1, context.limits.body_bytes
    if session.model or session.permissions or session.worktree or session.labels:
        grant.model, grant.worktree = session.model, session.worktree
        grant.permissions.extend(session.permissions)
        grant.labels.update(session.labels)
    if work.reports or work.note:
        grant.reports.extend(map(report_view, work.reports))
        grant.note = work.note
    if count := unread(context, actors):
        grant.unread = count
    if notice:
        grant.notice.CopyFrom(notice)
    if session.state_turn and (state := saved_state(context, session.state_turn)):
        grant.state.MergeFromString(state)
        context.effort += len(state) >> 13
    if work.request:
        request = messages[work.request]
        fill_message(context, grant.message, request)
        if request.delivered_at != context.now:  # On a wake, that is the first turn's time.
            set_age(grant.message, request, context.now)
    if turn.results:
        results = map(messages.__getitem__, turn.results)
        space = _GRANT_BYTES - grant.ByteSize()
        grant.truncated_ids.extend(fill_within(context, grant.results, results, space))
        for shown, number in zip(grant.results, turn.results, strict=True):
            set_age(shown, messages[number], context.now)
    return response


def report_view(report: Report) -> pb.Report:
    return pb.Report(
        kind=report.kind,
        session=report.session,
        text=report.text,
        reported_at=timestamp(report.at),
        name=report.name,
    )
