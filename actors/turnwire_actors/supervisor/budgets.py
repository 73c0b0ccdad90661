"""Budgets: of turns for a cause, and of attempts and restarts for lost turns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.kernel.scheduler import handles
from turnwire_actors.supervisor.queries import continuation
from turnwire_actors.supervisor.reports import report_upward
from turnwire_actors.supervisor.state import Cause
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

if TYPE_CHECKING:
    from turnwire_actors.project import Project


@handles(signals.TurnStarted)
def on_turn_started(project: Project, signal: signals.TurnStarted) -> None:
    actors = project.actors(signal.session)
    supervision = actors.supervision
    if signal.took_reports or supervision.stalled:
        supervision.reports = [] if signal.took_reports else supervision.reports
        supervision.stalled = False
        project.save(actors, supervision)
    if signal.cause:
        cause = project.records.get(Cause, signal.cause) or Cause(signal.cause)
        cause.turns += 1
        project.records.put(cause, project.now)
        if cause.turns == project.limits.cause_turns:
            text = f"{cause.key} has spent its {cause.turns} turns (cause_turns): no more requests"
            report_upward(project, pb.REPORT_KIND_BUDGET, actors, text)


@handles(signals.TurnLost)
def on_turn_lost(project: Project, signal: signals.TurnLost) -> None:
    actors, limits = project.actors(signal.session), project.limits
    work = next((work for work in actors.owner.pending if work.number == signal.work), None)
    resumes = work and work.trigger == pb.TRIGGER_CONTINUATION
    if work is None or (resumes and not continuation(project, actors.session.agent).enabled):
        return  # It has ended, or is about to be deferred: either way it is not restarted.
    supervision = actors.supervision
    # A loss is in the future if the clock has been set back since.
    window = limits.restart_window_seconds
    recent = [at for at in supervision.losses if 0 <= project.now - at < window]
    supervision.losses = (*recent, project.now)[-limits.restart_budget - 1 :]
    project.save(actors, supervision)

    restart = signals.Restart(session=actors.name, work=work.number)
    if work.attempt > limits.attempts:
        restart.give_up = f"given up after {limits.attempts} attempts"
    elif len(recent) >= limits.restart_budget:
        restart.give_up = f"{actors.name} has spent its restart_budget of {limits.restart_budget}"
    else:
        delay = limits.backoff_seconds * 2 ** min(work.attempt - 2, 30)
        restart.delay = min(delay, limits.max_backoff_seconds)
        project.changes.counts["restarts"] += 1
    if restart.give_up:
        text = f"{work.first_error} ({restart.give_up})"
        report_upward(project, pb.REPORT_KIND_ESCALATION, actors, text)
    project.send(restart)
