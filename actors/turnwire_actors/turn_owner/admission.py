"""Starting turns: only what `due` names starts, and only here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from turnwire_actors.due import Due, due
from turnwire_actors.kernel import delivery, keys
from turnwire_actors.kernel.address import WORK
from turnwire_actors.kernel.message import HUMAN, REQUEST_QUEUES, RESULTS
from turnwire_actors.kernel.refusal import Refusal, quoted
from turnwire_actors.peer_mailbox.leases import deliver
from turnwire_actors.peer_mailbox.notices import served_queues, show_notice
from turnwire_actors.supervisor.continuation import continuation
from turnwire_actors.supervisor.holds import hold_mark
from turnwire_actors.supervisor.stalls import served, watch_for_stalls
from turnwire_actors.turn_owner.leases import grant_lease
from turnwire_actors.turn_owner.pending import defer, watch_backoff
from turnwire_actors.turn_owner.state import CONTINUATION_OFF, RUNNING, STARTING, Turn, Work, Worker
from turnwire_actors.views.turns import announce_turn, grant_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.seat import Seat


def review(project: Project) -> None:
    """Looks at every session that has changed, and lists those that may want a worker."""
    while project.changed:
        changed, project.changed = project.changed, {}
        for seat in map(project.seat, changed):
            if seat.session.agent:
                _tidy(project, seat)
            elif seat.name in project.receivers.by_session:
                served(project, seat)
            project.mark(seat)
            if _wants_serving(project, seat):
                project.ready[seat.session.agent].setdefault(seat.name, project.now)
        project.drain()
    if project.receivers.woken:
        deliver(project)
    watch_for_stalls(project)


def _wants_serving(project: Project, seat: Seat) -> bool:
    if seat.owner.turn or (not seat.session.agent and seat.name in project.receivers.by_session):
        return False
    has_mail = project.ledger.queues.depth(seat.name, *served_queues(seat))
    return bool(has_mail or seat.owner.pending or seat.supervision.reports)


def _tidy(project: Project, seat: Seat) -> None:
    owner = seat.owner
    for work in owner.pending:
        resumes = work.trigger == pb.TRIGGER_CONTINUATION and not (work.deferred or work.released)
        if resumes and not continuation(project, seat.session.agent).enabled:
            defer(project, seat, work, CONTINUATION_OFF)
    for numbers in (owner.next, owner.exempt):
        if numbers:
            found = filter(None, map(project.ledger.find, numbers))
            numbers[:] = [request.number for request in found if request.queue in REQUEST_QUEUES]
    if project.ledger.queues.depth(seat.name, RESULTS):
        project.send(signals.ParkStaleResults(session=seat.name))


def grant(project: Project, seat: Seat, worker: Worker) -> bool:
    """Starts the turn that is due, if one is."""
    found = due(project, seat, project.now)
    if found is None:
        watch_backoff(project, seat)  # The clock may have gone back since its timer fired.
        return False
    owner = seat.owner
    work = found.work or _new_work(project, seat, found)
    if found.work:
        owner.pending.remove(work)
    if found.request:
        owner.human_streak = owner.human_streak + 1 if found.request.queue == HUMAN else 0
    elif found.trigger == pb.TRIGGER_SUPERVISION:
        owner.human_streak = 0
    is_wake = found.trigger in (pb.TRIGGER_RESULT, pb.TRIGGER_SUPERVISION)
    takes_reports = is_wake and bool(seat.supervision.reports) and not hold_mark(project, seat)
    if takes_reports:
        work.reports = [*work.reports, *seat.supervision.reports][-project.limits.list_items :]

    number = project.next_number()
    owner.epoch += 1
    turn = owner.turn = Turn(
        keys.of_number(number),
        number,
        seat.name,
        owner.epoch,
        seat.session.generation,
        work,
        STARTING if worker.restores else RUNNING,
        worker.id,
        worker.steers,
        worker.continues,
        owner.last_turn,
        project.now,
        [result.number for result in found.results],
    )
    owner.last_turn, owner.last_worker, owner.cause = number, worker.id, work.cause
    project.save(seat, owner)
    grant_lease(project, seat, turn)
    announce_turn(project, turn)
    _hand_over(project, turn)

    by_peer = found.request.origin == pb.ORIGIN_PEER if found.request else not found.work
    if by_peer or takes_reports or seat.supervision.stalled:
        cause = work.cause if by_peer else ""
        project.send(
            signals.TurnStarted(session=seat.name, cause=cause, took_reports=takes_reports)
        )
    notice = show_notice(project, seat)
    project.drain()
    project.batch.to_workers.append((worker.id, grant_view(project, seat, turn, notice)))
    return True


def _new_work(project: Project, seat: Seat, found: Due) -> Work:
    if request := found.request:
        number = request.number
        work = Work(project.next_number(), found.trigger, number, number)
        work.cause = request.terms.cause or project.id(number)
        work.mandate, work.mandate_at = request.mandate, request.terms.mandate_at
        return work
    number = project.next_number()
    work = Work(number, found.trigger, number, cause=seat.owner.cause)
    if found.results:
        terms = found.results[0].terms
        work.scope, work.cause = terms.scope or number, terms.cause
        work.request = terms.scope if project.ledger.is_open(terms.scope) else 0
        work.mandate, work.mandate_at = terms.mandate, terms.mandate_at
    elif all(report.kind == pb.REPORT_KIND_TIMER for report in seat.supervision.reports):
        work.cause = ""  # Each tick is a cause of its own, or a heartbeat would use up a budget.
    work.cause = work.cause or project.id(number, WORK)
    return work


def _hand_over(project: Project, turn: Turn) -> None:
    state = delivery.CLAIMED if turn.state == STARTING else delivery.DELIVERED
    project.send(signals.Move(messages=(turn.work.request, *turn.results), state=state))


def profile_mismatch(seat: Seat, model: str | None, permissions: Iterable[str] | None) -> str:
    """How a model and permissions differ from the profile. None stands for "as demanded"."""
    session = seat.session
    if model is not None and session.model and model != session.model:
        return f"the profile demands the model {session.model!r}, not {quoted(model)}"
    reported = session.permissions if permissions is None else tuple(sorted(set(permissions)))
    if reported != session.permissions:
        demanded = list(session.permissions)
        return f"the profile demands the permissions {demanded}, not {quoted(','.join(reported))}"
    return ""


def admit(project: Project, seat: Seat, turn: Turn, model: str, permissions: Iterable[str]) -> None:
    if mismatch := profile_mismatch(seat, model, permissions):
        raise Refusal(pb.REASON_NOT_ADMITTED, f"{seat.name} is not admitted: {mismatch}")
    if turn.state == STARTING:
        turn.state = RUNNING
        project.save(seat, seat.owner)
        announce_turn(project, turn)
        _hand_over(project, turn)
