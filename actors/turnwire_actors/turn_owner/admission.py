"""Starting turns: only what `due` names starts, and only here."""

from collections.abc import Iterable
from dataclasses import dataclass

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import WORK
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.fairness import streak_after
from turnwire_actors.mail.message import REQUEST_QUEUES, RESIDENT_BODY_BYTES, RESULTS
from turnwire_actors.peer_mailbox.queries import served_queues
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.queries import continuation, hold_mark
from turnwire_actors.transcripts import note
from turnwire_actors.turn_owner.inputs import show_notice
from turnwire_actors.turn_owner.leases import grant_lease
from turnwire_actors.turn_owner.pending import defer, watch_backoff
from turnwire_actors.turn_owner.queries import Due, due, profile_mismatch
from turnwire_actors.turn_owner.state import CONTINUATION_OFF, RUNNING, STARTING, Turn, Work, Worker
from turnwire_actors.views.turns import announce_turn, grant_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


@dataclass(slots=True)
class Started:
    """A turn whose grant has yet to be rendered."""

    actors: SessionActors
    turn: Turn
    notice: pb.Notice | None
    is_small: bool
    """Its grant has only a small request, so rendering it reads nothing and takes no effort."""


def review(context: Context, actors: SessionActors) -> None:
    """Lists a changed session if it may want a worker or a receiver."""
    if actors.session.agent:
        _tidy(context, actors)
    context.mark_for_recovery(actors)
    if _wants_serving(context, actors):
        context.ready[actors.session.agent].setdefault(actors.name, context.now)


def _wants_serving(context: Context, actors: SessionActors) -> bool:
    if actors.owner.turn or (
        not actors.session.agent and actors.name in context.receivers.by_session
    ):
        return False
    has_mail = context.messages.queues.depth(actors.name, *served_queues(actors)) > 0
    return bool(has_mail or actors.owner.pending or actors.supervision.reports)


def _tidy(context: Context, actors: SessionActors) -> None:
    owner = actors.owner
    if owner.pending:
        _defer_continuations(context, actors)
    for numbers in (owner.next, owner.exempt) if owner.next or owner.exempt else ():
        while numbers and not _is_queued(context, numbers[0]):
            del numbers[0]
    if context.messages.queues.depth(actors.name, RESULTS):
        context.send(signals.ParkStaleResults(session=actors.name))


def _defer_continuations(context: Context, actors: SessionActors) -> None:
    for work in actors.owner.pending:
        resumes = work.trigger == pb.TRIGGER_CONTINUATION and not (work.deferred or work.released)
        if resumes and not continuation(context, actors.session.agent).enabled:
            defer(context, actors, work, CONTINUATION_OFF)


def _is_queued(context: Context, number: int) -> bool:
    request = context.messages.find(number)
    return request is not None and request.queue in REQUEST_QUEUES


def grant(context: Context, actors: SessionActors, worker: Worker) -> Started | None:
    """Starts the turn that is due, if one is. Give the result to `send_grant`."""
    owner = actors.owner
    if owner.pending:
        _defer_continuations(context, actors)  # A new setting may not have been reviewed here yet.
    found = due(context, actors, context.now)
    if found is None:
        watch_backoff(context, actors)  # The clock may have gone back since its timer fired.
        return None
    work, request = found.work or _new_work(context, actors, found), found.request
    if found.work:
        owner.pending.remove(work)
    if request:
        owner.human_streak = streak_after(owner.human_streak, request)
    elif found.trigger == pb.TRIGGER_SUPERVISION:
        owner.human_streak = 0
    takes_reports = (
        bool(actors.supervision.reports)
        and found.trigger in (pb.TRIGGER_RESULT, pb.TRIGGER_SUPERVISION)
        and not hold_mark(context, actors)
    )
    if takes_reports:
        work.reports = [*work.reports, *actors.supervision.reports][-context.limits.list_items :]

    number = context.next_number()
    owner.epoch += 1
    turn = owner.turn = Turn(
        keys.of_number(number),
        number,
        actors.name,
        owner.epoch,
        actors.session.generation,
        work,
        STARTING if worker.restores else RUNNING,
        worker.id,
        worker.steers,
        worker.continues,
        owner.last_turn,
        context.now,
        [result.number for result in found.results],
        granted=len(found.results),
    )
    owner.last_turn, owner.last_worker, owner.cause = number, worker.id, work.cause
    context.save(owner)
    grant_lease(context, turn)
    note(context, actors, pb.ENTRY_KIND_TURN, turn=number, request=work.request, subject=RUNNING)
    announce_turn(context, turn)
    _hand_over(context, turn)

    by_peer = request.origin == pb.ORIGIN_PEER if request else _is_charged(found)
    if by_peer or takes_reports or actors.supervision.stalled:
        cause = work.cause if by_peer else ""
        started = signals.TurnStarted(session=actors.name, cause=cause, took_reports=takes_reports)
        if request:
            started.cause_turns = request.details.cause_turns
        context.send(started)
    is_small = request is not None and request.size <= RESIDENT_BODY_BYTES
    has_more = found.results or actors.session.state_turn
    return Started(actors, turn, show_notice(context, actors), is_small and not has_more)


def send_grant(context: Context, started: Started) -> None:
    grant = grant_view(context, started.actors, started.turn, started.notice)
    context.changes.to_workers.append((started.turn.worker, grant))


def _is_charged(found: Due) -> bool:
    """A wake uses its cause's budget, unless only time has passed: polling is no runaway loop."""
    return not (found.work or (found.results and all(r.details.alarm for r in found.results)))


def _new_work(context: Context, actors: SessionActors, found: Due) -> Work:
    if request := found.request:
        number = request.number
        work = Work(context.next_number(), found.trigger, number, number)
        work.cause = request.details.cause or context.id(number)
        work.human_request, work.human_request_at = (
            request.human_request,
            request.details.human_request_at,
        )
        return work
    number = context.next_number()
    work = Work(number, found.trigger, number, cause=actors.owner.cause)
    if found.results:
        details = found.results[0].details
        work.scope, work.cause = details.scope or number, details.cause
        work.request = details.scope if context.messages.is_open(details.scope) else 0
        work.human_request, work.human_request_at = details.human_request, details.human_request_at
    elif all(report.kind == pb.REPORT_KIND_TIMER for report in actors.supervision.reports):
        work.cause = ""  # Each tick is a cause of its own, or a heartbeat would use up a budget.
    work.cause = work.cause or context.id(number, WORK)
    return work


def _hand_over(context: Context, turn: Turn) -> None:
    state = delivery.CLAIMED if turn.state == STARTING else delivery.DELIVERED
    if turn.work.request:
        context.send(signals.Move(message=turn.work.request, state=state))
    if turn.results:
        context.send(signals.Move(messages=turn.results, state=state))


def admit(
    context: Context, actors: SessionActors, turn: Turn, model: str, permissions: Iterable[str]
) -> None:
    if mismatch := profile_mismatch(actors, model, permissions):
        raise Refusal(pb.REASON_NOT_ADMITTED, f"{actors.name} is not admitted: {mismatch}")
    if turn.state == STARTING:
        turn.state = RUNNING
        context.save(actors.owner)
        announce_turn(context, turn)
        _hand_over(context, turn)
