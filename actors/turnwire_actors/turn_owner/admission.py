"""Starting turns: only what `due` names starts, and only here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from turnwire_actors.kernel.address import WORK
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import HUMAN, REQUEST_QUEUES, RESULTS
from turnwire_actors.peer_mailbox.leases import deliver
from turnwire_actors.peer_mailbox.queries import served_queues, show_notice
from turnwire_actors.supervisor.queries import continuation, hold_mark
from turnwire_actors.supervisor.stalls import served, watch_for_stalls
from turnwire_actors.turn_owner.leases import grant_lease
from turnwire_actors.turn_owner.pending import defer, watch_backoff
from turnwire_actors.turn_owner.queries import Due, due, profile_mismatch
from turnwire_actors.turn_owner.state import CONTINUATION_OFF, RUNNING, STARTING, Turn, Work, Worker
from turnwire_actors.views.turns import announce_turn, grant_view
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project
    from turnwire_actors.session_actors import SessionActors


def review(project: Project) -> None:
    """Looks at every session that has changed, and lists those that may want a worker."""
    while project.changed:
        changed, project.changed = project.changed, {}
        for actors in map(project.actors, changed):
            if actors.session.agent:
                _tidy(project, actors)
            elif actors.name in project.receivers.by_session:
                served(project, actors)
            project.mark_for_recovery(actors)
            if _wants_serving(project, actors):
                project.ready[actors.session.agent].setdefault(actors.name, project.now)
        project.drain()
    if project.receivers.woken:
        deliver(project)
    watch_for_stalls(project)


def _wants_serving(project: Project, actors: SessionActors) -> bool:
    if actors.owner.turn or (
        not actors.session.agent and actors.name in project.receivers.by_session
    ):
        return False
    has_mail = project.messages.queues.depth(actors.name, *served_queues(actors))
    return bool(has_mail or actors.owner.pending or actors.supervision.reports)


def _tidy(project: Project, actors: SessionActors) -> None:
    owner = actors.owner
    for work in owner.pending:
        resumes = work.trigger == pb.TRIGGER_CONTINUATION and not (work.deferred or work.released)
        if resumes and not continuation(project, actors.session.agent).enabled:
            defer(project, actors, work, CONTINUATION_OFF)
    for numbers in (owner.next, owner.exempt):
        if numbers:
            found = filter(None, map(project.messages.find, numbers))
            numbers[:] = [request.number for request in found if request.queue in REQUEST_QUEUES]
    if project.messages.queues.depth(actors.name, RESULTS):
        project.send(signals.ParkStaleResults(session=actors.name))


def grant(project: Project, actors: SessionActors, worker: Worker) -> bool:
    """Starts the turn that is due, if one is."""
    found = due(project, actors, project.now)
    if found is None:
        watch_backoff(project, actors)  # The clock may have gone back since its timer fired.
        return False
    owner = actors.owner
    work = found.work or _new_work(project, actors, found)
    if found.work:
        owner.pending.remove(work)
    if found.request:
        owner.human_streak = owner.human_streak + 1 if found.request.queue == HUMAN else 0
    elif found.trigger == pb.TRIGGER_SUPERVISION:
        owner.human_streak = 0
    is_wake = found.trigger in (pb.TRIGGER_RESULT, pb.TRIGGER_SUPERVISION)
    takes_reports = is_wake and bool(actors.supervision.reports) and not hold_mark(project, actors)
    if takes_reports:
        work.reports = [*work.reports, *actors.supervision.reports][-project.limits.list_items :]

    number = project.next_number()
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
        project.now,
        [result.number for result in found.results],
    )
    owner.last_turn, owner.last_worker, owner.cause = number, worker.id, work.cause
    project.save(actors, owner)
    grant_lease(project, actors, turn)
    announce_turn(project, turn)
    _hand_over(project, turn)

    by_peer = found.request.origin == pb.ORIGIN_PEER if found.request else not found.work
    if by_peer or takes_reports or actors.supervision.stalled:
        cause = work.cause if by_peer else ""
        project.send(
            signals.TurnStarted(session=actors.name, cause=cause, took_reports=takes_reports)
        )
    notice = show_notice(project, actors)
    project.drain()
    project.changes.to_workers.append((worker.id, grant_view(project, actors, turn, notice)))
    return True


def _new_work(project: Project, actors: SessionActors, found: Due) -> Work:
    if request := found.request:
        number = request.number
        work = Work(project.next_number(), found.trigger, number, number)
        work.cause = request.details.cause or project.id(number)
        work.human_request, work.human_request_at = (
            request.human_request,
            request.details.human_request_at,
        )
        return work
    number = project.next_number()
    work = Work(number, found.trigger, number, cause=actors.owner.cause)
    if found.results:
        details = found.results[0].details
        work.scope, work.cause = details.scope or number, details.cause
        work.request = details.scope if project.messages.is_open(details.scope) else 0
        work.human_request, work.human_request_at = details.human_request, details.human_request_at
    elif all(report.kind == pb.REPORT_KIND_TIMER for report in actors.supervision.reports):
        work.cause = ""  # Each tick is a cause of its own, or a heartbeat would use up a budget.
    work.cause = work.cause or project.id(number, WORK)
    return work


def _hand_over(project: Project, turn: Turn) -> None:
    state = delivery.CLAIMED if turn.state == STARTING else delivery.DELIVERED
    project.send(signals.Move(messages=(turn.work.request, *turn.results), state=state))


def admit(
    project: Project, actors: SessionActors, turn: Turn, model: str, permissions: Iterable[str]
) -> None:
    if mismatch := profile_mismatch(actors, model, permissions):
        raise Refusal(pb.REASON_NOT_ADMITTED, f"{actors.name} is not admitted: {mismatch}")
    if turn.state == STARTING:
        turn.state = RUNNING
        project.save(actors, actors.owner)
        announce_turn(project, turn)
        _hand_over(project, turn)
